"""Can the nuisance still be read from the features?"""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.utils import check_random_state

from .._utils.checks import check_integer, check_option, listing
from .._utils.types import Floats, Ints, Seed
from ..features.matrix import check_matrix
from ..features.targets import as_codes, encode_nuisance, encode_target
from .probes import PROBES, group_folds, held_out_evidence, target_evidence

N_RESAMPLES = 1000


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
        who speaks. Where the nuisance is the speaker, give the recordings.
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
    targets = encode_target(y, len(Z), unlabelled=None)[1] + 1
    groups = np.arange(len(Z)) if groups is None else as_codes("groups", groups, len(Z))
    random, results = check_random_state(random_state), []
    for name, (names, codes) in encode_nuisance(nuisance, len(Z)).items():
        rows = usable & (codes >= 0)
        classes, present = pd.factorize(codes[rows], sort=True)
        owners = _groups_to_hold_out(name, names[present], classes, groups[rows])
        folds = group_folds(classes, owners, n_splits, random)
        seed = random.randint(2**31)
        evidence = {
            probe: held_out_evidence(probe, Z[rows], classes, folds, seed) for probe in probes
        }
        floor = target_evidence(targets[rows], classes, folds)
        for level, units in _levels(classes, owners).items():
            firsts = np.unique(units, return_index=True)[1]
            truth, chance = classes[firsts], 1 / len(present)
            revealed = chance if y is None else _balanced_accuracy(_pool(floor, units), truth)
            least = max(chance, revealed)
            for probe, scores in evidence.items():
                row = {"nuisance": name, "probe": probe, "level": level}
                judged = _judge(_pool(scores, units), truth, owners[firsts], random)
                verdict = {"chance": chance, "floor": least, "leaks": judged["low"] > least}
                results.append(row | judged | verdict | {"n": len(truth)})
    return pd.DataFrame(results)


def _groups_to_hold_out(name: str, names: np.ndarray, classes: Ints, groups: Ints) -> Ints:
    if len(names) < 2:
        raise ValueError(
            f"{name} has {len(names)} class in these rows, so nothing can be read. "
            "Give rows of two classes or more."
        )
    spread = pd.Series(groups).groupby(classes).nunique().to_numpy()
    if (spread == 1).all():
        warnings.warn(
            f"Each class of {name} is one group, so rows are held out instead of groups, and a "
            "probe may score by knowing the recording. For speakers, give the recordings as the "
            'groups: groups=table["audio"].',
            stacklevel=3,
        )
        groups, spread = np.arange(len(classes)), np.bincount(classes)
    if (spread < 2).any():
        raise ValueError(
            f"The class {listing(names[spread < 2])} of {name} comes from one group alone, so it "
            "cannot be both learned and held out. Give rows of more groups, or drop that class."
        )
    return pd.factorize(groups)[0]


def _levels(classes: Ints, owners: Ints) -> dict[str, Ints]:
    """The units to judge: rows; and groups, if they have several rows and one class each."""
    n_groups, rows = owners.max() + 1, np.arange(len(classes))
    if len(set(zip(owners, classes, strict=True))) == n_groups < len(rows):
        return {"row": rows, "group": owners}
    return {"row": rows}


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
