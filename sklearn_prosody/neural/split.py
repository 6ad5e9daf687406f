"""What the orthogonal autoencoders and their baselines share: a target space, a nuisance space,
and a linear model on each.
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
from sklearn.utils import Tags, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._utils.notices import listing, notify
from .._utils.types import Floats, Ints, Mask, Seed
from ..dsp.components import principal_axes
from ..metrics.scorers import accuracy_scorer
from ..transformers.inputs import keep_rows, require_contours, validate_contours
from ..transformers.variables import (
    MAX_PLAIN_CODES,
    Nuisance,
    as_codes,
    encode_nuisance,
    encode_target,
    keep_classes,
    likeliest_class,
    names_speakers,
)
from .layers import Layer, NetworkSpec, forward, new_parts
from .plan import TrainingPlan, from_parameters, hold_out
from .teacher import fit_teacher, needs_blends

ENOUGH_SPEAKERS, ENOUGH_IN_A_CLASS = 20, 5
# A nuisance that is a number is shared between the nearest two of these quantiles.
KNOT_QUANTILES = 0.05, 0.35, 0.65, 0.95
# A direction of the input with less than this share of the noise's variance is drowned by it.
AUDIBLE = 0.01


class SplitAutoencoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A subclass gives the :class:`NetworkSpec`, and reads the target."""

    __metadata_request__fit = {"nuisance": True, "groups": True}  # noqa: RUF012

    early_stopping: bool
    verbose: bool
    validation_fraction: float
    random_state: Seed
    teacher_: str | None = None

    def _spec(self, n_features: int, n_outputs: int) -> NetworkSpec:
        raise NotImplementedError

    def _place_targets(self, y: Any, usable: Mask) -> tuple[Floats, int]:
        """The usable rows' places, as in ``split_objective.py``, and the outputs that they need."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None, *, nuisance: Any = None, groups: Any = None) -> Self:
        """Train the network.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Any features; they are scaled inside. Rows of NaN are left out.
        y : array-like of shape (n_rows,), optional
            The target. A missing value marks an unlabelled row.
        nuisance : array-like of shape (n_rows,), or DataFrame of several, optional
            A column of floats is a number, such as age. Any other is classes, such as sex, site or
            speaker. It may be missing in some rows.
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
        targets, n_outputs = self._place_targets(y, usable)
        given = {} if nuisance is None else encode_nuisance(nuisance, len(X))
        speakers = None if groups is None else as_codes("groups", groups, len(X))[usable]
        given, X = (
            {name: each.of_rows(usable) for name, each in given.items()},
            keep_rows(X, usable),
        )
        columns = {name: each for name, each in given.items() if len(each.levels) > 1}
        spec = self._spec(X.shape[1], n_outputs)
        if not columns and spec.nuisance_weight + spec.independence:
            notify(
                f"{type(self).__name__} got no nuisance of two or more values, so it removes "
                "nothing. Pass nuisance= to fit; in a Pipeline, stepname__nuisance=."
            )
        if spec.independence:
            for name, column in columns.items():
                if shortage := speaker_shortage(name, column, speakers):
                    notify(shortage)
        self.mean_, self.scale_ = X.mean(axis=0, dtype=float), X.std(axis=0, dtype=float)
        self.scale_[self.scale_ <= 1e-7 * np.abs(self.mean_)] = 1
        inputs = self._scale(X).astype(np.float32)
        self.output_range_ = None
        if spec.reconstruction == "bce":
            self.output_range_ = np.array([inputs.min(axis=0), np.ptp(inputs, axis=0).clip(1e-6)])
        placed = {name: _place_nuisance(column) for name, column in columns.items()}
        self.nuisance_classes_ = {name: knots for name, (knots, _) in placed.items()}
        places = np.column_stack([targets, *(each for _, each in placed.values())])
        self._train(inputs, places.astype(np.float32), n_outputs, spec, plan)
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

    def _head_outputs(self, X: Any) -> Floats:
        target = self.transform(X)
        if not self.target_head_:
            raise ValueError(
                "This model learned from no labels, so it predicts none. Fit it with y, or put "
                "another estimator after it in a Pipeline."
            )
        return forward(self.target_head_, target)

    def _train(
        self, inputs: Floats, places: Floats, n_outputs: int, spec: NetworkSpec, plan: TrainingPlan
    ) -> None:
        from .split_objective import SplitLoss
        from .training import train

        random = check_random_state(self.random_state)
        sizes = [len(knots) for knots in self.nuisance_classes_.values()]
        axes = _audible_axes(inputs, spec, random)
        data, validation = [inputs if axes is None else inputs @ axes, places], None
        parts = new_parts(spec, data[0].shape[1], n_outputs, sum(sizes), random)
        if self.early_stopping:
            data, validation = hold_out(data, self.validation_fraction, random)
        self.teacher_, teacher = _teachers_task(spec, inputs, data[1][:, 0], n_outputs), None
        if self.teacher_:
            known = data[1] if spec.independence else data[1][:, :1]
            teacher = fit_teacher(data[0], known, spec.is_number)
            data[1] = _taught_places(teacher, *data)
        blender = teacher if self.teacher_ == "blends" else None
        objective = SplitLoss(
            parts, spec, data[1], sizes, self.output_range_, blender, inputs.shape[1]
        )
        trained = train(objective, data, plan, random, validation)
        self.loss_curve_, self.validation_curve_ = trained.losses, trained.validation_losses
        self.n_steps_, self.n_target_ = trained.n_steps, spec.n_target
        parts = objective.export()
        if axes is not None:
            first, last = parts["encoder"][0], parts["decoder"][-1]
            parts["encoder"][0] = axes @ first[0], first[1], first[2]
            parts["decoder"][-1] = last[0] @ axes.T, last[1] @ axes.T, last[2]
        self.second_encoder_, self.decoder_ = parts["second_encoder"], parts["decoder"]
        self.target_head_, self.nuisance_head_ = parts["target_head"], parts["nuisance_head"]
        self.encoder_ = parts["encoder"]


