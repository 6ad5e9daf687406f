"""The error rates, power and speed of compare_contours, on simulated studies and real speech.

Usage: python contrasts.py [RUNS], where RUNS is the number of studies of each kind.
"""

import os
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from common import data_folder, show, timed
from scipy.ndimage import gaussian_filter1d
from sklearn.decomposition import PCA

import sklearn_prosody as sp

N_POINTS = 30
TIME = np.linspace(0, 1, N_POINTS)
BUMP = 2 * np.exp(-0.5 * ((TIME - 0.6) / 0.08) ** 2)


@dataclass(frozen=True)
class Study:
    """All deviations are in semitones. An effect is a speaker's or an item's, in one condition."""

    both: int = 0  # speakers who have every condition
    apart: tuple[int, ...] = ()  # speakers who have only the first, only the second, and so on
    n_conditions: int = 2
    n_items: int = 8
    items: str = "crossed"  # or "in conditions", "in speakers", "latin square" or "none"
    speaker_level: float = 1.0
    speaker_effect: float = 0.5
    item_level: float = 1.0
    item_effect: float = 0.3
    noise: float = 1.0
    first_varies: Any = 1.0  # how many times more the first condition varies, at each point
    missing: float = 0.0
    uneven: bool = False  # each speaker keeps from a fifth to all of a condition's tokens
    smoothness: float = 0.12  # as a share of the contour; 0 is white noise, and 9 a mere level
    skewed: str = ""  # the speakers' effects in "all" conditions, or only in the "first"

    def curves(self, random: np.random.Generator, *shape: int, skewed: bool = False) -> np.ndarray:
        kernel = np.eye(N_POINTS)
        if self.smoothness:
            kernel = gaussian_filter1d(kernel, self.smoothness * N_POINTS, axis=0)
        kernel /= np.linalg.norm(kernel, axis=0)
        curves = random.standard_normal((*shape, N_POINTS)) @ kernel
        return (np.exp(curves / 2) - np.exp(1 / 8)) / 0.604 if skewed else curves  # skewness 1.75

    def draw(self, random: np.random.Generator, bump: Any = 0) -> dict[str, Any]:
        """The arguments of compare_contours. Only the first condition has the bump."""
        groups = np.repeat(np.arange(-1, len(self.apart)), [self.both, *self.apart])
        n, k = len(groups), self.n_conditions
        speaker, condition, item = np.indices((n, k, self.n_items)).reshape(3, -1)
        kept = (groups[speaker] < 0) | (groups[speaker] == condition)
        kept &= random.random(len(kept)) >= self.missing
        if self.uneven:
            kept &= random.random(len(kept)) < random.uniform(0.2, 1, (n, k))[speaker, condition]
        if self.items == "latin square":
            kept &= (speaker + item) % k == condition
        speaker, condition, item = speaker[kept], condition[kept], item[kept]
        nest = {"in conditions": condition, "in speakers": speaker}.get(self.items, 0)
        item = item + nest * self.n_items
        effects = self.curves(random, n, k, skewed=self.skewed == "all")
        if self.skewed == "first":
            effects[:, 0], effects[:, 1:] = self.curves(random, n, skewed=True) * 2**0.5, 0
        X = self.speaker_effect * effects[speaker, condition]
        X += self.noise * self.curves(random, len(X))
        if self.items != "none":
            X += self.item_effect * self.curves(random, item.max() + 1, k)[item, condition]
            X += self.item_level * self.curves(random, item.max() + 1)[item]
        X += self.speaker_level * self.curves(random, n)[speaker]
        X[condition == 0] = X[condition == 0] * self.first_varies + bump
        named = None if self.items == "none" else item
        return {"contours": X, "condition": condition, "speaker": speaker, "item": named}


