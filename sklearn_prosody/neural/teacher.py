"""A linear classifier that is blind to the nuisance. With few rows, the network learns from it."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from .._utils.types import Floats, Ints
from .layers import Layer

# Independent directions for each column. Windows of spectra have fewer, and named features more.
DISTINCT_SHARE, MAX_SAMPLED_ROWS = 0.07, 1000
AMPLE_ROWS_PER_COLUMN = 20
# The inverse of the penalty on the weights, for standardised columns. Along a direction in which
# the nuisance explains a variance of 1, the penalty is so many times greater.
FREEDOM, BLINDNESS = 0.1, 100


def needs_teacher(inputs: Floats) -> bool:
    """Whether these are few rows of standardised columns that are mostly distinct measures.

    Where many columns repeat one another, as in spectra, the network averages out what is chance
    in each. Where they do not, it learns that chance by heart.
    """
    if len(inputs) >= AMPLE_ROWS_PER_COLUMN * inputs.shape[1]:
        return False
    sample = inputs[:: 1 + len(inputs) // MAX_SAMPLED_ROWS].astype(float)
    products = sample @ sample.T
    # The participation ratio: how many equal, independent directions would look like these.
    n_directions = products.trace() ** 2 / max(np.square(products).sum(), 1e-30)
    return bool(n_directions > DISTINCT_SHARE * inputs.shape[1])


def fit_teacher(inputs: Floats, classes: Ints, nuisances: Ints) -> Layer:
    """A layer from the inputs to each class's log odds. A code of -1 is a missing value."""
    directions, losses = _nuisance_directions(inputs, classes, nuisances)

    def erased(rows: Floats) -> Floats:
        return rows - (rows @ directions.T * losses) @ directions

    is_labelled = classes >= 0
    # Among few rows, a rare class would otherwise get hardly any blends.
    model = LogisticRegression(C=FREEDOM, class_weight="balanced", max_iter=1000)
    model.fit(erased(inputs[is_labelled]), classes[is_labelled])
    weights, biases = erased(model.coef_).T, model.intercept_
    if len(biases) == 1:  # two classes share one column
        weights, biases = weights * [-0.5, 0.5], biases * [-0.5, 0.5]
    return weights.astype(np.float32), biases.astype(np.float32), "linear"


def _nuisance_directions(inputs: Floats, classes: Ints, nuisances: Ints) -> tuple[Floats, Floats]:
    """Where the nuisances move the rows of one class, and the share of each direction to erase.

    To erase all of each would leave nothing if a nuisance had as many classes as there are columns.
    """
    members = [codes == code for codes in nuisances.T for code in range(codes.max() + 1)]
    table = pd.DataFrame(np.reshape(members, (-1, len(inputs))).T, dtype=float)
    surprise = (table - table.groupby(classes).transform("mean")).to_numpy()
    explained = surprise @ (np.linalg.pinv(surprise, 1e-8) @ inputs)
    _, sizes, directions = np.linalg.svd(explained, full_matrices=False)
    return directions, 1 - (1 + BLINDNESS * sizes**2 / len(inputs)) ** -0.5
