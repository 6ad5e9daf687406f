"""Reading a whole corpus into memory, for the commands that need all of it at once."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from .._utils.parallel import map_jobs
from .._utils.wording import listing
from ..corpus.corpus import Corpus, warn_of_contents
from ..corpus.problems import Problem, attempt, problems_of, require_some_read
from ..corpus.tier_columns import is_tier_time
from ..dsp.measures import MEASURES
from ..editing.corrections import CORRECTED, Corrections
from ..editing.prepared import PreparedSegments
from ..editing.source import CorpusSource
from ..segments.speakers import SpeakerReferences
from ..segments.table import SEGMENTATION
from ..segments.tracks import PITCH
from ..templates.recipe import choose_gaps
from ..transformers.pitch import SwipePitch
from .messages import describe_corpus, describe_corrections


def load_segments(
    source: CorpusSource,
    corpus: Corpus | None,
    pitch: SwipePitch,
    *,
    corrections: Path | None = None,
    has_templates: bool = True,
    reference: str = "mean",
    tracks: Sequence[str] = (),
    measures: Sequence[str] = (),
    gaps: str = "auto",
    landmarks: Sequence[str] | None = None,
    keep_tiers: bool = False,
) -> PreparedSegments:
    """Track, take the speakers' references, correct, and select, in that order.

    ``corpus`` is None for a table of F0. ``tracks`` and ``measures`` are those wanted beside pitch,
    with and without their references. ``gaps`` matters to a condition on what is measured of a
    contour, such as ``doubtful``. ``landmarks`` are read from the tiers that they name.
    """
    selection = source.selection()
    fixes = None if corrections is None else Corrections(corrections, source.encoding)
    if fixes and not has_templates:
        fixes.drop_templates()
    problems: list[Problem] = []
    contents: list[Any] = []
    if corpus is None:
        table = source.contour_table()
    else:
        source = source.with_landmarks(landmarks)
        corpus.options = replace(corpus.options, columns_from=source.columns_from or ())
        selection.require_possible(corpus.possible_columns() + [CORRECTED] * bool(fixes))
        table, problems, contents = _read(corpus, pitch, [*tracks, *measures], keep_tiers)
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
    _check_landmarks(loaded.table, landmarks or ())
    return loaded


def _check_landmarks(table: pd.DataFrame, names: Sequence[str]) -> None:
    starts, ends = table["start"], table["end"]
    for name in names:
        if name not in table:
            numbers = table.select_dtypes("number").drop(columns=["start", "end"])
            times = [n for n, cells in numbers.items() if cells.between(starts, ends).mean() > 0.9]
            raise ValueError(
                f"--landmarks names {name!r}, which is no column. The columns of times within each "
                f"segment are: {listing(times) or 'none'}. For a tier, write {name}:time for its "
                f"points, or {name}:start or {name}:end for its intervals."
            )
        why = (
            " A segment needs exactly one such mark on the tier. To count only the marks with one "
            "label, write TIER=LABEL:time."
        )
        why *= is_tier_time(name)
        if (n_lacking := table[name].isna().sum()) == len(table):
            raise ValueError(f"No segment has the landmark {name}.{why}")
        if n_lacking:
            warnings.warn(
                f"Segments that lack the landmark {name} get no contour: {n_lacking:,} of "
                f"{len(table):,}.{why}",
                stacklevel=2,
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
