"""The ``compare`` command: from a corpus to tests of its conditions, tables and a report."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..editing.corrections import CORRECTED
from ..editing.prepared import PreparedSegments
from ..editing.source import CorpusSource
from ..features.prosody import ProsodyFeatures
from ..io.tables.writing import write_table
from ..plotting.style import FigureStyle
from ..report.comparison import prose as prose
from ..report.comparison.figures import FIGURES
from ..report.comparison.found import Comparison, Measures
from ..report.comparison.page import write_comparison
from ..report.templates.prose import corpus as corpus_text
from ..segments.tracks import PITCH
from ..stats.conditions.design import point_times
from ..stats.conditions.question import RECORDING, Question
from ..transformers.pitch import SwipePitch
from .compare_unit import compares_recordings
from .contour_choices import ContourChoices
from .output import PROBLEMS, output_folder

TABLES = (
    "means",
    "differences",
    "stretches",
    "speaker_means",
    "components",
    "component_differences",
    "feature_means",
    "feature_differences",
    "tokens",
)
MAX_PRINTED = 12
WHOLE_RECORDINGS = (
    "Each recording is short and has one condition, so whole recordings are compared. To compare "
    "their syllables, add --unit syllable."
)


def run_compare(
    source: CorpusSource,
    output: Path,
    question: Question,
    choices: ContourChoices,
    pitch: SwipePitch,
    *,
    features: bool = True,
    corrections: Path | None = None,
    style: FigureStyle | None = None,
    overwrite: bool = False,
) -> Comparison:
    corpus = choices.corpus(source, output)
    if corpus is not None:  # before the hours that tracking may take
        question.require_columns(corpus.possible_columns() + [CORRECTED] * bool(corrections))
        if not choices.landmarks and compares_recordings(source, corpus, question, corrections):
            print(WHOLE_RECORDINGS)
            source = replace(source, unit="file")
            corpus.options = source.segmentation()
    names = ["report.html", PROBLEMS.name, *FIGURES, *(f"{name}.csv" for name in TABLES)]
    inputs = source.inputs(corpus, corrections)
    with output_folder(output, "compare", names, inputs, overwrite) as folder:
        loaded = choices.load(source, corpus, pitch, corrections, centres_tracks=True)
        found = _compare(loaded, question, choices)
        if features:
            found.measures = _of_sound(found, pitch.n_jobs) if corpus else _of_contours(found)
        with folder.staged() as staging:
            for name, table in zip(TABLES, _tables(found), strict=True):
                if table is not None:
                    write_table(table, staging / f"{name}.csv")
            folder.write_problems(loaded.problems, staging)
            write_comparison(found, staging, style or FigureStyle())
        folder.remove_earlier_files()
    _summarise(found, output)
    return found


def _compare(loaded: PreparedSegments, question: Question, choices: ContourChoices) -> Comparison:
    if "interval_label" not in loaded.table:  # read_contours calls that column "label"
        by = ["label" if name == "interval_label" else name for name in question.by]
        question = replace(question, by=by)
    labels = question.labels(loaded.table)
    if choices.center == "auto" and labels.speaker_column == RECORDING:
        choices = replace(choices, center=RECORDING)
    # From the uncorrected rows, so that a correction changes no other token's contour.
    step = choices.step(loaded.as_read[loaded.is_selected], loaded.gaps)
    return Comparison(loaded, question, labels, step.set_params(track=[*choices.tracks, PITCH][0]))


def _of_sound(found: Comparison, n_jobs: int | None) -> Measures:
    given = found.loaded.source.options()
    names = "annotations", "vowels", "phone_tier", "encoding", "min_pause"
    options = {name: given[name] for name in names if name in given}
    step = ProsodyFeatures(**options, n_jobs=n_jobs, verbose=True)
    values = step.fit_transform(found.table[found.design.is_used])
    return Measures(values, step.describe_features().drop(columns="source"), are_of_sound=True)


def _of_contours(found: Comparison) -> Measures:
    """What can be measured with no recording."""
    rows, unit = found.design.rows, prose.value_unit(found)
    contours = found.contours[rows]
    peaks = contours.argmax(axis=1) / (contours.shape[1] - 1)
    measures = {
        "duration": (found.tokens["duration"].to_numpy()[rows], "s", "The segment's length."),
        "mean": (contours.mean(axis=1), unit, "The contour's mean."),
        "maximum": (contours.max(axis=1), unit, "The contour's highest point."),
        "minimum": (contours.min(axis=1), unit, "The contour's lowest point."),
        "range": (np.ptp(contours, axis=1), unit, "The highest point minus the lowest."),
        "rise": (contours[:, -1] - contours[:, 0], unit, "The last point minus the first."),
        "peak_time": (
            peaks,
            "share",
            "Where the highest point lies, from 0 at the start to 1 at the end.",
        ),
    }
    values, units, definitions = zip(*measures.values(), strict=True)
    about = pd.DataFrame({"unit": units, "definition": definitions}, list(measures))
    return Measures(np.column_stack(values), about)


def _tables(found: Comparison) -> list[pd.DataFrame | None]:
    """In the order of ``TABLES``."""
    parts = found.components
    curves = pd.DataFrame(parts.curves.T, columns=parts.names)
    curves.insert(0, "mean", parts.mean)
    stretches = found.stretches.rename(columns={"point": "peak"})
    for place, (name, point) in enumerate([("from", "first"), ("to", "last")], 2):
        stretches.insert(place, name, stretches[point] / (found.step.n_points - 1))
    speakers = found.speaker_curves.rename(columns={"speaker": found.speaker_column})
    return [
        _with_times(found.means),
        _with_times(found.differences),
        stretches,
        _with_times(speakers) if found.speaker_column else None,
        _with_times(curves.rename_axis("point").reset_index()),
        found.component_differences,
        found.feature_means,
        found.feature_differences,
        found.tokens,
    ]


def _with_times(table: pd.DataFrame) -> pd.DataFrame:
    table = table.copy()
    table.insert(table.columns.get_loc("point") + 1, "time", point_times(table).round(4))
    return table


def _summarise(found: Comparison, output: Path) -> None:
    print(f"Read {corpus_text(found.table)}, and compared {len(found.design.rows):,} of them.")
    print(prose.verdict(found))
    for row in prose.stretch_rows(found)[:MAX_PRINTED]:
        size = f"{row['difference']} {prose.value_unit(found)}"
        print(f"  {row['pair']}: {row['where']} of the contour, reaching {size} (p {row['p']})")
    if (n_more := len(found.stretches) - MAX_PRINTED) > 0:
        print(f"  and {n_more:,} more in {output / 'stretches.csv'}")
    for caution in prose.cautions(found):
        print(f"Note: {caution}")
    print(f"Open {output / 'report.html'}")
