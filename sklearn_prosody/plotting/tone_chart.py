"""One speaker's tones on the five levels of Chao."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .._utils.wording import listing, plain_text
from .layout import (
    axes_or_new,
)
from .lettering import literal
from .shown_names import renamed
from .style import GREY, GRID, colour
from .template_curves import draw_template


def plot_tone_chart(tones: pd.DataFrame, speaker: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw one speaker's tones on the five Chao levels, each with its number.

    Parameters
    ----------
    tones : DataFrame
        The result of :func:`describe_tones`.
    speaker : str, optional
        Whose tones to draw. If None, the first speaker's.
    ax : matplotlib Axes, optional
        Where to draw. If None, a new figure is made.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on. Time runs from 0 to 1, and the y axis is in Chao levels, from 1
        (low) to 5 (high).

    See Also
    --------
    sklearn_prosody.describe_tones : Each speaker's tones, as numbers.

    References
    ----------
    Chao, Y. R. (1930). A system of tone-letters. *Le Maître Phonétique*, 45, 24-27.

    Examples
    --------
    >>> import sklearn_prosody as sp
    >>> rows = sp.SwipePitch().transform(sp.datasets.make_corpus(1, 4))
    >>> model = sp.make_template_pipeline(rows, k=4, center="speaker", encoder="none").fit(rows)
    >>> plot_tone_chart(sp.describe_tones(model, rows)).get_title()
    's01'
    """
    speaker = tones["speaker"].iloc[0] if speaker is None else plain_text(speaker)
    if not len(own := tones[tones["speaker"] == speaker]):
        raise ValueError(
            f"There is no speaker {speaker!r}, only {listing(tones['speaker'].unique())}."
        )
    ax, levels = axes_or_new(ax, (3.4, 3.2)), own.filter(regex=r"^point\d+$").to_numpy()
    # The numbers stand at the tones' ends, moved apart where those meet.
    order = levels[:, -1].argsort()
    places, room = levels[order, -1].clip(0.3, 5.7), 0.5 * np.arange(len(own))
    places = (np.maximum.accumulate(places - room) + room)[order.argsort()]
    for template, chao, tone, place in zip(
        own["template"], own["chao"], levels, places, strict=True
    ):
        draw_template(ax, tone, None, template, 1.5)
        # A number may have been moved, and without colour only this line says whose it is.
        ax.plot([1, 1.09], [tone[-1], place], color=GREY, linewidth=0.5)
        ax.text(1.1, place, chao, color=colour(template), va="center", size="small")
    limits = min(0, levels.min() - 0.1), max(6, levels.max() + 0.1, places.max() + 0.3)
    ax.set(xlim=(0, 1.36), ylim=limits, xticks=[], yticks=range(1, 6))
    ax.spines["bottom"].set_bounds(0, 1)
    ax.hlines(range(1, 6), 0, 1, color=GRID, linewidth=0.8, zorder=0)
    literal(ax.set_title(renamed(speaker), fontsize="medium"))
    return ax
