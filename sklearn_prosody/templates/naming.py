"""Plain names for templates."""

from collections import Counter
from string import ascii_uppercase
from typing import Any

import numpy as np

from .._utils.types import Floats
from ..metrics.model_parts import ContourModel

# A template is level if it spans less than this share of what all the templates span.
LEVEL_SPAN = 0.2
# A turn counts if the pitch comes back by this share of the template's span.
TURN_DEPTH = 0.25
EARLY, LATE = 0.36, 0.63


def name_templates(model: Any) -> list[str]:
    """Describe each template in a few words, such as "high level" or "late rise".

    The words compare the templates with each other. They are a help in reading, not a
    phonological analysis.

    Parameters
    ----------
    model : estimator
        A fitted clusterer, Pipeline or search. If it joins several contours, the words describe
        the pitch.
    """
    parts = ContourModel(model)
    templates = parts.templates()[:, parts.part()[1]]
    whole, means = float(np.ptp(templates)) or 1.0, templates.mean(axis=1)
    names = [_shape(template, whole) for template in templates]
    if np.ptp(means) > LEVEL_SPAN * whole:
        thirds = (3 * (means - means.min()) / np.ptp(means)).astype(int).clip(max=2)
        names = [
            f"{('low', 'mid', 'high')[third]} {name}"
            for third, name in zip(thirds, names, strict=True)
        ]
    spans = np.ptp(templates, axis=1)
    for name, count in Counter(names).items():
        twins = [i for i in range(len(names)) if names[i] == name]
        if count == 2 and not name.endswith("level"):
            small, large = sorted(twins, key=lambda i: spans[i])
            names[small], names[large] = f"small {name}", f"large {name}"
        elif count > 1:  # letters, which cannot be taken for the templates' own numbers
            for rank, i in enumerate(twins):
                names[i] = f"{name} {ascii_uppercase[rank % 26] * (rank // 26 + 1)}"
    return names


def _shape(template: Floats, whole: float) -> str:
    span, time = np.ptp(template), np.linspace(0, 1, len(template))
    if span < LEVEL_SPAN * whole:
        return "level"
    ends = template[[0, -1]]
    peak, dip = template.max() - ends.max(), ends.min() - template.min()
    if max(peak, dip) > TURN_DEPTH * span:
        name, when = ("peak", template.argmax()) if peak > dip else ("dip", template.argmin())
    else:
        name, rising = ("rise", template) if ends[1] > ends[0] else ("fall", -template)
        low = rising.argmin()
        when = low + np.argmax(rising[low:] >= rising.min() + span / 2)
    return ("early " if time[when] < EARLY else "late " if time[when] > LATE else "") + name
