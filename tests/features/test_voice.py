"""Voice quality frame by frame: planted values, other programs' values, and its contours."""

import numpy as np
import pandas as pd
import pytest
import soundfile
from helpers import command, read_csv
from sklearn.pipeline import make_pipeline, make_union
from vowels import harmonic_vowel, pulsed_vowel

import sklearn_prosody as sp
from sklearn_prosody.dsp import voice
from sklearn_prosody.segments import tracks as tracking

QUALITIES = ["cpp", "hnr", "h1_h2", "h2_h4", "tilt"]


def middle(samples, rate=16000):
    frames = sp.track_voice(samples, rate)
    return frames[frames["time"].between(0.1, 0.5)].median()


def test_a_row_for_each_frame_of_the_pitch_track():
    samples = np.r_[np.zeros(3200), harmonic_vowel(), np.zeros(3200)]
    frames, pitch = sp.track_voice(samples, 16000), sp.track_pitch(samples, 16000)
    assert list(frames) == ["time", "f0", "intensity", *QUALITIES, "creak"]
    np.testing.assert_array_equal(frames[["time", "f0"]].T, [pitch.times, pitch.f0])
    np.testing.assert_array_equal(frames["creak"], pitch.creak)
    assert frames[QUALITIES][frames["f0"].isna()].isna().all(axis=None)
    assert frames[QUALITIES][frames["time"].between(0.25, 0.75)].notna().all(axis=None)
    pd.testing.assert_frame_equal(sp.track_voice(samples, 16000, pitch=pitch), frames)


@pytest.mark.parametrize(("f0", "rate"), [(75, 16000), (140, 8000), (213, 44100), (450, 22050)])
@pytest.mark.parametrize(("h1_h2", "h2_h4"), [(-6, 12), (3, 0), (15, 6)])
def test_planted_harmonics_and_level(f0, rate, h1_h2, h2_h4):
    samples = harmonic_vowel(f0, h1_h2, h2_h4, rate=rate)
    found = middle(samples, rate)
    assert found[["h1_h2", "h2_h4"]].tolist() == pytest.approx([h1_h2, h2_h4], abs=0.15)
    assert found["intensity"] == pytest.approx(10 * np.log10(samples.var()), abs=0.2)
    assert found["hnr"] > 45


@pytest.mark.parametrize("f0", [90, 233])
def test_planted_noise(f0):
    ratios = [5, 10, 20, 30, 40]
    found = pd.DataFrame([middle(harmonic_vowel(f0, hnr=hnr)) for hnr in ratios])
    np.testing.assert_allclose(found["hnr"], ratios, atol=1)
    assert found["cpp"][:4].is_monotonic_increasing
    assert found["cpp"][3] > found["cpp"][0] + 5


@pytest.mark.parametrize("slope", [-15, -3])
def test_tilt_is_the_ratio_of_two_bands(slope):
    samples = harmonic_vowel(150, slope=slope, seconds=1)
    power = abs(np.fft.rfft(samples)) ** 2  # a bin is 1 Hz
    expected = 10 * np.log10(power[1000:3600].sum() / power[50:1000].sum())
    assert middle(samples)["tilt"] == pytest.approx(expected, abs=0.3)


@pytest.mark.parametrize("f0", [100, 210])
@pytest.mark.parametrize(("jitter", "shimmer"), [(0, 0), (0.3, 8), (1, 0), (2, 3)])
def test_planted_jitter_and_shimmer(f0, jitter, shimmer):
    samples, jitter, shimmer = pulsed_vowel(f0, jitter, shimmer)
    step = sp.ProsodyFeatures("voice").set_output(transform="pandas")
    found = step.transform([(samples, 16000)]).iloc[0]
    assert found["jitter"] == pytest.approx(jitter, rel=0.15, abs=0.05)
    assert found["shimmer"] == pytest.approx(shimmer, rel=0.15, abs=1.0 if jitter else 0.3)


@pytest.mark.parametrize("f0", [100, 210])
@pytest.mark.parametrize("spread", [3.5, 5, 6.5, 7.2])
def test_jitter_follows_a_rough_voice(f0, spread):
    samples, jitter, _ = pulsed_vowel(f0, spread)
    step = sp.ProsodyFeatures("voice").set_output(transform="pandas")
    assert step.transform([(samples, 16000)])["jitter"][0] == pytest.approx(jitter, rel=0.12)


def test_gain_offset_and_integers_change_only_the_intensity():
    samples = harmonic_vowel(hnr=20)
    expected = middle(samples)
    for changed, gain in (samples / 1000, -60), (samples + 0.2, 0), (np.int16(samples * 2**15), 0):
        found = middle(changed)
        np.testing.assert_allclose(found[QUALITIES], expected[QUALITIES], atol=0.1)
        assert found["intensity"] == pytest.approx(expected["intensity"] + gain, abs=0.02)


def test_a_long_recording_is_streamed_with_no_seams(monkeypatch):
    samples = sp.datasets.make_utterance(sample_rate=22050, random_state=0).samples
    expected = sp.track_voice(samples, 22050)
    monkeypatch.setattr(voice, "CHUNK_SECONDS", 1)
    monkeypatch.setattr(voice, "MAX_KEPT_SAMPLES", 0)
    pd.testing.assert_frame_equal(sp.track_voice(samples, 22050), expected, atol=0.01)


