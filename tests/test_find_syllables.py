import numpy as np
import pandas as pd
import pytest
import soundfile
from helpers import sawtooth

import sklearn_prosody as sp
from sklearn_prosody.datasets import make_utterance, make_voice


def f1(marked, found):
    middles = found.assign(middle=(found["start"] + found["end"]) / 2)[["audio", "middle"]]
    pairs = marked.reset_index().merge(middles, on="audio").query("start <= middle < end")
    return 2 * pairs["index"].nunique() / (len(marked) + len(found))


def test_unannotated_recordings_fall_back_on_detection_and_are_tracked_once(tmp_path, monkeypatch):
    folder = sp.datasets.write_corpus(tmp_path, 3, 3, tiers=())
    found = sp.read_corpus(folder, speaker="folder")
    assert set(found["origin"]) == {"detected"}
    assert f1(sp.read_corpus(folder / "syllables.csv"), found) > 0.96
    assert ((found["start"] <= found["nucleus"]) & (found["nucleus"] < found["end"])).all()
    direct = sp.find_syllables(sorted(folder.glob("*/*.wav")))
    assert direct[["start", "end", "nucleus"]].equals(found[["start", "end", "nucleus"]])
    monkeypatch.setattr("sklearn_prosody.segments.tracking.track_sound", None)
    assert sp.SwipePitch().transform(found)["pitch"][0] is found["pitch"][0]


@pytest.mark.parametrize(
    ("rate", "snr", "gain"), [(8000, 35, 1), (44100, 10, 1), (16000, None, 1e-3)]
)
def test_each_vowel_gets_a_nucleus_and_pauses_stay_out(rate, snr, gain):
    spoken = make_utterance(make_voice(random_state=0), sample_rate=rate, snr=snr, random_state=3)
    found = sp.find_syllables([(gain * spoken.samples, rate)])
    truth = np.array([interval[:2] for interval in spoken.tiers["syllables"].intervals])
    assert len(found) == 10
    assert ((truth[:, 0] < found["nucleus"]) & (found["nucleus"] < truth[:, 1])).all()
    assert found["start"][0] > truth[0, 0] - 0.05
    assert (found["start"].to_numpy()[1:] >= found["end"].to_numpy()[:-1]).all()


def test_a_long_vowel_is_one_whole_syllable():
    samples = np.pad(sawtooth(seconds=2), 8000)
    found = sp.find_syllables([(samples, 16000)])
    np.testing.assert_allclose(found[["start", "end"]], [[0.5, 2.5]], atol=0.05)


@pytest.mark.parametrize("pause", [0.5, 5, 60])
def test_a_long_pause_loses_no_syllable(pause):
    spoken = make_utterance(n_syllables=4, snr=20, random_state=3).samples
    hiss = spoken[:2000].std() * np.random.default_rng(0).normal(size=round(pause * 16000))
    assert len(sp.find_syllables([(np.r_[spoken, hiss, spoken], 16000)])) == 8


def test_given_stretches_bound_the_search():
    spoken = make_utterance(random_state=3)
    middle = spoken.tiers["syllables"].intervals[4].start
    table = pd.DataFrame(
        {"audio": [(spoken.samples, 16000)], "start": 0, "end": middle, "who": "a"}
    )
    assert sp.find_syllables(table)["who"].tolist() == ["a"] * 4


def test_no_speech_no_syllables_and_a_clear_error():
    noise = np.random.default_rng(0).normal(size=32000)
    found = sp.find_syllables(
        [(x, 16000) for x in (np.zeros(16000), np.ones(16000), noise, noise[:1])]
    )
    assert found.empty
    with pytest.raises(ValueError, match="no rows"):
        sp.TemplateClusterer().fit(sp.SyllableContours().fit_transform(found))


def test_against_marked_german_syllables(data):
    marked = sp.read_corpus(data / "emodb" / "syllables.csv")
    assert f1(marked, sp.read_corpus(data / "emodb" / "audio")) > 0.91


def test_a_recording_with_no_syllables_is_named(tmp_path):
    soundfile.write(tmp_path / "hush.wav", np.zeros(16000), 16000)
    with pytest.warns(UserWarning, match="No segments were found in .*hush.wav"):
        assert sp.read_corpus(tmp_path).empty
