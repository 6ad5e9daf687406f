"""The default tracker: SWIPE strength above the noise, one best path, and learned voicing.

Rules turn the network's odds into a track: hum is put out, creak is bridged, and the range is kept.
"""

import math
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import binary_closing, binary_opening
from scipy.special import expit

from ..._utils.compiling import compiled
from ..._utils.types import Floats, Mask
from ..grid import frame_times, runs_of
from ..sound import Analysis, Sound
from ..track import PitchValues
from .evidence import F0, LEVELS, PADDING, gather_evidence
from .salience import FRAME, FRAME_RATE, RATE, running_max
from .settings import PitchSettings
from .voicing import (
    CONTEXT,
    CREAKY,
    OCTAVE_UP,
    ON_PATH,
    SILENT_LOGIT,
    STEADY,
    TOO_HIGH,
    judge_frames,
)

# Whole seconds. The margin is longer than the noise floor's reach, so chunks leave no seams.
CHUNK_SECONDS, MARGIN_SECONDS = 40, 3

DEFAULT_THRESHOLD = 0.5
# Voicing must last this many frames of 10 ms either way. Less is more often a click than a voice.
RUN_REACH = 1
# Octaves between two frames beyond which the pitch has jumped, and is not interpolated.
MAX_GLIDE = 0.25
# Octaves by which a pitch may lie outside the range and still be read as its limit: its error.
RANGE_SLACK = 0.01
# In log odds, for each octave by which a step exceeds what is free: so much, and so much a frame.
LEAP_COST, FREE_STEP, FREE_SPEED = 40.0, 0.1, 0.04
MAX_GAP_LEAP = 0.7  # octaves
# Neighbouring frames repeat one another's evidence, so each counts for no more than this.
MAX_LIFT_ODDS = 1.5
# Period doubling comes low in a speaker's range. So a lift costs these log odds for each octave by
# which it lands more than this far above their usual pitch.
HEIGHT_COST, FREE_HEIGHT = 10.0, 0.25
# Creak longer than this many frames hides too much of the contour to be bridged.
LONGEST_BRIDGE = 30
# Pitch is judged in windows of this many blocks of this many frames: 3 s in all.
N_BLOCKS, BLOCK_FRAMES = 12, 25
# It is constant if the blocks' medians differ by under 2 cents, plus what noise explains. That is
# the usual step between frames, and more once the steps are large. No living voice is that still.
DRIFT, LARGE_STEP, MAX_SPREAD = 2 / 1200, 10 / 1200, 0.06  # octaves
# A constant sound is hum if it lies this many bels under the loudest voice.
FAINT = 1.5
# So is a machine's sound at a pitch of the mains that keeps within this many bels for 5 s.
MAINS_HZ, MAINS_DRIFT, MAINS_BELS, MAINS_FRAMES = np.array([50, 60, 100, 120]), 0.01, 0.6, 500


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


class JudgedFrames(NamedTuple):
    """A row for each 10 ms."""

    octaves: Floats  # the path's pitch, from 1 Hz
    bels: Floats
    logits: Floats
    heights: Floats  # octaves from the usual pitch nearby


def decide(frames: JudgedFrames, times: Floats, settings: PitchSettings) -> PitchValues:
    threshold = DEFAULT_THRESHOLD if settings.threshold is None else float(settings.threshold)
    logits, low, high = frames.logits, math.log2(settings.fmin), math.log2(settings.fmax)
    octaves, voicing = _own_octave(frames.octaves, logits, frames.heights)
    too_high = logits[:, TOO_HIGH] > voicing.clip(0)
    too_high |= (octaves > high + RANGE_SLACK) & (voicing > 0)
    is_hum = find_hum(frames.octaves, frames.bels, too_high | (voicing > 0), logits[:, STEADY])
    voicing[too_high | (octaves < low - RANGE_SLACK)] = SILENT_LOGIT
    findings = np.column_stack([voicing, logits[:, CREAKY], too_high])
    findings[is_hum] = SILENT_LOGIT
    voicing, creak, lastingly_high = _without_short_runs(findings).T.copy()
    _bridge_creak(octaves, voicing, creak)
    places = times * FRAME_RATE
    f0, strength = _read_at(places, octaves.clip(low, high), voicing, threshold)
    creak = np.interp(places, np.arange(len(creak)), expit(creak))
    return PitchValues(f0, strength, creak, int((lastingly_high > 0).sum()) / FRAME_RATE)


