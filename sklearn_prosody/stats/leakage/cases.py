"""An audit's input, nuisance by nuisance. A number is cut into classes first."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.preprocessing import SplineTransformer

from ..._utils.notices import listing, notify
from ..._utils.types import Floats, Ints
from ...transformers.inputs import check_matrix
from ...transformers.variables import (
    MAX_PLAIN_CODES,
    Nuisance,
    as_codes,
    encode_nuisance,
    encode_numbers,
    encode_target,
)

# Thirds show a leak that is U-shaped too, but need this many groups. Fewer are cut into halves.
GROUPS_FOR_THIRDS = 12


class Case(NamedTuple):
    """The rows that have features and a value of one nuisance. ``owners`` are their groups."""

    name: str
    Z: Floats
    classes: Ints
    owners: Ints
    targets: Ints
    train: tuple[Floats, Ints] | None
    numbers: Floats | None  # of which the classes were cut
    target_numbers: Floats | None

    def beyond_target(self, X: Floats) -> Floats:
        """Less the curve that a number as the target draws in it, of which classes miss a part."""
        if self.target_numbers is None or not (known := ~np.isnan(self.target_numbers)).sum() > 1:
            return X
        basis, rest = SplineTransformer(3).fit_transform(self.target_numbers[known, None]), X.copy()
        rest[known] -= basis @ np.linalg.lstsq(basis, X[known], rcond=None)[0]
        return rest * (rest.std(axis=0) > 1e-6 * X.std(axis=0))


def make_cases(
    Z: Any, nuisance: Any, y: Any = None, groups: Any = None, train: Any = None
) -> list[Case]:
    Z, usable = check_matrix(Z)
    groups = np.arange(len(Z)) if groups is None else as_codes("groups", groups, len(Z))
    targets, target_numbers = _read_targets(y, groups)
    columns, cases = encode_nuisance(nuisance, len(Z)), []
    if train is not None:
        train_Z, train_columns = _check_train(train, Z.shape[1], list(columns))
    for name, column in columns.items():
        rows = usable & (column.codes >= 0)
        own, extra = column.of_rows(rows), None
        cuts = _cuts(own.numbers, groups[rows]) if own.is_number else None
        names, classes = _as_classes(own, cuts)
        owners = _groups_to_hold_out(name, names, classes, groups[rows])
        if train is not None:
            extra = _shared_rows(name, names, train_Z, _as_classes(train_columns[name], cuts))
        numbers = own.numbers if own.is_number else None
        scores = None if target_numbers is None else target_numbers[rows]
        cases.append(Case(name, Z[rows], classes, owners, targets[rows], extra, numbers, scores))
    return cases


def _read_targets(y: Any, groups: Ints) -> tuple[Ints, Floats | None]:
    """Each row's class, which is 0 with no label; and the target itself, if it is a number."""
    if y is not None and pd.api.types.infer_dtype(np.ravel(y)) == "floating":
        numbers = encode_numbers(y, len(groups))
        values = np.unique(numbers[known := ~np.isnan(numbers)])
        if len(values) > MAX_PLAIN_CODES or (values % 1).any():
            cuts = _cuts(numbers[known], groups[known])
            return np.where(known, 1 + cuts.searchsorted(numbers), 0), numbers
    return encode_target(y, len(groups), unlabelled=None)[1] + 1, None


def _cuts(numbers: Floats, groups: Ints) -> Floats:
    """Between all of a few values that several groups share. Else at equal shares of the groups."""
    table = pd.DataFrame({"group": groups, "weight": 1 / np.bincount(groups)[groups]})
    by_value = table.groupby(numbers).agg({"group": "nunique", "weight": "sum"})
    values, weights = by_value.index.to_numpy(), by_value["weight"].to_numpy()
    between = (values[1:] + values[:-1]) / 2
    if len(values) < 3 or (len(values) <= MAX_PLAIN_CODES and by_value["group"].min() > 1):
        return between
    shares = [[1 / 3], [2 / 3]] if len(set(groups)) >= GROUPS_FOR_THIRDS else [[1 / 2]]
    return np.unique(between[abs(weights.cumsum()[:-1] / weights.sum() - shares).argmin(axis=1)])


def _as_classes(column: Nuisance, cuts: Floats | None) -> tuple[np.ndarray, Ints]:
    if cuts is None or not len(cuts):
        return column.levels, column.codes
    names = [f"up to {cut:g}" for cut in cuts] + [f"over {cuts[-1]:g}"]
    return np.array(names), np.where(column.codes < 0, -1, cuts.searchsorted(column.numbers))


def _check_train(
    train: Any, n_features: int, names: list[str]
) -> tuple[Floats, dict[str, Nuisance]]:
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
    return Z[usable], {name: column.of_rows(usable) for name, column in columns.items()}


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
            f"{name} has {len(names)} distinct value in these rows, so nothing can be read. "
            "Give rows of two values or more."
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
            "cannot be both learned and held out. Give rows of more groups, or drop that class. "
            "If it is a number, such as an age, pass it with .astype(float)."
        )
    return pd.factorize(groups)[0]
