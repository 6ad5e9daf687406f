"""A self-organising map, trained in batches."""

from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from .._utils.checks import check_integer, check_number, check_option
from .._utils.parallel import one_thread
from .._utils.types import Floats, Ints, Mask, Seed
from ..transformers.inputs import (
    contour_weights,
    fill_rows,
    keep_rows,
    require_contours,
    validate_contours,
)
from .centres import nearest_centre, two_nearest
from .clusterer_base import CentreClusterer
from .map_training import (
    MAX_UNITS,
    TOUCHING,
    occupy_empty_units,
    steps_between,
    touching_units,
    train_map,
    unit_positions,
)


class SOMClusterer(CentreClusterer):
    """Arrange templates on a grid, with similar ones side by side: a self-organising map.

    Each place on the grid is a **unit**, and has one template. Units are numbered row by row.
    Rows of NaN are left out, and get NaN distances and label -1.

    Parameters
    ----------
    map_shape : (int, int), default=(3, 3)
        Rows and columns of units.
    topology : {"rectangular", "hexagonal"}, default="rectangular"
        In a hexagonal map the odd rows lie half a unit to the right.
    sigma : float, optional
        Give this to get Kohonen's plain batch map. It is the final width of the Gaussian
        neighbourhood, in units. Wider gives a smoother map, and templates further from their
        contours. If None, the map is refined as the notes describe.
    n_epochs : int, default=30
        How often the units are updated. With over 500 rows, an update may use only some of them.
    random_state : int, RandomState or None, default=None
        Seeds the choice of those rows.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_units, n_features)
        Each unit's template. It is near the mean of the unit's rows, but the map also draws it
        towards its neighbours. ``get_templates(model, X)`` gives the exact means.
    positions_ : ndarray of shape (n_units, 2)
        Each unit's x and y on the map.
    labels_ : ndarray of shape (n_rows,)
        The unit of each training row.
    u_matrix_ : ndarray of shape map_shape
        Each unit's mean distance to the units that share a side with it.
    quantization_error_, topographic_error_ : float
        The errors of the training rows; see the methods of these names. Both are higher for new
        rows, above all if there are few rows to a unit.

    See Also
    --------
    TemplateClusterer : Templates with no map.
    plotting.plot_som : Draws the map.

    Notes
    -----
    The map starts flat on the first two principal components, and Kohonen's batch updates put it
    in order. It is then refined: each row pulls its unit nearer, and the map is stiffened wherever
    a row lies between two units that are not neighbours. A unit that ends with no rows moves onto
    the nearest row, so that no template is empty.

    References
    ----------
    T. Kohonen (2001). *Self-Organizing Maps*, 3rd edition. Springer.

    K. Kiviluoto (1996). Topology preservation in self-organizing maps. *IEEE International
    Conference on Neural Networks*.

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
        with one_thread("blas"):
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
        self.u_matrix_ = self._u_matrix()
        return self

    def quantization_error(self, X: Any) -> float:
        """Return the mean distance from a row to its unit."""
        return float(self._match(X)[1].mean())

    def topographic_error(self, X: Any) -> float:
        """Return the share of rows whose two nearest units do not touch, even at a corner."""
        return float(self._are_apart(self._match(X)[0]).mean())

    def _assign(self, contours: Floats) -> Ints:
        return nearest_centre(contours, self.cluster_centers_)

    def _match(self, X: Any) -> tuple[Ints, Floats]:
        X, usable = validate_contours(self, X, reset=False)
        require_contours(usable, 1, "An error of the map")
        return two_nearest(keep_rows(X, usable), self.cluster_centers_)

    def _are_apart(self, nearest: Ints) -> Mask:
        return steps_between(self.positions_, nearest[:, 0], nearest[:, 1]) > TOUCHING

    def _u_matrix(self) -> Floats:
        around = touching_units(self.map_shape, self.positions_)
        steps = steps_between(self.positions_, np.arange(len(around))[:, None], around)
        is_side = np.abs(steps - 1) < 0.01
        arms = self.cluster_centers_[around] - self.cluster_centers_[:, None]
        gaps = np.sqrt(np.einsum("ijk,ijk->ij", arms, arms))
        return ((gaps * is_side).sum(axis=1) / is_side.sum(axis=1).clip(1)).reshape(self.map_shape)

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
        self.positions_ = unit_positions(self.map_shape, self.topology)
