"""How far the prosody of one rendition of a text lies from that of another."""

import math
import os
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from .._utils.checks import check_number
from .._utils.notices import counted, listing, notify
from .._utils.types import Floats
from ..corpus.read import read_corpus
from ..dsp.measures import has_full_scale, intensity_analysis
from ..dsp.track import FROM_HZ, PitchTrack, nearest_values
from ..io.audio.opening import is_one_recording
from ..segments.recording import Recording, map_recordings
from ..segments.table import as_table, has_times, rows_with
from ..transformers.pitch import SwipePitch, pitched_recordings, reading_options
from .alignment import HOP, align, envelope_analysis

COLUMNS = (
    "f0_rmse",
    "f0_rmse_raw",
    "f0_correlation",
    "f0_shift",
    "contour_error",
    "gross_pitch_error",
    "voicing_error",
    "intensity_error",
    "intensity_shift",
    "timing_error",
    "rhythm_error",
    "duration_ratio",
    "spectral_distance",
)
GROSS_SHARE = 0.2
# Seconds of voice on each side of an unsure frame, over which its difference of pitch is a median.
UNSURE_REACH = 0.1
# Below this in both recordings, a frame is more likely creak than voice, and has no pitch to match.
CREAK_STRENGTH = 0.5
# In dB under each recording's loudest frame. How silent a silence is, is no matter of prosody.
INTENSITY_RANGE = 40


