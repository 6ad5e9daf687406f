"""From what was found in each recording to the columns of one table."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._utils.types import Ints
from ..segments.table import add_columns
from .problems import Failure
from .recording_reader import RecordingContents
from .tier_columns import is_tier_time
from .units.hierarchy import PLACE_COLUMNS

NUMBERS = ("start", "end", "nucleus", "stress", "pause_before", "pause_after")


def filled_fields(results: Iterable[RecordingContents | Failure]) -> set[str]:
    """The columns that some segment has a value for."""
    return {
        name for each in results if isinstance(each, RecordingContents) for name in each.columns
    }


def join_columns(
    contents: Sequence[RecordingContents], names: Iterable[str], first_ids: Ints
) -> dict[str, Any]:
    """Put the recordings' columns end to end.

    ``first_ids`` begins with the next word's and the next phrase's number, and gets those that
    follow each recording.
    """
    sizes = [each.n_segments for each in contents]
    counts = np.reshape([(each.n_words, each.n_phrases) for each in contents], (-1, 2))
    first_ids[1 : len(contents) + 1] = first_ids[0] + counts.cumsum(axis=0)
    firsts = first_ids[: len(contents)].repeat(sizes, axis=0)
    offsets = {"word_id": firsts[:, 0], "phrase_id": firsts[:, 1]}
    columns: dict[str, Any] = {}
    for name in names:
        cells = [v for each in contents for v in each.columns.get(name, [None] * each.n_segments)]
        if name in offsets or name == "phrase_final":
            values = np.array(cells, float) + offsets.get(name, 0)
            plain, with_gaps = ("int64", "Int64") if name in offsets else ("bool", "boolean")
            columns[name] = pd.Series(values).astype(with_gaps if np.isnan(values).any() else plain)
        elif name in NUMBERS or is_tier_time(name):
            columns[name] = np.array(cells, float)
        else:
            columns[name] = pd.Series(cells, dtype=None if any(cells) else object)
    return columns


def with_found_columns(table: pd.DataFrame, found: dict[str, Any]) -> pd.DataFrame:
    """The user's own ids and pauses are kept in place of ours."""
    theirs = {"recording", *PLACE_COLUMNS} & set(table)
    return add_columns(table, {name: cells for name, cells in found.items() if name not in theirs})
