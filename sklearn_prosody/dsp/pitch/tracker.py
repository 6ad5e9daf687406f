"""From samples to a pitch track, by any of the methods."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from ..._utils.notices import notify
from ..._utils.parallel import one_thread
from ..grid import frame_times
from ..measures import MEASURES
from ..sound import Analysis, Sound
from ..track import PitchTrack, PitchValues
from .classic import classic_analysis, pysptk_analysis
from .robust import robust_analysis
from .settings import DEFAULT_FMAX, DEFAULT_FMIN, DEFAULT_HOP, DEFAULT_METHOD, PitchSettings

# Until it has once freed a block this large, glibc hands every clip's work arrays back to the
# system, and fetching them again takes a third of the time.
np.empty(1 << 24, np.uint8)

# Anything shorter is as likely to be a whistled consonant as a voice.
MIN_SECONDS_ABOVE_RANGE = 0.1

_TRACKERS: dict[str, Callable[[Sound, PitchSettings], Analysis]] = {
    "robust": robust_analysis,
    "classic": classic_analysis,
    "pysptk": pysptk_analysis,
}


def track_pitch(
    samples: Any,
    sample_rate: float,
    *,
    method: str = DEFAULT_METHOD,
    fmin: float = DEFAULT_FMIN,
    fmax: float = DEFAULT_FMAX,
    hop: float = DEFAULT_HOP,
    threshold: float | None = None,
    channel: int | None = None,
) -> PitchTrack:
    """Track the pitch of one recording.

    Parameters
    ----------
    samples : array-like of shape (n,), (n, channels) or (channels, n)
        Integers or floats, at any gain.
    sample_rate : float
        In Hz.
    method : {"robust", "classic", "pysptk"}, default="robust"
        ``"robust"`` holds up in noise, hum and on the telephone; its strength is the
        probability that the frame is voiced at that pitch.
        ``"classic"`` is SWIPE′ as published. ``"pysptk"`` calls pysptk's SWIPE′, which needs
        the extra ``pysptk`` and gives no strength.
    fmin, fmax : float, default=60 and 600
        The range searched, in Hz. Pitch outside it is unvoiced, and ``"robust"`` warns if the
        voice rises above it.
    hop : float, default=0.005
        Seconds between frames. Frame ``k`` is centred at ``k * hop``, at any sample rate.
    threshold : float, optional
        The strength above which a frame is voiced. If None, 0.5 for ``"robust"`` and
        0.25 for the others.
    channel : int, optional
        The channel to use, from 0. If None the channels are averaged, after flipping any
        that is mostly the inverse of the loudest.

    Returns
    -------
    PitchTrack
        With ``f0`` in Hz, to 0.01 Hz, and NaN where unvoiced.

    See Also
    --------
    SwipePitch : Tracks every recording of a segment table, as a step of a Pipeline.
    track_voice : Measures intensity and voice quality on the same frames.

    References
    ----------
    Camacho (2007). SWIPE: a sawtooth waveform inspired pitch estimator for speech and music. PhD
    thesis, University of Florida.

    Examples
    --------
    >>> sawtooth = np.arange(16000) * 150 / 16000 % 1 - 0.5
    >>> round(np.nanmedian(track_pitch(sawtooth, 16000).f0))
    150
    """
    settings = PitchSettings(method, fmin, fmax, hop, threshold, channel)
    with one_thread("blas"):
        return track_sound(Sound.from_array(samples, sample_rate, channel), settings)[0]


def track_sound(
    sound: Sound,
    settings: PitchSettings,
    measures: Collection[str] = (),
    others: Sequence[Analysis] = (),
    source: Any = None,
) -> tuple[PitchTrack, list[Any]]:
    """Read a sound once: for its pitch, for ``measures`` on the same frames, and for ``others``.

    Returns the track, which holds the measures, and the results of the other analyses.
    """
    if settings.fmax > sound.sample_rate / 4:
        raise ValueError(
            f"{sound.name} is sampled at {sound.sample_rate:g} Hz, too low for "
            f"fmax={settings.fmax:g}. Set fmax to {sound.sample_rate / 4:g} or less."
        )
    beside = [MEASURES[name].analysis(sound, settings.hop) for name in measures]
    found, *results = sound.analyse(_TRACKERS[settings.method](sound, settings), *beside, *others)
    f0, strength, creak, above_range = PitchValues(*found)
    if above_range >= MIN_SECONDS_ABOVE_RANGE:
        notify(
            f"The pitch rises above fmax={settings.fmax:g} Hz, and is left unvoiced there. The "
            "range is too low for this voice. Raise fmax, in SwipePitch or with --fmax.",
            sound.name,
        )
    # Rounded, a speaker's pitch values can be tallied exactly in bounded memory.
    track = PitchTrack(
        frame_times(sound.duration, settings.hop),
        np.round(f0, 2),
        strength,
        settings,
        creak=creak,
        above_range=above_range,
        measures=dict(zip(measures, results, strict=False)),
        source=source,
    )
    return track, results[len(beside) :]
