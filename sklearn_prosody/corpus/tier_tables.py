"""Annotations that come as one table, with a row for each interval of each recording."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from .._utils.notices import plain_text
from ..io.annotations.reading import ANNOTATION_SUFFIXES
from ..io.annotations.tiers import Interval, Tier
from ..io.audio.opening import is_path
from ..io.files import suffix_of
from ..io.tables.reading import TABLE_SUFFIXES
from ..segments.table import has_times, segment_times
from .paths import absolute
from .recording_list import list_recordings

LABEL_COLUMNS = ("label", "phone", "syllable", "word", "text")


def is_table_file(annotations: Any) -> bool:
    suffixes = {*TABLE_SUFFIXES} - {*ANNOTATION_SUFFIXES}
    return is_path(annotations) and suffix_of(os.fspath(annotations)) in suffixes


def rows_by_recording(path: Any) -> dict[Any, pd.DataFrame]:
    """By each recording's absolute path."""
    rows = list_recordings(path)[0]
    if not has_times(rows):
        raise ValueError(f"{path} has no columns start and end, so it holds no tier.")
    known = {*LABEL_COLUMNS, "tier"} - set(rows)
    rows = rows.rename(columns=lambda name: name.lower() if name.lower() in known else name)
    return dict(list(rows.groupby(rows["audio"].map(absolute), sort=False)))


def table_tiers(rows: pd.DataFrame, path: Any) -> list[Tier]:
    """A tier with the file's name; or, if no column holds the labels, a tier for each column."""
    others = rows.columns.drop(["audio", "start", "end", "speaker", "channel"], errors="ignore")
    if len(others) and not {*LABEL_COLUMNS, "tier"} & set(others):
        return [tier for n in others for tier in tiers_of(rows.assign(tier=n, label=rows[n]))]
    labels = next((rows[name] for name in LABEL_COLUMNS if name in rows), "")
    return tiers_of(rows.assign(tier=rows.get("tier", Path(path).stem), label=labels))


def tiers_of(table: pd.DataFrame) -> list[Tier]:
    """With no column ``tier``, the rows are one tier with no name."""
    cells = table.reindex(columns=["tier", "label"]).to_numpy(object).T
    texts = [["" if pd.isna(cell) else plain_text(cell) for cell in column] for column in cells]
    by_name: dict[str, list[Interval]] = {}
    times = (column.tolist() for column in segment_times(table, points=True))
    for name, label, start, end in zip(*texts, *times, strict=True):
        by_name.setdefault(name, []).append(Interval(start, end, label))
    return [
        Tier(name, intervals, all(each.start == each.end for each in intervals))
        for name, intervals in by_name.items()
    ]
