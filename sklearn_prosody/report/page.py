"""``report.html``: one page that works offline."""

import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from .. import __version__
from ..corpus.hierarchy import PLACE_COLUMNS
from ..io.files import write_text
from ..io.tables import NUMBER_COLUMNS
from ..metrics.scorers import shape_r2
from ..plotting.style import colour
from ..segments.speakers import MEDIAN_COLUMN
from ..templates.labelling import NO_REFERENCE, UNREADABLE, UNVOICED
from . import prose
from .cards import doubtful_examples, shown_templates, template_cards
from .clips import ClipEncoder
from .figures import write_figures
from .template_run import TemplateRun

# What keeps the page small and readable for any corpus.
MAX_COLUMNS, MAX_LEVELS, MAX_SPEAKERS, MAX_TEXT, MAX_PROBLEMS = 8, 24, 40, 400, 50
NOT_GROUPINGS = {"audio", "recording", "speaker", "origin", "f0_unit", *NUMBER_COLUMNS}
NOT_GROUPINGS |= {*PLACE_COLUMNS, MEDIAN_COLUMN} - {"phrase_final"}
LEFT_OUT = {
    UNVOICED: "had 25 ms of voicing or less, and so no contour",
    NO_REFERENCE: "are of speakers with under a second of voiced speech to centre on",
    UNREADABLE: "are in recordings that could not be read",
}
LIBRARIES = ("scikit-learn", "numpy", "scipy", "torch", "numba")


def write_report(run: TemplateRun, folder: Path) -> None:
    pages = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["short"] = _shorten
    clips = ClipEncoder(run.pitch.channel)
    labelled, comparison = run.labelled, run.recipe.comparison
    ok, statuses = labelled[run.is_ok], labelled["status"].value_counts()
    source = run.source.path.resolve()
    versions = {"sklearn-prosody": __version__, "Python": platform.python_version()}
    page = pages.get_template("report.html").render(
        run=run,
        prose=prose,
        title=source.parent.name if source.is_file() else source.name,
        n_ok=len(ok),
        shape_r2=shape_r2(run.contours, labelled["template"].to_numpy()),
        stability=run.stability,
        figures=write_figures(run, folder),
        cards=template_cards(run, clips),
        breakdowns=_breakdowns(run),
        doubts=ok["doubt"][ok["doubtful"]].value_counts().to_dict(),
        doubtful=doubtful_examples(run, clips),
        left_out={text: statuses[name] for name, text in LEFT_OUT.items() if name in statuses},
        problems=run.problems[:MAX_PROBLEMS],
        comparison=None if comparison is None else comparison.to_dict("records"),
        versions=versions | {name: version(name) for name in LIBRARIES},
    )
    write_text(folder / "report.html", page)


def _shorten(value: Any, limit: int = MAX_TEXT) -> str:
    text = str(value)
    return text if len(text) <= limit else text[:limit] + "…"


def _breakdowns(run: TemplateRun) -> list[dict[str, Any]]:
    """Each template's share within the speakers, and within the levels of the user's columns."""
    ok = run.labelled[run.is_ok]
    own = [name for name in ok.columns[: ok.columns.get_loc("status")] if name not in NOT_GROUPINGS]
    names = [n for n in own if 2 <= ok[n].nunique() <= min(MAX_LEVELS, len(ok) / 3)][:MAX_COLUMNS]
    shown = shown_templates(run)["template"].tolist()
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
