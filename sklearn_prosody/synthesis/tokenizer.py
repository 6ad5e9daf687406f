"""Pitch as a few whole numbers for each segment, from which it can be made again."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from sklearn.base import TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from .._utils.arrays import as_floats, has_contour, object_array
from .._utils.checks import check_integer, check_number
from .._utils.parallel import one_thread
from .._utils.types import Floats, Ints, Seed
from ..dsp.grid import TIME_TOLERANCE, covered
from ..dsp.pitch.settings import DEFAULT_HOP
from ..dsp.sound import check_duration
from ..dsp.track import FROM_HZ, TO_HZ, PitchTrack, Track, bridged_semitones
from ..segments.speakers import (
    Reference,
    SpeakerReferences,
    require_speakers,
    speaker_names,
    warn_of_no_reference,
)
from ..segments.steps import TableStep
from ..segments.table import (
    PITCH,
    SEGMENTATION,
    as_table,
    is_scaled,
    recording_numbers,
    require_spans,
    segment_lengths,
    warn_of_no_times,
)
from ..segments.tracks import RowTracks, check_rows_inside, row_tracks, with_pitch
from .codebooks import encode, fit_codebooks

MAX_TOKENS, MAX_STAGES = 8192, 16
# The words of some corpora share a phone. More overlap than this is another voice or recording.
MAX_OVERLAP_SHARE = 0.2

N_POINTS = 16
# A synthesiser may voice what the speaker did not, so the line across a gap counts for a little.
UNVOICED_WEIGHT = 0.02
# Seconds: the least that a segment is taken to last; the bell that smooths the joins between
# segments, about as the larynx would; and the step at which that is done, whatever the hop.
MIN_DURATION, SMOOTHING, FINE_HOP = 0.001, 0.012, 0.002


class PitchTokenizer(TransformerMixin, TableStep):
    """Turn each segment's pitch into whole numbers, and such numbers back into pitch.

    A token stands for a contour over the whole segment, with its level and its shape, in
    semitones from the speaker's usual pitch. A segment with no voicing gets the token of the line
    that bridges it. Pitch is tracked, with default settings, if the table has none.

    Parameters
    ----------
    n_tokens : int, default=256
        The size of each stage's vocabulary. Tokens are numbered from low pitch to high.
    n_stages : int, default=1
        Tokens for each segment. Each further one corrects those before it.
    speakers : {"auto", "known", "new"}, default="auto"
        Who speaks in new recordings that bear a name which ``fit`` saw, as in
        :class:`SyllableContours`.
    random_state : int, RandomState or None, default=0
        It is fixed by default, so that fitting again does not change what a token means.
    n_jobs : int, optional
        Recordings read at once; -1 for all cores. Follows ``joblib.parallel_config``.

    Attributes
    ----------
    codebooks_ : ndarray of shape (n_stages, n_tokens, 16)
        What each token adds to the contour, in semitones, in 16 equal parts of the segment.
    speaker_references_, speaker_recordings_, typical_duration_, segmentation_
        As in :class:`SyllableContours`.

    See Also
    --------
    frame_targets : Durations, pitch and energy for each phone.
    resynthesize : Give a recording the decoded pitch.

    Notes
    -----
    The tokens are found by k-means in which only voiced time counts fully. With under 80 segments
    for each token, copies of them at other levels and ranges are added, so that the tokens also
    suit speakers whom ``fit`` has not heard.

    References
    ----------
    Juang, B.-H. and Gray, A. H. (1982). Multiple stage vector quantization for speech coding.
    *Proceedings of ICASSP*, 597-600.

    Examples
    --------
    >>> from sklearn_prosody import add_speaker_f0, datasets
    >>> syllables = add_speaker_f0(datasets.make_corpus(2, 2))
    >>> tokenizer = PitchTokenizer(16, n_stages=2).fit(syllables)
    >>> tokens = tokenizer.transform(syllables)
    >>> tokens.shape
    (40, 2)
    >>> plan = syllables[["start", "end", "speaker_f0"]][:10]  # the first recording
    >>> tokenizer.decode(tokens[:10], plan, hop=0.01).times[:3]
    array([0.  , 0.01, 0.02])
    """

    # What labelling asks of a step that measures segments.
    track_name, reference, segments, needs_speakers, landmarks = PITCH, "mean", "given", True, None

    def __init__(
        self,
        n_tokens: int = 256,
        n_stages: int = 1,
        *,
        speakers: str = "auto",
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_tokens = n_tokens
        self.n_stages = n_stages
        self.speakers = speakers
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the tokens, and the speakers' usual pitch, from a table of segments."""
        check_integer("n_tokens", self.n_tokens, 2, MAX_TOKENS)
        check_integer("n_stages", self.n_stages, 1, MAX_STAGES)
        finder, (table, tracks, spans) = (
            SpeakerReferences(rule=self.speakers),
            _read(X, self.n_jobs),
        )
        known: dict[str, Reference] = {}
        heard: dict[str, list[str]] = {}
        if "speaker" in table:
            known, heard = finder.learn(table, tracks)
        contours, weights = _contours(tracks, spans, _usual_pitch(finder, table, tracks))
        usable = has_contour(contours)
        if usable.sum() < self.n_tokens:
            raise ValueError(
                f"n_tokens={self.n_tokens} needs at least as many segments with pitch, and X has "
                f"{usable.sum()}. Give more speech, or set n_tokens lower and n_stages higher."
            )
        random = check_random_state(self.random_state)
        rows = np.flatnonzero(usable)[np.lexsort(contours[usable].T)]  # in any order, one result
        with one_thread("blas"):
            self.codebooks_ = fit_codebooks(
                contours[rows], weights[rows], self.n_tokens, self.n_stages, random
            )
        self.speaker_references_, self.speaker_recordings_ = known, heard
        self.typical_duration_ = float(pd.Series(segment_lengths(table)).dropna().median())
        self.segmentation_ = table.attrs.get(SEGMENTATION)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Ints:
        """Fit, and return the tokens. A recording that must be read is read once."""
        table = _tracked(X, self.n_jobs)
        return self.fit(table).transform(table)

    def transform(self, X: Any) -> Ints:
        """Return the tokens, of shape (n_rows, n_stages).

        They are -1, with a warning, only for a row that has no times, or whose speaker's usual
        pitch is not known.
        """
        check_is_fitted(self)
        table, tracks, spans = _read(X, self.n_jobs)
        return self._tokens(tracks, spans, _usual_pitch(self.reference_finder(), table, tracks))

    def inverse_transform(self, tokens: Any) -> Floats:
        """Return each row's contour of 16 points, in semitones from the speaker's usual pitch.

        A row whose first token is -1 is NaN. Later stages may be -1, or left out.
        """
        check_is_fitted(self)
        numbers = _checked_tokens(tokens, *self.codebooks_.shape[:2])
        entries = self.codebooks_[np.arange(numbers.shape[1]), numbers]
        contours = (entries * (numbers >= 0)[..., None]).sum(axis=1)
        return np.where(numbers[:, :1] >= 0, contours, np.nan)

    def decode(
        self, tokens: Any, segments: Any, hop: float = DEFAULT_HOP, *, n_frames: int | None = None
    ) -> PitchTrack:
        """Make one recording's pitch from its tokens, with no sound.

        Parameters
        ----------
        tokens : array-like of shape (n_rows, n_stages)
            The first stages alone give a coarser track. A row of -1 stays unvoiced.
        segments : DataFrame, or dict of columns
            A row for each row of tokens, with ``start`` and ``end`` in seconds, and ``speaker_f0``
            in Hz. For a speaker whom ``fit`` heard, ``speaker`` will do in place of that.
        hop : float, default=0.005
            Seconds between frames. For mel frames it is ``hop_length / sample_rate``.
        n_frames : int, optional
            The length of the track. If None, it ends with the last segment.

        Returns
        -------
        PitchTrack
            In Hz, smooth from one segment to the next, and NaN in pauses. Tokens do not say which
            frames are voiced, so every frame of a segment has a pitch.
        """
        contours = self.inverse_transform(tokens)
        table = as_table(pd.DataFrame(segments) if isinstance(segments, dict) else segments)
        check_number("hop", hop, 1e-5, 1, "seconds")
        if len(contours) != len(table):
            raise ValueError(
                f"tokens has {len(contours)} rows, and segments has {len(table)}. Pass the same "
                "rows of both."
            )
        spans = require_spans(table, "decode")
        timed = has_contour(spans)
        _check_one_voice(table, spans[timed])
        wanted = has_contour(contours) & timed
        contours += self._given_pitch(table, wanted)[:, None]
        end = spans[timed].max(initial=0)
        check_duration("The track", end)
        if n_frames is None:
            n_frames = int((end + TIME_TOLERANCE) / hop) + 1 if len(table) else 0
        check_integer("n_frames", n_frames, 0)
        times = np.arange(n_frames) * hop
        semitones = join_parts(contours[wanted], spans[wanted], times)
        return PitchTrack(times, TO_HZ["semitone"](semitones))

    def score(self, X: Any, y: Any = None) -> float:
        """Return minus the RMSE of the decoded pitch, in semitones, over the voiced frames."""
        check_is_fitted(self)
        table, tracks, spans = _read(X, self.n_jobs)
        usual = _usual_pitch(self.reference_finder(), table, tracks)
        contours = self.inverse_transform(self._tokens(tracks, spans, usual)) + usual[:, None]
        errors, usable = [np.empty(0)], has_contour(contours)
        for track, rows in tracks:
            rows = rows[usable[rows]]
            frames = covered(track.times, spans[rows]) & ~np.isnan(track.values)
            decoded = join_parts(contours[rows], spans[rows], track.times[frames])
            errors.append(decoded - FROM_HZ["semitone"](track.values[frames]))
        if not len(joined := np.concatenate(errors)):
            raise ValueError("These segments hold no voiced speech, so there is nothing to score.")
        return -float(np.sqrt(np.mean(joined**2)))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """``token0``, ``token1`` and so on, one for each stage."""
        check_is_fitted(self)
        return object_array([f"token{stage}" for stage in range(len(self.codebooks_))])

    def reference_finder(self) -> SpeakerReferences:
        """Return what gives each row its speaker's reference, by this step's rules."""
        return SpeakerReferences(
            known=self.speaker_references_, heard=self.speaker_recordings_, rule=self.speakers
        )

    def _tokens(self, tracks: RowTracks, spans: Floats, usual: Floats) -> Ints:
        contours, weights = _contours(tracks, spans, usual)
        usable = has_contour(spans) & ~np.isnan(usual)
        tokens = np.full((len(spans), len(self.codebooks_)), -1, np.int64)
        # With no voice in all of a recording, the line that bridges it is the usual pitch.
        contours = np.nan_to_num(contours[usable])
        with one_thread("blas"):
            tokens[usable] = encode(contours, weights[usable], self.codebooks_)
        return tokens

    def _given_pitch(self, table: pd.DataFrame, wanted: np.ndarray) -> Floats:
        """Each row's usual pitch in semitones, without a look at any recording."""
        hz = np.full(len(table), np.nan)
        if "speaker_f0" in table:
            hz = as_floats(table["speaker_f0"])
        elif "speaker" in table and self.speakers != "new":
            known = {name: centre for name, (centre, _) in self.speaker_references_.items()}
            hz = np.array([known.get(name, np.nan) for name in speaker_names(table)])
        if (lacking := wanted & np.isnan(hz)).any():
            raise ValueError(
                "Tokens count from the speaker's usual pitch, which is not known for row "
                f"{table.index[lacking.argmax()]}. Give it in Hz, in a column 'speaker_f0': a "
                "number of your choice, or what add_speaker_f0 wrote for the whole table."
            )
        return _in_semitones(hz, table)


