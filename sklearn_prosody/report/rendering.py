"""From a template that extends ``base.html`` to a page that works offline."""

import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from ..io.files import write_text
from ..plotting.shown_names import shortened

MAX_TEXT = 400


def write_page(template: str, path: Path, **values: Any) -> None:
    """All values are escaped. The filter ``short`` bounds a user's text, and so the page's size."""
    pages = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["short"] = lambda text, limit=MAX_TEXT: shortened(text, limit)
    pages.filters["breakable"] = _breakable
    write_text(path, pages.get_template(template).render(**values))


def _breakable(name: str) -> Markup:
    """A line may break after a path's separators, and so seldom has to in a word."""
    return Markup("<wbr>").join(re.split(r"(?<=[/_])(?=\w)", name))
