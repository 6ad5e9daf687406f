"""Contours in a window of real time."""

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

import sklearn_prosody as sp

TIMES = np.arange(400) * 0.005
# One Hz for each millisecond, with no voice from 1 to 1.1 s, nor after 1.5 s.
HZ = np.where((abs(TIMES - 1.05) < 0.048) | (TIMES > 1.502), np.nan, 100 + 1000 * TIMES)
TRACK = sp.PitchTrack(TIMES, HZ)


def rows(*starts):
    table = pd.DataFrame({"pitch": TRACK, "start": starts})
    return table.assign(end=table["start"] + 0.1, vowel=table["start"] + 0.042)


def step(window, **options):
    return sp.SyllableContours(5, unit="hz", center=None, window=window, **options)


@pytest.mark.parametrize(("landmarks", "origin"), [(None, 500), ("vowel", 542)])
def test_points_lie_at_fixed_times_and_reach_beyond_the_row(landmarks, origin):
    found = step((-0.1, 0.3), landmarks=landmarks).fit_transform(rows(0.5))
    assert found[0] == pytest.approx(100 + origin + np.array([-100, 0, 100, 200, 300]))


@pytest.mark.parametrize(("gaps", "in_the_gap"), [("longest", True), ("bridge", False)])
def test_points_with_no_voice_are_filled_and_marked(gaps, in_the_gap):
    table, window = rows(0.85, 1.35, 1.6), step((0, 0.4), gaps=gaps)
    found = window.fit_transform(table)
    assert found[0] == pytest.approx([950, 1050, 1150, 1250, 1350])
    assert found[1] == pytest.approx([1450, 1550, 1600, 1600, 1600])
    assert np.isnan(found[2]).all()
    marked = window.voiceless_points(table)
    assert marked[:2].tolist() == [
        [False, False, in_the_gap, False, False],
        [False] * 2 + [True] * 3,
    ]


def test_a_saved_model_keeps_its_window_and_its_figure_is_in_milliseconds(tmp_path):
    table = rows(0.1, 0.2, 0.3, 0.7)
    model = make_pipeline(step((0, 0.2)), sp.TemplateClusterer(2, random_state=0)).fit(table)
    sp.save_model(model, tmp_path / "m.npz")
    again = sp.load_model(tmp_path / "m.npz")
    np.testing.assert_array_equal(again[0].transform(table), model[0].transform(table))
    ax = sp.plotting.plot_templates(again)
    assert ax.get_xlabel() == "Time (ms)" and ax.get_xticklabels()[-1].get_text() == "200"


@pytest.mark.parametrize(
    ("window", "landmarks", "message"),
    [
        (0.1, None, "two numbers"),
        ((0, 100), None, "seconds"),
        ((0, 1), ["vowel", "end"], "Keep one"),
    ],
)
def test_errors(window, landmarks, message):
    with pytest.raises(ValueError, match=message):
        step(window, landmarks=landmarks).fit(rows(0.5))
