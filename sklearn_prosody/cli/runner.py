"""Batches of read recordings on disk, so that ``label`` needs little memory and can resume."""

import hashlib
import json
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from .. import __version__
from ..corpus.corpus import Corpus
from ..corpus.recording import Recording, RecordingContents
from ..corpus.segmentation import Segment
from ..dsp.pitch.settings import PitchSettings
from ..dsp.track import PitchTrack
from ..io.files import file_stamp, replacing

MAX_RECORDINGS, MAX_AUDIO_BYTES = 250, 1 << 26


class Checkpoint:
    """Its name is a hash of all that went into it, so a changed file or option is read again."""

    def __init__(
        self, folder: Path, numbers: range, stamp: object, settings: PitchSettings
    ) -> None:
        self.numbers, self.settings = numbers, settings
        digest = hashlib.blake2b(repr((__version__, settings, stamp)).encode(), digest_size=16)
        self.path = folder / f"{digest.hexdigest()}.npz"

    def is_saved(self) -> bool:
        return zipfile.is_zipfile(self.path)

    def save(self, results: Sequence[RecordingContents]) -> None:
        tracks = [found.track for found in results if found.track is not None]
        facts = [
            {
                "segments": found.segments,
                "error": None if found.error is None else str(found.error),
                "frames": None if found.track is None else len(found.track.f0),
                "is_ours": found.track is not None and found.track.settings is not None,
            }
            for found in results
        ]
        # Our own pitch is whole hundredths of a hertz, on a grid that need not be stored.
        ours = np.concatenate([[], *(track.f0 for track in tracks if track.settings)])
        others = [np.c_[track.times, track.f0] for track in tracks if not track.settings]
        with replacing(self.path) as partial:
            np.savez(
                partial,
                facts=np.frombuffer(json.dumps(facts).encode(), np.uint8),
                ours=np.rint(np.fmax(ours, 0) * 100).astype(np.uint32),
                others=np.concatenate([np.empty((0, 2)), *others]),
            )

    def load(self) -> list[RecordingContents]:
        with np.load(self.path) as arrays:
            facts = json.loads(arrays["facts"].tobytes())
            ours, others = arrays["ours"] / 100, arrays["others"]
        results = []
        for fact in facts:
            track, length = None, fact["frames"]
            if fact["is_ours"]:
                times = np.arange(length) * self.settings.hop
                track, ours = PitchTrack(times, ours[:length], None, self.settings), ours[length:]
            elif length is not None:
                track, others = PitchTrack(*others[:length].T), others[length:]
            error = None if fact["error"] is None else ValueError(fact["error"])
            results.append(
                RecordingContents([Segment(*values) for values in fact["segments"]], track, error)
            )
        return results


def plan_checkpoints(corpus: Corpus, settings: PitchSettings, folder: Path) -> Iterator[Checkpoint]:
    first, size, stamps = 0, 0, []
    for number, recording in enumerate(corpus.recordings, 1):
        stamps.append(_stamp(recording))
        size += file_stamp(recording.audio)[0]
        is_full = len(stamps) == MAX_RECORDINGS or size > MAX_AUDIO_BYTES
        if is_full or number == len(corpus.recordings):
            yield Checkpoint(folder, range(first, number), (corpus.options, stamps), settings)
            first, size, stamps = number, 0, []


def _stamp(recording: Recording) -> object:
    files = [(path, file_stamp(path)) for path in (recording.audio, *recording.companions)]
    return files, [times.tolist() for times in recording.times or ()]
