"""The default tracker: SWIPE strength above the noise, one best path, and learned voicing."""

from threading import Lock

import numpy as np

from ..._utils.types import Floats
from ..grid import frame_times
from ..sound import Analysis, Sound
from ..track import PitchValues
from .decision import JudgedFrames, decide
from .evidence import F0, LEVELS, PADDING, gather_evidence
from .salience import FRAME, RATE
from .settings import PitchSettings
from .voicing import CONTEXT, judge_frames

# Whole seconds. The margin is longer than the noise floor's reach, so chunks leave no seams.
CHUNK_SECONDS, MARGIN_SECONDS = 40, 3


def robust_analysis(sound: Sound, settings: PitchSettings) -> Analysis:
    evidence = evidence_analysis(sound, settings.fmin, settings.fmax)
    queue = _EvidenceQueue(-(-sound.length_at(RATE) // evidence.step), evidence.step // FRAME)
    judged: dict[int, JudgedFrames] = {}

    def measure(start: int, chunk: Floats) -> None:
        ready = queue.add(start // evidence.step, evidence.measure(start, chunk))
        for number, (around, own) in ready.items():
            octaves, bels = np.log2(around[own, F0], dtype=float), around[own, LEVELS].copy()
            judged[number] = JudgedFrames(
                octaves, bels, *(part[own] for part in judge_frames(around, settings.fmax))
            )

    def finish(_: list[None]) -> PitchValues:
        parts = zip(*map(judged.pop, sorted(judged)), strict=True)
        frames = JudgedFrames(*map(np.concatenate, parts))
        return decide(frames, frame_times(sound.duration, settings.hop), settings)

    return evidence._replace(measure=measure, finish=finish)


def evidence_analysis(sound: Sound, fmin: float, fmax: float) -> Analysis:
    total, step = sound.length_at(RATE), CHUNK_SECONDS * RATE
    margin = MARGIN_SECONDS * RATE if total > step else 0

    def evidence_in(start: int, chunk: Floats) -> Floats:
        before, onwards = min(start, margin), min(total - start, step + margin)
        samples = chunk[margin - before : margin + onwards + 2 * PADDING]
        return gather_evidence(samples, fmin, fmax)[before // FRAME : (before + step) // FRAME]

    return Analysis(RATE, step, margin + PADDING, evidence_in, np.concatenate)


class _EvidenceQueue:
    """A chunk's evidence is large, so it is kept only until its neighbours have been judged.

    Threads may add the chunks in any order.
    """

    def __init__(self, n_chunks: int, frames_per_chunk: int) -> None:
        self.n_chunks, self.reach = n_chunks, -(-CONTEXT // frames_per_chunk)
        self.held: dict[int, Floats] = {}
        self.handed_out: set[int] = set()
        self.lock = Lock()

    def add(self, number: int, evidence: Floats) -> dict[int, tuple[Floats, slice]]:
        """Return the chunks that now have all their context, each with its own place in that."""
        with self.lock:
            self.held[number] = evidence
            complete = (n for n in self._near(number) if self.held.keys() >= set(self._near(n)))
            ready = {n: self._with_context(n) for n in complete}
            self.handed_out.update(ready)
            for n in [n for n in self.held if self.handed_out.issuperset(self._near(n))]:
                del self.held[n]
        return ready

    def _near(self, number: int) -> range:
        return range(max(number - self.reach, 0), min(number + self.reach + 1, self.n_chunks))

    def _with_context(self, number: int) -> tuple[Floats, slice]:
        before = [self.held[n][-CONTEXT:] for n in self._near(number) if n < number]
        after = [self.held[n][:CONTEXT] for n in self._near(number) if n > number]
        first, own = sum(map(len, before)), self.held[number]
        return np.concatenate([*before, own, *after]), slice(first, first + len(own))
