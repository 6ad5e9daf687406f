"""Praat TextGrids: long, short, chronological and binary in; long UTF-8 out."""

from collections.abc import Iterator, Sequence

from ..._utils.types import FilePath
from ..files import write_text
from .praat import TextValues, Values, damaged, open_praat
from .tiers import Interval, Tier


def read_textgrid(path: FilePath) -> list[Tier]:
    values = open_praat(path, "TextGrid")
    values.number(), values.number()  # each tier has its own time domain
    if isinstance(values, TextValues) and values.is_chronological:
        return _read_chronological(values)
    tiers = []
    for _ in range(values.count() if values.exists() else 0):
        tier = _read_tier_head(values)
        tier.intervals.extend(_read_interval(values, tier) for _ in range(values.count()))
        tiers.append(tier)
    if isinstance(values, TextValues) and not values.at_end():
        raise damaged(path, "it holds more tiers or intervals than its sizes say")
    return tiers


def _read_chronological(values: TextValues) -> list[Tier]:
    tiers = [_read_tier_head(values) for _ in range(values.count())]
    while not values.at_end():
        number = values.count()
        if not 1 <= number <= len(tiers):
            raise damaged(values.path, f"it refers to tier {number} of {len(tiers)}")
        tiers[number - 1].intervals.append(_read_interval(values, tiers[number - 1]))
    return tiers


def _read_tier_head(values: Values) -> Tier:
    kind = values.text(size=1)
    if kind not in ("IntervalTier", "TextTier"):
        raise damaged(values.path, f"it has a tier of the unknown class {kind[:40]!r}")
    return Tier(values.text(), [], kind == "TextTier", (values.number(), values.number()))


def _read_interval(values: Values, tier: Tier) -> Interval:
    start = values.number()
    end = start if tier.is_point else values.number()
    if end < start:
        raise damaged(values.path, f"on tier {tier.name!r} an interval runs from {start} to {end}")
    return Interval(start, end, values.text())


def write_textgrid(
    path: FilePath, tiers: Sequence[Tier], duration: float, start: float = 0.0
) -> None:
    """Write tiers whose intervals do not overlap, with empty intervals in their gaps."""
    times = [time for tier in tiers for i in tier.intervals for time in i[:2]]
    times += [start, duration, *(time for tier in tiers for time in tier.span or ())]
    span = (min(times), max(times))
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *_span_lines(span, "")]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, tier in enumerate(tiers, 1):
        lines += [f"    item [{number}]:", *_tier_lines(tier, tier.span or span)]
    write_text(path, "\n".join(lines) + "\n")


def _tier_lines(tier: Tier, span: tuple[float, float]) -> Iterator[str]:
    kind, item = ("TextTier", "points") if tier.is_point else ("IntervalTier", "intervals")
    intervals = tier.intervals if tier.is_point else list(_without_gaps(tier.intervals, span))
    indent, deeper = " " * 8, " " * 12
    yield f'{indent}class = "{kind}"\n{indent}name = {_quote(tier.name)}'
    yield from _span_lines(span, indent)
    yield f"{indent}{item}: size = {len(intervals)}"
    for number, (start, end, label) in enumerate(intervals, 1):
        yield f"{indent}{item} [{number}]:"
        if tier.is_point:
            yield f"{deeper}number = {float(start)}\n{deeper}mark = {_quote(label)}"
        else:
            yield from _span_lines((start, end), deeper)
            yield f"{deeper}text = {_quote(label)}"


def _without_gaps(intervals: list[Interval], span: tuple[float, float]) -> Iterator[Interval]:
    reached = span[0]
    for interval in intervals:
        if interval.start > reached:
            yield Interval(reached, interval.start, "")
        yield interval
        reached = interval.end
    if reached < span[1]:
        yield Interval(reached, span[1], "")


def _span_lines(span: tuple[float, float], indent: str) -> list[str]:
    return [f"{indent}xmin = {float(span[0])}", f"{indent}xmax = {float(span[1])}"]


def _quote(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
