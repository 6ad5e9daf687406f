"""What can be said of a comparison in words, on the screen and in its report."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context

from ... import __version__
from ..._utils.notices import counted, listing
from ...dsp.measures import measure_unit
from ...plotting.style import all_renamed, renamed
from ...segments.table import PITCH
from ...stats.conditions.comparison import CROSSED, RECORDING, Comparison
from ...stats.conditions.contrasts import BETWEEN, MIXED, WITHIN
from ...stats.conditions.design import ALPHA, ITEM, SPEAKER, TOKEN
from ..prose import (
    CENTERS,
    STRETCHES,
    alignment,
    choice_sentences,
    choosing_script,
    describe_table,
    reading_script,
    tracking,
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
WORKS = {
    "Camacho 2007": "Camacho, A. (2007). SWIPE: A sawtooth waveform inspired pitch estimator for "
    "speech and music. PhD thesis, University of Florida.",
    "Clark 1973": "Clark, H. H. (1973). The language-as-fixed-effect fallacy. Journal of Verbal "
    "Learning and Verbal Behavior, 12, 335–359.",
    "Worsley 1994": "Worsley, K. J. (1994). Local maxima and the expected Euler characteristic of "
    "excursion sets of χ², F and t fields. Advances in Applied Probability, 26, 13–42.",
}


def factor(found: Comparison) -> str:
    return " and ".join(renamed(name, 60) for name in found.question.by)


def value_unit(found: Comparison) -> str:
    if found.step.track_name != PITCH:
        return measure_unit(found.step.track_name)
    return "units of scaled F0" if found.step.is_scaled_ else "semitones"


def condition_names(found: Comparison) -> dict[Any, str]:
    return dict(zip(found.design.levels, all_renamed(found.design.levels, 40), strict=True))


def verdict(found: Comparison) -> str:
    lowest = found.differences.groupby(["a", "b"])["p"].min()
    n_tested, n_differ = int(lowest.count()), int((lowest < ALPHA).sum())
    if not n_tested:
        return "These data cannot tell whether the conditions differ."
    if n_differ == len(lowest):
        who = "The two conditions differ" if n_differ == 1 else "All pairs of conditions differ"
    elif n_differ:
        who = f"Of the {n_tested:,} pairs of conditions tested, {n_differ:,} differ"
        who += "s" * (n_differ == 1)
    else:
        reach = found.differences[["low", "high"]].abs().max(axis=None)
        why = f"these data allow a difference of up to {reach:,.1f} {value_unit(found)}"
        if reach > np.nanmax(found.contours) - np.nanmin(found.contours):
            why = "these data are too few to rule out even a very large difference"
        text = (
            "The contours were not found to differ at any point. That does not show that they are "
            f"alike, as {why}."
        )
        if (found.component_differences["p"] < ALPHA).any():
            text += " A separate test, of their principal components, did find a difference."
        return text
    return f"{who} somewhere in the contour. {scope(found)}"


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
    tested = found.differences.dropna(subset="p")
    is_between = tested["design"].isin([BETWEEN, MIXED]).any()
    if is_between and design.unit == SPEAKER and found.step.center in (SPEAKER, RECORDING):
        yield (
            f"Different {found.unit}s have different conditions, and each {found.unit}'s usual "
            "level was subtracted. So you cannot see whether one group is higher throughout. To "
            "see that, add --center none."
        )
    n_pairs = len(tested) // found.step.n_points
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
    """One row of differences as text, with three digits of the largest number."""
    values = row.difference, row.low, row.high
    decimals = int(np.clip(2 - np.floor(np.log10(np.abs(values).max() or 1)), 0, 8))
    difference, low, high = (f"{value:+,.{decimals}f}".replace("-", "−") for value in values)
    return {
        "pair": f"{names[row.a]} − {names[row.b]}",
        "difference": difference,
        "interval": f"{low} to {high}",
        "effect": "–" if np.isnan(row.effect_size) else f"{row.effect_size:+.1f}".replace("-", "−"),
        # Rounded down, as 0.0497 would otherwise read as no finding.
        "p": "< 0.001" if row.p < 0.001 else f"= {np.floor(1000 * row.p) / 1000:.3f}",
    }


def stretch_rows(found: Comparison, stretches: pd.DataFrame | None = None) -> list[dict[str, str]]:
    names, last = condition_names(found), found.step.n_points - 1
    rows = []
    for row in (found.stretches if stretches is None else stretches).itertuples():
        start, end, peak = (f"{point / last:.0%}" for point in (row.first, row.last, row.point))
        where = f"at {start}" if row.first == row.last else f"from {start} to {end}"
        rows.append(result_cells(row, names) | {"where": where, "peak": peak})
    return rows


def methods(found: Comparison) -> str:
    loaded = found.loaded
    sentences = [f"Using sklearn-prosody {__version__}, we analysed {describe_table(found.table)}."]
    sentences += tracking(found.table, loaded.source.settings)
    sentences += [*choice_sentences(loaded), *_contour_methods(found), *_test_methods(found)]
    if found.differences["p"].isna().all():
        return " ".join(sentences)
    sentences.append(
        f"Scores on the first {counted(len(found.components.names), 'principal component')} "
        "of the contours were compared by the same test, with Bonferroni's correction over "
        "components and pairs."
    )
    if (features := found.feature_differences) is not None:
        n_tested = features.loc[features["p"].notna(), "feature"].nunique()
        kind = "acoustic features" if found.measures.are_of_sound else "measures of the contours"
        sentences.append(
            f"We compared {n_tested} {kind} in the same way, as a separate family of tests."
        )
    return " ".join(sentences)


def _contour_methods(found: Comparison) -> Iterator[str]:
    step = found.step
    is_pitch, center = step.track_name == PITCH, step.center or "none"
    what = STRETCHES[step.gaps] if is_pitch else f"{step.track_name} track"
    if not is_pitch and step.gaps == "longest":
        what = f"longest unbroken stretch of {step.track_name}"
    unit = " on the table's own scale" if step.is_scaled_ else f" in {value_unit(found)}"
    text = f"Each segment's {what} was resampled to {step.n_points} points{unit}"
    if center != "none" or (is_pitch and not found.step.is_scaled_):
        text += f", {CENTERS[center].format(reference=step.reference)}"
    yield f"{text}."
    landmarks = [step.landmarks] if isinstance(step.landmarks, str) else step.landmarks
    yield from alignment(landmarks, SPEAKER if step.scale else "none")
    n_used, n_doubtful = len(found.design.rows), found.counts["doubtful"].sum()
    if n_left := len(found.table) - n_used:
        yield f"We left out {counted(n_left, 'segment')} that lacked a contour or a label."
    if n_doubtful and is_pitch:
        yield (
            f"Of the {n_used:,} contours, {n_doubtful:,} had signs of a tracking error, "
            "and were kept."
        )


def _test_methods(found: Comparison) -> Iterator[str]:
    design, unit = found.design, found.unit
    tested = found.differences.dropna(subset="p").drop_duplicates(["a", "b"])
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
    pairs = "in pairs" if len(design.levels) > 2 else "with each other"
    if found.question.reference is not None:
        pairs = f"with {listing(found.differences['b'][:1])}"
    if tested.empty:
        yield f"There were too few {unit}s or items to compare the conditions."
        return
    kinds = tested["design"].value_counts()
    tests = [
        TESTS[kind].format(unit=unit) + f" ({counted(n, 'pair')})" * (len(kinds) > 1)
        for kind, n in kinds.items()
    ]
    how = "by Welch's t test" if unit == TOKEN else "; or ".join(tests)
    yield (
        f"At each point, the {len(design.levels)} conditions of {listing(found.question.by)} were "
        f"compared {pairs}, {how}."
    )
    if design.unit == SPEAKER and design.items is not None:
        yield (
            f"The {design.n_items:,} items were taken as random too, by adding the variances by "
            f"{unit}s and by items (after Clark 1973)."
        )
    if (design.unit == SPEAKER and design.items is not None) or set(kinds.index) != {WITHIN}:
        yield "Satterthwaite's degrees of freedom were lowered where a variance was uncertain."
    yield (
        "The p values and 95% confidence bands were corrected for testing all points by random "
        "field theory (Worsley 1994), with an allowance for skew."
    )
    if len(tested) > 1:
        yield f"They were also corrected for the {len(tested):,} pairs by Bonferroni's method."


def references(text: str) -> list[str]:
    """The works that this text cites."""
    return [work for cited, work in WORKS.items() if cited in text]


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
        step = repr(found.step)
    return "\n".join(
        [
            *reading_script(found.loaded),
            *choosing_script(found.loaded),
            f"step = sp.{step}",
            "contours = step.fit_transform(segments)",
            "condition = " + f" + {CROSSED!r} + ".join(columns),
            f"differences = sp.compare_contours(contours, condition, {options})",
        ]
    )