@compiled
def _own_octave(path: Floats, logits: Floats, heights: Floats) -> tuple[Floats, Floats]:
    """The pitch and its log odds, once the path is lifted where period doubling drew it down.

    A Viterbi search over the voiced frames weighs the network's odds against leaps.
    """
    octaves, voicing = path.copy(), np.empty(len(path), np.float32)
    came_from, low, high, last = np.zeros((len(path), 2), np.int64), 0.0, 0.0, -1
    for frame in range(len(path)):
        on_path, octave_up = logits[frame, ON_PATH], logits[frame, OCTAVE_UP]
        on, up = 1 / (1 + math.exp(-on_path)), 1 / (1 + math.exp(-octave_up))
        voicing[frame] = max(
            np.float64(on_path), math.log((on + up + 1e-9) / max(1 - on - up, 0.01))
        )
        if voicing[frame] <= 0:
            continue
        step, free = path[frame] - path[max(last, 0)], FREE_STEP + FREE_SPEED * (frame - last)
        # No leap across a gap is worth avoiding by a leap within a voiced stretch.
        cost, most = LEAP_COST * (last >= 0), (2.0 if frame == last + 1 else MAX_GAP_LEAP)
        stay = cost * min(max(abs(step) - free, 0.0), most)
        sink = cost * min(max(abs(step - 1) - free, 0.0), most)
        lift = cost * min(max(abs(step + 1) - free, 0.0), most)
        came_from[frame, 0], came_from[frame, 1] = (
            high - sink > low - stay,
            high - stay > low - lift,
        )
        low, high = max(low - stay, high - sink), max(high - stay, low - lift)
        odds = min(math.log((up + 0.01) / (on + 0.01)), MAX_LIFT_ODDS)
        odds -= HEIGHT_COST * max(heights[frame] + 1 - FREE_HEIGHT, 0.0)
        low, high, last = 0.0, high - low + odds, frame
    state = int(high > low)
    for frame in range(last, -1, -1):
        if voicing[frame] > 0:
            octaves[frame] += state
            state = came_from[frame, state]
    return octaves, voicing


def _without_short_runs(logits: Floats) -> Floats:
    """In each column, a frame gets the best of the worst logits of the runs that hold it."""
    worst = -running_max(-logits, RUN_REACH, RUN_REACH)
    return running_max(worst, RUN_REACH, RUN_REACH)


def _bridge_creak(octaves: Floats, voicing: Floats, creak: Floats) -> None:
    """Creak has too few pulses to measure, so between two voiced frames the pitch goes straight."""
    if not (is_lost := (creak > 0) & (voicing <= 0)).any():
        return
    voiced = np.flatnonzero(voicing > 0)
    n_creaky = np.cumsum(is_lost)[voiced]
    lengths = voiced[1:] - voiced[:-1] - 1
    is_all_creak = (lengths > 0) & (lengths == n_creaky[1:] - n_creaky[:-1])
    for gap in np.flatnonzero(is_all_creak & (lengths <= LONGEST_BRIDGE)):
        ends = voiced[gap : gap + 2]
        inside = np.arange(ends[0] + 1, ends[1])
        octaves[inside] = np.interp(inside, ends, octaves[ends])
        voicing[inside] = creak[inside].mean()


