"""Comparing renditions, where the true differences are known."""

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr
from helpers import cents

import sklearn_prosody as sp
from sklearn_prosody.datasets import Voice, make_utterance, make_vowel
from sklearn_prosody.synthesis import alignment


def say(f0=130, n_syllables=12, **options):
    return make_utterance(Voice(f0=f0), n_syllables, random_state=3, **options)


def sound(spoken):
    return spoken.samples, spoken.sample_rate


def compare(reference, other, **options):
    return sp.compare_prosody(reference, other, **options).iloc[0]


@pytest.fixture(scope="module")
def original():
    return sound(say())


def test_a_recording_against_itself(original):
    found = compare(original, original)
    ones = ["f0_correlation", "duration_ratio"]
    assert found[ones].tolist() == pytest.approx([1, 1]) and (found.drop(ones) == 0).all()


def test_a_slower_copy_differs_only_in_time(original):
    found = compare(original, sound(say(tempo=1 / 1.2)), min_strength=0)
    assert found["f0_rmse"] < 0.5 and found["f0_correlation"] > 0.97
    assert found["duration_ratio"] == pytest.approx(1.2, abs=0.01)
    assert found["rhythm_error"] < 0.01 and found["timing_error"] > 0.15
    assert found["voicing_error"] < 0.05 and found["intensity_error"] < 1.5


@pytest.mark.parametrize("shift", [-5, 1, 12])
def test_a_planted_shift(original, shift):
    found = compare(original, sound(say(130 * 2 ** (shift / 12))))
    assert found["f0_shift"] == pytest.approx(shift, abs=0.1)
    assert found["f0_rmse"] == pytest.approx(abs(shift), abs=0.1)
    assert found["contour_error"] < 0.4 and found["timing_error"] < 0.015
    assert found["gross_pitch_error"] == pytest.approx(float(abs(shift) > 4), abs=0.03)


def test_the_alignment_hides_no_error_of_pitch():
    """Each pair has one timing, and contours that warping by pitch would bring together."""
    early, late = [100, 160, 100, 100, 100], [100, 100, 100, 160, 100]
    pairs = [
        (say(templates=["rise"]), say(templates=["fall"])),
        (make_vowel(early, random_state=0), make_vowel(late, random_state=1)),
    ]
    for first, second in pairs:
        truth = np.sqrt(np.nanmean(cents(first.pitch.f0, second.pitch.f0) ** 2)) / 100
        found = compare(sound(first), sound(second))
        assert found["f0_rmse"] == pytest.approx(truth, rel=0.1) and found["f0_correlation"] < 0


def test_brief_errors_in_creak_count_only_in_the_raw_columns(original):
    track = sp.track_pitch(*original)
    is_hit = np.isin(np.arange(len(track.f0)), np.flatnonzero(track.f0 > 0)[::10])

    def halved(creak, **options):
        other = sp.PitchTrack(track.times, track.f0 / (1 + is_hit), creak=creak * is_hit)
        tables = (
            {"audio": [original], "pitch": [t]}
            for t in (sp.PitchTrack(track.times, track.f0), other)
        )
        return compare(*map(pd.DataFrame, tables), **options)

    assert halved(0.9)["f0_rmse"] == 0
    assert halved(0.9)["gross_pitch_error"] == pytest.approx(0.1, abs=0.01)
    assert halved(0.9)["f0_rmse_raw"] == halved(0)["f0_rmse"]
    for found in halved(0), halved(0.9, min_strength=0):
        assert found["f0_rmse"] == pytest.approx(12 * np.sqrt(0.1), abs=0.1)


