"""Matrices of contours or codes, in which a segment with no contour is a row of NaN."""

from typing import Any

import numpy as np
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from .._utils.types import Floats, Mask
from ..segments.table import is_segment_table


def has_contour(X: Floats) -> Mask:
    """Mark the rows that hold a contour, in a matrix that is already checked."""
    return ~np.isnan(X[:, 0])


def _check_rows(X: Floats) -> Mask:
    """Mark the rows that hold a contour; the others must be wholly NaN."""
    usable = np.isfinite(np.einsum("ij->i", X))
    broken = np.flatnonzero(~usable)[~np.isnan(X[~usable]).all(axis=1)]
    if len(broken):
        raise ValueError(
            f"Row {broken[0]} of X is partly NaN or has infinity ({len(broken)} such rows). A "
            "row is a whole contour or wholly NaN: interpolate its gaps, as "
            "SyllableContours(gaps='bridge') does."
        )
    return usable


def check_matrix(X: Any, n_columns: int | None = None) -> tuple[Floats, Mask]:
    """Check contours or codes that belong to no estimator's input."""
    X = check_array(X, dtype=np.float64, ensure_all_finite=False)
    if n_columns is not None and X.shape[1] != n_columns:
        raise ValueError(f"X has {X.shape[1]} columns, but this model's code has {n_columns}.")
    return X, _check_rows(X)


def validate_contours(estimator: Any, X: Any, *, reset: bool) -> tuple[Floats, Mask]:
    """Check an estimator's input, and mark the rows that hold a contour."""
    if not reset:
        check_is_fitted(estimator)
    if is_segment_table(X):
        raise ValueError(
            f"{type(estimator).__name__} takes contours, and X is a segment table. Put "
            "SwipePitch() and SyllableContours() before it in a Pipeline."
        )
    if reset and getattr(X, "shape", None) and X.shape[0] == 0:
        raise ValueError("X has no rows to fit to: no syllables were found, or none were given.")
    X = validate_data(estimator, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
    return X, _check_rows(X)


def require_contours(usable: Mask, needed: int, why: str) -> None:
    if usable.sum() < needed:
        raise ValueError(
            f"{why} needs at least {needed} contours, and X has n_samples={usable.sum()} "
            f"({(~usable).sum()} more rows are NaN: segments with no voiced speech). Give more "
            "voiced speech, or ask for less."
        )


def keep_rows(X: Floats, usable: Mask) -> Floats:
    """``X[usable]``, with no copy where that is all of it."""
    return X if usable.all() else X[usable]


def fill_rows(values: np.ndarray, usable: Mask) -> np.ndarray:
    """Put results back among all rows: -1 for labels, else NaN, where there is no contour."""
    if usable.all():
        return values
    blank = -1 if values.dtype.kind == "i" else np.nan
    filled = np.full((len(usable), *values.shape[1:]), blank, values.dtype)
    filled[usable] = values
    return filled


def contour_weights(sample_weight: Any, usable: Mask) -> Floats | None:
    """Check ``sample_weight``, and keep the weights of the rows that hold a contour."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != usable.shape or not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError(
            f"sample_weight must be {len(usable)} finite numbers, one per row and none "
            f"negative; got shape {weights.shape}."
        )
    if not weights[usable].any():
        raise ValueError("sample_weight is zero for every contour. Give some a positive weight.")
    return weights[usable]
