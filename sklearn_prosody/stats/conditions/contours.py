"""Do conditions differ, and where in the contour?"""

from typing import Any

import pandas as pd

from ..._utils.notices import notify
from .design import ConditionDesign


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
    design = ConditionDesign(contours, condition, speaker, item)
    means = design.means(confidence, simultaneous)
    for caution in design.cautions():
        notify(caution)
    return means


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

    Each speaker's tokens are averaged first, so the speaker is the unit of the test. Conditions
    may lie within speakers, between them, or some of each, and tokens may be unbalanced or
    missing. If no conditions truly differ, the chance that any ``p`` is under 0.05 is about 5% or
    less.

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
          warning, where a condition has only one of several speakers or items.
        - ``t``, ``df``, ``p_uncorrected``: the test of that point by itself.
        - ``design``: ``"within"`` if the same speakers have both conditions, ``"between"`` if
          different ones do, and ``"mixed"`` if there are some of each.
        - ``n_a``, ``n_b``, ``unit``: how many units were compared, and whether each is a
          ``"speaker"``, an ``"item"`` or a ``"token"``.

    See Also
    --------
    mean_contours : Each condition's own mean.
    plotting.plot_conditions : Draws the result.

    Notes
    -----
    The test is the paired t test within speakers, and Welch's between them. With items, the
    variances by speakers and by items are added, as in Clark's min F'. The correction over points
    counts how often a curve as smooth as the errors would cross a threshold by chance, and that
    over pairs is Bonferroni's.

    References
    ----------
    Clark, H. H. (1973). The language-as-fixed-effect fallacy. *Journal of Verbal Learning and
    Verbal Behavior*, 12, 335-359.

    Worsley, K. J. (1994). Local maxima and the expected Euler characteristic of excursion sets of
    χ², F and t fields. *Advances in Applied Probability*, 26, 13-42.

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
    design = ConditionDesign(contours, condition, speaker, item)
    differences = design.differences(reference, confidence)
    for caution in design.cautions(differences):
        notify(caution)
    return differences
