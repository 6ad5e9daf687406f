"""The one style of progress bar."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress_bar(
    title: str | None, total: int, unit: str, items: Iterable[Any] | None = None
) -> tqdm:
    """Hidden if ``title`` is None. Into a log, it writes seldom."""
    interval = 0.1 if title is None or sys.stderr.isatty() else 30
    return tqdm(
        items, title, total, disable=title is None, unit=unit, mininterval=interval, maxinterval=30
    )
