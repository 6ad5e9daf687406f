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
from .._utils.compiling import compiled_fast
from .._utils.types import Floats, Ints
from ..dsp.components import axes_needed, principal_axes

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

# Units touch if they share a side or a corner. The next ones are at least 1.7 apart.
TOUCHING = 1.5

# A row lies in a fold if, after its own unit, the nearest is not a neighbour of that unit. The
# penalty already begins where such a unit is less than this share further away than a neighbour.
FOLD_MARGIN = 0.2
# The distances of so many rows stay in the processor's cache.
TILE_ROWS = 64
# A unit's number fits in the last bits of a squared distance, so that one minimum finds both.
MAX_UNITS = 4_096
_NUMBER_BITS, _FARTHEST = np.int32(MAX_UNITS - 1), np.int32(0x7F000000)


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


def unit_positions(shape: tuple[int, int], topology: str) -> Floats:
    """Each unit's x and y, row by row. Units that share a side are 1 apart."""
    y, x = np.indices(shape, float).reshape(2, -1)
    if topology == "hexagonal":
        x, y = x + y % 2 / 2, y * 3**0.5 / 2
    return np.column_stack([x, y])


def steps_between(positions: Floats, first: Ints, second: Ints) -> Floats:
    """The distance on the map from each of the first units to each of the second."""
    x, y = positions.T
    return np.hypot(x[first] - x[second], y[first] - y[second])


def touching_units(shape: tuple[int, int], positions: Floats) -> Ints:
    """For each unit, eight that touch it. One that has fewer is listed itself in their place."""
    units = np.arange(len(positions))[:, None]
    rows, columns = np.divmod(units, shape[1])
    rows, columns = rows + [-1, -1, -1, 0, 0, 1, 1, 1], columns + [-1, 0, 1, -1, 1, -1, 0, 1]  # noqa: RUF005
    is_on_map = (rows >= 0) & (rows < shape[0]) & (columns >= 0) & (columns < shape[1])
    around = np.where(is_on_map, rows * shape[1] + columns, units)
    return np.where(steps_between(positions, units, around) < TOUCHING, around, units)


class GaussianNeighbourhood:
    """Spreads each unit's values over the map, first along y and then along x."""

    def __init__(self, positions: Floats) -> None:
        (xs, self._columns), (ys, self._rows) = (
            np.unique(along, return_inverse=True) for along in positions.T
        )
        self._x_squares, self._y_squares = (np.subtract.outer(a, a) ** 2 for a in (xs, ys))

    def spread(self, values: Floats, width: float) -> Floats:
        grid = np.zeros((len(self._y_squares), len(self._x_squares), values.shape[1]))
        grid[self._rows, self._columns] = values
        along_y = np.exp(self._y_squares / (-2 * width**2)) @ grid.reshape(len(grid), -1)
        along_both = np.exp(self._x_squares / (-2 * width**2)) @ along_y.reshape(grid.shape)
        return along_both[self._rows, self._columns]


def pulling_rows(points: Floats) -> Floats:
    """The points with two more columns, so that one matrix product gives squared distances."""
    rows = np.ones((len(points), points.shape[1] + 2), np.float32)
    rows[:, :-2], rows[:, -2] = points, np.einsum("ij,ij->i", points, points)
    return rows


@compiled_fast
def sum_pulls(
    rows: Floats,
    weights: Floats,
    centres: Floats,
    touching: Ints,
    reach: float,
    fold_weight: float,
) -> tuple[Floats, float]:
    """Return the sum of the pulls on each unit, and the mean distance from a row to its unit.

    A row pulls its unit as a spring does, but no harder once it is further away than ``reach``.
    A row in a fold also pulls the nearest neighbour of its unit, and pushes away the nearest of the
    other units. The last column of the sums holds the total stiffness of each unit's springs.
    """
    n_units, n_axes = centres.shape
    units, sums = np.zeros((n_axes + 2, n_units), np.float32), np.zeros((n_units, n_axes + 1))
    for unit in range(n_units):
        units[n_axes, unit] = 1
        for axis in range(n_axes):
            units[axis, unit] = -2 * centres[unit, axis]
            units[n_axes + 1, unit] += centres[unit, axis] ** 2
    total_distance = total_weight = 0.0
    for first in range(0, len(rows), TILE_ROWS):
        squares = np.dot(rows[first : first + TILE_ROWS], units)
        ranks = squares.view(np.int32)  # positive floats have the order of their bits
        for i in range(len(squares)):
            row, weight = first + i, weights[first + i]
            least = _FARTHEST
            for unit in range(n_units):
                ranks[i, unit] = rank = np.int32(ranks[i, unit] & ~_NUMBER_BITS | np.int32(unit))
                least = min(least, rank)
            winner = least & _NUMBER_BITS
            own = max(squares[i, winner], 0.0)
            total_distance += weight * np.sqrt(own)
            total_weight += weight
            weight *= reach
            _pull(sums, centres, winner, rows, row, weight / np.sqrt(own + reach**2))
            if not fold_weight:
                continue

            ranks[i, winner] = least = _FARTHEST
            for place in range(touching.shape[1]):
                least = min(least, ranks[i, touching[winner, place]])
            neighbour = least & _NUMBER_BITS
            near = np.sqrt(max(squares[i, neighbour], 0.0))
            for place in range(touching.shape[1]):
                ranks[i, touching[winner, place]] = least = _FARTHEST
            for unit in range(n_units):
                least = min(least, ranks[i, unit])
            stranger = least & _NUMBER_BITS
            far = np.sqrt(max(squares[i, stranger], 0.0))
            between = (near + far) / 2
            if least < _FARTHEST and far - near < FOLD_MARGIN * between:
                depth = min(1.0, 1 + (near - far) / (FOLD_MARGIN * between))
                weight *= depth * fold_weight / max(between, reach)
                _pull(sums, centres, neighbour, rows, row, weight / np.sqrt(near**2 + reach**2))
                _pull(sums, centres, stranger, rows, row, -weight / np.sqrt(far**2 + reach**2))
    return sums, total_distance / total_weight


@compiled_fast
def _pull(
    sums: Floats, centres: Floats, unit: int, rows: Floats, row: int, stiffness: float
) -> None:
    for axis in range(centres.shape[1]):
        sums[unit, axis] += stiffness * (rows[row, axis] - centres[unit, axis])
    sums[unit, centres.shape[1]] += abs(stiffness)