class SplitClassifier(ClassifierMixin, SplitAutoencoder):
    """Its target is classes."""

    unlabelled: Any

    def _learns_target(self) -> bool:
        return True

    def _place_targets(self, y: Any, usable: Mask) -> tuple[Floats, int]:
        y = y if self._learns_target() and vars(self).get("target_weight", 1) else None
        classes, codes = encode_target(y, len(usable), self.unlabelled)
        self.classes_, codes = keep_classes(classes, codes[usable])
        return codes.astype(float), len(self.classes_)

    @available_if(lambda self: self._learns_target())
    def predict_proba(self, X: Any) -> Floats:
        """Estimate the probability of each class, from the target space.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The columns are in the order of ``classes_``.
        """
        return softmax(self._head_outputs(X), axis=1)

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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        if not self._learns_target():
            tags.estimator_type = tags.classifier_tags = None
        return tags


def _place_nuisance(column: Nuisance) -> tuple[np.ndarray, Floats]:
    """Its classes as text, or the knots of a number; and each row's place among them."""
    if not column.is_number:
        return column.levels.astype(str), column.codes.astype(float)
    if len(column.levels) <= MAX_PLAIN_CODES:
        return column.levels, column.codes.astype(float)
    knots = np.unique(np.nanquantile(column.numbers, KNOT_QUANTILES))
    if len(knots) < 2:  # nearly all rows have one value
        knots = np.unique([column.levels[0], *knots, column.levels[-1]])
    return knots, np.nan_to_num(np.interp(column.numbers, knots, range(len(knots))), nan=-1)


def _audible_axes(
    inputs: Floats, spec: NetworkSpec, random: np.random.RandomState
) -> Floats | None:
    """Axes that span what the noise of training does not drown. A step on these few is quicker."""
    if not spec.noise or spec.reconstruction != "squared":
        return None
    _, axes, variances = principal_axes(inputs)
    kept = axes[: max(np.sum(variances > AUDIBLE * spec.noise**2), spec.n_target)]
    # Adam sizes each weight's steps alone, and does best if the inputs are all of a size.
    turn = np.linalg.qr(random.standard_normal((len(kept), len(kept))))[0]
    return (kept.T @ turn).astype(np.float32)


def _teachers_task(
    spec: NetworkSpec, inputs: Floats, targets: Floats, n_outputs: int
) -> str | None:
    """What the parameter ``teacher`` comes to on these rows."""
    n_values = len(np.unique(targets[targets >= 0]))
    if spec.teacher is None or n_values < max(n_outputs, 2) or not n_outputs:
        return None
    if spec.teacher == "auto" and spec.is_number and (targets < 0).any():
        return None  # numbers form no clusters, so the teacher would only hand on its own errors
    if spec.teacher == "blends" or (
        spec.teacher == "auto" and spec.variation and needs_blends(inputs)
    ):
        return "blends"
    return "labels" if (targets < 0).any() else None


def _taught_places(teacher: Layer, inputs: Floats, places: Floats) -> Floats:
    """With the teacher's label in each row that has none."""
    is_unlabelled, places = places[:, 0] < 0, places.copy()
    found = forward([teacher], inputs[is_unlabelled])
    is_number = found.shape[1] == 1
    labels = found[:, 0].clip(0, places[:, 0].max()) if is_number else found.argmax(axis=1)
    places[is_unlabelled, 0] = labels
    return places


def speaker_shortage(name: str, column: Nuisance, speakers: Ints | None) -> str | None:
    """Say why one nuisance has too few speakers; None if it has enough, or they are not known."""
    if speakers is None:
        if not names_speakers(name):
            return None
        speakers = column.codes
    speakers, codes = speakers[column.codes >= 0], column.codes[column.codes >= 0]
    by_class = pd.Series(speakers).groupby(codes).nunique().to_numpy()
    n_speakers, is_thin = len(np.unique(speakers)), by_class < ENOUGH_IN_A_CLASS
    is_the_speaker = (by_class == 1).all()
    if n_speakers < ENOUGH_SPEAKERS:
        cause = f"there are {n_speakers}, and it takes {ENOUGH_SPEAKERS} or more"
    elif is_thin.any() and not is_the_speaker and not column.is_number:
        cause = f"the class {listing(column.levels[is_thin])} has fewer than {ENOUGH_IN_A_CLASS}"
    else:
        return None
    return (
        f"There are too few speakers to learn to remove {name}: {cause}. It may be hidden in "
        "these speakers and plain in new ones. Add speakers, and run audit_leakage on some that "
        "fit has not seen."
    )
