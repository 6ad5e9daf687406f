"""Tracking one recording on a worker, which starts sooner for not importing scikit-learn."""

from pathlib import Path
from typing import Any

from .. import __version__
from ..dsp.pitch.settings import PitchSettings
from ..dsp.pitch.tracker import track_sound
from ..dsp.track import PitchTrack
from ..io.audio import is_path, open_audio
from ..io.files import file_stamp


def track_audio(
    settings: PitchSettings, sample_rate: float | None, audio: Any, stamp: Any = None
) -> PitchTrack:
    """``stamp`` is there for a cache to go by."""
    return track_sound(open_audio(audio, sample_rate, settings.channel), settings)


def track_cached(
    cached: Any, settings: PitchSettings, sample_rate: float | None, audio: Any
) -> PitchTrack:
    """Call a cached ``track_audio`` with all that makes an earlier result stale."""
    stamp: tuple[Any, ...] = (__version__,)
    path: Any = audio.get("path") if isinstance(audio, dict) else audio
    if is_path(path):
        stamp += (str(Path(path).resolve()), *file_stamp(path))
    return cached(settings, sample_rate, audio, stamp)
