import numpy as np
import pandas as pd
import pytest
from helpers import sawtooth, tracked
from sklearn.pipeline import make_pipeline

import sklearn_prosody as sp

GAP = np.full(10, np.nan)


def contour(table, **options):
    return sp.SyllableContours(**options).fit_transform(table)


def test_units():
    table = tracked(np.linspace(100, 200, 11))
    np.testing.assert_allclose(
        contour(table, n_points=3, unit="hz", center=None), [[100, 150, 200]]
    )
    np.testing.assert_allclose(contour(table, n_points=2, center=None), [[0, 12]], atol=1e-9)
    erb = contour(table, n_points=2, unit="erb", center=None)
    np.testing.assert_allclose(
        erb, [21.4 * np.log10(1 + 0.00437 * np.array([100, 200]))], rtol=1e-3
    )


def test_longest_run_or_bridge():
    table = tracked(np.r_[np.full(8, 100.0), GAP, np.full(12, 200.0), GAP])
    options = {"n_points": 30, "unit": "hz", "center": None}
    np.testing.assert_allclose(contour(table, **options), 200)
    expected = np.r_[np.full(7, 100), np.linspace(100, 200, 12), np.full(11, 200)]
    np.testing.assert_allclose(contour(table, gaps="bridge", **options)[0], expected)


@pytest.mark.parametrize(("frames", "usable"), [(0, False), (2, False), (5, False), (6, True)])
def test_25_ms_of_voicing_or_less_is_a_row_of_nan(frames, usable):
    table = tracked(np.r_[GAP, np.full(frames, 120.0), GAP])
    assert np.isfinite(contour(table)).all() == usable
    assert np.isnan(contour(table)).all() != usable
    assert len(sp.drop_unvoiced(table)) == usable


def test_a_frame_on_a_boundary_belongs_to_the_later_segment():
    table = tracked(
        np.r_[np.full(60, 100.0), np.full(60, 200.0)], [(0, 0.3), (0.3, 0.6), (-0.25, 0.1)]
    )
    np.testing.assert_allclose(contour(table, unit="hz", center=None).std(axis=1), 0, atol=1e-9)
    np.testing.assert_allclose(contour(table, unit="hz", center=None)[:, 0], [100, 200, 100])


def speaker(low, name):
    """Two seconds at ``low`` Hz, then one an octave up."""
    f0 = np.r_[np.full(400, low), np.full(200, 2 * low)]
    return tracked(f0, [(0, 2), (2, 3)], speaker=name)


def test_centres():
    table = pd.concat([speaker(100.0, "a"), speaker(210.0, "b")])
    np.testing.assert_allclose(contour(table), 0, atol=1e-9)
    for center in "speaker", "recording":
        np.testing.assert_allclose(contour(table, center=center)[:, 0], [0, 12, 0, 12], atol=1e-9)
    scaled = contour(table, center="speaker", scale="speaker")
    np.testing.assert_allclose(scaled[:, 0], [0, 1, 0, 1], atol=1e-9)


def test_a_speaker_reference_comes_from_the_column_then_fit_then_the_call():
    seen, namesake = speaker(100.0, "01"), speaker(150.0, "01")
    step = sp.SyllableContours(center="speaker").fit(seen)
    assert step.transform(seen[1:])[0, 0] == pytest.approx(12)
    np.testing.assert_allclose(step.transform(namesake)[:, 0], [0, 12], atol=1e-9)
    assert step.transform(seen.assign(speaker_f0=50))[0, 0] == pytest.approx(12)
    assert step.transform(sp.add_speaker_f0(namesake)[1:])[0, 0] == pytest.approx(12)
    with pytest.raises(ValueError, match=r"speaker '01' needs 1 s .* add_speaker_f0"):
        step.transform(namesake.assign(end=0.3)[:1])


