"""Giving a recording another pitch, to hear what a model keeps."""

from typing import Any

import numpy as np

from .._utils.checks import import_extra
from .._utils.types import Floats
from ..dsp.track import PitchTrack
from ..io.audio.opening import open_audio

PERIODS_PER_WINDOW = 3  # in Praat's analysis of pitch


def resynthesize(
    audio: Any, track: PitchTrack, *, sample_rate: float | None = None, channel: int | None = None
) -> tuple[Floats, float]:
    """Give a recording another pitch, by Praat's overlap-add. This needs the extra ``praat``.

    Parameters
    ----------
    audio : path, (samples, sample_rate) pair, dict or array
        One recording.
    track : PitchTrack
        The pitch to impose, as from :func:`stylize_pitch` or :meth:`PitchTokenizer.decode`. Praat
        joins its voiced frames by straight lines. What is voiceless in the recording stays so.
    sample_rate, channel
        As in :class:`SwipePitch`.

    Returns
    -------
    samples : ndarray
        One channel, as long as the recording, with 1 as full scale.
    sample_rate : float
        The recording's own, in Hz.

    See Also
    --------
    stylize_pitch : A track as a model gives it back.
    compare_prosody : Measure how far the result lies from the original.

    References
    ----------
    Moulines, E. and Charpentier, F. (1990). Pitch-synchronous waveform processing techniques for
    text-to-speech synthesis using diphones. *Speech Communication*, 9(5-6), 453-467.

    Examples
    --------
    >>> from sklearn_prosody import datasets, track_pitch
    >>> vowel = datasets.make_vowel(120, random_state=0).samples, 16000
    >>> samples, rate = resynthesize(vowel, PitchTrack([0, 1], [160, 160]))
    >>> round(np.nanmedian(track_pitch(samples, rate).f0))
    160
    """
    if not isinstance(track, PitchTrack):
        raise ValueError(
            f"track must be a PitchTrack; got a {type(track).__name__}. Make one from seconds and "
            "Hz with PitchTrack(times, f0)."
        )
    parselmouth = import_extra("parselmouth", "praat")
    call = parselmouth.praat.call
    sound, voiced = open_audio(audio, sample_rate, channel), ~np.isnan(track.f0)
    if not voiced.any():
        raise ValueError("The track has no voiced frame, so there is no pitch to impose.")
    if not (track.times[voiced] <= sound.duration).any():
        raise ValueError(
            f"The track's pitch begins at {track.times[voiced][0]:g} s, and {sound.name} lasts "
            f"only {sound.duration:.2f} s. Give this recording's track, with its times in seconds."
        )
    floor, ceiling = min(60, track.f0[voiced].min()), max(600, track.f0[voiced].max())
    if sound.duration < PERIODS_PER_WINDOW / floor:
        raise ValueError(
            f"{sound.name} lasts {sound.duration:.3f} s, and Praat needs "
            f"{PERIODS_PER_WINDOW / floor:.3f} s to look for a pitch as low as {floor:g} Hz. Give "
            "a longer recording, and a track in Hz."
        )
    original = parselmouth.Sound(sound.samples(sound.sample_rate).astype(float), sound.sample_rate)
    manipulation = call(original, "To Manipulation", 0.01, floor, ceiling)
    tier = call("Create PitchTier", "new", 0, sound.duration)
    for time, f0 in zip(track.times[voiced], track.f0[voiced], strict=True):
        call(tier, "Add point", time, f0)
    call([manipulation, tier], "Replace pitch tier")
    return call(manipulation, "Get resynthesis (overlap-add)").values[0], sound.sample_rate
