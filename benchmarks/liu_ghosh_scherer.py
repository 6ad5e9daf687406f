"""Table 1 and the t-SNE figure of Liu, Ghosh and Scherer (2018), run again, beside the default.

Each figure is a balanced accuracy in % on speakers left out of fitting, as the mean of three
splits. Probes learn from the training speakers. Figures go to the folder out.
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
OAE = sp.OrthogonalAutoencoder


class Task(NamedTuple):
    inputs: dict[str, np.ndarray]
    y: np.ndarray
    sex: np.ndarray
    splits: list[tuple[np.ndarray, np.ndarray]]
    weights: str


def load(name: str) -> Task:
    if name == "hillenbrand":
        table = sp.read_corpus(data_folder(name) / "metadata.csv")
        table = table[table["group"].isin(["man", "woman"])].rename(columns={"vowel": "target"})
    elif name == "timit_sample":
        options = {"vowels": "monophthongs", "metadata": data_folder(name) / "metadata.csv"}
        table = sp.read_corpus(data_folder(name), unit="vowel", **options).rename(
            columns={"label": "target"}
        )
    else:
        table = sp.datasets.make_corpus(32, 3, groups=["male", "female"], snr=20)
        table = table.rename(columns={"quality": "target", "group": "sex"})
    y, sex = (pd.factorize(table[column])[0] for column in ("target", "sex"))
    splits = list(
        StratifiedGroupKFold(4, shuffle=True, random_state=1).split(y, sex, table["speaker"])
    )[:3]
    inputs = {key: step.transform(table) for key, step in INPUTS.items()}
    return Task(inputs, y, sex, splits, "voice_quality" if name == "synthetic" else "vowel")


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
            y = np.where(np.random.RandomState(seed).rand(len(train)) < share, task.y[train], -1)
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
    for task_name in sys.argv[1:] or ["hillenbrand", "timit_sample", "synthetic"]:
        rerun(task_name)
