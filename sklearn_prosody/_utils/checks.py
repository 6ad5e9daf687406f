"""Checks of parameters, with errors that say what would work."""

import importlib
import math
from collections.abc import Collection
from numbers import Integral, Real
from types import ModuleType
from typing import Any

from .notices import listing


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
