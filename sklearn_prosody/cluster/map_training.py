"""Training a self-organising map: Kohonen's batch updates order it, and a descent refines it.

A Gaussian neighbourhood stiffens the whole map alike, so no one width suits all data: where the map
lies flat it only drags units off their rows, and where it folds it is too weak. The refinement
stiffens the map only at its folds. It lowers each row's distance to its nearest unit, plus a
penalty wherever the next nearest is not a neighbour of that unit.
"""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from .._utils.arrays import sample_rows
from .._utils.types import Floats, Ints
from ..dsp.components import axes_needed, principal_axes
from .map_grid import GaussianNeighbourhood, touching_units
from .map_pulls import pulling_rows, sum_pulls

# The map is trained on a sample of the rows, and on the axes that hold this share of the variance.
SAMPLE_ROWS_PER_UNIT, MIN_SAMPLE_ROWS, KEPT_VARIANCE = 200, 10_000, 0.999
# An update uses a batch of the sample: a small one to order the map, and this share to refine it.
BATCH_ROWS_PER_UNIT, MIN_BATCH_ROWS, REFINING_SHARE = 4, 500, 0.25
# This share of the updates orders the map, while the neighbourhood narrows to this width.
ORDERING_SHARE, ORDERED_WIDTH = 1 / 3, 0.5
# How much a fold counts beside a row's distance to its unit. More gives fewer folds, but leaves
# the units further from their rows.
FOLD_WEIGHT = 2.0
# A row's pull stops growing at this share of the mean distance, so outliers count for little.
REACH = 0.5
# A unit first moves this multiple of the way to where its pulls balance. Later steps are smaller.
FIRST_STEP = 1.5
_ANY_DISTANCE = 1e9


def train_map(
    X: Floats,
    weights: Floats | None,
    shape: tuple[int, int],
    positions: Floats,
    last_width: float | None,
    n_updates: int,
    random: np.random.RandomState,
) -> Floats:
    """Return the centre of the unit at each of the map's ``positions``.

    With a ``last_width``, this is Kohonen's map alone, and is not refined.
    """
    rows = np.arange(len(X)) if weights is None else np.flatnonzero(weights)
    limit = max(MIN_SAMPLE_ROWS, SAMPLE_ROWS_PER_UNIT * len(positions))
    rows = rows[sample_rows(len(rows), limit, random)]
    if len(rows) < len(X):
        X, weights = X[rows], None if weights is None else weights[rows]
    mean, axes, variances = principal_axes(X, weights)
    n_axes = max(2, axes_needed(variances, KEPT_VARIANCE))
    axes, scale = axes[:n_axes], variances.sum() ** 0.5 or 1.0
    points = (X @ axes.T - axes @ mean) / scale
    start = _flat_start(shape, positions, variances[:n_axes]) / scale
    som = _Map(start, shape, positions, points, weights, random)

    small = max(MIN_BATCH_ROWS, BATCH_ROWS_PER_UNIT * len(positions))
    n_ordering = max(1, round(ORDERING_SHARE * n_updates))
    narrowest = last_width or ORDERED_WIDTH
    widest = max(max(shape) / 2, narrowest)
    for update in range(1, n_ordering + 1):
        som.order(small, widest * (narrowest / widest) ** (update / n_ordering))
    if last_width is None:
        som.refine(max(small, round(REFINING_SHARE * len(X))), n_updates - n_ordering)
    else:
        for _ in range(n_updates - n_ordering):
            som.order(len(X), last_width)
    return som.centres * scale @ axes + mean


class _Map:
    """A map in training, and its rows, which are dealt out in batches again and again."""

    def __init__(
        self,
        centres: Floats,
        shape: tuple[int, int],
        positions: Floats,
        points: Floats,
        weights: Floats | None,
        random: np.random.RandomState,
    ) -> None:
        self.centres = centres
        self._touching = touching_units(shape, positions)
        self._neighbourhood = GaussianNeighbourhood(positions)
        # Twice over, so that a batch can run past the last row and on to the first.
        order = np.tile(random.permutation(len(points)), 2)
        self._rows = pulling_rows(points).take(order, axis=0)
        self._weights = np.ones(len(order)) if weights is None else weights[order] / weights.mean()
        self._n_rows, self._next_row = len(points), 0
        self._mean_distance = 1.0  # from a row to its unit, in the latest batch

    def order(self, n_rows: int, width: float) -> None:
        """Move each unit to the mean of the rows in its neighbourhood. With none, it stays."""
        sums = self._pulls(n_rows, _ANY_DISTANCE, 0.0)
        sums[:, :-1] += sums[:, -1:] * self.centres
        sums = self._neighbourhood.spread(sums, width)
        np.divide(sums[:, :-1], sums[:, -1:], out=self.centres, where=sums[:, -1:] > 1e-200)

    def refine(self, n_rows: int, n_updates: int) -> None:
        """Lower the rows' distances and the penalty for folds, by gradient descent."""
        stiffness = None
        for update in range(n_updates):
            sums = self._pulls(n_rows, REACH, FOLD_WEIGHT)
            # One batch may hold few rows of a unit, so the earlier ones count too.
            stiffness = sums[:, -1:] if stiffness is None else (stiffness + sums[:, -1:]) / 2
            step = FIRST_STEP * (1 - update / n_updates) / (stiffness + 1e-12)
            self.centres += step * sums[:, :-1]

    def _pulls(self, n_rows: int, reach: float, fold_weight: float) -> Floats:
        batch = slice(self._next_row, self._next_row + min(n_rows, self._n_rows))
        sums, distance = sum_pulls(
            self._rows[batch],
            self._weights[batch],
            self.centres,
            self._touching,
            reach * self._mean_distance,
            fold_weight * self._mean_distance,
        )
        self._next_row, self._mean_distance = batch.stop % self._n_rows, max(distance, 1e-6)
        return sums


def _flat_start(shape: tuple[int, int], positions: Floats, variances: Floats) -> Floats:
    """The longer side of the map goes along the first principal component."""
    grid = positions - positions.mean(axis=0)
    grid /= grid.std(axis=0).clip(1e-9)
    if shape[0] > shape[1]:
        grid = grid[:, ::-1]
    return grid @ np.eye(2, len(variances)) * np.sqrt(variances)


def occupy_empty_units(X: Floats, centres: Floats, labels: Ints, distances: Floats) -> bool:
    """Move each unit that has no rows onto the nearest that another can spare; say if any moved."""
    if np.bincount(labels, minlength=len(centres)).all():
        return False
    # Equal rows go to one unit together, so they count as one. A weighted sum tells them apart.
    fingerprints = np.einsum("ij,j->i", X, np.cos(np.arange(X.shape[1])))
    is_distinct = ~pd.Index(fingerprints).duplicated()
    if is_distinct.sum() < len(centres):
        return False
    sizes = np.bincount(labels[is_distinct], minlength=len(centres))
    is_spare, has_moved = is_distinct & (distances > 0), False
    for unit in np.flatnonzero(sizes == 0):
        if len(rows := np.flatnonzero(is_spare & (sizes[labels] > 1))):
            row = rows[cdist(centres[[unit]], X, "sqeuclidean")[0, rows].argmin()]
            centres[unit], is_spare[row], has_moved = X[row], False, True
            sizes[labels[row]] -= 1
    return has_moved
