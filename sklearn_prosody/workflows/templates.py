"""The ``templates`` command: from a corpus to templates, tables, a model and a report.

``demo`` does the same on synthetic speech.
"""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.metrics import adjusted_rand_score

from .._utils.notices import collecting, listing
from ..datasets.language import TEMPLATES
from ..datasets.synthetic_corpus import write_corpus
from ..editing.corrections import CORRECTED_TEMPLATE
from ..editing.source import CorpusSource, PreparedSegments
from ..editing.statuses import usable_rows
from ..io.tables.writing import write_table
from ..metrics.model_parts import ContourModel
from ..neural.denoising import StackedDenoisingAutoencoder
from ..persistence import save_model
from ..plotting.style import FigureStyle
from ..report.prose import describe_table
from ..report.rendering import Report
from ..report.review.page import check_review_column, write_review
from ..report.templates import prose
from ..report.templates.page import FIGURES, check_panels, write_report
from ..segments.steps import find_steps
from ..templates.labelling import inherit_templates, label_tracked, template_table
from ..templates.naming import chao_number, name_templates, to_levels
from ..templates.pipeline import TemplatePipeline
from ..templates.recipe import Recipe, check_choices, choose_recipe
from ..templates.run import TemplateRun
from ..transformers.pitch import SwipePitch
from .loading import ContourChoices, load_segments
from .run import Run
from .textgrids import textgrid_names, write_textgrids

TABLES = ("segments.csv", "templates.csv", "tones.csv", "counts.csv")
FILES = (*TABLES, "model.npz", "report.html", "review.html", "templates.png")
GRID_FOLDER, DEMO_MARK = "textgrids", "synthetic.txt"


def run_templates(
    run: Run,
    source: CorpusSource,
    choices: dict[str, Any],
    seed: int = 0,
    *,
    corrections: list[Path] | None = None,
    refit: bool = False,
    landmarks: list[str] | None = None,
    style: FigureStyle | None = None,
    panels: str | None = None,
    review_by: str | None = None,
    sound: bool = True,
) -> TemplateRun:
    """``choices`` are arguments of ``choose_recipe``."""
    check_choices(**choices)
    if refit and not corrections:
        raise ValueError(
            "--refit fits the model to corrected tokens. Add --corrections, or drop --refit."
        )
    corpus = None if source.holds_contours() else source.corpus(run.output)
    grids = textgrid_names(corpus, GRID_FOLDER) if corpus else []
    staging = run.claim("templates", [*FILES, *FIGURES, *grids], source.inputs(corpus, corrections))
    wanted = {name: choices[name] for name in choices.keys() & {"gaps", "reference"}}
    contours = ContourChoices(landmarks=landmarks, **wanted)
    loaded = load_segments(run, source, corpus, corrections, contours, has_templates=True)
    check_panels(panels, loaded.table)
    check_review_column(review_by, loaded.as_read)
    choices = choices | {"gaps": loaded.gaps, "landmarks": landmarks}
    fit = partial(_fit, SwipePitch.from_settings(source.settings), seed, choices)
    recipe, model = fit(loaded.table if refit else loaded.uncorrected())
    if refit and recipe.seeds is None:  # seeds name their templates themselves
        with collecting():  # the fit above has told what still holds
            former, rows = fit(loaded.uncorrected())[1], loaded.table
            rows = rows.drop(columns=CORRECTED_TEMPLATE, errors="ignore")
            new, old = (label_tracked(m, rows)["template"].to_numpy() for m in (model, former))
        inherit_templates(model, new, former, old)
    found = _labelled(loaded, recipe, model, seed, refit)
    save_model(model, staging / "model.npz")
    tables = {"templates": found.templates, "counts": found.counts, "tones": found.tones}
    for name, table in {"segments": found.labelled, **tables}.items():
        if table is not None:
            write_table(table, staging / f"{name}.csv")
    if corpus is not None:
        contents, tiers = dict(enumerate(loaded.contents)), _tiers(found.labelled)
        write_textgrids(
            corpus, contents, found.labelled, tiers, staging / GRID_FOLDER, "Writing TextGrids"
        )
    write_review(found, staging, review_by, sound)
    write_report(found, Report(staging, loaded, style or FigureStyle(), sound, run.notices), panels)
    return found


def run_demo(run: Run) -> str:
    """Plant templates in synthetic speech, and find them again."""
    corpus = run.output / "corpus"
    if corpus.exists() and any(corpus.iterdir()) and not (corpus / DEMO_MARK).exists():
        raise ValueError(
            f"{corpus} is there already, and is not the demo's. Give -o another folder."
        )
    print(f"Synthesising speech in {corpus}. Its templates are: {', '.join(TEMPLATES)}.")
    staged = write_corpus(
        run.claim("demo", [], [], "never") / "corpus", tiers=("words", "phones", "planted")
    )
    (staged / DEMO_MARK).write_text("Synthetic speech, made by: sklearn-prosody demo\n")
    run.folder.publish()
    found = run_templates(run, CorpusSource(corpus / "syllables.csv"), {})
    agreement = adjusted_rand_score(found.labelled["planted"], found.labelled["template"])
    planted = (
        f"Agreement with the planted templates: ARI {agreement:.2f} (0 is chance, 1 is perfect)."
    )
    return "\n".join([*summary(found, run.output), planted])


def _fit(
    pitch: SwipePitch, seed: int, choices: dict[str, Any], table: pd.DataFrame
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
    chao = [chao_number(each) for each in to_levels(model.templates_, templates["count"])]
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


def _tiers(labelled: pd.DataFrame) -> dict[str, pd.Series]:
    return {
        "template": labelled["template"].astype(str).mask(labelled["template"] < 0, ""),
        "template name": labelled["template_name"].fillna(""),
    }


def summary(run: TemplateRun, output: Path) -> Iterator[str]:
    yield f"There are {describe_table(run.table)}, and {run.is_ok.sum():,} have a contour."
    yield run.verdict()
    yield f"Settings: {prose.settings(run)}"
    for row in run.templates.itertuples():
        chao = f" (Chao {row.chao})" if "chao" in run.templates else ""
        yield f"{row.template:4}  {row.share:4.0%}  {row.name}{chao}"
    for caution in prose.cautions(run):
        yield f"Note: {caution}"
    yield f"To hear and correct single tokens, open {output / 'review.html'}"
    yield f"Open {output / 'report.html'}"
