"""Real speech for the voicing network, labelled by three trackers' votes on the clean sound."""

from functools import cache
from pathlib import Path

import numpy as np
import parselmouth
import pysptk
import real_speech
import soxr
from real_speech import kept, recordings_in
from scipy.ndimage import binary_erosion, minimum_filter1d
from swift_f0 import SwiftF0
from voicing_sounds import Random, between
from voicing_voices import PER_MS, PITCH, Clip

from sklearn_prosody.dsp.pitch.salience import RATE

FMIN, FMAX, HOP_MS, SMEAR_MS = 55, 700, 5, 4
# In dB, from a recording's pauses to its vowels. With less, the trackers miss weak voicing.
MIN_RANGE = 35


@cache
def _swift() -> SwiftF0:
    return SwiftF0(threads=1, spin=False)


def _votes(samples: np.ndarray) -> np.ndarray:
    """Each tracker's pitch in each millisecond, or 0."""
    rate = real_speech.RATE
    times = np.arange(len(samples) * 1000 // rate) / 1000
    praat = parselmouth.Sound(samples, rate).to_pitch_ac(HOP_MS / 1000, FMIN, pitch_ceiling=FMAX)
    rapt = pysptk.rapt(np.float32(samples * 32767), rate, rate * HOP_MS // 1000, FMIN, FMAX)
    swift = _swift().detect(samples, rate, FMIN, FMAX)
    tracks = (
        (praat.xs(), praat.selected_array["frequency"]),
        ((np.arange(len(rapt)) + 1) * HOP_MS / 1000, rapt),  # it gives the start of its window
        (swift.timestamps, swift.pitch_hz * (swift.confidence >= 0.5)),
    )
    return np.array([f0[((at[1:] + at[:-1]) / 2).searchsorted(times)] for at, f0 in tracks])


def _low_level(samples: np.ndarray) -> np.ndarray:
    """In dB for each millisecond, under 1,000 Hz, from the level of the vowels."""
    low = soxr.resample(samples, real_speech.RATE, 2000) ** 2
    levels = 10 * np.log10(np.convolve(low, np.hanning(50), "same")[::2] + 1e-12)
    return levels - np.quantile(levels, 0.9)


@kept
def votes_in(folder: Path) -> dict[int, np.ndarray]:
    """For the recordings that are clean enough, by their numbers."""
    sounds = enumerate(each.astype(float) for each in recordings_in(folder))
    clean = ((n, x) for n, x in sounds if np.quantile(_low_level(x), 0.1) < -MIN_RANGE)
    return {number: _votes(samples).astype(np.float16) for number, samples in clean}


def _label(samples: np.ndarray, votes: np.ndarray) -> Clip:
    n_votes, ordered = np.count_nonzero(votes, axis=0), np.sort(votes.astype(float), axis=0)
    pitch = np.where(n_votes > 1, ordered[1], ordered[2])
    n_agreeing = np.sum(np.abs(ordered - pitch) < 0.1 * pitch, axis=0)
    # Trackers also agree to leave out creak, so only a quiet or hissing gap is surely unvoiced.
    is_quiet = _low_level(samples.astype(float))[: len(pitch)] < -15
    is_known = np.where(n_votes, n_agreeing >= np.minimum(n_votes, 2), is_quiet)
    # They follow some creak too, but that lies far down in a speaker's range.
    height = pitch / np.median(pitch[n_agreeing == 3])
    is_modal = binary_erosion((n_agreeing == 3) & (height > 0.85), iterations=15)
    is_creaky = (n_votes > 1) & (height < 0.62)
    creak = np.select([is_creaky, is_modal | is_quiet & (n_votes == 0)], [1, 0], np.nan)
    # Their windows smear the ends of a voiced stretch.
    share = minimum_filter1d(n_votes / 3, 2 * SMEAR_MS + 1)
    truth = np.c_[np.where(is_known & ~is_creaky, pitch, np.nan), creak, 0 * pitch, share]
    return Clip(samples, truth.astype(np.float16))


def taught_speech(folder: Path) -> list[Clip]:
    """At 16 kHz. A recording is left out if the trackers agree on under a third of a second."""
    recordings, votes = recordings_in(folder), votes_in(folder)
    sure = (n for n, each in votes.items() if (np.ptp(each, 0) < 0.1 * each.min(0)).sum() > 300)
    return [_label(recordings[number], votes[number]) for number in sure]


def replayed(random: Random, taught: Clip, seconds: float) -> Clip:
    """A stretch of it. Played slower or faster, it is that of a larger or a smaller person."""
    voiced = np.flatnonzero(taught.truth[:, PITCH] > 0)
    usual = float(np.median(taught.truth[voiced, PITCH]))
    speed = between(random, max(0.7, 60 / usual), random.choice([1.2, 3], p=[0.93, 0.07]))
    first = max(random.choice(voiced) - round(500 * seconds * speed), 0)
    truth, per_ms = taught.truth[first:][: round(1000 * seconds * speed)], real_speech.RATE // 1000
    samples = taught.samples[first * per_ms :][: len(truth) * per_ms].astype(np.float32)
    samples = soxr.resample(samples, real_speech.RATE * speed, RATE)
    rows = (np.arange(len(samples) // PER_MS) * speed).astype(int).clip(max=len(truth) - 1)
    return Clip(samples[: len(rows) * PER_MS].astype(float), truth[rows] * [speed, 1, 1, 1])
