"""Targets with unlabelled rows, and nuisances of one or more columns, as class numbers."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import column_or_1d

from .._utils.types import Ints

MAX_CLASSES = 20_000


def encode_target(y: Any, n_rows: int) -> tuple[np.ndarray, Ints]:
    """The classes, and each row's number among them: -1 where it is -1, empty or missing."""
    if y is None:
        return np.array([]), np.full(n_rows, -1)
    # Left to NumPy, a list of text and -1 would turn into text alone.
    is_plain = isinstance(y, list | tuple) or pd.api.types.is_extension_array_dtype(y)
    values = column_or_1d(np.asarray(y, dtype=object if is_plain else None), warn=True)
    column = pd.Series(values, dtype=object)
    if column.isin(["-1"]).any():
        raise ValueError(
            'y has the text "-1", which would be a class of its own. Mark unlabelled rows with '
            "the number -1 in an object array, or with None."
        )
    is_unlabelled = column.isin([-1, ""]).to_numpy() if values.dtype.kind in "OUif" else False
    return _encode("y", values, np.asarray(column.isna()) | is_unlabelled, n_rows)


def encode_nuisance(nuisance: Any, n_rows: int) -> dict[str, tuple[np.ndarray, Ints]]:
    """For each column, its classes and each row's number among them: -1 where it is missing."""
    if isinstance(nuisance, str):
        raise ValueError(
            f"nuisance takes the column itself, such as table[{nuisance!r}], not its name."
        )
    table = pd.DataFrame(nuisance)
    if table.shape[1] == 1 and table.columns[0] == 0:
        table.columns = ["nuisance"]
    encoded = {}
    for name, column in table.items():
        title = "nuisance" if name == "nuisance" else f"nuisance {name!r}"
        is_missing = (column.isna() | column.isin([""])).to_numpy(bool)
        encoded[str(name)] = _encode(title, column.to_numpy(object), is_missing, n_rows)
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
