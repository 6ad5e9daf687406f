"""Praat's Pitch and PitchTier files."""

import math
import re

import numpy as np

from ..._utils.types import FilePath, Floats
from ...dsp.pitch.settings import DEFAULT_HOP
from ...dsp.track import PitchTrack
from ..files import replacing, write_text
from .praat import TextValues, Values, damaged, open_praat

PITCH_SUFFIXES = (".pitchtier", ".pitch")
CHANNEL_IN_NAME = re.compile(r"\.channel(\d+)$")
# A PitchTier has no unvoiced frames. Where its points are frames, at most this many seconds
# apart, a hole of more than one and a half steps is an unvoiced stretch.
MAX_FRAME_STEP, HOLE_STEPS = 0.025, 1.5
MAX_FRAMES = 20_000_000
_BLOCK_ROWS = 20_000


def read_pitch(path: FilePath) -> PitchTrack:
    """Read a Praat Pitch or PitchTier file as a pitch track.

    From a Pitch file, the chosen candidate of each frame is read, so corrections made in Praat
    count. A PitchTier whose points are frames is unvoiced where frames are missing. A PitchTier of
    a few points, such as stylising leaves, is joined by straight lines, as Praat joins it.

    Parameters
    ----------
    path : path-like
        The file, in Praat's text, short text, spreadsheet or binary form. A spreadsheet needs no
        header.

    Returns
    -------
    PitchTrack
        Its ``times`` are in seconds. Its ``f0`` is in Hz, and NaN in unvoiced frames.

    See Also
    --------
    write_pitch_tier : Write a track for Praat.
    track_pitch : Track the pitch of a sound.

    Examples
    --------
    >>> import tempfile
    >>> track = PitchTrack([0.10, 0.11, 0.12], [200.0, 205.0, 210.0])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_pitch_tier(track, f"{folder}/a.PitchTier")
    ...     read_pitch(f"{folder}/a.PitchTier").f0.tolist()
    [200.0, 205.0, 210.0]
    """
    return load_pitch(path)[0]


def load_pitch(path: FilePath) -> tuple[PitchTrack, tuple[float, float]]:
    """The track, and the time domain that its file states."""
    values = open_praat(path, "Pitch", "PitchTier")
    span = values.number(), values.number()
    times, f0 = _read_frames(values) if values.object_class == "Pitch" else _read_points(values)
    if isinstance(values, TextValues) and not values.at_end():
        raise damaged(path, "it holds more than its sizes say")
    if (np.diff(times) <= 0).any() or not (np.abs(np.r_[times, f0]) < 1e9).all():
        raise damaged(path, "its times do not rise, or its values are out of range")
    is_pitch = values.object_class == "Pitch"
    return PitchTrack(times, f0) if is_pitch else _fill_gaps(times, f0, values), span


def _read_frames(values: Values) -> tuple[Floats, Floats]:
    count, step, first, ceiling = values.count(), values.number(), values.number(), values.number()
    values.count(size=2)
    f0 = []
    for _ in range(count):
        values.number()  # the intensity
        candidates = [(values.number(), values.number()) for _ in range(values.count())]
        f0.append(candidates[0][0] if candidates and candidates[0][0] < ceiling else 0.0)
    return np.array([first + step * i for i in range(count)]), np.array(f0)


def _read_points(values: Values) -> tuple[Floats, Floats]:
    points = np.reshape(
        [(values.number(), values.number()) for _ in range(values.count())], (-1, 2)
    )
    return points[:, 0], points[:, 1]


def _fill_gaps(times: Floats, f0: Floats, values: Values) -> PitchTrack:
    if len(times) < 2:
        return PitchTrack(times, f0)
    steps = np.diff(times)
    if np.median(steps) <= MAX_FRAME_STEP:
        step = float(np.median(steps))
        after = 1 + np.flatnonzero(steps > max(HOLE_STEPS * step, 1e-6))
        edges = np.c_[times[after - 1] + 0.7 * step, times[after] - 0.7 * step].ravel()
        return PitchTrack(
            np.insert(times, after.repeat(2), edges), np.insert(f0, after.repeat(2), 0)
        )
    count = math.ceil((times[-1] - times[0]) / DEFAULT_HOP) + 1
    if count > MAX_FRAMES:
        raise ValueError(
            f"{values.path} spans more than {MAX_FRAMES * DEFAULT_HOP:,.0f} s. Split it."
        )
    frames = np.linspace(times[0], times[-1], count)
    return PitchTrack(frames, np.interp(frames, times, f0))


def write_pitch_tier(track: PitchTrack, path: FilePath) -> None:
    """Write a track's voiced frames as a Praat PitchTier.

    Parameters
    ----------
    track : PitchTrack
        The pitch, in Hz. Its unvoiced frames are left out, because a PitchTier has none.
    path : path-like
        The file to write. If it has a recording's name and lies beside it, :func:`read_corpus`
        uses it as that recording's pitch.

    See Also
    --------
    read_pitch : Read it back.
    stylize_pitch : Make a track from a model's codes or templates.

    Examples
    --------
    >>> import tempfile
    >>> track = PitchTrack([0.10, 0.11, 0.12], [200.0, 205.0, np.nan])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_pitch_tier(track, f"{folder}/a.PitchTier")
    ...     read_pitch(f"{folder}/a.PitchTier").times.tolist()
    [0.1, 0.11]
    """
    voiced = ~np.isnan(track.f0)
    start, end = track.times.min(initial=0), track.times.max(initial=0) + (track.hop or DEFAULT_HOP)
    head = [
        'File type = "ooTextFile"',
        'Object class = "PitchTier"',
        "",
        start,
        round(end, 6),
        voiced.sum(),
    ]
    points = np.c_[track.times[voiced].round(6), track.f0[voiced].round(4)].ravel().tolist()
    write_text(path, "\n".join(map(str, head + points)) + "\n")


def write_pitch_table(track: PitchTrack, path: FilePath) -> None:
    """Write ``time``, ``f0``, ``strength`` and ``creak`` as CSV; a missing value is empty."""
    with replacing(path) as partial, partial.open("w", newline="\n") as file:
        file.write("time,f0,strength,creak\n")
        for start in range(0, len(track.times), _BLOCK_ROWS):
            part = slice(start, start + _BLOCK_ROWS)
            block = np.c_[
                track.times[part], track.f0[part], track.strength[part], track.creak[part]
            ]
            rows = "%.4f,%.2f,%.3f,%.3f\n" * len(block) % tuple(block.ravel().tolist())
            file.write(rows.replace("nan", ""))


def channel_in_name(path: str) -> int | None:
    found = CHANNEL_IN_NAME.search(path[: path.rfind(".")])
    return int(found[1]) if found else None
