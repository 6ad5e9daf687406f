"""The tables of polars, pyarrow and Hugging Face ``datasets``, as pandas tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..._utils.arrays import object_array


def column_names(X: Any) -> list[Any]:
    """Those of any kind of table; none for what is no table."""
    if isinstance(X, pd.DataFrame):
        return list(X.columns)
    if hasattr(X, "collect_schema"):  # a lazy table warns if it is asked for its columns
        return X.collect_schema().names()
    # The columns of a pyarrow table are its data.
    return list(getattr(X, "column_names", None) or getattr(X, "columns", ()))


def from_frame(X: Any) -> pd.DataFrame | None:
    """A DataFrame as it is, another library's table converted, and None for anything else."""
    if isinstance(X, pd.DataFrame):
        return X
    if X is None or isinstance(X, Sequence | Mapping | np.ndarray | pd.Series):
        return None
    table = _convert(X)
    if table is not None and "audio" in table and table["audio"].dtype == object:
        table["audio"] = object_array([_with_stacked_channels(cell) for cell in table["audio"]])
    return table


def from_rows(rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """A table of dicts, whose recordings pandas is not left to unpack."""
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: object_array([row.get(name) for row in rows]) for name in names}
    return pd.DataFrame(columns).infer_objects()


def _convert(X: Any) -> pd.DataFrame | None:
    import narwhals  # here, so that workers start without it

    frame = narwhals.from_native(X, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, narwhals.DataFrame):
        try:
            return frame.to_pandas()
        except ImportError:  # polars converts through pyarrow, which it does not install
            return from_rows(frame.rows(named=True)).reindex(columns=frame.columns)
    if not hasattr(X, "column_names"):
        return None
    # A Dataset's own conversion leaves its audio encoded, to be decoded one recording at a time.
    # But it skips what with_transform has set.
    is_plain = hasattr(X, "to_pandas") and getattr(X, "format", {}).get("type") != "custom"
    table = X.to_pandas() if is_plain else from_rows(list(X))
    for name, feature in (getattr(X, "features", None) or {}).items():
        if hasattr(feature, "names") and name in table and table[name].dtype.kind in "iuf":
            table[name] = table[name].map(dict(enumerate(feature.names)))  # a ClassLabel
    return table


def _with_stacked_channels(cell: Any) -> Any:
    """Arrow gives samples of two axes as an array of arrays."""
    if isinstance(cell, dict) and "array" in cell:
        return cell | {"array": _with_stacked_channels(cell["array"])}
    is_nested = isinstance(cell, np.ndarray) and cell.dtype == object and cell.size
    return np.stack(cell) if is_nested else cell


def as_pandas(source: Any, name: str) -> pd.DataFrame:
    if (table := from_frame(source)) is None:
        raise ValueError(
            f"{name} must be the path of a table, or a pandas, polars or pyarrow table; got "
            f"{type(source).__name__}."
        )
    return table
