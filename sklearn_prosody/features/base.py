"""What the estimators share: tables as input, and rows of NaN for segments with no contour."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from .._types import Floats, Ints, Mask


class TableStep(BaseEstimator):
    """A step that takes a segment table, and finds its columns by name."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        return tags


def contour_rows(X: Floats) -> Mask:
    """Mark the rows that hold a contour; the others must be wholly NaN."""
    usable = np.asarray(np.isfinite(X).all(axis=1))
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
    return X, contour_rows(X)


def as_codes(name: str, values: Any, n_rows: int) -> Ints:
    """Number the distinct values of a column of any type."""
    column = np.asarray(values)
    if column.shape != (n_rows,):
        raise ValueError(f"{name} must be one per row, {n_rows}; got shape {column.shape}.")
    return pd.factorize(column, use_na_sentinel=False)[0]


def validate_contours(estimator: Any, X: Any, *, reset: bool) -> tuple[Floats, Mask]:
    """Check an estimator's input, and mark the rows that hold a contour."""
    if not reset:
        check_is_fitted(estimator)
    if {"audio", "pitch"} & set(getattr(X, "columns", ())):
        raise ValueError(
            f"{type(estimator).__name__} takes contours, and X is a segment table. Put "
            "SwipePitch() and SyllableContours() before it in a Pipeline."
        )
    if reset and getattr(X, "shape", None) and X.shape[0] == 0:
        raise ValueError("X has no rows to fit to: no syllables were found, or none were given.")
    X = validate_data(estimator, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
    return X, contour_rows(X)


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
