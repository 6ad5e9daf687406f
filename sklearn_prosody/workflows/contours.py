"""The ``contours`` command: a long table, with a row for each point of each token."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone

from .._utils.arrays import has_contour
from .._utils.types import Floats, Ints
from .._utils.wording import count_of_each
from ..corpus.problems import Problem
from ..dsp.track import interpolated_values
from ..editing.corrections import CORRECTED_TEMPLATE
from ..editing.source import CorpusSource
from ..io.tables.writing import table_writer
from ..segments.table import UNTIMED, add_columns, rows_with, scaled_rows
from ..segments.tracks import PITCH, row_tracks
from ..templates.labelling import described_columns, row_statuses, usable_rows
from ..transformers.contours import SyllableContours
from ..transformers.matrix import fill_rows
from ..transformers.pitch import SwipePitch
from .contour_choices import ContourChoices
from .output import PROBLEMS, output_folder

BLOCK_ROWS = 100_000
ZEROS = {
    "speaker": "each speaker's {reference} pitch",
    "recording": "each recording's {reference} pitch",
    "contour": "each contour's own mean",
    None: "100 Hz",
}


def run_contours(
    source: CorpusSource,
    output: Path,
    pitch: SwipePitch,
    choices: ContourChoices,
    corrections: Path | None,
    file_format: str,
    overwrite: bool,
) -> list[Problem]:
    write = table_writer(file_format)
    corpus = choices.corpus(source, output)
    name, inputs = f"contours.{file_format}", source.inputs(corpus, corrections)
    with output_folder(output, "contours", [name, PROBLEMS.name], inputs, overwrite) as folder:
        loaded = choices.load(source, corpus, pitch, corrections, centres_tracks=False)
        table = loaded.table
        step = choices.step(table, loaded.gaps)
        points = _points(table, step, choices.tracks)
        tokens = _tokens(table, step, points)
        with folder.staged() as staging:
            write(_long(tokens, loaded.places + 1, points), staging / name)
            folder.write_problems(loaded.problems, staging)
    _summarise(tokens, step, output / name)
    return loaded.problems


def _points(table: pd.DataFrame, step: SyllableContours, tracks: list[str]) -> dict[str, Floats]:
    """Each column's values by token and point. A token with no reference still has its Hz."""
    plain = clone(step).set_params(center=None, scale=None)
    usable = usable_rows([plain], table)
    rows = table[usable]
    times, hz = plain.to_pitch(rows, plain.fit_transform(rows))
    found = {
        "time": np.where(rows_with(rows, "origin", UNTIMED)[:, None], np.nan, times).round(6),
        "hz": np.where(scaled_rows(rows)[:, None], np.nan, hz).round(3),
        "semitones": step.fit_transform(rows).round(4),
    }
    for name in PITCH, *tracks:
        found[name] = np.full(times.shape, np.nan)
        for track, own in row_tracks(rows, name):
            found[name][own] = interpolated_values(track, times[own]).round(4)
    found["bridged"] = np.where(np.isnan(times), np.nan, np.isnan(found.pop(PITCH)))
    return {name: fill_rows(values, usable) for name, values in found.items()}


def _tokens(table: pd.DataFrame, step: SyllableContours, points: dict[str, Floats]) -> pd.DataFrame:
    measures = described_columns(step, table)
    for name in "f0", *points:  # R's users would take the token's mean for the point's own value
        measures.pop(name, None)
    columns = {"status": row_statuses([step], table, has_contour(points["semitones"])), **measures}
    return add_columns(table.drop(columns=[PITCH, CORRECTED_TEMPLATE], errors="ignore"), columns)


def _long(tokens: pd.DataFrame, numbers: Ints, points: dict[str, Floats]) -> Iterator[pd.DataFrame]:
    n_points = points["time"].shape[1]
    size = max(1, BLOCK_ROWS // n_points)
    for first in range(0, len(tokens), size):
        rows = np.arange(first, min(first + size, len(tokens)))
        columns = {
            "token": numbers[rows].repeat(n_points),
            "point": np.tile(np.arange(n_points), len(rows)),
            "position": np.tile(np.linspace(0, 1, n_points).round(6), len(rows)),
            **{name: values[rows].ravel() for name, values in points.items()},
        }
        columns["bridged"] = pd.array(columns["bridged"], "boolean")
        block = add_columns(tokens.iloc[rows.repeat(n_points)].reset_index(drop=True), columns)
        yield block[["token", *block.columns.drop("token")]]


def _summarise(tokens: pd.DataFrame, step: SyllableContours, path: Path) -> None:
    counts = count_of_each(Counter(tokens["status"]))
    print(f"Wrote {len(tokens):,} tokens ({counts}), of {step.n_points} points each, to {path}")
    zero = ZEROS[step.center].format(reference=step.reference)
    if step.is_scaled_:
        unit = "The F0 came already scaled, so hz is empty and semitones is in the table's unit"
        print(f"{unit}{f', from {zero}' * bool(step.center)}.")
    else:
        scaled = ", and each speaker's range is scaled to the mean range" * bool(step.scale)
        print(f"Semitones count from {zero}{scaled}.")
    stretch = "bridges unvoiced gaps" if step.gaps == "bridge" else "is the longest voiced run"
    print(f"A contour {stretch} (--gaps {step.gaps}).")
