"""The baselines of Liu, Ghosh and Scherer (2018), at the sizes of their own model."""

from typing import Any

from .._utils.checks import check_option
from .._utils.types import Seed
from .layers import check_sizes
from .orthogonal import PAPER_BATCH, PAPER_HIDDEN, PAPER_RATE, PAPER_UNITS, PAPER_WEIGHTS
from .plan import TrainingPlan
from .spec import NetworkSpec
from .split import SplitAutoencoder

MODELS = ("softmax", "ae", "vae", "vfae", "dsn")
# The paper gives none. At this weight the MMD is of the size of the classifiers' terms.
MMD_WEIGHT = 100.0


class PaperBaseline(SplitAutoencoder):
    """One of the models that the paper compares its own with, on the same training loop.

    It has the methods of :class:`OrthogonalAutoencoder`. The models that learn no target have no
    use for ``y``, and no ``predict``.

    Parameters
    ----------
    model : {"softmax", "ae", "vae", "vfae", "dsn"}, default="ae"
        - ``"softmax"``: a linear classifier on the scaled input, which is also its ``transform``.
        - ``"ae"``, ``"vae"``: a plain or variational autoencoder with one space of 128 units.
        - ``"vfae"``: the variational fair autoencoder, unsupervised. The decoder is told the
          nuisance, and an MMD term evens out the target space. As in the paper's table it also
          has a nuisance space, and its encoder does not see the nuisance.
        - ``"dsn"``: a domain separation network, supervised: a shared and a private encoder, the
          cosine term between them, and an MMD term on the shared space.
    task : {"vowel", "voice_quality"}, default="vowel"
        Whose published weights to use.
    hidden_layer_sizes : sequence of int, default=(512, 256)
    max_steps, batch_size, learning_rate, early_stopping, validation_fraction, device, verbose
        As in :class:`OrthogonalAutoencoder`.
    unlabelled : {"auto", -1, None}, default="auto"
        Likewise.
    random_state : int, RandomState or None, default=None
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

    def _plan(self) -> TrainingPlan:
        return TrainingPlan(
            max_steps=self.max_steps,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            device=self.device,
            progress="Training" if self.verbose else None,
        )

    def _spec(self, n_features: int, has_labels: bool) -> NetworkSpec:
        check_option("model", self.model, MODELS)
        check_option("task", self.task, PAPER_WEIGHTS)
        hidden = tuple(check_sizes("hidden_layer_sizes", self.hidden_layer_sizes))
        weights: dict[str, Any] = PAPER_WEIGHTS[self.task]
        if self.model == "softmax":
            if not has_labels:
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
