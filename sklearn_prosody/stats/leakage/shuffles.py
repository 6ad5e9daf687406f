"""The ways in which a nuisance could have fallen on the same speakers by chance."""

from collections import defaultdict

import numpy as np
import pandas as pd

from ..._utils.types import Ints


def shuffled_classes(
    classes: Ints, owners: Ints, strata: Ints, n_shuffles: int, random: np.random.RandomState
) -> Ints:
    """Deal the cells' classes out again; a cell is the rows of one class in one group.

    Groups whose cells lie in the same strata exchange their classes, and so do the cells within a
    group. A class never leaves its stratum.

    Returns the distinct deals, of shape (n_deals, n_cells), with the true one first. Where few are
    possible, that is all of them.
    """
    by_make = defaultdict(list)
    order = np.lexsort((strata, owners))
    for cells in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
        by_make[tuple(strata[cells])].append(cells)
    deals = np.tile(classes, (n_shuffles + 1, 1))
    for make, members in by_make.items():
        cells = np.array(members)
        dealt = classes[cells][random.random((n_shuffles, len(cells))).argsort(axis=1)]
        if len(make) > 1:
            within = (np.array(make) + random.random(dealt.shape)).argsort(axis=2)
            dealt = np.take_along_axis(dealt, within, axis=2)
        deals[1:, cells] = dealt
    return np.array(list({deal.tobytes(): deal for deal in deals}.values()))


def count_renamings(deals: Ints) -> int:
    """How many deals part the cells as the first does, and differ only in the classes' names."""
    classes = pd.factorize(deals[0])[0]
    firsts = np.unique(classes, return_index=True)[1]
    return int((deals == deals[:, firsts[classes]]).all(axis=1).sum())
