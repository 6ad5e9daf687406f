"""Which rows get a result, why the others do not, and the measures that go beside it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._utils.types import Mask
from ..segments.speakers import reference_columns
from ..segments.table import PITCH, lacks_times, time_column
from ..transformers.contours import SyllableContours
from ..transformers.describe import describe_tracked
from .corrections import excluded_rows

OK, UNVOICED, UNREADABLE, NO_REFERENCE = "ok", "unvoiced", "unreadable", "too little speech"
NO_TIMES, EXCLUDED, UNLABELLED = "no times", "excluded", "no label"
DECIMALS = {"duration": 6, "voiced_duration": 6, "f0": 2, "level": 3, "coverage": 3, "creak": 3}


def usable_rows(steps: Sequence[Any], table: pd.DataFrame) -> Mask:
    """Those that could be read, have the times and references needed, and are not excluded."""
    needed = [reference_columns(step.track_name)[0] for step in steps if step.needs_speakers]
    is_filled = table.filter([PITCH, *needed]).notna().all(axis=1).to_numpy()
    return is_filled & ~lack_needed_times(steps, table) & ~excluded_rows(table)


def lack_needed_times(steps: Sequence[Any], table: pd.DataFrame) -> Mask:
    needs_times = any(step.segments == "given" for step in steps)
    is_lacking = lacks_times(table) if needs_times else np.zeros(len(table), bool)
    for name in (n for step in steps if len(table) for n in getattr(step, "landmark_names", ())):
        is_lacking = is_lacking | np.isnan(time_column(table, name, may_be_empty=True))
    return is_lacking


def row_statuses(steps: Sequence[Any], table: pd.DataFrame, is_ok: Mask) -> np.ndarray:
    """Why each row has no contour, if it has none."""
    cases = {
        OK: is_ok,
        EXCLUDED: excluded_rows(table),
        UNREADABLE: table[PITCH].isna().to_numpy(),
        NO_TIMES: lack_needed_times(steps, table),
        NO_REFERENCE: ~usable_rows(steps, table),
    }
    return np.select(list(cases.values()), list(cases), UNVOICED)


def described_columns(step: SyllableContours, table: pd.DataFrame) -> dict[str, Any]:
    """The columns of ``describe_segments``, rounded; empty where reading failed."""
    is_read = table[PITCH].notna().to_numpy()
    rows, whole = table.reset_index(drop=True)[is_read], step.segments == "whole"
    measures = describe_tracked(rows, whole, step.gaps, step.min_voiced, step.reference)
    measures = measures.reindex(range(len(table))).round(DECIMALS)
    measures["doubtful"] = measures["doubtful"].eq(True)
    measures["doubt"] = measures["doubt"].fillna("")
    return {name: column.to_numpy() for name, column in measures.items()}
