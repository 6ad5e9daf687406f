"""Contours with known truth: continua that tempt a clusterer, and tone systems that elude one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from .._utils.checks import check_integer, check_option
from .._utils.types import Floats, Ints, Seed
from ..dsp.track import PitchTrack

DURATION, N_FRAMES = 0.3, 30
_TIME = np.linspace(-1, 1, N_FRAMES)
# Rows of level, slope and curvature, times these, are contours in semitones.
_TERMS = np.polynomial.legendre.legvander(_TIME, 2).T
_CLOUD, _TONE_SPREAD, _FRAME_NOISE = (2.0, 1.5, 0.7), (0.5, 0.35, 0.2), 0.15


class _Draw(NamedTuple):
    """The random parts that the kinds are made of, with a row for each contour."""

    random: np.random.RandomState
    speakers: Ints

    def even(self, low: float, high: float) -> Floats:
        return self.random.uniform(low, high, (len(self.speakers), 1))

    def cloud(self, spreads: tuple[float, float, float] = _CLOUD) -> Floats:
        return self.random.normal(0, spreads, (len(self.speakers), 3)) @ _TERMS

    def octave_down(self, share: float, after: float = -np.inf) -> Floats:
        return -12.0 * ((self.even(0, 1) < share) & (after < _TIME))


def _peak(time: Floats, width: float) -> Floats:
    return 6 * np.exp(-(((_TIME - time) / width) ** 2))


def _heavy_tails(draw: _Draw) -> Floats:
    scales = np.sqrt(3 / draw.random.chisquare(3, (len(draw.speakers), 1)))
    return draw.cloud() * scales.clip(max=4)


def _every_phase(draw: _Draw) -> Floats:
    return 3 * np.sin(np.pi * _TIME + draw.even(0, 2 * np.pi)) + draw.cloud() / 4


_CONTINUA: dict[str, Callable[[_Draw], Floats]] = {
    "gaussian": lambda d: d.cloud(),
    "skewed": lambda d: d.cloud((0, 1.5, 0.7)) + 2 * np.exp(d.cloud((0.7, 0, 0))),
    "heavy tails": _heavy_tails,
    "uniform": lambda d: d.even(-4, 4) + d.cloud((0, 0.75, 0.35)),
    "box": lambda d: np.hstack([d.even(-4, 4), d.even(-3, 3), d.even(-2, 2)]) @ _TERMS,
    "two ranges": lambda d: d.cloud() * np.where(d.speakers[:, None] % 2, 2, 0.6),
    "peak height": lambda d: d.even(0, 1.5) * _peak(np.zeros(1), 0.45) + d.cloud() / 4,
    "peak timing": lambda d: _peak(d.even(-0.7, 0.7), 0.45) + d.cloud() / 4,
    "narrow peak timing": lambda d: _peak(d.even(-0.7, 0.7), 0.25) + d.cloud() / 4,
    "step timing": lambda d: 3 * np.tanh(4 * (_TIME - d.even(-0.6, 0.6))) + d.cloud() / 4,
    "every phase": _every_phase,
    "octave errors": lambda d: d.cloud() + d.octave_down(0.05),
    "doubled pitch": lambda d: d.cloud() - d.octave_down(0.05),
    "creaky ends": lambda d: d.cloud() + d.octave_down(0.1, after=0.3),
}


class _System(NamedTuple):
    tones: Floats  # a contour each
    shares: tuple[float, ...] | None = None
    ranges: tuple[float, ...] = (1.0,)  # taken in turn by the speakers
    octave_errors: float = 0.0


def _levels(count: int, step: float) -> _System:
    return _System((step * ((count - 1) / 2 - np.arange(count)))[:, None] * _TERMS[0])


_FOUR = np.array([[4, 0, 0], [0, 3, 0.7], [-4, -0.5, 2], [1.5, -4, 0]]) @ _TERMS
_SIX = [[5, 0, 0], [1, 3.5, 0.8], [1, -0.3, 0], [-5, -2, 0], [-1.5, 1.7, 0.5], [-1.7, -0.4, 0]]
_SYSTEMS = {
    "2 levels": _levels(2, 4),
    "3 levels": _levels(3, 3),
    "4 levels": _levels(4, 3),
    "5 levels": _levels(5, 3),
    "4 contours": _System(_FOUR),
    "6 tones": _System(np.array(_SIX) @ _TERMS),
    "uneven": _System(_FOUR, shares=(0.65, 0.2, 0.1, 0.05)),
    "early and late peaks": _System(_peak(np.array([[-0.2], [0.2]]), 0.45)),
    "tones in two ranges": _System(_FOUR, ranges=(0.7, 1.3)),
    "tones with octave errors": _System(_FOUR, octave_errors=0.05),
}
CONTINUA = tuple(_CONTINUA)
"""The kinds of :func:`make_contours` that have no categories."""
TONE_SYSTEMS = tuple(_SYSTEMS)
"""The kinds of :func:`make_contours` that fall into categories."""


def make_contours(
    kind: str = "4 contours", n_contours: int = 300, n_speakers: int = 4, *, random_state: Seed = 0
) -> pd.DataFrame:
    """Simulate pitch contours, with no sound, that are known to have categories or none.

    Parameters
    ----------
    kind : str, default="4 contours"
        A name from ``TONE_SYSTEMS``, such as ``"3 levels"``, gives contours that fall into
        categories. A name from ``CONTINUA``, such as ``"peak timing"``, gives contours that vary
        smoothly.
    n_contours : int, default=300
        The number of rows. Each contour lasts 0.3 s.
    n_speakers : int, default=4
        They take turns. Every second speaker has a woman's pitch, and the others a man's.
    random_state : int, RandomState or None, default=0
        The same number gives the same contours.

    Returns
    -------
    DataFrame
        A segment table with ``start`` and ``end`` in seconds, ``speaker``, ``pitch`` (a
        :class:`~sklearn_prosody.PitchTrack` in Hz) and ``tone``, the number of the row's true
        category. In a continuum that is always 0.

    See Also
    --------
    make_corpus : Synthetic speech, with sound.

    Examples
    --------
    >>> make_contours("3 levels")["tone"].nunique()
    3
    """
    check_option("kind", kind, CONTINUA + TONE_SYSTEMS)
    check_integer("n_contours", n_contours, 1)
    check_integer("n_speakers", n_speakers, 1)
    random, speakers = check_random_state(random_state), np.arange(n_contours) % n_speakers
    draw, tones = _Draw(random, speakers), np.zeros(n_contours, int)
    if system := _SYSTEMS.get(kind):
        tones = random.choice(len(system.tones), n_contours, p=system.shares)
        ranges = np.resize(system.ranges, n_speakers)[speakers, None]
        semitones = ranges * (system.tones[tones] + draw.cloud(_TONE_SPREAD))
        semitones += draw.octave_down(system.octave_errors)
    else:
        semitones = _CONTINUA[kind](draw)
    usual = np.resize([115, 210], n_speakers) * random.uniform(0.9, 1.1, n_speakers)
    hz = usual[speakers, None] * 2 ** (random.normal(semitones, _FRAME_NOISE) / 12)
    times = np.arange(N_FRAMES) * DURATION / N_FRAMES
    columns = {"start": 0.0, "end": DURATION, "speaker": [f"s{n + 1:02}" for n in speakers]}
    return pd.DataFrame(columns | {"tone": tones, "pitch": [PitchTrack(times, f0) for f0 in hz]})
