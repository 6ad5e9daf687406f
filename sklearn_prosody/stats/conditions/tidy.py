"""Reading the tables of results, which have a row for each result and point."""

import pandas as pd

ALPHA, PANEL = 0.05, "panel"
# What the column "note" may say.
OPEN, UNTESTED, THESE_ITEMS = "cannot be estimated", "too few to test", "for these items only"


def result_keys(table: pd.DataFrame) -> list[str]:
    """The columns that tell one result from another."""
    return [name for name in (PANEL, "a", "b", "term", "coefficient", "condition") if name in table]


def result_value(table: pd.DataFrame) -> pd.Series:
    return table["estimate" if "estimate" in table else "difference"]


def result_names(table: pd.DataFrame) -> pd.Series:
    texts = table[result_keys(table)].astype(str)
    names = texts["a"] + " - " + texts["b"] if "a" in table else texts.iloc[:, -1]
    return texts[PANEL] + ": " + names if PANEL in table else names


def point_times(table: pd.DataFrame) -> pd.Series:
    """Each row's ``point`` as a share of the contour."""
    return table["point"] / max(table["point"].max(), 1)


def find_stretches(results: pd.DataFrame) -> pd.DataFrame:
    """A row for each run of points, ``first`` to ``last``, at which a result is off 0 one way.

    Its p is the smallest in it. Its other columns are those of the point where it is largest.
    """
    found, names = results[results["p"] < ALPHA].reset_index(drop=True), result_keys(results)
    keys = found[names].assign(sign=result_value(found) > 0, gap=found["point"] - found.index)
    numbers = keys.ne(keys.shift()).any(axis=1).cumsum()
    runs = found.assign(size=result_value(found).abs()).groupby(numbers)
    peaks = found.loc[runs["size"].idxmax()].reset_index(drop=True)
    peaks["p"] = runs["p"].min().to_numpy()
    peaks.insert(len(names), "first", runs["point"].min().to_numpy())
    peaks.insert(len(names) + 1, "last", runs["point"].max().to_numpy())
    return peaks


def summarised(results: pd.DataFrame) -> pd.DataFrame:
    """A row for each result, with its smallest p, or NaN if it has no test."""
    columns = {"p": "min", "p_uncorrected": "min", "df": "median", "design": "last", "note": "max"}
    known = results.replace({"design": {"": None}}).groupby(result_keys(results), sort=False)
    return known.agg({name: how for name, how in columns.items() if name in results}).reset_index()
