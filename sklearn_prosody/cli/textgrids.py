"""Each recording's own tiers, with the templates beside them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._utils.parallel import progress_bar
from ..corpus.corpus import Corpus
from ..corpus.tier_names import SPEAKER_SEPARATOR
from ..io.textgrid import write_textgrid
from ..io.tiers import Interval, Tier, append_lanes
from ..segments.table import recordings
from ..templates.labelling import UNREADABLE


def textgrid_names(corpus: Corpus) -> dict[str, Path]:
    pairs = zip(corpus.recordings, corpus.names, strict=True)
    return {recording.audio: Path("textgrids", f"{name}.TextGrid") for recording, name in pairs}


def write_textgrids(
    names: dict[str, Path],
    found: dict[str, Any],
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
                append_lanes(tiers, Tier(prefix + name, intervals))
        write_textgrid(folder / names[path], tiers, found[path].duration)


def _own_tiers(given: Sequence[Tier]) -> list[Tier]:
    tiers: list[Tier] = []
    for tier in given:
        if tier.span is None:  # of another format, so not yet fit for a TextGrid
            append_lanes(tiers, replace(tier, name=tier.name or "labels"))
        else:
            tiers.append(tier)
    return tiers
