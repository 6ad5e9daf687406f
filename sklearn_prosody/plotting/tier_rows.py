"""Annotation tiers as rows under a recording, with each label fitted into its interval."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unicodedata import east_asian_width

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.text import Text

from ..io.annotations.tiers import Interval, Tier, append_lanes
from .layout import em, lay_out
from .lettering import literal
from .style import GREY, all_renamed, shortened

# Lengths are in heights of the font.
ROW_HEIGHT, MAX_LABEL_HEIGHT, PADDING, POINT_MARK = 1.9, 7.0, 0.25, 0.35
SMALL, TINY, MAX_LINES, MAX_LETTERS = 0.8, 0.62, 7, 400
# Closer than this, boundaries would only make a black bar.
LEAST_MEAN_INTERVAL = 0.2


class _Place(NamedTuple):
    """A label, the time that it belongs at, and the stretch that it may fill."""

    label: str
    time: float
    left: float
    right: float
    is_scrap: bool  # the edge of the figure leaves little of it


def in_view(tiers: Sequence[Tier], start: float, end: float) -> list[Tier]:
    """What lies in the stretch, with overlaps moved to rows of their own."""
    rows: list[Tier] = []
    for tier in tiers:
        seen = [
            each
            for each in tier.intervals
            if (each.start < end and each.end > start) or start <= each.start == each.end <= end
        ]
        append_lanes(rows, Tier(tier.name, seen))
    return rows


def wanted_width(tiers: Sequence[Tier], start: float, end: float) -> float:
    """That at which nearly every label has room to stand upright."""
    rooms = [
        [p.right - p.left for p in _places(tier, start, end) if not p.is_scrap] for tier in tiers
    ]
    least = min((np.percentile(each, 3) for each in rooms if each), default=end - start)
    return (SMALL + PADDING) * (end - start) / least


def name_rows(ax: Axes, tiers: Sequence[Tier], middles: Sequence[float]) -> None:
    ax.set_yticks(middles, all_renamed((tier.name for tier in tiers), 16), size="small")
    ax.tick_params(axis="y", length=0)
    for text in ax.get_yticklabels():
        literal(text)


def draw_rows(ax: Axes, tiers: Sequence[Tier], may_grow: bool) -> tuple[float, int]:
    """Return the height that the rows need, and how many labels found no room."""
    name_rows(ax, tiers, range(len(tiers)))  # the names take their room from the labels
    lay_out(ax.figure)
    pixels = em() * ax.figure.dpi
    (start, end), top, middles, n_lost = ax.get_xlim(), 0.0, [], 0
    scale = ax.bbox.width / pixels / (end - start)
    tallest = MAX_LABEL_HEIGHT if may_grow else ax.bbox.height / pixels / len(tiers) - PADDING
    for tier in tiers:
        fitted = [(p, _fitted(ax, p, scale, tallest)) for p in _places(tier, start, end)]
        lost = [place.time for place, text in fitted if text is None and not place.is_scrap]
        texts = [text for _, text in fitted if text is not None]
        margin = 2 * POINT_MARK * tier.is_point + 2 * PADDING
        needed = (text.get_window_extent().height / pixels + margin for text in texts if may_grow)
        height = max([ROW_HEIGHT, *needed])
        # A tier has one size, but for the few that must be tiny.
        size = max(SMALL * rcParams["font.size"], min(map(Text.get_fontsize, texts), default=0))
        for text in texts:
            text.set(y=top + height / 2, fontsize=min(size, text.get_fontsize()))
        _draw_marks(ax, tier, top, top + height, (end - start) * scale)
        middles.append(top + height / 2)
        n_lost += len(lost)
        if 0 < len(lost) * LEAST_MEAN_INTERVAL < (end - start) * scale:
            # Or the interval would pass for an empty one.
            ax.plot(lost, np.full(len(lost), middles[-1]), "o", color=GREY, ms=1.5, mew=0)
        top += height
    name_rows(ax, tiers, middles)
    ax.set_ylim(top, 0)
    return top, n_lost


def _places(tier: Tier, start: float, end: float) -> Iterator[_Place]:
    labelled = tier.labelled()
    times = [-np.inf, *(each.start for each in labelled), np.inf]
    for before, (left, right, label), after in zip(times, labelled, times[2:], strict=False):
        time = (max(left, start) + min(right, end)) / 2
        seen = min(right, end) - max(left, start)
        is_scrap = seen < min(right - left, (end - start) / 20)
        if tier.is_point:
            left, right = (before + time) / 2, (time + after) / 2
        # A line break is kept, and other white space becomes a blank.
        lines = "\n".join(" ".join(line.split()) for line in label.strip().splitlines())
        yield _Place(
            shortened(lines, MAX_LETTERS), time, max(left, start), min(right, end), is_scrap
        )


def _fitted(ax: Axes, place: _Place, scale: float, tallest: float) -> Text | None:
    """The first way of setting it that fits: level, smaller, on several lines, or upright."""
    if (width := (place.right - place.left) * scale) < TINY / 2:
        return None
    label, flat = place.label, " ".join(place.label.split())
    text = literal(ax.text(0, 0, label, ha="center", va="center", clip_on=True, linespacing=1.1))
    text.set_in_layout(False)
    widths = (-(-len(flat) // n) + slack for n in range(2, MAX_LINES + 1) for slack in (0, 3))
    # Chinese and Japanese may break anywhere, and a word in letters may not.
    breaks = len(flat) > 4 and any(east_asian_width(letter) == "W" for letter in flat)
    wrapped = dict.fromkeys(textwrap.fill(flat, n, break_long_words=breaks) for n in widths)
    level = [(label, 1.0, 0), *((each, SMALL, 0) for each in (label, *wrapped) if each)]
    for content, size, angle in [*level, (flat, SMALL, 90), (label, TINY, 0), (flat, TINY, 90)]:
        text.set(text=content, fontsize=size * rcParams["font.size"], rotation=angle)
        wide, high = np.divide(text.get_window_extent().size, em() * ax.figure.dpi)
        wide += PADDING * size**2 * (not angle)  # an upright line's box has blank room of its own
        if wide <= width and high <= tallest:
            if not angle and "\n" not in content:  # so that "p" does not lift its word
                text.set_verticalalignment("center_baseline")
            half = wide / scale / 2
            text.set_x(np.clip(place.time, place.left + half, place.right - half))
            return text
    text.remove()
    return None


def boundaries(intervals: Sequence[Interval]) -> np.ndarray:
    return np.unique([each[:2] for each in intervals])


def _draw_marks(ax: Axes, tier: Tier, top: float, bottom: float, width: float) -> None:
    ax.axhline(bottom, color="black", linewidth=0.5)
    times = boundaries(tier.intervals)
    if len(times) * LEAST_MEAN_INTERVAL > width:
        # Then it shows where there are labels at all.
        spans = [(each.start, each.end - each.start) for each in tier.labelled()]
        ax.broken_barh(spans, (top + 0.5, bottom - top - 1), color=GREY, lw=0.2, rasterized=True)
    elif tier.is_point:
        for ends in (top, top + POINT_MARK), (bottom - POINT_MARK, bottom):
            ax.vlines(times, *ends, color="black", linewidth=0.9)
    else:
        ax.vlines(times, top, bottom, color="black", linewidth=0.6)