def compare_prosody(
    reference: Any,
    other: Any,
    *,
    min_strength: float = 0.9,
    pitch: SwipePitch | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Measure how far a recording's pitch, loudness and timing lie from those of a reference.

    The two must say the same words. They are aligned in time by their spectral envelopes, in
    which no pitch shows, so the alignment cannot hide an error of pitch.

    Parameters
    ----------
    reference, other : recording, folder, or list or table of recordings
        A recording is a path, a ``(samples, sample_rate)`` pair, or whatever else the ``audio``
        column takes. Two lists are paired in order. One recording is paired with each of a list.
        In two folders, the recordings are paired by name.
    min_strength : float, default=0.9
        A frame is unsure if, in either recording, the probability that it is voiced and not creaky
        is below this. A brief difference of pitch there is mostly the tracker's own error. So such
        a frame counts with the median difference over the 0.2 s of voice around it. Where that
        probability is under a half in both recordings, there is no pitch to match, and the frame is
        left out. With 0, every frame counts as it was tracked.
    pitch : SwipePitch, optional
        How to track pitch. If None, tracks in a table are used as they are.
    n_jobs : int, optional
        Recordings read at once; -1 for all cores. Follows ``joblib.parallel_config``.

    Returns
    -------
    DataFrame
        A row for each pair. For folders, the index holds the recordings' names. Differences are
        ``other`` less ``reference``, over the reference's frames. What cannot be measured is NaN.
        If that is so of the pitch, because no frame is voiced in both, you get a warning.

        - ``f0_rmse``: in semitones, over the frames that are voiced in both; see ``min_strength``.
        - ``f0_rmse_raw``: the same, with every such frame as it was tracked. Most other tools
          report this.
        - ``f0_correlation``: Pearson's, of the semitones as they were tracked.
        - ``f0_shift``: the median difference in semitones, of the sure frames or the surer half.
        - ``contour_error``: ``f0_rmse`` without that shift, as between two voices.
        - ``gross_pitch_error``: of all frames voiced in both, the share that are over 20% off.
        - ``voicing_error``: the share of frames that are voiced in only one, from the first
          speech to the last.
        - ``intensity_shift``: the median difference of level during speech, in dB.
        - ``intensity_error``: the RMSE of level that is left without that shift, in dB.
        - ``timing_error``: the RMS of how early or late each moment of speech comes, in seconds.
          A delay of the whole recording does not count.
        - ``rhythm_error``: the same, where an even change of tempo does not count either.
        - ``duration_ratio``: how many times as long the speech lasts.
        - ``spectral_distance``: the mean distance of the aligned envelopes, in dB. A pair that
          stands out here may not say the same words, and its other figures then mean little.

    See Also
    --------
    resynthesize : Give a recording another pitch.

    References
    ----------
    Sakoe, H. and Chiba, S. (1978). Dynamic programming algorithm optimization for spoken word
    recognition. *IEEE Transactions on Acoustics, Speech, and Signal Processing*, 26(1), 43-49.

    Examples
    --------
    >>> from sklearn_prosody.datasets import Voice, make_utterance
    >>> low = make_utterance(Voice(f0=100), random_state=0)
    >>> high = make_utterance(Voice(f0=119), tempo=0.8, random_state=0)
    >>> found = compare_prosody((low.samples, 16000), (high.samples, 16000))
    >>> found[["f0_shift", "duration_ratio"]].round({"f0_shift": 0, "duration_ratio": 2})
       f0_shift  duration_ratio
    0       3.0            1.25
    """
    check_number("min_strength", min_strength, 0, 1)
    if _is_folder(reference) or _is_folder(other):
        reference, other = _paired_by_name(reference, other)
    (ours, index), (theirs, other_index) = (_sources(x, pitch) for x in (reference, other))
    if index is None:
        ours, index = ours * len(theirs), other_index
    elif other_index is None:
        theirs = theirs * len(ours)
    if len(ours) != len(theirs):
        raise ValueError(
            f"reference has {len(ours)} recordings, and other has {len(theirs)}. They are paired "
            "in order, so give as many of each, or one recording that is not in a list."
        )
    options = reading_options(pitch, n_jobs, "Comparing")
    rows = map_recordings(partial(_compare, min_strength), ours, theirs, **options)
    found = pd.DataFrame(rows, index, list(COLUMNS), dtype=float)
    if lacking := found.index[found["f0_rmse"].isna()].tolist():
        notify(
            f"The errors of pitch are NaN in {counted(len(lacking), 'row')}, because no frame is "
            f"voiced in both recordings: {listing(lacking, 3)}. A mean leaves such rows out, so "
            "listen to them."
        )
    return found


def _is_folder(given: Any) -> bool:
    return isinstance(given, str | os.PathLike) and Path(given).is_dir()


def _paired_by_name(*folders: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    if not all(map(_is_folder, folders)):
        raise ValueError(
            "Only one of reference and other is a folder. Give two folders, two recordings, or "
            "two lists of recordings."
        )
    ours, theirs = (
        read_corpus(folder, unit="file").drop_duplicates("recording").set_index("recording")
        for folder in folders
    )
    if alone := ours.index.symmetric_difference(theirs.index).tolist():
        raise ValueError(
            f"Recordings are paired by name, and only one of the folders has {listing(alone, 3)}. "
            "Give both folders the same names, or pass two lists."
        )
    return ours, theirs.loc[ours.index]


def _sources(given: Any, pitch: SwipePitch | None) -> tuple[list[Recording], pd.Index | None]:
    """The recording of each row, and their index; that is None for a single recording."""
    is_samples = getattr(given, "ndim", 0) and not hasattr(given, "columns")
    is_one = is_one_recording(given) or (is_samples and _holds_numbers(given))
    table = as_table([given] if is_one else given)
    if has_times(table) and not rows_with(table, "origin", "file").all():
        raise ValueError(
            "compare_prosody compares whole recordings, and this is a table of segments. Pass a "
            'list of recordings, or read_corpus(..., unit="file").'
        )
    by_row = np.empty(len(table), object)
    for recording in pitched_recordings(table, pitch):
        by_row[recording.rows] = recording
    return by_row.tolist(), None if is_one else table.index


def _holds_numbers(array: Any) -> bool:
    return getattr(array.dtype, "kind", "f") in "iuf" and not isinstance(array, pd.Series)


class _Rendition(NamedTuple):
    pitch: PitchTrack
    envelopes: Floats
    level: Floats  # dB, on the envelopes' frames


def _listen(recording: Recording, lowest_rate: float) -> _Rendition:
    sound = recording.sound
    analyses = envelope_analysis(sound, lowest_rate), intensity_analysis(sound, HOP)
    track, (envelopes, level) = recording.listen(*analyses)
    return _Rendition(track, envelopes[: len(level)], level.astype(float))


def _compare(min_strength: float, *pair: Recording) -> dict[str, float]:
    rate = min(recording.sound.sample_rate for recording in pair)
    ours, theirs = (_listen(recording, rate) for recording in pair)
    if np.isnan(ours.level).all() or np.isnan(theirs.level).all():  # silence aligns with nothing
        return {}
    speech, places, distances = align(ours.envelopes, theirs.envelopes)
    times = np.arange(2 * speech[0], 2 * speech[-1] + 1) / 2
    their_times = np.interp(times, np.arange(len(places)), places)
    levels = zip((ours.level, theirs.level), (each.name for each in pair), strict=True)
    unknown = {} if all(starmap(has_full_scale, levels)) else {"intensity_shift": np.nan}
    return {
        **_pitch_errors(
            _at(ours.pitch, times * HOP), _at(theirs.pitch, their_times * HOP), min_strength
        ),
        **_intensity_errors(ours.level, theirs.level, speech, places[speech]),
        **unknown,
        **_timing_errors(speech, places[speech]),
        "spectral_distance": distances[speech].mean(),
    }


def _at(track: PitchTrack, times: Floats) -> Floats:
    """The nearest frames' semitones, and how sure those are; NaN where the track has no frame."""
    sureness = np.nan_to_num(track.strength, nan=1) * (1 - np.nan_to_num(track.creak))
    f0, strength = nearest_values(track, times, track.f0, sureness)
    return np.array([FROM_HZ["semitone"](f0), strength])


def _pitch_errors(first: Floats, second: Floats, min_strength: float) -> dict[str, Any]:
    ours, theirs, strength = first[0], second[0], np.minimum(first[1], second[1])
    errors = {"voicing_error": np.mean(np.isnan(ours) != np.isnan(theirs))}
    if not (both := ~np.isnan(ours + theirs)).any():
        return errors
    ours, theirs, strength = ours[both], theirs[both], strength[both]
    raw = theirs - ours
    differences = _steadied(raw, strength < min_strength)
    has_pitch = np.maximum(first[1], second[1])[both] >= min(min_strength, CREAK_STRENGTH)
    differences = differences[has_pitch] if has_pitch.any() else differences
    shift = np.median(raw[strength >= min(min_strength, np.median(strength))])
    is_flat = np.ptp(ours) == 0 or np.ptp(theirs) == 0
    return errors | {
        "f0_rmse": _rms(differences),
        "f0_rmse_raw": _rms(raw),
        "f0_correlation": math.nan if is_flat else np.corrcoef(ours, theirs)[0, 1],
        "f0_shift": shift,
        "contour_error": _rms(differences - shift),
        "gross_pitch_error": np.mean(np.abs(2 ** (raw / 12) - 1) > GROSS_SHARE),
    }


def _steadied(differences: Floats, is_unsure: np.ndarray) -> Floats:
    """Leaving unsure frames out would also hide a difference that lasts, as in a creaky ending."""
    reach = round(UNSURE_REACH / (HOP / 2))
    around = sliding_window_view(np.pad(differences, reach, "symmetric"), 2 * reach + 1)
    steady = differences.copy()
    steady[is_unsure] = np.median(around[is_unsure], axis=1)
    return steady


def _intensity_errors(
    ours: Floats, theirs: Floats, speech: np.ndarray, places: Floats
) -> dict[str, float]:
    ours, theirs = (np.fmax(each, np.nanmax(each) - INTENSITY_RANGE) for each in (ours, theirs))
    differences = np.interp(places, np.arange(len(theirs)), theirs) - ours[speech]
    shift = np.median(differences)
    return {"intensity_shift": shift, "intensity_error": _rms(differences - shift)}


def _timing_errors(speech: np.ndarray, places: Floats) -> dict[str, float]:
    if len(speech) < 2:
        return {}
    times, delays = speech - speech.mean(), places - speech - np.mean(places - speech)
    return {
        "timing_error": HOP * _rms(delays),
        "rhythm_error": HOP * _rms(delays - times * (delays @ times) / (times @ times)),
        "duration_ratio": (places[-1] - places[0]) / (speech[-1] - speech[0]),
    }


def _rms(values: Floats) -> float:
    return math.sqrt(np.mean(values**2))
