"""Writing each speaker's reference into a segment table."""

import math
from typing import Any

import pandas as pd

from ..io.tables.dataframes import from_frame
from ..segments.speakers import (
    MEDIAN_COLUMN,
    Reference,
    SpeakerReferences,
    reference_columns,
    require_speakers,
    speaker_names,
    speaker_values,
    warn_of_no_reference,
)
from ..segments.steps import TableStep, find_steps
from ..segments.table import PITCH
from ..segments.tracks import row_tracks, with_pitch


def add_speaker_f0(
    table: Any,
    *,
    known: Any = None,
    reference: str = "mean",
    track: str = "pitch",
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Write each speaker's pitch reference into the table, so that it travels with every row.

    Any subset of the rows then gives the same speaker-centred contours as the whole.

    Parameters
    ----------
    table : DataFrame
        A segment table with a ``speaker`` column. Pitch is tracked if it is not there yet.
    known : estimator or DataFrame, optional
        A fitted model that centres on the speaker, or an earlier result of this function. Its
        speakers are taken to be the same people as those of their names here, and keep their
        references.
    reference : {"mean", "median"}, default="mean"
        Which centre of the speaker's voiced frames ``speaker_f0`` is. The mean is taken in
        semitones. With a model in ``known``, the model's choice is used.
    track : str, default="pitch"
        For another track, such as ``"intensity"``, the columns are ``speaker_intensity`` and
        ``speaker_intensity_range``.
    n_jobs : int, optional
        Recordings read at once; -1 for all cores. Follows ``joblib.parallel_config``.

    Returns
    -------
    DataFrame
        A copy with ``pitch``, ``speaker_f0`` (the centre, in Hz) and ``speaker_range`` (from the
        5th to the 95th percentile, in semitones). Beside a mean, ``speaker_median`` is added for
        models that centre on the median. A speaker with less than a second of voiced speech gets
        NaN, with a warning.

    See Also
    --------
    SyllableContours : With ``center="speaker"``, subtracts this reference from each contour.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_prosody import PitchTrack
    >>> times = np.arange(400) * 0.005
    >>> voices = [PitchTrack(times, np.full(400, hz)) for hz in (210.0, 120.0)]
    >>> table = pd.DataFrame({"pitch": voices, "speaker": ["ann", "bob"], "start": 0, "end": 2})
    >>> add_speaker_f0(table)["speaker_f0"].round().tolist()
    [210.0, 120.0]
    """
    track = PITCH if track == "f0" else track
    columns, is_pitch = reference_columns(track), track == PITCH
    table = with_pitch(table, n_jobs).drop(
        columns=columns + [MEDIAN_COLUMN] * is_pitch, errors="ignore"
    )
    require_speakers(table)
    given: dict[str, Reference] = {}
    medians: dict[str, float] = {}
    earlier = from_frame(known)
    if earlier is not None and {"speaker", *columns} <= set(earlier):
        centres, ranges, medians = (speaker_values(earlier, c) for c in (*columns, MEDIAN_COLUMN))
        given = {name: (centre, ranges.get(name, math.nan)) for name, centre in centres.items()}
    elif known is not None:
        step = _step_that_knows_speakers(known if earlier is None else None, track)
        given, reference = step.speaker_references_, step.reference
    references = SpeakerReferences(reference, track, known=given, rule="known")
    table = references.resolve(table, row_tracks(table, track, n_jobs))
    if reference == "mean" and is_pitch:
        medians |= references.medians
        table[MEDIAN_COLUMN] = [medians.get(name, math.nan) for name in speaker_names(table)]
    warn_of_no_reference(table, table[columns[0]].isna().to_numpy(), track)
    return table


def _step_that_knows_speakers(model: Any, track: str) -> Any:
    for step in find_steps(model, TableStep):
        if (
            getattr(step, "speaker_references_", None)
            and getattr(step, "track_name", PITCH) == track
        ):
            return step
    raise ValueError(
        "known holds no speaker's reference. Give a model fitted with center='speaker', or the "
        "result of add_speaker_f0 on a table of those speakers."
    )
