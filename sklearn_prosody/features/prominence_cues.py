"""The cues to prominence and to boundaries, from one voice's pitch, intensity and times."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, median_filter, uniform_filter1d
from scipy.signal import find_peaks, lfilter, peak_widths

from .._utils.types import Floats, Ints, Mask
from ..dsp.grid import TIME_TOLERANCE, covered, runs_of
from ..dsp.track import Track
from ..dsp.track_at_times import bridged_semitones, voiced_at

CUES = (
    "length",
    "loudness_rise",
    "pitch_rise",
    "pitch_drop",
    "pitch_peak",
    "pause",
    "final_lengthening",
    "pitch_reset",
    "loudness_reset",
)
# In seconds: the frames' step; a pitch movement too quick to hear; about a syllable, over which
# pitch is compared with what came before and after; and how far away the neighbours reach.
HOP, SMOOTHING, CONTEXT, NEIGHBOURHOOD = 0.01, 0.02, 0.25, 2.0
# Added to each duration, so that an aligner's error in a very short one does not count for much.
TIMING_ERROR = 0.04
# A silence is a pause if no stop's closure is so long. Pauses beyond the longest are all alike.
MIN_SILENCE, MAX_PAUSE = 0.2, 1.0
# In dB. Levels count from the loudest voice nearby.
FLOOR, SILENCE, WEAKEST_VOWEL, UNVOICED_PENALTY = -50, -35, -18, 20
# A vowel is a peak of level with dips of so many dB beside it, and lasts within so many of it.
VOWEL_DIP, VOWEL_RANGE = 4, 8
# Where a context holds less voice than this, as at a recording's end, it is like the frame itself.
LEAST_CONTEXT = 0.05
# A rise of pitch across a voiceless consonant is heard, but less.
UNVOICED_RISE = 0.3


class VoiceFrames(NamedTuple):
    """One voice, every ``HOP`` seconds."""

    pitch: Floats  # semitones, with the gaps bridged
    level: Floats  # dB
    voiced: Mask


def voice_frames(
    pitch: Track, intensity: Track | None, own: Floats, others: Floats
) -> VoiceFrames | None:
    """The voice that speaks in the spans ``own``, and not in ``others``; None with no pitch."""
    times = np.arange(math.ceil(max(own.max(), pitch.times.max(initial=0)) / HOP) + 2) * HOP
    voiced = voiced_at(pitch, times)
    if len(others):
        voiced &= covered(times, own) | ~covered(times, others)
    if not voiced.any():
        return None
    steady = median_filter(bridged_semitones(pitch, times[voiced]), 3, mode="nearest")
    level = np.zeros(len(times))
    if intensity is not None:
        level = np.interp(times, intensity.times, np.fmax(intensity.values, -200))
        loud = np.where(voiced, level, level[voiced].max() + FLOOR)
        width = 2 * round(NEIGHBOURHOOD / HOP) + 1
        level -= uniform_filter1d(maximum_filter1d(loud, width), width // 4)
    return VoiceFrames(np.interp(times, times[voiced], steady), level.clip(FLOOR, 0), voiced)


def measure_cues(frames: VoiceFrames, starts: Floats, ends: Floats, pauses: Floats) -> Floats:
    """A row of ``CUES`` for each segment, in order of time. ``pauses`` is NaN where not known."""
    first = np.rint(starts / HOP).astype(int).clip(0, len(frames.level) - 2)
    stop = np.rint(ends / HOP).astype(int).clip(first + 1, len(frames.level) - 1)
    silent, silences = _silences(frames, stop)
    gaps = np.append(starts[1:] - ends[:-1], MAX_PAUSE)
    pauses = np.maximum(np.where(np.isnan(pauses), gaps, pauses), silences).clip(0, MAX_PAUSE)
    onset, offset = _last_vowels(frames, first, stop)
    spoken = ends - starts - HOP * _sums(silent, first, stop)
    rhyme, vowel = HOP * _sums(~silent, onset, stop), HOP * _sums(frames.voiced, onset, offset)
    length, rhyme, vowel = np.log2(np.array([spoken, rhyme, vowel]).clip(0) + TIMING_ERROR)
    low, high = neighbours(starts)
    length, lengthening = (
        x - _sums(x, low, high) / (high - low) for x in (length, (rhyme + vowel) / 2)
    )
    movements, resets = _movements(frames, first, stop)
    resets[:, -1] *= pauses[-1] < MAX_PAUSE  # nothing follows the recording's end
    return np.array([length, *movements, pauses, lengthening, *resets]).T


def _movements(frames: VoiceFrames, first: Ints, stop: Ints) -> tuple[Floats, Floats]:
    """The four cues of how loudness and pitch move within each segment, and the two resets."""
    amplitude = 10 ** (frames.level / 20)
    weights = amplitude * frames.voiced + 1e-4  # pitch is heard where the voice is loud
    blur = partial(gaussian_filter1d, sigma=SMOOTHING / HOP, mode="constant")
    heard = blur(weights)
    smooth = blur(frames.pitch * weights) / heard
    swell = _sums(np.gradient(heard).clip(0), first, stop)
    amplitude[~frames.voiced] *= UNVOICED_RISE
    rise = _sums(np.gradient(smooth).clip(0) * amplitude, first, stop)
    before, after = _contexts(frames.level, weights, frames.level)
    loudness_reset = after[stop] - before[stop]
    before, after = _contexts(frames.pitch, weights, smooth)
    drop = maxima((smooth - after) * heard, first, stop)
    peak = maxima((smooth - np.maximum(before, after)) * heard, first, stop)
    pitch_reset = (after[stop] - before[stop]).clip(0)
    return np.array([swell, rise, drop, peak]), np.array([pitch_reset, loudness_reset])


def neighbours(starts: Floats) -> Ints:
    """For rising ``starts``: the first of each one's neighbours, and the one after the last."""
    return starts.searchsorted(starts + np.array([[-1], [1]]) * (NEIGHBOURHOOD + TIME_TOLERANCE))


