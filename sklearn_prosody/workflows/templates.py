"""The ``templates`` command: from a corpus to templates, tables, a model and a report."""

from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import effective_n_jobs

from .._utils.forking import meanwhile
from .._utils.wording import listing
from ..corpus.corpus import Corpus
from ..editing.prepared import PreparedSegments
from ..editing.source import CorpusSource
from ..io.tables.writing import write_table
from ..metrics.model_parts import ContourModel
from ..neural.denoising import StackedDenoisingAutoencoder
from ..persistence import save_model
from ..plotting.style import FigureStyle
from ..report.review.page import check_review_column, write_review
from ..report.templates import prose
from ..report.templates.figures import FIGURES, check_panels
from ..report.templates.page import write_report
from ..segments.steps import find_steps
from ..templates.labelling import label_tracked, template_table, usable_rows
from ..templates.naming import name_templates
from ..templates.pipeline import TemplatePipeline
from ..templates.recipe import Recipe, check_choices, choose_recipe
from ..templates.run import TemplateRun
from ..templates.tones import chao_number, to_levels
from ..transformers.pitch import SwipePitch
from .loading import load_segments
from .output import PROBLEMS, output_folder
from .textgrids import textgrid_names, write_textgrids

FILES = (
    "segments.csv",
    "templates.csv",
    "tones.csv",
    "counts.csv",
    PROBLEMS.name,
    "model.npz",
    "report.html",
    "review.html",
    "templates.png",
)


def run_templates(
    source: CorpusSource,
    output: Path,
    pitch: SwipePitch,
    seed: int = 0,
    overwrite: bool = False,
    *,
    corrections: Path | None = None,
    refit: bool = False,
    landmarks: list[str] | None = None,
    style: FigureStyle | None = None,
    panels: str | None = None,
    review_by: str | None = None,
    **choices: Any,
) -> TemplateRun:
    check_choices(**choices)
    if refit and corrections is None:
        raise ValueError(
            "--refit fits the model to corrected tokens. Add --corrections, or drop --refit."
        )
    corpus = None if source.holds_contours() else source.corpus(output)
    names: list[str | Path] = [*FILES, *FIGURES, *(textgrid_names(corpus) if corpus else [])]
    inputs = source.inputs(corpus, corrections)
    with output_folder(output, "templates", names, inputs, overwrite) as folder:
        loaded = load_segments(
            source,
            corpus,
            pitch,
            corrections=corrections,
            reference=choices.get("reference", "mean"),
            gaps=choices.get("gaps", "auto"),
            landmarks=landmarks,
            keep_tiers=True,
        )
        check_panels(panels, loaded.table)
        check_review_column(review_by, loaded.as_read)
        choices |= {"gaps": loaded.gaps, "landmarks": landmarks}
        recipe, model = _fit(
            loaded.table if refit else loaded.uncorrected(), loaded.pitch, seed, choices
        )
        run = _labelled(loaded, recipe, model, seed, refit)
        with folder.staged() as staging:
            folder.write_problems(run.problems, staging)
            save_model(model, staging / "model.npz")
            rest = partial(_write_tokens, run, corpus, staging, review_by)
            with meanwhile(rest, effective_n_jobs(pitch.n_jobs)):
                write_table(run.templates, staging / "templates.csv")
                write_table(run.counts, staging / "counts.csv")
                if run.tones is not None:
                    write_table(run.tones, staging / "tones.csv")
                write_report(run, staging, style, panels)
        folder.remove_earlier_files()
    _summarise(run, output)
    return run


def _fit(
    table: pd.DataFrame, pitch: SwipePitch, seed: int, choices: dict[str, Any]
) -> tuple[Recipe, TemplatePipeline]:
    recipe = choose_recipe(table[table["pitch"].notna()], random_state=seed, **choices)
    model = recipe.pipeline(pitch, seed)
    networks = list(find_steps(model, StackedDenoisingAutoencoder))
    for network in networks:
        network.set_params(verbose=True)
    rows = table[usable_rows([recipe.contours()], table)]
    model.fit(rows, None if recipe.seeds is None else rows[recipe.seeds])
    for network in networks:
        network.set_params(verbose=False)
    return recipe, model


def _labelled(
    loaded: PreparedSegments, recipe: Recipe, model: TemplatePipeline, seed: int, refit: bool
) -> TemplateRun:
    table = loaded.corrected[loaded.is_selected].reset_index(drop=True)
    labelled = label_tracked(model, table)
    if loaded.corrections:
        model = _with_corrected_means(model, table, labelled)
    templates = template_table(model, labelled, None)
    if len(empty := templates["name"][templates["count"] == 0]) and not loaded.corrections:
        mend = "There are too few different contours. Choose a lower --k."
        if recipe.seeds:
            counts = table[recipe.seeds].value_counts()
            mend = (
                f"Check its seeds. The commonest label, {listing(counts.index[:1])}, is on "
                f"{counts.iloc[0]:,} of {len(table):,} rows. Leave the column empty in every row "
                "that is not a seed."
            )
        raise ValueError(f"No contour belongs to the template {listing(empty)}. {mend}")
    run = TemplateRun(loaded, table, recipe, model, labelled, templates, seed, refit)
    if not run.has_tones:
        return run
    chao = [chao_number(each) for each in to_levels(model.templates_)]
    return replace(run, templates=template_table(model, labelled, chao))


def _with_corrected_means(
    model: TemplatePipeline, table: pd.DataFrame, labelled: pd.DataFrame
) -> TemplatePipeline:
    """A copy to show, whose templates are the means of their members as those now are."""
    is_ok = labelled["template"] >= 0
    contours = pd.DataFrame(ContourModel(model).apply(table[is_ok], is_tracked=True).contours)
    means = contours.groupby(labelled["template"][is_ok].to_numpy()).mean()
    shown = copy(model)
    shown.template_names_ = name_templates(model)
    shown.templates_ = means.combine_first(pd.DataFrame(model.templates_)).to_numpy()
    return shown


def _write_tokens(
    run: TemplateRun, corpus: Corpus | None, folder: Path, review_by: str | None
) -> None:
    write_table(run.labelled, folder / "segments.csv")
    if corpus is not None:
        write_textgrids(corpus, run.loaded.contents, run.labelled, _tiers(run.labelled), folder)
    write_review(run, folder, review_by)


def _tiers(labelled: pd.DataFrame) -> dict[str, pd.Series]:
    return {
        "template": labelled["template"].astype(str).mask(labelled["template"] < 0, ""),
        "template name": labelled["template_name"].fillna(""),
    }


def _summarise(run: TemplateRun, output: Path) -> None:
    print(f"There are {prose.segments(run)}, and {run.is_ok.sum():,} have a contour.")
    print(run.verdict())
    print(f"Settings: {prose.settings(run)}")
    for row in run.templates.itertuples():
        chao = f" (Chao {row.chao})" if "chao" in run.templates else ""
        print(f"{row.template:4}  {row.share:4.0%}  {row.name}{chao}")
    for caution in prose.cautions(run):
        print(f"Note: {caution}")
    print(f"To hear and correct single tokens, open {output / 'review.html'}")
    print(f"Open {output / 'report.html'}")
