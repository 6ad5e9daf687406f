"""Table 1 and the t-SNE figure of Liu, Ghosh and Scherer (2018), run again, beside the default.

Each figure is a balanced accuracy in % on speakers left out of fitting, as the mean over the
folds. Probes learn from the training speakers. Figures go to the folder out.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from common import data_folder, show
from concept_erasure import LeaceEraser
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedGroupKFold

import sklearn_prosody as sp
from sklearn_prosody.stats.leakage.probes import PROBES, probe_evidence

# About a hundred passes over these small sets, after which the paper's models only overfit.
PAPER_STEPS = 400
PLAIN = sp.SpectrogramWindows(smoothing=0, dynamic_range=80, center="window")
INPUTS = {
    "plain": PLAIN,
    "default": sp.SpectrogramWindows(),
    "mel": sp.SpectrogramWindows(n_mels=39),
}
TASKS = {
    "hillenbrand": "vowel",
    "timit_sample": "vowel",
    "saarbruecken": "voice_quality",
    "allsstar_creak": "voice_quality",
}
OAE = sp.OrthogonalAutoencoder


class Task(NamedTuple):
    inputs: dict[str, np.ndarray]
    y: np.ndarray
    sex: np.ndarray
    splits: list[tuple[np.ndarray, np.ndarray]]
    weights: str


def vowels_of(name: str) -> pd.DataFrame:
    """With the columns ``target``, ``sex`` and ``speaker``."""
    folder = data_folder(name)
    metadata = folder / "metadata.csv"
    if name == "hillenbrand":
        table = sp.read_corpus(metadata).query("group in ['man', 'woman']")
        return table.assign(target=table["vowel"])
    if name == "timit_sample":
        table = sp.read_corpus(folder, unit="vowel", vowels="monophthongs", metadata=metadata)
        return table.assign(target=table["label"])
    if name == "saarbruecken":
        table = sp.read_corpus(metadata, unit="file").query("task == 'vowel'")
        return table.assign(target=table["pathological"])
    table = sp.read_corpus(folder / "phones.csv", metadata=metadata)
    table = table[table["phone"].str[-1].str.isdigit()]
    creaks = sp.read_corpus(folder / "phonation.csv").query("phonation == 'creaky'")
    pairs = table.reset_index().merge(creaks, on="audio", suffixes=("", "_creak"))
    overlap = pairs[["end", "end_creak"]].min(axis=1) - pairs[["start", "start_creak"]].max(axis=1)
    share = overlap.clip(0).groupby(pairs["index"]).sum() / (table["end"] - table["start"])
    share = share.fillna(0)
    return table.assign(target=share > 0.5)[(share > 0.5) | (share == 0)]


def load(name: str, seed: int = 1) -> Task:
    table = vowels_of(name)
    y, sex = (pd.factorize(table[column])[0] for column in ("target", "sex"))
    n_folds = min(4, table.groupby("sex")["speaker"].nunique().min())  # each needs both sexes
    folds = StratifiedGroupKFold(n_folds, shuffle=True, random_state=seed)
    inputs = {key: step.transform(table) for key, step in INPUTS.items()}
    splits = list(folds.split(y, sex, table["speaker"]))
    if any(len(set(sex[test])) < 2 for _, test in splits):
        return load(name, seed + 1000)
    return Task(inputs, y, sex, splits, TASKS[name])


def with_few_labels(y: np.ndarray, share: float, seed: int) -> np.ndarray:
    """This share of each class keeps its label."""
    kept = pd.Series(y).groupby(y).sample(frac=share, random_state=seed)
    return kept.reindex(range(len(y))).to_numpy(float)


def models(weights: str) -> dict[str, tuple[Callable[..., Any], str, float]]:
    """Each row's estimator, its input, and its share of labels."""
    baseline = partial(sp.PaperBaseline, task=weights, max_steps=PAPER_STEPS)
    paper = partial(OAE.from_paper, weights, max_steps=PAPER_STEPS)
    return {
        "Softmax on the input": (partial(baseline, "softmax"), "plain", 1),
        **{name: (partial(baseline, name.lower()), "plain", 0) for name in ("AE", "VAE", "VFAE")},
        "DSN": (partial(baseline, "dsn"), "plain", 1),
        **{f"OAE, {share:.0%} labels": (paper, "plain", share) for share in (0, 0.05, 0.4, 1)},
        "Default, 100% labels": (OAE, "default", 1),
        "Default, plain input": (OAE, "plain", 1),
        **{f"Default, mel, {share:.0%} labels": (OAE, "mel", share) for share in (0.4, 0.05, 0)},
    }


