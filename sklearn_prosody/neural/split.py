"""What the orthogonal autoencoder and its baselines share: a target space, a nuisance space,
and a classifier on each.
"""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.linear_model import LogisticRegression
from sklearn.utils import Tags, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._utils.notices import listing, notify
from .._utils.types import Floats, Ints, Mask, Seed
from ..metrics.scorers import accuracy_scorer
from ..transformers.inputs import (
    as_codes,
    encode_nuisance,
    encode_target,
    keep_classes,
    likeliest_class,
    require_contours,
    validate_contours,
)
from .layers import Layer, NetworkSpec, forward, new_parts
from .plan import TrainingPlan, from_parameters, hold_out

ENOUGH_SPEAKERS, ENOUGH_IN_A_CLASS = 20, 5
SPEAKER_WORDS = ("speaker", "talker", "subject", "participant")

# Independent directions for each column. Windows of spectra have fewer, and named features more.
DISTINCT_SHARE, MAX_SAMPLED_ROWS = 0.07, 1000
AMPLE_ROWS_PER_COLUMN = 20
# The inverse of the penalty on the weights, for standardised columns. Along a direction in which
# the nuisance explains a variance of 1, the penalty is so many times greater.
FREEDOM, BLINDNESS = 0.1, 100


class SplitAutoencoder(
    ClassNamePrefixFeaturesOutMixin, ClassifierMixin, TransformerMixin, BaseEstimator
):
    """A subclass gives the :class:`NetworkSpec`."""

    __metadata_request__fit = {"nuisance": True, "groups": True}  # noqa: RUF012

    early_stopping: bool
    verbose: bool
    validation_fraction: float
    unlabelled: Any
    random_state: Seed

    def _spec(self, n_features: int, has_labels: bool) -> NetworkSpec:
        raise NotImplementedError

    def _learns_target(self) -> bool:
        return True

    def fit(self, X: Any, y: Any = None, *, nuisance: Any = None, groups: Any = None) -> Self:
        """Train the network.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Any features; they are scaled inside. Rows of NaN are left out.
        y : array-like of shape (n_rows,), optional
            Classes of any type. A missing value marks an unlabelled row; for -1, see
            ``unlabelled``.
        nuisance : array-like of shape (n_rows,), or DataFrame of several, optional
            Classes, such as sex, site or speaker; they may be missing in some rows.
        groups : array-like of shape (n_rows,), optional
            The speakers. They serve only to warn when there are too few to learn removal from.

        Returns
        -------
        self
        """
        plan = from_parameters(TrainingPlan, self, progress="Training" if self.verbose else None)
        self.__dict__.pop("encoder_", None)  # a fit that fails leaves no half-new model
        X, usable = self._validate(X, reset=True)
        require_contours(usable, 1, type(self).__name__)
        self.classes_, targets = encode_target(
            y if self._learns_target() else None, len(X), self.unlabelled
        )
        columns = {} if nuisance is None else encode_nuisance(nuisance, len(X))
        speakers = None if groups is None else as_codes("groups", groups, len(X))[usable]
        if not usable.all():
            self.classes_, targets = keep_classes(self.classes_, targets[usable])
            columns = {name: keep_classes(c, codes[usable]) for name, (c, codes) in columns.items()}
            X = X[usable]
        columns = {name: column for name, column in columns.items() if len(column[0]) > 1}
        self.nuisance_classes_ = {
            name: classes.astype(str) for name, (classes, _) in columns.items()
        }
        spec = self._spec(X.shape[1], len(self.classes_) > 0)
        if not spec.target_weight:
            self.classes_, targets = encode_target(None, len(X))
        if not columns and spec.nuisance_weight + spec.independence:
            notify(
                f"{type(self).__name__} got no nuisance of two or more classes, so it removes "
                "nothing. Pass nuisance= to fit; in a Pipeline, stepname__nuisance=."
            )
        if spec.independence:
            for name, (classes, codes) in columns.items():
                if shortage := speaker_shortage(name, classes, codes, speakers):
                    notify(shortage)
        self.mean_, self.scale_ = X.mean(axis=0, dtype=float), X.std(axis=0, dtype=float)
        self.scale_[self.scale_ <= 1e-7 * np.abs(self.mean_)] = 1
        inputs = self._scale(X).astype(np.float32)
        self.output_range_ = None
        if spec.reconstruction == "bce":
            self.output_range_ = np.array([inputs.min(axis=0), np.ptp(inputs, axis=0).clip(1e-6)])
        codes = np.column_stack([targets, *(codes for _, codes in columns.values())])
        self._train(inputs, codes, spec, plan)
        return self

    def transform(self, X: Any) -> Floats:
        """Encode each row in the target space. This needs neither labels nor the nuisance.

        Returns
        -------
        ndarray of shape (n_rows, n_components)
            The new features, which have no unit. A row of NaN stays a row of NaN.
        """
        return self._spaces(X)[0]

    def transform_nuisance(self, X: Any) -> Floats:
        """Encode each row in the nuisance space.

        Returns
        -------
        ndarray of shape (n_rows, n_nuisance_components)
        """
        return self._spaces(X)[1]

    @available_if(lambda self: self._learns_target())
    def predict_proba(self, X: Any) -> Floats:
        """Estimate the probability of each class, from the target space.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The columns are in the order of ``classes_``.
        """
        target = self.transform(X)
        if not len(self.classes_):
            raise ValueError(
                "This model learned from no labels, so it predicts none. Fit it with y, or put "
                "a classifier after it in a Pipeline."
            )
        return softmax(forward(self.target_head_, target), axis=1)

    @available_if(lambda self: self._learns_target())
    def predict(self, X: Any) -> np.ndarray:
        """Predict the most probable class of each row.

        Returns
        -------
        ndarray of shape (n_rows,)
            A row of NaN has no class. It gets ``""`` if the classes are text, and -1 if they are
            numbers. If -1 is itself a class, it gets NaN.
        """
        chances = self.predict_proba(X)
        return likeliest_class(self.classes_, chances)

    @available_if(lambda self: self._learns_target())
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy on the rows that have a label."""
        return accuracy_scorer(self, X, y, sample_weight)

    def reconstruct(self, X: Any) -> Floats:
        """Return the input as the decoder rebuilds it from both spaces, in the input's units."""
        parts = list(self._spaces(X))
        if not self.decoder_:
            raise ValueError("This model has no decoder.")
        # A decoder that was told the true nuisance now gets the network's guess.
        if len(self.decoder_[0][0]) > sum(part.shape[1] for part in parts):
            cuts = np.cumsum([len(classes) for classes in self.nuisance_classes_.values()])[:-1]
            logits = np.split(forward(self.nuisance_head_, parts[1]), cuts, axis=1)
            parts += [softmax(column, axis=1) for column in logits]
        output = forward(self.decoder_, np.hstack(parts))
        if self.output_range_ is not None:
            output = self.output_range_[0] + self.output_range_[1] * expit(output)
        return output * self.scale_ + self.mean_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "encoder_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        if not self._learns_target():
            tags.estimator_type = tags.classifier_tags = None
        return tags

    @property
    def _n_features_out(self) -> int:
        return self.n_target_

    def _validate(self, X: Any, reset: bool) -> tuple[Floats, Mask]:
        dtype = [np.float64, np.float32]
        return validate_contours(self, X, reset=reset, dtype=dtype, made_by="SpectrogramWindows()")

    def _scale(self, X: Floats) -> Floats:
        return (X - self.mean_) / self.scale_

    def _spaces(self, X: Any) -> tuple[Floats, Floats]:
        check_is_fitted(self)
        (X, usable), scaling = self._validate(X, reset=False), (self.mean_, self.scale_)
        if not usable.all():
            X = np.where(usable[:, None], X, np.nan)
        code = forward(self.encoder_, X, *scaling) if self.encoder_ else self._scale(X)
        if self.second_encoder_:
            return code, forward(self.second_encoder_, X, *scaling)
        return code[:, : self.n_target_], code[:, self.n_target_ :]

    def _train(self, inputs: Floats, codes: Ints, spec: NetworkSpec, plan: TrainingPlan) -> None:
        from .split_objective import SplitLoss
        from .training import train

        random = check_random_state(self.random_state)
        sizes = [len(classes) for classes in self.nuisance_classes_.values()]
        parts = new_parts(spec, inputs.shape[1], len(self.classes_), sum(sizes), random)
        data: list[np.ndarray] = [inputs, codes]
        validation = None
        if self.early_stopping:
            data, validation = hold_out(data, self.validation_fraction, random)
        teacher, (rows, seen) = None, data
        n_classes = len(set(seen[:, 0]) - {-1})
        if spec.variation and n_classes == len(self.classes_) > 1 and needs_teacher(rows):
            nuisances = seen[:, 1:] if spec.independence else seen[:, :0]
            teacher = fit_teacher(rows, seen[:, 0], nuisances)
        objective = SplitLoss(parts, spec, codes, sizes, self.output_range_, teacher)
        trained = train(objective, data, plan, random, validation)
        self.loss_curve_, self.validation_curve_ = trained.losses, trained.validation_losses
        self.n_steps_, self.n_target_ = trained.n_steps, spec.n_target
        parts = objective.export()
        self.second_encoder_, self.decoder_ = parts["second_encoder"], parts["decoder"]
        self.target_head_, self.nuisance_head_ = parts["target_head"], parts["nuisance_head"]
        self.encoder_ = parts["encoder"]


def speaker_shortage(
    name: str, classes: np.ndarray, codes: Ints, speakers: Ints | None
) -> str | None:
    """Say why one nuisance has too few speakers; None if it has enough, or they are not known."""
    if speakers is None:
        if name.lower().removesuffix("_id") not in SPEAKER_WORDS:
            return None
        speakers = codes
    speakers, codes = speakers[codes >= 0], codes[codes >= 0]
    by_class = pd.Series(speakers).groupby(codes).nunique().to_numpy()
    n_speakers, is_thin = len(np.unique(speakers)), by_class < ENOUGH_IN_A_CLASS
    is_the_speaker = (by_class == 1).all()
    if n_speakers < ENOUGH_SPEAKERS:
        cause = f"there are {n_speakers}, and it takes {ENOUGH_SPEAKERS} or more"
    elif is_thin.any() and not is_the_speaker:
        cause = f"the class {listing(classes[is_thin])} has fewer than {ENOUGH_IN_A_CLASS}"
    else:
        return None
    return (
        f"There are too few speakers to learn to remove {name}: {cause}. It may be hidden in "
        "these speakers and plain in new ones. Add speakers, and run audit_leakage on some that "
        "fit has not seen."
    )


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
