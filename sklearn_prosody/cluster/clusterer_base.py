"""What every clusterer of contours does alike: predicting, and scoring what it predicts."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)

from .._utils.parallel import one_thread
from .._utils.types import Floats, Ints
from ..dsp.components import gaussian_like
from ..metrics.silhouette import silhouette_or_worst, silhouette_score
from ..transformers.inputs import (
    contour_weights,
    fill_rows,
    keep_rows,
    require_contours,
    validate_contours,
)
from .centres import fit_kmeans, nearest_centre

# A score compares the contours with a Gaussian cloud, which has no clusters. The cloud has this
# many rows, or more where there are many clusters.
NULL_ROWS, NULL_ROWS_PER_CLUSTER = 1_500, 10
# The cloud is cut into at least this many clusters. Cut into few, it has a high silhouette, and
# subtracting that would make the search prefer too many clusters.
MIN_NULL_CLUSTERS = 10


class ContourClusterMixin(ClusterMixin):
    """``predict`` and ``score``, from a subclass's way of labelling whole contours."""

    def _assign(self, contours: Floats) -> Ints:
        raise NotImplementedError

    def predict(self, X: Any) -> Ints:
        """Return each row's cluster, and -1 where there is no contour."""
        X, usable = validate_contours(self, X, reset=False)
        return fill_rows(self._assign(keep_rows(X, usable)), usable)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the silhouette of the clusters of ``X``, less that of data with no clusters.

        Any data has a high silhouette in few dimensions, and this takes that advantage away. The
        data with no clusters is Gaussian, has the covariance of ``X``, and is cut by k-means into
        ten clusters, or more if ``X`` has more. The score is -1 if all rows are in one cluster.
        """
        X, usable = validate_contours(self, X, reset=False)
        require_contours(usable, 1, "A score")
        X, weights = keep_rows(X, usable), contour_weights(sample_weight, usable)
        labels = self._assign(X)
        if (n_used := len(np.unique(labels))) < 2:
            return -1.0
        return silhouette_score(X, labels, sample_weight=weights) - _null_silhouette(
            X, max(n_used, MIN_NULL_CLUSTERS)
        )


class CentreClusterer(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ContourClusterMixin, BaseEstimator
):
    """A clusterer whose ``transform`` gives the distances to its centres, as k-means does."""

    cluster_centers_: Floats

    def transform(self, X: Any) -> Floats:
        """Return each row's distance to each of ``cluster_centers_``; NaN if it has no contour."""
        return cdist(validate_contours(self, X, reset=False)[0], self.cluster_centers_)

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)


def _null_silhouette(X: Floats, n_clusters: int) -> float:
    random = np.random.RandomState(0)
    cloud = gaussian_like(X, max(NULL_ROWS, NULL_ROWS_PER_CLUSTER * n_clusters), random)
    with one_thread("blas", "openmp"):
        centres = fit_kmeans(cloud, n_clusters, random, n_init=1)
    return silhouette_or_worst(cloud, nearest_centre(cloud, centres))
