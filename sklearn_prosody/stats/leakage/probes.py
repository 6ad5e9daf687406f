"""The classifiers that an audit trains, and their held-out evidence."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ..._utils.parallel import one_thread
from ..._utils.types import Floats, Ints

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
