"""The audit's p: do the nuisance's classes lie further apart than shuffled speakers do?

A probe's held-out guesses depend on the other folds' classes, so shuffling classes against them
gives too small a p, and training again for each shuffle would take minutes. The test therefore
works on what each kind of probe can see, which is scored afresh for every shuffle.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import rankdata
from sklearn.utils.extmath import randomized_svd

from ..._utils.parallel import one_thread
from ..._utils.types import Floats, Ints
from .cases import Case
from .probes import PROBE_ROWS

N_SHUFFLES, MAX_CELLS, MAX_COMPONENTS = 999, 4_000, 32
# Class sums are taken so many at a time, and for few classes by a dense product, which is faster.
BLOCK_ROWS, DENSE_CLASSES = 2_000, 8
# A shuffle that does as well as the truth counts twice. Real speakers are never quite
# interchangeable, and this keeps false alarms under 5% when they are not.
RIVAL_WEIGHT = 2

# Pairs are formed among at most this many columns, or else among as many principal components.
PAIRED_COLUMNS = 64
HIDDEN_UNITS = 256


class LeakageP(NamedTuple):
    """Each probe's p, corrected over the probes, and the least that these groups allow."""

    by_probe: dict[str, float]
    least: float


class Cells:
    """The rows of one class in one group. They are shuffled as one, and all cells count alike."""

    def __init__(self, classes: Ints, owners: Ints, targets: Ints) -> None:
        self.of_row = pd.factorize(owners * (classes.max() + 1) + classes)[0]
        firsts = np.unique(self.of_row, return_index=True)[1]
        self.classes, self.owners = classes[firsts], pd.factorize(owners[firsts])[0]
        self.targets = pd.factorize(targets)[0]
        is_pure = (targets[firsts][self.of_row] == targets).all()
        self.strata = self.targets[firsts] * is_pure

    def spreads(self, Z: Floats) -> Floats:
        """How far each row lies from its cell's mean, which a speaker's own offset would hide."""
        counts = np.bincount(self.of_row)[self.of_row, None]
        has_others = counts[:, 0] > 1
        if not has_others.any():
            return Z[:, :0]
        Z = standardised(Z)
        gaps = np.abs(Z - _means(Z, self.of_row)[self.of_row]).round(9)
        gaps *= np.sqrt(counts / (counts - 1).clip(1))
        gaps[~has_others] = gaps[has_others].mean(axis=0)
        return gaps

    def summarise(self, view: Floats) -> Floats:
        """Each cell's mean of what the target leaves unexplained, in deviations of the rows."""
        view = standardised(view).astype(np.float32)
        view -= _means(view, self.targets)[self.targets]
        means = _means(view, self.of_row)
        # A group that has every class is its own control.
        is_whole = (np.bincount(self.owners) == self.classes.max() + 1)[self.owners]
        means -= is_whole[:, None] * _means(means, self.owners)[self.owners]
        return (means - means.mean(axis=0)) * (means.std(axis=0) > 1e-5)


def leakage_p(
    case: Case,
    probes: Sequence[str],
    outside_evidence: dict[str, Floats],
    n_nuisances: int,
    random: np.random.RandomState,
) -> LeakageP:
    """Test that the features tell no more of the classes than the targets do.

    ``outside_evidence`` is that of probes which learned from other speakers alone. Each p is
    the share of shuffles whose best score, over all probes, reaches this probe's true one.
    """
    if pd.Series(case.classes).groupby(case.targets).nunique().max() == 1:
        return LeakageP(dict.fromkeys(probes, 1.0), 1.0)  # the target leaves nothing to tell
    rows = _rows_to_test(case.classes, case.owners, random)
    cells = Cells(case.classes[rows], case.owners[rows], case.targets[rows])
    n_shuffles = max(N_SHUFFLES, 200 * n_nuisances)  # enough for a small p once it is corrected
    deals = shuffled_classes(cells.classes, cells.owners, cells.strata, n_shuffles, random)
    scores = {}
    with one_thread("blas"):
        Z = _target_apart(case.beyond_target(case.Z)[rows], cells.targets, random)
        for probe in probes:
            view = probe_view(probe, Z, random)
            if probe != "linear":
                # Not of the targets' columns: how a speaker's targets vary is no leak.
                spreads = cells.spreads(Z[:, : case.Z.shape[1]])
                view = np.hstack([view, spreads], dtype=np.float32)
            found = _separations(cells.summarise(view), deals, random)
            if probe in outside_evidence:
                evidence = case.beyond_target(outside_evidence[probe])[rows]
                means = cells.summarise(evidence - evidence.mean(axis=1, keepdims=True))
                found = np.c_[found, _agreement(means, deals)]
            spread = found.std(axis=0).clip(1e-3)
            scores[probe] = ((found - found.mean(axis=0)) / spread).max(axis=1)
    best, n_alike = np.max(list(scores.values()), axis=0), count_renamings(deals)
    by_probe = {}
    for probe, score in scores.items():
        n_rivals = max(0, int(np.sum(best >= score[0] - 1e-3)) - n_alike)
        by_probe[probe] = min(1.0, (n_alike + RIVAL_WEIGHT * n_rivals) / len(deals))
    return LeakageP(by_probe, n_alike / len(deals))


