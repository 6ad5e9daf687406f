"""The labels of other tiers, as columns of the segment table."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from .._utils.checks import listing
from ..io.tiers import Tier
from .segmentation import Segment
from .tier_names import for_speaker, require_tiers

# Seconds. A point this near a boundary was meant to lie on it.
ON_BOUNDARY = 0.001


def labels_from_tier(
    tiers: Sequence[Tier], name: str, segments: Sequence[Segment]
) -> list[str | None]:
    """Each segment's labels on the tier of that name, joined by spaces."""
    found = require_tiers(tiers, [name], "Name one of these in columns_from.")
    labels: list[str | None] = [None] * len(segments)
    for speaker in {segment.speaker for segment in segments}:
        if (tier := for_speaker(found, speaker)) is None:
            if speaker is None:
                raise ValueError(
                    f"{listing(found)} each have a tier {name!r}, and the segments are of none of "
                    "them. Give one tier's full name in columns_from."
                )
            continue
        marks = sorted(tier.timed().labelled())
        middles = sorted(((mark.start + mark.end) / 2, i) for i, mark in enumerate(marks))
        times, starts = [time for time, _ in middles], [mark.start for mark in marks]
        own = [n for n, each in enumerate(segments) if each.speaker == speaker and each.has_times]
        ends = sorted(segments[number].end for number in own)
        for number in own:
            start, end = segments[number][:2]
            # Tones and breaks on a boundary belong to what ends there, if anything does.
            follows = bisect_left(ends, start - ON_BOUNDARY) < bisect_right(
                ends, start + ON_BOUNDARY
            )
            first = bisect_right(
                times, start + (ON_BOUNDARY if follows and start < end else -ON_BOUNDARY)
            )
            held = {i for _, i in middles[first : bisect_right(times, end + ON_BOUNDARY)]}
            around = bisect_right(starts, (start + end) / 2) - 1
            if around >= 0 and marks[around].end > (start + end) / 2:
                held.add(around)
            labels[number] = " ".join(marks[i].label.strip() for i in sorted(held)) or None
    return labels
