"""Voice quality, frame by frame, as a table."""

from typing import Any

import numpy as np
import pandas as pd

from .._utils.parallel import one_thread
from ..dsp.grid import check_inside
from ..dsp.measures import VOICE_MEASURES, has_full_scale, intensity_analysis
from ..dsp.pitch.settings import DEFAULT_HOP, PitchSettings
from ..dsp.sound import as_rate, as_samples
from ..dsp.track import PitchTrack, Track, nearest_values
from ..dsp.voice import keeping, measure_voice
from ..segments.recording import Recording


def track_voice(
    samples: Any, sample_rate: float, *, pitch: PitchTrack | None = None, channel: int | None = None
) -> pd.DataFrame:
    """Measure the loudness and the voice quality of one recording, frame by frame.

    Parameters
    ----------
    samples : array-like of shape (n,), (n, channels) or (channels, n)
        Integers or floats. Only ``intensity`` depends on their gain.
    sample_rate : float
        In Hz.
    pitch : PitchTrack, optional
        The recording's pitch, from :func:`track_pitch` or from any other tracker. If None, it is
        tracked with the default settings.
    channel : int, optional
        The channel to use, from 0. If None, the one of ``pitch``, or else their mix.

    Returns
    -------
    DataFrame
        A row for each frame of the pitch track. From ``cpp`` to ``tilt``, unvoiced frames are NaN.

        - ``time``: the frame's centre, in seconds.
        - ``f0``: the pitch in Hz.
        - ``intensity``: the power in dB from full scale. Add 93.98 for Praat's scale.
        - ``cpp``: the cepstral peak prominence in dB, on VoiceSauce's scale.
        - ``hnr``: the harmonics-to-noise ratio, from -10 to 60 dB, by cross-correlation.
        - ``h1_h2``, ``h2_h4``: the level of the first harmonic over the second, and of the second
          over the fourth, in dB. They are not corrected for formants.
        - ``tilt``: the power from 1,000 to 3,600 Hz over that from 50 to 1,000 Hz, in dB.
        - ``creak``: the probability of creaky voice, from 0 to 1. It comes with the pitch track,
          and is NaN unless the default tracker made that.

    See Also
    --------
    SyllableContours : With ``track="cpp"`` and so on, a contour of any of these columns.
    ProsodyFeatures : Their means, with jitter and shimmer, for each recording or segment.

    References
    ----------
    Boersma (1993). Accurate short-term analysis of the fundamental frequency and the
    harmonics-to-noise ratio of a sampled sound. Proceedings of the Institute of Phonetic Sciences,
    Amsterdam, 17.

    Hillenbrand, Cleveland and Erickson (1994). Acoustic correlates of breathy vocal quality.
    Journal of Speech and Hearing Research, 37.

    Examples
    --------
    The second harmonic of a sawtooth has half the amplitude of the first, which is 6 dB less.

    >>> sawtooth = np.arange(16000) * 160 / 16000 % 1 - 0.5
    >>> round(track_voice(sawtooth, 16000)["h1_h2"].median())
    6
    """
    if pitch is not None and not isinstance(pitch, PitchTrack):
        raise ValueError(
            f"pitch must be a PitchTrack; got {type(pitch).__name__}. Make one with track_pitch, "
            "read_pitch or PitchTrack(times, f0)."
        )
    if channel is None and pitch is not None and pitch.settings is not None:
        channel = pitch.settings.channel
    recording = Recording.of(
        as_samples(samples), PitchSettings(channel=channel), as_rate(sample_rate)
    )
    recording.track = pitch
    hop = DEFAULT_HOP if pitch is None or pitch.settings is None else pitch.hop
    sound = recording.sound
    with one_thread("blas"):
        pitch, (levels, *kept) = recording.listen(intensity_analysis(sound, hop), *keeping(sound))
        check_inside(pitch.times[:1], pitch.times[-1:], sound.duration, "the audio of this pitch")
        voice = measure_voice(sound, pitch.times, pitch.f0, VOICE_MEASURES, kept)
    [intensity] = nearest_values(Track.on_grid(levels, hop), pitch.times, levels)
    intensity += 0 if has_full_scale(levels, sound.name) else np.nan
    columns = {"time": pitch.times, "f0": pitch.f0, "intensity": intensity}
    columns |= {name: voice[name] for name in VOICE_MEASURES} | {"creak": pitch.creak}
    return pd.DataFrame({name: np.asarray(values, float) for name, values in columns.items()})