def _rows_to_test(classes: Ints, owners: Ints, random: np.random.RandomState) -> Ints:
    """As many rows as leave each class with cells of the same sizes, up to a limit.

    The mean of few rows strays further, which must not pass for a trait of their class.
    """
    table = pd.DataFrame({"class": classes, "owner": random.permutation(owners.max() + 1)[owners]})
    place = table.groupby("class")["owner"].rank(method="dense")
    table = table[place <= max(2, MAX_CELLS // (classes.max() + 1))]
    cells = table.sample(frac=1, random_state=random).groupby(["class", "owner"])
    sizes = cells.size()
    by_class = sizes.groupby("class")
    quantiles = (by_class.rank(method="first") - 0.5) / by_class.transform("size")
    kept = np.full(len(sizes), max(1, PROBE_ROWS // len(sizes)))
    for _, each in by_class:
        kept = np.minimum(kept, np.sort(each)[(quantiles * len(each)).to_numpy(int)])
    turns = cells.cumcount()
    return np.sort(turns.index[turns < kept[cells.ngroup()]])


def _target_apart(Z: Floats, targets: Ints, random: np.random.RandomState) -> Floats:
    """Move the targets' means to columns of their own, where they cannot drown a faint leak."""
    if not targets.any():
        return Z
    Z = standardised(Z)
    explained = _means(Z, targets)[targets]
    rest = Z - explained
    rest *= rest.std(axis=0) > 1e-6
    return np.c_[rest, components(explained, min(targets.max(), 4), random)]


def _means(X: Floats, codes: Ints) -> Floats:
    shares = (1 / np.bincount(codes)[codes]).astype(X.dtype)
    return sparse.csr_array((shares, (codes, np.arange(len(X))))) @ X


def _explained(columns: Floats, deals: Ints) -> Floats:
    """For each deal and standardised column, R²: its share of variance between the classes."""
    sizes, n_cells = np.bincount(deals[0]), deals.shape[1]
    step, parts = max(1, BLOCK_ROWS // len(sizes)), []
    for block in np.split(deals, range(step, len(deals), step)):
        counts = np.tile(sizes, len(block))
        weights = np.repeat((counts * n_cells) ** -0.5, counts).astype(np.float32)
        members = sparse.csr_array((weights, block.argsort().ravel(), np.r_[0, counts.cumsum()]))
        sums = (members.toarray() if len(sizes) <= DENSE_CLASSES else members) @ columns
        parts.append(np.square(sums).reshape(len(block), len(sizes), -1).sum(axis=1))
    return np.vstack(parts, dtype=float)


def _separations(means: Floats, deals: Ints, random: np.random.RandomState) -> Floats:
    """How far apart each deal's classes lie: in the best column, in all, and in the first 1, 2,
    4 and so on of the principal components. A leak may be in one place, or spread thinly."""
    n_components = min(MAX_COMPONENTS, len(means) // 2, means.shape[1])
    columns = np.hstack(
        [components(means, n_components, random), standardised(means)], dtype=np.float32
    )
    gains = _gain(_explained(columns, deals), len(means))
    counts = np.unique(np.minimum(2 ** np.arange(n_components.bit_length() + 1), n_components))
    leading = gains[:, :n_components].cumsum(axis=1)[:, counts - 1]
    # Columns in which cells differ by more than their rows' noise are the likelier to leak.
    weighted = gains[:, n_components:] * means.var(axis=0)
    return np.c_[gains.max(axis=1), weighted.max(axis=1), weighted.sum(axis=1), leading]


def _agreement(evidence: Floats, deals: Ints) -> Floats:
    """How well the evidence for each class points to the cells that each deal gives it."""
    sizes, n_cells = np.bincount(deals[0]), deals.shape[1]
    terms = standardised(evidence) / np.sqrt(sizes * (n_cells - sizes))
    correlation = terms[np.arange(n_cells), deals].sum(axis=1) / len(sizes)
    return _gain(correlation.clip(0) ** 2, n_cells)


def _gain(explained: Floats, n_cells: int) -> Floats:
    """The log likelihood ratio, which unlike R² keeps growing as the classes draw apart."""
    return -n_cells * np.log1p(-explained.clip(max=0.999))


def probe_view(probe: str, Z: Floats, random: np.random.RandomState) -> Floats:
    """A linear probe sees the columns, a network also their products, and trees their splits."""
    Z = standardised(Z).astype(np.float32)
    if probe == "linear":
        return Z
    few = Z if Z.shape[1] <= PAIRED_COLUMNS else components(Z, PAIRED_COLUMNS // 2, random)
    if probe == "mlp":
        weights = random.normal(0, few.shape[1] ** -0.5, (few.shape[1], HIDDEN_UNITS))
        hidden = np.tanh(2 * few @ weights + random.normal(size=HIDDEN_UNITS))
        return np.hstack([Z, Z**2, _products(few), hidden], dtype=np.float32)
    ranks = _centred_ranks(Z)
    splits = [ranks > 0, ranks > 0.25, ranks < -0.25, np.abs(ranks) > 0.25]
    return np.hstack([*splits, _products(np.sign(_centred_ranks(few)))], dtype=np.float32)


def standardised(X: Floats) -> Floats:
    """Columns of mean 0 and deviation 1, or of zeros where only rounding varies."""
    centred = X - X.mean(axis=0, dtype=float)
    spread = centred.std(axis=0)
    return centred / np.where(spread > 1e-9 * np.abs(X).max(axis=0), spread, np.inf)


def components(X: Floats, most: int, random: np.random.RandomState) -> Floats:
    """The leading principal components of centred columns, each of deviation 1."""
    scores, sizes, _ = randomized_svd(X, min(most, *X.shape), n_iter=3, random_state=random)
    return scores * (sizes > 1e-5 * sizes[0]) * len(X) ** 0.5


def _centred_ranks(X: Floats) -> Floats:
    return ((rankdata(X, axis=0) - 0.5) / len(X) - 0.5).astype(np.float32)


def _products(X: Floats) -> Floats:
    first, second = np.triu_indices(X.shape[1], 1)
    return X[:, first] * X[:, second]


def shuffled_classes(
    classes: Ints, owners: Ints, strata: Ints, n_shuffles: int, random: np.random.RandomState
) -> Ints:
    """Deal the cells' classes out again; a cell is the rows of one class in one group.

    Groups whose cells lie in the same strata exchange their classes, and so do the cells within a
    group. A class never leaves its stratum.

    Returns the distinct deals, of shape (n_deals, n_cells), with the true one first. Where few are
    possible, that is all of them.
    """
    by_make = defaultdict(list)
    order = np.lexsort((strata, owners))
    for cells in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
        by_make[tuple(strata[cells])].append(cells)
    deals = np.tile(classes, (n_shuffles + 1, 1))
    for make, members in by_make.items():
        cells = np.array(members)
        dealt = classes[cells][random.random((n_shuffles, len(cells))).argsort(axis=1)]
        if len(make) > 1:
            within = (np.array(make) + random.random(dealt.shape)).argsort(axis=2)
            dealt = np.take_along_axis(dealt, within, axis=2)
        deals[1:, cells] = dealt
    return np.array(list({deal.tobytes(): deal for deal in deals}.values()))


def count_renamings(deals: Ints) -> int:
    """How many deals part the cells as the first does, and differ only in the classes' names."""
    classes = pd.factorize(deals[0])[0]
    firsts = np.unique(classes, return_index=True)[1]
    return int((deals == deals[:, firsts[classes]]).all(axis=1).sum())
