"""Leakage as a score, so that a search can weigh it against accuracy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.metadata_routing import MetadataRequest

from ..._utils.notices import notify
from ...segments.steps import steps_of
from ...segments.table import as_table, is_segment_table, recording_numbers
from .audit import check_probes, read_nuisance
from .cases import make_cases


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
        classes, -1 is a complete leak and about -0.5 is none.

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
