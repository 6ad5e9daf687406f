"""From a pitch track to a few points for each segment, and from such points back to a track."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from .._utils.types import Floats
from ..dsp.grid import TIME_TOLERANCE, covered
from ..dsp.track import Track
from ..dsp.track_at_times import bridged_semitones

N_POINTS = 16
# A synthesiser may voice what the speaker did not, so the line across a gap counts for a little.
UNVOICED_WEIGHT = 0.02
# Seconds: the least that a segment is taken to last; the bell that smooths the joins between
# segments, about as the larynx would; and the step at which that is done, whatever the hop.
MIN_DURATION, SMOOTHING, FINE_HOP = 0.001, 0.012, 0.002


def part_means(track: Track, spans: Floats) -> tuple[Floats, Floats]:
    """Cut each span into equal parts. Return each part's mean semitones, and its voiced seconds."""
    cuts = _part_edges(spans)
    if len(track.times) == 0:
        return np.full_like(cuts[:, 1:], np.nan), np.diff(cuts)
    middles = (track.times[1:] + track.times[:-1]) / 2
    first, last = track.times[[0, -1]] + np.array([-0.5, 0.5]) * track.hop
    # Two more frames, unvoiced, reach over whatever lies beyond the track.
    edges = np.r_[min(first, cuts.min()) - 1, first, middles, last, max(last, cuts.max()) + 1]
    pitch = bridged_semitones(track, np.r_[first, track.times, last])
    seconds = np.diff(edges) * np.where(np.r_[False, track.values > 0, False], 1, UNVOICED_WEIGHT)
    sums, weights = (
        np.diff(np.interp(cuts, edges, np.append(0, each.cumsum())))
        for each in (pitch * seconds, seconds)
    )
    return sums / weights, weights


def join_parts(semitones: Floats, spans: Floats, times: Floats) -> Floats:
    """One smooth curve through the parts of all spans, at ``times``; NaN outside the spans."""
    if not len(spans):
        return np.full(len(times), np.nan)
    cuts = _part_edges(spans)
    middles = (cuts[:, 1:] + cuts[:, :-1]).ravel() / 2
    order, fine = middles.argsort(), np.arange(cuts.min(), cuts.max() + FINE_HOP, FINE_HOP)
    lines = np.interp(fine, middles[order], semitones.ravel()[order])
    curve = np.interp(times, fine, gaussian_filter1d(lines, SMOOTHING / FINE_HOP, mode="nearest"))
    return np.where(covered(times, spans + np.array([0, 2 * TIME_TOLERANCE])), curve, np.nan)


def _part_edges(spans: Floats) -> Floats:
    return spans[:, :1] + np.diff(spans).clip(MIN_DURATION) * np.linspace(0, 1, N_POINTS + 1)
