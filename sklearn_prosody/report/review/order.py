"""Which tokens most need a listener, and in what order."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import euclidean_distances

from ..._utils.arrays import object_array
from ..._utils.types import Floats, Ints, Mask
from ..._utils.wording import plain_text
from ...editing.correction_file import KEEP

BLOCK_ROWS = 10_000


@dataclass(frozen=True)
class TokenList:
    """A list on the page: its rows in the whole run, in order, and its share of the page."""

    title: str
    rows: Ints
    weight: float
    column: str | None = None  # whose labels the templates disagree with


def margins(contours: Floats, templates: Floats, labels: Ints) -> Floats:
    """How much nearer each contour is to its own template than to any other.

    It is 1 on the template, 0 halfway to another, and below 0 where another is nearer.
    """
    found, rows = np.full(len(labels), np.nan), np.flatnonzero(labels >= 0)
    for first in range(0, len(rows), BLOCK_ROWS):
        block = rows[first : first + BLOCK_ROWS]
        distances = euclidean_distances(contours[block], templates)
        places = np.arange(len(block)), labels[block]
        own, distances[places] = distances[places], np.inf
        other = distances.min(axis=1)
        found[block] = 2 * (1 - own / np.maximum(own + other, 1e-12)) - 1
    return found


def label_texts(column: pd.Series) -> pd.Series:
    codes, values = pd.factorize(column)
    return pd.Series(object_array([*map(plain_text, values), ""])[codes], column.index, object)


def disagreeing(labels: pd.Series, labelled: pd.DataFrame, is_seeds: bool) -> Mask:
    """Mark the tokens whose label and template do not usually go together.

    They do if either is the commonest among the other's tokens. So a label may have two templates,
    and a template two labels. Templates from seeds have their labels' names.
    """
    pairs = pd.DataFrame({"label": label_texts(labels), "template": labelled["template"]})
    is_known = (pairs["label"] != "") & (pairs["template"] >= 0)
    if is_seeds:
        return (is_known & (pairs["label"] != labelled["template_name"])).to_numpy()
    pairs["count"] = is_known.groupby([pairs["label"], pairs["template"]]).transform("sum")
    most = [pairs.groupby(name)["count"].transform("max") for name in ("label", "template")]
    return (is_known & (pairs["count"] < most[0]) & (pairs["count"] < most[1])).to_numpy()


def make_views(
    labelled: pd.DataFrame, margin: Floats, clashes: dict[str, Mask], chosen: str | None
) -> list[TokenList]:
    """The first has every token. Of the ``clashes``, the ``chosen`` column gets most room."""
    confidence = labelled["confidence"].to_numpy() if "confidence" in labelled else margin
    order = np.lexsort([margin, confidence])  # NaN, for no contour, comes last
    has_contour = (labelled["template"] >= 0).to_numpy()
    furthest = np.argsort(-labelled["distance"].to_numpy(), kind="stable")[: has_contour.sum()]
    views = [TokenList("All, least certain first", order, 1)]
    for name, mask in clashes.items():
        weight = 1 if name == chosen else 0.05
        views.append(TokenList(f"Template disagrees with {name}", order[mask[order]], weight, name))
    return [
        *views,
        TokenList("Doubtful pitch", furthest[labelled["doubtful"].to_numpy()[furthest]], 0.5),
        TokenList("Furthest from their template", furthest, 0.25),
        TokenList("No contour", np.flatnonzero(~has_contour), 0.05),
    ]


def by_need(views: list[TokenList], actions: np.ndarray) -> Ints:
    """Every row, taking from the heads of the views in turn.

    Rows that already have ``actions`` come last, but for a share that shows what was corrected.
    """
    turns = np.full(len(actions), np.inf)
    queues = [(view.rows[actions[view.rows] == ""], view.weight) for view in views]
    for rows, weight in [*queues, (np.flatnonzero((actions != "") & (actions != KEEP)), 0.25)]:
        turns[rows] = np.minimum(turns[rows], np.arange(1, len(rows) + 1) / weight)
    return np.argsort(turns, kind="stable")
