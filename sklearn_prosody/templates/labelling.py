"""Labelling segments with a model's templates or tokens: the rows of ``segments.csv``."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils.validation import check_is_fitted

from .._utils.arrays import object_array
from .._utils.notices import counted, listing, notify
from .._utils.types import Ints
from ..cluster.som import SOMClusterer
from ..editing.corrections import CORRECTED_TEMPLATE, excluded_rows
from ..editing.statuses import described_columns, lack_needed_times, row_statuses, usable_rows
from ..metrics.model_parts import ContourModel
from ..metrics.scorers import row_rmse
from ..segments.speakers import SpeakerReferences, require_speakers
from ..segments.steps import find_steps, steps_of
from ..segments.table import PITCH, add_columns, as_table, warn_of_no_times
from ..segments.tracks import holds_tracks
from ..synthesis.tokenizer import PitchTokenizer
from ..transformers.inputs import fill_rows
from ..transformers.pitch import SwipePitch, tracked_by
from .naming import name_templates, shape_in


def label_segments(
    model: Any, segments: pd.DataFrame, *, n_jobs: int | None = None
) -> pd.DataFrame:
    """Give each segment its template or its tokens, as the commands do in ``segments.csv``.

    Parameters
    ----------
    model : Pipeline, search or PitchTokenizer
        A fitted model that starts from a segment table and ends in a clusterer or a tokenizer.
    segments : DataFrame
        A segment table. Its pitch is tracked if it is not there yet.
    n_jobs : int, optional
        Recordings read at once; -1 for all cores. Follows ``joblib.parallel_config``.

    Returns
    -------
    DataFrame
        Every row of ``segments``, with all its columns except ``pitch``. These columns are added:

        - ``status``: ``"ok"``, or why the row has no contour. That is ``"unvoiced"``;
          ``"no times"`` if ``start``, ``end`` or a landmark is empty; or ``"too little speech"``
          if the speaker's usual pitch is needed and cannot be found.
        - ``template`` and ``template_name``: the number is -1 unless the status is ``"ok"``. A
          row that :func:`apply_corrections` has relabelled gets the template that it was given.
        - ``distance``: the root mean square difference from the template, in the contours' unit,
          which is usually semitones. If the model joins several contours, it is that of the pitch.
        - ``confidence``: the template's probability from 0 to 1, if the model gives one.
        - ``code0``, ``code1`` and so on: the contour's code, if the model has one.
        - The columns of :func:`describe_segments`.

        A :class:`PitchTokenizer` adds ``token0``, ``token1`` and so on instead, with ``status``
        and the speaker's usual pitch, ``speaker_f0``.

        If one of your own columns has such a name, it is kept as ``<name>_input``.

    See Also
    --------
    make_template_pipeline : Make a model that suits a corpus.
    name_templates : The templates' names.

    Examples
    --------
    >>> import sklearn_prosody as sp
    >>> table = sp.datasets.make_contours("3 levels", n_speakers=1)
    >>> model = sp.make_template_pipeline(table, encoder="none").fit(table)
    >>> labelled = label_segments(model, table)
    >>> sorted(labelled["template_name"].dropna().unique())
    ['high level', 'low level', 'mid level']
    """
    labeller = labeller_of(model)
    table = labeller.tracked(segments, n_jobs)
    if lack_needed_times(labeller.steps, table).any():
        warn_of_no_times(table, labeller.blank)
    labelled = labeller.label(with_references(table, labeller.finders()))
    return labelled.drop(columns=PITCH, errors="ignore")


class Labeller(Protocol):
    """What ``label_segments`` and the command ``label`` need of a model."""

    steps: list[Any]  # those that measure the segments, with the main one first
    blank: str  # what rows with no result get, for a message

    def tracked(self, segments: Any, n_jobs: int | None) -> pd.DataFrame:
        """The table with its pitch, as the model tracks it."""

    def finders(self) -> list[SpeakerReferences]:
        """Fresh ones, for the speakers' references that the model needs."""

    def label(self, table: pd.DataFrame) -> pd.DataFrame:
        """For a table with its pitch and references. Where ``pitch`` is empty, reading failed."""


