"""A comparison's methods paragraph, and the Python that repeats it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn import config_context

from ..._utils.notices import counted, listing
from ...segments.table import PITCH
from ...stats.conditions.comparison import Comparison
from ...stats.conditions.design import SPEAKER, TOKEN
from ...stats.conditions.pairs import BETWEEN, MIXED, WITHIN
from ...stats.conditions.question import CROSSED, Labels
from ...stats.conditions.terms import Variable
from ...stats.conditions.tidy import PANEL, THESE_ITEMS, summarised
from ..prose import choosing_script, contour_methods, reading_script
from .prose import item_notes

DESIGNS = {WITHIN: "within", BETWEEN: "between", MIXED: "partly within and partly between"}
USUAL_TESTS = {WITHIN: "the paired t test", BETWEEN: "Welch's t test"}


def methods(found: Comparison) -> str:
    step, n_doubtful = found.step, found.counts["doubtful"].sum()
    sentences = list(contour_methods(found.loaded, step, found.table, found.tokens["status"]))
    if np.isnan(found.design.X[found.design.rows]).any():
        sentences.append(
            "A part with no voice was left out of the means and the tests at its points."
        )
    if n_doubtful and step.track_name == PITCH:
        sentences.append(
            f"Of the {len(found.design.rows):,} contours, {n_doubtful:,} had signs of a tracking "
            "error, and were kept."
        )
    sentences += _test_methods(found)
    if found.of_components.tests[0]["p"].notna().any():
        sentences.append(
            f"Scores on the first {counted(len(found.components.names), 'principal component')} "
            "of the contours were tested in the same way, with Bonferroni's correction over the "
            "components."
        )
    features = found.of_features
    if features and (n_tested := features.tests[0].dropna(subset="p")["feature"].nunique()):
        kind = "acoustic features" if found.measures.are_of_sound else "measures of the contours"
        sentences.append(f"So were {n_tested} {kind}, as a separate family of tests.")
        if "h1_h2" in found.measures.about.index:
            sentences.append("H1–H2 was not corrected for the formants.")
    return " ".join(sentences)


def _test_methods(found: Comparison) -> Iterator[str]:
    design, unit, labels = found.design, found.unit, found.labels
    if design.unit != SPEAKER:
        yield f"All tokens were of one speaker, so the {unit} was the unit of analysis."
    if not (notes := item_notes(found)):
        yield f"There were too few {unit}s to compare the conditions."
        return
    _, effects, differences = found.of_contours
    families = []
    if labels.panel:
        yield f"Each value of {labels.panel.name!r} was analysed by itself."
        families.append(f"the {len(found.panels(design)):,} panels")
    if effects is not None:
        yield from _effect_methods(labels)
        if effects.groupby("term")["coefficient"].nunique().max() > 1:
            families.append("the coefficients of each term")
    if differences is not None:
        yield from _pair_methods(found, pairs := summarised(differences))
        if (n_pairs := pairs["p"].count()) > 1:
            families.append("the pairs in each panel" if labels.panel else f"the {n_pairs:,} pairs")
    yield from _fit_methods(found, "" in notes)
    if differences is not None and not design.has_shared_items and not labels.covariates:
        kinds = set(pairs.dropna(subset="p")["design"])
        if usual := [name for kind, name in USUAL_TESTS.items() if kind in kinds]:
            yield f"With no missing cells, that gives the statistic of {' or of '.join(usual)}."
    if THESE_ITEMS in notes:
        which = "some effects" if "" in notes else "the effects"
        yield f"The items were too few to test {which} across them."
    yield (
        "The p values and 95% confidence bands were corrected for testing all points by random "
        "field theory (Worsley 1994), with an allowance for skew."
    )
    if families:
        yield f"They were also corrected for {', and for '.join(families)} by Bonferroni's method."


def _fit_methods(found: Comparison, is_across_items: bool) -> Iterator[str]:
    design, unit = found.design, found.unit
    small = "corrections for small samples (after Bell and McCaffrey 2002)"
    if design.unit == TOKEN:
        yield "The fit was by least squares."
        yield f"Standard errors allowed for unequal variances, with {small}."
        return
    items = f" and for each of the {design.n_items:,} items ({found.item_column!r})"
    yield (
        f"The fit was by generalised least squares, with a random intercept for each {unit}"
        f"{items * design.has_shared_items}. Each {unit} had the same weight in each condition."
    )
    by_items = " and by item (after Clark 1973)" * (design.has_shared_items and is_across_items)
    yield (
        f"Standard errors were clustered by {unit}{by_items}, which allows for random slopes, with "
        f"{small}."
    )


def _effect_methods(labels: Labels) -> Iterator[str]:
    names = listing(each.name for each in labels.by)
    names += " and their interaction" * (len(labels.by) > 1)
    if labels.covariates:
        names += f", with {listing(each.name for each in labels.covariates)} held constant"
    yield f"At each point, the contours were regressed on {names}."
    if labels.terms[1:]:
        yield "A main effect was an average over the other factors, at the mean of any number."


def _pair_methods(found: Comparison, pairs: pd.DataFrame) -> Iterator[str]:
    tested = pairs.dropna(subset="p")
    if len(tested):
        n_compared, how = len({*tested["a"], *tested["b"]}), "in pairs"
        if found.question.reference is not None:
            n_compared, how = tested["a"].nunique(), f"with {listing(tested['b'].unique())}"
            if tested["b"].nunique() > 1:
                how = f"with the like condition that has {found.question.reference!r}"
        elif len(tested) == 1:
            how = "with each other"
        kinds = tested["design"].value_counts()
        designs = [
            f"{DESIGNS[kind]} {found.unit}s" + f" ({counted(n, 'pair')})" * (len(kinds) > 1)
            for kind, n in kinds.items()
        ]
        columns = listing(each.name for each in found.labels.by)
        yield (
            f"At each point, {counted(n_compared, 'condition')} of {columns} "
            f"{'were' if n_compared > 1 else 'was'} compared {how}, {' or '.join(designs)}."
        )
    if n_untested := len(pairs) - len(tested):
        yield f"There were too few {found.unit}s to test {counted(n_untested, 'pair')}."


def script(found: Comparison) -> str:
    """Python that gives the same effects; and the same differences, where one call does."""
    labels, step = found.labels, found.step
    with config_context(print_changed_only=True):
        lines = [
            *reading_script(found.loaded),
            *choosing_script(found.loaded),
            f"step = sp.{step!r}",
        ]
    if step.landmarks:
        lines.append(f"segments = segments.dropna(subset={step.landmark_names!r})")
    lines.append("contours = step.fit_transform(segments)")
    if step.landmarks or step.window:
        lines.append('contours[step.voiceless_points(segments)] = float("nan")')
    if found.question.lacks_duration(found.table):
        lines.append(
            'segments = segments.assign(duration=sp.describe_segments(segments)["duration"])'
        )
    if labels.panel is None:
        return "\n".join(
            [*lines, *(f"{name} = {call}" for name, call in _calls(found, "segments", "contours"))]
        )
    calls = list(_calls(found, "rows", "contours[own]"))
    lines.append(
        "# The report also corrects for the number of panels, so its p values are about that"
    )
    lines.append("# many times larger, and its bands are wider.")
    lines += [f"{name} = {{}}" for name, _ in calls]
    titles = set(found.of_contours.tests[-1][PANEL])
    tested = [
        level for level in labels.panel.levels.tolist() if labels.panel_title(level) in titles
    ]
    lines.append(f"for panel in {tested!r}:")
    lines.append(f"    rows = segments[own := segments[{labels.panel.name!r}].isin([panel])]")
    return "\n".join([*lines, *(f"    {name}[panel] = {call}" for name, call in calls)])


def _calls(found: Comparison, rows: str, contours: str) -> Iterator[tuple[str, str]]:
    labels, references = found.labels, found.question.references(found.labels.by)
    options = f"speaker={found.speaker_column and f'{rows}[{found.speaker_column!r}]'}"
    if found.item_column:
        options += f", item={rows}[{found.item_column!r}]"
    if found.of_contours.effects is not None:
        names = [[_in_formula(each) for each in own] for own in (labels.by, labels.covariates)]
        formula = " + ".join([" * ".join(names[0]), *names[1]])
        more = f", reference={references!r}" * bool(references)
        yield "effects", f"sp.regress_contours({contours}, {rows}, {formula!r}, {options}{more})"
    if labels.numbers or labels.covariates or 0 < len(references) < len(labels.by):
        return
    columns = [f"{rows}[{each.name!r}]" for each in labels.by]
    condition = columns[0]
    if columns[1:]:
        texts = f" + {CROSSED!r} + ".join(
            f"{each}.convert_dtypes().astype('string')" for each in columns
        )
        condition = (
            f"({texts}).astype('category').cat.set_categories({found.design.levels.tolist()!r})"
        )
    more = f", reference={found.pairs[0][1]!r}" * bool(references)
    yield "differences", f"sp.compare_contours({contours}, {condition}, {options}{more})"


def _in_formula(variable: Variable) -> str:
    name = variable.name if variable.name.isidentifier() else f"`{variable.name}`"
    is_numeric = pd.api.types.is_any_real_numeric_dtype(variable.levels)
    return f"C({name})" if variable.is_factor and is_numeric else name
