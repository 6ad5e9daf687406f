"""A self-organising map, trained in batches."""

from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state

from .._utils.checks import check_integer, check_number, check_option
from .._utils.threads import one_blas_thread
from .._utils.types import Floats, Ints, Mask, Seed
from ..features.matrix import (
    contour_weights,
    fill_rows,
    keep_rows,
    require_contours,
    validate_contours,
)
from .base import ContourClusterMixin
from .batch_map import occupy_empty_units, train_map
from .centres import nearest_centre, two_nearest

MAX_UNITS = 4_096


class SOMClusterer(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ContourClusterMixin, BaseEstimator
):
    """Arrange templates on a grid, with similar ones side by side (Kohonen's batch map).

    The map starts flat on the first two principal components. Units are numbered row by row.
    A unit that ends with no rows moves onto the nearest row, so that no template is empty.
    Rows of NaN are left out, and get NaN distances and label -1.

    Parameters
    ----------
    map_shape : (int, int), default=(3, 3)
        Rows and columns of units.
    topology : {"rectangular", "hexagonal"}, default="rectangular"
        In a hexagonal map the odd rows lie half a unit to the right.
    sigma : float, optional
        The final width of the Gaussian neighbourhood, in units; it starts at half the map. Wider
        gives a smoother map, and templates further from their contours. If None, it grows with
        the map, from 0.29 for 3 units a side to 0.5 for 10 or more.
    n_epochs : int, default=30
        Batch updates. On many rows, each uses a growing random sample of them.
    random_state : int, RandomState or None, default=None
        Seeds those samples.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_units, n_features)
    positions_ : ndarray of shape (n_units, 2)
        Each unit's x and y on the map.
    labels_ : ndarray of shape (n_rows,)
    u_matrix_ : ndarray of shape map_shape
        Each unit's mean distance to the units that share a side with it.
    quantization_error_, topographic_error_ : float
        Those of the training rows; see the methods of these names.

    Examples
    --------
    >>> line = np.linspace(0, 1, 300)[:, None] * [1, 2]
    >>> SOMClusterer((1, 3)).fit(line).predict(line[[0, 150, 299]])
    array([0, 1, 2])
    """

    def __init__(
        self,
        map_shape: tuple[int, int] = (3, 3),
        *,
        topology: str = "rectangular",
        sigma: float | None = None,
        n_epochs: int = 30,
        random_state: Seed = None,
    ) -> None:
        self.map_shape = map_shape
        self.topology = topology
        self.sigma = sigma
        self.n_epochs = n_epochs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Train the map."""
        self._lay_out()
        X, usable = validate_contours(self, X, reset=True)
        require_contours(usable, 1, "SOMClusterer")
        X, weights = keep_rows(X, usable), contour_weights(sample_weight, usable)
        random = check_random_state(self.random_state)
        with one_blas_thread():
            self.cluster_centers_ = train_map(
                X, weights, self.map_shape, self.positions_, self.sigma, self.n_epochs, random
            )
            nearest, distances = two_nearest(X, self.cluster_centers_)
            for _ in self.positions_:  # a move may empty another unit
                if not occupy_empty_units(X, self.cluster_centers_, nearest[:, 0], distances):
                    break
                nearest, distances = two_nearest(X, self.cluster_centers_)
        self.labels_ = fill_rows(nearest[:, 0].copy(), usable)
        self.quantization_error_ = float(np.average(distances, weights=weights))
        self.topographic_error_ = float(np.average(self._are_apart(nearest), weights=weights))
        sides = np.abs(cdist(self.positions_, self.positions_) - 1) < 0.01
        gaps = cdist(self.cluster_centers_, self.cluster_centers_)
        self.u_matrix_ = ((gaps * sides).sum(1) / sides.sum(1).clip(1)).reshape(self.map_shape)
        return self

    def transform(self, X: Any) -> Floats:
        """Return each row's distance to every unit, NaN where there is no contour."""
        return cdist(validate_contours(self, X, reset=False)[0], self.cluster_centers_)

    def quantization_error(self, X: Any) -> float:
        """Return the mean distance from a row to its unit."""
        return float(self._match(X)[1].mean())

    def topographic_error(self, X: Any) -> float:
        """Return the share of rows whose two nearest units do not touch, even at a corner."""
        return float(self._are_apart(self._match(X)[0]).mean())

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _assign(self, contours: Floats) -> Ints:
        return nearest_centre(contours, self.cluster_centers_)

    def _match(self, X: Any) -> tuple[Ints, Floats]:
        X, usable = validate_contours(self, X, reset=False)
        require_contours(usable, 1, "An error of the map")
        return two_nearest(keep_rows(X, usable), self.cluster_centers_)

    def _are_apart(self, nearest: Ints) -> Mask:
        return (cdist(self.positions_, self.positions_) > 1.42)[nearest[:, 0], nearest[:, 1]]

    def _lay_out(self) -> None:
        if np.shape(self.map_shape) != (2,):
            raise ValueError(
                f"map_shape must be (rows, columns), as (3, 3); got {self.map_shape!r}."
            )
        for size in self.map_shape:
            check_integer("Each side of map_shape", size, 1, MAX_UNITS)
        check_integer("The number of units in map_shape", np.prod(self.map_shape), 1, MAX_UNITS)
        check_option("topology", self.topology, ("rectangular", "hexagonal"))
        if self.sigma is not None:
            check_number("sigma", self.sigma, 0.01)
        check_integer("n_epochs", self.n_epochs, 1, 100_000)
        y, x = np.indices(self.map_shape, float).reshape(2, -1)
        if self.topology == "hexagonal":
            x, y = x + y % 2 / 2, y * 3**0.5 / 2
        self.positions_ = np.c_[x, y]
