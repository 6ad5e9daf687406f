"""An estimator's input: matrices in which a row may be NaN."""

from typing import Any

import numpy as np
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from .._utils.types import Floats, Mask
from ..segments.table import is_segment_table, lists_recordings

CONTOUR_STEPS = "SwipePitch() and SyllableContours()"


def _check_rows(X: Floats) -> Mask:
    """Mark the rows that have all their values. The others must lack whole contours."""
    usable = np.isfinite(np.einsum("ij->i", X, dtype=float))
    missing = np.isnan(X[~usable])
    is_partial = ~missing.all(axis=1)
    if is_partial.any() and (np.isinf(X[~usable]).any() or _has_holes(missing)):
        raise ValueError(
            f"Row {np.flatnonzero(~usable)[is_partial][0]} of X is partly NaN or has infinity "
            f"({is_partial.sum()} such rows). A contour is whole or wholly NaN: interpolate its "
            "gaps, as SyllableContours(gaps='bridge') does, or put SimpleImputer before this step."
        )
    return usable


def _has_holes(missing: Mask) -> bool:
    """Tell gaps inside contours from a missing part of a row that joins several contours.

    The parts are the runs of columns that are always missing together. One that is a single
    column, or narrower than those on both sides, is a gap.
    """
    firsts = np.r_[0, 1 + np.flatnonzero(np.diff(missing, axis=1).any(axis=0))]
    widths = np.diff(firsts, append=missing.shape[1])
    beside = np.minimum(np.r_[0, widths[:-1]], np.r_[widths[1:], 0])
    is_lacking = missing[~missing.all(axis=1)][:, firsts].any(axis=0)
    return bool((is_lacking & (widths < beside.clip(2))).any())


def refuse_segments(X: Any, taker: str, made_by: str) -> None:
    """Left to scikit-learn, the message would print the recordings."""
    if is_segment_table(X) or lists_recordings(X):
        kind = "a segment table" if is_segment_table(X) else "a list of recordings"
        raise ValueError(
            f"{taker} takes a matrix, and X is {kind}. Put {made_by} before it in a Pipeline."
        )


def check_matrix(X: Any, n_columns: int | None = None) -> tuple[Floats, Mask]:
    """Check contours or codes that belong to no estimator's input."""
    refuse_segments(X, "This", CONTOUR_STEPS)
    X = check_array(X, dtype=np.float64, ensure_all_finite=False, ensure_min_samples=0)
    if n_columns is not None and X.shape[1] != n_columns:
        raise ValueError(f"X has {X.shape[1]} columns, but this model's code has {n_columns}.")
    return X, _check_rows(X)


def validate_contours(
    estimator: Any,
    X: Any,
    *,
    reset: bool,
    dtype: Any = np.float64,
    made_by: str = CONTOUR_STEPS,
) -> tuple[Floats, Mask]:
    """Check an estimator's input, and mark the rows that hold a contour."""
    if not reset:
        check_is_fitted(estimator)
    refuse_segments(X, type(estimator).__name__, made_by)
    if reset and getattr(X, "shape", None) and X.shape[0] == 0:
        raise ValueError("X has no rows to fit to: no syllables were found, or none were given.")
    X = validate_data(
        estimator,
        X,
        reset=reset,
        dtype=dtype,
        ensure_all_finite=False,
        ensure_min_samples=int(reset),
    )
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
