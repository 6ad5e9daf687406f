"""Giving a recording its stylised contours, or templates, to hear what a model keeps."""

from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import has_contour
from .._utils.checks import check_option, import_extra
from .._utils.types import Floats
from ..dsp.grid import first_frame_from
from ..dsp.track import PitchTrack
from ..features.matrix import check_matrix
from ..io.audio import open_audio
from ..metrics.model_parts import ContourModel, ModelOutput
from ..segments.tracking import PITCH, row_tracks


def stylize_pitch(model: Any, segments: pd.DataFrame, use: Any = "code") -> PitchTrack:
    """Return a recording's pitch track with each contour replaced by the model's version.

    Parameters
    ----------
    model : Pipeline or search
        Fitted, and starting at audio.
    segments : DataFrame
        The rows of one recording. Pitch outside their contours stays as it is.
    use : "code", "template", or array-like, default="code"
        What the contour's code gives back; or its template. Or, for each row, a template's
        number or a code of your choice, with -1 or NaN to leave the row alone.

    Returns
    -------
    PitchTrack
        For :func:`resynthesize` or :func:`write_pitch_tier`.
    """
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


def resynthesize(
    audio: Any, track: PitchTrack, *, sample_rate: float | None = None, channel: int | None = None
) -> tuple[Floats, float]:
    """Give a recording another pitch, by Praat's overlap-add. This needs the extra ``praat``.

    Parameters
    ----------
    audio : path, (samples, sample_rate) pair, dict or array
    track : PitchTrack
        The pitch to impose, as from :func:`stylize_pitch`.
    sample_rate, channel
        As in :class:`SwipePitch`.

    Returns
    -------
    samples : ndarray
        Mono, of the recording's length.
    sample_rate : float
    """
    parselmouth = import_extra("parselmouth", "praat")
    call = parselmouth.praat.call
    sound, voiced = open_audio(audio, sample_rate, channel), ~np.isnan(track.f0)
    if not voiced.any():
        raise ValueError("The track has no voiced frame, so there is no pitch to impose.")
    original = parselmouth.Sound(sound.samples(sound.sample_rate).astype(float), sound.sample_rate)
    floor, ceiling = min(60, track.f0[voiced].min()), max(600, track.f0[voiced].max())
    manipulation = call(original, "To Manipulation", 0.01, floor, ceiling)
    tier = call("Create PitchTier", "new", 0, sound.duration)
    for time, f0 in zip(track.times[voiced], track.f0[voiced], strict=True):
        call(tier, "Add point", time, f0)
    call([manipulation, tier], "Replace pitch tier")
    return call(manipulation, "Get resynthesis (overlap-add)").values[0], sound.sample_rate
