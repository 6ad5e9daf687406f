"""The ``channel`` column, which says by row which channel of a recording to use."""

import reprlib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import as_floats, is_blank
from .._utils.types import Ints
from ..dsp.sound import Sound
from ..io.audio.opening import open_audio

CHANNEL = "channel"
UNSET = -1
_RENAME = "If the column means something else, rename it."


def row_channels(table: pd.DataFrame, *, warn: bool = False) -> Ints:
    """Each row's channel from 0, and ``UNSET`` where the step's own setting holds.

    A column with anything else in it is the user's own, such as "radio" and "phone", and sets no
    row. A caller that is about to read the sound passes ``warn``, to tell the user so.
    """
    channels = np.full(len(table), UNSET, np.int64)
    if CHANNEL not in table:
        return channels
    column = table[CHANNEL]
    if isinstance(column, pd.DataFrame):
        raise ValueError(f"X has two columns named {CHANNEL!r}. Drop one.")
    # A column has few distinct values, and reading text as numbers is slow.
    codes, distinct = pd.factorize(column)
    cells = pd.Series(distinct)
    numbers = as_floats(cells)
    is_channel = (numbers >= 0) & (numbers < 2**31) & (numbers == np.floor(numbers))
    is_channel &= cells.dtype.kind not in "bmM"
    if len(others := cells[~is_channel & ~is_blank(cells)]):
        if warn:
            warnings.warn(
                f"The column {CHANNEL!r} holds {reprlib.repr(others.tolist()[0])}, so it does not "
                "choose the recordings' channels. To choose them, fill it with numbers from 0 "
                f"(left) up. {_RENAME}",
                stacklevel=4,
            )
        return channels
    return np.r_[np.where(is_channel, numbers, UNSET), UNSET].astype(np.int64)[codes]


@contextmanager
def using_channel(of_row: int | None, of_step: int | None) -> Iterator[int | None]:
    """Yield the row's channel, or else the step's. If the row's is wrong, blame the column."""
    try:
        yield of_step if of_row is None else of_row
    except ValueError as error:
        if of_row is None or f"{CHANNEL} must be" not in str(error):
            raise
        raise ValueError(
            f"{error} That number is from the column {CHANNEL!r}, which counts from 0. {_RENAME}"
        ) from None


def open_channel(
    audio: Any, of_row: int | None, of_step: int | None, sample_rate: float | None = None
) -> Sound:
    """Open a recording on its row's channel or, if the row names none, on the step's."""
    with using_channel(of_row, of_step) as channel:
        return open_audio(audio, sample_rate, channel)
