"""How a batch of rows pulls on the units of a self-organising map."""

import numpy as np

from .._utils.compiling import compiled_fast
from .._utils.types import Floats, Ints

# A row lies in a fold if, after its own unit, the nearest is not a neighbour of that unit. The
# penalty already begins where such a unit is less than this share further away than a neighbour.
FOLD_MARGIN = 0.2
# The distances of so many rows stay in the processor's cache.
TILE_ROWS = 64
# A unit's number fits in the last bits of a squared distance, so that one minimum finds both.
MAX_UNITS = 4_096
_NUMBER_BITS, _FARTHEST = np.int32(MAX_UNITS - 1), np.int32(0x7F000000)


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
