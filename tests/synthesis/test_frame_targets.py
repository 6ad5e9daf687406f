"""Targets on mel frames, checked against librosa and known pitch."""

import importlib.util

import numpy as np
import pandas as pd
import polars as pl
import pytest
import soundfile
from helpers import annotated, even_tier, need, sawtooth

import sklearn_prosody as sp

GRIDS = [(22050, 256), (16000, 200), (24000, 300)]
MEL = {"sample_rate": 16000, "hop_length": 160}


@pytest.fixture(scope="module")
def librosa():
    need(importlib.util.find_spec("librosa"), "librosa")
    return importlib.import_module("librosa")


def phones(audio, *spans, **columns):
    return pd.DataFrame(spans, columns=["start", "end"]).assign(
        audio=[audio] * len(spans), **columns
    )


@pytest.mark.parametrize(("rate", "hop"), GRIDS)
def test_frames_and_energy_are_librosas(librosa, rate, hop, tmp_path):
    """The lengths lie around a whole number of frames, and around the end of a chunk."""
    noise = np.random.default_rng(0).normal(0, 0.05, 120_000) + sawtooth(seconds=7.5)
    lengths = [round(n * hop * 16000 / rate) + more for n in (20, 512) for more in (-1, 0, 1)]
    for length in lengths:
        soundfile.write(path := tmp_path / f"{length}.wav", noise[:length], 16000)
        samples = librosa.load(path, sr=rate)[0]
        spectra = librosa.stft(samples, n_fft=2048, win_length=4 * hop, hop_length=hop)
        table = phones(str(path), (0.03, 0.1), (0.1, 0.2), pitch=sp.PitchTrack([0, 1], [150, 150]))
        options = {"sample_rate": rate, "hop_length": hop, "n_fft": 2048, "win_length": 4 * hop}
        assert sp.frame_targets(table, **options)["frames"].sum() == spectra.shape[1]
        energy = sp.frame_targets(table, **options, per="frame")["energy"]
        np.testing.assert_allclose(energy, np.linalg.norm(spectra, axis=0), rtol=2e-3)


def test_a_corpus_is_tiled_with_its_true_pitch(corpus_folder):
    given = sp.SwipePitch().transform(sp.read_corpus(corpus_folder, unit="phone", speaker="folder"))
    targets, frames = (sp.frame_targets(given, **MEL, per=per) for per in ("phone", "frame"))
    assert targets[["frames", "f0", "energy", "voiced", "speaker"]].notna().all(axis=None)
    assert targets["label"][~targets["is_pause"]].tolist() == given["label"].tolist()
    assert set(targets["label"][targets["is_pause"]]) == {"sil"}
    assert targets["word"][targets["is_pause"]].isna().all()
    for path, rows in targets.groupby("audio"):
        assert rows["frames"].sum() == soundfile.info(path).frames // 160 + 1
        assert (rows["frames"].cumsum() - rows["end"] * 100)[:-1].abs().max() <= 0.5 + 1e-6
    means = frames.groupby("phone")[["f0", "energy", "voiced"]].mean()
    np.testing.assert_allclose(means, targets[list(means)])
    voiced = targets.groupby("label")["voiced"].mean()
    assert voiced["AA"] > 0.9 and voiced["S"] < 0.25 and voiced["sil"] < 0.1


def test_pitch_is_bridged_and_averaged():
    sound = np.r_[sawtooth(100, 0.3), np.zeros(3200), sawtooth(400, 0.3)], 16000
    table = phones(sound, (0.5, 0.8), (0, 0.3), label=["high", "low"])
    times = np.arange(160) / 200
    table["pitch"] = sp.PitchTrack(times, np.select([times < 0.3, times >= 0.5], [100, 400]))
    targets = sp.frame_targets(table, **MEL)
    assert targets["label"].tolist() == ["low", "sil", "high"]
    assert targets["frames"].tolist() == [30, 20, 31]
    np.testing.assert_allclose(targets["f0"], [100, 300 / np.log(4), 400], rtol=0.06)
    as_integers = phones(((sound[0] * 2**15).astype(np.int16), 16000), (0.5, 0.8), (0, 0.3))
    np.testing.assert_allclose(
        sp.frame_targets(as_integers, **MEL)["energy"], targets["energy"], rtol=1e-3
    )


def test_a_column_phone_gives_the_labels():
    table = phones((sawtooth(150, 0.4), 16000), (0.1, 0.3), (0.3, 0.4), phone=["AA1", "sp"])
    targets = sp.frame_targets(table, **MEL)
    assert targets["label"].tolist() == ["sil", "AA1", "sp"]
    assert targets["is_pause"].tolist() == [True, False, True]


def test_slivers_gaps_and_rows_with_no_times():
    spans = (0.004, 0.1), (0.1, 0.101), (np.nan, np.nan), (0.105, 0.2), (0.198, 0.31)
    with pytest.warns(UserWarning, match="get no frames: row 2"):
        targets = sp.frame_targets(phones((sawtooth(150, 0.3), 16000), *spans), **MEL)
    assert targets["frames"].tolist() == [10, 1, 0, 9, 11]
    np.testing.assert_allclose(targets["f0"], 150, rtol=0.02)


def test_an_unknown_word_is_no_pause(tmp_path):
    annotated(tmp_path, even_tier("phones", ["", "AA1", "spn", "M", "sil", "IY0", "spn"]))
    table = sp.read_corpus(tmp_path, unit="phone")
    targets = sp.frame_targets(pl.from_pandas(table), **MEL)
    assert targets["label"].tolist() == ["sil", "AA1", "spn", "M", "sil", "IY0", "spn"]
    assert targets["is_pause"].tolist() == (targets["label"] == "sil").tolist()


def test_silence_no_rows_and_errors():
    table = phones((np.zeros(8000), 16000), (0.1, 0.3), f0="mine")
    with pytest.warns(UserWarning, match="No frame is voiced"):
        targets = sp.frame_targets(table, **MEL)
    assert (targets[["f0", "energy", "voiced"]] == 0).all(axis=None) and "f0_input" in targets
    assert list(sp.frame_targets(table[:0], **MEL)) == list(targets)
    assert sp.frame_targets(table[:0], **MEL, per="frame").empty
    with pytest.raises(ValueError, match=r"overlap at 0\.2 s"):
        sp.frame_targets(phones(table["audio"][0], (0.1, 0.3), (0.2, 0.4)), **MEL)
    with pytest.raises(ValueError, match="not milliseconds"):
        sp.frame_targets(table.assign(end=300), **MEL)
    with pytest.raises(ValueError, match="hop_length, in samples, must be a whole number"):
        sp.frame_targets(table, sample_rate=16000, hop_length=0.0125)
    with pytest.raises(ValueError, match="n_fft must be"):
        sp.frame_targets(table, **MEL, win_length=1024, n_fft=512)


def test_flags_and_ids_stay_usable_beside_pauses():
    spans, columns = [(0.1, 0.3), (0.5, 0.8)], {"phrase_final": [False, True], "word_id": [4, 5]}
    targets = sp.frame_targets(phones((sawtooth(seconds=1), 16000), *spans, **columns), **MEL)
    assert targets.loc[targets["phrase_final"], "word_id"].astype(str).tolist() == ["5"]
