"""Checks of parameters, with errors that say what would work."""

import importlib
import math
import re
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from types import ModuleType
from typing import Any


def listing(items: Iterable[Any], limit: int = 12) -> str:
    """Quote the first few items, for a message."""
    quoted = [repr(item.item() if hasattr(item, "item") else item) for item in items]
    rest = f" and {len(quoted) - limit} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + rest


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (int(number) != 1)}"


def check_option(name: str, value: Any, options: Collection[str | None]) -> None:
    if not isinstance(value, str | None) or value not in options:
        raise ValueError(f"{name} must be one of {listing(options)}; got {value!r}.")


def check_integer(name: str, value: Any, low: int, high: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be a whole number {_span(low, high)}; got {value!r}.")


def check_number(name: str, value: Any, low: float, high: float = math.inf, unit: str = "") -> None:
    is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not is_number or not low <= value <= high:
        unit = f" {unit}" if unit else ""
        raise ValueError(f"{name} must be a number {_span(low, high)}{unit}; got {value!r}.")


def _span(low: float, high: float) -> str:
    return f"of at least {low:g}" if math.isinf(high) else f"from {low:,g} to {high:,.10g}"


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs {module}, which did not import ({error}). In the sklearn-prosody "
            f'folder, run: pip install ".[{extra}]"'
        ) from error


def plain_text(value: Any) -> str:
    """One missing cell turns a column of 1 and 2 into 1.0 and 2.0, which mean the same."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", str(value))