def _tracked(X: Any, n_jobs: int | None) -> pd.DataFrame:
    """Whatever is wrong with the table is told before any recording is read."""
    table = as_table(X)
    require_spans(table, "PitchTokenizer")
    if len(table) and "speaker_f0" not in table:
        require_speakers(table)
    if is_scaled(table):
        raise ValueError("Tokens need F0 in Hz, and this table's F0 came already scaled.")
    return with_pitch(table, n_jobs)


def _read(X: Any, n_jobs: int | None) -> tuple[pd.DataFrame, RowTracks, Floats]:
    table = _tracked(X, n_jobs)
    tracks, spans = row_tracks(table), require_spans(table, "PitchTokenizer")
    warn_of_no_times(table, "get the token -1")
    check_rows_inside(table, tracks, *spans.T)
    return table, tracks, spans


def _usual_pitch(finder: SpeakerReferences, table: pd.DataFrame, tracks: RowTracks) -> Floats:
    if not len(table):
        return np.empty(0)
    hz = as_floats(finder.resolve(table, tracks)["speaker_f0"])
    warn_of_no_reference(table, np.isnan(hz), PITCH, "the token -1")
    return _in_semitones(hz, table)


def _in_semitones(hz: Floats, table: pd.DataFrame) -> Floats:
    if (bad := (hz <= 0) | np.isinf(hz)).any():
        raise ValueError(
            f"speaker_f0 must be a pitch in Hz; row {table.index[bad.argmax()]} has {hz[bad][0]:g}."
        )
    return FROM_HZ["semitone"](hz)


