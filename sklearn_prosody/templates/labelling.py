"""The rows of ``segments.csv``."""

from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import object_array
from .._utils.types import Mask
from ..cluster.som import SOMClusterer
from ..features.contours import SyllableContours
from ..features.describe import describe_segments
from ..features.matrix import fill_rows, has_contour
from ..metrics.model_parts import ContourModel
from ..metrics.scorers import row_rmse
from ..segments.speakers import REFERENCE_COLUMNS, has_reference, with_speaker_f0
from ..segments.table import add_columns
from .naming import name_templates

OK, UNVOICED, UNREADABLE, NO_REFERENCE = "ok", "unvoiced", "unreadable", "too little speech"
DECIMALS = {"duration": 6, "f0": 2, "level": 3, "coverage": 3}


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


def usable_rows(step: SyllableContours, table: pd.DataFrame) -> Mask:
    """The rows that a contour step can be given."""
    is_read = table["pitch"].notna().to_numpy()
    return is_read & has_reference(table) if step.needs_speakers else is_read


def label_tracked(model: Any, table: pd.DataFrame) -> pd.DataFrame:
    """Rows whose ``pitch`` is empty are those of recordings that could not be read."""
    parts = ContourModel(model)
    step, templates = parts.contour_step, parts.templates()
    is_read, usable = table["pitch"].notna().to_numpy(), usable_rows(step, table)
    contours = fill_rows(np.asarray(step.transform(table[usable])), usable)
    is_ok = has_contour(contours)
    # The templates go along, so that a batch with no contour at all still has every column.
    padded = np.r_[contours, templates]
    labels = parts.predict(padded)[: len(table)].astype(int)
    if isinstance(parts.last, SOMClusterer):
        codes = fill_rows(parts.last.positions_[labels[is_ok]], is_ok)
    elif parts.has_code(templates):
        codes = parts.encode(padded)[: len(table)]
    else:
        codes = np.empty((len(table), 0))
    columns = {
        "status": np.select([is_ok, ~is_read, ~usable], [OK, UNREADABLE, NO_REFERENCE], UNVOICED),
        "template": labels,
        "template_name": object_array([*name_templates(model), None])[labels],
        "distance": row_rmse(contours, templates[labels]).round(4),
    }
    columns |= {f"code{i}": code.round(5) + 0 for i, code in enumerate(codes.T)}
    return add_columns(table.drop(columns="pitch"), columns | _measures(step, table, is_read))


def _measures(step: SyllableContours, table: pd.DataFrame, is_read: Mask) -> dict[str, Any]:
    rows = table.reset_index(drop=True)[is_read]
    if step.segments == "whole":
        rows = rows.drop(columns=["start", "end"], errors="ignore")
    measures = describe_segments(rows, gaps=step.gaps, min_voiced=step.min_voiced)
    measures = measures.reindex(range(len(table))).round(DECIMALS)
    measures["doubtful"] = measures["doubtful"].eq(True)
    measures["doubt"] = measures["doubt"].fillna("")
    return {name: column.to_numpy() for name, column in measures.items()}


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
