"""Reading a whole corpus into memory, for the commands that need all of it at once."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from .._utils.checks import listing
from .._utils.parallel import map_jobs
from ..corpus.corpus import Corpus, warn_of_contents
from ..corpus.corrections import CORRECTED, Corrections
from ..corpus.prepared import PreparedSegments
from ..corpus.problems import Problem, attempt, problems_of, require_some_read
from ..corpus.source import CorpusSource
from ..dsp.measures import MEASURES
from ..features.swipe_pitch import SwipePitch
from ..segments.speakers import SpeakerReferences
from ..segments.table import SEGMENTATION
from ..segments.tracking import PITCH
from ..templates.recipe import choose_gaps
from .messages import describe_corpus, describe_corrections


def load_segments(
    source: CorpusSource,
    corpus: Corpus | None,
    pitch: SwipePitch,
    *,
    corrections: Path | None = None,
    reference: str = "mean",
    tracks: Sequence[str] = (),
    gaps: str = "auto",
    landmarks: Sequence[str] | None = None,
    keep_tiers: bool = False,
) -> PreparedSegments:
    """Track, take the speakers' references, correct, and select, in that order.

    ``corpus`` is None for a table of F0. ``tracks`` are those wanted beside pitch. ``gaps`` matters
    to a condition on what is measured of a contour, such as ``doubtful``. ``landmarks`` are only
    checked.
    """
    selection = source.selection()
    fixes = None if corrections is None else Corrections(corrections, source.encoding)
    if corpus is None:
        table, problems, contents = source.contour_table(), [], []
    else:
        selection.require_possible(corpus.possible_columns() + [CORRECTED] * bool(fixes))
        table, problems, contents = _read(corpus, pitch, tracks, keep_tiers)
    for name in landmarks or ():
        _check_landmark(table, name)
    referenced = []
    for track in dict.fromkeys(PITCH if name == "f0" else name for name in (PITCH, *tracks)):
        finder = SpeakerReferences(reference, track, needs_range=track != PITCH)
        referenced += [track] * ("speaker" in table and finder.columns[0] not in table)
        table = finder.resolve(table)
    corrected = table
    if fixes:
        corrected = fixes.apply(table)
        fixes.finish()
    if gaps == "auto" and set(selection.names) - set(corrected):
        gaps = choose_gaps(table[table[PITCH].notna()])
    selection.gaps, selection.reference = gaps, reference
    is_selected = selection.mask(corrected)
    selection.finish()
    loaded = PreparedSegments(
        source=source,
        pitch=SwipePitch.from_settings(pitch.settings),
        as_read=table,
        corrected=corrected,
        is_selected=is_selected,
        problems=problems,
        contents=contents,
        corrections=fixes,
        referenced=referenced,
        reference=reference,
        gaps=gaps,
    )
    if fixes:
        print(describe_corrections(loaded.counts))
        if loaded.table.empty:
            raise ValueError(f"{corrections} excludes every segment, so none is left to work on.")
    return loaded


def _check_landmark(table: pd.DataFrame, name: str) -> None:
    if name not in table:
        starts, ends = table["start"], table["end"]
        numbers = table.select_dtypes("number").drop(columns=["start", "end"])
        times = [n for n, cells in numbers.items() if cells.between(starts, ends).mean() > 0.9]
        raise ValueError(
            f"--landmarks names {name!r}, which is no column. It takes a column of times within "
            f"each segment, in seconds; this table has {listing(times) or 'none'}."
        )


def _read(
    corpus: Corpus, pitch: SwipePitch, tracks: Sequence[str], keep_tiers: bool
) -> tuple[pd.DataFrame, list[Problem], list[Any]]:
    print(describe_corpus(corpus))
    measures = [name for name in MEASURES if name in tracks]
    job = partial(attempt, corpus.reader(pitch, measures, must_track=True, keep_tiers=keep_tiers))
    results = list(map_jobs(job, corpus.recordings, pitch.n_jobs, "Reading recordings"))
    problems = list(problems_of(corpus.recordings, results))
    require_some_read(problems, len(results))
    problems += corpus.problems
    warn_of_contents(results)
    table = corpus.assemble(range(len(results)), results)
    table.attrs[SEGMENTATION] = corpus.options.kind()
    if table.empty:
        raise ValueError(
            "No segments were found. Check that the recordings hold voiced speech, and that the "
            "tier, if you named one, has labels."
        )
    return table, problems, results