def test_a_lasting_difference_counts_unless_both_recordings_creak(original):
    track = sp.track_pitch(*original)
    voiced = np.flatnonzero(track.f0 > 0)
    is_hit = np.arange(len(track.f0)) >= voiced[-len(voiced) // 5]
    lower = sp.PitchTrack(track.times, track.f0 * 2 ** (-4 / 12 * is_hit), creak=0.9 * is_hit)
    found = compare(*(pd.DataFrame({"audio": [original], "pitch": [t]}) for t in (track, lower)))
    assert found["f0_rmse"] == pytest.approx(4 * np.sqrt(0.2), abs=0.1)
    creaky = sp.PitchTrack(track.times, track.f0, creak=0.9 * is_hit)
    both = compare(*(pd.DataFrame({"audio": [original], "pitch": [t]}) for t in (creaky, lower)))
    assert both["f0_rmse"] == 0 and both["f0_rmse_raw"] == found["f0_rmse_raw"]


@pytest.mark.parametrize("noise", [0, 0.05])
def test_silence_around_a_tightly_cut_recording_changes_no_timing(noise):
    spoken = say(n_syllables=5)
    first, *_, last = spoken.tiers["syllables"].intervals
    cut = spoken.samples[round(first.start * 16000) : round((last.end - 0.05) * 16000)]
    cut = cut + np.random.default_rng(0).normal(0, noise * cut.std(), len(cut))
    pair = (cut, 16000), (np.pad(cut, 16000), 16000)
    for found in compare(*pair), compare(*pair[::-1]):
        assert found["duration_ratio"] == pytest.approx(1, abs=0.02)
        assert found["timing_error"] < 0.005


def test_two_folders_are_paired_by_name(original, tmp_path):
    higher, real, made = sound(say(260)), tmp_path / "real", tmp_path / "made"
    real.mkdir(), made.mkdir()
    files = {"real/a.flac": original, "real/b.flac": original, "made/a.wav": original}
    for name, audio in (files | {"made/b.wav": higher}).items():
        soundfile.write(tmp_path / name, *audio)
    assert sp.compare_prosody(real, str(made))["f0_shift"].round().to_dict() == {"a": 0, "b": 12}
    (made / "a.wav").unlink()
    with pytest.raises(ValueError, match="only one of the folders has 'a'"):
        sp.compare_prosody(real, made)
    with pytest.raises(ValueError, match="Only one of reference and other is a folder"):
        sp.compare_prosody(real, original)


def test_delay_gain_and_sample_rate_are_no_errors(original):
    padded = np.r_[np.zeros(12000), original[0] / 10, np.zeros(30000)]
    found = compare(original, (soxr.resample(padded, 16000, 8000), 8000))
    assert found["f0_rmse"] < 0.2 and found["timing_error"] < 0.01
    assert found["intensity_shift"] == pytest.approx(-20, abs=0.3)


def test_an_added_pause_in_a_long_recording(monkeypatch):
    spoken = say(n_syllables=50)
    cut = round(spoken.tiers["syllables"].intervals[25].start * 16000)
    other = np.insert(spoken.samples, cut, np.zeros(16000)), 16000
    found = compare(sound(spoken), other)
    assert found["f0_rmse"] < 0.3 and found["timing_error"] == pytest.approx(0.5, abs=0.02)
    monkeypatch.setattr(alignment, "FULL_SEARCH", 10**6)
    pd.testing.assert_series_equal(compare(sound(spoken), other), found)


def test_lists_tables_and_what_cannot_be_measured(original, tmp_path):
    soundfile.write(path := tmp_path / "a.wav", *original)
    hiss = np.random.default_rng(0).normal(0, 0.1, 8000), 16000
    others = pd.Series([path, hiss, (np.zeros(8000), 16000), (np.ones(1), 16000)], list("abcd"))
    with pytest.warns(UserWarning, match="NaN in 3 rows.*'b', 'c'"):
        found = sp.compare_prosody(original, others)
    assert found["f0_rmse"].isna().to_dict() == {"a": False, "b": True, "c": True, "d": True}
    assert found.loc["b", "voicing_error"] > 0.5 and found.loc["c"].isna().all()
    assert found.loc["b", "spectral_distance"] > 10 * found.loc["a", "spectral_distance"]
    files = sp.read_corpus([path], unit="file")
    assert sp.compare_prosody(files, [original])["f0_rmse"][0] < 0.01
    bare = compare(original[0], original[0], pitch=sp.SwipePitch(sample_rate=16000))
    assert bare["f0_rmse"] == 0
    assert list(sp.compare_prosody([], [])) == list(found)
    with pytest.raises(ValueError, match="reference has 1 recordings, and other has 4"):
        sp.compare_prosody([original], others)
    with pytest.raises(ValueError, match="table of segments"):
        sp.compare_prosody(files.drop(columns="origin"), original)
