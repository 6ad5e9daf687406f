"""From one recording and its rows to their features.

Workers import this file, and start sooner because it does without scikit-learn.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._utils.parallel import remark
from .._utils.types import Floats
from .._utils.wording import listing
from ..corpus.recording_reader import Recording, RecordingContents, RecordingReader
from ..dsp.grid import check_inside
from .catalogue import GROUPS, VOICE_NEEDS, Feature
from .series import summarise
from .speech import Listener, Speech


def chosen_groups(groups: Any) -> tuple[str, ...]:
    """Check the names of groups. None is all of them."""
    if groups is None:
        return tuple(GROUPS)
    names = list(groups) if isinstance(groups, Iterable) else [groups]
    if isinstance(groups, str):
        names = groups.replace(",", " ").split()
    if not names or not all(isinstance(name, str) and name in GROUPS for name in names):
        raise ValueError(f"groups must be one or more of {listing(GROUPS)}; got {groups!r}.")
    return tuple(dict.fromkeys(map(str, names)))


def features_of(groups: Iterable[str]) -> list[Feature]:
    return [feature for group in groups for feature in GROUPS[group]]


def voice_needs(groups: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(name for group in groups for name in VOICE_NEEDS.get(group, ())))


def measure_rows(
    speech: Speech,
    spans: Floats,
    speakers: Sequence[str | None],
    groups: Iterable[str],
    min_pause: float,
) -> Floats:
    """Each row's features, from its start and end, which are infinite for a whole recording."""
    starts, ends = np.where(np.isinf(spans), 0, spans).T
    check_inside(starts, ends, speech.duration, speech.name)
    if not (speech.frames["f0"] > 0).any():
        remark(speech.name, "no voice was heard, so most of the features are NaN.")
    features = features_of(groups)
    values = np.empty((len(features), len(spans)))
    owners = [speech.whose(name) for name in speakers] if len(speech.units) > 1 else [None]
    for owner in set(owners):
        rows = np.array(owners) == owner if len(owners) > 1 else slice(None)
        with np.errstate(all="ignore"):
            stats = summarise(speech, speech.units[owner], spans[rows], min_pause)
            if len(stats.spans) == 1:
                stats.use_scalars()
            found = np.reshape([feature.formula(stats) for feature in features], (len(values), -1))
            # A row with no speech has no count or share either.
            values[:, rows] = found + 0 * stats.durations
    values[np.isinf(values)] = np.nan
    return values.T


@dataclass(frozen=True)
class MeasuredContents(RecordingContents):
    features: Floats = field(default_factory=lambda: np.empty((0, 0)))
    trouble: str | None = None


@dataclass(frozen=True)
class FeatureReader:
    """The job of a worker that finds a recording's segments, and then measures them."""

    reader: RecordingReader
    listener: Listener
    groups: tuple[str, ...]

    def __call__(self, recording: Recording) -> MeasuredContents:
        contents = self.reader(recording)
        speech, unknown = self.listener(recording, contents.track), [None] * contents.n_segments
        times = recording.times or [contents.columns.get(n, unknown) for n in ("start", "end")]
        spans, speakers = np.array(times, float).T, contents.columns.get("speaker", unknown)
        min_pause = self.listener.options.min_pause
        features = measure_rows(speech, spans, speakers, self.groups, min_pause)
        if not self.reader.must_track:
            contents = replace(contents, track=None)
        return MeasuredContents(**vars(contents), features=features, trouble=speech.trouble)
