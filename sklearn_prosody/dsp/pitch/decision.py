"""From the network's odds to a track: hum is put out, creak is bridged, and the range is kept."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ..._utils.compiling import compiled
from ..._utils.types import Floats
from ..track import PitchValues
from .hum import find_hum
from .running_max import running_max
from .salience import FRAME_RATE
from .settings import PitchSettings
from .voicing import CREAKY, OCTAVE_UP, ON_PATH, SILENT_LOGIT, STEADY, TOO_HIGH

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
