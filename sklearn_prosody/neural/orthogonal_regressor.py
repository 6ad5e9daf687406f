"""The orthogonal autoencoder for a target that is a number."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.utils import Tags

from .._utils.types import Floats, Mask, Seed
from ..transformers.variables import encode_numbers
from .layers import NetworkSpec, forward
from .orthogonal import PAPER_BATCH, orthogonal_spec
from .split import SplitAutoencoder


class OrthogonalAutoencoderRegressor(RegressorMixin, SplitAutoencoder):
    """Learn features that carry a number, such as a score, and not a nuisance, such as age.

    It is :class:`OrthogonalAutoencoder` with the squared error of the standardised target in place
    of a classifier's loss. NaN in ``y`` marks a row with no label.

    Parameters
    ----------
    n_components, n_nuisance_components, hidden_layer_sizes, activation, independence
        As in :class:`OrthogonalAutoencoder`.
    orthogonality, nuisance_weight, target_weight, reconstruction, reconstruction_weight
        Likewise.
    noise, variation, teacher, informed_decoder
        Likewise. The teacher is a ridge regression, and ``"auto"`` does without it if some rows
        have no label.
    max_steps, max_epochs, batch_size, learning_rate, schedule, early_stopping
        Likewise.
    validation_fraction, n_iter_no_change, callbacks, device, verbose, random_state
        Likewise.

    Attributes
    ----------
    nuisance_classes_, teacher_, loss_curve_, validation_curve_
        As in :class:`OrthogonalAutoencoder`.

    See Also
    --------
    OrthogonalAutoencoder : The same model, for a target that is a class.
    audit_leakage : Test whether the nuisance can still be read from the features.

    Examples
    --------
    >>> score, age, noise = np.random.default_rng(0).normal(size=(3, 200))
    >>> X = np.c_[score + age, age, noise]
    >>> model = OrthogonalAutoencoderRegressor(max_steps=200, random_state=0)
    >>> model.fit(X, score, nuisance=age).score(X, score) > 0.7
    True
    """

    def __init__(
        self,
        n_components: int = 12,
        n_nuisance_components: int = 2,
        *,
        hidden_layer_sizes: Any = (128, 64),
        activation: str = "silu",
        independence: float = 3000.0,
        orthogonality: float = 9.5,
        nuisance_weight: float = 10.5,
        target_weight: float = 250.0,
        reconstruction: str = "squared",
        reconstruction_weight: float = 40.0,
        noise: float = 1.0,
        variation: float = 1.0,
        teacher: str | None = "auto",
        informed_decoder: bool = True,
        max_steps: int = 1000,
        max_epochs: int | None = None,
        batch_size: int = PAPER_BATCH,
        learning_rate: float = 0.003,
        schedule: str = "one_cycle",
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 10,
        callbacks: Any = None,
        device: str = "cpu",
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.n_nuisance_components = n_nuisance_components
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.independence = independence
        self.orthogonality = orthogonality
        self.nuisance_weight = nuisance_weight
        self.target_weight = target_weight
        self.reconstruction = reconstruction
        self.reconstruction_weight = reconstruction_weight
        self.noise = noise
        self.variation = variation
        self.teacher = teacher
        self.informed_decoder = informed_decoder
        self.max_steps = max_steps
        self.max_epochs = max_epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.schedule = schedule
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.callbacks = callbacks
        self.device = device
        self.verbose = verbose
        self.random_state = random_state

    def predict(self, X: Any) -> Floats:
        """Predict the target of each row, from the target space.

        Returns
        -------
        ndarray of shape (n_rows,)
            In the unit of ``y``. A row of NaN gets NaN.
        """
        return self._head_outputs(X)[:, 0] * self.target_scale_ + self.least_target_

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return R² on the rows that have a label and features."""
        predicted = self.predict(X)
        truth = encode_numbers(y, len(predicted))
        if not (known := np.isfinite(truth + predicted)).any():
            raise ValueError("No row has both a label and features, so there is nothing to score.")
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(r2_score(truth[known], predicted[known], sample_weight=weights))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags

    def _place_targets(self, y: Any, usable: Mask) -> tuple[Floats, int]:
        """A place is in standard deviations above the least value."""
        numbers = encode_numbers(y if self.target_weight else None, len(usable))[usable]
        if not len(known := numbers[~np.isnan(numbers)]):
            return np.full(len(numbers), -1.0), 0
        self.least_target_, self.target_scale_ = float(known.min()), float(known.std()) or 1.0
        return np.nan_to_num((numbers - self.least_target_) / self.target_scale_, nan=-1), 1

    def _train(self, inputs: Floats, places: Floats, *settings: Any) -> None:
        """Noise in training draws the predictions to their mean, so they are stretched back."""
        super()._train(inputs, places, *settings)
        if not self.target_head_:
            return
        is_labelled, [(weights, _, activation)] = places[:, 0] >= 0, self.target_head_
        guesses = forward(self.encoder_, inputs[is_labelled])[:, : self.n_target_] @ weights
        line = LinearRegression().fit(guesses, places[is_labelled, :1])
        self.target_head_ = [(weights @ line.coef_, line.intercept_, activation)]

    def _spec(self, n_features: int, n_outputs: int) -> NetworkSpec:
        return orthogonal_spec(self, is_number=True)
