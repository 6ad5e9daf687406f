"""A stretch of sound as a waveform, a spectrogram and a pitch curve."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .._utils.types import Floats
from ..dsp.grid import runs_of
from ..dsp.pitch_units import FROM_HZ
from ..dsp.sound import BLOCK_SAMPLES, Analysis, Sound
from ..dsp.spectrogram import RATE, power_spectra
from ..dsp.track import PitchTrack
from .layout import label_axes
from .style import GREY, GRID, colour

# So many columns are finer than print, and bound the work and the file for any length.
MAX_COLUMNS, MAX_SPECTRA_PER_COLUMN, MAX_VECTOR_FRAMES = 2_000, 16, 12_000
# A Hann window of 8 ms shows the formants and each glottal pulse.
N_FFT, FINEST_STEP = 128, 0.001
DYNAMIC_RANGE_DB, PRE_EMPHASIS_HZ = 55, 300
CREAKY = 0.5
PITCH_LABELS = {"hz": "Pitch (Hz)", "semitone": "Semitones\nre 100 Hz", "erb": "Pitch (ERB)"}


def draw_waveform(ax: Axes, sound: Sound, offset: float, start: float, end: float) -> None:
    """``sound`` begins at ``offset``. Each column shows its lowest and its highest sample."""
    rate = sound.sample_rate
    first = min(round((start - offset) * rate), sound.n_samples - 1)
    stop = max(min(round((end - offset) * rate), sound.n_samples), first + 1)
    step = math.ceil((stop - first) / MAX_COLUMNS)
    low, high = np.full((2, math.ceil((stop - first) / step)), [[np.inf], [-np.inf]])

    def extremes(at: int, chunk: Floats) -> tuple[Any, Floats, Floats]:
        numbers = np.arange(max(at, first), min(at + len(chunk), stop))
        columns, firsts = np.unique((numbers - first) // step, return_index=True)
        seen = chunk[numbers - at]
        return columns, np.minimum.reduceat(seen, firsts), np.maximum.reduceat(seen, firsts)

    for columns, lows, highs in sound.analyse(Analysis(rate, BLOCK_SAMPLES, 0, extremes, list))[0]:
        low[columns], high[columns] = np.fmin(low[columns], lows), np.fmax(high[columns], highs)
    times = offset + (first + step * np.arange(len(low)) + (step - 1) / 2) / rate
    low, high = low / sound.full_scale, high / sound.full_scale
    ax.fill_between(times, low, high, color="black", linewidth=0.4)
    peak = 1.05 * max(-low.min(), high.max()) or 1
    ax.set(ylim=(-peak, peak), yticks=[])
    ax.spines[["left", "bottom"]].set_visible(False)


def draw_spectrogram(
    ax: Axes, sound: Sound, offset: float, start: float, end: float, max_hz: float
) -> None:
    n_spectra = math.ceil((end - start) / FINEST_STEP)
    n_columns = min(n_spectra, MAX_COLUMNS)
    each = min(math.ceil(n_spectra / n_columns), MAX_SPECTRA_PER_COLUMN)
    times = start + (end - start) * (np.arange(n_columns * each) + 0.5) / (n_columns * each)
    power = power_spectra(sound, times - offset, N_FFT).reshape(n_columns, each, -1).mean(axis=1)
    hz, top = np.fft.rfftfreq(N_FFT, 1 / RATE), min(max_hz, sound.sample_rate / 2)
    # Lifted by 6 dB an octave, the higher formants show as clearly as the first.
    levels = 10 * np.log10(power.T * (1 + (hz[:, None] / PRE_EMPHASIS_HZ) ** 2) + 1e-30)
    darkest = max(levels[hz <= top].max(), -200)
    ax.imshow(
        levels.clip(darkest - DYNAMIC_RANGE_DB, darkest),
        cmap="Greys",
        vmin=darkest - DYNAMIC_RANGE_DB,
        vmax=darkest,
        origin="lower",
        aspect="auto",
        interpolation="hanning",
        extent=(start, end, -hz[1] / 2000, (hz[-1] + hz[1] / 2) / 1000),
    )
    ax.set_ylim(0, top / 1000)
    ax.yaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    label_axes(ax, y="Frequency\n(kHz)")


def draw_pitch(
    ax: Axes, track: PitchTrack, start: float, end: float, unit: str, limits: Any
) -> int:
    """Return how many voiced frames lie outside the ``limits``."""
    seen = (track.times >= start - track.hop) & (track.times <= end + track.hop)
    times, values = track.times[seen], FROM_HZ[unit](track.f0[seen])
    is_many = len(times) > MAX_VECTOR_FRAMES
    # A dot for each frame, as a line would join an error to its neighbours and hide a lone frame.
    size = 1 if is_many else 2.2
    ax.plot(times, values, "o", color=colour(0), ms=size, mew=0, rasterized=is_many, label="pitch")
    voiced = values[np.isfinite(values)]
    edges = runs_of(track.creak[seen] > CREAKY).ravel()
    if limits is None:
        middle = FROM_HZ[unit](np.array([100.0, 200.0]))
        low, high = (voiced.min(), voiced.max()) if len(voiced) else middle
        # Some room, so that the jitter of a level tone does not fill the panel.
        margin = max(0.12 * (high - low), 0.08 * np.ptp(middle))
        for_legend = 1.5 * margin if len(edges) else 0
        limits = low - margin, high + margin + for_legend
    ax.set_ylim(*limits)
    ax.yaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    ax.grid(axis="y", color=GRID, linewidth=0.6)
    ax.set_axisbelow(True)
    label_axes(ax, y=PITCH_LABELS[unit])
    if len(edges):
        firsts, lasts = times[edges[::2]] - track.hop / 2, times[edges[1::2] - 1] + track.hop / 2
        look = {"facecolor": "none", "edgecolor": GREY, "hatch": "////", "linewidth": 0}
        shade(ax, firsts, lasts, label="creak", rasterized=is_many, **look)
    return int(((voiced < limits[0]) | (voiced > limits[1])).sum())


def shade(ax: Axes, starts: Any, ends: Any, **look: Any) -> None:
    """Mark stretches of time over the whole height."""
    spans = np.c_[starts, np.subtract(ends, starts)].tolist()
    limits = ax.get_ylim()
    ax.broken_barh(spans, (0, 1), transform=ax.get_xaxis_transform(), zorder=0.4, **look)
    ax.set_ylim(limits)
