"""Scorers for ``GridSearchCV``. Greater is better, and rows with no contour are left out.

Scores compare only candidates that share their contours: do not search over ``unit`` or
``center``.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_regressor

from .._utils.checks import check_option
from .._utils.notices import listing, notify
from .._utils.types import Floats, Ints
from ..transformers.variables import encode_target
from .model_parts import ContourModel, ModelOutput
from .silhouette import require_rows_to_score, silhouette_or_worst


def silhouette_scorer(estimator: Any, X: Any, y: Any = None, *, space: str = "contour") -> float:
    """Score how distinct the model's clusters are, by their silhouette.

    Parameters
    ----------
    estimator : estimator
        A fitted clusterer or Pipeline that starts at audio or at contours.
    X : DataFrame or array-like
        Its input.
    y : ignored
    space : {"contour", "code"}, default="contour"
        Where distances are measured. If the model makes no contours and begins by scaling its
        columns, ``"contour"`` means the scaled columns. Even data with no clusters scores well in a
        small code, so ``"code"`` is for comparing with published figures, not for searching. Set it
        with ``functools.partial``.

    Returns
    -------
    float
        From -1 to 1, where more is better. It is -1 if all rows are in one cluster.

    See Also
    --------
    silhouette_score : The same for any rows and labels.
    neg_template_rmse_scorer : How near the contours are to their templates.

    References
    ----------
    P. J. Rousseeuw (1987). Silhouettes: a graphical aid to the interpretation and validation of
    cluster analysis. *Journal of Computational and Applied Mathematics* 20.

    Examples
    --------
    >>> from sklearn_prosody import TemplateClusterer
    >>> contours = [[0.0, 4.0], [1.0, 5.0], [4.0, 0.0], [5.0, 1.0]]
    >>> model = TemplateClusterer(2, random_state=0).fit(contours)
    >>> round(silhouette_scorer(model, contours), 2)
    0.75
    """
    check_option("space", space, ("contour", "code"))
    found = ContourModel(estimator).apply(X)
    rows = found.parts.measures(X, found) if space == "contour" else found.codes
    return silhouette_or_worst(rows, found.labels)


def neg_rmse_scorer(estimator: Any, X: Any, y: Any = None) -> float:
    """Score how near each contour is to the one that its code gives back.

    For a model with no code, such as k-means on contours, it is the template's error.

    Parameters
    ----------
    estimator : estimator
        A fitted stylizer, autoencoder or clusterer, or a Pipeline that ends in one.
    X : DataFrame or array-like
        Its input.
    y : ignored

    Returns
    -------
    float
        Minus the mean of the rows' root mean square errors (RMSE). It is in the contours' unit,
        which is semitones by default. The best score is 0.

    See Also
    --------
    neg_template_rmse_scorer : The error of the template, even where there is a code.

    Examples
    --------
    >>> from sklearn_prosody import PolynomialStylizer
    >>> rise = [[0.0, 0.0, 2.0, 2.0]]
    >>> level_only = PolynomialStylizer(1).fit(rise)
    >>> round(neg_rmse_scorer(level_only, rise), 2)
    -1.0
    """
    found = ContourModel(estimator).apply(X)
    if not found.has_code:
        return -_template_rmse(found)
    return -_mean_rmse(found, found.parts.decode(found.codes))


def neg_template_rmse_scorer(estimator: Any, X: Any, y: Any = None) -> float:
    """Score how near each contour is to its cluster's template.

    Parameters
    ----------
    estimator : estimator
        A fitted clusterer, or a Pipeline that starts at audio or at contours.
    X : DataFrame or array-like
        Its input.
    y : ignored

    Returns
    -------
    float
        Minus the mean of the rows' root mean square errors (RMSE). It is in the contours' unit,
        which is semitones by default. The best score is 0.

    See Also
    --------
    neg_rmse_scorer : The error of the code.
    shape_r2 : The share of the variance that the templates explain.

    Examples
    --------
    >>> from sklearn_prosody import TemplateClusterer
    >>> contours = [[0.0, 4.0], [1.0, 5.0], [4.0, 0.0], [5.0, 1.0]]
    >>> model = TemplateClusterer(2, random_state=0).fit(contours)
    >>> round(neg_template_rmse_scorer(model, contours), 2)
    -0.5
    """
    return -_template_rmse(ContourModel(estimator).apply(X))


def _template_rmse(found: ModelOutput) -> float:
    return _mean_rmse(found, found.parts.templates()[found.labels])


def _mean_rmse(found: ModelOutput, approximations: Floats) -> float:
    require_rows_to_score(found.usable)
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
        How much each row counts.

    Returns
    -------
    float
        The share of those rows that get their own label, from 0 to 1.

    See Also
    --------
    make_leakage_scorer : Scores how much of a nuisance the features give away.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> model = KNeighborsClassifier(1).fit([[0], [9]], ["low", "high"])
    >>> accuracy_scorer(model, [[1], [2], [8]], ["low", None, "high"])
    1.0
    """
    if is_regressor(estimator):
        raise ValueError(
            "A regressor has no accuracy. Leave scoring= out, so that its own score method is used."
        )
    predicted = np.asarray(estimator.predict(X), dtype=object)
    known = estimator.classes_.tolist()
    classes, codes = encode_target(y, len(predicted), None if -1 in known else -1)
    labelled = (codes >= 0) & pd.Series(predicted).isin(known).to_numpy()
    if not labelled.any():
        raise ValueError("No row has both a label and features, so there is no accuracy to score.")
    if set(classes.tolist()).isdisjoint(known):
        notify(
            f"The model's classes are {listing(known, 3)}, and y has none of them, only "
            f"{listing(classes, 3)}. Are they spelled alike?"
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

    Returns
    -------
    float
        From 0 to 1. It is 1 if every contour has exactly the shape of its cluster's mean.

    See Also
    --------
    neg_template_rmse_scorer : The error of the templates, in the contours' unit.

    Examples
    --------
    Two rises at different heights have one shape, and so have two falls.

    >>> shape_r2([[0, 2], [5, 7], [2, 0], [7, 5]], [0, 0, 1, 1])
    1.0
    """
    contours, labels = np.asarray(contours), np.asarray(labels)
    shapes, labels = contours[labels >= 0].astype(float, copy=False), labels[labels >= 0]
    shapes -= shapes.mean(axis=1, keepdims=True)
    shapes -= shapes.mean(axis=0)
    clusters = pd.DataFrame(shapes, copy=False).groupby(labels)
    between, total = clusters.size() @ (clusters.mean() ** 2).sum(axis=1), np.vdot(shapes, shapes)
    return float(between / total) if total else 1.0
