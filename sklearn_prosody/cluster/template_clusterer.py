"""K-means, mixtures and hierarchical clustering of contours or their codes."""

from typing import Any, Self

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn import config_context
from sklearn.mixture import GaussianMixture
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if

from .._utils.arrays import by_blocks, sample_rows
from .._utils.checks import check_integer, check_number, check_option
from .._utils.parallel import one_thread
from .._utils.types import Floats, Ints, Mask, Seed
from ..dsp.components import principal_axes
from ..transformers.inputs import fill_rows, keep_rows, require_contours, validate_contours
from . import t_mixture
from .centres import (
    N_RESTARTS,
    cluster_sums,
    fit_kmeans,
    nearest_centre,
    nearest_of_many,
    order_by_size,
    split_largest,
)
from .clusterer_base import CentreClusterer
from .t_mixture import (
    Mixture,
    category_chances,
    find_categories,
    mixture_of,
    model_variants,
    speaker_numbers,
)

MIXTURES, LINKAGES = ("gmm", "tmm"), ("ward", "complete", "average")
METHODS = ("kmeans", *MIXTURES, *LINKAGES)
MAX_CLUSTERS = 10_000
# The Gaussian mixture sees three components, which are roughly level, slope and curvature.
MIXTURE_COMPONENTS, MIXTURE_RESTARTS, MIXTURE_ROWS = 3, 5, 20_000
# This share of the total variance is added to each of its variances, so that none collapses.
MIXTURE_RIDGE = 0.003
# A tree's memory grows with the square of its rows.
LINKAGE_ROWS = 10_000
BALANCE_COMPONENTS = 5


