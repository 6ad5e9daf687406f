"""regress_contours: its false findings in simulated studies, and its results beside lme4's.

python benchmarks/regression.py [errors] [real] [power] [speed]

"real" and "power" need Rscript with the package lmerTest.
"""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import data_folder, show, timed
from contrasts import N_POINTS, POWER, UNEVEN, Study
from scipy.special import stdtrit
from sklearn.decomposition import PCA

import sklearn_prosody as sp

N_STUDIES, N_MIXED_STUDIES, N_ITEMS = 500, 150, 12
FORMULAS = "focus * group + age", "focus * vowel + rate"
KINDS = {
    "focus": "Within both",
    "group": "Between speakers",
    "vowel": "Between items",
    "focus:group": "Interaction with speakers' group",
    "focus:vowel": "Interaction with items' group",
    "age": "Number of the speaker",
    "rate": "Number of the token",
}
LMER = """
suppressMessages(library(lmerTest))
files <- commandArgs(TRUE)
rows <- read.csv(files[1], stringsAsFactors = TRUE)
write.csv(do.call(rbind, lapply(split(rows, rows$fit), function(own) {
  control <- lmerControl(calc.derivs = FALSE)
  model <- suppressMessages(lmer(as.formula(files[2]), own, control = control))
  coef(summary(model))[-1, 1:3, drop = FALSE]
})), files[1], row.names = FALSE)
"""


def lmer(tables: list[pd.DataFrame], formula: str) -> pd.DataFrame:
    """Each table's coefficients but the intercept, with Satterthwaite's degrees of freedom."""
    with tempfile.TemporaryDirectory() as folder:
        rows, script = Path(folder, "rows.csv"), Path(folder, "fit.R")
        pd.concat(table.assign(fit=n) for n, table in enumerate(tables)).to_csv(rows)
        script.write_text(LMER)
        subprocess.run(["Rscript", script, rows, formula], check=True, capture_output=True)
        return pd.read_csv(rows).set_axis(["estimate", "standard_error", "df"], axis=1)


def factorial(
    random: np.random.Generator, n_speakers: int, has_items: bool, is_balanced: bool
) -> tuple[np.ndarray, pd.DataFrame]:
    """No column has an effect on average, though each has one in every speaker and every item."""
    speaker, item, focus = np.indices((n_speakers, N_ITEMS, 2)).reshape(3, -1)
    n_first = n_speakers // 2 if is_balanced else max(2, n_speakers // 3)
    table = pd.DataFrame({"speaker": speaker, "item": item, "focus": focus == 1})
    table = table.assign(group=speaker < n_first, vowel=np.array([*"aiu"])[item % 3])
    age, rate = random.exponential(size=n_speakers)[speaker], random.normal(size=len(table))
    curves = Study().curves
    X = curves(random, len(table)) + curves(random, n_speakers)[speaker]
    X += 0.5 * curves(random, n_speakers, 2)[speaker, focus]
    X += 0.3 * curves(random, n_speakers, 2, 3)[speaker, focus, item % 3]
    X += 0.3 * curves(random, n_speakers)[speaker] * rate[:, None]
    if has_items:
        X += curves(random, N_ITEMS)[item] + 0.3 * curves(random, N_ITEMS, 2)[item, focus]
        X += 0.2 * curves(random, N_ITEMS, 2, 2)[item, focus, 1 * (speaker < n_first)]
    shares = 1 if is_balanced else random.uniform(0.2, 1, (n_speakers, 2))[speaker, focus]
    kept = random.random(len(table)) < shares
    return X[kept], table.assign(age=age, rate=rate)[kept]


def errors() -> None:
    """A band misses the truth just as often, since a true effect moves both alike."""
    rows = []
    for design in product((6, 12, 40), (False, True), (True, False)):
        random, lowest = np.random.default_rng(11), []
        for _ in range(N_STUDIES):
            X, table = factorial(random, *design)
            labels = {"speaker": "speaker", "item": "item" if design[1] else None}
            found = [sp.regress_contours(X, table, each, **labels) for each in FORMULAS]
            first, second = (each.groupby("term")["p"].min() for each in found)
            lowest.append(first.combine_first(second)[list(KINDS)].rename(KINDS))
        names = dict(zip(["Speakers", "Items", "Balanced"], design, strict=True))
        rows.append(names | dict(100 * (pd.DataFrame(lowest) < 0.05).mean()))
    show(f"False findings, % of {N_STUDIES} studies", rows, 1)
    show("Over all designs", pd.DataFrame(rows)[list(KINDS.values())].agg(["mean", "max"]), 1)


