"""The ``templates`` workflow: from a corpus to templates, tables, a model and a report."""

from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import clone

from ..corpus.corpus import Corpus
from ..corpus.problems import Problem, problem_table, problems_of, require_some_read
from ..corpus.recording import RecordingContents
from ..corpus.source import CorpusSource
from ..features.swipe_pitch import SwipePitch
from ..io.table_output import write_table
from ..persistence import save_model
from ..report import prose
from ..report.figures import FIGURES
from ..report.page import write_report
from ..report.template_run import TemplateRun
from ..segments.speakers import with_speaker_f0
from ..templates.labelling import label_tracked, template_table, usable_rows
from ..templates.recipe import check_choices, choose_recipe
from .output import refuse_to_overwrite, replacing_earlier_run
from .textgrids import textgrid_names, write_textgrids

FILES = (
    "segments.csv",
    "templates.csv",
    "problems.csv",
    "model.npz",
    "report.html",
    "templates.png",
)


def run_templates(
    source: CorpusSource, output: Path, pitch: SwipePitch, seed: int = 0, **choices: Any
) -> TemplateRun:
    check_choices(**choices)
    corpus = None if source.holds_contours() else source.corpus()
    grids = textgrid_names(corpus) if corpus else {}
    names: list[str | Path] = [*FILES, *FIGURES, *grids.values()]
    refuse_to_overwrite(output, names, source.inputs(corpus))
    with replacing_earlier_run(output, names, source.inputs(corpus)) as folder:
        table, problems, found = (
            _read(corpus, pitch) if corpus else (source.contour_table(), [], {})
        )
        run = _fit(source, with_speaker_f0(table), problems, pitch, seed, choices)
        write_table(run.labelled, folder / "segments.csv")
        write_table(run.templates, folder / "templates.csv")
        write_table(problem_table(problems), folder / "problems.csv")
        if corpus is not None:
            run.model.segmentation_ = source.segmentation()  # for label to go by
            write_textgrids(grids, found, run.labelled, folder)
        save_model(run.model, folder / "model.npz")
        write_report(run, folder)
    _summarise(run, output)
    return run


def _read(
    corpus: Corpus, pitch: SwipePitch
) -> tuple[pd.DataFrame, list[Problem], dict[str, RecordingContents]]:
    results = list(corpus.read(pitch, must_track=True, keep_tiers=True))
    problems = list(problems_of(corpus.recordings, results))
    require_some_read(problems, len(results))
    corpus.warn_of_unused_tiers(results)
    table = corpus.assemble(range(len(results)), results)
    if table.empty:
        raise ValueError(
            "No segments were found. Check that the recordings hold voiced speech, and that the "
            "tier, if you named one, has labels."
        )
    return table, problems, dict(zip((r.audio for r in corpus.recordings), results, strict=True))


def _fit(
    source: CorpusSource,
    table: pd.DataFrame,
    problems: list[Problem],
    pitch: SwipePitch,
    seed: int,
    choices: dict[str, Any],
) -> TemplateRun:
    recipe = choose_recipe(table[table["pitch"].notna()], random_state=seed, **choices)
    model = recipe.pipeline(clone(pitch).set_params(n_jobs=None, verbose=False), seed)
    chatty = [step for _, step in model.steps[1:] if "verbose" in step.get_params()]
    for step in chatty:
        step.set_params(verbose=True)
    model.fit(table[usable_rows(model[1], table)])
    for step in chatty:
        step.set_params(verbose=False)
    labelled = label_tracked(model, table)
    return TemplateRun(
        source, table, recipe, model, labelled, template_table(model, labelled), problems, seed
    )


def _summarise(run: TemplateRun, output: Path) -> None:
    print(f"{prose.segments(run)}; {run.is_ok.sum():,} have a contour.")
    print(run.recipe.verdict())
    print(f"Settings: {prose.settings(run)}")
    for row in run.templates.itertuples():
        print(f"{row.template:4}  {row.share:4.0%}  {row.name}")
    for caution in prose.cautions(run):
        print(f"Note: {caution}")
    print(f"Open {output / 'report.html'}")
