"""Finding the tiers of phones, syllables, words and phrases by their names, for each speaker."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from ..._utils.notices import listing
from ..._utils.types import Item
from ...io.annotations.tiers import SPEAKER_SEPARATOR, Tier
from .alphabets import look_like_phones

PHONE_TIERS = ("phones", "phone", "phn", "phonemes", "phoneme", "mau", "segments", "segment")
SYLLABLE_TIERS = ("syllables", "syllable", "sylls", "syll", "syl", "mas")
WORD_TIERS = ("words", "word", "wrd", "ort-mau")
PHRASE_TIERS = ("phrases", "phrase")

# A tier's name, its speaker and its content.
Head = tuple[str, str | None, str]


def find_tiers(tiers: Sequence[Tier], names: Sequence[str]) -> dict[str | None, Tier]:
    """For each speaker (None where the name has none), the tier with the earliest of ``names``."""
    places = _tier_places(tuple((t.name, t.speaker, t.content) for t in tiers), tuple(names))
    return {speaker: tiers[place] for speaker, place in places.items()}


@lru_cache(maxsize=1024)  # a corpus's files mostly have the same tiers
def _tier_places(heads: tuple[Head, ...], names: tuple[str, ...]) -> dict[str | None, int]:
    parts = [_name_parts(name, speaker) for name, speaker, _ in heads]
    found: dict[str | None, int] = {}
    for name in names:
        key = name.strip().lower()
        matches = [i for i, head in enumerate(heads) if head[0] == name]
        if not matches or heads[matches[0]][1]:
            matches = [
                i for i, head in enumerate(heads) if key in (head[0].strip().lower(), parts[i][0])
            ]
        exact = {parts[i][1] for i in matches if heads[i][0] == name}
        matches = [i for i in matches if heads[i][0] == name or parts[i][1] not in exact]
        speakers = [parts[i][1] for i in matches]
        if len(set(speakers)) < len(speakers):
            raise ValueError(f"two tiers are named {name!r}. Rename or remove one.")
        found = dict(zip(speakers, matches, strict=True)) | found
    # ELAN's tiers may be named after their speakers alone, and share a type.
    typed = [i for i, head in enumerate(heads) if head[2] and head[2].lower() == names[0].lower()]
    by_type = {parts[i][1]: i for i in typed}
    is_alone = len(by_type) == len(typed) and (not found or set(found.values()) <= set(typed))
    is_picked = None in found or (len(found) == 1 and heads[min(found.values())][1] is None)
    return found | by_type if is_alone and not is_picked else found


def _name_parts(name: str, speaker: str | None) -> tuple[str, str | None]:
    """What a tier holds and whose it is, from "Ann - words", "words@Ann" or "Ann_words"."""
    if SPEAKER_SEPARATOR in name:
        named, _, held = name.rpartition(SPEAKER_SEPARATOR)
    else:
        held, _, named = name.partition("@")
    if speaker and not named:
        who = re.escape(speaker)
        held = re.sub(rf"^{who}[\W_]+(?=.)|(?<=.)[\W_]{who}$", "", held).strip("-_ ")
        held = re.sub(r"(?<=.)(-cp|[-_ ]?\d{1,3})$", "", held)  # ELAN allows no name twice
    return held.strip().lower(), speaker or named.strip() or None


def require_tiers(tiers: Sequence[Tier], names: Sequence[str], mend: str) -> dict[str | None, Tier]:
    if not (found := find_tiers(tiers, names)):
        raise ValueError(
            f"there is no tier {names[0]!r}, only {listing(tier.name for tier in tiers)}. {mend}"
        )
    return found


def with_usual_name(tier: Tier) -> Tier:
    """Formats such as HTK's have no tier names, and mostly hold phones."""
    is_nameless = not tier.name or tier.name.endswith(SPEAKER_SEPARATOR)
    if is_nameless and look_like_phones([interval.label for interval in tier.intervals]):
        return replace(tier, name=tier.name + PHONE_TIERS[0], content="")
    return tier


def for_speaker(by_speaker: Mapping[str | None, Item], speaker: str | None) -> Item | None:
    """What is theirs; else what names nobody; else, for an unnamed speaker, the only one."""
    if speaker is None and len(by_speaker) == 1:
        return next(iter(by_speaker.values()))
    return by_speaker.get(speaker, by_speaker.get(None))
