"""Writing tables that are safe to open in a spreadsheet."""

import csv
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from ..._utils.checks import check_option, import_extra
from ..._utils.types import FilePath
from ..files import replacing
from .cells import escape


def table_text(table: pd.DataFrame, header: bool = True) -> str:
    """CSV in which no text can be taken for a formula."""
    lines: list[str] = []
    # The writer quotes the characters of its own line end, and a lone \r must be among them.
    writer = csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n")
    if header:
        writer.writerow(map(escape, table.columns))
    writer.writerows(zip(*(_cells(column) for _, column in table.items()), strict=True))
    return "".join([line[:-2] + "\n" for line in lines])


def _cells(column: pd.Series) -> list[str]:
    """Each distinct value is written once, which is several times faster than pandas' way."""
    codes, values = pd.factorize(column)
    if column.dtype.kind == "f":
        texts = map(str, (values + 0.0).tolist())  # -0.0 and 0.0 are one value
    else:
        texts = map(str, map(escape, values.tolist()))
    return np.array([*texts, ""], object)[codes].tolist()


def write_table(table: pd.DataFrame, path: FilePath) -> None:
    write_tables([table], path)


def write_tables(tables: Iterable[pd.DataFrame], path: FilePath) -> None:
    """Write tables with the same columns as one CSV."""
    # Without a byte order mark, Excel garbles phonetic symbols.
    options: dict[str, Any] = {"encoding": "utf-8-sig", "errors": "backslashreplace", "newline": ""}
    with replacing(path) as partial, partial.open("w", **options) as file:
        for number, table in enumerate(tables):
            file.write(table_text(table, header=number == 0))


def write_parquet(tables: Iterable[pd.DataFrame], path: FilePath) -> None:
    """As ``write_tables``, in Parquet."""
    arrow, parquet = (import_extra(name, "parquet") for name in ("pyarrow", "pyarrow.parquet"))
    writer = None
    with replacing(path) as partial, ExitStack() as stack:
        for table in tables:
            texts = {name: "string" for name, dtype in table.dtypes.items() if dtype.kind in "OU"}
            batch = arrow.Table.from_pandas(table.astype(texts), preserve_index=False)
            writer = writer or stack.enter_context(parquet.ParquetWriter(partial, batch.schema))
            writer.write_table(batch.cast(writer.schema))


def table_writer(file_format: str) -> Callable[[Iterable[pd.DataFrame], FilePath], None]:
    """The writer for a command's ``--format``."""
    check_option("format", file_format, ("csv", "parquet"))
    if file_format == "csv":
        return write_tables
    import_extra("pyarrow", "parquet")
    return write_parquet


def table_name(stem: str, file_format: str) -> str:
    """If the format cannot be written, that is told now, before any work."""
    table_writer(file_format)
    return f"{stem}.{file_format}"
