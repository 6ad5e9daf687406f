"""The orthogonal autoencoder's teacher: a linear model that is blind to the nuisance.

It takes standardised inputs, and ``places`` as ``split_objective.py`` describes them.
"""

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, RidgeCV

from .._utils.types import Floats, Mask
from ..dsp.components import principal_axes
from ..transformers.variables import memberships
from .layers import Layer

# Independent directions for each column. Windows of spectra have fewer, and named features more.
DISTINCT_SHARE, MAX_SAMPLED_ROWS = 0.07, 1000
AMPLE_ROWS_PER_COLUMN = 20
# The inverse of the penalty on the weights, for standardised columns. Along a direction in which
# the nuisance explains a variance of 1, the penalty is so many times greater.
FREEDOM, BLINDNESS = 0.1, 100
RIDGE_PENALTIES = np.geomspace(1e-2, 1e5, 29)
# Of the labelled rows, and of the others.
MAX_ROWS = 10_000
# The discriminant that learns from unlabelled rows: its principal components, how far their
# covariance is shrunk, the least share of the weight that the true labels get, and its rounds.
N_COMPONENTS, SHRINKAGE, LABELLED_SHARE, N_ROUNDS = 40, 0.1, 0.2, 12
BALANCING_ROUNDS = 10


def needs_blends(inputs: Floats) -> bool:
    """Whether these are few rows of columns that are mostly distinct measures.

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


def fit_teacher(inputs: Floats, places: Floats, is_number: bool) -> Layer:
    """A layer from the inputs to each class's log odds, or to the target's place."""
    kinds = (np.flatnonzero(mask) for mask in (places[:, 0] >= 0, places[:, 0] < 0))
    rows = np.concatenate([each[:: 1 + len(each) // MAX_ROWS] for each in kinds])
    inputs, places = inputs[rows].astype(float), places[rows]
    directions, losses = _nuisance_directions(inputs, places)

    def erased(rows: Floats) -> Floats:
        return rows - (rows @ directions.T * losses) @ directions

    X, targets, is_labelled = erased(inputs), places[:, 0], places[:, 0] >= 0
    if is_number:
        model = RidgeCV(RIDGE_PENALTIES).fit(X[is_labelled], targets[is_labelled])
    else:
        # Among few rows, a rare class would otherwise get hardly any blends.
        model = LogisticRegression(C=FREEDOM, class_weight="balanced", max_iter=1000)
        model.fit(X[is_labelled], targets[is_labelled])
    weights, biases = np.atleast_2d(model.coef_).T, np.atleast_1d(model.intercept_)
    if not is_number and len(biases) == 1:  # two classes share one column
        weights, biases = weights * [-0.5, 0.5], biases * [-0.5, 0.5]
    if not is_number and not is_labelled.all():
        weights, biases = _self_taught(X, memberships(targets), is_labelled, weights, biases)
    return erased(weights.T).T.astype(np.float32), biases.astype(np.float32), "linear"


def _nuisance_directions(inputs: Floats, places: Floats) -> tuple[Floats, Floats]:
    """Where the nuisances move rows with the same target, and the share of each to erase.

    To erase all of each would leave nothing if a nuisance had as many classes as there are columns.
    """
    targets = np.c_[memberships(places[:, 0]), places[:, 0] < 0]
    members = np.hstack([targets[:, :0], *map(memberships, places[:, 1:].T)])
    surprise = members - targets @ np.linalg.lstsq(targets, members, rcond=None)[0]
    explained = surprise @ (np.linalg.pinv(surprise, 1e-8) @ inputs)
    _, directions, variances = principal_axes(explained)
    return directions, 1 - (1 + BLINDNESS * variances) ** -0.5


def _self_taught(
    X: Floats, labels: Floats, is_labelled: Mask, first_weights: Floats, first_biases: Floats
) -> tuple[Floats, Floats]:
    """Let a linear discriminant label the other rows, and learn from those labels, in turn.

    The first classifier keeps half of the say, and the classes keep their shares. Either stops
    them from drifting to clusters that have nothing to do with the labels.
    """
    axes = principal_axes(X)[1][:N_COMPONENTS].T
    points, first_odds = X @ axes, X @ first_weights + first_biases
    shares = labels[is_labelled].mean(axis=0).clip(1e-9)
    odds_of_label = LABELLED_SHARE / (1 - LABELLED_SHARE)
    counts = np.where(is_labelled, max(1, odds_of_label * (1 / is_labelled.mean() - 1)), 1)
    scatter, chances = (points.T * counts) @ points, softmax(first_odds, axis=1)
    for _ in range(N_ROUNDS):
        members = np.where(is_labelled[:, None], labels, chances) * counts[:, None]
        sizes = members.sum(axis=0)
        means = points.T @ members / sizes
        within = (scatter - (means * sizes) @ means.T) / counts.sum()
        sphere = np.eye(len(within)) * max(within.trace() / len(within), 1e-9)
        weights = np.linalg.solve((1 - SHRINKAGE) * within + SHRINKAGE * sphere, means)
        biases = -(means * weights).sum(axis=0) / 2
        chances = softmax((points @ weights + biases + first_odds) / 2, axis=1).clip(1e-12)
        for _ in range(BALANCING_ROUNDS):
            chances *= shares / chances.mean(axis=0)
            chances /= chances.sum(axis=1, keepdims=True)
    return (axes @ weights + first_weights) / 2, (biases + first_biases) / 2
