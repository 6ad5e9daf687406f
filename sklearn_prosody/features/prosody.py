"""The step from recordings or segments to named features."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_memory

from .. import __version__
from .._utils.arrays import group_rows, key_numbers, object_array
from .._utils.parallel import map_jobs
from .._utils.types import FilePath, Floats
from .._utils.wording import listing
from ..corpus.recording_reader import Recording
from ..corpus.units.segmentation import DEFAULT_MIN_PAUSE, Segmentation
from ..dsp.track import PitchTrack
from ..io.audio.opening import audio_stamp
from ..io.files import file_stamp
from ..segments.speakers import speaker_names
from ..segments.steps import TableStep
from ..segments.table import (
    ANNOTATIONS,
    as_table,
    has_times,
    recordings_to_read,
    require_column,
    segment_times,
    using_channel,
    warn_of_no_times,
)
from ..segments.tracks import pitch_settings, reusable_pitch
from .annotated import annotated_recordings, settled_options, warn_of_troubles
from .catalogue import GROUPS
from .measurer import chosen_groups, features_of, measure_rows, voice_needs
from .speech import Listener, Speech
from .stages import Stages, in_step

# So many recordings go through each stage together.
BATCH = 16


class ProsodyFeatures(TransformerMixin, TableStep):
    """Describe each recording or segment by about a hundred named measures of its prosody.

    The input is a list of recordings, or a segment table of files, phrases, words, syllables or
    vowels. No annotation is needed. Where one lies beside a recording, its syllables, vowels and
    pauses take the place of those found in the sound. What cannot be measured is NaN, such as the
    nPVI of a single syllable, so put ``SimpleImputer`` before a classifier.

    Parameters
    ----------
    groups : str or list of str, optional
        Any of ``"pitch"``, ``"intensity"``, ``"timing"``, ``"voice"`` and ``"spectrum"``. If None,
        all of them. :meth:`describe_features` defines their columns.
    annotations : path-like or False, optional
        A folder tree that mirrors the recordings', if the annotations are not beside them.
        False measures from the sound alone.
    vowels, phone_tier, encoding
        How to read the annotations, as in :func:`read_corpus`.
    min_pause : float, default=0.15
        The shortest silence that counts as a pause, in seconds.
    channel, sample_rate, n_jobs, verbose
        As in :class:`SwipePitch`.
    memory : str or joblib.Memory, optional
        A folder in which to cache what is measured in each recording, so that the folds of a
        search do not read it again. A file that changes is read again.

    Notes
    -----
    Tracks in a ``pitch`` column are used, so for other settings of the tracker, put
    :class:`SwipePitch` before this step. With the default ``fmax``, a recording that has more than
    3% of its voice above that, as a scream has, is tracked again up to 1,200 Hz.

    See Also
    --------
    SpeakerScaler : Standardise these features within each speaker.
    track_voice : The measures of voice quality, frame by frame.

    References
    ----------
    Eyben et al. (2016). The Geneva minimalistic acoustic parameter set (GeMAPS) for voice research
    and affective computing. IEEE Transactions on Affective Computing, 7. The manual's list of
    features gives each column's source.

    Examples
    --------
    >>> from sklearn_prosody.datasets import make_utterance
    >>> spoken = make_utterance(n_syllables=5, random_state=0)
    >>> step = ProsodyFeatures(["pitch", "timing"]).set_output(transform="pandas")
    >>> step.fit_transform([(spoken.samples, spoken.sample_rate)])[["syllable_count"]]
       syllable_count
    0             5.0
    """

    def __init__(
        self,
        groups: str | Sequence[str] | None = None,
        *,
        annotations: FilePath | bool | None = None,
        vowels: Any = None,
        phone_tier: str | None = None,
        encoding: str | None = None,
        min_pause: float = DEFAULT_MIN_PAUSE,
        channel: int | None = None,
        sample_rate: float | None = None,
        n_jobs: int | None = None,
        memory: Any = None,
        verbose: bool = False,
    ) -> None:
        self.groups = groups
        self.annotations = annotations
        self.vowels = vowels
        self.phone_tier = phone_tier
        self.encoding = encoding
        self.min_pause = min_pause
        self.channel = channel
        self.sample_rate = sample_rate
        self.n_jobs = n_jobs
        self.memory = memory
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters. Nothing is learned."""
        chosen_groups(self.groups)
        Segmentation(min_pause=self.min_pause)
        return self

    def transform(self, X: Any) -> Floats:
        """Measure each row.

        Returns
        -------
        ndarray of shape (n_rows, n_features)
            In the units of :meth:`describe_features`. A row with no speech, no audio or no times
            is all NaN.
        """
        table, groups = as_table(X), chosen_groups(self.groups)
        audio = require_column(table, "audio", "The features are measured in the recordings.")
        spans = np.column_stack(segment_times(table, whole=not has_times(table)))
        warn_of_no_times(table)
        if (is_lacking := audio.isna().to_numpy()).any():
            warnings.warn(
                f"Rows with no audio get NaN: row {listing(table.index[is_lacking])}.", stacklevel=2
            )
        found = recordings_to_read(table, np.flatnonzero(~is_lacking & ~np.isnan(spans[:, 0])))
        settings = pitch_settings(table)
        if self.channel is not None:
            settings = replace(settings, channel=self.channel)
        cells = reusable_pitch(table, None if self.channel is None else settings)
        speakers = speaker_names(table) if "speaker" in table else np.full(len(table), None)
        noted = table.attrs.get(ANNOTATIONS, {})
        annotations, vowels, phone_tier, encoding = (
            noted.get(name) if getattr(self, name) is None else getattr(self, name)
            for name in ("annotations", "vowels", "phone_tier", "encoding")
        )
        recordings = annotated_recordings([each[:2] for each in found], annotations, encoding)
        options = Segmentation(vowels=vowels, phone_tier=phone_tier, min_pause=self.min_pause)
        options = settled_options(recordings, options, encoding)
        places, jobs = [], []
        for recording, (*_, rows) in zip(recordings, found, strict=True):
            for own in group_rows(key_numbers(cells[rows], id)) if len(rows) > 1 else [[0]]:
                places.append(own := rows[own])
                jobs.append((recording, cells[own[0]], spans[own], speakers[own]))
        listener = Listener(settings, options, voice_needs(groups), self.sample_rate, encoding)
        cached = None if self.memory is None else check_memory(self.memory).cache(_hear)
        progress = "Measuring" if self.verbose else None
        # map_jobs shares out the cores, and counts the progress, by single recordings.
        size = BATCH if effective_n_jobs(self.n_jobs) == 1 and not progress else 1
        batches = [jobs[first : first + size] for first in range(0, len(jobs), size)]
        job = partial(_measure_batch, listener, cached, groups)
        results = chain.from_iterable(map_jobs(job, batches, self.n_jobs, progress))
        values, troubles = np.full((len(table), len(features_of(groups))), np.nan), []
        for (own_values, trouble), rows in zip(results, places, strict=True):
            values[rows] = own_values
            troubles.append(trouble)
        warn_of_troubles(troubles)
        return values

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The columns' names, such as ``f0_median`` and ``speech_rate``."""
        return object_array([feature.name for feature in features_of(chosen_groups(self.groups))])

    def describe_features(self) -> pd.DataFrame:
        """Say what each column is.

        Returns
        -------
        DataFrame
            Indexed by the columns' names, with ``group``, ``unit``, ``definition`` and ``source``.
        """
        rows = [
            (each.name, group, each.unit, each.definition, each.source)
            for group in chosen_groups(self.groups)
            for each in GROUPS[group]
        ]
        names = ["name", "group", "unit", "definition", "source"]
        return pd.DataFrame(rows, columns=names).set_index("name")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


def _measure_batch(
    listener: Listener, cached: Any, groups: tuple[str, ...], jobs: list[tuple[Any, ...]]
) -> list[tuple[Floats, str | None]]:
    return in_step(_measure(listener, cached, groups, job) for job in jobs)


def _measure(
    listener: Listener, cached: Any, groups: tuple[str, ...], job: tuple[Any, ...]
) -> Stages[tuple[Floats, str | None]]:
    recording, track, spans, speakers = job
    with using_channel(recording.channel, None):
        if cached is None:
            speech = yield from listener.stages(recording, track)
        else:
            files = [file_stamp(path) for path in recording.companions]
            key = __version__, audio_stamp(recording.audio), files
            speech = cached(listener, recording, track, key)
    return measure_rows(speech, spans, speakers, groups, listener.options.min_pause), speech.trouble


def _hear(listener: Listener, recording: Recording, track: PitchTrack | None, key: Any) -> Speech:
    """``key`` has all else that makes a cached result stale."""
    return listener(recording, track)