def labeller_of(model: Any) -> Labeller:
    match [step for step in steps_of(model) if not isinstance(step, SwipePitch)]:
        case [PitchTokenizer() as step]:
            check_is_fitted(step)
            return _Tokens(step, next(find_steps(model, SwipePitch), None))
    return _Templates(model)


class _Templates:
    blank = "get no template"

    def __init__(self, model: Any) -> None:
        parts = ContourModel(model)
        self.steps = list(dict.fromkeys([parts.part()[0], *parts.require_contour_steps()]))
        self.tracked, self.finders = parts.tracked, partial(reference_finders, parts)
        self.label = partial(label_tracked, model)


class _Tokens:
    blank = "get the token -1"

    def __init__(self, tokenizer: PitchTokenizer, pitch: SwipePitch | None) -> None:
        self.steps, self.tokenizer, self.pitch = [tokenizer], tokenizer, pitch

    def tracked(self, segments: Any, n_jobs: int | None) -> pd.DataFrame:
        if "speaker_f0" not in (table := as_table(segments)):
            require_speakers(table)
        return tracked_by(self.pitch, table, n_jobs or self.tokenizer.n_jobs)

    def finders(self) -> list[SpeakerReferences]:
        return [self.tokenizer.reference_finder()]

    def label(self, table: pd.DataFrame) -> pd.DataFrame:
        if CORRECTED_TEMPLATE in table and table[CORRECTED_TEMPLATE].notna().any():
            raise ValueError(
                "The corrections give some rows a template, and this model gives tokens. Remove "
                "those lines from a copy of the file; the others apply."
            )
        table = table.drop(columns=CORRECTED_TEMPLATE, errors="ignore")
        usable = usable_rows(self.steps, table)
        tokens = fill_rows(np.asarray(self.tokenizer.transform(table[usable])), usable)
        columns = dict(zip(self.tokenizer.get_feature_names_out(), tokens.T, strict=True))
        return add_columns(table, {"status": row_statuses(self.steps, table, usable), **columns})


def with_references(table: pd.DataFrame, finders: Sequence[SpeakerReferences]) -> pd.DataFrame:
    for finder in finders:
        table = finder.resolve(table)
    return table


def reference_finders(parts: ContourModel) -> list[SpeakerReferences]:
    """One for pitch, which ``level`` needs, and one for each other track that needs speakers."""
    steps = sorted(
        parts.require_contour_steps(), key=lambda step: (step.needs_speakers, bool(step.scale))
    )
    chosen = {s.track_name: s for s in steps if s.needs_speakers or s.track_name == PITCH}
    for step in steps:
        if step.needs_speakers and step.reference != chosen[step.track_name].reference:
            raise ValueError(
                f"The model centres {step.track_name} both on a mean and on a median, and a "
                "labelled table has one reference. Fit it with one, or call its predict."
            )
    finders = [step.reference_finder() for step in chosen.values()]
    return finders if PITCH in chosen else [SpeakerReferences(), *finders]