def real() -> None:
    folder = data_folder("english_tunes")
    words = pd.read_csv(folder / "words.csv").groupby("audio").tail(1)
    words = words.merge(pd.read_csv(folder / "metadata.csv"))
    words = sp.SwipePitch().transform(words.assign(audio=[folder / n for n in words["audio"]]))
    X = sp.SyllableContours(center="speaker", gaps="bridge").fit_transform(words)
    words, X = words[np.isfinite(X[:, 0])].drop(columns="pitch"), X[np.isfinite(X[:, 0])]
    is_whole = words.groupby("speaker")["text"].transform("size") == 27
    is_tune = words["contour"].isin(["Fall", "Yes/No Rise"])
    points, rows = [0, 10, 20, 30, 40, 49], []
    for title, kept, name in (
        ("Intents, of the speakers who have every token", is_whole, "intent"),
        ("Intents, of all speakers", words["intent"].notna(), "intent"),
        ("Falls against rises", is_tune, "contour"),
    ):
        ours = sp.regress_contours(X[kept], words[kept], name, speaker="speaker", item="text")
        ours = ours[(ours["term"] == name) & ours["point"].isin(points)]
        ours = ours.sort_values("point", kind="stable").reset_index()
        tables = [words[kept].assign(y=X[kept, point]) for point in points]
        theirs = lmer(tables, f"y ~ {name} + ({name} | speaker) + ({name} | text)")
        ratios = ours["standard_error"] / theirs["standard_error"]
        width = -2 * stdtrit(theirs["df"], 0.025) * theirs["standard_error"]
        rows.append(
            {
                "Last words": title,
                "Tokens": kept.sum(),
                "Largest gap of estimates": (ours["estimate"] - theirs["estimate"]).abs().max(),
                **{f"Error ratio, {how}": ratios.agg(how) for how in ("min", "median", "max")},
                "Last estimate": ours["estimate"].iloc[-1],
                "Its p": ours["p"].iloc[-1],
                "Its band over lme4's interval": ((ours["high"] - ours["low"]) / width).iloc[-1],
            }
        )
    show("english_tunes, beside lme4 with crossed random slopes", rows, 4)


def power() -> None:
    """At one point. Each difference is as large as gives lme4 a power of about 70%."""
    studies = {name: each for name, each in POWER.items() if each.items != "none"}
    studies |= {f"{name}, unbalanced": UNEVEN[name] for name in ("20 within", "20 between")}
    studies |= {"20 within, 4 items": Study(20, n_items=4), "40 within": Study(40, n_items=12)}
    rows, middle = [], N_POINTS // 2
    for name, study in studies.items():
        random = np.random.default_rng(12)
        draws = [study.draw(random) for _ in range(N_MIXED_STUDIES)]
        ours = pd.DataFrame(sp.compare_contours(**each).iloc[middle] for each in draws)
        tables = [
            pd.DataFrame(each | {"contours": each["contours"][:, middle]}).eval(
                "x = 0.5 - condition"
            )
            for each in draws
        ]
        slope = "x" if study.both else "1"
        theirs = lmer(tables, f"contours ~ x + ({slope} | speaker) + (x | item)")
        ours = ours.assign(
            estimate=ours["difference"], standard_error=ours["difference"] / ours["t"]
        )
        row: dict[str, Any] = {"Study": name}
        for alpha in 0.05, 0.005:  # the second is about what a whole curve's correction comes to
            needed = {
                title: -stdtrit(each["df"], alpha / 2) * each["standard_error"] - each["estimate"]
                for title, each in (("Here", ours), ("lme4", theirs))
            }
            size = needed["lme4"].quantile(0.7)
            row |= {f"{title}, {alpha}": 100 * (n < size).mean() for title, n in needed.items()}
        rows.append(row)
    show(f"Power, % of {N_MIXED_STUDIES} studies, at the same level of significance", rows, 1)


def speed() -> None:
    random, n = np.random.default_rng(3), 100_000
    X = random.standard_normal((n, 50)).cumsum(axis=1)
    counts = {"speaker": 100, "item": 50, "focus": 2, "group": 2}
    table = pd.DataFrame({name: random.integers(k, size=n) for name, k in counts.items()})
    table = table.astype(str).assign(age=table["speaker"] / 2, rate=random.normal(size=n))
    pca, rows = timed(lambda: PCA(5).fit(X), 5)[1], []
    for formula in "focus", "focus * group + age", "focus * group + rate":
        call = partial(sp.regress_contours, X, table, formula, speaker="speaker", item="item")
        rows.append({"Formula": formula, "Times PCA": timed(call, 5)[1] / pca})
    show("100,000 contours of 100 speakers and 50 items", rows, 1)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {"errors": errors, "real": real, "power": power, "speed": speed}
    for part in sys.argv[1:] or parts:
        parts[part]()
