"""The baselines of Liu, Ghosh and Scherer (2018), at the sizes of their own model."""

from typing import Any

from .._utils.checks import check_option
from .._utils.types import Seed
from .layers import NetworkSpec, check_sizes
from .orthogonal import PAPER_BATCH, PAPER_HIDDEN, PAPER_RATE, PAPER_UNITS, PAPER_WEIGHTS
from .split import SplitClassifier

MODELS = ("softmax", "ae", "vae", "vfae", "dsn")
# The paper gives none. At this weight the MMD is of the size of the classifiers' terms.
MMD_WEIGHT = 100.0


class PaperBaseline(SplitClassifier):
    """One of the models that Liu, Ghosh and Scherer (2018) compare their own with.

    Use it to repeat their comparison on your data. It has the methods of
    :class:`OrthogonalAutoencoder`, but only ``"softmax"`` and ``"dsn"`` use ``y`` and can predict.

    Parameters
    ----------
    model : {"softmax", "ae", "vae", "vfae", "dsn"}, default="ae"
        - ``"softmax"``: a linear classifier on the scaled input, which is also its ``transform``.
        - ``"ae"``, ``"vae"``: a plain or variational autoencoder with one space of 128 units.
        - ``"vfae"``: the variational fair autoencoder. Its decoder is told the nuisance. A penalty
          (the maximum mean discrepancy) makes the nuisance's classes alike in the target space.
          As in the paper's table, it also has a nuisance space.
        - ``"dsn"``: a domain separation network. Each space has its own encoder, the two are kept
          at right angles, and the target space has the same penalty as in ``"vfae"``.
    task : {"vowel", "voice_quality"}, default="vowel"
        The paper's experiment whose weights to use.
    hidden_layer_sizes : sequence of int, default=(512, 256)
        The sizes of the encoder's layers.
    max_steps, batch_size, learning_rate, early_stopping, validation_fraction, device, verbose
        As in :class:`OrthogonalAutoencoder`.
    unlabelled : {"auto", -1, None}, default="auto"
        Whether the label -1 marks a row with no label, as in :class:`OrthogonalAutoencoder`.
    random_state : int, RandomState or None, default=None
        Set it to get the same model each time.

    See Also
    --------
    OrthogonalAutoencoder : The paper's own model, and a default that removes the nuisance.

    References
    ----------
    Liu, Ghosh and Scherer (2018). Towards learning nuisance-free representations of speech. ICASSP.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(50, 10))
    >>> PaperBaseline("ae", max_steps=5, random_state=0).fit_transform(X).shape
    (50, 128)
    """

    def __init__(
        self,
        model: str = "ae",
        *,
        task: str = "vowel",
        hidden_layer_sizes: Any = PAPER_HIDDEN,
        max_steps: int = 1000,
        batch_size: int = PAPER_BATCH,
        learning_rate: float = PAPER_RATE,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        device: str = "cpu",
        verbose: bool = False,
        unlabelled: str | int | None = "auto",
        random_state: Seed = None,
    ) -> None:
        self.model = model
        self.task = task
        self.hidden_layer_sizes = hidden_layer_sizes
        self.max_steps = max_steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.device = device
        self.verbose = verbose
        self.unlabelled = unlabelled
        self.random_state = random_state

    def _learns_target(self) -> bool:
        return self.model in ("softmax", "dsn")

    def _spec(self, n_features: int, n_outputs: int) -> NetworkSpec:
        check_option("model", self.model, MODELS)
        check_option("task", self.task, PAPER_WEIGHTS)
        hidden = tuple(check_sizes("hidden_layer_sizes", self.hidden_layer_sizes))
        weights: dict[str, Any] = PAPER_WEIGHTS[self.task]
        if self.model == "softmax":
            if not n_outputs:
                raise ValueError(
                    "model='softmax' requires y to be passed, but the target y is None."
                )
            return NetworkSpec((), n_features, 0, reconstruction="none", target_weight=1)
        if self.model in ("ae", "vae"):
            return NetworkSpec(hidden, 2 * PAPER_UNITS, 0, is_variational=self.model == "vae")
        sizes = (hidden, PAPER_UNITS, PAPER_UNITS)
        if self.model == "dsn":
            return NetworkSpec(*sizes, mmd=MMD_WEIGHT, has_two_encoders=True, **weights)
        return NetworkSpec(
            *sizes,
            nuisance_weight=weights["nuisance_weight"],
            informed_decoder=True,
            mmd=MMD_WEIGHT,
            is_variational=True,
        )
