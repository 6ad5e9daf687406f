"""Categories that speakers say in different ways: finding them, and knowing them in any voice."""

from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import by_blocks
from .._utils.types import Floats, Ints, Mask
from ..transformers.class_labels import as_codes
from .t_mixture import Mixture, first_labels, fit_mixture, mixture_of

# A variant is one way of saying a category, and needs this many rows. Up to so many speakers get
# a variant of their own. If the speakers are not named, up to so many variants are sought instead.
VARIANT_ROWS, NAMED_VARIANTS, FOUND_VARIANTS = 25, 16, 3
# The mixture is fitted to so many principal components of so many rows, from so many starts.
N_AXES, MAX_ROWS, N_STARTS = 5, 5_000, 8


def find_categories(
    points: Floats,
    n_categories: int,
    speakers: Ints | None,
    n_starts: int,
    random: np.random.RandomState,
) -> Ints:
    """The labels of the likeliest mixture of several starts."""
    starts = (first_labels(points, n_categories, random) for _ in range(n_starts))
    fits = (fit_mixture(points, labels, speakers) for labels in starts)
    return max(fits, key=lambda fit: fit.log_likelihood).labels


def model_variants(
    points: Floats, labels: Ints, speakers: Ints | None, random: np.random.RandomState
) -> tuple[Mixture, Ints]:
    """A mixture with several parts to a category, and each part's category.

    It needs no speaker's name to label a point, and so serves new speakers too.
    """
    variants = np.zeros(len(points), int)
    for category in np.unique(labels):
        rows = np.flatnonzero(labels == category)
        if speakers is not None:
            sizes = np.bincount(speakers[rows])
            named = np.argsort(-sizes, kind="stable")[:NAMED_VARIANTS]
            has_own = np.isin(speakers[rows], named[sizes[named] >= VARIANT_ROWS])
            variants[rows] = np.where(has_own, speakers[rows] + 1, 0)
        elif (n_found := min(FOUND_VARIANTS, len(rows) // (2 * VARIANT_ROWS))) > 1:
            variants[rows] = first_labels(points[rows], n_found, random)
    pairs, parts = np.unique(np.c_[labels, variants], axis=0, return_inverse=True)
    if speakers is None and variants.any():
        return fit_mixture(points, parts.ravel()).mixture, pairs[:, 0]
    return mixture_of(points, parts.ravel()), pairs[:, 0]


def category_chances(
    mixture: Mixture, categories: Ints, n_categories: int, points: Floats
) -> Floats:
    """Each point's probability of each category, summed over the category's variants."""
    owners = np.eye(n_categories)[categories]
    return by_blocks(lambda block: mixture.weigh(block)[0] @ owners, points)


def speaker_numbers(speakers: Any, usable: Mask) -> Ints | None:
    """Number the speakers of the usable rows; None unless there are several."""
    if speakers is None:
        return None
    numbers = pd.factorize(as_codes("speakers", speakers, len(usable))[usable])[0]
    return numbers if numbers.any() else None