@compiled
def _read_at(
    places: Floats, octaves: Floats, logits: Floats, threshold: float
) -> tuple[Floats, Floats]:
    """The pitch and the probability of voicing at fractional frames."""
    last = len(logits) - 1
    f0, strength = np.empty(len(places)), np.empty(len(places))
    for i in range(len(places)):
        before = min(int(places[i] + 1e-6), last)
        after, late = min(before + 1, last), places[i] - before
        rise, glide = logits[after] - logits[before], octaves[after] - octaves[before]
        strength[i] = 1 / (1 + math.exp(-logits[before] - late * rise))
        if abs(glide) >= MAX_GLIDE:
            late = 1.0 if rise > 20 * (0.5 - late) else 0.0  # the nearer, or else the surer
        f0[i] = 2.0 ** (octaves[before] + late * glide) if strength[i] > threshold else np.nan
    return f0, strength


def find_hum(octaves: Floats, bels: Floats, is_pitched: Mask, machine_odds: Floats) -> Mask:
    """Mark the frames of constant pitch that are faint, or that sound like the mains.

    Any other constant sound is what was recorded, as a test tone or a synthetic vowel is.
    """
    is_constant, is_mains = np.zeros((2, len(octaves)), bool)
    if not (stretches := _constant_stretches(octaves, machine_odds)):
        return is_mains
    for frames in stretches:
        is_constant[frames], tone = True, np.median(octaves[frames])
        if (
            frames.stop - frames.start >= MAINS_FRAMES
            and np.abs(np.log2(MAINS_HZ) - tone).min() < MAINS_DRIFT
            and np.ptp(np.quantile(bels[frames], [0.25, 0.75])) < MAINS_BELS
            and np.median(machine_odds[frames]) > 0
        ):
            is_mains[frames] = np.abs(octaves[frames] - tone) < 2 * MAX_SPREAD
    loudest_voice = bels.max(where=is_pitched & ~is_constant, initial=-np.inf)
    return is_mains | (is_constant & (bels < loudest_voice - FAINT))


def _constant_stretches(octaves: Floats, machine_odds: Floats) -> list[slice]:
    n_frames = len(octaves) // BLOCK_FRAMES * BLOCK_FRAMES
    if n_frames < N_BLOCKS * BLOCK_FRAMES:
        return []
    blocks = octaves[:n_frames].reshape(-1, BLOCK_FRAMES)
    pitches = _medians(blocks)
    is_machine = _medians(machine_odds[:n_frames].reshape(blocks.shape)) > 0
    is_level = np.abs(pitches[1:] - pitches[:-1]) < MAX_SPREAD
    if max(np.count_nonzero(is_level), np.count_nonzero(is_machine)) < N_BLOCKS - 4:
        return []  # the quick way out, for most sentences
    # The highest and the lowest block of a window are left out, as noise may lead the path astray.
    medians = np.sort(sliding_window_view(pitches, N_BLOCKS))
    spreads, window = medians[:, -2] - medians[:, 1], np.full(N_BLOCKS, 1 / N_BLOCKS)
    steps = np.convolve(_medians(np.abs(blocks[:, 1:] - blocks[:, :-1])), window, "valid")
    is_still = spreads < np.minimum(DRIFT + steps * (1 + steps / LARGE_STEP), MAX_SPREAD)
    is_still |= np.convolve(is_machine, window, "valid") > 0.9
    if not is_still.any():
        return []
    # One window may be still by chance, and one that noise spoils should not cut a stretch in two.
    is_covered = np.convolve(binary_opening(is_still, np.ones(3)), window) > 0
    is_covered |= binary_closing(is_covered, np.ones(N_BLOCKS // 2))
    # A stretch takes in the last few frames too, which fill no block.
    return [
        slice(first, stop if stop < n_frames else len(octaves))
        for first, stop in runs_of(is_covered) * BLOCK_FRAMES
    ]


def _medians(blocks: Floats) -> Floats:
    """Several times as fast as NumPy's median, on a sentence."""
    return np.sort(blocks)[:, blocks.shape[1] // 2]
