"""``report.html``: one page that works offline."""

import platform
from importlib.metadata import version
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader
from matplotlib.ticker import MaxNLocator

from .. import __version__
from .._types import Floats
from ..dsp.contours import TO_HZ
from ..io.output import write_text
from ..metrics.scorers import shape_r2
from ..plotting.style import colour
from .figures import write_figures
from .results import NO_REFERENCE, UNREADABLE, UNVOICED
from .run import Run
from .sounds import Jukebox

# What keeps the page small and readable for any corpus.
MAX_CARDS, N_EXAMPLES, N_DOUBTFUL, MAX_PROBLEMS = 36, 4, 9, 50
MAX_COLUMNS, MAX_LEVELS, MAX_SPEAKERS, MAX_TEXT = 8, 24, 40, 400
NOT_GROUPINGS = {
    "audio",
    "recording",
    "start",
    "end",
    "nucleus",
    "origin",
    "f0_unit",
    "speaker",
    "speaker_f0",
    "speaker_range",
}
LEFT_OUT = {
    UNVOICED: "had 25 ms of voicing or less, and so no contour",
    NO_REFERENCE: "are of speakers with under a second of voiced speech to centre on",
    UNREADABLE: "are in recordings that could not be read",
}
LIBRARIES = ("scikit-learn", "numpy", "scipy", "torch", "numba")


def write_report(run: Run, folder: Path) -> None:
    pages = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["short"] = lambda text, limit=MAX_TEXT: (
        (s := str(text))[:limit] + "…" * (len(s) > limit)
    )
    jukebox, labelled = Jukebox(run.model[0].channel), run.labelled
    ok, statuses = labelled[run.is_ok], labelled["status"].value_counts()
    page = pages.get_template("report.html").render(
        run=run,
        title=run.source.path.resolve().parent.name
        if run.source.path.is_file()
        else run.source.path.resolve().name,
        n_ok=len(ok),
        shape_r2=shape_r2(run.contours, labelled["template"].to_numpy()),
        stability=run.stability(),
        figures=write_figures(run, folder),
        cards=_cards(run, jukebox),
        breakdowns=_breakdowns(run),
        doubts=ok["doubt"][ok["doubtful"]].value_counts().to_dict(),
        doubtful=_doubtful(run, jukebox),
        left_out={
            text: statuses[status] for status, text in LEFT_OUT.items() if status in statuses
        },
        problems=run.problems[:MAX_PROBLEMS],
        comparison=None
        if run.recipe.comparison is None
        else run.recipe.comparison.to_dict("records"),
        versions={"sklearn-prosody": __version__, "Python": platform.python_version()}
        | {n: version(n) for n in LIBRARIES},
    )
    write_text(folder / "report.html", page)


def _cards(run: Run, jukebox: Jukebox) -> list[dict[str, Any]]:
    labelled, templates = run.labelled, run.parts.templates()
    shown = run.templates.nlargest(MAX_CARDS, "count").sort_index().query("count > 0")
    members = {k: np.flatnonzero(labelled["template"] == k) for k in shown["template"]}
    bands = {
        k: np.percentile(run.contours[rows], [10, 25, 75, 90], axis=0)
        for k, rows in members.items()
    }
    low, high = np.min(list(bands.values())), np.max(list(bands.values()))
    usual = 0 if run.recipe.center == "none" else 12 * np.log2(labelled["f0"].median() / 100)
    cards = []
    for row in shown.itertuples():
        band, template = bands[row.template], templates[row.template]
        hum = (
            None
            if run.is_scaled
            else jukebox.hum(TO_HZ["semitone"](template + usual), row.duration)
        )
        cards.append(
            {
                "row": row,
                "colour": colour(row.template),
                "line": _points(template, low, high),
                "inner": _points(band[1], low, high)
                + " "
                + _points(band[2], low, high, backwards=True),
                "outer": _points(band[0], low, high)
                + " "
                + _points(band[3], low, high, backwards=True),
                "ticks": [(f"{tick:g}", _height(tick, low, high)) for tick in _ticks(low, high)],
                "hum": hum,
                "closest": _closest(labelled.iloc[members[row.template]]),
                "examples": [],
            }
        )
    # In rounds, so that every template gets sound before any gets more.
    for turn in range(N_EXAMPLES):
        for card in cards:
            card["examples"] += [
                _example(run, row, jukebox, (low, high)) for row in card["closest"][turn : turn + 1]
            ]
    return cards


