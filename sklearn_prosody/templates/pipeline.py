"""A Pipeline whose templates are the means of their members."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from .._utils.notices import collecting
from ..io.tables.dataframes import column_names
from ..metrics.model_parts import CENTRES, ContourModel
from ..metrics.step_passes import input_for
from ..segments.steps import steps_of
from ..transformers.pitch import SwipePitch


class TemplatePipeline(Pipeline):
    """A scikit-learn ``Pipeline`` from a segment table to templates.

    It does two things that a plain ``Pipeline`` does not. It hands the table's ``speaker`` column
    to the last step, if that step can use it. It also keeps the mean contour of each template's
    members, which the last step cannot do if it sees only their codes.
    :func:`make_template_pipeline` returns one.

    Parameters
    ----------
    steps : list of (str, estimator)
        The steps, as for ``Pipeline``. The last one is a clusterer.
    transform_input, memory, verbose
        As for ``Pipeline``.

    Attributes
    ----------
    templates_ : ndarray of shape (n_templates, n_points)
        Those means, in the contours' unit. :func:`get_templates` returns them.

    See Also
    --------
    make_template_pipeline : Make one with settings that suit a corpus.
    label_segments : Label a table with a fitted one.

    Examples
    --------
    >>> import sklearn_prosody as sp
    >>> contours = sp.SyllableContours(3, center="speaker")
    >>> steps = [("contours", contours), ("clusters", sp.TemplateClusterer(2, "tmm"))]
    >>> model = TemplatePipeline(steps).fit(sp.datasets.make_contours("2 levels"))
    >>> sorted(model.templates_[:, 1].round().tolist())
    [-2.0, 2.0]
    """

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Fit the steps, and take the means."""
        for name in "templates_", "template_names_", "former_templates_":
            self.__dict__.pop(name, None)
        X, (name, last) = self._tracked(X), self.steps[-1]
        if "speaker" in column_names(X) and has_fit_parameter(last, "speakers"):
            key = f"{name}__speakers"
            if get_config()["enable_metadata_routing"]:
                key = get_routing_for_object(last).fit.requests.get("speakers")
            if key:
                params = {"speakers" if key is True else key: X["speaker"].to_numpy()} | params
        super().fit(X, y, **params)
        parts = ContourModel(self)
        with collecting():  # fit has just given them
            found = parts.apply(X)
        if not hasattr(parts.last, "predict") and hasattr(parts.last, "labels_"):
            is_member = parts.last.labels_ >= 0
            members = pd.DataFrame(found.contours[is_member])
            self.templates_ = members.groupby(parts.last.labels_[is_member]).mean().to_numpy()
        elif any(hasattr(parts.last, name) for name in CENTRES):
            means = found.member_means()
            self.templates_ = np.where(np.isnan(means), parts.templates(), means)
        return self

    @available_if(lambda self: any(hasattr(self[-1], n) for n in ("predict", "fit_predict")))
    def fit_predict(self, X: Any, y: Any = None, **params: Any) -> Any:
        """Fit, and return the labels."""
        self.fit(X := self._tracked(X), y, **params)
        return self.predict(X) if hasattr(self, "predict") else self[-1].labels_

    @available_if(lambda self: hasattr(self, "transform"))
    def fit_transform(self, X: Any, y: Any = None, **params: Any) -> Any:
        """Fit, and return the last step's output."""
        return self.fit(X := self._tracked(X), y, **params).transform(X)

    def __getitem__(self, index: Any) -> Any:
        """Return a step. A slice is a plain ``Pipeline``, as it may have no templates."""
        part = super().__getitem__(index)
        return Pipeline(**part.get_params(deep=False)) if isinstance(index, slice) else part

    def _tracked(self, X: Any) -> Any:
        """Track pitch ahead, so that a second pass over the table does not do it again."""
        leading = steps_of(self)[0]
        return leading.transform(X) if isinstance(leading, SwipePitch) else input_for(leading, X)
