"""An estimator's input: matrices in which a row may be NaN, and labels of which some may lack."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from .._utils.arrays import has_contour, is_blank
from .._utils.notices import listing, notify
from .._utils.types import Floats, Ints, Mask
from ..io.tables.dataframes import from_frame
from ..segments.table import is_segment_table, lists_recordings

CONTOUR_STEPS = "SwipePitch() and SyllableContours()"

MAX_CLASSES = 20_000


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


def encode_target(y: Any, n_rows: int, unlabelled: Any = "auto") -> tuple[np.ndarray, Ints]:
    """The classes, and each row's number among them; that is -1 for a row with no label.

    An empty or missing label is none. ``unlabelled`` says whether -1 is: see ``_is_a_mark``.
    """
    if unlabelled not in ("auto", -1, None):
        raise ValueError(f"unlabelled must be 'auto', -1 or None; got {unlabelled!r}.")
    if y is None:
        return np.array([]), np.full(n_rows, -1)
    # Left to NumPy, a list of text and -1 would turn into text alone.
    is_plain = isinstance(y, list | tuple) or pd.api.types.is_extension_array_dtype(y)
    values = column_or_1d(np.asarray(y, dtype=object if is_plain else None), warn=True)
    column = pd.Series(values, dtype=object)
    if unlabelled is not None and column.isin(["-1"]).any():
        raise ValueError(
            'y has the text "-1", which would be a class of its own. Mark unlabelled rows with '
            "the number -1 in an object array, or with None. If it is a class, set unlabelled=None."
        )
    is_empty, is_minus_one = is_blank(column), column.isin([-1]).to_numpy()
    if unlabelled == "auto" and is_minus_one.any():
        unlabelled = -1 if _is_a_mark(set(column[~is_empty & ~is_minus_one])) else None
    is_unlabelled = is_empty if unlabelled is None else is_empty | is_minus_one
    return _encode("y", values, is_unlabelled, n_rows)


def _is_a_mark(others: set[Any]) -> bool:
    """Whether -1, beside these other labels, marks unlabelled rows rather than being a class."""
    if not others or not all(isinstance(label, Real) for label in others):
        return True
    if others == {1} or min(others) < 0:
        return False
    mend = (
        "If -1 is a class, set unlabelled=None. If it marks rows with no label, set unlabelled=-1, "
        "or mark them with None or NaN."
    )
    if others <= {0, 1} or len(others) == 1:
        raise ValueError(
            f"y has the labels {listing([-1, *sorted(others)])}, so -1 could be a class or could "
            f"mark unlabelled rows. {mend}"
        )
    if 0 in others:  # scikit-learn's own convention, though a scale could begin at -1
        notify(f"The label -1 is taken to mark unlabelled rows. {mend}")
    return True


def likeliest_class(classes: np.ndarray, chances: Floats) -> np.ndarray:
    """For a row of NaN, a value that is no class, and of the classes' kind."""
    codes = np.where(has_contour(chances), chances.argmax(axis=1), -1)
    if (codes >= 0).all():
        return classes[codes]
    if classes.dtype.kind in "OU":
        return np.append(classes, "")[codes]
    return np.append(classes, np.nan if -1 in classes else -1)[codes]


def encode_nuisance(nuisance: Any, n_rows: int) -> dict[str, tuple[np.ndarray, Ints]]:
    """For each column, its classes and each row's number among them: -1 where it is missing."""
    if isinstance(nuisance, str):
        raise ValueError(
            f"nuisance takes the column itself, such as table[{nuisance!r}], not its name."
        )
    given = from_frame(nuisance)
    table = pd.DataFrame(nuisance if given is None else given)
    if table.shape[1] == 1 and table.columns[0] == 0:
        table.columns = ["nuisance"]
    encoded = {}
    for name, column in table.items():
        title = "nuisance" if name == "nuisance" else f"nuisance {name!r}"
        encoded[str(name)] = _encode(title, column.to_numpy(object), is_blank(column), n_rows)
    return encoded


def _encode(
    name: str, values: np.ndarray, is_missing: np.ndarray, n_rows: int
) -> tuple[np.ndarray, Ints]:
    if len(values) != n_rows:
        raise ValueError(f"{name} must be one per row: X has {n_rows}, and it has {len(values)}.")
    codes = np.full(n_rows, -1)
    codes[~is_missing], classes = pd.factorize(values[~is_missing], sort=True)
    if any(isinstance(c, Real) and not float(c).is_integer() for c in classes):
        raise ValueError(
            f"Unknown label type: {name} is continuous, and must be classes. Bin it, for example "
            "with pandas.qcut(values, 4, labels=False)."
        )
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"{name} has {len(classes)} classes, over the limit of {MAX_CLASSES}.")
    if classes.dtype == object and all(isinstance(c, Real | np.bool_) for c in classes):
        classes = np.array(classes.tolist())
    return classes, codes


def as_codes(name: str, values: Any, n_rows: int) -> Ints:
    """Number the distinct values of a column of any type."""
    column = np.asarray(values)
    if column.shape != (n_rows,):
        raise ValueError(f"{name} must be one per row, {n_rows}; got shape {column.shape}.")
    return pd.factorize(column, use_na_sentinel=False)[0]


def keep_classes(classes: np.ndarray, codes: Ints) -> tuple[np.ndarray, Ints]:
    """Drop the classes that no row has, and number the rest again."""
    used = np.unique(codes[codes >= 0])
    return classes[used], np.where(codes >= 0, used.searchsorted(codes), -1)
