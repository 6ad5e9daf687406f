"""Values as text, for messages and names."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any


def listing(items: Iterable[Any], limit: int = 12) -> str:
    """Quote the first few items, for a message."""
    return first_few(
        [repr(item.item() if hasattr(item, "item") else item) for item in items], limit
    )


def first_few(names: Sequence[str], limit: int) -> str:
    """Join the first few names, and say how many more there are."""
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def count_of_each(counts: Counter[str]) -> str:
    """Give the commonest first, as in "1,200 ok, 3 unvoiced"."""
    return ", ".join(f"{count:,} {name}" for name, count in counts.most_common())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (int(number) != 1)}"


def plain_text(value: Any) -> str:
    """One missing cell turns a column of 1 and 2 into 1.0 and 2.0, which mean the same."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", str(value))
