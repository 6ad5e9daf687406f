"""From one recording's tiers to its syllables, vowels, rhymes or a named tier's intervals."""

import math
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from .._checks import listing
from ..io.tier import Interval, Tier
from .phones import Alphabet, is_pause_among_syllables, without_stress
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
