"""The default tracker: SWIPE strength above the noise, one best path, and learned voicing."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d
from scipy.special import expit

from .._types import Floats
from .evidence import F0, PADDING, gather_evidence
from .grid import frame_times
from .salience import FRAME, FRAME_RATE, RATE
from .settings import PitchSettings
from .sound import Sound
from .voicing import CONTEXT, voicing_logits

DEFAULT_THRESHOLD = 0.5
# Whole seconds. The margin is longer than the noise floor's reach, so chunks leave no seams.
CHUNK_SECONDS, MARGIN_SECONDS = 40, 3
# Of 10 ms. Shorter voicing is more often a click than a voice.
MIN_RUN_FRAMES = 3
# Octaves between two frames beyond which the pitch has jumped, and is not interpolated.
MAX_GLIDE = 0.25


def track_robust(sound: Sound, settings: PitchSettings) -> tuple[Floats, Floats]:
    """Return f0 and the probability of voicing for each frame."""
    chunks = list(evidence_chunks(sound, settings.fmin, settings.fmax))
    logits = np.concatenate(list(_logit_chunks(chunks)))
    logits = maximum_filter1d(minimum_filter1d(logits, MIN_RUN_FRAMES), MIN_RUN_FRAMES)
    octaves = np.log2(np.concatenate([chunk[:, F0] for chunk in chunks]), dtype=float)
    del chunks
    places, frames = frame_times(sound.duration, settings.hop) * FRAME_RATE, np.arange(len(logits))
    strength = expit(np.interp(places, frames, logits))
    glided = np.interp(places, frames, octaves)
    before = np.minimum((places + 1e-6).astype(int), frames[-1])
    after = np.minimum(before + 1, frames[-1])
    surer = np.where(logits[after] - logits[before] > 20 * (before + 0.5 - places), after, before)
    is_glide = np.abs(octaves[after] - octaves[before]) < MAX_GLIDE
    threshold = DEFAULT_THRESHOLD if settings.threshold is None else settings.threshold
    return np.where(
        strength > threshold, 2 ** np.where(is_glide, glided, octaves[surer]), np.nan
    ), strength


def evidence_chunks(sound: Sound, fmin: float, fmax: float) -> Iterator[Floats]:
    total, step, margin = sound.length_at(RATE), CHUNK_SECONDS * RATE, MARGIN_SECONDS * RATE
    for start, chunk in sound.chunks(RATE, step, margin + PADDING):
        before, onwards = min(start, margin), min(total - start, step + margin)
        evidence = gather_evidence(
            chunk[margin - before : margin + onwards + 2 * PADDING], fmin, fmax
        )
        yield evidence[before // FRAME : (before + step) // FRAME]


def _logit_chunks(chunks: list[Floats]) -> Iterator[Floats]:
    reach = -(-CONTEXT // len(chunks[0]))
    for i, chunk in enumerate(chunks):
        before = [c[-CONTEXT:] for c in chunks[max(0, i - reach) : i]]
        after = [c[:CONTEXT] for c in chunks[i + 1 : i + 1 + reach]]
        first = sum(map(len, before))
        yield voicing_logits(np.concatenate([*before, chunk, *after]))[first : first + len(chunk)]
