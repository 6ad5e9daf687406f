"""The step from tracked segments to a matrix of contours."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._utils.arrays import group_rows, object_array
from .._utils.checks import check_integer, check_option, listing
from .._utils.types import Floats, Mask
from ..dsp.sampling import fill_pitch, sampling_times
from ..dsp.track import FROM_HZ, TO_HZ
from ..segments.spans import contour_spans
from ..segments.speakers import REFERENCE_COLUMNS, speaker_names, tally_pitch, too_little_speech
from ..segments.steps import TableStep
from ..segments.table import (
    as_floats,
    as_table,
    is_scaled,
    recording_numbers,
    segment_durations,
    segment_times,
    time_column,
    tracks,
)
from .matrix import has_contour

UNITS = tuple(FROM_HZ)
CENTERS = ("contour", "speaker", "recording", None)
MAX_POINTS = 10_000
# Of voiced speech. The median of less is that of a sentence, not of its speaker.
SURE_SECONDS = 15


class SyllableContours(TransformerMixin, TableStep):
    """Turn each segment's pitch into a contour of a fixed number of points.

    A segment with too little voicing gives a row of NaN. The input needs a ``pitch`` column,
    as :class:`SwipePitch` adds.

    Parameters
    ----------
    n_points : int, default=50
        Points per contour, evenly spaced from its first voiced frame to its last.
    unit : {"semitone", "hz", "erb"}, default="semitone"
        Semitones that are not centred count from 100 Hz.
    center : {"contour", "speaker", "recording", None}, default="contour"
        What to subtract: the contour's own mean, which leaves its shape; the speaker's or the
        recording's median, which keeps its level; or nothing.
    min_voiced : float, default=0.025
        A contour needs more than this many seconds of voicing.
    segments : {"given", "whole"}, default="given"
        Use the columns ``start`` and ``end``, or take each recording as one segment.
    gaps : {"longest", "bridge"}, default="longest"
        Keep the longest voiced run, which suits syllables; or interpolate across unvoiced
        gaps, which suits words and phrases.
    scale : {None, "speaker"}, default=None
        Divide by the speaker's range, from their 5th to their 95th percentile.
    landmarks : str or list of str, optional
        Columns of times in seconds, in rising order. Time is warped so that each falls at the
        same point of every contour: its mean position in ``fit``.

    Attributes
    ----------
    speaker_references_ : dict
        Median in Hz and range in semitones of each speaker seen in ``fit``, where ``center``
        or ``scale`` is ``"speaker"``.
    speaker_recordings_ : dict
        Fingerprints of the recordings from which each was learned.
    typical_duration_ : float
        The median duration of the segments in ``fit``, in seconds.
    is_scaled_ : bool
        Whether the F0 in ``fit`` came already scaled, as from a table of z-scores.
    landmark_positions_ : ndarray of shape (n_landmarks,)
        Where the landmarks fall, from 0 to 1.

    Notes
    -----
    A speaker's reference is the ``speaker_f0`` column if there is one. Else it is the one from
    ``fit``, for recordings seen there; another corpus's speaker "01" is someone else. Else it
    comes from that speaker's rows in the call, which must hold a second of voiced speech.

    Examples
    --------
    >>> from sklearn_prosody import PitchTrack
    >>> times = np.arange(100) * 0.005
    >>> rise = PitchTrack(times, np.geomspace(100, 200, 100))
    >>> table = pd.DataFrame({"pitch": rise, "start": [0.0, 0.2], "end": [0.5, 0.21]})
    >>> SyllableContours(n_points=3).fit_transform(table).round(2) + 0
    array([[-6.,  0.,  6.],
           [nan, nan, nan]])
    """

    is_scaled_ = False  # until fit says otherwise

    def __init__(
        self,
        n_points: int = 50,
        unit: str = "semitone",
        center: str | None = "contour",
        min_voiced: float = 0.025,
        segments: str = "given",
        *,
        gaps: str = "longest",
        scale: str | None = None,
        landmarks: str | list[str] | None = None,
    ) -> None:
        self.n_points = n_points
        self.unit = unit
        self.center = center
        self.min_voiced = min_voiced
        self.segments = segments
        self.gaps = gaps
        self.scale = scale
        self.landmarks = landmarks

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the speakers' references and the landmarks' positions, if they are needed."""
        check_integer("n_points", self.n_points, 2, MAX_POINTS)
        check_option("unit", self.unit, UNITS)
        check_option("center", self.center, CENTERS)
        check_option("scale", self.scale, (None, "speaker"))
        check_option("segments", self.segments, ("given", "whole"))
        table = as_table(X)
        self.landmark_positions_ = self._mean_landmark_positions(table)
        self.typical_duration_ = float(pd.Series(segment_durations(table, self._whole)).median())
        self.is_scaled_ = is_scaled(table)
        self.speaker_references_: dict[str, tuple[float, float]] = {}
        self.speaker_recordings_: dict[str, list[str]] = {}
        if self.needs_speakers and "speaker" in table:
            self._learn_speakers(table)
        return self

    def transform(self, X: Any) -> Floats:
        """Return contours of shape (n_rows, n_points), with NaN rows where there is none."""
        values, zeros, units = self._sample(as_table(X))
        values -= zeros
        return values if self.scale is None else np.divide(values, units, out=values)

    def to_pitch(self, X: Any, contours: Any) -> tuple[Floats, Floats]:
        """Undo the normalisation, for new contours of the rows of ``X``.

        Returns the time in seconds and the pitch in Hz of every point, each of shape
        (n_rows, n_points), and NaN for rows that have no contour of their own.
        """
        table = as_table(X)
        times, (values, zeros, units) = self._times(table), self._sample(table)
        if np.shape(contours) != values.shape:
            raise ValueError(f"contours must have shape {values.shape}; got {np.shape(contours)}.")
        return times, np.where(np.isnan(times), np.nan, TO_HZ[self.unit](contours * units + zeros))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """``point0``, ``point1`` and so on."""
        check_is_fitted(self)
        return object_array([f"point{i}" for i in range(self.n_points)])

    @property
    def needs_speakers(self) -> bool:
        """Whether contours are centred on, or scaled by, the speaker."""
        return "speaker" in (self.center, self.scale)

    @property
    def _whole(self) -> bool:
        return self.segments == "whole"

    def _times(self, table: pd.DataFrame) -> Floats:
        check_is_fitted(self)
        positions = np.r_[0, self.landmark_positions_, 1]
        return sampling_times(self._knots(table), positions, self.n_points)

    def _sample(self, table: pd.DataFrame) -> tuple[Floats, Floats, Floats]:
        """Each point's pitch; and what to subtract from a row, and divide it by."""
        values, convert = self._times(table), FROM_HZ[self.unit]
        if len(table) and self.is_scaled_ != is_scaled(table):
            warnings.warn(
                "Of the F0 in fit and this F0, one was in Hz and the other already scaled. Unless "
                "that scale is semitones, the contours are not comparable: fit to F0 in Hz.",
                stacklevel=2,
            )
        for track, rows in tracks(table):
            fill_pitch(values, rows, track.times, convert(track.f0))
        usable = has_contour(values)
        zeros: Floats = np.zeros(len(table))
        units: Floats = np.ones(len(table))
        if self.center == "contour":
            zeros = values.mean(axis=1)
        elif self.center == "recording":
            zeros = convert(self._recording_medians(table))
        elif self.center == "speaker":
            zeros = convert(self._speaker_values(table, usable, "speaker_f0"))
        if self.scale == "speaker":
            median, semitones = (self._speaker_values(table, usable, c) for c in REFERENCE_COLUMNS)
            ratio = 2 ** (semitones / 24)
            units = convert(median * ratio) - convert(median / ratio)
        return values, zeros[:, None], units[:, None]

    def _knots(self, table: pd.DataFrame) -> Floats:
        """For each row, the times of its first frame, its landmarks and its last frame."""
        spans = contour_spans(table, self._whole, self.gaps, self.min_voiced)
        names = [self.landmarks] if isinstance(self.landmarks, str) else self.landmarks
        if not names:
            return spans
        marks = np.column_stack([time_column(table, name) for name in names])
        starts, ends = segment_times(table, self._whole)
        disordered = (np.diff(np.column_stack([starts, marks, ends])) < -1e-6).any(axis=1)
        if disordered.any():
            raise ValueError(
                f"In row {table.index[disordered.argmax()]}, the landmarks {names} do not lie in "
                "that order between start and end. They are seconds in the recording, like start."
            )
        return np.column_stack([spans[:, 0], marks.clip(spans[:, :1], spans[:, 1:]), spans[:, 1]])

    def _mean_landmark_positions(self, table: pd.DataFrame) -> Floats:
        knots = self._knots(table)
        knots = knots[has_contour(knots)]
        if self.landmarks and not len(knots):
            raise ValueError("No segment has a contour, so the landmarks have no mean position.")
        positions = (knots[:, 1:-1] - knots[:, :1]) / (knots[:, -1:] - knots[:, :1])
        return positions.sum(axis=0) / max(len(knots), 1)

    def _learn_speakers(self, table: pd.DataFrame) -> None:
        speakers = speaker_names(table)
        for speaker, tally in tally_pitch(table, speakers, self._whole).items():
            if tally.is_enough:
                self.speaker_references_[str(speaker)] = tally.reference()
        for track, rows in tracks(table):
            for speaker in self.speaker_references_.keys() & set(speakers[rows]):
                self.speaker_recordings_.setdefault(speaker, []).append(track.fingerprint)

    def _speaker_values(self, table: pd.DataFrame, usable: Mask, column: str) -> Floats:
        """Each row's ``speaker_f0`` or ``speaker_range``."""
        if column in table:
            values = as_floats(table[column])
        else:
            values = self.references(table)[:, REFERENCE_COLUMNS.index(column)]
            if (short := usable & np.isnan(values)).any():
                raise too_little_speech(speaker_names(table)[short])
        if (bad := usable & ~((values > 0) & np.isfinite(values))).any():
            raise ValueError(
                f"{column} must be above 0, and is {values[bad][0]:g} in row "
                f"{table.index[bad][0]}. add_speaker_f0(table) writes it."
            )
        return np.where(usable, values, np.nan)

    def references(self, table: pd.DataFrame) -> Floats:
        """Return each row's speaker's median and range, from ``fit`` or else from these rows.

        They are NaN for a speaker with too little voiced speech.
        """
        speakers = speaker_names(table)
        seen = {speaker: set(prints) for speaker, prints in self.speaker_recordings_.items()}
        references = np.full((len(table), 2), np.nan)
        for track, rows in tracks(table):
            for speaker in set(speakers[rows]):
                if track.fingerprint in seen.get(speaker, ()):
                    references[rows[speakers[rows] == speaker]] = self.speaker_references_[speaker]
        new = np.isnan(references[:, 0])
        if new.any():
            tallies = tally_pitch(table, speakers, self._whole)
            in_call = {speaker: tallies[speaker].reference() for speaker in set(speakers[new])}
            brief = [
                s
                for s in in_call
                if tallies[s].is_enough and tallies[s].seconds < SURE_SECONDS and s in seen
            ]
            if brief:
                warnings.warn(
                    f"The recordings of speaker {listing(sorted(brief))} are new, so their pitch "
                    "reference comes from these few seconds, and may be semitones off. If they are "
                    "the speakers of fit, first call add_speaker_f0(table, known=model).",
                    stacklevel=2,
                )
            references[new] = [in_call[speaker] for speaker in speakers[new]]
        return references

    def _recording_medians(self, table: pd.DataFrame) -> Floats:
        """The median of all the recording's voiced frames, whichever rows are in the call."""
        row_tracks = np.empty(len(table), object)
        for track, rows in tracks(table):
            row_tracks[rows] = track
        medians = np.full(len(table), np.nan)
        for rows in group_rows(recording_numbers(table), int):
            f0 = np.concatenate([track.f0 for track in set(row_tracks[rows])])
            if not np.isnan(f0).all():
                medians[rows] = np.exp(np.nanmedian(np.log(f0)))
        return medians