def _closest(members: pd.DataFrame) -> list[int]:
    """The nearest rows, of different speakers or recordings while there are any."""
    # A scrap of a few frames may match well, and gives the ear nothing.
    is_poor = members["doubtful"] | (members["duration"] < members["duration"].median())
    ranked = members.assign(is_poor=is_poor).sort_values(["is_poor", "distance"])
    owner = next((name for name in ("speaker", "audio", "recording") if name in ranked), "template")
    turns = ranked.groupby(owner, dropna=False).cumcount()
    return turns.sort_values(kind="stable").index[:N_EXAMPLES].tolist()


def _doubtful(run: Run, jukebox: Jukebox) -> list[dict[str, Any]]:
    rows = run.labelled[run.is_ok & run.labelled["doubtful"]].sort_values(
        "distance", ascending=False
    )
    chosen = rows.groupby("doubt").cumcount().sort_values(kind="stable").index[:N_DOUBTFUL]
    return [_example(run, row, jukebox, None) for row in chosen]


def _example(
    run: Run, position: int, jukebox: Jukebox, limits: tuple[float, float] | None
) -> dict[str, Any]:
    row, contour = run.labelled.iloc[position].dropna(), run.contours[position]
    source = row.get("audio", row.get("recording"))
    return {
        "name": f"row {position + 1}" if source is None else PurePath(source).name,
        "start": row["start"],
        "label": row.get("label"),
        "speaker": row.get("speaker"),
        "doubt": row["doubt"],
        "span": np.ptp(contour),
        "line": _points(contour, *(limits or (contour.min() - 1, contour.max() + 1))),
        "sound": jukebox.excerpt(row.get("audio"), row["start"], row["end"]),
    }


def _breakdowns(run: Run) -> list[dict[str, Any]]:
    """Each template's share within the speakers, and within the levels of the user's columns."""
    ok = run.labelled[run.is_ok]
    own = [name for name in ok.columns[: ok.columns.get_loc("status")] if name not in NOT_GROUPINGS]
    names = [n for n in own if 2 <= ok[n].nunique() <= min(MAX_LEVELS, len(ok) / 3)][:MAX_COLUMNS]
    shown = run.templates.nlargest(MAX_CARDS, "count")["template"].sort_values().tolist()
    tables = []
    for name in ["speaker"] * ("speaker" in ok) + names:
        counts = ok.groupby([name, "template"]).size().unstack(fill_value=0)
        totals = counts.sum(axis=1).nlargest(MAX_SPEAKERS).sort_index()
        shares = counts.loc[totals.index].reindex(columns=shown, fill_value=0).div(totals, axis=0)
        levels = [f"{level:g}" if isinstance(level, float) else level for level in totals.index]
        tables.append(
            {
                "name": name,
                "dependence": run.dependence(name),
                "hidden": len(counts) - len(totals),
                "templates": [(k, colour(k)) for k in shown],
                "rows": list(zip(levels, totals, shares.to_numpy().tolist(), strict=True)),
            }
        )
    return tables


def _height(value: Any, low: float, high: float) -> Any:
    return np.round(100 * (high - value) / (high - low or 1), 1)


def _points(contour: Floats, low: float, high: float, backwards: bool = False) -> str:
    """SVG coordinates in a box of 200 by 100."""
    pairs = np.c_[np.linspace(0, 200, len(contour)).round(1), _height(contour, low, high)]
    return " ".join(f"{x:g},{y:g}" for x, y in pairs[:: -1 if backwards else 1])


def _ticks(low: float, high: float) -> list[float]:
    return [
        tick
        for tick in MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high)
        if low <= tick <= high
    ]
