"""What can be said of a comparison in words, on the screen and in its report."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from ..._utils.notices import counted, listing
from ...plotting.condition_curves import result_titles
from ...plotting.style import all_renamed, renamed
from ...segments.table import PITCH
from ...stats.conditions.comparison import Comparison
from ...stats.conditions.design import SPEAKER
from ...stats.conditions.pairs import BETWEEN, MIXED
from ...stats.conditions.question import RECORDING
from ...stats.conditions.tidy import ALPHA, THESE_ITEMS, result_value, summarised
from ..examples import MAX_NAME
from ..prose import value_unit

ITEM_NAMES = ("item", "text", "sentence", "stimulus", "prompt")
# Above this share of doubtful contours, a condition's mean may owe something to the tracker.
MAX_DOUBTFUL = 0.25
FEW_DF = 7
OF_SYLLABLES = ("phones", "tier", "detected")


def factor(found: Comparison) -> str:
    return " and ".join(renamed(each.name, 60) for each in found.labels.by)


def condition_names(found: Comparison) -> dict[Any, str]:
    return dict(zip(found.design.levels, all_renamed(found.design.levels, MAX_NAME), strict=True))


def verdict(found: Comparison) -> str:
    _, effects, differences = found.of_contours
    sentences = [] if effects is None else list(_of_effects(found, effects))
    sentences += [] if differences is None else list(_of_pairs(found, differences))
    if any((table["p"] < ALPHA).any() for table in found.of_contours.tests):
        sentences.append(scope(found))
    elif any((table["p"] < ALPHA).any() for table in found.of_components.tests):
        sentences.append("A separate test, of their principal components, did find a difference.")
    return " ".join(sentences)


def _of_effects(found: Comparison, effects: pd.DataFrame) -> Iterator[str]:
    lowest = effects.groupby("term", sort=False)["p"].min()
    where = " in some panel" * (found.labels.panel is not None)
    for is_meant, last, text in (
        (lowest < ALPHA, " and ", f"The contour depends{where} on {{}}."),
        (
            lowest >= ALPHA,
            " or ",
            "No effect was found of {}, which does not show that there is none.",
        ),
        (lowest.isna(), " or ", "These data allow no test of {}."),
    ):
        if names := [term_title(term) for term in lowest.index[is_meant]]:
            yield text.format(last.join(filter(None, [", ".join(names[:-1]), names[-1]])))


def term_title(term: str) -> str:
    names = [renamed(name, 60) for name in term.split(":")]
    return f"the interaction of {' and '.join(names)}" if names[1:] else names[0]


def _of_pairs(found: Comparison, differences: pd.DataFrame) -> Iterator[str]:
    pairs = summarised(differences)
    lowest, seconds = pairs["p"], pairs["b"].unique()
    n_tested, n_differ = int(lowest.count()), int((lowest < ALPHA).sum())
    if not n_tested:
        yield "Not tested: these data cannot tell whether the conditions differ."
        return
    if n_differ == len(lowest):
        who = "The two conditions differ" if n_differ == 1 else "All pairs of conditions differ"
        if n_differ > 1 and found.question.reference is not None:
            other = listing(seconds) if len(seconds) == 1 else "its reference"
            who = f"Each other condition differs from {other}"
        yield f"{who} somewhere in the contour."
    elif n_differ:
        who = f"Of the {n_tested:,} pairs of conditions tested, {n_differ:,}"
        yield f"{who} {'differs' if n_differ == 1 else 'differ'} somewhere in the contour."
    else:
        reach = differences[["low", "high"]].abs().max(axis=None)
        why = f"these data allow a difference of up to {reach:,.1f} {value_unit(found.step)}"
        if reach > np.nanmax(found.contours) - np.nanmin(found.contours):
            why = "these data are too few to rule out even a very large difference"
        yield (
            "No two conditions were found to differ at any point. That does not show that they are "
            f"alike, as {why}."
        )
    if lowest.hasnans:
        yield f"{counted(len(lowest) - n_tested, 'pair')} could not be tested."


def item_notes(found: Comparison) -> set[str]:
    """Of the points that were tested: "" if across items too, or if there are none."""
    return {note for table in found.of_contours.tests for note in table.dropna(subset="p")["note"]}


def scope(found: Comparison) -> str:
    """For whom, and for what, a difference holds."""
    design, notes = found.design, item_notes(found)
    if design.unit != SPEAKER:
        return "The result holds for this speaker only."
    who = f"The result should hold for other {found.unit}s like these {len(design.speaker_names):,}"
    if design.items is None or notes == {THESE_ITEMS}:
        return f"{who}, if they have the same words or sentences."
    but = ", except where a note says otherwise" * (THESE_ITEMS in notes)
    return f"{who}, and for other words or sentences like these {design.n_items:,}{but}."


def cautions(found: Comparison) -> Iterator[str]:
    """What may make the result mean less than it seems to."""
    table, question, design = found.table, found.question, found.design
    for caution in dict.fromkeys(design.cautions(*found.of_contours.tests)):
        yield caution.replace(f"{design.unit}s", f"{found.unit}s")
    panels = found.panels(design)
    if lacking := [
        f"{k}: {n}" for k, own in panels.items() for n in design.levels.difference(own.levels)
    ]:
        yield f"Some panels lack a condition, which is not compared there: {listing(lacking, 5)}."
    if found.speaker_column == RECORDING:
        yield (
            "No speakers are named, so each recording was counted as one speaker. If some people "
            "have several recordings, the p values are too small. Say who speaks with --speaker "
            "or --metadata."
        )
    asked = [name for _, name in question.columns()]
    if (
        question.item is None
        and (name := next((n for n in ITEM_NAMES if n in table and n not in asked), None))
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
    tested = summarised(found.of_contours.tests[-1]).dropna(subset="p")
    is_between = "design" in tested and tested["design"].isin([BETWEEN, MIXED]).any()
    for each in found.labels.by:  # a fact about the speaker, such as age
        values = pd.Series(design.variables[each].values.ravel())
        is_between |= len(tested) > 0 and values.groupby(design.speakers).nunique().max() == 1
    if is_between and design.unit == SPEAKER and found.step.center in (SPEAKER, RECORDING):
        yield (
            f"Different {found.unit}s are compared, and each {found.unit}'s usual level was "
            "subtracted. So you cannot see whether some are higher throughout. To see that, add "
            "--center none."
        )
    n_pairs = len(tested) * ("a" in tested)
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


def result_rows(results: pd.DataFrame) -> list[dict[str, Any]]:
    """Each result as text, with three digits of its largest number, and no false 0."""
    rows, titles = [], result_titles(results, MAX_NAME)
    for row, value, title in zip(results.itertuples(), result_value(results), titles, strict=True):
        values = value, row.low, row.high
        decimals = int(np.clip(2 - np.floor(np.log10(np.abs(values).max() or 1)), 0, 8))
        decimals += sum(0 < np.abs(values).min() < 0.5 / 10 ** (decimals + n) for n in range(3))
        difference, low, high = (f"{each:+,.{decimals}f}".replace("-", "−") for each in values)
        size = getattr(row, "effect_size", np.nan)
        rows.append(
            {
                "row": row,
                "pair": title,
                "difference": difference,
                "interval": f"{low} to {high}",
                "effect": "–" if np.isnan(size) else f"{size:+.1f}".replace("-", "−"),
                "p": p_text(row.p),
            }
        )
    return rows


def p_text(p: float) -> str:
    """Three decimals, or more where those would make a finding read as none."""
    decimals = next(n for n in count(3) if (round(p, n) < ALPHA) == (p < ALPHA))
    return "< 0.001" if p < 0.001 else f"= {p:.{decimals}f}"


def stretch_rows(found: Comparison, stretches: pd.DataFrame) -> list[dict[str, Any]]:
    places = [f"{share:.0%}" for share in np.linspace(0, 1, found.step.n_points)]
    if found.step.window:
        places = [f"{ms + 0:.0f} ms".replace("-", "−") for ms in found.step.milliseconds.round()]
    rows = result_rows(stretches)
    for cells in rows:
        row = cells["row"]
        start, end, cells["peak"] = (places[point] for point in (row.first, row.last, row.point))
        cells["where"] = f"at {start}" if row.first == row.last else f"from {start} to {end}"
    return rows
