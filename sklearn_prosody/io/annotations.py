"""Any annotation file, by its suffix."""

from pathlib import Path

import pandas as pd

from .._checks import listing
from .._types import FilePath
from .labels import TIMIT_TIERS, read_timit
from .textgrid import read_textgrid
from .tier import Tier

ANNOTATION_SUFFIXES = (".textgrid", *TIMIT_TIERS)


def load_tiers(path: FilePath, sample_rate: float | None = None) -> list[Tier]:
    suffix = Path(path).suffix.lower()
    if suffix == ".textgrid":
        return read_textgrid(path)
    if suffix in TIMIT_TIERS:
        return read_timit(path, sample_rate)
    raise ValueError(
        f"{path} is not a known kind of annotation file. Those end in "
        f"{listing(ANNOTATION_SUFFIXES)}, in any case."
    )


def read_tiers(path: FilePath, *, sample_rate: float | None = None) -> pd.DataFrame:
    """Read an annotation file as a table.

    Parameters
    ----------
    path : path-like
        A Praat TextGrid, or a TIMIT ``.phn``, ``.wrd`` or ``.syl`` file.
    sample_rate : float, optional
        For TIMIT files, whose times are sample numbers; 16,000 if None.

    Returns
    -------
    DataFrame
        Columns ``tier``, ``start``, ``end`` (seconds) and ``label``, in the file's order.
        Empty intervals are included, and a point has ``start == end``.
    """
    rows = [(tier.name, *i) for tier in load_tiers(path, sample_rate) for i in tier.intervals]
    types = {"tier": str, "start": float, "end": float, "label": str}
    return pd.DataFrame(rows, columns=list(types)).astype(types)