def test_add_speaker_f0_is_the_median_of_log_pitch():
    f0 = np.random.default_rng(0).uniform(80, 300, 1000)
    found = sp.add_speaker_f0(tracked(f0, speaker="a")).iloc[0]
    low, median, high = np.quantile(np.log2(f0), [0.05, 0.5, 0.95])
    assert found["speaker_f0"] == pytest.approx(2**median)
    assert found["speaker_range"] == pytest.approx(12 * (high - low))


def test_landmarks_line_up():
    def peak(at):
        return tracked(np.interp(np.arange(101), [0, at, 100], [100, 200, 100]), mark=at * 0.005)

    step = sp.SyllableContours(11, "hz", None, landmarks=["mark"])
    early, late = step.fit_transform(pd.concat([peak(20), peak(60)]))
    np.testing.assert_allclose(early, late)
    assert early.argmax() == 4
    with pytest.raises(ValueError, match="do not lie in that order"):
        step.transform(peak(20).assign(mark=100))


def test_a_list_of_recordings_shows_both_ways_on():
    files = [(sawtooth(), 16000)]
    with pytest.raises(ValueError, match=r'(?s)read_corpus\(files\).*segments="whole"'):
        make_pipeline(sp.SwipePitch(), sp.SyllableContours()).fit(files)
    whole = make_pipeline(sp.SwipePitch(), sp.SyllableContours(segments="whole"))
    assert np.isfinite(whole.fit_transform(files)).all()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.drop(columns="pitch"), {}, "SwipePitch"),
        (lambda t: t.drop(columns="speaker"), {"center": "speaker"}, "never guessed"),
        (lambda t: t.assign(end=t["end"] * 1000), {}, "milliseconds"),
        (lambda t: t.assign(end=0.0), {}, "before it starts"),
        (lambda t: t.assign(start=np.nan), {}, "start must be a number"),
        (lambda t: t, {"unit": "mel"}, "'hz', 'semitone', 'erb'"),
        (lambda t: t, {"n_points": 1}, "n_points must be a whole number from 2"),
    ],
)
def test_errors(syllables, change, options, message):
    with pytest.raises(ValueError, match=message):
        contour(change(syllables), **options)


def test_a_new_sentence_can_keep_its_speakers_reference(syllables):
    old, new = syllables[:170], syllables[170:]
    step = sp.SyllableContours(center="speaker").fit(old)
    with pytest.warns(UserWarning, match="'s03' are new.*known=model"):
        alone = step.transform(new)
    median = step.speaker_references_["s03"][0]
    expected = sp.SyllableContours(center=None).fit_transform(new) - 12 * np.log2(median / 100)
    assert np.abs(alone - expected).max() > 0.01
    for known in step, sp.add_speaker_f0(old):
        np.testing.assert_allclose(step.transform(sp.add_speaker_f0(new, known=known)), expected)
        assert sp.add_speaker_f0(new[:1], known=known)["speaker_f0"].tolist() == [median]
    with pytest.raises(ValueError, match="holds no speaker's reference"):
        sp.add_speaker_f0(new, known=sp.SyllableContours().fit(old))


def test_a_model_of_scaled_f0_warns_of_hertz(syllables):
    step = sp.SyllableContours().fit(syllables.assign(f0_unit="semitone"))
    with pytest.warns(UserWarning, match="one was in Hz and the other already scaled"):
        step.transform(syllables)


def test_bridged_contours_are_numpys_interpolation():
    random = np.random.default_rng(0)
    f0 = np.where(random.random(400) < 0.5, np.nan, random.uniform(80, 300, 400))
    table = tracked(f0, [(0, 2), (0.3, 0.5), (1, 1.9)])
    step = sp.SyllableContours(137, "hz", None, gaps="bridge").fit(table)
    times, voiced = step.to_pitch(table, np.zeros((3, 137)))[0], np.flatnonzero(f0 > 0)
    np.testing.assert_allclose(step.transform(table), np.interp(times, voiced * 0.005, f0[voiced]))