def read(
    probe: str, Z: np.ndarray, truth: np.ndarray, split: tuple[np.ndarray, np.ndarray]
) -> float:
    train, test = split
    guesses = probe_evidence(probe, Z[train], truth[train], Z[test], 0).argmax(axis=1)
    return 100 * balanced_accuracy_score(truth[test], guesses)


def target_space_scores(T: np.ndarray, task: Task, split: Any) -> dict[str, float]:
    sex = {f"T: sex, {probe}": read(probe, T, task.sex, split) for probe in PROBES}
    return {"T: target": read("linear", T, task.y, split)} | sex


def rerun(name: str) -> None:
    task, rows, spaces = load(name), [], {}
    for title, (make, kind, share) in models(task.weights).items():
        X = task.inputs[kind]
        for seed, (train, test) in enumerate(task.splits):
            y = with_few_labels(task.y[train], share, seed)
            model = make(random_state=seed).fit(X[train], y, nuisance=task.sex[train])
            T, S = model.transform(X), model.transform_nuisance(X)
            row = {"Model": title} | target_space_scores(T, task, (train, test))
            if share:
                row["T: target"] = 100 * balanced_accuracy_score(
                    task.y[test], model.predict(X[test])
                )
            for column, truth in (
                {"S: target": task.y, "S: sex": task.sex}.items() if S.size else ()
            ):
                row[column] = read("linear", S, truth, (train, test))
            rows.append(row)
            spaces[title] = T, S
            if title == "OAE, 100% labels":
                eraser = LeaceEraser.fit(torch.tensor(T[train]), torch.tensor(task.sex[train]))
                erased = eraser(torch.tensor(T)).numpy()
                rows.append(
                    {"Model": "The same, then LEACE"}
                    | target_space_scores(erased, task, (train, test))
                )
    show(
        f"Table 1 on {name}",
        pd.DataFrame(rows).groupby("Model", sort=False).mean().reset_index(),
        1,
    )
    draw_tsne(name, task, spaces)


def draw_tsne(name: str, task: Task, spaces: dict[str, tuple[np.ndarray, np.ndarray]]) -> None:
    paper, default, test = (
        spaces["OAE, 100% labels"],
        spaces["Default, 100% labels"],
        task.splits[-1][1],
    )
    panels = {
        "Paper: T": paper[0],
        "Paper: S": paper[1],
        "Default: T": default[0],
        "Default: S": default[1],
    }
    figure = Figure((10, 5), layout="constrained")
    for column, (title, Z) in zip(figure.subplots(2, 4).T, panels.items(), strict=True):
        points = TSNE(random_state=0).fit_transform(Z[test])
        for ax, truth, what in zip(column, (task.y, task.sex), ("target", "sex"), strict=True):
            ax.scatter(
                *points.T, c=truth[test], s=10, cmap="Paired" if what == "target" else "coolwarm"
            )
            ax.set(title=f"{title}, by {what}", xticks=[], yticks=[])
    Path("out").mkdir(exist_ok=True)
    figure.savefig(f"out/liu-{name}.png", dpi=90)


if __name__ == "__main__":
    for task_name in sys.argv[1:] or TASKS:
        rerun(task_name)
