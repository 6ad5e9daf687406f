"""Accuracy where some rows have no label."""

import warnings
from typing import Any

import numpy as np

from .._checks import listing
from ..features.labels import encode_target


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
        The number -1 or a missing value marks an unlabelled row.
    sample_weight : array-like of shape (n_rows,), optional
    """
    predicted = np.asarray(estimator.predict(X), dtype=object)
    classes, codes = encode_target(y, len(predicted))
    if not (labelled := codes >= 0).any():
        raise ValueError("No row has a label, so there is no accuracy to score.")
    if set(classes.tolist()).isdisjoint(known := estimator.classes_.tolist()):
        warnings.warn(
            f"The model's classes are {listing(known, 3)}, and y has none of them, only "
            f"{listing(classes, 3)}. Are they spelled alike?",
            stacklevel=2,
        )
    is_right = classes.astype(object)[codes[labelled]] == predicted[labelled]
    weights = None if sample_weight is None else np.asarray(sample_weight)[labelled]
    return float(np.average(is_right, weights=weights))
