"""How far the prosody of one rendition of a text lies from that of another."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._utils.checks import check_number
from .._utils.parallel import map_jobs
from .._utils.types import Floats
from ..dsp.measures import intensity_analysis
from ..dsp.sampling import nearest_values
from ..dsp.sound import Sound
from ..dsp.track import FROM_HZ, PitchTrack
from ..features.swipe_pitch import SwipePitch
from ..io.audio import is_one_recording
from ..segments.table import as_table, has_times, rows_with
from .alignment import HOP, align, envelope_analysis, speech_frames
from .pitched_recordings import Source, find_sources

COLUMNS = (
    "f0_rmse",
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
GROSS_SHARE, MAX_UNSURE_SHARE = 0.2, 0.25
# In dB under each recording's loudest frame. How silent a silence is, is no matter of prosody.
INTENSITY_RANGE = 40


def compare_prosody(
    reference: Any, other: Any, *, min_strength: float = 0.9, pitch: SwipePitch | None = None
) -> pd.DataFrame:
    """Measure how far a recording's pitch, loudness and timing lie from those of a reference.

    The two must say the same words. They are aligned in time by their spectral envelopes, in
    which no pitch shows, so the alignment cannot hide an error of pitch.

    Parameters
    ----------
    reference, other : recording, or list or table of recordings
        A recording is a path, a ``(samples, sample_rate)`` pair, or whatever else the ``audio``
        column takes. Two lists are paired in order. One recording is paired with each of a list.
    min_strength : float, default=0.9
        In creak and in weak voice, a difference of pitch is mostly the tracker's own. So a frame
        is left out of the first four columns if, in either recording, the probability that it is
        voiced and not creaky is below this. At most a quarter of the frames are left out. With 0,
        every frame that is voiced in both counts.
    pitch : SwipePitch, optional
        How to track pitch, and ``n_jobs``. If None, tracks in a table are used as they are.

    Returns
    -------
    DataFrame
        A row for each pair. Differences are ``other`` less ``reference``, over the reference's
        frames. What cannot be measured is NaN, such as pitch where no frame is voiced in both.

        - ``f0_rmse``: in semitones, over the frames that are voiced in both.
        - ``f0_correlation``: Pearson's, of those semitones.
        - ``f0_shift``: the median difference, in semitones.
        - ``contour_error``: the RMSE that is left without that shift, as between two voices.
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
    pitch = pitch or SwipePitch()
    pairs, progress = list(zip(ours, theirs, strict=True)), "Comparing" if pitch.verbose else None
    rows = list(map_jobs(partial(_compare, min_strength), pairs, pitch.n_jobs, progress))
    return pd.DataFrame(rows, index, list(COLUMNS), dtype=float)


def _sources(given: Any, pitch: SwipePitch | None) -> tuple[list[Source], pd.Index | None]:
    """The recording of each row, and their index; that is None for a single recording."""
    is_samples = getattr(given, "ndim", 0) and not hasattr(given, "columns")
    is_one = is_one_recording(given) or (is_samples and _holds_numbers(given))
    table = as_table([given] if is_one else given)
    if has_times(table) and not rows_with(table, "origin", "file").all():
        raise ValueError(
            "compare_prosody compares whole recordings, and this is a table of segments. Pass a "
            'list of recordings, or read_corpus(..., unit="file").'
        )
    sources, by_row = find_sources(table, pitch), np.empty(len(table), object)
    for source, rows in zip(sources.each, sources.rows, strict=True):
        by_row[rows] = source
    return by_row.tolist(), None if is_one else table.index


def _holds_numbers(array: Any) -> bool:
    return getattr(array.dtype, "kind", "f") in "iuf" and not isinstance(array, pd.Series)


class _Rendition(NamedTuple):
    pitch: PitchTrack
    envelopes: Floats
    level: Floats  # dB, on the envelopes' frames


def _listen(source: Source, sound: Sound, lowest_rate: float) -> _Rendition:
    analyses = envelope_analysis(sound, lowest_rate), intensity_analysis(sound, HOP)
    track, (envelopes, level) = source.listen(sound, *analyses)
    return _Rendition(track, envelopes[: len(level)], level.astype(float))


def _compare(min_strength: float, pair: tuple[Source, Source]) -> dict[str, float]:
    sounds = [source.open() for source in pair]
    rate = min(sound.sample_rate for sound in sounds)
    ours, theirs = (_listen(*each, rate) for each in zip(pair, sounds, strict=True))
    if np.isnan(ours.level).all() or np.isnan(theirs.level).all():  # silence aligns with nothing
        return {}
    places, distances = align(ours.envelopes, theirs.envelopes)
    speech = np.flatnonzero(speech_frames(ours.envelopes))
    times = np.arange(2 * speech[0], 2 * speech[-1] + 1) / 2
    their_times = np.interp(times, np.arange(len(places)), places)
    return {
        **_pitch_errors(
            _at(ours.pitch, times * HOP), _at(theirs.pitch, their_times * HOP), min_strength
        ),
        **_intensity_errors(ours.level, theirs.level, speech, places[speech]),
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
    ratios = 2 ** ((theirs - ours)[both] / 12)
    sure = both & (strength >= min(min_strength, np.quantile(strength[both], MAX_UNSURE_SHARE)))
    ours, theirs = ours[sure], theirs[sure]
    differences, shift = theirs - ours, np.median(theirs - ours)
    is_flat = np.ptp(ours) == 0 or np.ptp(theirs) == 0
    return errors | {
        "f0_rmse": _rms(differences),
        "f0_correlation": math.nan if is_flat else np.corrcoef(ours, theirs)[0, 1],
        "f0_shift": shift,
        "contour_error": _rms(differences - shift),
        "gross_pitch_error": np.mean(np.abs(ratios - 1) > GROSS_SHARE),
    }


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
