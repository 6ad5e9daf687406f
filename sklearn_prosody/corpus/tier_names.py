"""Finding the tiers of phones, syllables, words and phrases by their names, for each speaker."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from .._utils.checks import listing
from .._utils.types import Item
from ..io.tiers import Tier
from .phones import look_like_phones

PHONE_TIERS = ("phones", "phone", "phn", "phonemes", "phoneme", "mau", "segments", "segment")
SYLLABLE_TIERS = ("syllables", "syllable", "sylls", "syll", "syl", "mas")
WORD_TIERS = ("words", "word", "wrd", "ort-mau")
PHRASE_TIERS = ("phrases", "phrase")
# Aligners name the tiers of a conversation "Ann - words" and "Ann - phones".
SPEAKER_SEPARATOR = " - "


def find_tiers(tiers: Sequence[Tier], names: Sequence[str]) -> dict[str | None, Tier]:
    """For each speaker (None where the name has none), the tier with the earliest of ``names``."""
    places = _tier_places(tuple(tier.name for tier in tiers), tuple(names))
    return {speaker: tiers[place] for speaker, place in places.items()}


@lru_cache(maxsize=1024)  # a corpus's files mostly have the same tiers
def _tier_places(tiers: tuple[str, ...], names: tuple[str, ...]) -> dict[str | None, int]:
    found: dict[str | None, int] = {}
    for name in names:
        matches = [i for i, tier in enumerate(tiers) if tier == name] or [
            i for i, tier in enumerate(tiers) if _is_named(tier, name)
        ]
        speakers = [tiers[i].rpartition(SPEAKER_SEPARATOR)[0].strip() or None for i in matches]
        if len(set(speakers)) < len(speakers):
            raise ValueError(f"two tiers are named {name!r}. Rename or remove one.")
        found = dict(zip(speakers, matches, strict=True)) | found
    return found


def _is_named(tier_name: str, name: str) -> bool:
    full = tier_name.strip().lower()
    return name.strip().lower() in (full, full.rpartition(SPEAKER_SEPARATOR)[2])


def require_tiers(tiers: Sequence[Tier], names: Sequence[str], mend: str) -> dict[str | None, Tier]:
    if not (found := find_tiers(tiers, names)):
        raise ValueError(
            f"there is no tier {names[0]!r}, only {listing(tier.name for tier in tiers)}. {mend}"
        )
    return found


def with_usual_name(tier: Tier) -> Tier:
    """Formats such as HTK's have no tier names, and mostly hold phones."""
    is_phones = not tier.name and look_like_phones([interval.label for interval in tier.intervals])
    return replace(tier, name=PHONE_TIERS[0]) if is_phones else tier


def for_speaker(by_speaker: Mapping[str | None, Item], speaker: str | None) -> Item | None:
    """What is theirs; else what names nobody; else, for an unnamed speaker, the only one."""
    if speaker is None and len(by_speaker) == 1:
        return next(iter(by_speaker.values()))
    return by_speaker.get(speaker, by_speaker.get(None))