PLAIN = {
    f"{n} {design}, {'with' if items == 'crossed' else 'no'} items": Study(**who, items=items)
    for n in (4, 8, 20)
    for design, who in (("within", {"both": n}), ("between", {"apart": (n // 2, n // 2)}))
    for items in ("none", "crossed")
}
UNEVEN = {
    f"{n} {design}": Study(**who, n_items=12, uneven=True, speaker_effect=1, item_effect=0.7)
    for n, n_first in ((4, 2), (8, 3), (20, 6))
    for design, who in (("within", {"both": n}), ("between", {"apart": (n_first, n - n_first)}))
}
HARD = {
    "2 within": Study(2, items="none"),
    "3 within": Study(3, items="none"),
    "3 against 17, who vary a third as much": Study(apart=(3, 17), first_varies=3, items="none"),
    "3 against 17, so only at the end": Study(
        apart=(3, 17), first_varies=0.5 + 3 * TIME**4, items="none"
    ),
    "2 against 2, who vary a third as much": Study(apart=(2, 2), first_varies=3, items="none"),
    "4 against 4, who vary a third as much": Study(apart=(4, 4), first_varies=3, items="none"),
    "3 within, and 6 against 6": Study(3, (6, 6), items="none"),
    "6 within, and 2 against 3, with items": Study(6, (2, 3)),
    "20 within, 3 items that differ much": Study(20, n_items=3, item_effect=0.8),
    "8 within, 4 items in each condition": Study(8, n_items=4, items="in conditions"),
    "8 within, each with their own items": Study(8, items="in speakers"),
    "8 within, a Latin square": Study(8, items="latin square", item_level=3, speaker_effect=1),
    "8 within, half the tokens missing": Study(8, missing=0.5, speaker_level=4, item_effect=1),
    "8 within, skewed": Study(8, skewed="all", speaker_effect=1, items="none"),
    "20 within, skewed differences": Study(20, skewed="first", speaker_effect=1, items="none"),
    "5 against 15, skewed": Study(apart=(5, 15), skewed="all", speaker_effect=2, items="none"),
    "8 within, white noise": Study(8, smoothness=0, items="none"),
    "8 within, levels alone": Study(8, smoothness=9, items="none"),
    "8 within, 5 conditions": Study(8, n_conditions=5, items="none"),
    "1 speaker, 20 tokens of each": Study(1, n_items=20, speaker_effect=0, items="none"),
}
POWER = {
    "12 within, no items": Study(12, items="none"),
    "12 within, with items": Study(12),
    "12 within, a third of the tokens missing": Study(12, missing=1 / 3),
    "12 within, a Latin square of 16 items": Study(12, n_items=16, items="latin square"),
    "6 against 6, no items": Study(apart=(6, 6), items="none"),
}


def false_alarms(study: Study, n_runs: int, seed: int = 1) -> float:
    """In percent. It is also how often a band misses the truth, as a shift moves both alike."""
    random = np.random.default_rng(seed)
    found = [sp.compare_contours(**study.draw(random))["p"].min() < 0.05 for _ in range(n_runs)]
    return 100 * float(np.mean(found))


def power(study: Study, n_runs: int) -> dict[str, float]:
    random, runs = np.random.default_rng(2), []
    for _ in range(n_runs):
        data = study.draw(random, BUMP)
        found, means = sp.compare_contours(**data), sp.mean_contours(**data)
        whole = sp.mean_contours(**data, simultaneous=True)[:N_POINTS]
        differs, truth = (found["p"] < 0.05).to_numpy(), np.r_[BUMP, BUMP * 0]
        runs.append(
            [
                differs[BUMP > 1].any(),
                differs[BUMP < 0.02].any(),
                ((found["low"] <= BUMP) & (found["high"] >= BUMP)).all(),
                ((means["low"] <= truth) & (means["high"] >= truth)).mean(),
                ((whole["low"] <= BUMP) & (whole["high"] >= BUMP)).all(),
            ]
        )
    names: tuple[str, ...] = (
        "at the bump",
        "elsewhere",
        "difference covered",
        "points of means covered",
    )
    names += ("whole mean covered",)
    return dict(zip(names, 100 * np.mean(runs, axis=0), strict=True))


def made_up_conditions(n_runs: int) -> Iterator[dict[str, Any]]:
    """Real sentences, with their octave errors and all, in conditions that are drawn by lot."""
    table = sp.read_corpus(data_folder("english_tunes") / "metadata.csv", unit="file")
    step = sp.SyllableContours(center="speaker", gaps="bridge")
    X = step.fit_transform(sp.SwipePitch().fit_transform(table))
    speaker, item = (table[name].factorize()[0] for name in ("speaker", "text"))
    random = np.random.default_rng(4)
    lots = {
        "tokens, in 3 conditions": lambda: (random.integers(3, size=len(X)), None),
        "speakers, 4 against 9": lambda: (random.permutation(13)[speaker] < 4, None),
        "sentences, 4 against 5, as items": lambda: (random.permutation(9)[item] < 4, item),
    }
    for name, draw in lots.items():
        lowest = [
            sp.compare_contours(X, condition, speaker=speaker, item=items)["p"].min()
            for condition, items in (draw() for _ in range(n_runs))
        ]
        yield {"drawn by lot": name, "any p < 0.05": 100 * np.mean(np.array(lowest) < 0.05)}


def speed(n_speakers: int, n_items: int, n_conditions: int) -> dict[str, Any]:
    random = np.random.default_rng(3)
    X = random.standard_normal((100_000, 50)).cumsum(axis=1)
    condition, speaker, item = (
        np.char.add("name", random.integers(n or 1, size=len(X)).astype(str)).astype(object)
        for n in (n_conditions, n_speakers, n_items)
    )
    labels = {"speaker": speaker, "item": item if n_items else None}
    ours = timed(lambda: sp.compare_contours(X, condition, **labels), 3)[1]
    pca = timed(lambda: PCA(5).fit(X), 3)[1]
    sizes = {"speakers": n_speakers, "items": n_items, "conditions": n_conditions}
    return sizes | {"ms": 1000 * ours, "times PCA": ours / pca}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    n_runs = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    for title, studies in ("Plain", PLAIN), ("Unbalanced", UNEVEN), ("Hard", HARD):
        rows = [{"study": k, "any p < 0.05": false_alarms(s, n_runs)} for k, s in studies.items()]
        show(f"{title} studies with no true difference, % of {n_runs}", rows, 1)
    rows = [{"study": name} | power(study, n_runs // 2) for name, study in POWER.items()]
    show(f"A bump of 2 semitones, % of {n_runs // 2}", rows, 1)
    if "SKLEARN_PROSODY_DATA" in os.environ:
        show(f"english_tunes, % of {n_runs}", made_up_conditions(n_runs), 1)
    sizes = (20, 0, 2), (100, 50, 4), (1000, 2000, 7), (1, 0, 4)
    show("100,000 contours of 50 points", [speed(*each) for each in sizes], 1)