def test_pitch_from_elsewhere():
    samples, times = harmonic_vowel(140, h1_h2=4), [0, 0.2013, 0.3, 0.41, 0.6]
    pitch = sp.PitchTrack(times, [1, 140, 0, 140, 9000])
    frames = sp.track_voice(samples, 16000, pitch=pitch)
    np.testing.assert_allclose(frames["h1_h2"], [np.nan, 4, np.nan, 4, np.nan], atol=0.05)
    assert frames["creak"].isna().all()
    assert frames["intensity"].notna().all()
    assert sp.track_voice(samples, 16000, pitch=sp.PitchTrack([], [])).empty
    with pytest.raises(ValueError, match="lies outside"):
        sp.track_voice(samples[:1600], 16000, pitch=pitch)
    with pytest.raises(ValueError, match="must be a PitchTrack"):
        sp.track_voice(samples, 16000, pitch=pitch.f0)


@pytest.mark.parametrize("length", [1, 100, 8000])
def test_silence_has_no_voice_even_if_a_tracker_says_so(length):
    for pitch in None, sp.PitchTrack([0.0], [100]):
        frames = sp.track_voice(np.zeros(length), 16000, pitch=pitch)
        assert frames[["intensity", *QUALITIES]].isna().all(axis=None)


def test_against_voicesauce(data):
    folder, pairs = data / "voicesauce_reference", []
    theirs = pd.read_csv(folder / "voicesauce.csv").query("label.str.lower().str[0] == 'v'")
    for name, rows in theirs.groupby("audio"):
        ours = sp.track_voice(*soundfile.read(folder / name))
        pairs.append(pd.merge_asof(rows.sort_values("time"), ours, "time", direction="nearest"))
    both = pd.concat(pairs, ignore_index=True).query("abs(f0 / strF0 - 1) < 0.05")
    assert both["h1_h2"].corr(both["H1H2u"]) > 0.95
    assert (both["h1_h2"] - both["H1H2u"]).abs().median() < 0.5
    assert both["cpp"].corr(both["CPP"]) > 0.75


@pytest.mark.parametrize("name", [*QUALITIES, "creak"])
def test_a_contour_follows_its_column(name):
    samples = np.r_[harmonic_vowel(hnr=10, h1_h2=0), harmonic_vowel(hnr=30, h1_h2=9, slope=-15)]
    frames = sp.track_voice(samples, 16000).query("0.1 <= time < 1.1")
    table = pd.DataFrame({"audio": [(samples, 16000)], "start": 0.1, "end": 1.1})
    step = sp.SyllableContours(len(frames), center=None, track=name)
    np.testing.assert_allclose(step.fit_transform(table)[0], frames[name], atol=0.006)


def test_voice_is_measured_only_when_asked_for_and_then_once(syllables, monkeypatch):
    calls = []
    monkeypatch.setattr(
        tracking, "measure_voice", lambda *given: calls.append(1) or voice.measure_voice(*given)
    )
    table = sp.SwipePitch().transform(syllables[:30].drop(columns="pitch"))
    sp.SyllableContours(track="intensity").fit_transform(table)
    assert not calls
    union = make_union(*(sp.SyllableContours(10, track=name) for name in ("f0", "cpp", "h1_h2")))
    model = make_pipeline(union, sp.TemplateClusterer(3, random_state=0)).fit(table)
    assert -1 < sp.silhouette_scorer(model, table) < 1
    assert len(calls) == table["recording"].nunique()


def test_a_changed_recording_is_measured_again(tmp_path):
    path, pitch = tmp_path / "a.wav", sp.PitchTrack(np.arange(10, 50) / 100, np.full(40, 140))
    table = pd.DataFrame({"audio": [path], "pitch": pitch, "start": 0.1, "end": 0.5})
    for h1_h2 in 2, 9:
        soundfile.write(path, harmonic_vowel(h1_h2=h1_h2, seconds=h1_h2), 16000)
        found = sp.SyllableContours(center=None, track="h1_h2").fit_transform(table)
        np.testing.assert_allclose(found, h1_h2, atol=0.05)
    with pytest.raises(ValueError, match="measured in the recordings"):
        sp.SyllableContours(track="cpp").fit_transform(table.drop(columns="audio"))


def test_label_takes_a_model_of_voice_contours(corpus_folder, tmp_path):
    table = sp.read_corpus(corpus_folder, speaker="folder")
    contours = sp.SyllableContours(center="speaker", track="hnr")
    model = make_pipeline(sp.SwipePitch(), contours, sp.TemplateClusterer(3, random_state=0))
    sp.save_model(model.fit(table), tmp_path / "model.npz")
    options = "--speaker", "folder", "-j", 1, "-o", tmp_path / "out"
    assert command("label", tmp_path / "model.npz", corpus_folder, *options) == 0
    found = read_csv(tmp_path / "out" / "segments.csv")["template"]
    np.testing.assert_array_equal(found.fillna(-1), model.predict(table))
