"""What can be said of a comparison in words, on the screen and in its report."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context

from ..._utils.notices import counted, listing
from ...plotting.style import all_renamed, renamed
from ...segments.table import PITCH
from ...stats.conditions.comparison import CROSSED, RECORDING, Comparison
from ...stats.conditions.contrasts import BETWEEN, MIXED, WITHIN
from ...stats.conditions.design import ALPHA, ITEM, SPEAKER, TOKEN
from ..examples import MAX_NAME
from ..prose import (
    choosing_script,
    contour_methods,
    reading_script,
    value_unit,
)

TESTS = {
    WITHIN: "within {unit}s, by a paired t test",
    BETWEEN: "between {unit}s, by Welch's t test",
    MIXED: "partly within and partly between {unit}s, by a t test that combines the two",
}
ITEM_NAMES = ("item", "text", "sentence", "stimulus", "prompt")
# Above this share of doubtful contours, a condition's mean may owe something to the tracker.
MAX_DOUBTFUL = 0.25
FEW_DF = 7
OF_SYLLABLES = ("phones", "tier", "detected")


def factor(found: Comparison) -> str:
    return " and ".join(renamed(name, 60) for name in found.question.by)


def condition_names(found: Comparison) -> dict[Any, str]:
    return dict(zip(found.design.levels, all_renamed(found.design.levels, MAX_NAME), strict=True))


def verdict(found: Comparison) -> str:
    lowest = found.pairs["p"]
    n_tested, n_differ = int(lowest.count()), int((lowest < ALPHA).sum())
    rest = f" {counted(len(lowest) - n_tested, 'pair')} could not be tested." * lowest.hasnans
    if not n_tested:
        return "Not tested: these data cannot tell whether the conditions differ."
    if n_differ == len(lowest):
        who = "The two conditions differ" if n_differ == 1 else "All pairs of conditions differ"
        if n_differ > 1 and found.question.reference is not None:
            who = f"Each other condition differs from {listing(found.pairs['b'][:1])}"
    elif n_differ:
        who = f"Of the {n_tested:,} pairs of conditions tested, {n_differ:,} differ"
        who += "s" * (n_differ == 1)
    else:
        reach = found.differences[["low", "high"]].abs().max(axis=None)
        why = f"these data allow a difference of up to {reach:,.1f} {value_unit(found.step)}"
        if reach > np.nanmax(found.contours) - np.nanmin(found.contours):
            why = "these data are too few to rule out even a very large difference"
        text = (
            "The contours were not found to differ at any point. That does not show that they are "
            f"alike, as {why}."
        )
        if (found.component_differences["p"] < ALPHA).any():
            text += " A separate test, of their principal components, did find a difference."
        return text + rest
    return f"{who} somewhere in the contour.{rest} {scope(found)}"


def scope(found: Comparison) -> str:
    """For whom, and for what, a difference holds."""
    design = found.design
    if design.unit != SPEAKER:
        return "The result holds for this speaker only."
    who = f"The result should hold for other {found.unit}s like these {len(design.speaker_names):,}"
    if design.items is None:
        return f"{who}, if they have the same words or sentences."
    return f"{who}, and for other words or sentences like these {design.n_items:,}."


def cautions(found: Comparison) -> Iterator[str]:
    """What may make the result mean less than it seems to."""
    table, question, design = found.table, found.question, found.design
    for caution in design.cautions(found.differences):
        yield caution.replace(f"{design.unit}s", f"{found.unit}s")
    if found.speaker_column == RECORDING:
        yield (
            "No speakers are named, so each recording was counted as one speaker. If some people "
            "have several recordings, the p values are too small. Say who speaks with --speaker "
            "or --metadata."
        )
    if (
        question.item is None
        and (name := next((n for n in ITEM_NAMES if n in table and n not in question.by), None))
        and 1 < table[name].nunique() < len(table)
    ):
        yield (
            f"The column {name!r} seems to name {table[name].nunique():,} sentences or words. To "
            f"test whether the result holds for other ones too, add --item {name}."
        )
    source = found.loaded.source
    is_cut = not (source.unit or source.tier) and table["origin"].isin(OF_SYLLABLES).any()
    if is_cut and (found.condition.groupby(table[RECORDING]).nunique() <= 1).all():
        yield (
            "Each recording has one condition, and these are the contours of its syllables. To "
            "compare the tunes of longer stretches, add --unit phrase or --unit file."
        )
    tested = found.pairs.dropna(subset="p")
    is_between = tested["design"].isin([BETWEEN, MIXED]).any()
    if is_between and design.unit == SPEAKER and found.step.center in (SPEAKER, RECORDING):
        yield (
            f"Different {found.unit}s have different conditions, and each {found.unit}'s usual "
            "level was subtracted. So you cannot see whether one group is higher throughout. To "
            "see that, add --center none."
        )
    n_pairs = len(tested)
    if question.reference is None and n_pairs > 3 and tested["df"].median() < FEW_DF:
        yield (
            f"There are few {found.unit}s for testing {n_pairs:,} pairs of conditions, so a true "
            "difference is easily missed. If one condition is your baseline, name it with "
            "--reference. Fewer pairs are then tested, and the bands are narrower."
        )
    counts = found.counts
    shaky = counts["condition"][counts["doubtful"] > MAX_DOUBTFUL * counts["tokens"]]
    if len(shaky) and found.step.track_name == PITCH:
        yield (
            f"Over a quarter of the contours of {listing(shaky, 5)} may hold a tracking error. "
            'To see whether that matters, run again with --where "not doubtful".'
        )


def result_cells(row: Any, names: dict[Any, str]) -> dict[str, str]:
    """One result as text, with three digits of the largest number, and no false 0."""
    values = row.difference, row.low, row.high
    decimals = int(np.clip(2 - np.floor(np.log10(np.abs(values).max() or 1)), 0, 8))
    decimals += sum(0 < np.abs(values).min() < 0.5 / 10 ** (decimals + n) for n in range(3))
    difference, low, high = (f"{value:+,.{decimals}f}".replace("-", "−") for value in values)
    return {
        "pair": f"{names[row.a]} − {names[row.b]}",
        "difference": difference,
        "interval": f"{low} to {high}",
        "effect": "–" if np.isnan(row.effect_size) else f"{row.effect_size:+.1f}".replace("-", "−"),
        "p": p_text(row.p),
    }


def p_text(p: float) -> str:
    """Three decimals, or more where those would make a finding read as none."""
    decimals = next(n for n in count(3) if (round(p, n) < ALPHA) == (p < ALPHA))
    return "< 0.001" if p < 0.001 else f"= {p:.{decimals}f}"


def stretch_rows(found: Comparison, stretches: pd.DataFrame) -> list[dict[str, str]]:
    names, last = condition_names(found), found.step.n_points - 1
    rows = []
    for row in stretches.itertuples():
        start, end, peak = (f"{point / last:.0%}" for point in (row.first, row.last, row.point))
        where = f"at {start}" if row.first == row.last else f"from {start} to {end}"
        rows.append(result_cells(row, names) | {"where": where, "peak": peak})
    return rows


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
    if found.component_differences["p"].notna().any():
        sentences.append(
            f"Scores on the first {counted(len(found.components.names), 'principal component')} "
            "of the contours were compared by the same test, with Bonferroni's correction over "
            "components and pairs."
        )
    features = found.feature_differences
    if features is not None and (n_tested := features.dropna(subset="p")["feature"].nunique()):
        kind = "acoustic features" if found.measures.are_of_sound else "measures of the contours"
        sentences.append(
            f"We compared {n_tested} {kind} in the same way, as a separate family of tests."
        )
    return " ".join(sentences)


def needed_units(found: Comparison) -> str:
    """What a pair that was not tested has too few of."""
    has_items = found.design.unit == SPEAKER and found.design.items is not None
    return f"{found.unit}s" + " or items" * has_items


def _test_methods(found: Comparison) -> Iterator[str]:
    design, unit = found.design, found.unit
    tested, lacking = found.pairs.dropna(subset="p"), needed_units(found)
    if design.unit != SPEAKER:
        yield f"All tokens were of one speaker, so the {unit} was the unit of analysis."
        if design.unit == ITEM:
            yield f"Contours were averaged for each {unit} and condition."
    else:
        first = f"each item ({found.item_column!r}), and then for " * (design.items is not None)
        yield (
            f"Within each condition, contours were averaged for {first}each {unit}, so that the "
            f"{unit} was the unit of analysis."
        )
    if tested.empty:
        yield f"There were too few {lacking} to compare the conditions."
        return
    n_compared, pairs = len({*tested["a"], *tested["b"]}), "in pairs"
    if found.question.reference is not None:
        n_compared, pairs = len(tested), f"with {listing(tested['b'][:1])}"
    elif len(tested) == 1:
        pairs = "with each other"
    kinds = tested["design"].value_counts()
    tests = [
        TESTS[kind].format(unit=unit) + f" ({counted(n, 'pair')})" * (len(kinds) > 1)
        for kind, n in kinds.items()
    ]
    how = "by Welch's t test" if unit == TOKEN else "; or ".join(tests)
    yield (
        f"At each point, {counted(n_compared, 'condition')} of {listing(found.question.by)} "
        f"{'were' if n_compared > 1 else 'was'} compared {pairs}, {how}."
    )
    if n_untested := len(found.pairs) - len(tested):
        yield f"There were too few {lacking} to test {counted(n_untested, 'further pair')}."
    paired = found.differences.query(f"design == {WITHIN!r} and p == p")["n_a"]
    if design.unit == SPEAKER and (paired < len(design.speaker_names)).any():
        sizes = " to ".join(f"{n:,}" for n in sorted({paired.min(), paired.max()}))
        yield f"A paired test took only the {unit}s who had both its conditions, who were {sizes}."
    # An item that only one speaker says is a part of that speaker's own variance.
    said_by = pd.Series(design.speakers).groupby(design.items) if design.items is not None else None
    if is_crossed := said_by is not None and said_by.nunique().max() > 1:
        yield (
            f"The {design.n_items:,} items were taken as random too, by adding the variances by "
            f"{unit}s and by items (after Clark 1973)."
        )
    if is_crossed or set(kinds.index) != {WITHIN}:
        yield "Satterthwaite's degrees of freedom were lowered where a variance was uncertain."
    yield (
        "The p values and 95% confidence bands were corrected for testing all points by random "
        "field theory (Worsley 1994), with an allowance for skew."
    )
    if len(tested) > 1:
        yield f"They were also corrected for the {len(tested):,} pairs by Bonferroni's method."


def script(found: Comparison) -> str:
    """Python that gives the same differences."""
    columns = [f"segments[{name!r}]" for name in found.question.by]
    if len(columns) > 1:
        columns = [f"{each}.convert_dtypes().astype('string')" for each in columns]
    speaker = found.speaker_column and f"segments[{found.speaker_column!r}]"
    options = f"speaker={speaker}"
    if found.item_column:
        options += f", item=segments[{found.item_column!r}]"
    if found.question.reference is not None:
        options += f", reference={found.question.reference!r}"
    with config_context(print_changed_only=True):
        step, step_marks = repr(found.step), found.step.landmark_names
    return "\n".join(
        [
            *reading_script(found.loaded),
            *choosing_script(found.loaded),
            f"step = sp.{step}",
            *[f"segments = segments.dropna(subset={step_marks!r})"] * bool(step_marks),
            "contours = step.fit_transform(segments)",
            *['contours[step.voiceless_points(segments)] = float("nan")'] * bool(step_marks),
            "condition = " + f" + {CROSSED!r} + ".join(columns),
            f"differences = sp.compare_contours(contours, condition, {options})",
        ]
    )
