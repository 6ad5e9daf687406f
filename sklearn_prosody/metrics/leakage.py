"""Can the nuisance still be read from the features?"""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state

from .._checks import check_integer, check_option, listing
from .._parallel import one_blas_thread
from .._types import Floats, Ints, Seed
from ..features.base import as_codes, check_matrix
from ..features.labels import encode_nuisance, encode_target

PROBES = ("linear", "mlp", "trees")
N_RESAMPLES = 1000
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
    with warnings.catch_warnings(), one_blas_thread():
        warnings.simplefilter("ignore", ConvergenceWarning)
        probabilities = make_probe(name, len(Z), seed).fit(Z, classes).predict_proba(Z_new)
    balanced = probabilities.clip(1e-4) / np.bincount(classes)
    return np.log(balanced / balanced.sum(axis=1, keepdims=True))


def audit_leakage(
    Z: Any,
    nuisance: Any,
    *,
    y: Any = None,
    groups: Any = None,
    probes: Sequence[str] = PROBES,
    n_splits: int = 5,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """Train fresh classifiers to read the nuisance from features, and test them on held-out rows.

    Give it features of speakers that the model which made them never saw: on its own training
    rows a model can look cleaner than it is.

    Parameters
    ----------
    Z : array-like of shape (n_rows, n_features)
        Rows of NaN are left out.
    nuisance : array-like of shape (n_rows,), or DataFrame
        Classes; each column is audited in turn. Rows where it is missing are left out.
    y : array-like of shape (n_rows,), optional
        The target. Where it goes with the nuisance, features that keep it must reveal that much.
    groups : array-like of shape (n_rows,), optional
        Usually the speaker. Whole groups are held out, so that a probe cannot get by on knowing
        who speaks. A nuisance that is the group itself is audited on held-out rows.
    probes : sequence of {"linear", "mlp", "trees"}, default=all
        Logistic regression, a small network, and boosted trees.
    n_splits : int, default=5
    random_state : int, RandomState or None, default=0

    Returns
    -------
    DataFrame
        One row per ``nuisance``, ``probe`` and ``level``. At level ``"row"`` each row is judged
        alone. At level ``"group"``, given if the nuisance is constant within groups, a group's
        evidence is pooled, which can lay bare a leak too faint for single rows. The columns are
        ``balanced_accuracy``; ``low`` and ``high``, its 95% interval from resampling groups;
        ``auc``; ``chance``; ``floor``, what ``y`` alone reveals, or chance; ``leaks``, whether
        ``low`` is above the floor; and ``n``, the rows or groups judged.

    Examples
    --------
    >>> sex = np.tile([0, 1], 50)
    >>> Z = np.random.default_rng(0).normal(size=(100, 2)) + 5 * sex[:, None]
    >>> audit_leakage(Z, sex, probes=["linear"])[["balanced_accuracy", "chance", "leaks"]]
       balanced_accuracy  chance  leaks
    0                1.0     0.5   True
    """
    probes = [probes] if isinstance(probes, str) else probes
    for name in probes:
        check_option("Each of probes", name, PROBES)
    check_integer("n_splits", n_splits, 2, 100)
    Z, usable = check_matrix(Z)
    targets = encode_target(y, len(Z))[1] + 1
    groups = np.arange(len(Z)) if groups is None else as_codes("groups", groups, len(Z))
    random, results = check_random_state(random_state), []
    for name, (names, codes) in encode_nuisance(nuisance, len(Z)).items():
        rows = usable & (codes >= 0)
        classes, present = pd.factorize(codes[rows], sort=True)
        owners = _groups_to_hold_out(name, names[present], classes, groups[rows])
        folds = _folds(classes, owners, n_splits, random)
        seed = random.randint(2**31)
        evidence = {probe: _held_out(probe, Z[rows], classes, folds, seed) for probe in probes}
        floor = _target_evidence(targets[rows], classes, folds)
        levels: dict[str, Ints] = {"row": np.arange(len(classes))}
        if (
            owners.max() + 1 < len(owners)
            and len(set(zip(owners, classes, strict=True))) == owners.max() + 1
        ):
            levels["group"] = owners
        for level, units in levels.items():
            firsts = np.unique(units, return_index=True)[1]
            truth, chance = classes[firsts], 1 / len(present)
            least = (
                max(chance, _balanced_accuracy(_pool(floor, units), truth))
                if y is not None
                else chance
            )
            for probe, scores in evidence.items():
                judged = _judge(_pool(scores, units), truth, owners[firsts], random)
                verdict = {
                    "chance": chance,
                    "floor": least,
                    "leaks": judged["low"] > least,
                    "n": len(truth),
                }
                results.append(
                    {"nuisance": name, "probe": probe, "level": level} | judged | verdict
                )
    return pd.DataFrame(results)


def _groups_to_hold_out(name: str, names: np.ndarray, classes: Ints, groups: Ints) -> Ints:
    if len(names) < 2:
        raise ValueError(f"{name} has {len(names)} class in these rows, so nothing can be read.")
    spread = pd.Series(groups).groupby(classes).nunique().to_numpy()
    if (spread == 1).all():
        warnings.warn(
            f"Each class of {name} is one group, so rows are held out instead of groups, and a "
            "probe may score by knowing the group.",
            stacklevel=3,
        )
        groups, spread = np.arange(len(classes)), np.bincount(classes)
    if (spread < 2).any():
        raise ValueError(
            f"The class {listing(names[spread < 2])} of {name} comes from one group alone, so it "
            "cannot be both learned and held out. Give rows of more groups, or drop that class."
        )
    return pd.factorize(groups)[0]


def _folds(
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


def _held_out(
    probe: str, Z: Floats, classes: Ints, folds: list[tuple[Ints, Ints]], seed: int
) -> Floats:
    evidence = np.full((len(Z), classes.max() + 1), -20.0)
    for train, test in folds:
        codes, seen = pd.factorize(classes[train], sort=True)
        evidence[np.ix_(test, seen)] = probe_evidence(probe, Z[train], codes, Z[test], seed)
    return evidence


def _target_evidence(targets: Ints, classes: Ints, folds: list[tuple[Ints, Ints]]) -> Floats:
    """How likely each row's target is in each class of the nuisance."""
    evidence = np.empty((len(classes), classes.max() + 1))
    for train, test in folds:
        counts = np.full((targets.max() + 1, classes.max() + 1), 0.5)
        np.add.at(counts, (targets[train], classes[train]), 1)
        evidence[test] = np.log(counts / counts.sum(axis=0))[targets[test]]
    return evidence


def _pool(evidence: Floats, units: Ints) -> Floats:
    return pd.DataFrame(evidence).groupby(units).mean().to_numpy()


def _balanced_accuracy(evidence: Floats, truth: Ints) -> float:
    return float(np.mean(np.bincount(truth, evidence.argmax(axis=1) == truth) / np.bincount(truth)))


def _judge(
    evidence: Floats, truth: Ints, owners: Ints, random: np.random.RandomState
) -> dict[str, float]:
    sizes = np.bincount(truth)
    # The rank form of the area under the curve, for each class against the rest.
    margins = evidence - evidence.mean(axis=1, keepdims=True)
    rank_sums = np.bincount(truth, rankdata(margins, axis=0)[np.arange(len(truth)), truth])
    auc = np.mean((rank_sums - sizes * (sizes + 1) / 2) / (sizes * (len(truth) - sizes)))
    is_right, resampled = evidence.argmax(axis=1) == truth, np.empty(N_RESAMPLES)
    for i in range(N_RESAMPLES):
        # Exponential weights on the groups (the Bayesian bootstrap) never lose a class.
        weights = random.exponential(size=owners.max() + 1)[owners]
        resampled[i] = np.mean(np.bincount(truth, weights * is_right) / np.bincount(truth, weights))
    low, high = np.percentile(resampled, [2.5, 97.5])
    return {
        "balanced_accuracy": _balanced_accuracy(evidence, truth),
        "low": low,
        "high": high,
        "auc": auc,
    }