class TemplateClusterer(CentreClusterer):
    """Group contours, or their codes, into templates. Label 0 is the largest cluster.

    Rows of NaN are left out of fitting and get label -1.

    Parameters
    ----------
    n_clusters : int, default=8
        How many templates.
    method : {"kmeans", "gmm", "tmm", "ward", "complete", "average"}, default="kmeans"
        How the rows are grouped.

        - ``"kmeans"`` gives each row the nearest of ``n_clusters`` centres.
        - ``"gmm"`` is a Gaussian mixture with full covariances. It is fitted to the first three
          principal components of at most 20,000 rows.
        - ``"tmm"`` suits tones best. It is a mixture of t distributions, which outliers do not
          sway. If ``fit`` is given ``speakers``, each may say a category in their own way. It is
          fitted to five components of at most 5,000 rows.
        - ``"ward"``, ``"complete"`` and ``"average"`` are kinds of hierarchical clustering. The
          tree is built on at most 10,000 rows. Any other row takes the label of the nearest.
    balance : bool, default=False
        Pull outliers in, and give small differences of shape more weight, before clustering. A row
        may then be nearer to another template than to its own.
    trim : float, default=0
        The share of rows, those furthest from the mean, that are left out of fitting, so that a
        few wide excursions do not take clusters of their own. They get labels like any other.
    n_init : int, optional
        Starts, of which the best is kept. If None, 10 for k-means, 5 for ``"gmm"`` and 8 for
        ``"tmm"``.
    random_state : int, RandomState or None, default=None
        Seeds the restarts and the samples.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The mean of each cluster's rows.
    labels_ : ndarray of shape (n_rows,)
        The training rows' clusters, as ``predict`` gives them. No cluster is empty, unless there
        are fewer distinct rows than clusters.
    linkage_ : ndarray or None
        For a hierarchical method, the tree as SciPy's ``linkage`` gives it.

    See Also
    --------
    check_categories : Whether the clusters are real categories, and how many there are.
    SeededTemplates : Templates that a few labelled rows name.
    SOMClusterer : Templates that are laid out on a map.
    get_templates : The templates of a Pipeline, as contours.

    References
    ----------
    N. Obin and J. Belião (2018). Sparse coding of pitch contours with deep auto-encoders.
    *Speech Prosody*.

    D. Peel and G. J. McLachlan (2000). Robust mixture modelling using the t distribution.
    *Statistics and Computing* 10.

    Examples
    --------
    >>> contours = [[0, 1], [0, 1.1], [0, 0.9], [1, 0], [1.1, 0], [np.nan, np.nan]]
    >>> TemplateClusterer(2, random_state=0).fit_predict(contours)
    array([ 0,  0,  0,  1,  1, -1])
    """

    __metadata_request__fit = {"speakers": True}  # noqa: RUF012
    linkage_: Floats | None = None

    def __init__(
        self,
        n_clusters: int = 8,
        method: str = "kmeans",
        *,
        balance: bool = False,
        trim: float = 0.0,
        n_init: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.balance = balance
        self.trim = trim
        self.n_init = n_init
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, *, speakers: Any = None) -> Self:
        """Find the clusters. Only ``method="tmm"`` uses ``speakers``, who says each row."""
        check_integer("n_clusters", self.n_clusters, 1, MAX_CLUSTERS)
        check_option("method", self.method, METHODS)
        check_number("trim", self.trim, 0, 0.5)
        if self.n_init is not None:
            check_integer("n_init", self.n_init, 1, 10_000)
        X, usable = validate_contours(self, X, reset=True)
        needed = max(self.n_clusters, 1 if self.method == "kmeans" else 2)
        require_contours(usable, needed, f"n_clusters={self.n_clusters}")
        X, random = keep_rows(X, usable), check_random_state(self.random_state)
        is_kept = _untrimmed(X, self.trim, needed)
        kept, self.linkage_ = keep_rows(X, is_kept), None
        self._fit_space(kept)
        points = by_blocks(self._to_space, kept)
        self.prototype_labels_: Ints = np.arange(self.n_clusters)
        if self.method == "kmeans":
            self.prototypes_ = fit_kmeans(
                points, self.n_clusters, random, None, self.n_init or N_RESTARTS
            )
        elif self.method == "gmm":
            self._fit_gaussians(points[sample_rows(len(points), MIXTURE_ROWS, random)], random)
        elif self.method == "tmm":
            rows = sample_rows(len(points), max(t_mixture.MAX_ROWS, 10 * self.n_clusters), random)
            numbers = speaker_numbers(speakers, usable)
            self._fit_variants(
                points[rows], None if numbers is None else numbers[is_kept][rows], random
            )
        else:
            self._fit_tree(points[sample_rows(len(points), LINKAGE_ROWS, random)])
        labels = self._assign(X)
        rank = order_by_size(labels, self.n_clusters).argsort()
        self.prototype_labels_, labels = rank[self.prototype_labels_], rank[labels]
        sums, sizes = cluster_sums(X, labels, self.n_clusters)
        # With too few distinct rows a cluster stays empty, and takes the overall mean.
        means = sums / sizes.clip(1)[:, None]
        self.cluster_centers_ = np.where(sizes[:, None] > 0, means, self.mean_)
        self.labels_ = fill_rows(labels, usable)
        return self

    @available_if(lambda self: self.method in MIXTURES)
    def predict_proba(self, X: Any) -> Floats:
        """Return the mixture's probability of each cluster, NaN where there is no contour."""
        X, usable = validate_contours(self, X, reset=False)
        return fill_rows(self._chances(self._to_space(keep_rows(X, usable))), usable)

    def _fit_space(self, X: Floats) -> None:
        self.mean_, self.axes_, self.radius_ = X.mean(axis=0), None, None
        if self.method not in MIXTURES and not self.balance:
            return
        _, axes, variances = principal_axes(X)
        n_axes = {"gmm": MIXTURE_COMPONENTS, "tmm": t_mixture.N_AXES}
        self.axes_ = axes[: n_axes.get(self.method, BALANCE_COMPONENTS)]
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

    def _fit_gaussians(self, points: Floats, random: np.random.RandomState) -> None:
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
        self._fill_empty_parts(points)

    def _fit_variants(
        self, points: Floats, speakers: Ints | None, random: np.random.RandomState
    ) -> None:
        with one_thread("blas"):
            labels = find_categories(
                points, self.n_clusters, speakers, self.n_init or t_mixture.N_STARTS, random
            )
            mixture, self.prototype_labels_ = model_variants(points, labels, speakers, random)
        self.shares_, self.prototypes_, self.covariances_ = mixture
        self._fill_empty_parts(points)

    def _fill_empty_parts(self, points: Floats) -> None:
        """If a part of the mixture wins no point, replace it by halving the largest cluster.

        If a part is still empty, all parts get the same spread, so that the nearest mean wins.
        """
        labels = self._chances(points).argmax(axis=1)
        if len(np.unique(labels)) == self.n_clusters:
            return
        labels = split_largest(points, labels, self.n_clusters)
        parts = mixture_of(points, labels)
        alike = np.tile(
            np.eye(points.shape[1]) * parts.covariances.trace(0, 1, 2).mean(),
            (len(parts.means), 1, 1),
        )
        equal = np.ones(len(parts.shares))
        for shares, covariances in (parts.shares, parts.covariances), (equal, alike):
            self.prototypes_, self.prototype_labels_ = parts.means, np.arange(len(parts.means))
            if self.method == "tmm":
                self.shares_, self.covariances_ = shares, covariances
            else:
                self.whiteners_ = np.linalg.cholesky(np.linalg.inv(covariances))
                self.log_peaks_ = np.log(shares) + np.linalg.slogdet(self.whiteners_)[1]
            if len(np.unique(self._chances(points).argmax(axis=1))) == self.n_clusters:
                break

    def _fit_tree(self, points: Floats) -> None:
        self.prototypes_, self.linkage_ = points, linkage(points, self.method)
        # Cut by the order of the merges. A cut by height gives too few clusters if heights tie.
        order = np.arange(1.0, len(points))
        labels = fcluster(self.linkage_, len(points) - self.n_clusters, "monocrit", monocrit=order)
        self.prototype_labels_ = labels.astype(np.int64) - 1

    def _assign(self, contours: Floats) -> Ints:
        if self.method in MIXTURES:
            return by_blocks(lambda X: self._chances(self._to_space(X)).argmax(axis=1), contours)
        if self.method in LINKAGES:
            nearest = nearest_of_many(self._to_space(contours), self.prototypes_)
        elif self.axes_ is None:  # moving the few centres is cheaper than moving the rows
            nearest = nearest_centre(contours, self.prototypes_ + self.mean_)
        else:
            nearest = nearest_centre(by_blocks(self._to_space, contours), self.prototypes_)
        return self.prototype_labels_[nearest]

    def _chances(self, points: Floats) -> Floats:
        if self.method == "tmm":
            mixture = Mixture(self.shares_, self.prototypes_, self.covariances_)
            return category_chances(mixture, self.prototype_labels_, self.n_clusters, points)
        parts = zip(self.prototypes_, self.whiteners_, self.log_peaks_, strict=True)
        logs = [peak - (((points - mean) @ w) ** 2).sum(axis=1) / 2 for mean, w, peak in parts]
        chances = np.zeros((len(points), self.n_clusters))
        chances[:, self.prototype_labels_] = softmax(np.column_stack(logs), axis=1)
        return chances


def _untrimmed(X: Floats, trim: float, needed: int) -> Mask:
    """Mark the rows that are left once the share ``trim`` furthest from the mean is gone."""
    is_kept = np.ones(len(X), bool)
    if n_gone := min(int(trim * len(X)), len(X) - needed):
        distances = cdist(X, X.mean(axis=0, keepdims=True))[:, 0]
        is_kept[distances.argpartition(-n_gone)[-n_gone:]] = False
    return is_kept
