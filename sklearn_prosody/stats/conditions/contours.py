"""Do conditions differ, and where in the contour?"""

from typing import Any

import pandas as pd

from ..._utils.notices import notify
from ...io.tables.dataframes import as_pandas
from .design import Design, require_same_order
from .pairs import ConditionDesign
from .terms import read_formula


def regress_contours(
    contours: Any,
    table: Any,
    formula: str,
    *,
    speaker: Any,
    item: Any = None,
    reference: dict[str, Any] | None = None,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """Find how factors, numbers and their interactions shape the contour, at each of its points.

    Each may vary within speakers or between them. Items may be crossed or nested, and tokens may
    be unbalanced or missing. If a term has no true effect, the chance that any of its ``p`` is
    under 0.05 is about 5% or less.

    Parameters
    ----------
    contours : array-like of shape (n_tokens, n_points)
        A contour for each token, or any other measures. NaN is left out.
    table : DataFrame
        A row for each token, with the columns of the formula.
    formula : str
        The right side, as R writes it: ``"tone * focus + age"``. Numeric columns are numbers, and
        others are factors. ``C(tone)`` makes a factor of numeric labels. A function, as in
        ``log(duration)``, is run as Python, so never pass text that you do not trust.
    speaker : array-like of shape (n_tokens,), str or None
        Who said each token, or the name of that column. Give None if one person said them all.
    item : array-like of shape (n_tokens,) or str, optional
        Each token's sentence or word. With it, the result holds for other items too.
    reference : dict, optional
        For a factor's name, the label with which its others are compared. By default it is the
        first, in sorted order or in that of a pandas Categorical.
    confidence : float, default=0.95
        How often the bands of a term hold the truth, for all its coefficients and points at once.

    Returns
    -------
    DataFrame
        A row for each coefficient and each point, with these columns:

        - ``term``: ``"Intercept"``, a column's name, or names joined by ``:`` for an interaction.
        - ``coefficient``, ``point``: which of the term's effects it is, and the point from 0.
        - ``estimate``: a label minus the reference, or the change for one unit of a number. It is
          averaged over the other factors' labels, at the mean of the other numbers. An
          interaction is how much one such effect changes with the other.
        - ``low``, ``high``, ``p``: the band and the p value, corrected for testing all points and
          all coefficients of that term.
        - ``t``, ``df``, ``p_uncorrected``, ``standard_error``: the test of that point by itself.
        - ``unit``: whether each ``"speaker"``, ``"item"`` or ``"token"`` counts as independent.
        - ``note``: why a result is NaN, or that it holds for these items only. A warning says more.

    See Also
    --------
    compare_contours : Tests all pairs of conditions.
    plotting.plot_conditions : Draws the result.

    Examples
    --------
    Questions end three semitones higher, whatever the speaker's age.

    >>> import numpy as np
    >>> kind, who = np.tile(["plain", "question"], 40), np.repeat(range(8), 10)
    >>> contours = np.random.RandomState(0).normal(size=(80, 5))
    >>> contours[kind == "question", 4] += 3
    >>> table = pd.DataFrame({"kind": kind, "age": 20 + 5 * who})
    >>> found = regress_contours(contours, table, "kind * age", speaker=who)
    >>> found.loc[found["p"] < 0.01, ["term", "coefficient", "point", "estimate"]].round()[-1:]
       term       coefficient  point  estimate
    9  kind  question - plain      4       3.0
    """
    table = as_pandas(table, "table")
    speaker, item = (table.get(n, n) if isinstance(n, str) else n for n in (speaker, item))
    if len(table) != len(contours):
        raise ValueError(
            f"table has {len(table):,} rows, and there are {len(contours):,} contours."
        )
    require_same_order(contours=contours, table=table, speaker=speaker, item=item)
    if not isinstance(reference, dict | None):
        raise ValueError(f"reference must name its factor too, as in {{'tone': {reference!r}}}.")
    terms = read_formula(formula, table, reference or {})
    design = Design(contours, [each for term in terms for each in term], speaker, item)
    return _told(design, design.effects(terms, confidence))


def _told(design: Design, result: pd.DataFrame) -> pd.DataFrame:
    for caution in design.cautions(result):
        notify(caution)
    return result


def mean_contours(
    contours: Any,
    condition: Any,
    *,
    speaker: Any,
    item: Any = None,
    confidence: float = 0.95,
    simultaneous: bool = False,
) -> pd.DataFrame:
    """Average the contours of each condition, so that every speaker counts equally.

    Parameters
    ----------
    contours : array-like of shape (n_tokens, n_points)
        A contour of pitch or of any other track for each token. NaN is left out.
    condition : array-like of shape (n_tokens,)
        Each token's condition.
    speaker : array-like of shape (n_tokens,) or None
        Who said each token. Give None if one person said them all.
    item : array-like of shape (n_tokens,), optional
        Each token's sentence or word. With it, the band allows for other items too.
    confidence : float, default=0.95
        How often the band should hold the true mean, which is that of all speakers like these.
    simultaneous : bool, default=False
        If True, the band holds a condition's whole curve that often. By default, it holds each
        point that often.

    Returns
    -------
    DataFrame
        A row for each condition and each point, with these columns:

        - ``condition``, ``point``: the condition, and the number of the point, from 0.
        - ``mean``: the mean of the speakers' own means, in the unit of the contours.
        - ``low``, ``high``: the ends of the confidence band, in the same unit. They are NaN for a
          condition that only one of several speakers has.
        - ``n``, ``unit``: how many units were averaged, and whether each is a ``"speaker"``, an
          ``"item"`` or a ``"token"``.

    See Also
    --------
    compare_contours : Tests the differences. Bands that overlap may still differ.
    plotting.plot_conditions : Draws the result.

    Examples
    --------
    >>> contours = [[0, 1], [0, 3], [1, 4], [2, 6]]
    >>> means = mean_contours(contours, ["rise"] * 4, speaker=["ann", "ann", "bob", "cy"])
    >>> means.round(1)
      condition  point  mean  low  high  n     unit
    0      rise      0   1.0 -1.5   3.5  3  speaker
    1      rise      1   4.0 -1.0   9.0  3  speaker
    """
    require_same_order(contours=contours, condition=condition, speaker=speaker, item=item)
    design = ConditionDesign(contours, condition, speaker, item)
    return _told(design, design.means(confidence, simultaneous)).drop(columns="note")


def compare_contours(
    contours: Any,
    condition: Any,
    *,
    speaker: Any,
    item: Any = None,
    reference: Any = None,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """Find where the contours of conditions differ, in a way that holds for other speakers.

    This is :func:`regress_contours` with one factor, for all pairs of its labels. If no conditions
    truly differ, the chance that any ``p`` is under 0.05 is about 5% or less.

    Parameters
    ----------
    contours : array-like of shape (n_tokens, n_points)
        A contour of pitch or of any other track for each token, as :class:`SyllableContours`
        gives them. NaN is left out.
    condition : array-like of shape (n_tokens,)
        Each token's condition. Conditions are sorted, unless they are a pandas Categorical, whose
        order is kept.
    speaker : array-like of shape (n_tokens,) or None
        Who said each token. Give None if one person said them all. With one speaker, the test
        compares items, or tokens if there are no items. A warning then says that the result holds
        for that speaker only.
    item : array-like of shape (n_tokens,), optional
        Each token's sentence or word. With it, the result holds for other items too. Tokens
        with the same name are of the same item, whichever speaker or condition they belong to.
    reference : str or number, optional
        Compare each other condition with this one. By default, all pairs are compared.
    confidence : float, default=0.95
        How often the bands hold the true differences, at all points and for all pairs at once.

    Returns
    -------
    DataFrame
        A row for each pair of conditions and each point, with these columns:

        - ``a``, ``b``, ``point``: the conditions, and the point from 0. A reference is ``b``.
        - ``difference``: ``a`` minus ``b``, in the unit of the contours.
        - ``low``, ``high``: the ends of the confidence band, in the same unit. The band excludes
          0 exactly where ``p`` is under ``1 - confidence``.
        - ``effect_size``: the difference in standard deviations. Within speakers that is the
          deviation of their differences (Cohen's d_z), and otherwise the pooled deviation of their
          means (Cohen's d).
        - ``p``: the p value, corrected for testing all points and pairs. It is NaN, with a
          warning, where a condition has only one of several speakers.
        - ``t``, ``df``, ``p_uncorrected``: the test of that point by itself.
        - ``design``: ``"within"`` if the same speakers have both conditions, ``"between"`` if
          different ones do, and ``"mixed"`` if there are some of each.
        - ``n_a``, ``n_b``, ``unit``: how many units have each condition, and whether each is a
          ``"speaker"``, an ``"item"`` or a ``"token"``.

    See Also
    --------
    mean_contours : Each condition's own mean.
    plotting.plot_conditions : Draws the result.

    Examples
    --------
    Eight speakers end their questions three semitones higher.

    >>> import numpy as np
    >>> kind, who = np.tile(["question", "statement"], 40), np.repeat(range(8), 10)
    >>> contours = np.random.RandomState(0).normal(size=(80, 5))
    >>> contours[kind == "question", 3:] += 3
    >>> found = compare_contours(contours, kind, speaker=who, reference="statement")
    >>> found.loc[found["p"] < 0.05, ["a", "b", "point", "difference"]].round()
              a          b  point  difference
    3  question  statement      3         3.0
    4  question  statement      4         3.0
    """
    require_same_order(contours=contours, condition=condition, speaker=speaker, item=item)
    design = ConditionDesign(contours, condition, speaker, item)
    differences = design.differences(design.pairs(reference), confidence)
    return _told(design, differences).drop(columns="note")
