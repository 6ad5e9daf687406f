"""Can the nuisance still be read from the features? As a verdict, and as a score for a search."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.utils import check_random_state
from sklearn.utils.metadata_routing import MetadataRequest

from ..._utils.checks import check_integer, check_option
from ..._utils.notices import notify
from ..._utils.types import Floats, Ints, Seed
from ...segments.steps import steps_of
from ...segments.table import as_table, is_segment_table, recording_numbers
from .cases import Case, make_cases
from .p_value import LeakageP, leakage_p
from .probes import PROBES, group_folds, held_out_evidence, target_evidence

N_RESAMPLES, LEVEL = 1000, 0.05
COLUMNS = "nuisance probe level balanced_accuracy low high auc r chance floor n p verdict".split()


def audit_leakage(
    Z: Any,
    nuisance: Any,
    *,
    y: Any = None,
    groups: Any = None,
    train: tuple[Any, Any] | None = None,
    probes: Sequence[str] = PROBES,
    n_splits: int = 5,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """Train fresh classifiers to read the nuisance from features, and test them on held-out rows.

    These classifiers are called probes. Audit speakers whom your model never saw: on its own
    training speakers, a model looks cleaner than it is.

    Parameters
    ----------
    Z : array-like of shape (n_rows, n_features)
        The features. Rows of NaN are left out.
    nuisance : array-like of shape (n_rows,), or DataFrame
        Each column is audited in turn, and rows where it is missing are left out. A column of
        floats is a number, which the probes place in its low, middle or high third; with under 12
        groups, in one of its halves. Any other column is classes.
    y : array-like of shape (n_rows,), optional
        What the features are meant to predict. What it reveals about the nuisance is no leak.
        Floats are a number here too.
    groups : array-like of shape (n_rows,), optional
        Usually the speaker. Whole groups are held out, so that a probe cannot get by on knowing
        who speaks. Where the nuisance is the speaker, give the recordings.
    train : (Z, nuisance), optional
        The same for other speakers, usually those that the model was fitted to. The probes learn
        from these too, and are never tested on them.
    probes : sequence of {"linear", "mlp", "trees"}, default=all
        Logistic regression, a small network, and boosted trees.
    n_splits : int, default=5
        The number of folds in which the probes are trained and tested.
    random_state : int, RandomState or None, default=0
        It sets the folds, the probes and the shuffles.

    Returns
    -------
    DataFrame
        A row for each ``nuisance``, ``probe`` and ``level``, with these columns.

        - ``level``: at ``"row"``, each row is judged alone. At ``"group"``, all of a group's rows
          are judged together, which shows fainter leaks. That level is given only if each group
          has a single class of the nuisance.
        - ``n``: how many rows or groups were judged.
        - ``balanced_accuracy``: the share of each class that the probe got right, as a mean over
          the classes. ``low`` and ``high`` are its 95% interval, from resampling the groups.
        - ``auc``: the area under the ROC curve.
        - ``r``, if a nuisance is a number: its correlation with the probe's estimate of it.
        - ``chance``, ``floor``: the balanced accuracy of guessing, and of guessing from ``y``.
        - ``p``: how often the classes differ this much when they are shuffled among the groups.
          It is corrected for all probes and nuisances, and is the same at both levels.
        - ``verdict``: ``"leak"`` if ``p`` is under 0.05. It is ``"inconclusive"``, with a warning,
          if so few groups could never give such a ``p``. Otherwise it is ``"none found"``.

    See Also
    --------
    OrthogonalAutoencoder : Learn features that leave the nuisance out.
    make_leakage_scorer : The probes' accuracy as a score for a grid search.

    Examples
    --------
    >>> sex = np.tile([0, 1], 50)
    >>> Z = np.random.default_rng(0).normal(size=(100, 2)) + 5 * sex[:, None]
    >>> audit_leakage(Z, sex, probes=["linear"])[["balanced_accuracy", "p", "verdict"]]
       balanced_accuracy      p verdict
    0                1.0  0.001    leak
    """
    random, probes = check_random_state(random_state), check_probes(probes)
    check_integer("n_splits", n_splits, 2, 100)
    cases = make_cases(Z, nuisance, y, groups, train)
    # The probes come first, so that their figures do not depend on the draws of the test.
    readings = [read_nuisance(case, probes, n_splits, random) for case in cases]
    tests, results = corrected_tests(cases, probes, random), []
    for case, rows, test in zip(cases, readings, tests, strict=True):
        is_testable = test.least < LEVEL
        if not is_testable:
            notify(_why_inconclusive(case, test.least, len(cases)))
        for row in rows:
            p = test.by_probe[row["probe"]]
            verdict = "leak" if p < LEVEL else "none found" if is_testable else "inconclusive"
            results.append(row | {"p": p, "verdict": verdict})
    return pd.DataFrame(results).filter(COLUMNS)


def check_probes(probes: Sequence[str]) -> list[str]:
    names = [probes] if isinstance(probes, str) else list(probes)
    for name in names or [""]:
        check_option("Each of probes", name, PROBES)
    return names


def read_nuisance(
    case: Case, probes: Sequence[str], n_splits: int, random: np.random.RandomState
) -> list[dict[str, Any]]:
    """How well each probe reads the nuisance in held-out groups, at each level."""
    classes, owners, results = case.classes, case.owners, []
    folds = group_folds(classes, owners, n_splits, random)
    seed = random.randint(2**31)
    evidence = {
        probe: held_out_evidence(probe, case.Z, classes, folds, seed, case.train)
        for probe in probes
    }
    floor = target_evidence(case.targets, classes, folds)
    for level, units in _levels(classes, owners).items():
        firsts = np.unique(units, return_index=True)[1]
        truth, chance = classes[firsts], 1 / (classes.max() + 1)
        guesses = _pool(floor, units).argmax(axis=1)
        revealed = balanced_accuracy_score(truth, guesses) if case.targets.any() else chance
        for probe, scores in evidence.items():
            row = {"nuisance": case.name, "probe": probe, "level": level, "n": len(truth)}
            judged = _judge(pooled := _pool(scores, units), truth, owners[firsts], random)
            if case.numbers is not None:
                estimates = softmax(pooled, axis=1) @ _pool(case.numbers, classes)[:, 0]
                with np.errstate(invalid="ignore", divide="ignore"):
                    judged["r"] = np.corrcoef(estimates, _pool(case.numbers, units)[:, 0])[0, 1]
            results.append(row | judged | {"chance": chance, "floor": max(chance, revealed)})
    return results


def corrected_tests(
    cases: list[Case], probes: Sequence[str], random: np.random.RandomState
) -> list[LeakageP]:
    """Each nuisance's test, with Bonferroni's correction for their number."""
    tests = []
    for case in cases:
        outside = _outside_evidence(case, probes, random.randint(2**31))
        by_probe, least = leakage_p(case, probes, outside, len(cases), random)
        corrected = {probe: min(1.0, p * len(cases)) for probe, p in by_probe.items()}
        tests.append(LeakageP(corrected, least * len(cases)))
    return tests


def _outside_evidence(case: Case, probes: Sequence[str], seed: int) -> dict[str, Floats]:
    """The evidence of probes that learn from the training speakers alone. No shuffle moves it."""
    if case.train is None:
        return {}
    fold: list[tuple[Ints, Ints]] = [(np.arange(0), np.arange(len(case.Z)))]
    return {
        probe: held_out_evidence(probe, case.Z, case.classes, fold, seed, case.train)
        for probe in probes
    }


def _why_inconclusive(case: Case, least: float, n_nuisances: int) -> str:
    if least / n_nuisances < LEVEL:
        cause = f"the correction for {n_nuisances} nuisances"
        mend = "Audit more groups, or the one nuisance that matters."
    else:
        cause = f"{case.owners.max() + 1} groups"
        mend = "Audit more groups: two classes need four speakers each, or six who have both."
        if case.targets.any():
            cause += " and this y"
            mend += " If y all but settles the nuisance, add rows in which they differ."
    return (
        f"The audit of {case.name} is inconclusive: with {cause}, even the plainest leak would "
        f"get p = {min(1, least):.2g}, and a verdict needs under {LEVEL}. {mend}"
    )


def _levels(classes: Ints, owners: Ints) -> dict[str, Ints]:
    """The units to judge: rows; and groups, if they have several rows and one class each."""
    n_groups, rows = owners.max() + 1, np.arange(len(classes))
    if len(set(zip(owners, classes, strict=True))) == n_groups < len(rows):
        return {"row": rows, "group": owners}
    return {"row": rows}


def _pool(evidence: Floats, units: Ints) -> Floats:
    return pd.DataFrame(evidence).groupby(units).mean().to_numpy()


def _judge(
    evidence: Floats, truth: Ints, owners: Ints, random: np.random.RandomState
) -> dict[str, float]:
    guesses, margins = evidence.argmax(axis=1), evidence - evidence.mean(axis=1, keepdims=True)
    auc = roc_auc_score(
        truth[:, None] == np.arange(margins.shape[1]), margins
    )  # each against the rest
    is_right, resampled = guesses == truth, np.empty(N_RESAMPLES)
    for i in range(N_RESAMPLES):
        # Exponential weights on the groups (the Bayesian bootstrap) never lose a class.
        weights = random.exponential(size=owners.max() + 1)[owners]
        resampled[i] = np.mean(np.bincount(truth, weights * is_right) / np.bincount(truth, weights))
    low, high = np.percentile(resampled, [2.5, 97.5])
    accuracy = balanced_accuracy_score(truth, guesses)
    return {"balanced_accuracy": accuracy, "low": low, "high": high, "auc": auc}


@dataclass(frozen=True)
class LeakageScorer:
    """The scorer that :func:`make_leakage_scorer` returns. Call it as ``scorer(model, X)``.

    Attributes
    ----------
    column : str
        The column that holds the nuisance.
    probes : tuple of str
        The kinds of classifier that try to read it.
    group_column : str
        The column whose groups are held out from the probes.
    """

    column: str
    probes: Sequence[str]
    group_column: str

    def __call__(
        self, estimator: Any, X: Any, y: Any = None, *, nuisance: Any = None, groups: Any = None
    ) -> float:
        X = as_table(X) if is_segment_table(X) else X
        columns = getattr(X, "columns", ())
        if self.column in columns:
            nuisance = X[self.column]
        elif isinstance(nuisance, pd.DataFrame) and self.column in nuisance:
            nuisance = nuisance[self.column]
        elif nuisance is None or len(getattr(nuisance, "columns", ())) > 1:
            raise ValueError(
                f"The leakage scorer finds no column {self.column!r}. Add it to the table or, for "
                "a matrix, call sklearn.set_config(enable_metadata_routing=True) and pass "
                "nuisance= to fit."
            )
        if self.group_column == self.column:
            # A speaker cannot be held out from their own class, but a recording can.
            groups = recording_numbers(X) if is_segment_table(X) else groups
        elif self.group_column in columns:
            groups = X[self.group_column]
        if pd.DataFrame(nuisance).nunique().max() == 1:
            notify(
                f"A test fold has one class of {self.column}, and scores -1 for every candidate. "
                "Use fewer folds, or stratified ones."
            )
            return -1.0
        *steps, last = steps_of(estimator)
        for step in [*steps, last] if hasattr(last, "transform") else steps:
            X = step.transform(X)
        probes, random = check_probes(self.probes), np.random.RandomState(0)
        return -max(
            row["balanced_accuracy"]
            for case in make_cases(X, nuisance, groups=groups)
            for row in read_nuisance(case, probes, 3, random)
            if row["level"] == "row"
        )

    def get_metadata_routing(self) -> MetadataRequest:
        """Ask scikit-learn to pass on ``nuisance`` and ``groups``."""
        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="nuisance", alias=True)
        request.score.add_request(param="groups", alias=True)
        return request


def make_leakage_scorer(
    column: str, *, probes: Sequence[str] = ("linear", "mlp"), group_column: str = "speaker"
) -> LeakageScorer:
    """Make a scorer that tells a grid search how well a model hides a nuisance.

    The scorer trains probes, which are fresh classifiers, to read the nuisance from the model's
    features of a test fold. The features are the output of ``transform``. If the model ends in a
    plain classifier, they are that classifier's input.

    Parameters
    ----------
    column : str
        The nuisance's column in the held-out table. Where ``X`` is a matrix, the scorer asks for
        ``nuisance`` and ``groups`` through metadata routing, and raises if no nuisance comes.
    probes : sequence of {"linear", "mlp", "trees"}, default=("linear", "mlp")
        Logistic regression, a small network, and boosted trees.
    group_column : str, default="speaker"
        If the table has it, probes are tested on other groups than they learned from. If it is
        the nuisance itself, they are tested on other recordings.

    Returns
    -------
    LeakageScorer
        It scores minus the best probe's balanced accuracy, so that higher is better. With two
        classes, -1 is a complete leak and about -0.5 is none. A number is cut into classes as in
        :func:`audit_leakage`, so with thirds about -0.33 is none.

    See Also
    --------
    audit_leakage : A verdict on one set of features.
    accuracy_scorer : The other score of such a search.

    Examples
    --------
    >>> from sklearn.compose import make_column_transformer
    >>> table = pd.DataFrame({"sex": ["F", "M"] * 30, "f0": [210, 110] * 30})
    >>> model = make_column_transformer(("passthrough", ["f0"])).fit(table)
    >>> make_leakage_scorer("sex", probes=["linear"])(model, table)
    -1.0
    """
    return LeakageScorer(column, tuple(probes), group_column)
