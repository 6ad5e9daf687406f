"""Synthetic speakers, and their three voice qualities."""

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
    """A synthetic speaker. The defaults are a man with an ordinary, or modal, voice.

    Parameters
    ----------
    f0 : float, default=115
        Typical pitch in Hz.
    formant_scale : float, default=1
        Formant frequencies relative to a man's.
    open_quotient : float, default=0.58
        The share of each period for which the glottis is open.
    tilt : float, default=2000
        The frequency in Hz above which the voice source falls by a further 6 dB an octave.
    breath : float, default=0.02
        The amplitude of breath noise, where the glottal pulses have about 1.
    jitter : float, default=0.005
        The standard deviation of the periods' lengths, as a share of their mean.
    shimmer : float, default=0.04
        The same for their amplitudes.

    See Also
    --------
    make_voice : Draw a speaker at random.
    make_utterance : Let a voice speak.

    References
    ----------
    Klatt, D. H. and Klatt, L. C. (1990). Analysis, synthesis, and perception of voice quality
    variations among female and male talkers. *Journal of the Acoustical Society of America*,
    87(2), 820-857.

    Examples
    --------
    >>> Voice(f0=200).with_quality("breathy").open_quotient
    0.82
    """

    f0: float = 115.0
    formant_scale: float = 1.0
    open_quotient: float = 0.58
    tilt: float = 2000.0
    breath: float = 0.02
    jitter: float = 0.005
    shimmer: float = 0.04

    def with_quality(self, quality: str) -> "Voice":
        """Return the same speaker with another voice quality.

        Parameters
        ----------
        quality : {"tense", "modal", "breathy"}
            It sets ``open_quotient``, ``tilt`` and ``breath``.

        Returns
        -------
        Voice
        """
        check_option("quality", quality, QUALITIES)
        return replace(self, **QUALITIES[quality])


def make_voice(group: str = "female", quality: str = "modal", random_state: Seed = None) -> Voice:
    """Draw a synthetic speaker at random.

    Parameters
    ----------
    group : {"male", "female", "child"}, default="female"
        Their pitch lies within 15% of 115, 205 and 265 Hz, and their formants rise likewise.
    quality : {"tense", "modal", "breathy"}, default="modal"
        A modal voice is an ordinary one.
    random_state : int, RandomState or None, default=None
        The same number gives the same speaker.

    Returns
    -------
    Voice
        Its ``f0`` is in Hz.

    See Also
    --------
    make_utterance : Let a voice speak.

    Examples
    --------
    >>> round(make_voice("child", random_state=0).f0)
    269
    """
    check_option("group", group, GROUPS)
    random = check_random_state(random_state)
    f0, formant_scale = GROUPS[group]
    return Voice(
        f0=f0 * 2 ** random.uniform(-0.2, 0.2),
        formant_scale=formant_scale * random.uniform(0.95, 1.05),
        jitter=random.uniform(0.003, 0.008),
    ).with_quality(quality)
