"""K-means, Gaussian mixture and Ward clustering of contours or their codes."""

from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.cluster import AgglomerativeClustering
from sklearn.mixture import GaussianMixture
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if

from .._utils.arrays import by_blocks, sample_rows
from .._utils.checks import check_integer, check_option
from .._utils.types import Floats, Ints, Seed
from ..dsp.components import principal_axes
from ..features.matrix import fill_rows, keep_rows, require_contours, validate_contours
from .base import ContourClusterMixin
from .centres import (
    N_RESTARTS,
    cluster_sums,
    fit_kmeans,
    nearest_centre,
    nearest_of_many,
    order_by_size,
)

METHODS = ("kmeans", "gmm", "ward")
MAX_CLUSTERS = 10_000
# Level, slope and curvature; and a floor under each variance, as a share of the total.
MIXTURE_COMPONENTS, MIXTURE_RIDGE, MIXTURE_RESTARTS = 3, 0.003, 5
MIXTURE_ROWS = 20_000
# Ward's memory grows with the square of its rows.
WARD_ROWS = 10_000
BALANCE_COMPONENTS = 5


class TemplateClusterer(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ContourClusterMixin, BaseEstimator
):
    """Group contours, or their codes, into templates. Label 0 is the largest cluster.

    Rows of NaN are left out of fitting and get label -1.

    Parameters
    ----------
    n_clusters : int, default=8
        How many templates.
    method : {"kmeans", "gmm", "ward"}, default="kmeans"
        ``"gmm"`` is a full-covariance Gaussian mixture on the first three principal components,
        fitted to at most 20,000 rows; it finds categories of unequal spread, such as tones.
        ``"ward"`` builds its tree on at most 10,000 rows, and other rows take the label of the
        nearest of those.
    balance : bool, default=False
        Pull outliers in before clustering, so that a few wide excursions do not take clusters of
        their own. This suits running speech, whose shapes form a continuum.
    n_init : int, optional
        Starts, of which the best is kept. If None, 10 for k-means and 5 for the mixture.
    random_state : int, RandomState or None, default=None
        Seeds the restarts and the samples.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The mean of each cluster's rows.
    labels_ : ndarray of shape (n_rows,)
        The training rows' clusters, as ``predict`` gives them.

    Examples
    --------
    >>> contours = [[0, 1], [0, 1.1], [0, 0.9], [1, 0], [1.1, 0], [np.nan, np.nan]]
    >>> TemplateClusterer(2, random_state=0).fit_predict(contours)
    array([ 0,  0,  0,  1,  1, -1])
    """

    def __init__(
        self,
        n_clusters: int = 8,
        method: str = "kmeans",
        *,
        balance: bool = False,
        n_init: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.balance = balance
        self.n_init = n_init
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the clusters."""
        check_integer("n_clusters", self.n_clusters, 1, MAX_CLUSTERS)
        check_option("method", self.method, METHODS)
        if self.n_init is not None:
            check_integer("n_init", self.n_init, 1, 10_000)
        X, usable = validate_contours(self, X, reset=True)
        needed = max(self.n_clusters, 1 if self.method == "kmeans" else 2)
        require_contours(usable, needed, f"n_clusters={self.n_clusters}")
        X, random = keep_rows(X, usable), check_random_state(self.random_state)
        self._fit_space(X)
        points = by_blocks(self._to_space, X)
        self.prototype_labels_ = np.arange(self.n_clusters)
        if self.method == "kmeans":
            self.prototypes_ = fit_kmeans(
                points, self.n_clusters, random, None, self.n_init or N_RESTARTS
            )
        elif self.method == "gmm":
            self._fit_mixture(points[sample_rows(len(X), MIXTURE_ROWS, random)], random)
        else:
            self.prototypes_ = points[sample_rows(len(X), WARD_ROWS, random)]
            tree = AgglomerativeClustering(self.n_clusters)
            self.prototype_labels_ = tree.fit_predict(self.prototypes_)
        labels = self._assign(X)
        rank = order_by_size(labels, self.n_clusters).argsort()
        self.prototype_labels_, labels = rank[self.prototype_labels_], rank[labels]
        sums, sizes = cluster_sums(X, labels, self.n_clusters)
        # With too few distinct rows a cluster stays empty, and takes the overall mean.
        means = sums / sizes.clip(1)[:, None]
        self.cluster_centers_ = np.where(sizes[:, None] > 0, means, self.mean_)
        self.labels_ = fill_rows(labels, usable)
        return self

    def transform(self, X: Any) -> Floats:
        """Return each row's distance to every cluster's mean, NaN where there is no contour."""
        return cdist(validate_contours(self, X, reset=False)[0], self.cluster_centers_)

    @available_if(lambda self: self.method == "gmm")
    def predict_proba(self, X: Any) -> Floats:
        """Return the mixture's probability of each cluster, NaN where there is no contour."""
        X, usable = validate_contours(self, X, reset=False)
        densities = self._log_densities(self._to_space(keep_rows(X, usable)))
        return fill_rows(softmax(densities[:, self.prototype_labels_.argsort()], axis=1), usable)

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _fit_space(self, X: Floats) -> None:
        self.mean_, self.axes_, self.radius_ = X.mean(axis=0), None, None
        if self.method != "gmm" and not self.balance:
            return
        _, axes, variances = principal_axes(X)
        self.axes_ = axes[: MIXTURE_COMPONENTS if self.method == "gmm" else BALANCE_COMPONENTS]
        if self.balance:
            # Halfway to whitening, so that peaks and dips count beside rises and falls.
            floor = 1e-12 * variances[0] or 1
            self.axes_ = self.axes_ / variances[: len(self.axes_), None].clip(floor) ** 0.25
            self.radius_ = float(np.median(np.linalg.norm(self._to_space(X), axis=1))) or 1.0

    def _to_space(self, X: Floats) -> Floats:
        points = X - self.mean_
        if self.axes_ is not None:
            points = points @ self.axes_.T
        if self.radius_ is not None:
            points /= np.hypot(np.linalg.norm(points, axis=1, keepdims=True), self.radius_)
        return points

    def _fit_mixture(self, points: Floats, random: np.random.RandomState) -> None:
        ridge = MIXTURE_RIDGE * points.var(axis=0).sum() or 1e-6
        with config_context(array_api_dispatch=False):  # under which it has no k-means start
            mixture = GaussianMixture(
                self.n_clusters,
                reg_covar=ridge,
                n_init=self.n_init or MIXTURE_RESTARTS,
                random_state=random,
            ).fit(points)
        self.prototypes_, self.whiteners_ = mixture.means_, mixture.precisions_cholesky_
        self.log_peaks_ = np.log(mixture.weights_) + np.linalg.slogdet(self.whiteners_)[1]

    def _assign(self, contours: Floats) -> Ints:
        if self.method == "ward":
            nearest = nearest_of_many(self._to_space(contours), self.prototypes_)
        elif self.method == "gmm":
            nearest = by_blocks(
                lambda X: self._log_densities(self._to_space(X)).argmax(1), contours
            )
        elif self.axes_ is None:  # the space is only shifted, so the centres can move instead
            nearest = nearest_centre(contours, self.prototypes_ + self.mean_)
        else:
            nearest = nearest_centre(by_blocks(self._to_space, contours), self.prototypes_)
        return self.prototype_labels_[nearest]

    def _log_densities(self, points: Floats) -> Floats:
        parts = zip(self.prototypes_, self.whiteners_, self.log_peaks_, strict=True)
        return np.column_stack(
            [peak - (((points - mean) @ w) ** 2).sum(axis=1) / 2 for mean, w, peak in parts]
        )
