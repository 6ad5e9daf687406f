"""A small made-up language: its phones, in ARPAbet, and its pitch templates."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._utils.types import Floats


class Gesture(NamedTuple):
    """A stretch of a phone with one setting of the sources and the tract."""

    seconds: float
    formants: tuple[float, float, float]  # a man's, in Hz
    voicing: float = 0.0
    aspiration: float = 0.0
    frication: float = 0.0
    frication_hz: float = 4000.0
    damping: float = 1.0  # widens the upper formants, as a closed mouth does


SILENCE = Gesture(0.2, (500, 1500, 2500))
_VOWEL_FORMANTS = {
    "IY": (280, 2280, 2950),
    "IH": (400, 1980, 2550),
    "EH": (540, 1820, 2480),
    "AE": (680, 1700, 2400),
    "AA": (740, 1120, 2450),
    "AO": (570, 860, 2420),
    "UW": (310, 900, 2250),
    "AH": (630, 1220, 2400),
    "AX": (480, 1420, 2480),
}
VOWELS = {name: [Gesture(0.17, formants, 1.0)] for name, formants in _VOWEL_FORMANTS.items()}


def _stop(formants: tuple[float, float, float], burst_hz: float, voiced: bool) -> list[Gesture]:
    closure = Gesture(0.05, (200, *formants[1:]), voicing=0.12 * voiced, damping=12)
    burst = Gesture(0.012, formants, voicing=0.15 * voiced, frication=0.2, frication_hz=burst_hz)
    return (
        [closure, burst] if voiced else [closure, burst, Gesture(0.035, formants, aspiration=0.1)]
    )


CONSONANTS = {
    "P": _stop((400, 1000, 2200), 1000, False),
    "T": _stop((400, 1700, 2600), 4000, False),
    "K": _stop((350, 1900, 2400), 2000, False),
    "B": _stop((300, 1000, 2200), 1000, True),
    "D": _stop((300, 1700, 2600), 4000, True),
    "S": [Gesture(0.10, (350, 1500, 2600), frication=0.18, frication_hz=5800)],
    "SH": [Gesture(0.10, (350, 1850, 2600), frication=0.22, frication_hz=2900)],
    "F": [Gesture(0.09, (350, 1100, 2200), frication=0.04, frication_hz=4500)],
    "HH": [Gesture(0.07, (500, 1500, 2500), aspiration=0.12)],
    "Z": [Gesture(0.07, (260, 1500, 2600), 0.2, frication=0.1, frication_hz=5500, damping=4)],
    "M": [Gesture(0.06, (250, 1100, 2200), 0.45, damping=5)],
    "N": [Gesture(0.06, (250, 1550, 2600), 0.45, damping=5)],
    "L": [Gesture(0.05, (330, 1100, 2800), 0.55, damping=2)],
}
PHONES = VOWELS | CONSONANTS
CLUSTERS = [("S", "T"), ("S", "K"), ("P", "L")]
CODAS = ["S", "T", "K", "N"]

TEMPLATES: dict[str, Callable[[Floats], Floats]] = {
    "rise": lambda time: -np.cos(np.pi * time) / 2,
    "fall": lambda time: np.cos(np.pi * time) / 2,
    "peak": lambda time: np.sin(np.pi * time) - 2 / np.pi,
    "dip": lambda time: 2 / np.pi - np.sin(np.pi * time),
}
"""Each planted shape, with a span of 1 and a mean of 0, over the time from 0 to 1."""


def draw_word(n_syllables: int, random: np.random.RandomState) -> list[list[str]]:
    """Only a word's last syllable has a coda, so that maximal onset finds the true syllables."""
    onsets = [*((consonant,) for consonant in CONSONANTS), *CLUSTERS]
    word = [
        [*onsets[random.randint(len(onsets))], str(random.choice(list(VOWELS)))]
        for _ in range(n_syllables)
    ]
    if random.rand() < 0.4:
        word[-1].append(str(random.choice(CODAS)))
    return word
