"""What every clusterer of contours does alike."""

from typing import Any

from sklearn.base import ClusterMixin

from .._utils.types import Floats, Ints
from ..features.matrix import fill_rows, keep_rows, validate_contours
from ..metrics.silhouette import silhouette_or_worst


class ContourClusterMixin(ClusterMixin):
    """``predict`` and ``score``, from a subclass's way of labelling whole contours."""

    def _assign(self, contours: Floats) -> Ints:
        raise NotImplementedError

    def predict(self, X: Any) -> Ints:
        """Return each row's cluster, and -1 where there is no contour."""
        X, usable = validate_contours(self, X, reset=False)
        return fill_rows(self._assign(keep_rows(X, usable)), usable)

    def score(self, X: Any, y: Any = None) -> float:
        """Return the silhouette of the predicted clusters on ``X``; -1 if there is only one."""
        X, usable = validate_contours(self, X, reset=False)
        return silhouette_or_worst(keep_rows(X, usable), self._assign(keep_rows(X, usable)))
