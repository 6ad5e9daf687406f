"""Syllables from the sound alone: a small network over the levels of 26 bands marks them.

``tools/train_syllables.py`` trains it on synthetic speech alone.
"""

import numpy as np
from scipy.ndimage import correlate1d, maximum_filter1d, uniform_filter1d
from scipy.special import expit

from .._utils.compiling import compiled
from .._utils.types import Floats, Ints
from .grid import frame_count
from .network import load_network
from .sound import Analysis
from .spectra import bin_magnitudes, hann
from .track import PitchTrack

RATE, WINDOW, HOP, CHUNK_SECONDS = 16_000, 400, 0.01, 20
# Hz, evenly spaced in mels. Each band is a triangle over three of them.
BAND_CORNERS = np.geomspace(700 + 60, 700 + 7600, 28) - 700
# The network hears this many dB below the loudest band within this many frames either way.
DYNAMIC_RANGE, LOUDEST_REACH, DB_PER_INPUT = 60, 75, 30
# Hiss does not set the scale, so that a telephone's lack of it changes little else.
_VOICE_BANDS = BAND_CORNERS[2:] < 3600
_LOUDNESS_WEIGHTS = (_VOICE_BANDS & (BAND_CORNERS[1:-1] > 200)).astype(np.float32)[:, None]
_LOUDNESS_WEIGHTS *= DB_PER_INPUT / _LOUDNESS_WEIGHTS.sum()
_SMOOTHING = np.array([1, 8, 28, 56, 70, 56, 28, 8, 1]) / 256

# The network's outputs, as log odds: the frame is the heart of a vowel; it is the start of a
# syllable; it is any part of a syllable.
NUCLEUS, START, INSIDE = range(3)
# The seconds under the curve of probability that the network is taught for one start.
START_AREA = 1.5 * HOP * np.sqrt(2 * np.pi)
# Seconds from the nearest voiced frame. Beyond the first, a nucleus loses some log odds; beyond
# the second, there is no speech.
UNVOICED_BEYOND, UNVOICED_PENALTY, SILENT_BEYOND = 0.012, 2.5, 0.5
# Nuclei are loud and starts are quiet: what a dB adds to the one's probability, or takes from the
# other's.
NUCLEUS_PER_DB, START_PER_DB = 0.02, 0.025
# At the usual tempo, in syllables a second, the probability must swing this much between two
# nuclei. It must swing e times as much for each step slower.
USUAL_TEMPO, MIN_SWING, TEMPO_STEP, TEMPO_FRAMES = 4, 0.08, 1.6, 151
# A peak this probable is a nucleus at any tempo.
SURE_NUCLEUS = 0.1
# Frames. A shorter silence is taken for the closure of a consonant.
MIN_PAUSE = 10
# How probable speech must be at a pause. Echoes draw out its end, so more is asked there.
SPEECH_BEGINS, SPEECH_GOES_ON = 0.45, 0.85


def band_level_analysis() -> Analysis:
    """The level of each band in each frame, in dB, for :func:`detect_syllables`."""

    def levels_in(start: int, chunk: Floats) -> Floats:
        count = frame_count((len(chunk) - 2 * WINDOW) / RATE, HOP)
        spectra = bin_magnitudes(chunk, hann(WINDOW), WINDOW, round(HOP * RATE), count)
        return 10 * np.log10(np.square(spectra, out=spectra) @ _BAND_SHAPES + 1e-30)

    return Analysis(RATE, CHUNK_SECONDS * RATE, WINDOW, levels_in, np.concatenate)


_BAND_SHAPES = np.column_stack(
    [
        np.interp(np.fft.rfftfreq(WINDOW, 1 / RATE), corners, [0, 1, 0])
        for corners in np.lib.stride_tricks.sliding_window_view(BAND_CORNERS, 3)
    ]
).astype(np.float32)