def label_tracked(model: Any, table: pd.DataFrame) -> pd.DataFrame:
    """For a table with its pitch and references. Where ``pitch`` is empty, reading failed."""
    parts = ContourModel(model)
    (step, points), templates = parts.part(), parts.templates()
    usable = usable_rows(parts.require_contour_steps(), table)
    found = parts.apply(table if usable.all() else table[usable], is_tracked=True)
    labels = fill_rows(found.labels.astype(int), usable)
    is_ok, names = labels >= 0, name_templates(model)
    if CORRECTED_TEMPLATE in table:
        chosen = _chosen_templates(table[CORRECTED_TEMPLATE], model)
        if n_lost := ((chosen >= 0) & ~is_ok & ~excluded_rows(table)).sum():
            notify(
                f"The corrections give a template to {counted(n_lost, 'token')} with no contour. "
                "A token with no contour can have no template."
            )
        labels = np.where(is_ok & (chosen >= 0), chosen, labels)
        table = table.drop(columns=CORRECTED_TEMPLATE)
    if isinstance(parts.last, SOMClusterer):
        codes = fill_rows(parts.last.positions_[labels[is_ok]], is_ok)
    else:
        codes = fill_rows(found.codes, usable) if found.has_code else np.empty((len(table), 0))
    distances = row_rmse(found.contours[:, points], templates[labels[usable], points])
    columns = {
        "status": row_statuses(parts.sources, table, is_ok),
        "template": labels,
        "template_name": object_array([*names, None])[labels],
        "distance": np.where(is_ok, fill_rows(distances, usable).round(4), np.nan),
    }
    if hasattr(parts.last, "predict_proba"):
        chances = np.take_along_axis(found.chances, labels[usable, None], axis=1)[:, 0]
        columns["confidence"] = fill_rows(chances, usable).round(4)
    columns |= {f"code{i}": code.round(5) + 0 for i, code in enumerate(codes.T)}
    columns |= described_columns(step, table)
    track_columns = [s.track_name for s in parts.sources if holds_tracks(table, s.track_name)]
    return add_columns(table.drop(columns=[PITCH, *track_columns]), columns)


def template_numbers(model: Any) -> dict[str, int]:
    """All that a correction may call each template. Its number serves if no name is a number."""
    numbers = {name: k for k, name in enumerate(name_templates(model))}
    if not any(map(str.isdecimal, numbers)):
        numbers |= {str(k): k for k in numbers.values()}
    return numbers | getattr(model, "former_templates_", {})


def inherit_templates(model: Any, labels: Ints, former: Any, former_labels: Ints) -> None:
    """Let a refitted model answer to the templates that were reviewed, going by their members.

    Each former template passes to the one that has most of its members, and one of the same shape
    comes first. That one also takes its name, if most of its own members come from there.
    """
    names, old_names = name_templates(model), name_templates(former)
    shared, is_ok = np.zeros((len(old_names), len(names))), np.minimum(labels, former_labels) >= 0
    np.add.at(shared, (former_labels[is_ok], labels[is_ok]), 1)
    is_alike = np.array([[shape_in(old) == shape_in(name) for name in names] for old in old_names])
    distances = euclidean_distances(*(ContourModel(m).templates() for m in (former, model)))
    heirs = np.lexsort([distances, -shared, ~(is_alike & (shared > 0))])[:, 0].tolist()
    model.former_templates_ = {name: heirs[k] for name, k in template_numbers(former).items()}
    model.template_names_ = [
        old_names[old]
        if heirs[old] == k and is_alike[old, k]
        else name + " (new)" * (name in old_names)
        for k, (name, old) in enumerate(zip(names, shared.argmax(axis=0), strict=True))
    ]


def _chosen_templates(cells: pd.Series, model: Any) -> Ints:
    """-1 where none is chosen."""
    numbers, names = template_numbers(model), name_templates(model)
    if unknown := [cell for cell in cells.dropna().unique() if cell not in numbers]:
        raise ValueError(
            f"The corrections name the template {listing(unknown)}, and these templates are "
            f"{listing(names)}. Use the options of the run that was reviewed, or mend the names."
        )
    return np.array([numbers.get(cell, -1) for cell in cells], int)


def template_table(
    model: Any, labelled: pd.DataFrame, chao: list[str] | None = None
) -> pd.DataFrame:
    """The rows of ``templates.csv``."""
    templates = ContourModel(model).templates()
    members = labelled[labelled["template"] >= 0].groupby("template")
    counts = members.size().reindex(range(len(templates)), fill_value=0)
    summary = {"name": name_templates(model), "count": counts, "share": counts / counts.sum()}
    summary |= {} if chao is None else {"chao": chao}
    summary["duration"] = members["voiced_duration"].median()
    summary |= {name: members[name].median() for name in ("level", "distance")}
    points = pd.DataFrame(templates).add_prefix("point")
    table = pd.DataFrame(summary, index=counts.index).join(points).round(4)
    return table.rename_axis("template").reset_index()