def maxima(values: Floats, first: Ints, stop: Ints) -> Floats:
    """The greatest value from each ``first`` up to its ``stop``."""
    return np.maximum.reduceat(np.append(values, 0), np.column_stack([first, stop]).ravel())[::2]


def _sums(values: np.ndarray, first: Ints, stop: Ints) -> Floats:
    totals = np.append(0, values.cumsum())
    return totals[stop] - totals[first]


def _contexts(curve: Floats, weights: Floats, own: Floats) -> Iterator[Floats]:
    """A curve's weighted mean before each frame, and then after it, fading with distance."""
    kept = math.exp(-HOP / CONTEXT)
    fade = partial(lfilter, [1 - kept], [1, -kept])
    for step in 1, -1:
        sums, totals = (fade(each[::step])[::step] for each in (curve * weights, weights))
        yield (sums + LEAST_CONTEXT * own) / (totals + LEAST_CONTEXT)


def _silences(frames: VoiceFrames, stop: Ints) -> tuple[Mask, Floats]:
    """The frames of long silences, and the seconds of those nearest to each segment's end.

    Some aligners, such as Whisper, leave no gap between words, and count a pause as part of one.
    """
    is_quiet = (frames.level < SILENCE) & ~frames.voiced
    runs = runs_of(is_quiet)
    runs = runs[runs[:, 1] - runs[:, 0] >= MIN_SILENCE / HOP]
    silent = covered(np.arange(len(is_quiet), dtype=float), runs.astype(float))
    (low, high), order = runs.T, stop.argsort(kind="stable")
    halfway = (stop[order][:-1] + stop[order][1:]) / 2
    nearest = order[halfway.searchsorted((low + high) / 2)]
    is_near = np.maximum(low - stop[nearest], stop[nearest] - high) <= MIN_SILENCE / HOP
    seconds = np.bincount(nearest, (high - low) * HOP * (is_near & (low > 0)), len(stop))
    return silent, seconds.astype(float)


def _last_vowels(frames: VoiceFrames, first: Ints, stop: Ints) -> tuple[Ints, Ints]:
    """Where each segment's last vowel begins and ends. With no peak, that is the whole segment."""
    level = gaussian_filter1d(frames.level - UNVOICED_PENALTY * ~frames.voiced, 1)
    peaks, found = find_peaks(level, WEAKEST_VOWEL, prominence=VOWEL_DIP, wlen=NEIGHBOURHOOD / HOP)
    depths = found["prominences"].clip(max=VOWEL_RANGE), found["left_bases"], found["right_bases"]
    if not len(peaks):
        return first, stop
    last = peaks.searchsorted(stop) - 1
    edges = np.rint(peak_widths(level, peaks, 1, depths)[2:]).astype(int)[:, last]
    onset, offset = np.where((last >= 0) & (peaks[last] >= first), edges, [first, stop])
    return onset.clip(first, stop), offset.clip(first, stop)
