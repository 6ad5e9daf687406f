"""Templates as tones, on the five levels of Chao (1930)."""

from typing import Any

import numpy as np
import pandas as pd

from .._utils.types import Ints
from ..editing.statuses import usable_rows
from ..metrics.model_parts import ContourModel, ModelOutput
from ..segments.speakers import speaker_names
from ..segments.table import PITCH
from .labelling import reference_finders, with_references
from .naming import chao_number, name_templates, to_levels


def describe_tones(
    model: Any, segments: pd.DataFrame, *, n_jobs: int | None = None
) -> pd.DataFrame:
    """Give each speaker's mean of each template on the five Chao levels, and its Chao number.

    A speaker's range runs from the lowest to the highest point of their means, and is cut into five
    equal levels in semitones. The number has the levels of the start, of a turn if there is one,
    and of the end: 55 is high and level, and 214 dips and rises. The first and last tenth of a
    contour show its consonants, and do not count.

    Parameters
    ----------
    model : Pipeline or search
        A fitted model whose contours are in semitones and keep their height, as they do with
        ``center="speaker"``.
    segments : DataFrame
        A segment table with a ``speaker`` column. A speaker who lacks their highest or lowest tone
        here gets too narrow a range.
    n_jobs : int, optional
        Recordings read at once; -1 for all cores. Follows ``joblib.parallel_config``.

    Returns
    -------
    DataFrame
        A row for each ``speaker`` and each ``template`` that they use. It has the template's
        ``name``, the ``count`` of its contours, and the Chao number as text in ``chao``. The
        columns ``point0``, ``point1`` and so on hold the mean contour in Chao levels. They run
        from 0.5 to 5.5, so that each rounds to its level, and may go a little beyond in the first
        and last tenth.

    See Also
    --------
    plotting.plot_tone_chart : Draw one speaker's tones.
    name_templates : Describe templates in words.

    References
    ----------
    Y. R. Chao (1930). A system of tone-letters. *Le Maître Phonétique*.

    Examples
    --------
    >>> import sklearn_prosody as sp
    >>> table = sp.datasets.make_contours("3 levels", n_speakers=1)
    >>> model = sp.make_template_pipeline(table, encoder="none").fit(table)
    >>> sorted(describe_tones(model, table)["chao"])
    ['11', '33', '55']
    """
    parts = ContourModel(model)
    table = with_references(parts.tracked(segments, n_jobs), reference_finders(parts))
    table = table[usable_rows(parts.sources, table)]
    found = parts.apply(table, is_tracked=True)
    return tones_of(found, found.labels, table)


def tones_of(found: ModelOutput, labels: Ints, table: pd.DataFrame) -> pd.DataFrame:
    step, points = found.parts.part(PITCH)
    if step.center == "contour" or step.unit != "semitone":
        raise ValueError(
            "Chao numbers need contours in semitones that keep their height. Fit the model with "
            "center='speaker'."
        )
    keys = [speaker_names(table)[found.usable], labels[found.usable]]
    members = pd.DataFrame(found.contours[found.usable, points]).groupby(keys)
    means = members.mean().add_prefix("point").rename_axis(["speaker", "template"])
    for _, own in means.groupby("speaker"):
        means.loc[own.index] = to_levels(own.to_numpy(), members.size()[own.index])
    tones = means.index.to_frame(index=False)
    tones["name"] = np.take(name_templates(found.parts.model), tones["template"])
    tones["count"] = members.size().to_numpy()
    tones["chao"] = [chao_number(levels) for levels in means.to_numpy()]
    return tones.join(means.reset_index(drop=True).round(3))
