"""Reading and checking a table of corrections, such as the one that ``review.html`` saves."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._utils.wording import listing
from ..io.audio.opening import is_path
from ..io.tables.cells import cell_text, to_numbers
from ..io.tables.reading import read_table, take_table
from ..io.text import decoding
from ..segments.tracks import PITCH
from .token_keys import KEY_COLUMNS

KEEP, RELABEL, EXCLUDE = "keep", "relabel", "exclude"
OCTAVES = {"octave up": 1, "octave down": -1}
ACTIONS = (KEEP, RELABEL, *OCTAVES, EXCLUDE)
TEMPLATE = "template"
# Much else is worked out from these, so they are mended in the corpus itself.
FIXED_COLUMNS = ("audio", "recording", "channel", "start", "end", "speaker", PITCH)
COLUMNS = (*KEY_COLUMNS, "action", "column", "value", "from", "to")


@dataclass(frozen=True)
class Correction:
    place: str  # in the file, for messages
    key: dict[str, Any]
    action: str
    column: str
    value: str
    stretch: tuple[float, float]


def read_corrections(source: Any, name: str, encoding: str | None) -> list[Correction]:
    if is_path(source) and not Path(source).is_file():
        raise FileNotFoundError(f"There is no file of corrections at {source}.")
    # A time that was taken as missing would turn one token's correction on its whole recording.
    with decoding(encoding):
        rows = (
            read_table(source, ["action"], COLUMNS, exact=True)
            if is_path(source)
            else take_table(source, COLUMNS, name, exact=True).rows
        )
    if "recording" not in rows:  # as a table of F0 calls it
        rows = rows.rename(columns={"filename": "recording"})
    if "action" not in rows or not {"audio", "recording", "contour"} & set(rows):
        raise ValueError(
            f"{name} needs the columns action, and audio or recording; it has {listing(rows)}."
        )
    rows = rows.assign(
        **{n: to_numbers(rows[n], name, exact=True) for n in ("from", "to") if n in rows}
    )
    items = []
    for number, cells in zip(rows.index, rows.to_dict("records"), strict=True):
        given = {n: cell for n, cell in cells.items() if pd.notna(cell) and cell != ""}
        place = f"{name}, row {number},"
        action = " ".join(str(given.get("action", "")).lower().replace("_", " ").split())
        column, value = (cell_text(given.get(each, "")) for each in ("column", "value"))
        stretch = given.get("from", -np.inf), given.get("to", np.inf)
        key = {
            n: given[n] if n in ("start", "end") else cell_text(given[n])
            for n in KEY_COLUMNS
            if n in given
        }
        item = Correction(place, key, action, column or TEMPLATE, value, stretch)
        items.append(_checked(item))
    return items


def _checked(item: Correction) -> Correction:
    if item.action not in ACTIONS:
        what = f"the action {item.action!r}" if item.action else "no action"
        fault = f"has {what}. Write one of {listing(ACTIONS)}."
    elif not {"audio", "recording", "contour"} & item.key.keys():
        fault = "names no recording. Fill in its audio or recording."
    elif item.action == RELABEL and item.column == TEMPLATE and not item.value:
        fault = "relabels a token, and has no value. Give the template's name or number."
    elif item.action == RELABEL and item.column in FIXED_COLUMNS:
        fault = f"would change {item.column}. Mend that in the corpus itself."
    elif item.stretch[0] > item.stretch[1]:
        fault = "has a later time in the column 'from' than in the column 'to'. Swap them."
    else:
        return item
    raise ValueError(f"{item.place} {fault}")
