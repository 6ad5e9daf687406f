"""The step that adds pitch tracks to a segment table."""

from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_memory

from .._utils.arrays import group_rows, object_array
from .._utils.checks import check_option
from .._utils.parallel import map_jobs
from ..dsp.pitch.settings import (
    DEFAULT_FMAX,
    DEFAULT_FMIN,
    DEFAULT_HOP,
    DEFAULT_METHOD,
    PitchSettings,
)
from ..segments.steps import TableStep
from ..segments.table import as_table, as_track, recordings
from ..segments.tracking import track_audio, track_cached


class SwipePitch(TransformerMixin, TableStep, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Add a ``pitch`` column to a segment table, tracking each recording once.

    Tracks already in that column are kept if they were made elsewhere, or here with the same
    settings; others are made again. So a table tracked before a search is not tracked in it.

    Parameters
    ----------
    method, fmin, fmax, hop, threshold, channel
        As in :func:`track_pitch`.
    sample_rate : float, optional
        In Hz, for recordings given as bare arrays.
    n_jobs : int, optional
        Recordings tracked at once; -1 for all cores. Follows ``joblib.parallel_config``.
    memory : str or joblib.Memory, optional
        A folder in which to cache tracks. A file that changes is tracked again.
    verbose : bool, default=False
        Show a progress bar.

    Examples
    --------
    >>> sawtooth = np.arange(16000) * 150 / 16000 % 1 - 0.5
    >>> table = SwipePitch().fit_transform([(sawtooth, 16000)])
    >>> len(table["pitch"][0].f0)
    200
    """

    def __init__(
        self,
        *,
        method: str = DEFAULT_METHOD,
        fmin: float = DEFAULT_FMIN,
        fmax: float = DEFAULT_FMAX,
        hop: float = DEFAULT_HOP,
        threshold: float | None = None,
        channel: int | None = None,
        sample_rate: float | None = None,
        n_jobs: int | None = None,
        memory: Any = None,
        verbose: bool = False,
    ) -> None:
        self.method = method
        self.fmin = fmin
        self.fmax = fmax
        self.hop = hop
        self.threshold = threshold
        self.channel = channel
        self.sample_rate = sample_rate
        self.n_jobs = n_jobs
        self.memory = memory
        self.verbose = verbose

    @property
    def settings(self) -> PitchSettings:
        """The settings that this step's tracks record."""
        return PitchSettings(
            self.method, self.fmin, self.fmax, self.hop, self.threshold, self.channel
        )

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters and note the columns. Nothing is learned."""
        _ = self.settings
        self.columns_ = [str(name) for name in as_table(X).columns]
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        """Return a copy of the table, with a :class:`PitchTrack` per row in ``pitch``."""
        table, settings = as_table(X), self.settings
        cells = object_array([None] * len(table))
        if "pitch" in table:
            given = table["pitch"].to_numpy(object)
            for rows in group_rows(given, id):
                track = as_track(given[rows[0]])
                if track is not None and track.settings in (None, settings):
                    cells[rows] = track
        untracked = np.flatnonzero(pd.isna(cells))
        if len(untracked):
            todo = recordings(table.iloc[untracked])
            job = partial(track_audio, settings, self.sample_rate)
            if self.memory is not None:
                cached = check_memory(self.memory).cache(track_audio)
                job = partial(track_cached, cached, settings, self.sample_rate)
            progress = "Tracking pitch" if self.verbose else None
            made = map_jobs(job, [audio for audio, _ in todo], self.n_jobs, progress)
            for track, (_, rows) in zip(made, todo, strict=True):
                cells[untracked[rows]] = track
        return table.assign(pitch=cells)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The input's columns, and ``pitch``."""
        names = getattr(self, "columns_", ["audio"]) if input_features is None else input_features
        return object_array(list(dict.fromkeys([*names, "pitch"])))

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept scikit-learn's setting. The output is a pandas table whatever it is."""
        check_option("transform", transform, (None, "default", "pandas", "polars"))
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


def with_pitch(X: Any) -> pd.DataFrame:
    """Keep a table's tracks, whatever their settings; track the rows that have none."""
    table = as_table(X)
    if "pitch" not in table:
        return SwipePitch().transform(table)
    cells = table["pitch"].to_numpy(object).copy()
    empty = pd.isna(cells)
    if empty.any():
        cells[empty] = SwipePitch().transform(table[empty])["pitch"].to_numpy(object)
    return table.assign(pitch=cells)
