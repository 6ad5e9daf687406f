"""Plain names for templates."""

from collections import Counter
from string import ascii_uppercase
from typing import Any

import numpy as np

from .._utils.notices import plain_text
from .._utils.types import Floats
from ..dsp.sampling import without_ends
from ..metrics.model_parts import ContourModel

# A template is level if it spans less than this share of what all the templates span. Where they
# are in semitones, that span is kept within these limits.
LEVEL_SHARE, LEVEL_SEMITONES = 0.15, (0.75, 1.5)
# A turn counts if the pitch comes back by this share of the template's span.
TURN_DEPTH = 0.25
EARLY, LATE = 0.36, 0.63
# For two or three templates of one name, from the lowest or the smallest.
BY_HEIGHT = {
    ("low", 2): ("very ", ""),
    ("mid", 2): ("lower ", "upper "),
    ("mid", 3): ("lower ", "", "upper "),
    ("high", 2): ("", "very "),
}
BY_SIZE = {2: ("small ", "large "), 3: ("small ", "medium ", "large ")}


def name_templates(model: Any) -> list[str]:
    """Describe each template in a few words, such as "high level" or "late rise".

    The words are a help in reading, not a phonological analysis. Templates of
    :class:`SeededTemplates` have the names of their classes.

    Parameters
    ----------
    model : estimator
        A fitted clusterer, Pipeline or search. If it joins several contours, the words describe
        the pitch.

    Returns
    -------
    list of str
        A name for each template, in the order of their numbers. No two are the same.

    See Also
    --------
    get_templates : The templates themselves, as contours.
    describe_tones : Write templates as Chao numbers.

    Examples
    --------
    >>> import sklearn_prosody as sp
    >>> table = sp.datasets.make_contours("3 levels", n_speakers=1)
    >>> model = sp.make_template_pipeline(table, encoder="none").fit(table)
    >>> sorted(name_templates(model))
    ['high level', 'low level', 'mid level']
    """
    if hasattr(model, "template_names_"):  # corrections move a template, and leave its name
        return list(model.template_names_)
    parts = ContourModel(model)
    if parts.is_seeded:
        return [plain_text(name) for name in parts.last.classes_]
    step, points = parts.part()
    templates = parts.templates()[:, points]
    templates = templates[:, ~np.isnan(templates[0])]
    means, spans = templates.mean(axis=1), np.ptp(templates, axis=1)
    least = LEVEL_SHARE * (float(np.ptp(templates)) or 1.0)
    if getattr(step, "is_in_semitones", False):
        least = float(np.clip(least, *LEVEL_SEMITONES))
    has_heights = np.ptp(means) > least
    # A tone is level if its middle is, whatever the consonants do to its ends.
    moves = np.ptp(without_ends(templates), axis=1) if has_heights else spans
    names = [
        _shape(each) if move >= least else "level"
        for each, move in zip(templates, moves, strict=True)
    ]
    if has_heights:
        has_zero = getattr(step, "center", None) in ("speaker", "recording")
        heights = means - (0 if has_zero else (means.max() + means.min()) / 2)
        edge = min(np.ptp(means) / 6, 1.5 * least)
        words = np.select([heights > edge, heights < -edge], ["high", "low"], "mid")
        # One that sweeps through all the heights has none, unless that tells it from another.
        has_none = (moves > np.ptp(means)) & np.array([names.count(name) == 1 for name in names])
        names = [
            name if is_bare and name != "level" else f"{word} {name}"
            for word, name, is_bare in zip(words, names, has_none, strict=True)
        ]
    for name, count in Counter(names).items():
        twins = np.flatnonzero(np.array(names) == name)
        by_height = np.ptp(means[twins]) > np.ptp(spans[twins]) / 2
        values, prefixes = means, BY_HEIGHT.get((name.split()[0], count))
        if not by_height:
            values, prefixes = spans, None if name.endswith("level") else BY_SIZE.get(count)
        if prefixes:
            for prefix, i in zip(prefixes, twins[values[twins].argsort()], strict=True):
                names[i] = prefix + name
        elif count > 1:  # letters, which cannot be taken for the templates' own numbers
            for rank, i in enumerate(twins):
                names[i] = f"{name} {ascii_uppercase[rank % 26] * (rank // 26 + 1)}"
    return names


def _shape(template: Floats) -> str:
    span, time = np.ptp(template), np.linspace(0, 1, len(template))
    ends = template[[0, -1]]
    peak, dip = template.max() - ends.max(), ends.min() - template.min()
    if max(peak, dip) > TURN_DEPTH * span:
        name, when = ("peak", template.argmax()) if peak > dip else ("dip", template.argmin())
    else:
        name, rising = ("rise", template) if ends[1] > ends[0] else ("fall", -template)
        low = rising.argmin()
        when = low + np.argmax(rising[low:] >= rising.min() + span / 2)
    return ("early " if time[when] < EARLY else "late " if time[when] > LATE else "") + name
