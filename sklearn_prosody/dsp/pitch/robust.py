"""The default tracker: SWIPE strength above the noise, one best path, and learned voicing."""

import math

import numpy as np

from ..._utils.compiling import compiled
from ..._utils.parallel import map_on_spare_cores
from ..._utils.types import Floats
from ..grid import frame_times
from ..sound import Analysis, Sound
from .evidence import F0, PADDING, gather_evidence
from .running_max import running_max
from .salience import FRAME, FRAME_RATE, RATE
from .settings import PitchSettings
from .voicing import CONTEXT, voicing_logits

DEFAULT_THRESHOLD = 0.5
# Whole seconds. The margin is longer than the noise floor's reach, so chunks leave no seams.
CHUNK_SECONDS, MARGIN_SECONDS = 40, 3
# Voicing must last this many frames of 10 ms either way. Less is more often a click than a voice.
RUN_REACH = 1
# Octaves between two frames beyond which the pitch has jumped, and is not interpolated.
MAX_GLIDE = 0.25


def robust_analysis(sound: Sound, settings: PitchSettings) -> Analysis:
    """It gives f0 and the probability of voicing for each frame."""

    def decide(chunks: list[Floats]) -> tuple[Floats, Floats]:
        calls = ((chunks, i) for i in range(len(chunks)))
        logits = np.concatenate(map_on_spare_cores(_chunk_logits, calls, len(chunks)))
        octaves = np.log2(np.concatenate([chunk[:, F0] for chunk in chunks]), dtype=float)
        chunks.clear()  # a long recording's evidence is large
        places = frame_times(sound.duration, settings.hop) * FRAME_RATE
        threshold = DEFAULT_THRESHOLD if settings.threshold is None else float(settings.threshold)
        return _read_at(places, octaves, logits, threshold)

    return evidence_analysis(sound, settings.fmin, settings.fmax)._replace(finish=decide)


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


@compiled
def _read_at(
    places: Floats, octaves: Floats, logits: Floats, threshold: float
) -> tuple[Floats, Floats]:
    """The pitch and the probability of voicing at fractional frames."""
    last = len(logits) - 1
    # An opening: each frame gets the best of the worst logits of the runs that hold it.
    worst = np.empty((len(logits), 1), np.float32)
    for frame in range(len(logits)):
        worst[frame, 0] = logits[frame]
        for other in range(max(frame - RUN_REACH, 0), min(frame + RUN_REACH, last) + 1):
            worst[frame, 0] = min(worst[frame, 0], logits[other])
    opened = running_max(worst, np.int64(RUN_REACH), np.int64(RUN_REACH))
    f0, strength = np.empty(len(places)), np.empty(len(places))
    for i in range(len(places)):
        before = min(int(places[i] + 1e-6), last)
        after, late = min(before + 1, last), places[i] - before
        rise, glide = opened[after, 0] - opened[before, 0], octaves[after] - octaves[before]
        strength[i] = 1 / (1 + math.exp(-opened[before, 0] - late * rise))
        if abs(glide) >= MAX_GLIDE:
            late = 1.0 if rise > 20 * (0.5 - late) else 0.0  # the nearer, or else the surer
        f0[i] = 2.0 ** (octaves[before] + late * glide) if strength[i] > threshold else np.nan
    return f0, strength
