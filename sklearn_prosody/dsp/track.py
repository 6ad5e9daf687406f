"""Values frame by frame: a track of pitch or of anything else, and the units of pitch."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._utils.types import Floats
from .pitch.settings import PitchSettings


@dataclass(frozen=True, eq=False, repr=False)
class PitchTrack:
    """The pitch of one recording, frame by frame.

    To use another tracker, put ``PitchTrack(times, f0)`` in a table's ``pitch`` column.

    Attributes
    ----------
    times : ndarray of shape (n_frames,)
        Frame centres in seconds from the start of the recording, increasing.
    f0 : ndarray of shape (n_frames,)
        Pitch in Hz; NaN where unvoiced. Zero or less is taken as unvoiced.
    strength : ndarray of shape (n_frames,)
        How periodic each frame is, voiced or not; NaN if the tracker gives none.
    settings : PitchSettings or None
        How the track was made; None for a track made elsewhere.

    Examples
    --------
    >>> PitchTrack([0.0, 0.01, 0.02], [0, 200, 210]).f0
    array([ nan, 200., 210.])
    """

    times: Floats
    f0: Floats
    strength: Floats
    settings: PitchSettings | None

    def __init__(
        self, times: Any, f0: Any, strength: Any = None, settings: PitchSettings | None = None
    ) -> None:
        times, f0 = np.array(times, dtype=float), np.array(f0, dtype=float)
        strength = np.full(f0.shape, np.nan) if strength is None else strength
        strength = np.array(strength, dtype=np.float32)
        if times.ndim != 1 or not times.shape == f0.shape == strength.shape:
            raise ValueError(
                "times, f0 and strength must be 1-D and of one length; got shapes "
                f"{times.shape}, {f0.shape} and {strength.shape}."
            )
        if not np.isfinite(times).all() or (times[1:] <= times[:-1]).any():
            raise ValueError("The times of a pitch track must be finite and strictly increasing.")
        if np.isinf(f0).any():
            raise ValueError("f0 has infinite values. Mark unvoiced frames with NaN or 0.")
        f0[f0 <= 0] = np.nan
        self.__dict__.update(times=times, f0=f0, strength=strength, settings=settings)

    @cached_property
    def hop(self) -> float:
        """The usual step between frames, in seconds."""
        if self.settings is not None:
            return self.settings.hop
        return float(np.median(np.diff(self.times))) if len(self.times) > 1 else 0.0

    @property
    def duration(self) -> float:
        """The time that the frames fill, in seconds."""
        return len(self.times) * self.hop

    @cached_property
    def fingerprint(self) -> str:
        """Names the recording wherever its file lies, and gives away nothing about it."""
        return hashlib.blake2b(np.nan_to_num(self.f0).tobytes(), digest_size=8).hexdigest()

    def __repr__(self) -> str:
        return f"PitchTrack({len(self.f0)} frames, {np.isfinite(self.f0).sum()} voiced)"


def hz_to_erb(hz: Floats) -> Floats:
    """ERB-rate scale of Glasberg and Moore (1990)."""
    return 21.4 * np.log10(1 + hz / 229)


def erb_to_hz(erb: Floats) -> Floats:
    return (10 ** (erb / 21.4) - 1) * 229


SEMITONE_ZERO_HZ = 100.0
FROM_HZ: dict[str, Callable[[Floats], Floats]] = {
    "hz": lambda hz: hz,
    "semitone": lambda hz: 12 * np.log2(hz / SEMITONE_ZERO_HZ),
    "erb": hz_to_erb,
}
TO_HZ: dict[str, Callable[[Floats], Floats]] = {
    "hz": lambda hz: hz,
    "semitone": lambda semitones: SEMITONE_ZERO_HZ * 2 ** (semitones / 12),
    "erb": erb_to_hz,
}
