"""Where segments stand in their recording: in which word and phrase, and beside which pauses."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

from ...dsp.grid import TIME_TOLERANCE
from ...io.annotations.tiers import Interval, Tier
from .phones import is_pause_among_syllables, is_pause_among_words, is_silent_phone
from .segmentation import Segment, Segmentation
from .syllabify import MIN_SILENCE
from .tier_names import PHRASE_TIERS, SYLLABLE_TIERS, WORD_TIERS, find_tiers, for_speaker

PLACE_COLUMNS = ("word_id", "phrase_id", "phrase_final", "pause_before", "pause_after")


class Spans:
    """Stretches in order of time, such as words or phrases.

    A row lies at the start of one if it begins before that one's ``head``, and at its end if it
    ends after its ``tail``. These are the middles of its first and last part, so that tiers whose
    boundaries differ a little still agree.
    """

    def __init__(self) -> None:
        self.starts: list[float] = []
        self.ends: list[float] = []
        self.heads: list[float] = []
        self.tails: list[float] = []

    @classmethod
    def joining(cls, parts: Iterable[tuple[float, float, float, float]], min_gap: float) -> "Spans":
        """Join sorted spans wherever they lie less than ``min_gap`` apart."""
        spans, min_gap = cls(), min_gap - TIME_TOLERANCE
        ends, heads, tails = spans.ends, spans.heads, spans.tails
        for start, end, head, tail in parts:
            if not ends or start - ends[-1] >= min_gap:
                spans.add(start, end, head, tail)
                continue
            if end > ends[-1]:
                ends[-1] = end
            if head < heads[-1]:
                heads[-1] = head
            if tail > tails[-1]:
                tails[-1] = tail
        return spans

    def __iter__(self) -> Iterator[tuple[float, float, float, float]]:
        return zip(self.starts, self.ends, self.heads, self.tails, strict=True)

    @classmethod
    def marked(cls, intervals: Sequence[Interval], parts: Sequence[Interval] = ()) -> "Spans":
        """Take sorted intervals as they are, with these parts inside them."""
        spans, middles = cls(), sorted((part.start + part.end) / 2 for part in parts)
        for start, end, _ in intervals:
            inside = middles[bisect_left(middles, start) : bisect_left(middles, end)] or [
                (start + end) / 2
            ]
            spans.add(start, end, inside[0], inside[-1])
        return spans

    def add(self, start: float, end: float, head: float, tail: float) -> None:
        self.starts.append(start)
        self.ends.append(end)
        self.heads.append(head)
        self.tails.append(tail)

    def covered_by(self, start: float, end: float, anchor: float) -> range:
        """The spans that a row lies in: the one at its anchor, and any that it mostly covers."""
        starts, ends = self.starts, self.ends
        first = bisect_right(starts, anchor) - 1
        stop = first + 1
        if first < 0 or anchor > ends[first]:
            first += 1
        while first > 0 and start < (starts[first - 1] + ends[first - 1]) / 2:
            first -= 1
        while stop < len(starts) and (starts[stop] + ends[stop]) / 2 < end:
            stop += 1
        return range(first, stop)

    def holding(self, start: float, end: float, anchor: float, has_nucleus: bool) -> int | None:
        """The one span that a row belongs to. Spans may overlap, as TIMIT's words do."""
        covered = self.covered_by(start, end, anchor)
        if len(covered) == 1:
            return covered[0]
        low, high = (anchor, anchor) if has_nucleus else (start, end)
        around = [n for n in covered if self.starts[n] <= low and high <= self.ends[n]]
        return min(around, key=lambda n: self.ends[n] - self.starts[n], default=None)

    def edges(
        self, rows: Sequence[tuple[float, float, float]]
    ) -> Iterator[tuple[range, bool, bool]]:
        """For each row, the spans that it lies in, and whether it opens and closes them."""
        covered = [self.covered_by(*row) for row in rows]
        earliest, latest = self.heads.copy(), self.tails.copy()
        for (start, end, _), spans in zip(rows, covered, strict=True):
            if spans:
                earliest[spans[0]] = min(earliest[spans[0]], start)
                latest[spans[-1]] = max(latest[spans[-1]], end)
        for (start, end, _), spans in zip(rows, covered, strict=True):
            opens = bool(spans) and start <= earliest[spans[0]]
            yield spans, opens, bool(spans) and end >= latest[spans[-1]]


class SpeakerUnits(NamedTuple):
    """What one speaker says in one recording."""

    words: list[Interval]
    word_spans: Spans
    phrases: Spans
    stretches: Spans  # of speech with no pause at all
    first_word: int
    first_phrase: int


