"""The test for categories, on contours whose truth is known."""

import numpy as np
import pandas as pd
import pytest

import sklearn_prosody as sp
from sklearn_prosody.datasets import CONTINUA, TONE_SYSTEMS, make_contours


@pytest.mark.parametrize("kind", CONTINUA)
def test_a_continuum_is_not_called_categories(kind):
    recipes = [sp.choose_recipe(make_contours(kind, n, random_state=1)) for n in (60, 300)]
    assert recipes[0].structure == "unknown"
    assert recipes[1].structure != "categories"


@pytest.mark.parametrize("kind", TONE_SYSTEMS)
def test_tones_are_counted_and_too_few_are_no_continuum(kind):
    table = make_contours(kind, 400, random_state=1)
    found = sp.check_categories(table)
    assert (found.verdict, found.k) == ("categories", table["tone"].nunique())
    assert sp.choose_recipe(table[:60]).structure != "continuum"


def voices(*kinds, n=300):
    parts = [
        make_contours(kind, n, 1, random_state=i).assign(speaker=f"s{i}")
        for i, kind in enumerate(kinds)
    ]
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize(
    ("kinds", "verdict", "k"),
    [
        (("3 levels", "3 levels", "4 contours"), "categories", 3),
        (("6 tones", "gaussian", "gaussian"), "unknown", 6),
        (("2 levels", "4 contours"), "unknown", 4),
        (("gaussian", "uniform", "skewed"), "continuum", 1),
    ],
)
def test_a_count_must_hold_for_most_speakers(kinds, verdict, k):
    found = sp.check_categories(voices(*kinds))
    assert (found.verdict, found.k) == (verdict, k)
    assert ("disagree" in found.reason) == (verdict == "unknown")
    assert found.table()["speaker"].tolist() == [f"s{i}" for i in range(len(kinds))]


def test_peaks_that_are_only_speakers_are_no_categories():
    table = make_contours("early and late peaks", 200)
    table["speaker"] += table["tone"].astype(str)
    found = sp.check_categories(table)
    assert found.verdict == "unknown"
    assert "disagree" in found.reason


def test_very_few_or_identical_contours():
    assert "needs 20" in sp.check_categories(make_contours("2 levels", 12, 1)).reason
    same = make_contours("gaussian", 1, 1).iloc[[0] * 150].assign(speaker_f0=100.0)
    assert sp.check_categories(same).verdict == "continuum"


def test_the_plot_shows_the_valleys_of_the_verdict():
    deepest = {}
    for kind, n_lines in ("4 contours", 3), ("gaussian", 1):
        ax = sp.plotting.plot_valleys(sp.check_categories(make_contours(kind)))
        lines = [line.get_ydata() for line in ax.lines if len(line.get_ydata()) > 2]
        assert len(lines) == n_lines
        deepest[kind] = np.min(lines, axis=1)
    assert deepest["4 contours"].max() < 0.2 < 0.6 < deepest["gaussian"].min()


def test_real_speech(data, timit):
    assert sp.choose_recipe(timit).structure == "continuum"
    table = sp.SwipePitch().transform(
        sp.read_corpus(data / "cantonese_tones" / "metadata.csv", unit="file")
    )
    one = sp.choose_recipe(table[table["speaker"] == "jyutnet"])
    assert (one.structure, one.k) == ("categories", 6)
    assert (
        "speakers disagree: the number of peaks is 6 for jyutnet"
        in sp.choose_recipe(table).verdict()
    )


@pytest.mark.parametrize("kind", ["uniform", "gaussian", "heavy tails", "creaky ends"])
def test_aligning_many_small_speakers_opens_no_valley(kind):
    for seed in range(2):
        table = make_contours(kind, 300, 30, random_state=seed)
        assert sp.check_categories(table).verdict != "categories"


def test_each_valley_is_drawn_from_peak_to_peak():
    [voice] = sp.check_categories(make_contours("uneven", 400, 1)).voices
    for density in voice.valleys:
        assert density[0] == pytest.approx(1)
        assert density.min() < 0.5 < 1 <= density[-1]
