"""Writing tables that are safe to open in a spreadsheet."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import pandas as pd

from .._checks import import_extra
from .._types import FilePath
from .cells import escape
from .output import replacing


def table_text(table: pd.DataFrame, header: bool = True) -> str:
    """CSV in which no text can be taken for a formula."""
    safe = table.rename(columns=escape)
    for name in safe.columns[[dtype.kind == "O" for dtype in safe.dtypes]]:
        escaped = {
            c: escape(c) for c in safe[name].unique() if isinstance(c, str) and escape(c) != c
        }
        if escaped:
            safe[name] = safe[name].astype(object).replace(escaped)
    return safe.to_csv(index=False, header=header, lineterminator="\n")


def write_table(table: pd.DataFrame, path: FilePath) -> None:
    write_tables([table], path)


def write_tables(tables: Iterable[pd.DataFrame], path: FilePath) -> int:
    """Write tables with the same columns as one CSV, and return the number of rows."""
    n_rows = 0
    # Without a byte order mark, Excel garbles phonetic symbols.
    options: dict[str, Any] = {"encoding": "utf-8-sig", "errors": "backslashreplace", "newline": ""}
    with replacing(path) as partial, partial.open("w", **options) as file:
        for number, table in enumerate(tables):
            file.write(table_text(table, header=number == 0))
            n_rows += len(table)
    return n_rows


def write_parquet(tables: Iterable[pd.DataFrame], path: FilePath) -> int:
    """As ``write_tables``, in Parquet."""
    arrow, parquet = (import_extra(name, "parquet") for name in ("pyarrow", "pyarrow.parquet"))
    n_rows, writer = 0, None
    with replacing(path) as partial, ExitStack() as stack:
        for table in tables:
            texts = {name: "string" for name, dtype in table.dtypes.items() if dtype.kind in "OU"}
            batch = arrow.Table.from_pandas(table.astype(texts), preserve_index=False)
            writer = writer or stack.enter_context(parquet.ParquetWriter(partial, batch.schema))
            writer.write_table(batch.cast(writer.schema))
            n_rows += len(table)
    return n_rows
