"""What the user is told: notices, which are values, and the wording of messages.

All code says what it has noticed with :func:`notify`. That gives a warning, unless someone is
listening: a job hands its notices back with its result, and a command also keeps them for
``problems.csv`` and its report.
"""

import inspect
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

MAX_NAMED = 10


class Notice(NamedTuple):
    """One that is about a file or a recording is a row of ``problems.csv``."""

    audio: str  # what it is about, or "" if that is the call as a whole
    cause: str
    is_failure: bool = False  # whether the file or the row is left out for a fault
    kind: str = ""  # notices of one kind are told together, though their causes differ


def sentences(notices: Iterable[Notice]) -> Iterator[str]:
    """One message for each cause or kind, which names the files."""
    groups = defaultdict(list)
    for notice in dict.fromkeys(notices):
        groups[notice.kind or notice.cause].append(notice)
    for first, *others in groups.values():
        names = [each.audio for each in others]
        if first.audio not in first.cause:
            yield f"{first_few([first.audio, *names], MAX_NAMED)}: {first.cause}"
        elif others and first.kind:
            yield f"{first.cause} Other files like it: {len(names):,} ({first_few(names, 3)})."
        else:
            yield first.cause


def warn_of(notices: Iterable[Notice]) -> None:
    """The warnings point at the user's own line."""
    frame, level, package = inspect.currentframe(), 1, __name__.partition(".")[0]
    while frame and frame.f_globals.get("__name__", "").startswith((f"{package}.", "contextlib")):
        frame, level = frame.f_back, level + 1
    for message in sentences(notices):
        warnings.warn(message, stacklevel=level)


_listener: ContextVar[Callable[[list[Notice]], None]] = ContextVar("listener", default=warn_of)


def notify(cause: str, audio: str = "", *, is_failure: bool = False, kind: str = "") -> None:
    tell([Notice(audio, cause, is_failure, kind)])


def tell(notices: list[Notice]) -> None:
    if notices:
        _listener.get()(notices)


@contextmanager
def listening(listener: Callable[[list[Notice]], None]) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def collecting() -> Iterator[list[Notice]]:
    """Lend a list that gets the block's notices. They go no further, unless they are told."""
    notices: list[Notice] = []
    with listening(notices.extend):
        yield notices


@contextmanager
def gathering() -> Iterator[None]:
    """Tell the block's notices together at its end, also after an error that they may explain."""
    try:
        with collecting() as notices:
            yield
    finally:
        tell(notices)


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
