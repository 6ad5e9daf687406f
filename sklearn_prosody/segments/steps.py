"""The steps of a model, and the base of those that take a segment table."""

from collections.abc import Iterator
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags


class TableStep(BaseEstimator):
    """A step that takes a segment table, and finds its columns by name."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        return tags


def steps_of(model: Any) -> Iterator[Any]:
    """The estimators inside searches and nested Pipelines, in order."""
    if hasattr(model, "best_estimator_"):
        yield from steps_of(model.best_estimator_)
    elif isinstance(model, Pipeline):
        for _, step in model.steps:
            yield from steps_of(step)
    elif model not in (None, "passthrough"):
        yield model
