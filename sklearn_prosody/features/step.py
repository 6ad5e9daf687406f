"""The base of the steps that take a segment table."""

from sklearn.base import BaseEstimator
from sklearn.utils import Tags


class TableStep(BaseEstimator):
    """A step that takes a segment table, and finds its columns by name."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        return tags
