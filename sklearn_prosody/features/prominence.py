"""How prominent each word or syllable is, and how strong a boundary follows it."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import as_floats
from .._utils.types import Floats
from ..dsp.track import Track
from ..segments.spans import check_rows_inside
from ..segments.table import as_table, require_spans, warn_of_no_times
from ..segments.tracks import RowTracks, holds_tracks, row_tracks, with_pitch
from .prominence_cues import CUES, maxima, measure_cues, neighbours, voice_frames

# Each cue's weight, and its unit: beyond about that much, more of the cue counts for ever less.
WEIGHTS = {
    "prominence": {
        "length": (3.0, 2.0),
        "loudness_rise": (0.5, 0.3),
        "pitch_rise": (1.5, 1.0),
        "pitch_drop": (1.0, 1.0),
        "pitch_peak": (1.0, 1.0),
    },
    "boundary": {
        "pause": (2.5, 0.02),
        "final_lengthening": (3.0, 1.0),
        "length": (1.0, 1.0),
        "pitch_reset": (1.0, 0.5),
    },
}
# A word stands out less beside a stronger one: by this share of the strongest score nearby.
CONTRAST = 0.3
# With fewer of a recording's words than this, the table is a selection.
MIN_WORD_SHARE = 0.85


def score_prominence(table: Any) -> pd.DataFrame:
    """Score how much each word or syllable stands out, and how strong a boundary follows it.

    The scores are fixed sums of cues in the sound. Nothing is trained, and no text is read. Each
    row is judged beside its neighbours, so pass all the rows of a recording, and select afterwards.

    Parameters
    ----------
    table : DataFrame
        A segment table of words or of syllables, as from :func:`read_corpus` or
        :func:`find_syllables`. Pitch is tracked, with default settings, if it is not there yet.
        Each ``speaker`` of a recording is scored alone.

    Returns
    -------
    DataFrame
        With the table's index, and only numbers. A row is NaN if it has no times, or if nothing in
        its recording is voiced. The scores have no unit:

        - ``prominence``: below 1 for most plain words. Most words above 3 are accented.
        - ``boundary``: mostly below 3 inside a phrase, and above 7 before most pauses.

        The cues to prominence. The neighbours are the rows within 2 s, and pitch counts in full
        only where the voice is loud.

        - ``length``: the duration beside the neighbours', in doublings.
        - ``loudness_rise``: how far the amplitude rises within the row, where the loudest voice
          nearby has 1.
        - ``pitch_rise``: how far pitch rises within the row, in semitones.
        - ``pitch_drop``: how far it stands above the quarter second or so that follows.
        - ``pitch_peak``: how far it stands above both what precedes and what follows.

        The cues to a boundary at the row's end:

        - ``pause``: in seconds, up to 1. The recording's last row has 1.
        - ``final_lengthening``: the duration of the last vowel and what follows it, beside the
          neighbours', in doublings.
        - ``pitch_reset``: how much higher the speech after the end is than that before it, in
          semitones. It is 0 where it is lower, because a phrase may well end on a rise.
        - ``loudness_reset``: how much louder it is, in dB. The score leaves this cue out, and
          counts ``length`` again.

    See Also
    --------
    find_syllables : Rows to score, from the sound alone.

    References
    ----------
    Wightman, C. W., Shattuck-Hufnagel, S., Ostendorf, M. and Price, P. J. (1992). Segmental
    durations in the vicinity of prosodic phrase boundaries. *Journal of the Acoustical Society of
    America*, 91(3), 1707-1717.

    Examples
    --------
    Five words of one length, with a peak of pitch on the fourth:

    >>> from sklearn_prosody.datasets import make_vowel
    >>> sound = make_vowel([120] * 7 + [170] + [110] * 3, 1.5, random_state=0).samples, 16000
    >>> words = pd.DataFrame({"audio": [sound] * 5, "start": np.arange(5) * 0.3})
    >>> int(score_prominence(words.assign(end=words["start"] + 0.3))["prominence"].idxmax())
    3
    """
    table = as_table(table)
    require_spans(table, "score_prominence")  # before any recording is read
    warn_of_no_times(table)
    _warn_of_missing_words(table)
    return score_tracked(with_pitch(table))


def _warn_of_missing_words(table: pd.DataFrame) -> None:
    """Words are numbered in order, so a selection of them leaves holes in ``word_id``."""
    if not {"word_id", "recording"} <= set(table):
        return
    ids = pd.Series(as_floats(table["word_id"]))
    ids = ids.groupby(table["recording"].to_numpy())
    n_present, n_spanned = ids.nunique().sum(), (ids.max() - ids.min() + 1).sum()
    if n_present < MIN_WORD_SHARE * n_spanned:
        warnings.warn(
            f"To judge by word_id, {1 - n_present / n_spanned:.0%} of the words between these rows "
            "are missing. A row is scored beside its neighbours, so score the whole table first, "
            "and select rows afterwards.",
            stacklevel=3,
        )


def score_tracked(table: pd.DataFrame) -> pd.DataFrame:
    """The same, for a table that has its pitch."""
    tracks, (starts, ends) = row_tracks(table), require_spans(table, "score_prominence").T
    check_rows_inside(table, tracks, starts, ends)
    intensities, cues = _intensities(table, tracks), np.full((len(table), len(CUES)), np.nan)
    pauses = as_floats(table.get("pause_after", pd.Series(np.nan, table.index)))
    speakers = np.zeros(len(table), int)
    if "speaker" in table:
        speakers = pd.factorize(table["speaker"], use_na_sentinel=False)[0]
    voices = []
    for pitch, rows in tracks:
        rows = rows[~np.isnan(starts[rows])]
        rows = rows[np.lexsort((ends[rows], starts[rows]))]
        for speaker in set(speakers[rows].tolist()):
            own, others = rows[speakers[rows] == speaker], rows[speakers[rows] != speaker]
            spans = np.c_[starts[own], ends[own]], np.c_[starts[others], ends[others]]
            if frames := voice_frames(pitch, intensities[own[0]], *spans):
                # A row that is repeated, as by a join, is not its own neighbour.
                is_new = np.r_[True, np.diff(spans[0], axis=0).any(axis=1)]
                once = own[is_new]
                found = measure_cues(frames, starts[once], ends[once], pauses[once])
                cues[own] = found[is_new.cumsum() - 1]
                voices.append(own)
    columns = dict(zip(CUES, cues.T, strict=True))
    scores = {name: _weighted(columns, weights) for name, weights in WEIGHTS.items()}
    for own in voices:
        prominence = scores["prominence"]
        prominence[own] -= CONTRAST * maxima(prominence[own], *neighbours(starts[own]))
    for name in "loudness_rise", "loudness_reset":
        columns[name][pd.isna(intensities)] = np.nan
    return pd.DataFrame(scores | columns, index=table.index)


def _weighted(cues: dict[str, Floats], weights: dict[str, tuple[float, float]]) -> Floats:
    terms = [weight * np.arcsinh(cues[name] / unit) for name, (weight, unit) in weights.items()]
    return np.sum(terms, axis=0)


def _intensities(table: pd.DataFrame, tracks: RowTracks) -> np.ndarray:
    """Each row's track of intensity; None where there is neither one nor a recording."""
    cells = np.full(len(table), None)
    if not holds_tracks(table, "intensity"):
        for pitch, rows in tracks:
            if "intensity" in (measures := getattr(pitch, "measures", {})):
                cells[rows] = Track.on_grid(measures["intensity"], pitch.hop)
    if len(lacking := np.flatnonzero(pd.isna(cells))):
        if "audio" in table or holds_tracks(table, "intensity"):
            for track, rows in row_tracks(table.iloc[lacking], "intensity"):
                cells[lacking[rows]] = track
        else:
            warnings.warn(
                "The table has no 'audio', so the cues of loudness are NaN, and the scores rest on "
                "pitch and times alone. Add the recordings for better ones.",
                stacklevel=4,
            )
    return cells
