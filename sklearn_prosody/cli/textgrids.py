"""Each recording's own tiers, with the templates beside them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from .._utils.parallel import progress_bar
from ..corpus.corpus import Corpus
from ..corpus.paths import mirrored_names
from ..corpus.recording import RecordingContents
from ..corpus.segmentation import SPEAKER_SEPARATOR
from ..io.textgrid import write_textgrid
from ..io.tiers import Interval, Tier
from ..segments.table import recordings
from ..templates.labelling import UNREADABLE


def textgrid_names(corpus: Corpus) -> dict[str, Path]:
    paths = [recording.audio for recording in corpus.recordings]
    names = mirrored_names(paths, ".TextGrid")
    return {path: "textgrids" / name for path, name in zip(paths, names, strict=True)}


def write_textgrids(
    names: dict[str, Path],
    found: dict[str, RecordingContents],
    labelled: pd.DataFrame,
    folder: Path,
) -> None:
    """``names`` and ``found`` go by the recording's path."""
    labelled = labelled[labelled["status"] != UNREADABLE]
    times = labelled[["start", "end"]].to_numpy()
    texts = {
        "template": np.where(labelled["template"] < 0, "", labelled["template"].astype(str)),
        "template name": labelled["template_name"].fillna("").to_numpy(object),
    }
    speakers = labelled.get("speaker", labelled["audio"]).fillna("").to_numpy(object)
    groups = recordings(labelled)
    for path, rows in progress_bar("Writing TextGrids", len(groups), "file", groups):
        tiers = _own_tiers(found[path].tiers)
        voices = [rows[speakers[rows] == name] for name in dict.fromkeys(speakers[rows])]
        for own in voices:
            prefix = f"{speakers[own[0]]}{SPEAKER_SEPARATOR}" if len(voices) > 1 else ""
            for name, labels in texts.items():
                intervals = list(map(Interval, *times[own].T.tolist(), labels[own].tolist()))
                _append_lanes(tiers, Tier(prefix + name, intervals))
        write_textgrid(folder / names[path], tiers, found[path].duration)


def _own_tiers(given: Sequence[Tier]) -> list[Tier]:
    tiers: list[Tier] = []
    for tier in given:
        if tier.span is None:  # of another format, so not yet fit for a TextGrid
            _append_lanes(tiers, replace(tier, name=tier.name or "labels"))
        else:
            tiers.append(tier)
    return tiers


def _append_lanes(tiers: list[Tier], tier: Tier) -> None:
    """A TextGrid tier cannot hold overlaps, or points among intervals: those get further tiers."""
    spans = sorted(interval for interval in tier.intervals if interval.end > interval.start)
    points = sorted(interval for interval in tier.intervals if interval.end == interval.start)
    lanes = [(lane, False) for lane in _lanes(spans)] + [(lane, True) for lane in _lanes(points)]
    for lane, is_point in lanes or [([], False)]:
        taken, name, number = {other.name for other in tiers}, tier.name, 1
        while name in taken:
            number += 1
            name = f"{tier.name} {number}"
        tiers.append(Tier(name, lane, is_point))


def _lanes(intervals: Sequence[Interval]) -> Iterator[list[Interval]]:
    while intervals:
        lane, rest = [intervals[0]], []
        for interval in intervals[1:]:
            fits = interval.start >= lane[-1].end - 1e-6 and interval.end > lane[-1].end
            if fits:
                lane.append(interval._replace(start=max(interval.start, lane[-1].end)))
            else:
                rest.append(interval)
        yield lane
        intervals = rest
