"""The stacked denoising autoencoder of Obin and Belião (2018)."""

from copy import deepcopy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from .._utils.arrays import by_blocks, sample_rows
from .._utils.checks import check_integer, check_number, check_option
from .._utils.types import Floats, Ints, Seed
from ..cluster.centres import cluster_sums, fit_kmeans, nearest_centre, order_by_size
from ..cluster.clusterer_base import ContourClusterMixin
from ..cluster.template_clusterer import MAX_CLUSTERS
from ..dsp.components import axis_signs, principal_axes, row_shares
from ..transformers.inputs import (
    check_matrix,
    contour_weights,
    fill_rows,
    keep_rows,
    require_contours,
    validate_contours,
)
from .layers import ACTIVATIONS, MAX_WIDTH, check_sizes, forward, new_layers
from .plan import TrainingPlan, from_parameters, hold_out
from .repair import Repair, fit_repair, repaired

_PAPER = {
    "repair": False,
    "variation": 0.0,
    "hidden_layer_sizes": (20, 10),
    "activation": "sigmoid",
    "code_activation": "sigmoid",
    "output_activation": "tanh",
    "loss": "squared",
    "optimizer": "sgd",
    "learning_rate": 1.0,
    "momentum": 0.5,
    "schedule": "constant",
    "batch_size": 100,
    "pretrain_epochs": 50,
    "max_epochs": 500,
}
_PAPER_VARIANTS = {
    "sae": {"masking": 0.0},
    "sda": {"masking": 0.25},
    "sda+sparsity": {"masking": 0.25, "weight_decay": 1e-4},
}
# partial_fit has no end in sight to anneal towards, so it stays at this share of the peak rate.
STREAM_RATE = 0.1
# A later call of partial_fit with fewer rows is too small a sample to turn the code by.
MIN_ALIGNED_ROWS = 200


