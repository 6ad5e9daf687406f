"""Scorers for ``GridSearchCV``. Greater is better, and rows with no contour are left out.

Scores compare only candidates that share their contours: do not search over ``unit`` or
``center``.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from .._utils.checks import check_option, listing
from .._utils.types import Floats, Ints
from ..features.targets import encode_target
from .model_parts import ContourModel, ModelOutput
from .silhouette import silhouette_or_worst


def silhouette_scorer(estimator: Any, X: Any, y: Any = None, *, space: str = "contour") -> float:
    """Silhouette of the model's clusters; -1 if it uses only one.

    Parameters
    ----------
    estimator : estimator
        A fitted clusterer or Pipeline that starts at audio or at contours.
    X : DataFrame or array-like
        Its input.
    y : ignored
    space : {"contour", "code"}, default="contour"
        Where distances are measured. Even data with no clusters scores well in a small code,
        so ``"code"`` is for comparing with published figures, not for searching. Set it with
        ``functools.partial``.
    """
    check_option("space", space, ("contour", "code"))
    found = ContourModel(estimator).apply(X)
    return silhouette_or_worst(found.contours if space == "contour" else found.codes, found.labels)


def neg_rmse_scorer(estimator: Any, X: Any, y: Any = None) -> float:
    """Minus the mean RMSE between each contour and what its code gives back.

    For a model with no code, such as k-means on contours, it is the template's error.
    """
    found = ContourModel(estimator).apply(X)
    if not found.has_code:
        return -_template_rmse(found)
    return -_mean_rmse(found, found.parts.decode(found.codes))


def neg_template_rmse_scorer(estimator: Any, X: Any, y: Any = None) -> float:
    """Minus the mean RMSE between each contour and its cluster's template."""
    return -_template_rmse(ContourModel(estimator).apply(X))


def _template_rmse(found: ModelOutput) -> float:
    return _mean_rmse(found, found.parts.templates()[found.labels])


def _mean_rmse(found: ModelOutput, approximations: Floats) -> float:
    if not found.usable.any():
        raise ValueError("No row has a contour, so there is nothing to score.")
    # Points that the model drops are NaN in all its approximations.
    dropped = np.isnan(approximations[found.usable.argmax()])
    kept = ~dropped if dropped.any() else slice(None)
    return float(row_rmse(found.contours[:, kept], approximations[:, kept])[found.usable].mean())


def accuracy_scorer(estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    """A classifier's accuracy on the rows that have a label.

    scikit-learn's ``"accuracy"`` counts an unlabelled row as a mistake, or fails on it.

    Parameters
    ----------
    estimator : estimator
        A fitted classifier or Pipeline.
    X : DataFrame or array-like
        Its input.
    y : array-like of shape (n_rows,)
        A missing value marks an unlabelled row, and so does -1 unless it is one of the model's
        classes. Rows of NaN, for which the model predicts no class, are left out too.
    sample_weight : array-like of shape (n_rows,), optional
    """
    predicted = np.asarray(estimator.predict(X), dtype=object)
    known = estimator.classes_.tolist()
    classes, codes = encode_target(y, len(predicted), None if -1 in known else -1)
    labelled = (codes >= 0) & pd.Series(predicted).isin(known).to_numpy()
    if not labelled.any():
        raise ValueError("No row has both a label and features, so there is no accuracy to score.")
    if set(classes.tolist()).isdisjoint(known):
        warnings.warn(
            f"The model's classes are {listing(known, 3)}, and y has none of them, only "
            f"{listing(classes, 3)}. Are they spelled alike?",
            stacklevel=2,
        )
    is_right = classes.astype(object)[codes[labelled]] == predicted[labelled]
    weights = None if sample_weight is None else np.asarray(sample_weight)[labelled]
    return float(np.average(is_right, weights=weights))


def row_rmse(contours: Floats, approximations: Floats) -> Floats:
    return np.sqrt(np.mean((contours - approximations) ** 2, axis=1))


def shape_r2(contours: Floats, labels: Ints) -> float:
    """The share of the variance of contour shapes that their clusters' means explain.

    Parameters
    ----------
    contours : ndarray of shape (n_rows, n_points)
        Each is centred on its own mean first, so that pitch level does not count.
    labels : ndarray of shape (n_rows,)
        The cluster of each row; -1 leaves the row out.
    """
    contours, labels = np.asarray(contours), np.asarray(labels)
    shapes, labels = contours[labels >= 0].astype(float, copy=False), labels[labels >= 0]
    shapes -= shapes.mean(axis=1, keepdims=True)
    shapes -= shapes.mean(axis=0)
    clusters = pd.DataFrame(shapes, copy=False).groupby(labels)
    between, total = clusters.size() @ (clusters.mean() ** 2).sum(axis=1), np.vdot(shapes, shapes)
    return float(between / total) if total else 1.0
