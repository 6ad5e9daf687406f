"""``report.html``: one page that works offline."""

import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from .. import __version__
from ..metrics.scorers import shape_r2
from ..plotting.style import FigureStyle, colour
from ..templates.labelling import NO_REFERENCE, UNREADABLE, UNVOICED
from . import prose
from .cards import doubtful_examples, shown_templates, template_cards
from .clips import ClipEncoder
from .figures import write_figures
from .rendering import write_page
from .template_run import TemplateRun

# What keeps the page small and readable for any corpus.
MAX_COLUMNS, MAX_SPEAKERS, MAX_PROBLEMS = 9, 40, 50
LEFT_OUT = {
    UNVOICED: "had 25 ms of voicing or less, and so no contour",
    NO_REFERENCE: "are of speakers with under a second of voiced speech to centre on",
    UNREADABLE: "are in recordings that could not be read",
}
LIBRARIES = ("scikit-learn", "numpy", "scipy", "torch", "numba")


def write_report(run: TemplateRun, folder: Path, style: FigureStyle | None = None) -> None:
    clips = ClipEncoder(run.pitch.channel)
    labelled = run.labelled
    ok, statuses = labelled[run.is_ok], labelled["status"].value_counts()
    source = run.source.path.resolve()
    versions = {"sklearn-prosody": __version__, "Python": platform.python_version()}
    write_page(
        "report.html",
        folder / "report.html",
        run=run,
        prose=prose,
        title=f"{source.parent.name}/{source.name}" if source.is_file() else source.name,
        n_ok=len(ok),
        shape_r2=shape_r2(run.contours, labelled["template"].to_numpy()),
        stability=run.stability,
        figures=write_figures(run, folder, style),
        cards=template_cards(run, clips),
        breakdowns=_breakdowns(run),
        doubts=ok["doubt"][ok["doubtful"]].value_counts().to_dict(),
        doubtful=doubtful_examples(run, clips),
        left_out={text: statuses[name] for name, text in LEFT_OUT.items() if name in statuses},
        problems=run.problems[:MAX_PROBLEMS],
        versions=versions | {name: version(name) for name in LIBRARIES},
    )


def _breakdowns(run: TemplateRun) -> list[dict[str, Any]]:
    """Each template's count for the speakers, and for the levels of the user's columns."""
    shown, tables = shown_templates(run)["template"].tolist(), []
    for name in run.groupings[:MAX_COLUMNS]:
        cells = run.counts[run.counts["column"] == name]
        totals = cells.groupby("condition", sort=False)["count"].sum()
        kept = totals[totals.index.isin(totals.nlargest(MAX_SPEAKERS).index)]
        cells = cells[cells["template"].isin(shown)].groupby("condition")
        tables.append(
            {
                "name": name,
                "dependence": run.dependence(name),
                "hidden": len(totals) - len(kept),
                "templates": [(k, colour(k)) for k in shown],
                "rows": [
                    (level, total, cells.get_group(level).fillna(0).to_dict("records"))
                    for level, total in kept.items()
                ],
            }
        )
    return tables
