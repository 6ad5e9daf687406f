"""The grid of a self-organising map: where its units lie, and which of them touch."""

import numpy as np

from .._utils.types import Floats, Ints

# Units touch if they share a side or a corner. The next ones are at least 1.7 apart.
TOUCHING = 1.5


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
