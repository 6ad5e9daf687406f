"""regress_contours, against SciPy, the analysis of variance, and planted effects."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from scipy.ndimage import gaussian_filter1d

import sklearn_prosody as sp

N_POINTS = 12
KERNEL = gaussian_filter1d(np.eye(N_POINTS), 2, axis=0)


def study(seed=0, n_speakers=12, n_items=8, item_effect=0.3):
    """Every speaker says every item with and without focus. No column has an effect."""
    random = np.random.default_rng(seed)

    def curves(*shape):
        return random.normal(size=(*shape, N_POINTS)) @ (KERNEL / np.linalg.norm(KERNEL, axis=0))

    speaker, item, focus = np.indices((n_speakers, n_items, 2)).reshape(3, -1)
    X = curves(len(item)) + 2 * curves(n_speakers)[speaker] + 2 * curves(n_items)[item]
    X += 0.5 * curves(n_speakers, 2)[speaker, focus] + item_effect * curves(n_items, 2)[item, focus]
    table = pd.DataFrame({"speaker": speaker, "item": item, "age": 20 + 3 * speaker})
    return X, table.assign(
        focus=np.where(focus, "narrow", "broad"),
        dialect=np.where(speaker % 2, "south", "north"),
        rate=random.normal(5, 1, len(item)),
    )


def regress(X, table, formula, **options):
    found = sp.regress_contours(X, table, formula, **{"speaker": "speaker"} | options)
    return dict(list(found.groupby("term")))


def focus_effects(X, table, by):
    means = pd.DataFrame(X).groupby([table["focus"], *(table[name] for name in by)]).mean()
    return means.loc["narrow"] - means.loc["broad"]


def test_a_main_effect_is_an_average_and_an_interaction_is_a_difference_of_differences():
    X, table = study()
    kept = ~table["speaker"].isin([1, 3]).to_numpy()  # the dialects are then of unequal size
    X, table = X[kept], table[kept].reset_index(drop=True)
    found, own = (
        regress(X, table, "focus * dialect"),
        focus_effects(X, table, ["dialect", "speaker"]),
    )
    north, south = own.loc["north"], own.loc["south"]
    assert list(found) == ["Intercept", "dialect", "focus", "focus:dialect"]
    assert np.allclose(found["focus"]["estimate"], (north.mean() + south.mean()) / 2)
    both = found["focus:dialect"]
    assert set(both["coefficient"]) == {"(narrow - broad):(south - north)"}
    assert np.allclose(both["estimate"], south.mean() - north.mean())
    assert np.allclose(both["t"], stats.ttest_ind(south, north, equal_var=False).statistic)


def test_with_items_it_is_the_quasi_f():
    X, table = study(item_effect=1)
    found, cells = (
        regress(X, table, "focus", item="item")["focus"],
        focus_effects(X, table, ["speaker", "item"]),
    )
    cube = cells.to_numpy().reshape(12, 8, -1)
    by_speaker, by_item = cube.mean(axis=1), cube.mean(axis=0)
    rest = cube - by_speaker[:, None] - by_item + cube.mean(axis=(0, 1))
    squares = 8 * by_speaker.var(axis=0, ddof=1), 12 * by_item.var(axis=0, ddof=1)
    noise = np.square(rest).sum(axis=(0, 1)) / (11 * 7)
    expected = (np.maximum(squares, noise).sum(axis=0) - noise) / 96
    assert np.allclose(found["standard_error"] ** 2, expected)


def test_a_speakers_number_has_the_slope_of_their_means():
    X, table = study()
    found = regress(X - 0.2 * table[["age"]].to_numpy(), table, "age")["age"]
    means = pd.DataFrame(X).groupby(table["age"]).mean()
    assert np.allclose(found["estimate"], np.polyfit(means.index, means, 1)[0] - 0.2)
    assert set(found["coefficient"]) == {"age"} and found["p"].min() < 0.05


def test_a_covariate_takes_its_share_of_a_difference():
    X, table = study()
    table["rate"] += 2 * (table["focus"] == "narrow")
    X += 1.5 * table[["rate"]].to_numpy()
    assert regress(X, table, "focus", item="item")["focus"]["estimate"].min() > 2
    found = regress(X, table, "focus + rate", item="item")
    assert found["focus"]["p"].min() > 0.05
    assert found["rate"]["low"].max() < 1.5 < found["rate"]["high"].min()


def test_missing_tokens_let_no_level_of_a_speaker_or_an_item_into_an_effect():
    X, table = study()
    high = X + 30 * (table[["speaker"]] % 3).to_numpy() + 30 * (table[["item"]] % 3).to_numpy()
    kept = np.random.default_rng(0).random(len(X)) < 0.6
    plain, found = (regress(x[kept], table[kept], "focus", item="item")["focus"] for x in (X, high))
    assert np.allclose(found["estimate"], plain["estimate"], atol=0.15)
    assert np.allclose(found["standard_error"], plain["standard_error"], rtol=0.3)


@pytest.mark.parametrize("share_kept", [1, 0.6])
def test_bands_hold_planted_effects(share_kept):
    truth, misses = {"focus": 1, "dialect": -2, "focus:dialect": 0, "rate": 0.5}, []
    for seed in range(150):
        X, table = study(seed)
        X += table.eval("(focus == 'narrow') - 2 * (dialect == 'south') + rate / 2").to_numpy()[
            :, None
        ]
        kept = np.random.default_rng(seed).random(len(X)) < share_kept
        found = regress(X[kept], table[kept], "focus * dialect + rate", item="item")
        misses.append([found[n].eval(f"low > {k} or high < {k}").any() for n, k in truth.items()])
    assert 0.005 < np.mean(misses) < 0.055 and np.mean(misses, axis=0).max() < 0.09


def test_p_is_corrected_over_the_coefficients_of_its_own_term():
    X, table = study()
    table["vowel"] = np.array([*"aiuo"])[table["item"] % 4]
    found = regress(X[:, 0], table, "focus + vowel", reference={"vowel": "u"})
    assert found["vowel"]["coefficient"].tolist() == ["a - u", "i - u", "o - u"]
    assert np.allclose(found["focus"]["p"], found["focus"]["p_uncorrected"])
    assert (
        found["vowel"]["p"] >= (3 * found["vowel"]["p_uncorrected"]).clip(upper=1) - 1e-12
    ).all()


def test_two_items_give_the_test_across_speakers_and_say_so():
    X, table = study(n_items=2)
    with pytest.warns(UserWarning, match="holds for these items only"):
        found = regress(X, table, "focus", item="item")["focus"]
    assert set(found["note"]) == {"for these items only"}
    assert np.allclose(found["p"], regress(X, table, "focus")["focus"]["p"])


def test_what_the_data_leave_open_is_nan_with_the_reason():
    X, table = study()
    table["vowel"] = np.array([*"aiu"])[table["item"] % 3]
    kept = ~((table["vowel"] == "u") & (table["focus"] == "narrow")).to_numpy()
    with pytest.warns(UserWarning, match="no token has vowel 'u' with focus 'narrow'"):
        found = sp.regress_contours(X[kept], table[kept], "vowel * focus", speaker="speaker")
    known = found.dropna(subset="estimate")
    assert set(known["coefficient"]) == {"i - a", "(i - a):(narrow - broad)"}
    assert set(found.drop(known.index)["note"]) == {"cannot be estimated"}
    with pytest.warns(UserWarning, match="one column follows from the others"):
        found = regress(X, table.assign(born=2000 - table["age"]), "age + born + focus")
    assert found["age"]["p"].isna().all() and found["focus"]["p"].notna().all()


def test_formulas_as_r_writes_them():
    X, table = study()
    table["my tone"] = table["item"] % 4 + 1
    found = regress(X, pl.from_pandas(table), "~ factor(`my tone`) + log(rate) + I(age^2)")
    plain = table.assign(
        a=table["my tone"].astype(str), b=np.log(table["rate"]), c=table["age"] ** 2
    )
    expected = regress(X, plain, "a + b + c")
    for own, name in ("my tone", "a"), ("log(rate)", "b"), ("I(age ^ 2)", "c"):
        assert np.allclose(found[own]["estimate"], expected[name]["estimate"])
    nested = regress(X, table, "dialect / focus")["dialect:focus"]
    by_dialect = focus_effects(X, table, ["dialect"])
    assert np.allclose(nested["estimate"], by_dialect.to_numpy().ravel())
    with pytest.warns(UserWarning, match=r"write C\(my tone\)"):
        regress(X, table, "`my tone`")


def test_a_token_with_no_value_is_left_out_aloud():
    X, table = study()
    holed = table.assign(rate=table["rate"].mask(table.index < 3))
    with pytest.warns(UserWarning, match="no rate were left out: 3"):
        found = regress(X, holed, "rate")["rate"]
    assert np.allclose(found["p"], regress(X[3:], table[3:], "rate")["rate"]["p"])


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("focsu", {}, "no column 'focsu'"),
        ("f0 ~ focus", {}, "right side"),
        ("focus + (1 | speaker)", {}, "speaker= and item="),
        ("0 + focus", {}, "intercept"),
        ("focus:dialect", {}, r"focus \* dialect"),
        ("focus *", {}, "cannot be used"),
        ("focus", {"reference": {"focus": "wide"}}, "not among the labels"),
        ("focus", {"reference": {"tone": 1}}, "the formula has only"),
        ("focus", {"reference": "narrow"}, "must name its factor"),
        ("age", {"reference": {"age": 20}}, "has no reference"),
        ("focus", {"speaker": "who"}, "a label for each"),
        ("C(rate) * C(age)", {}, "too many"),
    ],
)
def test_errors_name_the_mend(formula, options, message):
    with pytest.raises(ValueError, match=message):
        regress(*study(), formula, **options)


def test_a_stray_text_does_not_turn_a_number_into_labels():
    X, table = study()
    with pytest.raises(ValueError, match=r"also '\?'.*C\(age\)"):
        regress(X, table.assign(age=table["age"].astype(str).replace("20", "?")), "age")


def test_each_coefficient_is_drawn():
    X, table = study()
    found = sp.regress_contours(X, table, "focus * age", speaker="speaker")
    panels = sp.plotting.plot_conditions(found, window=(-0.1, 0.1)).figure.axes
    titles = [panel.get_title().replace("\n", " ") for panel in panels]
    assert titles == ["narrow − broad", "age, per unit", "(narrow − broad) × age"]
    assert np.allclose(panels[1].lines[1].get_ydata(), found.query("term == 'age'")["estimate"])
    assert [tick.get_text() for tick in panels[1].get_xticklabels()] == "−100 −50 0 50 100".split()
    assert panels[0].figure.get_supxlabel() == "Time (ms)"
