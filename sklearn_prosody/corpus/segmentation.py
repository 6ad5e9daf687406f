"""From one recording's tiers to its syllables, vowels, rhymes or a named tier's intervals."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from .._utils.checks import listing
from ..io.tiers import Interval, Tier
from .phones import (
    MONOPHTHONGS,
    Alphabet,
    is_pause_among_syllables,
    look_like_phones,
    without_stress,
)
from .syllabify import build_syllables

SYLLABLE_TIERS = ("syllables", "syllable", "sylls", "syll", "syl", "mas")
PHONE_TIERS = ("phones", "phone", "phn", "phonemes", "phoneme", "mau", "segments", "segment")
WORD_TIERS = ("words", "word", "wrd", "ort-mau")
# Aligners name the tiers of a conversation "Ann - words" and "Ann - phones".
SPEAKER_SEPARATOR = " - "


class Segment(NamedTuple):
    start: float
    end: float
    origin: str
    label: str | None = None
    word: str | None = None
    nucleus: float = math.nan
    stress: float = math.nan
    speaker: str | None = None


def find_tiers(tiers: Sequence[Tier], names: Sequence[str]) -> dict[str | None, Tier]:
    """For each speaker (None where the name has none), the tier with the earliest of ``names``."""
    found: dict[str | None, Tier] = {}
    for name in names:
        matches = [t for t in tiers if t.name == name] or [
            t for t in tiers if _is_named(t.name, name)
        ]
        speakers = [tier.name.rpartition(SPEAKER_SEPARATOR)[0].strip() or None for tier in matches]
        if len(set(speakers)) < len(speakers):
            raise ValueError(f"two tiers are named {name!r}. Rename or remove one.")
        found = dict(zip(speakers, matches, strict=True)) | found
    return found


@lru_cache(maxsize=4096)
def _is_named(tier_name: str, name: str) -> bool:
    full = tier_name.strip().lower()
    return name.strip().lower() in (full, full.rpartition(SPEAKER_SEPARATOR)[2])


def require_tiers(tiers: Sequence[Tier], names: Sequence[str], mend: str) -> dict[str | None, Tier]:
    if not (found := find_tiers(tiers, names)):
        raise ValueError(
            f"there is no tier {names[0]!r}, only {listing(tier.name for tier in tiers)}. {mend}"
        )
    return found


def tier_segments(found: dict[str | None, Tier], skip_pauses: bool) -> list[Segment]:
    return [
        Segment(start, end, "tier", label, speaker=speaker)
        for speaker, tier in found.items()
        for start, end, label in tier.labelled()
        if not (skip_pauses and is_pause_among_syllables(label))
    ]


def phone_segments(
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
            yield Segment(
                parts[0].start, end, "phones", label, syllable.word, middle, stress, speaker
            )


UNITS = ("syllable", "vowel", "rhyme", "file")


@dataclass(frozen=True)
class Segmentation:
    """The options of :func:`read_corpus` that say what a segment is."""

    unit: str = "syllable"
    tier: str | None = None
    vowels: str | Collection[str] | None = None
    phone_tier: str | None = None

    def __post_init__(self) -> None:
        if self.unit not in UNITS:
            raise ValueError(
                f"unit must be one of {listing(UNITS)}; got {self.unit!r}. For words or phrases, "
                'name their tier: tier="words", or --tier words.'
            )
        if self.tier is not None and self.unit != "syllable":
            raise ValueError(
                f"tier={self.tier!r} and unit={self.unit!r} each say what a segment is. Drop one, "
                "or name the tier that holds the phones with phone_tier."
            )
        if isinstance(self.vowels, str):
            named = MONOPHTHONGS if self.vowels == "monophthongs" else tuple(self.vowels.split())
            object.__setattr__(self, "vowels", named)

    @property
    def needs_annotation(self) -> bool:
        return self.unit in ("vowel", "rhyme") or (self.tier, self.phone_tier) != (None, None)

    def from_tiers(self, tiers: list[Tier]) -> list[Segment] | None:
        """The annotated segments; None if syllables are wanted and no tier gives them."""
        if self.tier is not None:
            return tier_segments(require_tiers(tiers, [self.tier], "Name one of these."), False)
        spans = [tier for tier in tiers if not tier.is_point and tier.intervals]
        spans = [_named(tier) for tier in spans] if self.phone_tier is None else spans
        phone_names = PHONE_TIERS if self.phone_tier is None else [self.phone_tier]
        if self.unit == "syllable" and self.phone_tier is None:
            if segments := tier_segments(find_tiers(spans, SYLLABLE_TIERS), skip_pauses=True):
                return segments
            if not any(tier.labelled() for tier in find_tiers(spans, phone_names).values()):
                return None
        found = require_tiers(spans, phone_names, "Name the one with the phones in phone_tier.")
        return list(phone_segments(found, spans, self.unit, self.vowels))


def _named(tier: Tier) -> Tier:
    """Formats such as HTK's have no tier names, and mostly hold phones."""
    is_phones = not tier.name and look_like_phones([interval.label for interval in tier.intervals])
    return replace(tier, name=PHONE_TIERS[0]) if is_phones else tier
