"""The ``contours`` command: a long table, with a row for each point of each token."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone

from .._utils.notices import count_of_each
from .._utils.types import Floats, Ints
from ..dsp.measures import has_full_scale
from ..dsp.track import PitchTrack, Track, interpolated_values
from ..editing.corrections import CORRECTED_TEMPLATE
from ..editing.source import CorpusSource
from ..editing.statuses import described_columns, row_statuses, usable_rows
from ..io.tables.writing import table_name, table_writer
from ..report.prose import describe_step
from ..segments.table import PITCH, UNTIMED, add_columns, rows_with, scaled_rows
from ..segments.tracks import row_tracks
from ..transformers.contours import SyllableContours
from ..transformers.inputs import fill_rows
from .loading import ContourChoices, load_segments
from .run import Run

BLOCK_ROWS = 100_000


def run_contours(
    run: Run,
    source: CorpusSource,
    choices: ContourChoices,
    corrections: list[Path] | None,
    file_format: str,
) -> str:
    name, corpus = table_name("contours", file_format), choices.corpus(run, source)
    staging = run.claim("contours", [name], source.inputs(corpus, corrections))
    loaded = load_segments(run, source, corpus, corrections, choices)
    step = choices.step(loaded.table, loaded.gaps)
    points = _points(loaded.table, step, choices.tracks)
    tokens = _tokens(loaded.table, step, points)
    table_writer(file_format)(_long(tokens, loaded.places + 1, points), staging / name)
    return "\n".join(_summary(tokens, step, run.output / name))


def _points(table: pd.DataFrame, step: SyllableContours, tracks: list[str]) -> dict[str, Floats]:
    """Each column's values by token and point. A token with no reference still has its Hz."""
    plain = clone(step).set_params(center=None, scale=None)
    usable = usable_rows([plain], table)
    rows = table[usable]
    times, hz = plain.to_pitch(rows, plain.fit_transform(rows))
    is_voiceless = plain.voiceless_points(rows)
    times[is_voiceless & (step.window is None)] = np.nan
    found = {
        **({"ms": np.tile(step.milliseconds, (len(rows), 1))} if step.window else {}),
        "time": np.where(rows_with(rows, "origin", UNTIMED)[:, None], np.nan, times).round(6),
        "hz": np.where(scaled_rows(rows)[:, None] | is_voiceless, np.nan, hz).round(3),
        "semitones": np.where(is_voiceless, np.nan, step.fit_transform(rows)).round(4),
    }
    for name in PITCH, *tracks:
        found[name] = np.full(times.shape, np.nan)
        for track, own in row_tracks(rows, name):
            if isinstance(track, PitchTrack):  # creak has too few pulses to measure
                track = Track(track.times, np.where(track.creak > 0.5, np.nan, track.f0))
            elif name == "intensity" and not has_full_scale(
                track.values, rows["audio"].iloc[own[0]]
            ):
                continue
            found[name][own] = interpolated_values(track, times[own]).round(4)
    found["bridged"] = np.where(is_voiceless | np.isnan(times), np.nan, np.isnan(found.pop(PITCH)))
    return {name: fill_rows(values, usable) for name, values in found.items()}


def _tokens(table: pd.DataFrame, step: SyllableContours, points: dict[str, Floats]) -> pd.DataFrame:
    measures = described_columns(step, table)
    for name in "f0", *points:  # R's users would take the token's mean for the point's own value
        measures.pop(name, None)
    is_made = np.isfinite(points["semitones"]).sum(axis=1) > 0
    columns = {"status": row_statuses([step], table, is_made), **measures}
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


def _summary(tokens: pd.DataFrame, step: SyllableContours, path: Path) -> Iterator[str]:
    counts = count_of_each(Counter(tokens["status"]))
    yield f"Wrote {len(tokens):,} tokens ({counts}), of {step.n_points} points each, to {path}"
    yield from describe_step(step)
