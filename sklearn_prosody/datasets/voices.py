"""Synthetic speakers, and the three settings of their larynx."""

from dataclasses import dataclass, replace

from sklearn.utils import check_random_state

from .._utils.checks import check_option
from .._utils.types import Seed

# Typical pitch in Hz, and formant frequencies relative to a man's.
GROUPS = {"male": (115.0, 1.0), "female": (205.0, 1.16), "child": (265.0, 1.32)}
QUALITIES = {
    "tense": {"open_quotient": 0.38, "tilt": 5000.0, "breath": 0.005},
    "modal": {"open_quotient": 0.58, "tilt": 2000.0, "breath": 0.02},
    "breathy": {"open_quotient": 0.82, "tilt": 700.0, "breath": 0.07},
}


@dataclass(frozen=True)
class Voice:
    """A synthetic speaker.

    Attributes
    ----------
    f0 : float
        Typical pitch in Hz.
    formant_scale : float
        Formant frequencies relative to a man's.
    open_quotient : float
        The share of each period for which the glottis is open.
    tilt : float
        Hz above which the source falls by a further 6 dB an octave.
    breath : float
        Amplitude of the aspiration noise beside that of the pulses.
    jitter, shimmer : float
        Relative standard deviation of each period's length and amplitude.
    """

    f0: float = 115.0
    formant_scale: float = 1.0
    open_quotient: float = 0.58
    tilt: float = 2000.0
    breath: float = 0.02
    jitter: float = 0.005
    shimmer: float = 0.04

    def with_quality(self, quality: str) -> "Voice":
        """The same speaker in ``"tense"``, ``"modal"`` or ``"breathy"`` voice."""
        check_option("quality", quality, QUALITIES)
        return replace(self, **QUALITIES[quality])


def make_voice(group: str = "female", quality: str = "modal", random_state: Seed = None) -> Voice:
    """Draw a ``"male"``, ``"female"`` or ``"child"`` speaker."""
    check_option("group", group, GROUPS)
    random = check_random_state(random_state)
    f0, formant_scale = GROUPS[group]
    return Voice(
        f0=f0 * 2 ** random.uniform(-0.2, 0.2),
        formant_scale=formant_scale * random.uniform(0.95, 1.05),
        jitter=random.uniform(0.003, 0.008),
    ).with_quality(quality)