def _contours(tracks: RowTracks, spans: Floats, usual: Floats) -> tuple[Floats, Floats]:
    """Semitones from the usual pitch, and the weight of each point."""
    contours, weights = np.full((2, len(spans), N_POINTS), np.nan)
    timed = has_contour(spans)
    for track, rows in tracks:
        if len(rows := rows[timed[rows]]):
            contours[rows], weights[rows] = part_means(track, spans[rows])
    return contours - usual[:, None], weights


def _checked_tokens(tokens: Any, n_stages: int, n_tokens: int) -> Ints:
    numbers = np.asarray(tokens.cpu() if hasattr(tokens, "cpu") else tokens)
    numbers = numbers[:, None] if numbers.ndim == 1 else numbers
    if numbers.ndim != 2 or not 1 <= numbers.shape[1] <= n_stages:
        raise ValueError(
            f"tokens must have shape (n_rows, {n_stages}), or fewer columns; got {numbers.shape}."
        )
    if not (is_token := np.isin(numbers, np.arange(-1, n_tokens))).all():
        raise ValueError(
            f"A token is a whole number from 0 to {n_tokens - 1}, or -1 for none; got "
            f"{numbers[~is_token].tolist()[0]!r}."
        )
    return numbers.astype(np.int64)


def _check_one_voice(table: pd.DataFrame, spans: Floats) -> None:
    if {"audio", "recording"} & set(table) and (count := len(set(recording_numbers(table)))) > 1:
        raise ValueError(
            f"segments must be the rows of one recording; they are of {count}. Decode each in turn."
        )
    starts, ends = np.sort(spans, axis=0).T
    if (ends[:-1] - starts[1:]).clip(0).sum() > MAX_OVERLAP_SHARE * (ends - starts).sum():
        raise ValueError(
            "The segments overlap, and a track has one pitch at a time. Decode the rows of one "
            "speaker in one recording."
        )


