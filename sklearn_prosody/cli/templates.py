"""The ``templates`` command: from a corpus to templates, tables, a model and a report."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from .._utils.checks import listing
from .._utils.parallel import map_jobs
from ..corpus.corpus import Corpus, warn_of_contents
from ..corpus.problems import Problem, attempt, problems_of, require_some_read
from ..corpus.source import CorpusSource
from ..features.swipe_pitch import SwipePitch
from ..io.table_output import write_table
from ..neural.denoising import StackedDenoisingAutoencoder
from ..persistence import save_model
from ..report import prose
from ..report.figures import FIGURES
from ..report.page import write_report
from ..report.template_run import TemplateRun
from ..segments.speakers import SpeakerReferences
from ..segments.steps import find_steps
from ..segments.table import SEGMENTATION
from ..templates.labelling import label_tracked, template_table, usable_rows
from ..templates.recipe import check_choices, choose_recipe
from ..templates.tones import chao_number, to_levels
from .messages import describe_corpus
from .output import output_folder
from .textgrids import textgrid_names, write_textgrids

FILES = (
    "segments.csv",
    "templates.csv",
    "tones.csv",
    "counts.csv",
    "problems.csv",
    "model.npz",
    "report.html",
    "templates.png",
)


def run_templates(
    source: CorpusSource,
    output: Path,
    pitch: SwipePitch,
    seed: int = 0,
    overwrite: bool = False,
    **choices: Any,
) -> TemplateRun:
    check_choices(**choices)
    corpus = None if source.holds_contours() else source.corpus(output)
    grids = textgrid_names(corpus) if corpus else []
    names: list[str | Path] = [*FILES, *FIGURES, *grids]
    with output_folder(output, "templates", names, source.inputs(corpus), overwrite) as folder:
        table, problems, found = (
            _read(corpus, pitch) if corpus else (source.contour_table(), [], [])
        )
        run = _fit(source, table, problems, pitch, seed, choices)
        with folder.staged() as staging:
            write_table(run.labelled, staging / "segments.csv")
            write_table(run.templates, staging / "templates.csv")
            write_table(run.counts, staging / "counts.csv")
            if run.tones is not None:
                write_table(run.tones, staging / "tones.csv")
            folder.write_problems(problems, staging)
            if corpus is not None:
                write_textgrids(corpus, found, run.labelled, staging)
            save_model(run.model, staging / "model.npz")
            write_report(run, staging)
        folder.remove_earlier_files()
    _summarise(run, output)
    return run


def _read(corpus: Corpus, pitch: SwipePitch) -> tuple[pd.DataFrame, list[Problem], list[Any]]:
    print(describe_corpus(corpus))
    job = partial(attempt, corpus.reader(pitch, measures=(), must_track=True, keep_tiers=True))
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


def _fit(
    source: CorpusSource,
    table: pd.DataFrame,
    problems: list[Problem],
    pitch: SwipePitch,
    seed: int,
    choices: dict[str, Any],
) -> TemplateRun:
    table = SpeakerReferences(choices.get("reference", "mean")).resolve(table)
    recipe = choose_recipe(table[table["pitch"].notna()], random_state=seed, **choices)
    pitch = SwipePitch.from_settings(pitch.settings)
    model = recipe.pipeline(pitch, seed)
    networks = list(find_steps(model, StackedDenoisingAutoencoder))
    for network in networks:
        network.set_params(verbose=True)
    rows = table[usable_rows([recipe.contours()], table)]
    model.fit(rows, None if recipe.seeds is None else rows[recipe.seeds])
    for network in networks:
        network.set_params(verbose=False)
    labelled = label_tracked(model, table)
    templates = template_table(model, labelled, None)
    if len(empty := templates["name"][templates["count"] == 0]):
        mend = "Too few contours differ: lower --k."
        if recipe.seeds:
            counts = table[recipe.seeds].value_counts()
            mend = (
                f"Check its seeds. The commonest label, {listing(counts.index[:1])}, is on "
                f"{counts.iloc[0]:,} of {len(table):,} rows; a row that is no seed must be empty."
            )
        raise ValueError(f"No contour is of template {listing(empty)}. {mend}")
    run = TemplateRun(source, table, recipe, model, pitch, labelled, templates, problems, seed)
    if not run.has_tones:
        return run
    chao = [chao_number(each) for each in to_levels(model.templates_)]
    return replace(run, templates=template_table(model, labelled, chao))


def _summarise(run: TemplateRun, output: Path) -> None:
    print(f"{prose.segments(run)}; {run.is_ok.sum():,} have a contour.")
    print(run.verdict())
    print(f"Settings: {prose.settings(run)}")
    for row in run.templates.itertuples():
        chao = f" (Chao {row.chao})" if "chao" in run.templates else ""
        print(f"{row.template:4}  {row.share:4.0%}  {row.name}{chao}")
    for caution in prose.cautions(run):
        print(f"Note: {caution}")
    print(f"Open {output / 'report.html'}")
