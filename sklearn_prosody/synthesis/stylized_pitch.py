"""A recording's pitch track as a model of contours gives it back."""

from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import has_contour
from .._utils.checks import check_option
from .._utils.types import Floats
from ..dsp.grid import first_frame_from
from ..dsp.track import PitchTrack
from ..metrics.model_parts import ContourModel, ModelOutput
from ..segments.steps import find_steps
from ..segments.tracks import PITCH, row_tracks
from ..transformers.matrix import check_matrix
from .tokenizer import PitchTokenizer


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
