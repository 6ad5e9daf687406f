"""From one recording and its rows to their features.

Workers import this file, and start sooner because it does without scikit-learn.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._utils.notices import listing, notify
from .._utils.types import Floats
from ..corpus.recording_reader import RecordingContents, RecordingReader
from ..dsp.grid import check_inside
from ..segments.recording import Recording
from .catalogue import GROUPS, VOICE_NEEDS, Feature
from .series import summarise
from .speech import Listener, Speech

DECIMALS = 6  # in a command's table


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
    groups: Sequence[str],
    min_pause: float,
    hear: Callable[[Recording], Speech],
    recording: Recording,
    spans: Floats,
    speakers: Sequence[Any],
) -> Floats:
    """Each row's features, from its start and end, which are infinite for a whole recording."""
    speech, (starts, ends) = hear(recording), np.where(np.isinf(spans), 0, spans).T
    check_inside(starts, ends, speech.duration, recording.name)
    if not (speech.frames["f0"] > 0).any():
        notify("Most of the features are NaN, as no voice was heard.", recording.name)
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
class FeatureReader:
    """The job of a worker that finds a recording's segments and measures them, in one pass."""

    reader: RecordingReader
    listener: Listener
    groups: tuple[str, ...]

    def __call__(self, recording: Recording) -> RecordingContents:
        marks = self.reader.marks(recording)
        speech = self.listener(recording, must_detect=marks.segments is None)
        contents = self.reader.contents(recording, marks, speech.detected)
        unknown, spans = [None] * contents.n_segments, recording.times
        if spans is None:
            spans = np.array([contents.columns.get(n, unknown) for n in ("start", "end")], float).T
        speakers, min_pause = (
            contents.columns.get("speaker", unknown),
            self.listener.options.min_pause,
        )
        values = measure_rows(self.groups, min_pause, lambda _: speech, recording, spans, speakers)
        track = contents.track if self.reader.must_track else None
        return replace(contents, track=track, features=values.round(DECIMALS))
