"""How templates go with a condition."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_mutual_info_score


def count_by_condition(templates: Any, condition: Any) -> pd.DataFrame:
    """Count each template in each condition, and say which counts are surprising.

    Parameters
    ----------
    templates : array-like of shape (n_rows,)
        Each row's template. Rows with -1 are left out.
    condition : array-like of shape (n_rows,)
        Each row's condition. Rows where it is missing are left out.

    Returns
    -------
    DataFrame
        A row for each ``condition`` and ``template``, with its ``count``; the count ``expected``
        if the two were unrelated; and the adjusted standardised ``residual``. For independent rows
        that is a standard normal score, so one beyond 2 either way stands out. Rows of one speaker
        are not independent, so take it as a description, not as a test.

    See Also
    --------
    label_segments : Give each row its template.
    compare_contours : Test whether the conditions' contours differ.

    References
    ----------
    S. J. Haberman (1973). The analysis of residuals in cross-classified tables. *Biometrics*.

    Examples
    --------
    >>> found = count_by_condition([0] * 9 + [1] * 9, ["question"] * 8 + ["statement"] * 10)
    >>> found.round(1)
       condition  template  count  expected  residual
    0   question         0      8       4.0       3.8
    1   question         1      0       4.0      -3.8
    2  statement         0      1       5.0      -3.8
    3  statement         1      9       5.0       3.8
    """
    templates, condition = (
        pd.Series(each).reset_index(drop=True) for each in (templates, condition)
    )
    if len(templates) != len(condition):
        raise ValueError(
            f"templates and condition differ in length: {len(templates)} and {len(condition)}."
        )
    rows = pd.DataFrame({"condition": condition, "template": templates})[templates != -1]
    table = rows.groupby(["condition", "template"], observed=True).size().unstack(fill_value=0)
    counts = table.to_numpy()
    total = max(counts.sum(), 1)
    row_shares = counts.sum(axis=1, keepdims=True) / total
    column_shares = counts.sum(axis=0) / total
    expected = total * row_shares * column_shares
    errors = np.sqrt(expected * (1 - row_shares) * (1 - column_shares))
    residuals = np.divide(
        counts - expected, errors, out=np.full(counts.shape, np.nan), where=errors > 0
    )
    index = pd.MultiIndex.from_product(
        [table.index, table.columns], names=["condition", "template"]
    )
    columns = {"count": counts, "expected": expected, "residual": residuals}
    return pd.DataFrame(
        {name: cells.ravel() for name, cells in columns.items()}, index
    ).reset_index()


def association(column: pd.Series, labels: Any, n_clusters: int) -> float:
    """The adjusted mutual information between a column and the clusters, from 0 to 1."""
    values, levels = pd.factorize(column, use_na_sentinel=False)
    if len(levels) < 2 or n_clusters < 2:
        return 0.0
    mean = "min" if len(levels) >= n_clusters else "arithmetic"
    return max(0.0, float(adjusted_mutual_info_score(values, labels, average_method=mean)))