def part_means(track: Track, spans: Floats) -> tuple[Floats, Floats]:
    """Cut each span into equal parts. Return each part's mean semitones, and its voiced seconds."""
    cuts = _part_edges(spans)
    if len(track.times) == 0:
        return np.full_like(cuts[:, 1:], np.nan), np.diff(cuts)
    middles = (track.times[1:] + track.times[:-1]) / 2
    first, last = track.times[[0, -1]] + np.array([-0.5, 0.5]) * track.hop
    # Two more frames, unvoiced, reach over whatever lies beyond the track.
    edges = np.r_[min(first, cuts.min()) - 1, first, middles, last, max(last, cuts.max()) + 1]
    pitch = bridged_semitones(track, np.r_[first, track.times, last])
    seconds = np.diff(edges) * np.where(np.r_[False, track.values > 0, False], 1, UNVOICED_WEIGHT)
    sums, weights = (
        np.diff(np.interp(cuts, edges, np.append(0, each.cumsum())))
        for each in (pitch * seconds, seconds)
    )
    return sums / weights, weights


def join_parts(semitones: Floats, spans: Floats, times: Floats) -> Floats:
    """One smooth curve through the parts of all spans, at ``times``; NaN outside the spans."""
    if not len(spans):
        return np.full(len(times), np.nan)
    cuts = _part_edges(spans)
    middles = (cuts[:, 1:] + cuts[:, :-1]).ravel() / 2
    order, fine = middles.argsort(), np.arange(cuts.min(), cuts.max() + FINE_HOP, FINE_HOP)
    lines = np.interp(fine, middles[order], semitones.ravel()[order])
    curve = np.interp(times, fine, gaussian_filter1d(lines, SMOOTHING / FINE_HOP, mode="nearest"))
    return np.where(covered(times, spans + np.array([0, 2 * TIME_TOLERANCE])), curve, np.nan)


def _part_edges(spans: Floats) -> Floats:
    return spans[:, :1] + np.diff(spans).clip(MIN_DURATION) * np.linspace(0, 1, N_POINTS + 1)
