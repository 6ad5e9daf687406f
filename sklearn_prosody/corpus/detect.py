"""Syllables for recordings that have no annotation."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._utils.parallel import map_jobs
from .._utils.types import Floats
from ..dsp.nuclei import detect_syllables
from ..features.swipe_pitch import SwipePitch, with_pitch
from ..io.audio import open_audio
from ..segments.table import add_columns, as_track, has_times, recordings, segment_times


def find_syllables(X: Any, *, pitch: SwipePitch | None = None) -> pd.DataFrame:
    """Find syllables in the sound alone.

    Parameters
    ----------
    X : DataFrame or list
        Recordings, in any form that the ``audio`` column takes. If it has ``start`` and ``end``,
        each row gives the syllables whose nucleus lies in that stretch.
    pitch : SwipePitch, optional
        How to track pitch, which the search needs; also gives ``sample_rate``, ``channel`` and
        ``n_jobs``. If None, tracks in ``X`` are used as they are.

    Returns
    -------
    DataFrame
        One row per syllable, with ``start``, ``end`` and ``nucleus`` in seconds, ``origin``, the
        columns of ``X``, and the tracks in ``pitch`` for later steps to reuse.

    Examples
    --------
    >>> from sklearn_prosody.datasets import make_utterance
    >>> spoken = make_utterance(n_syllables=5, random_state=0)
    >>> len(find_syllables([(spoken.samples, spoken.sample_rate)]))
    5
    """
    table = with_pitch(X) if pitch is None else pitch.transform(X)
    pitch = pitch or SwipePitch()
    starts, ends = segment_times(table, whole=not has_times(table))
    groups, cells = recordings(table), table["pitch"].to_numpy(object)
    jobs = [(audio, as_track(cells[rows[0]])) for audio, rows in groups]
    results = map_jobs(partial(_detect, pitch.sample_rate, pitch.channel), jobs, pitch.n_jobs)
    found = [np.empty((0, 3))] * len(table)
    for (_, rows), times in zip(groups, results, strict=True):
        for row in rows:
            first, stop = times[:, 2].searchsorted([starts[row], ends[row]])
            found[row] = times[first:stop].clip(starts[row], ends[row])
    start, end, nucleus = np.concatenate([np.empty((0, 3)), *found]).T
    table = table.iloc[np.arange(len(table)).repeat([len(times) for times in found])]
    added = {"start": start, "end": end, "nucleus": nucleus, "origin": "detected"}
    return add_columns(table.reset_index(drop=True), added)


def _detect(sample_rate: float | None, channel: int | None, job: tuple[Any, Any]) -> Floats:
    audio, track = job
    return detect_syllables(open_audio(audio, sample_rate, channel), track)
