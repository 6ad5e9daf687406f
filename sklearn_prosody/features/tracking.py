"""Tracking one recording on a worker, which starts sooner for not importing scikit-learn."""

from pathlib import Path
from typing import Any

from .. import __version__
from ..dsp.pitch import track_sound
from ..dsp.settings import PitchSettings
from ..dsp.track import PitchTrack
from ..io.audio import is_path, open_audio


def track_current(
    track: Any, settings: PitchSettings, sample_rate: float | None, audio: Any
) -> PitchTrack:
    """Call the cached tracker with all that makes an earlier result stale."""
    stamp: tuple[Any, ...] = (__version__,)
    path: Any = audio.get("path") if isinstance(audio, dict) else audio
    if is_path(path) and Path(path).is_file():
        status = Path(path).stat()
        stamp += (str(Path(path).resolve()), status.st_size, status.st_mtime_ns)
    return track(audio, settings, sample_rate, stamp)


def track_audio(
    audio: Any, settings: PitchSettings, sample_rate: float | None, stamp: Any
) -> PitchTrack:
    return track_sound(open_audio(audio, sample_rate, settings.channel), settings)
