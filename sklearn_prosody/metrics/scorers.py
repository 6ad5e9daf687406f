"""Scorers for ``GridSearchCV``. Greater is better, and rows with no contour are left out.

Scores compare only candidates that share their contours: do not search over ``unit`` or
``center``.
"""

from typing import Any

from .._checks import check_option
from .._types import Floats
from .closeness import mean_rmse
from .model import ContourModel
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
    model = ContourModel(estimator)
    contours = model.contours(X)
    points = contours if space == "contour" else model.encode(contours)
    return silhouette_or_worst(points, model.predict(contours))


def neg_rmse_scorer(estimator: Any, X: Any, y: Any = None) -> float:
    """Minus the mean RMSE between each contour and what its code gives back.

    For a model with no code, such as k-means on contours, it is the template's error.
    """
    model = ContourModel(estimator)
    contours = model.contours(X)
    if not model.has_code(contours):
        return -_template_rmse(model, contours)
    return -mean_rmse(contours, model.decode(model.encode(contours)))


def neg_template_rmse_scorer(estimator: Any, X: Any, y: Any = None) -> float:
    """Minus the mean RMSE between each contour and its cluster's template."""
    model = ContourModel(estimator)
    return -_template_rmse(model, model.contours(X))


def _template_rmse(model: ContourModel, contours: Floats) -> float:
    return mean_rmse(contours, model.templates()[model.predict(contours)])
