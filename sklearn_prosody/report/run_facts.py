"""What both reports say of any run: its source, what it left out, and the software's versions."""

import platform
from importlib.metadata import version
from typing import Any

import pandas as pd

from .. import __version__
from ..editing.prepared import PreparedSegments
from ..templates.labelling import EXCLUDED, NO_REFERENCE, NO_TIMES, UNREADABLE, UNVOICED
from .preparation import choice_sentences

UNLABELLED = "no label"
LEFT_OUT = {
    UNVOICED: "They are voiced for 25 ms or less, which gives no contour",
    NO_REFERENCE: "Their speaker has under a second of voiced speech, which gives no usual pitch",
    UNREADABLE: "Their recording could not be read",
    NO_TIMES: "They lack a start, an end or a landmark",
    EXCLUDED: "The corrections exclude them",
    UNLABELLED: "They lack a condition, a speaker or an item",
}
LIBRARIES = ("scikit-learn", "numpy", "scipy", "numba", "torch")
MAX_PROBLEMS = 50


def run_facts(loaded: PreparedSegments, statuses: pd.Series) -> dict[str, Any]:
    """The ``title``, and the ``facts`` for the macros ``left_out`` and ``versions``."""
    counts = statuses.value_counts()
    versions = {"sklearn-prosody": __version__, "Python": platform.python_version()}
    facts = {
        "left_out": {text: counts[name] for name, text in LEFT_OUT.items() if name in counts},
        "problems": loaded.problems[:MAX_PROBLEMS],
        "n_more_problems": len(loaded.problems[MAX_PROBLEMS:]),
        "choices": choice_sentences(loaded),
        "versions": versions | {name: version(name) for name in LIBRARIES},
    }
    return {"title": loaded.source.title(), "facts": facts}
