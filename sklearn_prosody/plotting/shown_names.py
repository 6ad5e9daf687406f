"""Names as figures and pages show them: replaced by the user's own, or shortened to fit."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

from .._utils.notices import notify
from .._utils.wording import listing, plain_text
from .style import FigureStyle, current_style, name_key

MAX_OWN_NAME = 200


def own_name(name: Any) -> str | None:
    """The user's own name for it, if there is one."""
    names: Any = current_style().names
    names.asked[text := name_key(name)] = None
    return shortened(names[text], MAX_OWN_NAME) if text in names else None


def renamed(name: Any, limit: int = 30) -> str:
    """The user's own name for it; or else its present name, shortened."""
    return all_renamed([name], limit)[0]


def all_renamed(names: Iterable[Any], limit: int = 30) -> list[str]:
    """The same for names that stand together, which stay different."""
    texts = [plain_text(name) for name in names]
    pairs = zip(map(own_name, texts), told_apart(texts, limit), strict=True)
    return [short if own is None else own for own, short in pairs]


def warn_of_unused_names(style: FigureStyle) -> None:
    names: Any = style.names
    if unused := [name for name in names if name not in names.asked]:
        notify(
            f"Nothing is called {listing(unused)}, so --rename left it. The names that were shown "
            f"are {listing(filter(None, names.asked), 30)}."
        )


def told_apart(names: Iterable[str], limit: int) -> list[str]:
    """Shorten each, but keep the place where it differs from any that it would then equal."""
    names, alike = list(names), defaultdict(list)
    for name in dict.fromkeys(names):
        alike[shortened(name, limit)].append(name)
    shown = {name: short for short, group in alike.items() for name in group}
    for short, group in alike.items():
        if len(group) > 1 and min(map(len, group)) > limit:
            columns = enumerate(zip_longest(*group))
            cut = max(
                1, next(place for place, letters in columns if len(set(letters)) > 1) - limit // 6
            )
            rests = told_apart((name[cut:] for name in group), limit)
            shown |= {
                name: f"{short[: limit // 2]}…{rest}"
                for name, rest in zip(group, rests, strict=True)
            }
    return [shown[name] for name in names]


def shortened(name: Any, limit: int = 30) -> str:
    """Cut in the middle, as names that are much alike mostly differ at an end."""
    # Control characters have no glyph, and an SVG that holds one does not open.
    text = re.sub("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", str(name))
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[-(limit // 2) :]}"
