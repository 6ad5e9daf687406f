"""An audit's input by nuisance, the classifiers that it trains, and their held-out evidence."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ..._utils.notices import listing, notify
from ..._utils.parallel import one_thread
from ..._utils.types import Floats, Ints
from ...transformers.inputs import as_codes, check_matrix, encode_nuisance, encode_target

PROBES = ("linear", "mlp", "trees")
# A probe is trained on at most this many rows, and the MLP for about this many batches.
PROBE_ROWS, MLP_STEPS = 20_000, 1_500


def make_probe(name: str, n_rows: int, seed: int) -> Any:
    """A fresh classifier that learns from standardised features."""
    if name == "linear":
        model = LogisticRegression(max_iter=500)
    elif name == "mlp":
        epochs = max(15, MLP_STEPS * min(n_rows, 64) // n_rows)
        options = {"batch_size": min(n_rows, 64), "learning_rate_init": 0.003, "max_iter": epochs}
        model = MLPClassifier(64, alpha=0.01, random_state=seed, **options)
    else:
        leaf = min(20, max(2, n_rows // 10))
        model = HistGradientBoostingClassifier(
            max_iter=60, min_samples_leaf=leaf, early_stopping=False, random_state=seed
        )
    return make_pipeline(StandardScaler(), model)


def probe_evidence(name: str, Z: Floats, classes: Ints, Z_new: Floats, seed: int) -> Floats:
    """Train a probe, and return its log probabilities for new rows as if classes were even."""
    with warnings.catch_warnings(), one_thread("blas"):
        warnings.simplefilter("ignore", ConvergenceWarning)
        probabilities = make_probe(name, len(Z), seed).fit(Z, classes).predict_proba(Z_new)
    balanced = probabilities.clip(1e-4) / np.bincount(classes)
    return np.log(balanced / balanced.sum(axis=1, keepdims=True))


def group_folds(
    classes: Ints, groups: Ints, n_splits: int, random: np.random.RandomState
) -> list[tuple[Ints, Ints]]:
    n_splits = min(n_splits, pd.Series(groups).groupby(classes).nunique().min())
    order = random.permutation(groups.max() + 1)[groups]
    if groups.max() + 1 == len(groups):
        splits = StratifiedKFold(n_splits, shuffle=True, random_state=random).split(
            classes, classes
        )
    else:
        splits = StratifiedGroupKFold(n_splits).split(classes, classes, order)
    return [(random.permutation(train)[:PROBE_ROWS], test) for train, test in splits if len(test)]


def held_out_evidence(
    probe: str,
    Z: Floats,
    classes: Ints,
    folds: list[tuple[Ints, Ints]],
    seed: int,
    extra: tuple[Floats, Ints] | None = None,
) -> Floats:
    """Each row's evidence, from a probe that learned from the other folds and any extra rows."""
    evidence = np.full((len(Z), classes.max() + 1), -20.0)
    extra_Z, extra_classes = extra or (Z[:0], classes[:0])
    order = np.random.default_rng(seed).permutation(len(extra_Z))
    for train, test in folds:
        added = order[: PROBE_ROWS - min(len(train), PROBE_ROWS // 2)]
        codes, seen = pd.factorize(np.r_[classes[train], extra_classes[added]], sort=True)
        learned = np.r_[Z[train], extra_Z[added]]
        evidence[np.ix_(test, seen)] = probe_evidence(probe, learned, codes, Z[test], seed)
    return evidence


def target_evidence(targets: Ints, classes: Ints, folds: list[tuple[Ints, Ints]]) -> Floats:
    """How likely each row's target is in each class of the nuisance."""
    evidence = np.empty((len(classes), classes.max() + 1))
    for train, test in folds:
        counts = np.full((targets.max() + 1, classes.max() + 1), 0.5)
        np.add.at(counts, (targets[train], classes[train]), 1)
        evidence[test] = np.log(counts / counts.sum(axis=0))[targets[test]]
    return evidence


class Case(NamedTuple):
    """The rows that have features and a class of one nuisance. ``owners`` are their groups."""

    name: str
    Z: Floats
    classes: Ints
    owners: Ints
    targets: Ints
    train: tuple[Floats, Ints] | None


def make_cases(
    Z: Any, nuisance: Any, y: Any = None, groups: Any = None, train: Any = None
) -> list[Case]:
    Z, usable = check_matrix(Z)
    targets = encode_target(y, len(Z), unlabelled=None)[1] + 1
    groups = np.arange(len(Z)) if groups is None else as_codes("groups", groups, len(Z))
    columns, cases = encode_nuisance(nuisance, len(Z)), []
    if train is not None:
        train_Z, train_columns = _check_train(train, Z.shape[1], list(columns))
    for name, (names, codes) in columns.items():
        rows = usable & (codes >= 0)
        classes, present = pd.factorize(codes[rows], sort=True)
        owners, extra = _groups_to_hold_out(name, names[present], classes, groups[rows]), None
        if train is not None:
            extra = _shared_rows(name, names[present], train_Z, train_columns[name])
        cases.append(Case(name, Z[rows], classes, owners, targets[rows], extra))
    return cases


def _check_train(
    train: Any, n_features: int, names: list[str]
) -> tuple[Floats, dict[str, tuple[np.ndarray, Ints]]]:
    if not isinstance(train, tuple | list) or len(train) != 2:
        raise ValueError("train must be a pair: the training rows' features, and their nuisance.")
    Z, usable = check_matrix(train[0])
    if Z.shape[1] != n_features:
        raise ValueError(
            f"The features in train have {Z.shape[1]} columns, and Z has {n_features}. Transform "
            "both with the same model."
        )
    columns = encode_nuisance(train[1], len(Z))
    if len(columns) == len(names) == 1:
        columns = dict(zip(names, columns.values(), strict=True))
    if missing := [name for name in names if name not in columns]:
        raise ValueError(
            f"The nuisance in train has no column {listing(missing)}. Give it the same columns."
        )
    return Z[usable], {name: (classes, codes[usable]) for name, (classes, codes) in columns.items()}


def _shared_rows(
    name: str, names: np.ndarray, Z: Floats, column: tuple[np.ndarray, Ints]
) -> tuple[Floats, Ints] | None:
    """The training rows whose class is audited, numbered as the audited rows are."""
    numbers = {each: number for number, each in enumerate(names)}
    classes = np.array([*(numbers.get(each, -1) for each in column[0]), -1])[column[1]]
    if len(set(classes) - {-1}) < 2:
        notify(
            f"train has fewer than two of the audited classes of {name} ({listing(names)}), so "
            "the probes do without it. Check that the classes are spelled alike."
        )
        return None
    return Z[classes >= 0], classes[classes >= 0]


def _groups_to_hold_out(name: str, names: np.ndarray, classes: Ints, groups: Ints) -> Ints:
    if len(names) < 2:
        raise ValueError(
            f"{name} has {len(names)} class in these rows, so nothing can be read. "
            "Give rows of two classes or more."
        )
    spread = pd.Series(groups).groupby(classes).nunique().to_numpy()
    if (spread == 1).all():
        notify(
            f"Each class of {name} is one group, so rows are held out instead of groups, and a "
            "probe may score by knowing the recording. For speakers, give the recordings as the "
            'groups: groups=table["audio"].'
        )
        groups, spread = np.arange(len(classes)), np.bincount(classes)
    if (spread < 2).any():
        raise ValueError(
            f"The class {listing(names[spread < 2])} of {name} comes from one group alone, so it "
            "cannot be both learned and held out. Give rows of more groups, or drop that class."
        )
    return pd.factorize(groups)[0]
