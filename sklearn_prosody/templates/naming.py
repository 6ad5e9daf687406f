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
N_LEVELS = 5  # of Chao (1930)
# A template with less than this share of the usual number of members holds strays, and is no tone.
STRAY_SHARE = 0.1
# In levels. A tone that moves less is level, and a turn that is less deep is none.
MIN_MOVE = 0.5
# By a Chao number's length, and by whether it ends upwards.
SHAPES = {(2, True): "rise", (2, False): "fall", (3, True): "dip", (3, False): "peak"}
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
    if np.ptp(means) > least:
        labels = getattr(parts.last, "labels_", np.arange(len(templates)))
        counts = np.bincount(labels[labels >= 0], minlength=len(templates))
        names = _tone_names(to_levels(templates, counts))
    else:
        names = [_shape(each) if np.ptp(each) >= least else "level" for each in templates]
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


def shape_in(name: str) -> set[str]:
    return set(name.split()) & {"level", *SHAPES.values()}


def _tone_names(tones: Floats) -> list[str]:
    """Where height counts, a name puts the Chao number into words."""
    numbers = [list(map(int, chao_number(levels))) for levels in tones]
    shapes = [
        _timed(SHAPES[len(digits), digits[-1] > digits[-2]], levels) if np.ptp(digits) else "level"
        for digits, levels in zip(numbers, tones, strict=True)
    ]
    heights = np.array([np.mean(digits) for digits in numbers])
    words = np.select([heights >= 3.5, heights <= 2.5], ["high", "low"], "mid")
    # One that sweeps through the levels has no height, unless that tells it from another.
    return [
        shape if np.ptp(digits) >= 3 and shapes.count(shape) == 1 else f"{word} {shape}"
        for digits, shape, word in zip(numbers, shapes, words, strict=True)
    ]


def _shape(template: Floats) -> str:
    ends = template[[0, -1]]
    peak, dip = template.max() - ends.max(), ends.min() - template.min()
    if max(peak, dip) > TURN_DEPTH * np.ptp(template):
        return _timed("peak" if peak > dip else "dip", template)
    return _timed("rise" if ends[1] > ends[0] else "fall", template)


def _timed(shape: str, template: Floats) -> str:
    """With "early" or "late", going by its turn or by the middle of its movement."""
    rising = template if shape in ("rise", "dip") else -template
    when = rising.argmin()
    if shape in ("rise", "fall"):
        when += np.argmax(rising[when:] >= rising.min() + np.ptp(rising[when:]) / 2)
    time = when / (len(template) - 1)
    return ("early " if time < EARLY else "late " if time > LATE else "") + shape


def to_levels(tones: Floats, counts: Any) -> Floats:
    """Stretch one set of tones so that their middles fill the levels. Strays do not set them."""
    middles = without_ends(tones[np.asarray(counts) >= STRAY_SHARE * np.mean(counts)])
    return 0.5 + N_LEVELS * (tones - middles.min()) / (np.ptp(middles) or 1)


def chao_number(levels: Floats) -> str:
    [middle] = without_ends(levels[None])
    ends = middle[[0, -1]]
    peak, dip = middle.max() - ends.max(), ends.min() - middle.min()
    marks = [middle.mean()] * 2 if abs(ends[1] - ends[0]) < MIN_MOVE else list(ends)
    digits = _digits(marks)
    if max(peak, dip) >= MIN_MOVE:
        turned = _digits([ends[0], middle.max() if peak > dip else middle.min(), ends[1]])
        digits = turned if turned[1] not in (turned[0], turned[2]) else digits
    return digits


def _digits(levels: list[Any]) -> str:
    return "".join(str(int(np.clip(level + 0.5, 1, N_LEVELS))) for level in levels)
