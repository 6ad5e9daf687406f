"""A batch's results on disk, as JSON and arrays, so that reading them back runs no code."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..dsp.pitch.settings import PitchSettings
from ..dsp.track import PitchTrack
from ..io.files import replacing

# No column that a job makes has this name.
KIND = "\0kind"


def save_results(results: list[Any], path: Path) -> None:
    # Many small arrays are slow to store, so those of one type go end to end.
    arrays: dict[str, list[np.ndarray]] = defaultdict(list)
    sizes: Counter[str] = Counter()

    def encode(value: Any) -> dict[str, Any]:
        if isinstance(value, np.ndarray):
            name = value.dtype.name
            arrays[name].append(value.ravel())
            sizes[name] += value.size
            return {KIND: "array", "type": name, "stop": sizes[name], "shape": value.shape}
        if isinstance(value, PitchTrack):
            return {KIND: "track"} | _track_fields(value)
        if is_dataclass(value):
            return {KIND: type(value).__name__} | {
                f.name: getattr(value, f.name) for f in fields(value)
            }
        raise TypeError(f"A {type(value).__name__} cannot be kept in a checkpoint.")

    text = np.frombuffer(
        json.dumps(results, default=encode, check_circular=False).encode(), np.uint8
    )
    joined: dict[str, Any] = {name: np.concatenate(parts) for name, parts in arrays.items()}
    with replacing(path) as partial:
        np.savez(partial, results=text, **joined)


def load_results(path: Path, kinds: Sequence[type]) -> list[Any]:
    with np.load(path) as file:
        arrays = dict(file)

    def array(type: str, stop: int, shape: list[int]) -> np.ndarray:
        return arrays[type][stop - math.prod(shape) : stop].reshape(shape)

    makers: dict[str, Any] = {kind.__name__: kind for kind in (*kinds, PitchSettings)}
    makers |= {"array": array, "track": _track}
    return json.loads(
        arrays["results"].tobytes(),
        object_hook=lambda node: makers[node.pop(KIND)](**node) if KIND in node else node,
    )


def _track_fields(track: PitchTrack) -> dict[str, Any]:
    names = "strength", "creak", "above_range", "settings", "measures"
    shared = {name: getattr(track, name) for name in names}
    if track.settings is None:
        return shared | {"times": track.times, "f0": track.f0}
    # Our own pitch is whole hundredths of a hertz, on a grid that need not be stored.
    return shared | {"times": None, "f0": np.rint(np.fmax(track.f0, 0) * 100).astype(np.uint32)}


def _track(times: Any, f0: Any, **rest: Any) -> PitchTrack:
    if times is None:
        times, f0 = np.arange(len(f0)) * rest["settings"].hop, f0 / 100
    return PitchTrack(times, f0, **rest)
