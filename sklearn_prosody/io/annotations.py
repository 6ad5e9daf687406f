"""Any annotation file, by its suffix."""

from pathlib import Path

import pandas as pd

from .._utils.checks import listing
from .._utils.types import FilePath
from .elan import read_eaf
from .line_formats import TIMIT_TIERS, read_audacity, read_ctm, read_lab, read_timit
from .textgrid import read_textgrid
from .tiers import Tier

_READERS = {
    ".textgrid": read_textgrid,
    ".eaf": read_eaf,
    ".lab": read_lab,
    ".ctm": read_ctm,
    ".txt": read_audacity,
}
# In order of preference, where two files of one recording have a tier of the same name.
ANNOTATION_SUFFIXES = (*_READERS, *TIMIT_TIERS)


def load_tiers(path: FilePath, sample_rate: float | None = None) -> list[Tier]:
    suffix = Path(path).suffix.lower()
    if suffix in _READERS:
        return _READERS[suffix](path)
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
        A Praat TextGrid in any form, an ELAN ``.eaf``, an HTK or xlabel ``.lab``, a ``.ctm``, an
        Audacity ``.txt``, or a TIMIT ``.phn``, ``.wrd`` or ``.syl``.
    sample_rate : float, optional
        For TIMIT files, whose times are sample numbers; 16,000 if None.

    Returns
    -------
    DataFrame
        Columns ``tier``, ``start``, ``end`` (seconds) and ``label``, in the file's order.
        Empty intervals are included, and a point has ``start == end``. Formats with no tiers
        give one named ``""``.
    """
    rows = [(tier.name, *i) for tier in load_tiers(path, sample_rate) for i in tier.intervals]
    types = {"tier": str, "start": float, "end": float, "label": str}
    table = pd.DataFrame(rows, columns=list(types))
    return table if rows else table.astype(types)