def syllable_inputs(levels: Floats) -> Floats:
    """The network's input for each frame, which gain does not change. Silence is all zeros."""
    loudest = maximum_filter1d(levels[:, _VOICE_BANDS].max(axis=1), 2 * LOUDEST_REACH + 1)
    floor = loudest.clip(-200)[:, None] - DYNAMIC_RANGE
    inputs = levels - floor
    inputs /= DB_PER_INPUT
    return inputs.clip(0, 2.5, out=inputs).astype(np.float32, copy=False)


def detect_syllables(band_levels: Floats, track: PitchTrack, duration: float) -> Floats:
    """Return the start, end and nucleus of each syllable, in seconds."""
    inputs = syllable_inputs(band_levels)
    logits = load_network(__package__, "nuclei.npz").run(inputs)
    # The network hears no pitch, and may take a knock, a breath or hum for a vowel.
    voice = np.concatenate([[-np.inf], track.times[track.f0 > 0], [np.inf]])
    times = np.arange(len(inputs)) * HOP
    after = voice.searchsorted(times)
    from_voice = np.minimum(voice[after] - times, times - voice[after - 1])
    logits[from_voice > UNVOICED_BEYOND, NUCLEUS] -= UNVOICED_PENALTY
    logits[from_voice > SILENT_BEYOND] = -np.inf
    curves = np.concatenate([expit(logits), inputs @ _LOUDNESS_WEIGHTS], axis=1)
    nucleus, start, inside, loudness = correlate1d(curves.T, _SMOOTHING)
    # Where syllables come fast, they are less distinct, and less evidence must do.
    tempo = uniform_filter1d(start, TEMPO_FRAMES, mode="constant") / START_AREA
    needed = MIN_SWING * np.exp((USUAL_TEMPO - tempo) / TEMPO_STEP)
    nuclei = _peaks(nucleus - start + NUCLEUS_PER_DB * loudness, needed)
    nuclei = nuclei[nucleus[nuclei] > np.minimum(needed[nuclei], SURE_NUCLEUS)]
    start_score = correlate1d(start - START_PER_DB * loudness, _SMOOTHING)
    frames = _edges(nuclei, start_score, np.maximum(inside, from_voice < HOP / 2))
    return np.minimum(frames / round(1 / HOP), duration)


@compiled
def _peaks(curve: Floats, swing: Floats) -> Ints:
    """The frames of the peaks that have a dip of at least ``swing`` between them."""
    peaks, count = np.empty(len(curve), np.int64), 0
    extreme, is_rising = 0, True
    for frame in range(len(curve)):
        change = curve[frame] - curve[extreme] if is_rising else curve[extreme] - curve[frame]
        if change > 0:
            extreme = frame
        elif change < -swing[frame]:
            peaks[count], count = extreme, count + is_rising
            extreme, is_rising = frame, not is_rising
    peaks[count] = extreme
    return peaks[: count + is_rising]


@compiled
def _edges(nuclei: Ints, start_score: Floats, speech: Floats) -> Ints:
    """A syllable reaches to a pause or, if there is none, to the best start between two nuclei."""
    frames = np.empty((len(nuclei), 3), np.int64)
    for i in range(len(nuclei)):
        nucleus, before = nuclei[i], nuclei[i - 1] if i else -1
        after = nuclei[i + 1] if i + 1 < len(nuclei) else len(speech)
        start = _reach(nucleus, before, speech, SPEECH_BEGINS)
        if i and start - frames[i - 1, 1] < MIN_PAUSE:
            start = before + 1
            for frame in range(start, nucleus):
                if start_score[frame] > start_score[start]:
                    start = frame
            frames[i - 1, 1] = start
        frames[i, 0], frames[i, 2] = start, nucleus
        frames[i, 1] = _reach(nucleus, after, speech, SPEECH_GOES_ON) + 1
    return frames


@compiled
def _reach(frame: int, stop: int, speech: Floats, least: float) -> int:
    """The last frame of speech on the way to ``stop`` before there is a pause."""
    step = 1 if stop > frame else -1
    for ahead in range(frame + step, stop, step):
        if abs(ahead - frame) > MIN_PAUSE:
            break
        if speech[ahead] > least:
            frame = ahead
    return frame
