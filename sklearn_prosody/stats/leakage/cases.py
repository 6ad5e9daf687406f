"""An audit's input, checked and split by nuisance."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._utils.notices import notify
from ..._utils.types import Floats, Ints
from ..._utils.wording import listing
from ...transformers.class_labels import as_codes, encode_nuisance, encode_target
from ...transformers.matrix import check_matrix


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
