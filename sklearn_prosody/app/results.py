"""The rows of ``segments.csv``."""

from typing import Any

import numpy as np
import pandas as pd

from .._types import Mask
from ..cluster.som import SOMClusterer
from ..features.base import fill_rows
from ..features.describe import describe_segments
from ..features.speakers import REFERENCE_COLUMNS, tally_speakers, with_references
from ..features.table import add_columns, object_array
from ..metrics.model import ContourModel
from ..metrics.scorers import row_rmse
from .names import name_templates

OK, UNVOICED, UNREADABLE, NO_REFERENCE = "ok", "unvoiced", "unreadable", "too little speech"


def label_segments(model: Any, segments: pd.DataFrame) -> pd.DataFrame:
    """Label a segment table, in the columns that the commands write.

    Parameters
    ----------
    model : Pipeline or search
        Fitted, from audio to clusters.
    segments : DataFrame

    Returns
    -------
    DataFrame
        Every row and column but ``pitch``, and: ``status`` (``"ok"``, ``"unvoiced"``, or
        ``"too little speech"`` of the speaker to centre on); ``template`` (-1 unless ok) and
        ``template_name``; ``distance``, the RMSE from the template; ``code0`` and so on; and the
        columns of :func:`describe_segments`. One of the user's columns with such a name is kept
        as ``<name>_input``.
    """
    parts = ContourModel(model)
    table = parts.tracked(segments)
    if parts.contour_step.speaker_references_ and "speaker_f0" not in table:
        references = parts.contour_step.references(table).T
        table = table.assign(**dict(zip(REFERENCE_COLUMNS, references, strict=True)))
    return label_tracked(model, with_speaker_f0(table))


def with_speaker_f0(table: pd.DataFrame) -> pd.DataFrame:
    """As ``add_speaker_f0``, but a speaker with too little speech gets NaN and stops nothing."""
    if "speaker" not in table or "speaker_f0" in table:
        return table
    tallies = tally_speakers(table[table["pitch"].notna() & table["speaker"].notna()])
    return with_references(table, {name: tally.reference() for name, tally in tallies.items()})


def has_reference(table: pd.DataFrame) -> Mask:
    return (
        table["speaker_f0"].notna().to_numpy()
        if "speaker_f0" in table
        else np.ones(len(table), bool)
    )


def usable_rows(step: Any, table: pd.DataFrame) -> Mask:
    """The rows that a contour step can be given."""
    is_read = table["pitch"].notna().to_numpy()
    return is_read & has_reference(table) if "speaker" in (step.center, step.scale) else is_read


def label_tracked(model: Any, table: pd.DataFrame) -> pd.DataFrame:
    """Rows whose ``pitch`` is empty are those of recordings that could not be read."""
    parts = ContourModel(model)
    step, templates = parts.contour_step, parts.templates()
    is_read, usable = table["pitch"].notna().to_numpy(), usable_rows(step, table)
    contours = fill_rows(np.asarray(step.transform(table[usable])), usable)
    has_contour = ~np.isnan(contours[:, 0])
    # The templates go along, so that a batch with no contour at all still has every column.
    padded = np.r_[contours, templates]
    labels = parts.predict(padded)[: len(table)].astype(int)
    if isinstance(parts.last, SOMClusterer):
        codes = fill_rows(parts.last.positions_[labels[has_contour]], has_contour)
    else:
        codes = (
            parts.encode(padded)[: len(table)] if parts.has_code(templates) else np.empty((0, 0))
        )
    columns = {
        "status": np.select(
            [has_contour, ~is_read, ~usable], [OK, UNREADABLE, NO_REFERENCE], UNVOICED
        ),
        "template": labels,
        "template_name": object_array([*name_templates(model), None])[labels],
        "distance": row_rmse(contours, templates[labels]).round(4),
    }
    columns |= {f"code{i}": code.round(5) + 0 for i, code in enumerate(codes.T)}
    rows = table.reset_index(drop=True)[is_read]
    rows = (
        rows.drop(columns=["start", "end"], errors="ignore") if step.segments == "whole" else rows
    )
    measures = describe_segments(rows, gaps=step.gaps, min_voiced=step.min_voiced)
    measures = measures.reindex(range(len(table))).round(
        {"duration": 6, "f0": 2, "level": 3, "coverage": 3}
    )
    measures = measures.assign(
        doubtful=measures["doubtful"].eq(True), doubt=measures["doubt"].fillna("")
    )
    columns |= {name: column.to_numpy() for name, column in measures.items()}
    return add_columns(table.drop(columns="pitch"), columns)


def template_table(model: Any, labelled: pd.DataFrame) -> pd.DataFrame:
    """The rows of ``templates.csv``."""
    templates = ContourModel(model).templates()
    members = labelled[labelled["template"] >= 0].groupby("template")
    counts = members.size().reindex(range(len(templates)), fill_value=0)
    summary = {"name": name_templates(model), "count": counts, "share": counts / counts.sum()}
    summary |= {name: members[name].median() for name in ("duration", "level", "distance")}
    points = pd.DataFrame(templates).add_prefix("point")
    table = pd.DataFrame(summary, index=counts.index).join(points).round(4)
    return table.rename_axis("template").reset_index()
