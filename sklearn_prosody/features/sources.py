"""Where a recording's syllables, vowels and pauses come from. One study takes them from one."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from .._utils.notices import collecting, notify
from .._utils.types import Floats
from ..corpus.recording_reader import detected_syllables
from ..segments.recording import Recording

# A table's rows are syllables if they typically last so many seconds, as phones and phrases do
# not, and if few hold two vowels. Marked syllables do in up to 7% of rows, and words in over 15%.
SYLLABLE_SECONDS, DOUBLE_SHARES = (0.1, 1.0), (0.07, 0.15)
ENOUGH_ROWS = 400


def one_source(names: Mapping[Any, str]) -> str | None:
    """``names`` has a recording's name for each source. An empty source is that of no speech."""
    if len(found := [source for source in names if source]) > 1:
        raise ValueError(
            f"The syllables and pauses of {names[found[0]]} come from {found[0]}, and those of "
            f"{names[found[1]]} from {found[1]}. That alone would make their measures differ. "
            "Annotate all recordings alike, or measure all from the sound, with annotations=False "
            "or --no-annotations."
        )
    return next(iter(found), None)


def are_syllables(recordings: Sequence[Recording], spans: Sequence[Floats]) -> bool:
    """Whether these rows of each recording are syllables, going by a sample of their sound."""
    lengths = np.diff(np.concatenate([np.empty((0, 2)), *spans])).ravel()
    low, high = SYLLABLE_SECONDS
    if not (lengths > 0).any() or not low <= np.median(lengths[lengths > 0]) <= high:
        return False
    counts: list[int] = []
    for number in np.random.RandomState(0).permutation(len(recordings)):
        with collecting(), suppress(ValueError, OSError):  # the measuring tells of them
            nuclei = np.sort(detected_syllables(recordings[number].for_job(), ())[:, 2])
            counts += np.diff(nuclei.searchsorted(spans[number])).ravel().tolist()
        if len(counts) >= ENOUGH_ROWS:
            break
    share = np.mean(np.array(counts or [2]) > 1)
    found = bool(share < np.mean(DOUBLE_SHARES))
    if DOUBLE_SHARES[0] < share < DOUBLE_SHARES[1]:
        notify(
            f"The table's rows may be syllables or words, and are taken to be "
            f"{'syllables' if found else 'words'}. Say which, with rows_are_syllables or --unit."
        )
    return found
