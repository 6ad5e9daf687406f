"""The default tracker: SWIPE strength above the noise, one best path, and learned voicing."""

import numpy as np

from ..._utils.parallel import map_on_spare_cores
from ..._utils.types import Floats
from ..grid import frame_times
from ..sound import Analysis, Sound
from ..track import PitchValues
from .decision import Frames, decide
from .evidence import F0, LEVELS, PADDING, gather_evidence
from .salience import FRAME, RATE
from .settings import PitchSettings
from .voicing import CONTEXT, voicing_logits

# Whole seconds. The margin is longer than the noise floor's reach, so chunks leave no seams.
CHUNK_SECONDS, MARGIN_SECONDS = 40, 3


def robust_analysis(sound: Sound, settings: PitchSettings) -> Analysis:
    def finish(chunks: list[Floats]) -> PitchValues:
        calls = ((chunks, i) for i in range(len(chunks)))
        frames = Frames(
            np.log2(np.concatenate([chunk[:, F0] for chunk in chunks]), dtype=float),
            np.concatenate([chunk[:, LEVELS] for chunk in chunks]),
            np.concatenate(map_on_spare_cores(_chunk_logits, calls, len(chunks))),
        )
        chunks.clear()  # a long recording's evidence is large
        return decide(frames, frame_times(sound.duration, settings.hop), settings)

    return evidence_analysis(sound, settings.fmin, settings.fmax)._replace(finish=finish)


def evidence_analysis(sound: Sound, fmin: float, fmax: float) -> Analysis:
    total, step = sound.length_at(RATE), CHUNK_SECONDS * RATE
    margin = MARGIN_SECONDS * RATE if total > step else 0

    def evidence_in(start: int, chunk: Floats) -> Floats:
        before, onwards = min(start, margin), min(total - start, step + margin)
        samples = chunk[margin - before : margin + onwards + 2 * PADDING]
        return gather_evidence(samples, fmin, fmax)[before // FRAME : (before + step) // FRAME]

    return Analysis(RATE, step, margin + PADDING, evidence_in, np.concatenate)


def _chunk_logits(chunks: list[Floats], i: int) -> Floats:
    reach = -(-CONTEXT // len(chunks[0]))
    before = [chunk[-CONTEXT:] for chunk in chunks[max(0, i - reach) : i]]
    after = [chunk[:CONTEXT] for chunk in chunks[i + 1 : i + 1 + reach]]
    evidence = np.concatenate([*before, chunks[i], *after]) if before or after else chunks[i]
    first = sum(map(len, before))
    return voicing_logits(evidence)[first : first + len(chunks[i])]
