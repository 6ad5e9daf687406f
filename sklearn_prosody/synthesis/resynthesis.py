"""A recording's pitch as a model gives it back, and the recording with that pitch."""

from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import has_contour
from .._utils.checks import check_option, import_extra
from .._utils.types import Floats
from ..dsp.grid import first_frame_from
from ..dsp.pitch.settings import PitchSettings
from ..dsp.track import PitchTrack
from ..metrics.model_parts import ContourModel, ModelOutput
from ..segments.recording import Recording
from ..segments.steps import find_steps
from ..segments.table import PITCH
from ..segments.tracks import row_tracks
from ..transformers.inputs import check_matrix
from .tokenizer import PitchTokenizer

PERIODS_PER_WINDOW = 3  # in Praat's analysis of pitch


def resynthesize(
    audio: Any, track: PitchTrack, *, sample_rate: float | None = None, channel: int | None = None
) -> tuple[Floats, float]:
    """Give a recording another pitch, by Praat's overlap-add. This needs the extra ``praat``.

    Parameters
    ----------
    audio : path, (samples, sample_rate) pair, dict or array
        One recording.
    track : PitchTrack
        The pitch to impose, as from :func:`stylize_pitch` or :meth:`PitchTokenizer.decode`. Praat
        joins its voiced frames by straight lines. What is voiceless in the recording stays so.
    sample_rate, channel
        As in :class:`SwipePitch`.

    Returns
    -------
    samples : ndarray
        One channel, as long as the recording, with 1 as full scale.
    sample_rate : float
        The recording's own, in Hz.

    See Also
    --------
    stylize_pitch : A track as a model gives it back.
    compare_prosody : Measure how far the result lies from the original.

    References
    ----------
    Moulines, E. and Charpentier, F. (1990). Pitch-synchronous waveform processing techniques for
    text-to-speech synthesis using diphones. *Speech Communication*, 9(5-6), 453-467.

    Examples
    --------
    >>> from sklearn_prosody import datasets, track_pitch
    >>> vowel = datasets.make_vowel(120, random_state=0).samples, 16000
    >>> samples, rate = resynthesize(vowel, PitchTrack([0, 1], [160, 160]))
    >>> round(np.nanmedian(track_pitch(samples, rate).f0))
    160
    """
    if not isinstance(track, PitchTrack):
        raise ValueError(
            f"track must be a PitchTrack; got a {type(track).__name__}. Make one from seconds and "
            "Hz with PitchTrack(times, f0)."
        )
    parselmouth = import_extra("parselmouth", "praat")
    call = parselmouth.praat.call
    recording = Recording.of(audio, PitchSettings(channel=channel), sample_rate)
    sound, voiced = recording.sound, ~np.isnan(track.f0)
    if not voiced.any():
        raise ValueError("The track has no voiced frame, so there is no pitch to impose.")
    if not (track.times[voiced] <= sound.duration).any():
        raise ValueError(
            f"The track's pitch begins at {track.times[voiced][0]:g} s, and {sound.name} lasts "
            f"only {sound.duration:.2f} s. Give this recording's track, with its times in seconds."
        )
    floor, ceiling = min(60, track.f0[voiced].min()), max(600, track.f0[voiced].max())
    if sound.duration < PERIODS_PER_WINDOW / floor:
        raise ValueError(
            f"{sound.name} lasts {sound.duration:.3f} s, and Praat needs "
            f"{PERIODS_PER_WINDOW / floor:.3f} s to look for a pitch as low as {floor:g} Hz. Give "
            "a longer recording, and a track in Hz."
        )
    original = parselmouth.Sound(sound.samples(sound.sample_rate).astype(float), sound.sample_rate)
    manipulation = call(original, "To Manipulation", 0.01, floor, ceiling)
    tier = call("Create PitchTier", "new", 0, sound.duration)
    for time, f0 in zip(track.times[voiced], track.f0[voiced], strict=True):
        call(tier, "Add point", time, f0)
    call([manipulation, tier], "Replace pitch tier")
    return call(manipulation, "Get resynthesis (overlap-add)").values[0], sound.sample_rate


def stylize_pitch(model: Any, segments: pd.DataFrame, use: Any = "code") -> PitchTrack:
    """Return a recording's pitch track with each contour replaced by the model's version.

    Parameters
    ----------
    model : Pipeline or search
        A fitted model of contours that takes a segment table, as from
        :func:`make_template_pipeline`.
    segments : DataFrame
        The rows of one recording. Pitch outside their contours stays as it is.
    use : "code", "template", or array-like, default="code"
        With ``"code"``, each contour is rebuilt from its own code. With ``"template"``, it is
        replaced by its template. To choose for yourself, give a template's number for each row, or
        a matrix with a code in each row. A row with -1 or NaN is left alone.

    Returns
    -------
    PitchTrack
        In Hz, on the recording's own frames. It is voiced exactly where the recording is.

    See Also
    --------
    resynthesize : Hear the track.
    write_pitch_tier : Open it in Praat.
    PitchTokenizer : Make pitch from tokens alone, with no recording.

    Notes
    -----
    The recording supplies the voicing and whatever the model leaves out, such as each contour's
    height. So the track can be much closer to the original than the codes alone would be.

    Examples
    --------
    A code of one number keeps only the rise or fall of each contour:

    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_prosody import DCTStylizer, SwipePitch, SyllableContours, datasets
    >>> syllables = datasets.make_corpus(1, 1)
    >>> model = make_pipeline(SwipePitch(), SyllableContours(), DCTStylizer(1)).fit(syllables)
    >>> stylize_pitch(model, syllables)  # doctest: +ELLIPSIS
    PitchTrack(... frames, ... voiced)
    """
    if list(find_steps(model, PitchTokenizer)):
        raise ValueError(
            "This model gives tokens. To make pitch of them, call its decode(tokens, segments)."
        )
    parts = ContourModel(model)
    table = parts.tracked(segments)
    step, points = parts.part(PITCH)
    found = [track for track, _ in row_tracks(table)]
    if len(found) != 1:
        raise ValueError(f"segments must be the rows of one recording; they are of {len(found)}.")
    contours = _new_contours(parts.apply(table, is_tracked=True), use)
    times, hz = step.to_pitch(table, contours[:, points])
    track, f0 = found[0], found[0].values.copy()
    for row in np.flatnonzero(has_contour(hz)):
        first, last = (first_frame_from(track.times, time) for time in times[row, [0, -1]])
        span = slice(first, last + 1)
        f0[span] = np.interp(track.times[span], times[row], hz[row])
    return PitchTrack(track.times, np.where(np.isnan(track.values), np.nan, f0))


def _new_contours(found: ModelOutput, use: Any) -> Floats:
    parts, contours = found.parts, found.contours
    if isinstance(use, str):
        check_option("use", use, ("code", "template"))
        if use == "code" and found.has_code:
            return parts.decode(found.codes)
        use = found.labels
    if np.ndim(use) == 2:
        if not np.shape(use)[1]:
            raise ValueError('use has no columns. For a model with no code, pass use="template".')
        codes, expected = check_matrix(use)[0], found.codes.shape
        if codes.shape != expected:
            raise ValueError(f"As codes, use must have shape {expected}; got {codes.shape}.")
        return parts.decode(codes)
    labels, templates = np.asarray(use), parts.templates()
    if labels.shape != contours.shape[:1] or not np.isin(labels, range(-1, len(templates))).all():
        raise ValueError(
            f"use must be {len(contours)} template numbers, from -1 to {len(templates) - 1}."
        )
    return np.where(labels[:, None] < 0, np.nan, templates[labels.astype(int)])
