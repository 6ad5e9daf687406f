"""Each recording's own tiers, with a command's results beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._utils.parallel import progress_bar
from ..corpus.corpus import Corpus
from ..corpus.problems import Failure
from ..io.annotations.praat import write_textgrid
from ..io.annotations.tiers import SPEAKER_SEPARATOR, Interval, Tier, append_lanes
from ..segments.table import lacks_times, recordings_to_read


def textgrid_names(corpus: Corpus, subfolder: str = "textgrids") -> list[Path]:
    return [_name(recording, subfolder) for recording in corpus.names]


def _name(recording: str, subfolder: str) -> Path:
    return Path(subfolder, f"{recording}.TextGrid")


def write_textgrids(
    corpus: Corpus,
    results: Sequence[Any] | Mapping[int, Any],
    table: pd.DataFrame,
    labels: Mapping[str, Any],
    folder: Path,
    subfolder: str = "textgrids",
) -> None:
    """``results`` has what was read of each recording, by its number in the corpus. For one batch
    of many, it is a dict.

    ``labels`` has a text for each row, for each new tier. Rows with no times, and those of a
    recording that could not be read, are left out.
    """
    read = results if isinstance(results, Mapping) else range(len(results))
    numbers = {(corpus.recordings[n].audio, corpus.recordings[n].channel): n for n in read}
    times = table[["start", "end"]].to_numpy()
    texts = {name: np.asarray(cells, object) for name, cells in labels.items()}
    speakers = table.get("speaker", table["audio"]).fillna("").to_numpy(object)
    groups = recordings_to_read(table, np.flatnonzero(~lacks_times(table)))
    if not isinstance(results, Mapping):
        groups = progress_bar("Writing TextGrids", len(groups), "file", groups)
    for path, channel, rows in groups:
        if isinstance(found := results[number := numbers[path, channel]], Failure):
            continue
        tiers = _own_tiers(found.tiers)
        voices = [rows[speakers[rows] == name] for name in dict.fromkeys(speakers[rows])]
        for own in voices:
            prefix = f"{speakers[own[0]]}{SPEAKER_SEPARATOR}" if len(voices) > 1 else ""
            for name, cells in texts.items():
                intervals = list(map(Interval, *times[own].T.tolist(), cells[own].tolist()))
                append_lanes(tiers, Tier(prefix + name, intervals))
        write_textgrid(folder / _name(corpus.names[number], subfolder), tiers, found.duration)


def _own_tiers(given: Sequence[Tier]) -> list[Tier]:
    tiers: list[Tier] = []
    for tier in given:
        if tier.span is None:  # of another format, so not yet fit for a TextGrid
            append_lanes(tiers, replace(tier, name=tier.name or "labels"))
        else:
            tiers.append(tier)
    return tiers
