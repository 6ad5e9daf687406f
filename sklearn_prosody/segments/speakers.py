"""Each speaker's pitch reference: the median and the range of their voiced frames."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._utils.checks import listing
from .._utils.types import Floats, Mask
from ..dsp.grid import TIME_TOLERANCE
from ..dsp.sampling import voiced_within
from ..features.swipe_pitch import with_pitch
from .steps import steps_of
from .table import has_times, require_column, segment_times, tracks

REFERENCE_COLUMNS = ["speaker_f0", "speaker_range"]


def tally_pitch(table: pd.DataFrame, owners: np.ndarray, whole: bool) -> dict[Hashable, PitchTally]:
    """Tally the voiced frames inside the segments of each owner, such as a speaker."""
    bounds = np.column_stack(segment_times(table, whole))
    tallies: dict[Hashable, PitchTally] = defaultdict(PitchTally)
    for track, rows in tracks(table):
        for owner in set(owners[rows]):
            f0 = voiced_within(bounds, rows[owners[rows] == owner], track.times, track.f0)
            tallies[owner].add(f0, len(f0) * track.hop)
    return tallies


def speaker_names(table: pd.DataFrame) -> np.ndarray:
    mend = 'Add one, or use read_corpus(..., speaker="folder"); speakers are never guessed.'
    speakers = require_column(table, "speaker", mend)
    if speakers.isna().any():
        raise ValueError(
            f"speaker is missing in row {speakers.index[speakers.isna()][0]}. Fill it in."
        )
    return speakers.astype(str).to_numpy(object)


def too_little_speech(speakers: Any) -> ValueError:
    return ValueError(
        f"The pitch reference of speaker {listing(dict.fromkeys(speakers))} needs "
        f"{MIN_REFERENCE_SECONDS:g} s of voiced speech, and these rows hold less. Pass more of "
        "their speech at once, or give a speaker_f0 column: add_speaker_f0(whole_table) writes it, "
        "as does add_speaker_f0(table, known=model)."
    )


def add_speaker_f0(table: Any, *, known: Any = None) -> pd.DataFrame:
    """Write each speaker's pitch reference into the table, so that it travels with every row.

    Any subset of the rows then gives the same speaker-centred contours as the whole.

    Parameters
    ----------
    table : DataFrame
        A segment table with a ``speaker`` column. Pitch is tracked if it is not there yet.
    known : estimator or DataFrame, optional
        A fitted model that centres on the speaker, or an earlier result of this function. Its
        speakers are taken to be the same people as those of their names here, and keep their
        references. Use it for sentences that arrive one at a time.

    Returns
    -------
    DataFrame
        A copy with ``pitch``, ``speaker_f0`` (the median of the speaker's voiced frames, in Hz)
        and ``speaker_range`` (from their 5th to their 95th percentile, in semitones). A speaker
        with no voiced frame gets NaN; one with less than a second of them is an error.
    """
    table, given = with_pitch(table), {} if known is None else _known_references(known)
    tallies = {name: t for name, t in tally_speakers(table).items() if name not in given}
    if short := [name for name, tally in tallies.items() if tally.seconds and not tally.is_enough]:
        raise too_little_speech(short)
    return _with_references(table, given | {name: t.reference() for name, t in tallies.items()})


def _known_references(known: Any) -> dict[Hashable, tuple[float, float]]:
    if not isinstance(known, pd.DataFrame):
        for step in steps_of(known):
            if references := getattr(step, "speaker_references_", None):
                return references
    elif {"speaker", *REFERENCE_COLUMNS} <= set(known):
        rows = known.dropna(subset=["speaker", "speaker_f0"]).drop_duplicates("speaker")
        return dict(
            zip(speaker_names(rows), map(tuple, rows[REFERENCE_COLUMNS].to_numpy()), strict=True)
        )
    raise ValueError(
        "known holds no speaker's reference. Give a model fitted with center='speaker', or the "
        "result of add_speaker_f0 on a table of those speakers."
    )


def tally_speakers(table: pd.DataFrame) -> dict[Hashable, PitchTally]:
    return tally_pitch(table, speaker_names(table), whole=not has_times(table))


def tally_known_speakers(table: pd.DataFrame) -> dict[Hashable, PitchTally]:
    """Rows with no track or no speaker are left out."""
    return tally_speakers(table.dropna(subset=["pitch", "speaker"]))


def _with_references(
    table: pd.DataFrame, references: Mapping[Any, tuple[float, float]]
) -> pd.DataFrame:
    values = np.reshape(
        [references.get(s, (np.nan, np.nan)) for s in table["speaker"].astype(str)], (-1, 2)
    )
    return table.assign(**dict(zip(REFERENCE_COLUMNS, values.T, strict=True)))


def with_speaker_f0(
    table: pd.DataFrame, references: Mapping[Any, tuple[float, float]] | None = None
) -> pd.DataFrame:
    """As ``add_speaker_f0``, but a speaker with too little speech gets NaN and stops nothing."""
    if "speaker" not in table or "speaker_f0" in table:
        return table
    if references is None:
        tallies = tally_known_speakers(table)
        references = {name: tally.reference() for name, tally in tallies.items()}
    return _with_references(table, references)


def has_reference(table: pd.DataFrame) -> Mask:
    if "speaker_f0" not in table:
        return np.ones(len(table), bool)
    return table["speaker_f0"].notna().to_numpy()


MIN_REFERENCE_SECONDS = 1.0
RANGE_QUANTILES = (0.05, 0.95)
_MERGE_EVERY = 256


class PitchTally:
    """How often each f0 value came: exact quantiles from a stream of recordings."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._parts: list[tuple[Floats, Floats]] = []

    def add(self, f0: Floats, seconds: float) -> None:
        self.seconds += seconds
        self._parts.append((f0, np.ones(len(f0))))
        if len(self._parts) > _MERGE_EVERY:
            self._counts()

    def absorb(self, other: "PitchTally") -> None:
        self.seconds += other.seconds
        self._parts += other._parts
        self._counts()

    def _counts(self) -> tuple[Floats, Floats]:
        """Merge the parts into the distinct values in order, and how often each came."""
        values, counts = map(np.concatenate, zip(*self._parts, strict=True))
        distinct, which = np.unique(values, return_inverse=True)
        self._parts = [(distinct, np.bincount(which, counts).astype(float))]
        return self._parts[0]

    @property
    def is_enough(self) -> bool:
        return self.seconds >= MIN_REFERENCE_SECONDS - TIME_TOLERANCE

    def reference(self) -> tuple[float, float]:
        """The summary; NaN if there is too little voiced speech to stand for a speaker."""
        return self.summary() if self.is_enough else (np.nan, np.nan)

    def summary(self) -> tuple[float, float]:
        """Median in Hz and range in semitones; NaN if there is no voiced speech."""
        if self.seconds <= 0:
            return np.nan, np.nan
        values, counts = self._counts()
        reached = counts.cumsum()
        ranks = np.array([0.5, *RANGE_QUANTILES]) * (reached[-1] - 1)
        below, above = (
            values[reached.searchsorted(f(ranks), "right")] for f in (np.floor, np.ceil)
        )
        median, low, high = below * (above / below) ** (ranks % 1)
        return float(median), round(float(12 * np.log2(high / low)), 6)
