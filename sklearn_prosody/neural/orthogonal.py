"""The orthogonal autoencoder of Liu, Ghosh and Scherer (2018), with the nuisance removed."""

from typing import Any, Self

from .._utils.checks import check_integer, check_number, check_option
from .._utils.types import Seed
from .layers import ACTIVATIONS, MAX_WIDTH, NetworkSpec, check_sizes
from .plan import from_parameters
from .split import SplitClassifier

PAPER_HIDDEN, PAPER_UNITS = (512, 256), 64
PAPER_BATCH = 132
PAPER_WEIGHTS = {
    "vowel": {"orthogonality": 9.5, "nuisance_weight": 10.5, "target_weight": 70.5},
    "voice_quality": {"orthogonality": 5.0, "nuisance_weight": 10.0, "target_weight": 75.0},
}
# The paper names no optimiser.
PAPER_RATE = 0.001
WEIGHT_NAMES = (
    "reconstruction_weight orthogonality nuisance_weight target_weight independence noise variation"
).split()


class OrthogonalAutoencoder(SplitClassifier):
    """Learn features that carry a target, such as the vowel, and not a nuisance, such as sex.

    The network encodes each row as two short vectors. The target space learns to predict the
    target, and is what ``transform`` returns. The nuisance space learns to predict the nuisance.
    A decoder rebuilds the input from both, and a penalty keeps the nuisance out of the target
    space. Some or all of the labels may be missing. Check the result with :func:`audit_leakage`.

    Parameters
    ----------
    n_components, n_nuisance_components : int, default=12 and 2
        The sizes of the target space and of the nuisance space.
    hidden_layer_sizes : sequence of int, default=(128, 64)
        The sizes of the encoder's layers. The decoder has the same ones in reverse.
    activation : {"silu", "relu", "tanh", "sigmoid", "linear"}, default="silu"
        The function in the hidden layers.
    independence : float, default=3000
        The weight of the penalty on the nuisance in the target space. It grows when rows with
        the same nuisance lie closer together than other rows do. 0 leaves the nuisance in.
    orthogonality, nuisance_weight, target_weight : float, default=9.5, 10.5 and 250
        The weights of the squared cosine between the two spaces, of the classifier of the
        nuisance, and of the classifier of the target. The paper calls them α, β_S and β_T.
    label_smoothing : float, default=0.1
        How far the target's labels are softened. This draws the rows of each class together,
        which leaves less room for the nuisance.
    reconstruction : {"squared", "bce"}, default="squared"
        The decoder's loss. ``"squared"`` is the mean squared error of the standardised input.
        ``"bce"`` is the paper's binary cross-entropy, summed over features scaled from 0 to 1.
    reconstruction_weight : float, default=40
        The weight of that loss.
    noise : float, default=1
        Gaussian noise on the input in training, in standard deviations.
    variation : float, default=1
        How strongly training rows are varied, to stand in for more speakers. The variation is
        real: it is how another labelled row differs from the mean of its own class and nuisance.
    teacher : {"auto", "labels", "blends", None}, default="auto"
        The teacher is a linear model that is blind to the nuisance, and gives all classes the same
        weight. With ``"labels"``, it learns from all rows, and labels those that have no label.
        With ``"blends"``, it also labels blends of two rows for the network to learn from.
        ``"auto"`` is ``"blends"`` if there are fewer than 20 rows for each column, the columns are
        mostly distinct measures, and ``variation`` is not 0. Otherwise it is ``"labels"``.
    informed_decoder : bool, default=True
        Give the decoder the true nuisance in training, so that the target space need not carry it.
    max_steps : int, default=1000
        Batches to train for, however many rows there are.
    max_epochs : int, optional
        Passes over the data, in place of the steps.
    batch_size : int, default=132
        Rows in a batch.
    learning_rate : float, default=0.003
        The peak rate of Adam.
    schedule, early_stopping, validation_fraction, n_iter_no_change, callbacks, device, verbose
        As in :class:`StackedDenoisingAutoencoder`.
    unlabelled : {"auto", -1, None}, default="auto"
        Whether the label -1 marks an unlabelled row (-1), or is a class (None). ``"auto"`` takes it
        for a class beside 1 alone or beside other negative labels, raises an error for -1, 0 and
        1, and otherwise takes it for a mark.
    random_state : int, RandomState or None, default=None
        Set it to get the same model each time.

    Attributes
    ----------
    classes_ : ndarray
        The target's classes; empty with no labels.
    nuisance_classes_ : dict of str to ndarray
        The classes of each nuisance, as text. For a number, the values between which it is placed.
    teacher_ : {"labels", "blends", None}
        What the teacher did. It is None if it had nothing to do.
    loss_curve_, validation_curve_ : list of float
        The loss in each epoch; the second only with ``early_stopping``.

    See Also
    --------
    OrthogonalAutoencoderRegressor : The same model, for a target that is a number.
    audit_leakage : Test whether the nuisance can still be read from the features.
    SpectrogramWindows : Make the input from vowels or syllables.
    ProsodyFeatures : Make the input from whole recordings.

    References
    ----------
    Liu, Ghosh and Scherer (2018). Towards learning nuisance-free representations of speech. ICASSP.

    Examples
    --------
    >>> import numpy as np
    >>> vowel, sex = np.tile(["a", "i"], 100), np.repeat(["F", "M"], 100)
    >>> X = np.c_[vowel == "a", sex == "F"] + np.random.default_rng(0).normal(0, 0.1, (200, 2))
    >>> model = OrthogonalAutoencoder(max_steps=100, random_state=0).fit(X, vowel, nuisance=sex)
    >>> model.score(X, vowel), model.transform(X).shape
    (1.0, (200, 12))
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
        label_smoothing: float = 0.1,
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
        unlabelled: str | int | None = "auto",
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
        self.label_smoothing = label_smoothing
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
        self.unlabelled = unlabelled
        self.random_state = random_state

    @classmethod
    def from_paper(cls, task: str = "vowel", **params: Any) -> Self:
        """The published network, objective and weights, with any ``params`` changed.

        Parameters
        ----------
        task : {"vowel", "voice_quality"}, default="vowel"
            The paper's experiment whose weights to use.
        **params
            Any parameters of the class.

        Returns
        -------
        OrthogonalAutoencoder
            Not yet fitted. It has no penalty on the nuisance, which therefore stays readable.
        """
        check_option("task", task, PAPER_WEIGHTS)
        published = {
            "n_components": PAPER_UNITS,
            "n_nuisance_components": PAPER_UNITS,
            "hidden_layer_sizes": PAPER_HIDDEN,
            "reconstruction": "bce",
            "reconstruction_weight": 1.0,
            "independence": 0.0,
            "activation": "relu",
            "label_smoothing": 0.0,
            "noise": 0.0,
            "variation": 0.0,
            "teacher": None,
            "informed_decoder": False,
            "batch_size": PAPER_BATCH,
            "learning_rate": PAPER_RATE,
        }
        return cls(**{**published, **PAPER_WEIGHTS[task], **params})

    def _spec(self, n_features: int, n_outputs: int) -> NetworkSpec:
        check_number("label_smoothing", self.label_smoothing, 0, 0.99)
        return orthogonal_spec(self, is_number=False)


def orthogonal_spec(model: Any, is_number: bool) -> NetworkSpec:
    """Check the parameters that the classifier and the regressor share, and gather them."""
    check_integer("n_components", model.n_components, 1, MAX_WIDTH)
    check_integer("n_nuisance_components", model.n_nuisance_components, 1, MAX_WIDTH)
    check_option("reconstruction", model.reconstruction, ("squared", "bce"))
    check_option("activation", model.activation, ACTIVATIONS)
    check_option("teacher", model.teacher, ("auto", "labels", "blends", None))
    hidden = tuple(check_sizes("hidden_layer_sizes", model.hidden_layer_sizes))
    for name in WEIGHT_NAMES:
        check_number(name, getattr(model, name), 0)
    sizes = {"n_target": model.n_components, "n_nuisance": model.n_nuisance_components}
    return from_parameters(NetworkSpec, model, hidden=hidden, is_number=is_number, **sizes)
