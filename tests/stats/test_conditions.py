"""mean_contours and compare_contours, against SciPy and known truth."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from scipy.ndimage import gaussian_filter1d

import sklearn_prosody as sp
from sklearn_prosody.stats.conditions.simultaneous import corrected_p, critical_t
from sklearn_prosody.stats.conditions.tidy import find_stretches

N_POINTS = 20
BUMP = 2 * np.exp(-0.5 * ((np.arange(N_POINTS) - 12) / 1.5) ** 2)


def curves(random, *shape, width=2.5):
    kernel = gaussian_filter1d(np.eye(N_POINTS), width, axis=0)
    return random.normal(size=(*shape, N_POINTS)) @ (kernel / np.linalg.norm(kernel, axis=0))


def study(seed=0, n_speakers=8, n_items=6, levels="ab", bump=0, item_effect=0.3):
    """Every speaker says every item in every condition. The first has the bump."""
    random, k = np.random.default_rng(seed), len(levels)
    speaker, condition, item = np.indices((n_speakers, k, n_items)).reshape(3, -1)
    X = curves(random, len(item)) + 3 * curves(random, n_speakers)[speaker]
    X += 0.5 * curves(random, n_speakers, k)[speaker, condition] + curves(random, n_items)[item]
    X += item_effect * curves(random, n_items, k)[item, condition]
    X[condition == 0] += bump
    labels = {"speaker": speaker, "condition": np.array(list(levels))[condition], "item": item}
    return X, pd.DataFrame(labels)


def compare(X, rows, kept=slice(None), items=False, **options):
    X, rows = X[kept], rows[kept]
    item = rows["item"] if items else None
    return sp.compare_contours(X, rows["condition"], speaker=rows["speaker"], item=item, **options)


def means_by(X, rows, unit):
    means = pd.DataFrame(X).groupby([rows["condition"].to_numpy(), rows[unit].to_numpy()]).mean()
    return means.loc["a"], means.loc["b"]


def test_within_speakers_it_is_the_paired_t_test_of_their_means():
    X, rows = study(bump=BUMP)
    kept = np.random.default_rng(0).random(len(X)) < 0.8
    found, (a, b) = compare(X, rows, kept), means_by(X[kept], rows[kept], "speaker")
    expected = stats.ttest_rel(a, b)
    assert list(found)[:8] == "a b point difference low high effect_size p".split()
    assert np.allclose(found["difference"], (a - b).mean())
    assert np.allclose(found["effect_size"], (a - b).mean() / (a - b).std())
    assert np.allclose(found[["t", "p_uncorrected"]].T, expected[:2])
    assert (found["p"] >= found["p_uncorrected"]).all()
    assert set(found["design"]) == {"within"}


@pytest.mark.parametrize("n_first", [3, 6])
def test_between_speakers_it_is_welchs_test(n_first):
    X, rows = study(n_speakers=12)
    kept = ((rows["speaker"] < n_first) == (rows["condition"] == "a")).to_numpy()
    found, (a, b) = compare(X, rows, kept), means_by(X[kept], rows[kept], "speaker")
    expected = stats.ttest_ind(a, b, equal_var=False)
    assert np.allclose(found["t"], expected.statistic)
    assert np.allclose(
        found["effect_size"], stats.ttest_ind(a, b).statistic * np.sqrt(1 / len(a) + 1 / len(b))
    )
    assert (found["df"] <= expected.df + 1e-9).all()
    if n_first == 6:
        assert np.isclose(compare(X[:, 0], rows, kept)["p"].item(), expected.pvalue[0])


def test_a_pair_is_a_case_of_the_regression():
    X, rows = study(bump=BUMP)
    kept = np.random.default_rng(0).random(len(X)) < 0.7
    found = compare(X, rows, kept, items=True, reference="a")
    effects = sp.regress_contours(X[kept], rows[kept], "condition", speaker="speaker", item="item")
    assert np.allclose(found[["difference", "low", "p"]], effects[["estimate", "low", "p"]][20:])


def test_items_of_one_speaker_each_add_nothing():
    X, rows = study()
    own = rows.assign(item=rows["item"] + 100 * rows["speaker"])
    pd.testing.assert_frame_equal(compare(X, own, items=True), compare(X, own))


def test_a_mixture_uses_every_speaker_and_their_levels_do_not_leak():
    X, rows = study(n_speakers=14, bump=BUMP)
    X += 20 * (rows["speaker"] % 3 - 1).to_numpy()[:, None]
    kept = ((rows["speaker"] < 8) | ((rows["speaker"] < 11) == (rows["condition"] == "a"))).values
    found = compare(X, rows, kept)
    assert found[["design", "n_a", "n_b"]].drop_duplicates().values.tolist() == [["mixed", 11, 11]]
    assert np.abs(found["difference"] - BUMP).max() < 1
    assert found["p"][12] < 0.05


def test_a_speaker_who_lacks_a_condition_adds_little():
    X, rows = study()
    found = compare(X, rows, ((rows["speaker"] > 0) | (rows["condition"] == "a")).to_numpy())
    without = compare(X, rows, (rows["speaker"] > 0).to_numpy())
    assert np.allclose(found["difference"], without["difference"], atol=0.05)
    assert found[["design", "n_a", "n_b"]].iloc[0].tolist() == ["within", 8, 7]


def test_a_test_that_uses_every_speaker_does_not_say_that_some_were_left_out():
    X, rows = study(n_speakers=12)
    kept = ~((rows["speaker"] < 3) & (rows["condition"] == "a"))
    kept &= ~(rows["speaker"].between(3, 5) & (rows["condition"] == "b"))
    X[rows["speaker"] == 0] = np.where(np.arange(X.shape[1]) < 2, np.nan, X[rows["speaker"] == 0])
    found = compare(X, rows, kept.to_numpy())  # a warning would be an error
    assert set(found["design"]) == {"mixed"}


def test_one_speakers_tokens_or_items_are_the_unit():
    X, rows = study(n_speakers=1, n_items=10)
    with pytest.warns(UserWarning, match="that speaker only"):
        tokens, items = compare(X, rows), compare(X, rows, items=True)
        unnamed = sp.compare_contours(X, rows["condition"], speaker=None)
    assert np.allclose(tokens["t"], stats.ttest_ind(X[:10], X[10:], equal_var=False).statistic)
    assert np.allclose(items["t"], stats.ttest_rel(X[:10], X[10:]).statistic)
    assert (tokens["unit"][0], items["unit"][0]) == ("token", "item")
    pd.testing.assert_frame_equal(tokens, unnamed)


def test_a_condition_of_one_item_is_tested_for_that_item():
    X, rows = study(bump=10)
    kept = ((rows["item"] == 0) == (rows["condition"] == "a")).to_numpy()
    with pytest.warns(UserWarning, match="for these items only"):
        found = compare(X, rows, kept, items=True)
    assert np.allclose(found["p"], compare(X, rows, kept)["p"])


def test_a_condition_of_one_speaker_has_no_test():
    X, rows = study(bump=10)
    kept = ((rows["speaker"] == 0) == (rows["condition"] == "a")).to_numpy()
    with pytest.warns(UserWarning, match="no test of 'a - b'"):
        found = compare(X, rows, kept, items=True)
    assert found["difference"].notna().all()
    assert found[["p", "low", "high"]].isna().all(axis=None)


def test_a_bump_is_found_in_its_place_and_the_band_agrees_with_p():
    X, rows = study(n_speakers=12, n_items=10, levels="abc", bump=BUMP)
    found = compare(X, rows, items=True)
    assert ((found["p"] < 0.05) == (found["low"] * found["high"] > 0)).all()
    stretches = find_stretches(found)
    assert stretches[["a", "b"]].values.tolist() == [["a", "b"], ["a", "c"]]
    assert stretches["first"].between(9, 12).all() and stretches["last"].between(12, 15).all()


def test_a_reference_is_subtracted_from_each_of_the_others():
    X, rows = study(levels=[1, 2, 10], bump=BUMP)
    found, all_pairs = compare(X, rows, reference="1"), compare(X, rows)
    assert found[["a", "b"]].drop_duplicates().values.tolist() == [[2, 1], [10, 1]]
    assert np.allclose(found["difference"], -all_pairs["difference"][: len(found)])
    assert (found["high"] - found["low"] < (all_pairs["high"] - all_pairs["low"])[:40]).all()


@pytest.mark.parametrize("width", [0.1, 1, 4])
@pytest.mark.parametrize("n", [4, 20])
def test_the_correction_holds_for_rough_and_smooth_curves(width, n):
    sample = curves(np.random.default_rng(0), 3000, n, width=width)
    t = stats.ttest_1samp(sample, 0, axis=1).statistic
    scores = stats.zscore(sample, axis=1)
    angles, df = np.arccos((scores[..., 1:] * scores[..., :-1]).mean(axis=1)), t * 0 + n - 1
    assert 0.025 < (corrected_p(t, df, angles).min(axis=1) < 0.05).mean() < 0.06
    critical = critical_t(0.05, df[:5], angles[:5])
    assert np.allclose(corrected_p(critical, df[:5], angles[:5]), 0.05)


def few_who_vary_much(random):
    X = curves(random, 20) * np.repeat([3, 1], [3, 17])[:, None]
    return X, np.arange(20) < 3, np.arange(20), None


def skewed_differences(random):
    X = np.r_[np.exp(curves(random, 12, width=1) / 2) - np.exp(1 / 8), curves(random, 12) / 5]
    return X, np.arange(24) < 12, np.arange(24) % 12, None


def few_items_that_differ_much(random):
    X, rows = study(random, n_speakers=10, n_items=3, item_effect=1)
    return X, *(rows[name] for name in ("condition", "speaker", "item"))


def two_speakers(random):
    return curves(random, 4, width=4), [0, 1, 0, 1], [0, 0, 1, 1], None


@pytest.mark.parametrize(
    "draw", [few_who_vary_much, skewed_differences, few_items_that_differ_much, two_speakers]
)
def test_hard_designs_give_few_false_alarms(draw):
    """Plain t tests give far too many in each."""
    random = np.random.default_rng(0)
    studies = [draw(random) for _ in range(200)]
    lowest = [sp.compare_contours(X, c, speaker=s, item=i)["p"].min() for X, c, s, i in studies]
    assert np.mean(np.array(lowest) < 0.05) <= 0.08


def test_means_count_each_speaker_once():
    X, rows = study()
    kept = ((rows["speaker"] == 0) | (rows["item"] == 0)).to_numpy()
    labels = {"condition": rows["condition"][kept], "speaker": rows["speaker"][kept]}
    found, own = sp.mean_contours(X[kept], **labels), means_by(X[kept], rows[kept], "speaker")[0]
    low, high = stats.ttest_1samp(own, 0).confidence_interval()
    assert np.allclose(found[["mean", "low", "high"]][:N_POINTS].T, [own.mean(), low, high])
    wide = sp.mean_contours(X[kept], **labels, simultaneous=True)
    assert (wide["low"] < found["low"]).all() and (wide["high"] > found["high"]).all()


def test_what_is_missing_is_left_out():
    X, rows = study()
    holed, labels = X.copy(), rows.astype({"condition": object})
    holed[3], holed[4, :5], labels.loc[5, "condition"] = np.nan, np.nan, None
    with pytest.warns(UserWarning, match="no condition were left out: 1"):
        found = compare(holed, labels)
    for points, gone in (slice(5), [3, 4, 5]), (slice(5, None), [3, 5]):
        assert np.allclose(
            found["t"][points], compare(X, rows, ~rows.index.isin(gone))["t"][points]
        )


def test_points_that_never_vary_do_not_differ():
    X, rows = study()
    X[:, 0], X[:, 1] = 0, 0.1
    found = compare(X, rows, np.arange(len(X)) % 7 > 0, items=True)
    assert (found["p"][:2] == 1).all()


def test_any_kind_of_table_and_any_order_of_rows():
    X, rows = study()
    expected, order = compare(X, rows, items=True), np.random.default_rng(0).permutation(len(X))
    other = pl.from_pandas(rows.iloc[order])
    found = sp.compare_contours(
        pl.DataFrame(X[order]), other["condition"], speaker=other["speaker"], item=other["item"]
    )
    pd.testing.assert_frame_equal(found, expected)
    ordered = pd.Categorical(rows["condition"], ["b", "unused", "a"])
    assert sp.compare_contours(X, ordered, speaker=rows["speaker"])["a"][0] == "b"


def test_no_rows_have_no_means():
    assert sp.mean_contours(np.empty((0, 5)), [], speaker=[]).empty


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"condition": "intent"}, "a label for each of the 96"),
        ({"speaker": [1, 2]}, "a label for each of the 96"),
        ({"condition": ["a"] * 96}, "two conditions"),
        ({"reference": "c"}, "not among the conditions"),
        ({"confidence": 95}, "confidence must"),
        ({"contours": np.full((96, 3), -np.inf)}, "infinity"),
        ({"contours": pd.DataFrame({"audio": ["a.wav"] * 96})}, "SyllableContours"),
    ],
)
def test_errors_name_the_cause(change, message):
    X, rows = study()
    with pytest.raises(ValueError, match=message):
        sp.compare_contours(**({"contours": X, **rows} | change))


@pytest.mark.parametrize("levels", [(False, True), (1, 0), (0.5, 2.0)])
def test_conditions_need_not_be_text(levels):
    X, who = np.random.default_rng(0).normal(size=(16, 5)), np.repeat(range(4), 4)
    named = sp.compare_contours(X, np.tile(["x", "y"], 8), speaker=who, reference="x")
    found = sp.compare_contours(X, np.tile(levels, 8), speaker=who, reference=levels[0])
    assert np.allclose(found[["difference", "p"]], named[["difference", "p"]])
    assert len(sp.plotting.plot_conditions(X, np.tile(levels, 8), speaker=who).lines) == 2


def test_each_speaker_may_have_a_panel():
    X = np.random.default_rng(0).normal(size=(12, 5))
    kind, who = np.tile(["q", "s"], 6), np.repeat(["ann", "bob"], 6)
    panels = sp.plotting.plot_conditions(X, kind, speaker=who, by_speaker=True).figure.axes
    assert [panel.get_title() for panel in panels] == ["ann", "bob"]
    assert np.allclose(panels[1].lines[1].get_ydata(), X[7::2].mean(axis=0))
    with pytest.raises(ValueError, match="needs the contours themselves"):
        sp.plotting.plot_conditions(sp.mean_contours(X, kind, speaker=who), by_speaker=True)


def test_the_plot_shows_what_was_computed():
    X, rows = study(n_speakers=12, bump=BUMP)
    means = sp.mean_contours(X, rows["condition"], speaker=rows["speaker"])
    ax = sp.plotting.plot_conditions(X, rows["condition"], speaker=rows["speaker"])
    assert np.allclose(np.concatenate([line.get_ydata() for line in ax.lines]), means["mean"])
    found = compare(X, rows)
    (bar,) = sp.plotting.plot_conditions(found).patches
    left, right = bar.get_x(), bar.get_x() + bar.get_width()
    assert (found["p"] < 0.05).tolist() == [left < t < right for t in np.linspace(0, 1, N_POINTS)]


@pytest.mark.parametrize(
    ("third", "said"),
    [("Rise ", "'Rise ', 'rise' look alike"), ("NA", "'NA' was counted as a condition")],
)
def test_a_label_that_may_be_a_slip_is_named(third, said):
    kind, who = np.tile(["rise", "fall", third], 4), np.repeat(range(4), 3)
    with pytest.warns(UserWarning, match=said):
        sp.compare_contours(np.random.RandomState(0).normal(size=(12, 3)), kind, speaker=who)


def test_a_sorted_table_does_not_lend_its_labels_to_other_rows():
    rows = pd.DataFrame({"kind": ["a", "b"] * 4, "who": np.repeat(range(4), 2)})
    contours = pd.DataFrame(np.random.RandomState(0).normal(size=(8, 3)))
    rows = rows.sort_values("kind")
    with pytest.raises(ValueError, match="contours and of condition are in different orders"):
        sp.compare_contours(contours, rows["kind"], speaker=rows["who"])
    assert (
        len(sp.compare_contours(contours.loc[rows.index], rows["kind"], speaker=rows["who"])) == 3
    )
