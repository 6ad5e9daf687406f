"""What every annotation format is read into."""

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
