"""What the denoising autoencoder makes of a tracker's faults, beside PCA.

python benchmarks/denoising.py [jumps] [trackers] [tones]
"""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import soundfile
from common import data_folder, show
from pitch import SETS, TRACKERS
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GroupKFold
from templates import load, tone_sets

import sklearn_prosody as sp
from sklearn_prosody.dsp.grid import runs_of
from sklearn_prosody.metrics.scorers import row_rmse

CODES = {"PCA": sp.PCAStylizer(), "Autoencoder": sp.StackedDenoisingAutoencoder(random_state=0)}


def with_jumps(X: np.ndarray, share: float = 1, size: float = 12) -> np.ndarray:
    """3 to 17 points of a contour are moved up or down, at either end or inside."""
    random, each, places = np.random.default_rng(0), (len(X), 1), np.arange(X.shape[1])
    lengths = random.integers(3, 18, each)
    last = X.shape[1] - lengths
    starts = np.choose(random.integers(3, size=each), [0, last, random.integers(1, last)])
    moves = random.choice([-size, size], each) * (random.random(each) < share)
    return X + moves * ((places >= starts) & (places < starts + lengths))


def centred(X: np.ndarray) -> np.ndarray:
    return X - X.mean(axis=1, keepdims=True)


def misses(
    X: np.ndarray, speakers: Any, trials: dict[str, tuple[np.ndarray, np.ndarray]]
) -> Iterator[dict[str, Any]]:
    """Each code is fitted to ``X``. A trial is what it is given of new speakers, and the truth."""
    folds = list(GroupKFold(min(5, len(set(speakers)))).split(X, groups=speakers))
    for name, code in CODES.items():
        errors = {title: np.empty(len(X)) for title in trials}
        for train, test in folds:
            fitted = clone(code).fit(X[train])
            for title, (given, truth) in trials.items():
                drawn = fitted.inverse_transform(fitted.transform(given[test]))
                errors[title][test] = row_rmse(truth[test], drawn)
        yield {"Code": name} | {title: each.mean() for title, each in errors.items()}


def jumps() -> None:
    rows = []
    for name in "emodb", "timit_sample", "librispeech_mfa":
        table = sp.drop_unvoiced(load(name))
        X = sp.SyllableContours().fit_transform(table)
        is_smooth = abs(np.diff(X)).max(axis=1) < 2
        X, speakers = X[is_smooth], table["speaker"][is_smooth]
        middles = np.linspace(10, 40, len(X))[:, None]
        rises = centred(X + 6 * np.sin(np.pi * ((np.arange(50) - middles) / 12).clip(-0.5, 0.5)))
        trials = {
            "Clean": (X, X),
            "An octave's jump": (centred(with_jumps(X)), X),
            "A fifth's jump": (centred(with_jumps(X, size=7)), X),
            "A real rise of an octave": (rises, rises),
        }
        rows += [{"Set": name} | row for row in misses(X, speakers, trials)]
    show("RMSE to the true contour, in semitones", rows, 3)


def voiced_syllables(tracker: str) -> Iterator[dict[str, Any]]:
    """The parts of detected syllables in which the laryngograph is voiced, with both tracks."""
    for path in (path for name in SETS for path in sorted(data_folder(name).glob("*.flac"))):
        clip, known = soundfile.read(path), pd.read_csv(path.with_suffix(".f0.csv")).to_numpy()
        tracks = {
            "truth": sp.PitchTrack(*known.T),
            "pitch": sp.PitchTrack(*TRACKERS[tracker](*clip)),
        }
        runs = known[runs_of(known[:, 1] > 0) - [0, 1], 0]
        speaker = path.parent.name + path.stem[:2]
        for span in sp.find_syllables([clip])[["start", "end"]].to_numpy():
            start, end = max(runs.clip(*span), key=np.ptp)
            if end - start > 0.06:
                yield {"audio": path, "speaker": speaker, "start": start, "end": end} | tracks


def trackers() -> None:
    rows = []
    for tracker in "Praat", "pysptk RAPT", "robust":
        table = pd.DataFrame(voiced_syllables(tracker))
        for gaps in "longest", "bridge":
            step = sp.SyllableContours(gaps=gaps)
            X, truth = (
                step.fit_transform(table.assign(pitch=table[c])) for c in ("pitch", "truth")
            )
            kept = np.isfinite(X + truth).all(axis=1)
            X, truth = X[kept], truth[kept]
            found = misses(X, table["speaker"][kept], {"RMSE": (X, truth)})
            row = {"Tracker": tracker, "gaps": gaps, "Contours": len(X)}
            rows.append(row | {each["Code"]: each["RMSE"] for each in found})
    table = pd.DataFrame(rows)
    show("RMSE to the laryngograph", table.assign(Ratio=table["Autoencoder"] / table["PCA"]), 3)


def tones() -> None:
    rows = []
    for name, table in tone_sets().items():
        table = sp.drop_unvoiced(table)
        recipe = sp.choose_recipe(table, k=table["tone"].nunique(), method="tmm")
        X = recipe.contours().fit_transform(recipe.table)
        row = {"Set": name}
        for title, contours in ("clean", X), ("10% jumpy", with_jumps(X, 0.1)):
            for code, step in CODES.items():
                labels = recipe.clusterer().fit_predict(clone(step).fit_transform(contours))
                row[f"{code}, {title}"] = adjusted_rand_score(table["tone"], labels)
        rows.append(row)
    show("ARI of the clusters with the tones", rows, 3)


if __name__ == "__main__":
    parts = {"jumps": jumps, "trackers": trackers, "tones": tones}
    for part in sys.argv[1:] or parts:
        parts[part]()