class StackedDenoisingAutoencoder(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ContourClusterMixin, BaseEstimator
):
    """Learn a short code for each contour, and cluster the codes into templates.

    A code is a few numbers from which the network can draw the contour again, without the jumps
    that a pitch tracker put into it. A template is the contour that it draws for the centre of a
    cluster of codes. In pre-training, each layer learns alone to undo noise on its input. In
    fine-tuning, all layers learn together. Rows of NaN are left out, and get a code of NaN and the
    label -1.

    Parameters
    ----------
    n_components : int, default=5
        How many numbers a code has.
    n_clusters : int, default=8
        How many templates k-means finds among the codes. Label 0 is the largest cluster.
    masking : float, default=0.1
        Share of each layer's inputs set to zero in pre-training.
    repair : bool, default=True
        First learn to take out a tracker's jumps, such as a stretch that lies an octave off. The
        contours may be in any unit. Rows of under 8 points, or that are no smooth curves, get no
        repair.
    variation : float, default=0.7
        In fine-tuning, each contour's distance from the mean contour is multiplied by a random
        factor around 1, with this standard deviation. That stands in for other speakers' ranges.
    hidden_layer_sizes : sequence of int, default=(64, 64)
        The layers between contour and code. The decoder mirrors them.
    activation, code_activation, output_activation : str, default="silu", "linear", "linear"
        ``"linear"``, ``"relu"``, ``"silu"``, ``"sigmoid"`` or ``"tanh"``; the output is linear
        or tanh. After training, a linear code is rotated and scaled. Its numbers are then
        uncorrelated and ordered by variance, and two codes lie about as far apart as their
        contours do.
    noise : float, default=0
        Standard deviation of Gaussian noise on each layer's inputs in pre-training; the
        contours are scaled to a deviation of 1, or into -1 to 1 for a tanh output.
    noisy_fine_tuning : bool, default=False
        Apply ``masking`` and ``noise`` to the contours in fine-tuning too.
    dropout : float, default=0
        Share of hidden units dropped in training.
    weight_decay : float, default=0
        Weight of the squared weights in the pre-training loss.
    sparsity, sparsity_target : float, default=0 and 0.05
        The weight of a penalty that draws each encoder unit's mean absolute activation towards
        ``sparsity_target``.
    loss : {"rmse", "squared"}, default="rmse"
        ``"rmse"`` is each contour's root mean squared error, which tracking errors sway less.
        ``"squared"`` is half of its summed squared error, as in the paper.
    max_steps, pretrain_steps : int, default=1500 and 50
        Batches of fine-tuning, and of pre-training for each layer, however many rows there are.
    max_epochs, pretrain_epochs : int, optional
        Passes over the data, in place of the steps.
    batch_size : int, default=256
        Rows in a batch.
    optimizer : {"adam", "sgd"}, default="adam"
        Adam, or stochastic gradient descent.
    learning_rate : float, default=0.005
        The optimiser's highest rate.
    momentum : float, default=0.9
        The optimiser's momentum, which Adam calls β1.
    schedule : {"one_cycle", "constant"}, default="one_cycle"
        Whether the rate rises to ``learning_rate`` and falls again.
    early_stopping : bool, default=False
        Hold out ``validation_fraction`` of the rows, stop after ``n_iter_no_change`` epochs in
        which their loss does not fall, and keep the best weights. With a budget in steps, an
        epoch is 50 steps.
    validation_fraction : float, default=0.1
        The share of the rows that early stopping holds out.
    n_iter_no_change : int, default=10
        How many epochs early stopping waits.
    callbacks : list of skorch callbacks, optional
        Notified throughout fine-tuning. One that sets the rate needs ``schedule="constant"``.
    device : str, default="cpu"
        ``"cpu"``, ``"cuda"``, ``"cuda:N"`` or ``"auto"``. The fitted model holds NumPy arrays.
    verbose : bool, default=False
        Show a progress bar.
    random_state : int, RandomState or None, default=None
        Set it to get the same model each time.

    Attributes
    ----------
    templates_ : ndarray of shape (n_clusters, n_points)
        The cluster centres as contours, in the unit of the input.
    cluster_centers_ : ndarray of shape (n_clusters, n_components)
        The cluster centres in code space.
    labels_ : ndarray of shape (n_rows,)
        The training rows' clusters.
    repair_ : dict or None
        The small network that finds the jumps; None if there is no repair.
    encoder_, decoder_ : list of (weights, biases, activation)
        The layers, as NumPy arrays.
    loss_curve_, validation_curve_ : list of float
        The loss in each epoch of fine-tuning; the second only with ``early_stopping``.
    n_steps_ : int
        Batches of fine-tuning done.

    See Also
    --------
    SyllableContours : Make the contours that this step takes.
    TemplateClusterer : Find templates with no network.

    References
    ----------
    Obin and Belião (2018). Sparse coding of pitch contours with deep auto-encoders. Speech Prosody.

    Examples
    --------
    >>> slopes = np.tile([-2.0, 2.0], 30)
    >>> contours = slopes[:, None] * np.linspace(-1, 1, 50)
    >>> model = StackedDenoisingAutoencoder(2, n_clusters=2, max_steps=200, random_state=0)
    >>> model.fit_transform(contours).shape
    (60, 2)
    >>> np.sort(model.templates_[:, -1]).round()
    array([-2.,  2.])
    """

    repair_: Repair | None = None

    def __init__(
        self,
        n_components: int = 5,
        n_clusters: int = 8,
        masking: float = 0.1,
        *,
        repair: bool = True,
        variation: float = 0.7,
        hidden_layer_sizes: Any = (64, 64),
        activation: str = "silu",
        code_activation: str = "linear",
        output_activation: str = "linear",
        noise: float = 0.0,
        noisy_fine_tuning: bool = False,
        dropout: float = 0.0,
        weight_decay: float = 0.0,
        sparsity: float = 0.0,
        sparsity_target: float = 0.05,
        loss: str = "rmse",
        max_steps: int = 1500,
        pretrain_steps: int = 50,
        max_epochs: int | None = None,
        pretrain_epochs: int | None = None,
        batch_size: int = 256,
        optimizer: str = "adam",
        learning_rate: float = 0.005,
        momentum: float = 0.9,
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
        self.n_clusters = n_clusters
        self.masking = masking
        self.repair = repair
        self.variation = variation
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.code_activation = code_activation
        self.output_activation = output_activation
        self.noise = noise
        self.noisy_fine_tuning = noisy_fine_tuning
        self.dropout = dropout
        self.weight_decay = weight_decay
        self.sparsity = sparsity
        self.sparsity_target = sparsity_target
        self.loss = loss
        self.max_steps = max_steps
        self.pretrain_steps = pretrain_steps
        self.max_epochs = max_epochs
        self.pretrain_epochs = pretrain_epochs
        self.batch_size = batch_size
        self.optimizer = optimizer
        self.learning_rate = learning_rate
        self.momentum = momentum
        self.schedule = schedule
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.callbacks = callbacks
        self.device = device
        self.verbose = verbose
        self.random_state = random_state

    @classmethod
    def from_paper(cls, variant: str = "sda+sparsity", **params: Any) -> Self:
        """The published 20-10-5 network and its training, with any ``params`` changed.

        Parameters
        ----------
        variant : {"sae", "sda", "sda+sparsity"}, default="sda+sparsity"
            ``"sae"`` has no noise, ``"sda"`` has masking of 0.25, and ``"sda+sparsity"`` adds
            weight decay of 0.0001. The paper lists the values that it tried, and not those that
            won, so these are from the middle of its lists.
        **params
            Any parameters of the class.

        Returns
        -------
        StackedDenoisingAutoencoder
            Not yet fitted.
        """
        check_option("variant", variant, _PAPER_VARIANTS)
        return cls(**{**_PAPER, **_PAPER_VARIANTS[variant], **params})

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Pre-train, fine-tune, and cluster the codes."""
        return self._fit(X, sample_weight, self._plan(), is_first=True, is_stream=False)

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Make one pass over these rows. Clusters follow their contours and keep their labels.

        The first call also sets the scaling and pre-trains, so it should be a fair sample.
        """
        rate = self.learning_rate * (STREAM_RATE if self.schedule == "one_cycle" else 1)
        plan = replace(self._plan(), max_epochs=1, schedule="constant", learning_rate=rate)
        return self._fit(X, sample_weight, plan, not hasattr(self, "templates_"), is_stream=True)

    def transform(self, X: Any) -> Floats:
        """Encode each contour.

        Returns
        -------
        ndarray of shape (n_rows, n_components)
            The codes. A row with no contour is NaN.
        """
        X, usable = validate_contours(self, X, reset=False)
        return fill_rows(self._encode(keep_rows(X, usable)), usable)

    def inverse_transform(self, X: Any) -> Floats:
        """Draw the contour of each code.

        Returns
        -------
        ndarray of shape (n_rows, n_points)
            In the unit of the contours that ``fit`` got.
        """
        check_is_fitted(self)
        codes, usable = check_matrix(X, self._n_features_out)
        return fill_rows(self._decode(codes[usable]), usable)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "templates_")

    @property
    def _n_features_out(self) -> int:
        return len(self.code_mean_)

    def _repaired(self, contours: Floats) -> Floats:
        return by_blocks(lambda block: repaired(block, self.repair_), contours)

    def _units(self, contours: Floats) -> Floats:
        return forward(self.encoder_, contours, self.mean_, self.scale_)

    def _encode(self, contours: Floats) -> Floats:
        return (self._units(self._repaired(contours)) - self.code_mean_) @ self.code_axes_

    def _decode(self, codes: Floats) -> Floats:
        units = codes @ np.linalg.inv(self.code_axes_) + self.code_mean_
        return forward(self.decoder_, units) * self.scale_ + self.mean_

    def _assign(self, contours: Floats) -> Ints:
        return nearest_centre(self._encode(contours), self.cluster_centers_)

    def _plan(self) -> TrainingPlan:
        """Check the parameters, and gather those of fine-tuning."""
        check_integer("n_components", self.n_components, 1, MAX_WIDTH)
        check_integer("n_clusters", self.n_clusters, 1, MAX_CLUSTERS)
        check_option("activation", self.activation, ACTIVATIONS)
        check_option("code_activation", self.code_activation, ACTIVATIONS)
        check_option("output_activation", self.output_activation, ("linear", "tanh"))
        check_option("loss", self.loss, ("rmse", "squared"))
        for name in ("masking", "dropout", "sparsity_target"):
            check_number(name, getattr(self, name), 0, 0.99)
        for name in ("variation", "noise", "weight_decay", "sparsity"):
            check_number(name, getattr(self, name), 0)
        check_integer("pretrain_steps", self.pretrain_steps, 0)
        check_integer("pretrain_epochs", self.pretrain_epochs or 0, 0)
        return from_parameters(TrainingPlan, self, progress="Fine-tuning" if self.verbose else None)

    def _fit(
        self, X: Any, sample_weight: Any, plan: TrainingPlan, is_first: bool, is_stream: bool
    ) -> Self:
        X, usable = validate_contours(self, X, reset=is_first)
        weights = contour_weights(sample_weight, usable)
        kept = slice(None) if weights is None else weights > 0
        X, weights = keep_rows(X, usable), None if weights is None else weights[kept]
        needed = self.n_clusters if is_first else 1
        require_contours(usable, needed, f"n_clusters={self.n_clusters}")
        random = check_random_state(self.random_state)
        if is_first:
            self.__dict__.pop("templates_", None)  # a fit that fails leaves no half-new model
            self.repair_ = (
                fit_repair(X[kept], plan.device, deepcopy(random)) if self.repair else None
            )
        else:
            random = np.random.RandomState([random.randint(2**31), self.n_steps_])
        X = self._repaired(X)
        contours = X[kept]
        if is_first:
            self._start(contours, weights, random)
        self._train(contours, weights, plan, random, is_first, is_stream)
        units = self._units(X)
        if self.code_activation == "linear" and (is_first or len(contours) >= MIN_ALIGNED_ROWS):
            self.code_mean_, self.code_axes_ = align_code(units[kept], contours, weights)
        codes = (units - self.code_mean_) @ self.code_axes_
        self._cluster(contours, codes[kept], weights, random, is_first)
        self.labels_ = fill_rows(nearest_centre(codes, self.cluster_centers_), usable)
        return self

    def _start(self, X: Floats, weights: Floats | None, random: np.random.RandomState) -> None:
        sizes = [X.shape[1], *check_sizes("hidden_layer_sizes", self.hidden_layer_sizes)]
        sizes.append(self.n_components)
        self.mean_ = np.average(X, axis=0, weights=weights)
        # One scale for all points, so that the loss stays in proportion to the contours' error.
        if self.output_activation == "tanh":
            self.scale_ = float(np.abs(X - self.mean_).max()) or 1.0
        else:
            self.scale_ = float(np.average((X - self.mean_) ** 2, 0, weights).mean() ** 0.5) or 1.0
        self.encoder_ = new_layers(sizes, self.activation, self.code_activation, random)
        self.decoder_ = new_layers(sizes[::-1], self.activation, self.output_activation, random)
        self.code_mean_ = np.zeros(self.n_components)
        self.code_axes_ = np.eye(self.n_components)
        self.loss_curve_: list[float] = []
        self.n_steps_: int = 0
        self.optimizer_state_: dict[str, np.ndarray] = {}

    def _train(
        self,
        X: Floats,
        weights: Floats | None,
        plan: TrainingPlan,
        random: np.random.RandomState,
        is_first: bool,
        is_stream: bool,
    ) -> None:
        from .denoising_objective import DenoisingLoss, DenoisingTerms
        from .training import train

        terms = from_parameters(DenoisingTerms, self, variation=0)
        data = [((X - self.mean_) / self.scale_).astype(np.float32)]
        if weights is not None:
            data.append((weights / weights.mean()).astype(np.float32))
        validation = None
        if self.early_stopping and not is_stream:
            data, validation = hold_out(data, self.validation_fraction, random)
        budget = self.pretrain_steps if self.pretrain_epochs is None else self.pretrain_epochs
        if is_first and budget:
            alone = replace(
                plan,
                max_steps=budget,
                max_epochs=self.pretrain_epochs,
                callbacks=None,
                progress=None,
            )
            # Rows that no batch will reach need no encoding.
            reached = alone.steps(len(data[0]))[0] * plan.batch_size
            rows = sample_rows(len(data[0]), reached, random)
            inputs, *rest = (array[rows] for array in data)
            for i in range(len(self.encoder_)):
                pair = DenoisingLoss([self.encoder_[i]], [self.decoder_[-1 - i]], terms)
                train(pair, [inputs, *rest], alone, random)
                [self.encoder_[i]], [self.decoder_[-1 - i]] = pair.export()
                inputs = forward([self.encoder_[i]], inputs).astype(np.float32)
        terms = replace(terms, weight_decay=0, variation=self.variation)
        if not self.noisy_fine_tuning:
            terms = replace(terms, masking=0, noise=0)
        whole = DenoisingLoss(self.encoder_, self.decoder_, terms)
        trained = train(whole, data, plan, random, validation, self.optimizer_state_)
        self.encoder_, self.decoder_ = whole.export()
        self.loss_curve_ = [*self.loss_curve_, *trained.losses]
        self.validation_curve_ = trained.validation_losses
        self.n_steps_ += trained.n_steps
        self.optimizer_state_ = trained.optimizer_state if is_stream else {}

    def _cluster(
        self,
        X: Floats,
        codes: Floats,
        weights: Floats | None,
        random: np.random.RandomState,
        is_first: bool,
    ) -> None:
        if is_first:
            centres = fit_kmeans(codes, self.n_clusters, random, weights)
            centres = centres[order_by_size(nearest_centre(codes, centres), len(centres), weights)]
            self.cluster_sums_ = np.zeros((len(centres), X.shape[1]))
            self.cluster_sizes_ = np.zeros(len(centres))
        else:
            centres = self._encode(self.cluster_sums_ / self.cluster_sizes_.clip(1e-12)[:, None])
        # Kept as contours, because further training moves the code.
        sums, sizes = cluster_sums(X, nearest_centre(codes, centres), len(centres), weights)
        self.cluster_sums_ = self.cluster_sums_ + sums
        self.cluster_sizes_ = self.cluster_sizes_ + sizes
        self.cluster_centers_ = centres
        self.templates_ = self._decode(centres)


def align_code(units: Floats, contours: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """Return the mean and the matrix that make distances in a code those between its contours.

    Training leaves the code's geometry arbitrary, and k-means in it would be too.
    """
    mean, axes, variances = principal_axes(units, weights)
    whitener = axes.T / np.sqrt(variances.clip(1e-10 * variances[0] or 1))
    white = (units - mean) @ whitener
    turn, spread, shapes = np.linalg.svd((white.T * row_shares(len(units), weights)) @ contours)
    n_shapes = len(spread)
    turn[:, :n_shapes] *= axis_signs(shapes[:n_shapes])
    spread = np.pad(spread, (0, len(turn) - n_shapes)).clip(1e-4 * spread[0] or 1)
    return mean, whitener @ turn * spread
