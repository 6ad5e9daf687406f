"""What every annotation format is read into, and written from."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Interval(NamedTuple):
    """Seconds and a label; a point has ``start == end``."""

    start: float
    end: float
    label: str


@dataclass(frozen=True)
class Tier:
    name: str
    intervals: list[Interval]
    is_point: bool = False
    span: tuple[float, float] | None = None  # the time domain, where the format has one

    def labelled(self) -> list[Interval]:
        return [interval for interval in self.intervals if interval.label.strip()]


def append_lanes(tiers: list[Tier], tier: Tier, reserved: Collection[str] = ()) -> None:
    """A TextGrid tier cannot hold overlaps, or points among intervals: those get further tiers."""
    spans = sorted(interval for interval in tier.intervals if interval.end > interval.start)
    points = sorted(interval for interval in tier.intervals if interval.end == interval.start)
    lanes = [(lane, False) for lane in _lanes(spans)] + [(lane, True) for lane in _lanes(points)]
    for lane, is_point in lanes or [([], False)]:
        taken, name, number = {*reserved, *(other.name for other in tiers)}, tier.name, 1
        while name in taken:
            number += 1
            name = f"{tier.name} {number}"
        tiers.append(Tier(name, lane, is_point))


def _lanes(intervals: Sequence[Interval]) -> Iterator[list[Interval]]:
    while intervals:
        lane, rest = [intervals[0]], []
        for interval in intervals[1:]:
            fits = interval.start >= lane[-1].end - 1e-6 and interval.end > lane[-1].end
            if fits:
                lane.append(interval._replace(start=max(interval.start, lane[-1].end)))
            else:
                rest.append(interval)
        yield lane
        intervals = rest
