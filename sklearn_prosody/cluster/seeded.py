"""Templates that a few labelled contours name and anchor."""

from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state

from .._utils.arrays import sample_rows
from .._utils.notices import listing
from .._utils.parallel import one_thread
from .._utils.types import Floats, Ints, Seed
from ..dsp.components import principal_axes
from ..metrics.scorers import accuracy_scorer
from ..transformers.inputs import fill_rows, keep_rows, validate_contours
from ..transformers.variables import encode_target, likeliest_class
from . import t_mixture
from .centres import cluster_sums
from .t_mixture import Mixture, category_chances, fit_mixture, model_variants, speaker_numbers


class SeededTemplates(ClassifierMixin, BaseEstimator):
    """Classify contours from a few labelled rows, the seeds, and many unlabelled ones.

    Each class starts at the median of its seeds. A mixture of t distributions then fits all the
    rows, while the seeds keep their labels and hold their classes in place. Three seeds a class
    are enough for tones. Rows of NaN are left out, and get no class.

    Parameters
    ----------
    unlabelled : {"auto", -1, None}, default="auto"
        Whether the label -1 marks an unlabelled row, as in :class:`OrthogonalAutoencoder`. A
        missing or empty label always does.
    random_state : int, RandomState or None, default=0
        Seeds the sample that is taken of over 5,000 unlabelled rows, and the search for variants.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The seeds' labels, in sorted order.
    cluster_centers_ : ndarray of shape (n_classes, n_features)
        The mean of the training rows that ``predict`` gives each class.
    labels_ : ndarray of shape (n_rows,)
        The position in ``classes_`` of each training row's class; -1 for a row of NaN. A seed that
        lies among another class gets that one, which shows up labelling mistakes.

    See Also
    --------
    TemplateClusterer : Templates from no labels at all.

    References
    ----------
    S. Basu, A. Banerjee and R. Mooney (2002). Semi-supervised clustering by seeding. *ICML*.

    Examples
    --------
    >>> contours = [[0, 1], [0, 1.1], [0, 0.9], [1, 0], [1.1, 0], [0.9, 0]]
    >>> seeds = ["rise", None, None, "fall", None, None]
    >>> SeededTemplates().fit(contours, seeds).predict(contours).tolist()
    ['rise', 'rise', 'rise', 'fall', 'fall', 'fall']
    """

    __metadata_request__fit = {"speakers": True}  # noqa: RUF012

    def __init__(self, *, unlabelled: str | int | None = "auto", random_state: Seed = 0) -> None:
        self.unlabelled = unlabelled
        self.random_state = random_state

    def fit(self, X: Any, y: Any, *, speakers: Any = None) -> Self:
        """Learn the classes.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Contours, or their codes.
        y : array-like of shape (n_rows,)
            Classes of any type, missing where a row has none.
        speakers : array-like of shape (n_rows,), optional
            Who says each row. With it, each speaker may say a class in their own way, which makes
            the result much better where voices differ. ``predict`` does not need it.
        """
        X, usable = validate_contours(self, X, reset=True)
        self.classes_, seeds = encode_target(y, len(X), self.unlabelled)
        X, seeds, numbers = keep_rows(X, usable), seeds[usable], speaker_numbers(speakers, usable)
        self._check_seeds(seeds)
        random, is_seed = check_random_state(self.random_state), seeds >= 0
        others = np.flatnonzero(~is_seed)
        rows = np.r_[
            np.flatnonzero(is_seed), others[sample_rows(len(others), t_mixture.MAX_ROWS, random)]
        ]
        self.mean_, axes, _ = principal_axes(X[rows])
        self.axes_ = axes[: t_mixture.N_AXES]
        points, numbers = self._to_space(X[rows]), None if numbers is None else numbers[rows]
        medians = [np.median(points[seeds[rows] == k], axis=0) for k in range(len(self.classes_))]
        first = np.where(is_seed[rows], seeds[rows], cdist(points, medians).argmin(axis=1))
        with one_thread("blas"):
            labels = fit_mixture(points, first, numbers, is_seed[rows]).labels
            mixture, self.prototype_labels_ = model_variants(points, labels, numbers, random)
        self.shares_, self.prototypes_, self.covariances_ = mixture
        labels = self._chances(X).argmax(axis=1)
        sums, sizes = cluster_sums(X, labels, len(self.classes_))
        # A class that wins no row is shown by its seeds.
        of_seeds, n_seeds = cluster_sums(X[is_seed], seeds[is_seed], len(self.classes_))
        self.cluster_centers_ = np.where(
            sizes[:, None], sums / sizes.clip(1)[:, None], of_seeds / n_seeds[:, None]
        )
        self.labels_ = fill_rows(labels, usable)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return the probability of each of ``classes_``, NaN where there is no contour."""
        X, usable = validate_contours(self, X, reset=False)
        return fill_rows(self._chances(keep_rows(X, usable)), usable)

    def predict(self, X: Any) -> np.ndarray:
        """Return the most probable class.

        A row of NaN gets none: ``""`` among text, else -1, or NaN where -1 is a class.
        """
        chances = self.predict_proba(X)
        return likeliest_class(self.classes_, chances)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy on the rows that have a label and a contour."""
        return accuracy_scorer(self, X, y, sample_weight)

    def _check_seeds(self, seeds: Ints) -> None:
        if not len(self.classes_):
            raise ValueError(
                "SeededTemplates requires y to be passed, but the target y is None or has no "
                "label. Label a few rows of each class."
            )
        if len(lost := np.setdiff1d(range(len(self.classes_)), seeds)):
            raise ValueError(
                f"No seed of {listing(self.classes_[lost])} has a contour. Label some voiced rows "
                "of that class."
            )

    def _to_space(self, X: Floats) -> Floats:
        return (X - self.mean_) @ self.axes_.T

    def _chances(self, X: Floats) -> Floats:
        mixture = Mixture(self.shares_, self.prototypes_, self.covariances_)
        return category_chances(
            mixture, self.prototype_labels_, len(self.classes_), self._to_space(X)
        )
