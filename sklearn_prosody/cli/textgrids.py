"""Each recording's own tiers, with the templates beside them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._utils.parallel import progress_bar
from ..corpus.corpus import Corpus
from ..io.textgrid import write_textgrid
from ..io.tiers import SPEAKER_SEPARATOR, Interval, Tier, append_lanes
from ..segments.table import lacks_times, recordings_to_read
from ..templates.labelling import UNREADABLE


def textgrid_names(corpus: Corpus) -> list[Path]:
    return [Path("textgrids", f"{name}.TextGrid") for name in corpus.names]


def write_textgrids(
    corpus: Corpus,
    results: list[Any],
    labelled: pd.DataFrame,
    folder: Path,
) -> None:
    """``results`` has what was read of each of the corpus's recordings."""
    numbers = {(each.audio, each.channel): n for n, each in enumerate(corpus.recordings)}
    names = textgrid_names(corpus)
    labelled = labelled[(labelled["status"] != UNREADABLE) & ~lacks_times(labelled)]
    times = labelled[["start", "end"]].to_numpy()
    texts = {
        "template": np.where(labelled["template"] < 0, "", labelled["template"].astype(str)),
        "template name": labelled["template_name"].fillna("").to_numpy(object),
    }
    speakers = labelled.get("speaker", labelled["audio"]).fillna("").to_numpy(object)
    groups = recordings_to_read(labelled)
    for path, channel, rows in progress_bar("Writing TextGrids", len(groups), "file", groups):
        found = results[number := numbers[path, channel]]
        tiers = _own_tiers(found.tiers)
        voices = [rows[speakers[rows] == name] for name in dict.fromkeys(speakers[rows])]
        for own in voices:
            prefix = f"{speakers[own[0]]}{SPEAKER_SEPARATOR}" if len(voices) > 1 else ""
            for name, labels in texts.items():
                intervals = list(map(Interval, *times[own].T.tolist(), labels[own].tolist()))
                append_lanes(tiers, Tier(prefix + name, intervals))
        write_textgrid(folder / names[number], tiers, found.duration)


def _own_tiers(given: Sequence[Tier]) -> list[Tier]:
    tiers: list[Tier] = []
    for tier in given:
        if tier.span is None:  # of another format, so not yet fit for a TextGrid
            append_lanes(tiers, replace(tier, name=tier.name or "labels"))
        else:
            tiers.append(tier)
    return tiers