class Hierarchy:
    """A recording's words, phrases and pauses, numbered from 0 across its speakers.

    A pause is any time that no phone, syllable or word covers. Where no tier has those, the
    ``detected`` syllables stand in for them.
    """

    def __init__(
        self, tiers: Sequence[Tier], options: Segmentation, detected: Sequence[Segment] = ()
    ) -> None:
        spans = options.interval_tiers(tiers)
        words = _spoken(spans, WORD_TIERS, is_pause_among_words)
        syllables = _spoken(spans, SYLLABLE_TIERS, is_pause_among_syllables)
        phones = _spoken(spans, options.phone_tiers, is_silent_phone)
        phrases = _spoken(spans, PHRASE_TIERS, is_pause_among_words)
        speech = {s: words[s] + syllables[s] + phones[s] for s in words | syllables | phones}
        for speaker, gaps in _unplaced_words(spans).items():
            speech[speaker] = speech.get(speaker, []) + gaps
        if not speech and detected:
            speaker = next(iter(phrases)) if len(phrases) == 1 else None
            speech = {speaker: [Interval(segment.start, segment.end, "") for segment in detected]}
        self.talks: dict[str | None, SpeakerUnits] = {}
        self.n_words = self.n_phrases = 0
        for speaker, parts in {**phrases, **speech}.items():
            each = sorted(
                (start, end, (start + end) / 2, (start + end) / 2) for start, end, _ in parts
            )
            stretches = Spans.joining(each, min(MIN_SILENCE, options.min_pause))
            if phrases[speaker]:
                own = Spans.marked(phrases[speaker], parts)
            else:
                own = Spans.joining(stretches, options.min_pause)
            said = words[speaker]
            self.talks[speaker] = SpeakerUnits(
                said, Spans.marked(said), own, stretches, self.n_words, self.n_phrases
            )
            self.n_words += len(said)
            self.n_phrases += len(own.starts)

    def speaker_at(self, time: float, reach: float) -> str | None:
        """Who speaks then, or else nearest within ``reach``; None where two speak at once."""
        gaps = {}
        for speaker, talk in self.talks.items():
            spans, after = talk.stretches, bisect_right(talk.stretches.starts, time)
            since = max(0, time - spans.ends[after - 1]) if after else math.inf
            gaps[speaker] = min(
                [since, *(start - time for start in spans.starts[after : after + 1])]
            )
        nearest = [name for name, gap in gaps.items() if gap == min(reach, *gaps.values())]
        return nearest[0] if len(nearest) == 1 else None

    def phrase_segments(self, origin: str) -> list[Segment]:
        """Each phrase, with its words as its label."""
        segments = []
        for speaker, talk in self.talks.items():
            for start, end, _, _ in talk.phrases:
                inside = talk.word_spans.covered_by(start, end, (start + end) / 2)
                label = " ".join(talk.words[number].label.strip() for number in inside)
                segments.append(Segment(start, end, origin, label or None, speaker=speaker))
        return segments

    def word_numbers(self, words: Sequence[Segment]) -> list[int | None]:
        """For the segments of the word tiers themselves."""
        numbers: dict[Any, int] = {
            (speaker, *word): talk.first_word + number
            for speaker, talk in self.talks.items()
            for number, word in enumerate(talk.words)
        }
        return [numbers.get((word.speaker, word.start, word.end, word.label)) for word in words]

    def place(self, segments: Sequence[Segment]) -> dict[str, list[Any]]:
        """The columns ``word`` and ``PLACE_COLUMNS``, with None for what is not known."""
        places: list[tuple[Any, ...]] = [(None,) * (1 + len(PLACE_COLUMNS))] * len(segments)
        numbers = defaultdict(list)
        for number, segment in enumerate(segments):
            if segment.has_times:
                numbers[segment.speaker].append(number)
        for speaker, own in numbers.items():
            if talk := for_speaker(self.talks, speaker):
                rows = [segments[number] for number in own]
                for number, place in zip(own, _places(talk, rows), strict=True):
                    places[number] = place
        columns = map(list, zip(*places, strict=True))
        return dict(zip(("word", *PLACE_COLUMNS), columns, strict=False))


def _spoken(
    tiers: Sequence[Tier], names: Sequence[str], is_pause: Callable[[str], bool]
) -> dict[str | None, list[Interval]]:
    spoken = defaultdict(list)
    # Two tiers of one name are an error only where the segments come from them.
    with suppress(ValueError):
        for speaker, tier in find_tiers(tiers, names).items():
            if intervals := sorted(
                i
                for i in tier.intervals
                if i.end > i.start and not tier.marks_pause(i.label, is_pause)
            ):
                spoken[speaker] = intervals
    return spoken


def _unplaced_words(tiers: Sequence[Tier]) -> dict[str | None, list[Interval]]:
    """A word with no times, as whisperX leaves a numeral, fills the gap between its neighbours."""
    gaps = defaultdict(list)
    with suppress(ValueError):
        for speaker, tier in find_tiers(tiers, WORD_TIERS).items():
            timed = [(n, word) for n, word in enumerate(tier.intervals) if word.has_times]
            for (first, before), (last, after) in pairwise(timed):
                if last > first + 1 and after.start > before.end:
                    gaps[speaker].append(Interval(before.end, after.start, ""))
    return gaps


def _places(talk: SpeakerUnits, segments: Sequence[Segment]) -> Iterator[tuple[Any, ...]]:
    rows = [
        (*(s.syllable or s[:2]), (s.start + s.end) / 2 if math.isnan(s.nucleus) else s.nucleus)
        for s in segments
    ]
    starts, ends = talk.stretches.starts, talk.stretches.ends
    pauses = [
        None,
        *(round(start - end, 6) for start, end in zip(starts[1:], ends, strict=False)),
        None,
    ]
    for segment, row, (phrases, _, is_final), (stretches, opens, closes) in zip(
        segments, rows, talk.phrases.edges(rows), talk.stretches.edges(rows), strict=True
    ):
        word = talk.word_spans.holding(*row, not math.isnan(segment.nucleus))
        yield (
            None if word is None else talk.words[word].label,
            None if word is None else talk.first_word + word,
            talk.first_phrase + phrases[0] if len(phrases) == 1 else None,
            is_final if phrases else None,
            pauses[stretches[0]] if opens else 0.0 if stretches else None,
            pauses[stretches[-1] + 1] if closes else 0.0 if stretches else None,
        )
