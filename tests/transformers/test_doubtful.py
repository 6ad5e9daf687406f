"""describe_segments, and which contours it takes for errors of the tracker."""

import numpy as np
import pytest
from helpers import tracked

import sklearn_prosody as sp

STEADY = np.full(40, 200.0)


def gap(n_frames):
    return np.full(n_frames, np.nan)


def doubt_of(f0, before=(), after=(), speaker_range=8.0, **options):
    """Of one token by a speaker whose reference is 200 Hz."""
    times = 0.005 * np.cumsum([len(before), len(f0)])
    table = tracked(np.r_[before, f0, after], [tuple(times)])
    table = table.assign(speaker_f0=200.0, speaker_range=speaker_range)
    return sp.describe_segments(table, **options)["doubt"].item()


def test_durations_levels_and_coverage():
    parts = {
        "": np.geomspace(200, 400, 40),
        "jump": np.r_[STEADY[:20], 1.5 * STEADY[20:]],
        "octave": STEADY / 2,
        "partial": np.r_[STEADY[:16], gap(10), STEADY[:14]],
    }
    f0 = np.concatenate([*parts.values(), gap(10), STEADY, STEADY])
    table = tracked(f0, [(0, 0.2), (0.2, 0.4), (0.4, 0.6), (0.6, 0.8), (0.8, 0.85), (0.85, 1.25)])
    found = sp.describe_segments(table.set_axis(list("abcdef")), reference="median")
    assert found["doubt"].tolist() == [*parts, "", ""]
    assert found["doubtful"].tolist() == [False, True, True, True, False, False]
    np.testing.assert_allclose(found["duration"], [0.2, 0.2, 0.2, 0.2, 0.05, 0.4])
    np.testing.assert_allclose(found["coverage"], [1, 1, 1, 16 / 30, np.nan, 1])
    np.testing.assert_allclose(found.loc[[*"acef"], "level"], [6, -12, np.nan, 0], atol=1e-9)
    assert found.loc["a", "f0"] == pytest.approx(200 * 2**0.5)
    assert sp.describe_segments(table, gaps="bridge")["coverage"][3] == 1
    assert found["creak"].isna().all()


def test_a_low_tone_that_dips_an_octave_is_no_error():
    assert doubt_of(np.r_[np.geomspace(170, 95, 40), np.geomspace(95, 180, 40)]) == ""


@pytest.mark.parametrize("factor", [0.5, 2])
def test_a_whole_token_an_octave_off(factor):
    assert doubt_of(factor * STEADY) == "octave"
    # A speaker with a wide range may really go there, but not by a leap from both sides.
    assert doubt_of(factor * STEADY, speaker_range=20) == ""
    beside = np.r_[gap(8), STEADY, gap(8)]
    assert doubt_of(factor * STEADY, beside, beside, speaker_range=20) == "octave"


@pytest.mark.parametrize("step", [1, -1])
def test_a_bridge_to_a_stray_sound(step):
    for stray in np.r_[gap(14), [380] * 5], np.r_[gap(70), [205] * 5]:
        assert doubt_of(np.r_[STEADY, stray][::step], gaps="bridge") == "bridge"
    second_syllable = np.r_[gap(25), np.full(30, 300)]
    assert doubt_of(np.r_[STEADY, second_syllable][::step], gaps="bridge") == ""


def test_a_brief_fault_spoils_a_syllable_but_not_a_sentence():
    syllable = np.r_[STEADY, [400] * 5]
    assert doubt_of(syllable) == "jump"
    assert doubt_of(np.r_[np.tile(np.r_[STEADY, gap(10)], 8), syllable], gaps="bridge") == ""


def test_the_share_of_creak_counts_creak_that_has_no_pitch():
    table = tracked(np.r_[STEADY, gap(20)], [(0, 0.3)])
    track = table["pitch"][0]
    table["pitch"] = [
        sp.PitchTrack(track.times, track.f0, creak=np.repeat([0, 1, 0], [30, 20, 10]))
    ]
    assert sp.describe_segments(table)["creak"].item() == pytest.approx(20 / 50)


def test_mandarin_third_tones_are_not_doubted(data):
    rows = sp.read_corpus(data / "mandarin_tones" / "metadata.csv", unit="file")[::3]
    is_doubtful = sp.describe_segments(rows, gaps="bridge")["doubtful"]
    assert is_doubtful[rows["tone"] == 3].mean() < 0.08
