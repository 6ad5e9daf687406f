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
        (lambda t: t.assign(start="soon"), {}, "start must be a number"),
        (lambda t: t, {"unit": "mel"}, "'hz', 'semitone', 'erb'"),
        (lambda t: t, {"n_points": 1}, "n_points must be a whole number from 2"),
    ],
)
def test_errors(syllables, change, options, message):
    with pytest.raises(ValueError, match=message):
        contour(change(syllables), **options)


def test_bridged_contours_are_numpys_interpolation():
    random = np.random.default_rng(0)
    f0 = np.where(random.random(400) < 0.5, np.nan, random.uniform(80, 300, 400))
    table = tracked(f0, [(0, 2), (0.3, 0.5), (1, 1.9)])
    step = sp.SyllableContours(137, "hz", None, gaps="bridge").fit(table)
    times, voiced = step.to_pitch(table, np.zeros((3, 137)))[0], np.flatnonzero(f0 > 0)
    np.testing.assert_allclose(step.transform(table), np.interp(times, voiced * 0.005, f0[voiced]))
