"""What counts as a segment, and which tiers give it."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .._utils.checks import check_number, listing
from ..io.tiers import Interval, Tier
from .phones import (
    MONOPHTHONGS,
    Alphabet,
    is_pause,
    is_pause_among_syllables,
    is_pause_among_words,
    without_stress,
)
from .syllabify import build_syllables
from .tier_names import (
    PHONE_TIERS,
    PHRASE_TIERS,
    SYLLABLE_TIERS,
    WORD_TIERS,
    find_tiers,
    require_tiers,
    with_usual_name,
)

UNITS = ("syllable", "vowel", "rhyme", "phone", "word", "phrase", "file")
# Seconds. The closure of a stop is shorter.
DEFAULT_MIN_PAUSE = 0.15


class Segment(NamedTuple):
    start: float
    end: float
    origin: str
    label: str | None = None
    word: str | None = None
    nucleus: float = math.nan
    stress: float = math.nan
    speaker: str | None = None
    # A vowel or a rhyme has the pauses, and the place in the phrase, of its syllable.
    syllable: tuple[float, float] | None = None


@dataclass(frozen=True)
class Segmentation:
    """The options of :func:`read_corpus` that say what a segment is, and what is told of it."""

    unit: str = "syllable"
    tier: str | None = None
    vowels: str | Collection[str] | None = None
    phone_tier: str | None = None
    columns_from: Sequence[str] = ()
    min_pause: float = DEFAULT_MIN_PAUSE

    def __post_init__(self) -> None:
        if self.unit not in UNITS:
            raise ValueError(
                f"unit must be one of {listing(UNITS)}; got {self.unit!r}. For another kind of "
                'segment, name its tier: tier="accents", or --tier accents.'
            )
        if self.tier is not None and self.unit != "syllable":
            raise ValueError(
                f"tier={self.tier!r} and unit={self.unit!r} each say what a segment is. Drop one, "
                "or name the tier that holds the phones with phone_tier."
            )
        check_number("min_pause", self.min_pause, 0.001, unit="seconds")
        if isinstance(self.vowels, str):
            named = MONOPHTHONGS if self.vowels == "monophthongs" else tuple(self.vowels.split())
            object.__setattr__(self, "vowels", named)
        names = [self.columns_from] if isinstance(self.columns_from, str) else self.columns_from
        object.__setattr__(self, "columns_from", tuple(names))

    @property
    def needs_annotation(self) -> bool:
        is_named = (self.tier, self.phone_tier) != (None, None)
        return is_named or self.unit in ("vowel", "rhyme", "phone", "word")

    @property
    def phone_tiers(self) -> Sequence[str]:
        return PHONE_TIERS if self.phone_tier is None else [self.phone_tier]

    def kind(self) -> dict[str, str]:
        """The one option that says what a segment is."""
        return {"unit": self.unit} if self.tier is None else {"tier": self.tier}

    def interval_tiers(self, tiers: Sequence[Tier]) -> list[Tier]:
        spans = [tier for tier in tiers if not tier.is_point and tier.intervals]
        return [with_usual_name(tier) for tier in spans] if self.phone_tier is None else spans

    def from_tiers(self, tiers: Sequence[Tier]) -> list[Segment] | None:
        """The annotated segments; None for syllables or phrases that no tier of theirs gives."""
        if self.tier is not None:
            return _tier_segments(require_tiers(tiers, [self.tier], "Name one of these."))
        spans = self.interval_tiers(tiers)
        if self.unit == "phrase":
            return _tier_segments(find_tiers(spans, PHRASE_TIERS), is_pause_among_words) or None
        if self.unit == "word":
            found = require_tiers(spans, WORD_TIERS, "Name the one with the words in tier instead.")
            return _tier_segments(found, is_pause_among_words)
        if self.unit == "syllable" and self.phone_tier is None:
            if marked := _tier_segments(
                find_tiers(spans, SYLLABLE_TIERS), is_pause_among_syllables
            ):
                return marked
            if not any(tier.labelled() for tier in find_tiers(spans, PHONE_TIERS).values()):
                return None
        found = require_tiers(
            spans, self.phone_tiers, "Name the one with the phones in phone_tier."
        )
        if self.unit == "phone":
            return [
                Segment(
                    start,
                    end,
                    "phones",
                    label.strip(),
                    None,
                    math.nan,
                    without_stress(label.strip())[1],
                    speaker,
                )
                for speaker, tier in found.items()
                for start, end, label in tier.intervals
                if not is_pause(label)
            ]
        return list(_syllable_parts(found, spans, self.unit, self.vowels))


def _tier_segments(
    found: dict[str | None, Tier], is_skipped: Callable[[str], bool] | None = None
) -> list[Segment]:
    return [
        Segment(start, end, "tier", label, speaker=speaker)
        for speaker, tier in found.items()
        for start, end, label in tier.labelled()
        if not (is_skipped and is_skipped(label))
    ]


def _syllable_parts(
    found: dict[str | None, Tier], tiers: Sequence[Tier], unit: str, vowels: Collection[str] | None
) -> Iterator[Segment]:
    """Syllables, rhymes or vowels, from each speaker's phone tier."""
    word_tiers = find_tiers(tiers, WORD_TIERS)
    for speaker, tier in found.items():
        phones = sorted(Interval(start, end, label.strip()) for start, end, label in tier.intervals)
        words = sorted(word_tiers[speaker].labelled()) if speaker in word_tiers else []
        alphabet = Alphabet({phone.label for phone in phones}, vowels)
        for syllable in build_syllables(phones, words, alphabet):
            nucleus = syllable.phones[syllable.nucleus]
            vowel, stress = without_stress(nucleus.label)
            if unit == "vowel" and nucleus.label not in alphabet.vowels:
                continue
            parts = syllable.phones if unit == "syllable" else syllable.phones[syllable.nucleus :]
            end = nucleus.end if unit == "vowel" else parts[-1].end
            label = vowel if unit == "vowel" else " ".join(phone.label for phone in parts)
            middle = (nucleus.start + nucleus.end) / 2
            whole = syllable.phones[0].start, syllable.phones[-1].end
            yield Segment(
                parts[0].start, end, "phones", label, syllable.word, middle, stress, speaker, whole
            )
