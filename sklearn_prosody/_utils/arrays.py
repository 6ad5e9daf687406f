"""Small jobs on arrays and columns: converting them, and marking, grouping or sampling rows."""

from collections.abc import Callable, Hashable, Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from .types import Floats, Ints, Mask

# The temporaries of so many rows stay in the processor's cache.
BLOCK_ROWS = 1024


def by_blocks(function: Callable[[np.ndarray], np.ndarray], X: np.ndarray) -> np.ndarray:
    """``function(X)``, for a function that treats each row on its own."""
    first = function(X[:BLOCK_ROWS])
    if len(X) <= BLOCK_ROWS:
        return first
    output = np.empty((len(X), *first.shape[1:]), first.dtype)
    output[:BLOCK_ROWS] = first
    for start in range(BLOCK_ROWS, len(X), BLOCK_ROWS):
        output[start : start + BLOCK_ROWS] = function(X[start : start + BLOCK_ROWS])
    return output


def object_array(items: list[Any]) -> np.ndarray:
    """One cell per item, even where the items are arrays or pairs."""
    return np.fromiter(items, dtype=object, count=len(items))


def as_floats(column: pd.Series) -> Floats:
    """NaN for any cell that is not a number."""
    if column.dtype == np.float64:  # the usual case, which pandas would check at length
        return column.to_numpy()
    return pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)


def is_blank(column: pd.Series) -> Mask:
    """Mark the cells that are missing, or empty text."""
    return (column.isna() | column.isin([""])).to_numpy(bool)


def key_numbers(cells: Iterable[Any], key: Callable[[Any], Hashable]) -> Ints:
    """Number the cells by their key, in order of first appearance."""
    return pd.factorize(np.fromiter(map(key, cells), object), use_na_sentinel=False)[0]


def pair_numbers(first: Ints, second: Ints) -> Ints:
    """Number the distinct pairs of two numberings from 0, in order of first appearance."""
    return pd.factorize(first.astype(np.int64) * (int(second.max(initial=0)) + 1) + second)[0]


def group_rows(numbers: Ints) -> list[Ints]:
    """The positions of the rows that have each number, from 0 up."""
    order = numbers.argsort(kind="stable")
    return [order[low:high] for low, high in pairwise([0, *np.bincount(numbers).cumsum().tolist()])]


def sample_rows(n_rows: int, limit: int, random: np.random.RandomState) -> Ints:
    """All positions, or a sorted sample of ``limit`` of them."""
    return np.arange(n_rows) if n_rows <= limit else np.sort(random.permutation(n_rows)[:limit])


def has_contour(X: Floats) -> Mask:
    """Mark the rows of a matrix that have no NaN."""
    return ~np.isnan(np.einsum("ij->i", X))
