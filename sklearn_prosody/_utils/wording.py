"""Values as text, for messages and names."""

import re
from collections.abc import Iterable
from typing import Any


def listing(items: Iterable[Any], limit: int = 12) -> str:
    """Quote the first few items, for a message."""
    quoted = [repr(item.item() if hasattr(item, "item") else item) for item in items]
    rest = f" and {len(quoted) - limit} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + rest


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (int(number) != 1)}"


def plain_text(value: Any) -> str:
    """One missing cell turns a column of 1 and 2 into 1.0 and 2.0, which mean the same."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", str(value))
