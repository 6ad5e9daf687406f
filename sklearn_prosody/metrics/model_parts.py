"""Seeing a fitted Pipeline as three parts: up to the contours, their code, and the clusters."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from .._utils.types import Floats, Ints
from ..features.contours import SyllableContours
from ..features.matrix import check_matrix, fill_rows, has_contour
from ..segments.steps import TableStep, steps_of
from ..segments.table import as_table


def _like_fit(step: Any, X: Floats) -> Any:
    """Give back the column names that a step was fitted with, or it would warn."""
    if not hasattr(step, "feature_names_in_"):
        return X
    return pd.DataFrame(X, columns=step.feature_names_in_)


class ContourModel:
    """A fitted model that starts at audio or at contours. Rows of NaN never reach its steps."""

    def __init__(self, model: Any) -> None:
        steps = list(steps_of(model))
        cut = max((i + 1 for i, step in enumerate(steps) if isinstance(step, TableStep)), default=0)
        self.head, self.tail = steps[:cut], steps[cut:]
        if not self.tail:
            raise ValueError("The model ends at the contours. Add a stylizer or a clusterer.")
        self.last = self.tail[-1]
        check_is_fitted(self.last)
        self.last_encodes = hasattr(self.last, "inverse_transform")
        self.encoders = self.tail if self.last_encodes else self.tail[:-1]

    def contours(self, X: Any) -> Floats:
        for step in self.head:
            X = step.transform(X)
        names = getattr(self.tail[0], "feature_names_in_", None)
        if names is not None and list(getattr(X, "columns", names)) != list(names):
            raise ValueError("The columns of X are not those that the model was fitted with.")
        return check_matrix(X)[0]

    @property
    def contour_step(self) -> SyllableContours:
        if not self.head or not isinstance(self.head[-1], SyllableContours):
            raise ValueError(
                "This needs a model of pitch templates that starts at audio: a Pipeline of "
                "SwipePitch(), SyllableContours() and a clusterer. For another kind, call its "
                "predict or transform in Python."
            )
        return self.head[-1]

    def tracked(self, X: Any) -> pd.DataFrame:
        """The table as it reaches the contour step."""
        for step in self.head[: self.head.index(self.contour_step)]:
            X = step.transform(X)
        return as_table(X)

    def axis_label(self) -> str:
        """What the contours' values are, for a plot."""
        if not self.head or not isinstance(step := self.head[-1], SyllableContours):
            return "Pitch"
        unit = {"hz": "Hz", "semitone": "Semitones", "erb": "ERB"}[step.unit]
        zero = {
            "contour": "own mean",
            "speaker": "speaker's median",
            "recording": "recording's median",
        }
        if step.center is None:
            return f"{unit} re 100 Hz" if step.unit == "semitone" else unit
        return f"{'Speaker ranges' if step.scale else unit} from {zero[step.center]}"

    def encode(self, contours: Floats) -> Floats:
        return _apply([(step, "transform") for step in self.encoders], contours)

    def decode(self, codes: Floats) -> Floats:
        return _invert(self.encoders, codes)

    def predict(self, contours: Floats) -> Ints:
        if not hasattr(self.last, "predict"):
            raise ValueError(
                f"The model ends in {type(self.last).__name__}, which assigns no clusters. End it "
                "with one that has predict, such as TemplateClusterer."
            )
        calls = [(step, "transform") for step in self.tail[:-1]]
        return _apply([*calls, (self.last, "predict")], contours)

    def has_code(self, contours: Floats) -> bool:
        """A scaler loses nothing, so alone before a clusterer it makes no code."""
        return self.last_encodes or self.encode(contours).shape[1] != contours.shape[1]

    def templates(self) -> Floats:
        for name in ("templates_", "cluster_centers_", "means_"):
            if hasattr(self.last, name):
                return _invert(self.tail[:-1], np.array(getattr(self.last, name)))
        raise ValueError(
            f"The model ends in {type(self.last).__name__}, which has no cluster centres. End it "
            "with TemplateClusterer, SOMClusterer, StackedDenoisingAutoencoder or KMeans."
        )


def _apply(calls: list[tuple[Any, str]], X: Floats) -> Any:
    usable = has_contour(X)
    if not usable.any():
        raise ValueError("No row has a contour: these segments hold no voiced speech.")
    values = X[usable]
    for step, method in calls:
        values = np.asarray(getattr(step, method)(_like_fit(step, values)))
    return fill_rows(values, usable)


def _invert(steps: list[Any], X: Floats) -> Floats:
    usable = has_contour(X)
    values = X[usable]
    for step in reversed(steps):
        if not hasattr(step, "inverse_transform"):
            raise ValueError(
                f"{type(step).__name__} has no inverse_transform, so nothing after it can be "
                "mapped back to contours. Use a step that has, such as DCTStylizer or PCA."
            )
        values = np.asarray(step.inverse_transform(values))
    return fill_rows(values, usable)


def get_templates(model: Any) -> Floats:
    """Map a model's cluster centres back to contours.

    Parameters
    ----------
    model : estimator
        A fitted clusterer, or a Pipeline or search that ends in one.

    Returns
    -------
    ndarray of shape (n_clusters, n_points)
        Row ``i`` is the template of label ``i``, in the contours' unit.
    """
    return ContourModel(model).templates()
