"""Kohonen's batch training of a self-organising map."""

import numpy as np
from scipy.spatial.distance import cdist

from .._utils.arrays import sample_rows
from .._utils.types import Floats, Ints
from ..dsp.components import principal_axes
from .centres import cluster_sums, nearest_centre

# Early epochs only order the map, which a sample does as well as all rows.
FIRST_ROWS_PER_UNIT, LAST_ROWS_PER_UNIT, MIN_ROWS = 10, 150, 1_000
# Winners are sought on the principal components that hold this share of the variance.
SEARCH_VARIANCE = 0.999


def train_map(
    X: Floats,
    weights: Floats | None,
    shape: tuple[int, int],
    positions: Floats,
    last_width: float | None,
    n_epochs: int,
    random: np.random.RandomState,
) -> Floats:
    """Return the centre of the unit at each of the map's ``positions``."""
    first = max(MIN_ROWS, FIRST_ROWS_PER_UNIT * len(positions))
    last = max(MIN_ROWS, LAST_ROWS_PER_UNIT * len(positions))
    if weights is not None:
        X, weights = X[weights > 0], weights[weights > 0]
    rows = sample_rows(len(X), last, random)
    if len(rows) > first:
        random.shuffle(rows)
    X, weights = X[rows], np.ones(len(rows)) if weights is None else weights[rows]

    mean, axes, variances = principal_axes(X, weights)
    n_axes = max(2, variances.cumsum().searchsorted(SEARCH_VARIANCE * variances.sum()) + 1)
    points = (X - mean) @ axes[:n_axes].T
    centres = _flat_start(shape, positions, variances[:n_axes])
    squared_steps = cdist(positions, positions, "sqeuclidean")
    progress = np.linspace(0, 1, n_epochs + 1)[1:]
    for done, width in zip(progress, _widths(max(shape), last_width, progress), strict=True):
        count = round(first * (last / first) ** done**3)
        labels = nearest_centre(points[:count], centres)
        values = X if done == 1 else points
        sums, sizes = cluster_sums(values[:count], labels, len(positions), weights[:count])
        # Measured from the nearest unit that has rows, so that the pull never underflows.
        steps = squared_steps[:, sizes > 0]
        nearness = (steps.min(axis=1, keepdims=True) - steps).clip(-100 * width**2)
        pull = np.exp(nearness / (2 * width**2))
        centres = pull @ sums[sizes > 0] / (pull @ sizes[sizes > 0])[:, None]
    return centres


def _widths(side: int, last_width: float | None, progress: Floats) -> Floats:
    """The neighbourhood's width in each epoch; the last third is spent at the final one."""
    narrowest = last_width or min(0.5, 0.2 + 0.03 * side)
    widest = max(side / 2, narrowest)
    return widest * (narrowest / widest) ** (1.5 * progress).clip(max=1)


def _flat_start(shape: tuple[int, int], positions: Floats, variances: Floats) -> Floats:
    """The longer side of the map goes along the first principal component."""
    grid = positions - positions.mean(axis=0)
    grid /= grid.std(axis=0).clip(1e-9)
    if shape[0] > shape[1]:
        grid = grid[:, ::-1]
    return grid @ np.eye(2, len(variances)) * np.sqrt(variances)


def occupy_empty_units(X: Floats, centres: Floats, labels: Ints, distances: Floats) -> bool:
    """Move each unit that has no rows onto the nearest that another can spare; say if any moved."""
    if len(np.unique(labels)) == len(centres):
        return False
    # Equal rows go to one unit together, so they count as one.
    X, firsts = np.unique(X, axis=0, return_index=True)
    labels, is_spare, has_moved = labels[firsts], distances[firsts] > 0, False
    sizes = np.bincount(labels, minlength=len(centres))
    for unit in np.flatnonzero(sizes == 0) if len(X) >= len(centres) else ():
        if len(rows := np.flatnonzero(is_spare & (sizes[labels] > 1))):
            row = rows[cdist(X[rows], centres[[unit]]).argmin()]
            centres[unit], is_spare[row], has_moved = X[row], False, True
            sizes[labels[row]] -= 1
    return has_moved
