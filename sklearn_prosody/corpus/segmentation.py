"""What counts as a segment, and which tiers give it."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from .._checks import listing
from ..io.tier import Tier
from .phones import MONOPHTHONGS, look_like_phones
from .units import (
    PHONE_TIERS,
    SYLLABLE_TIERS,
    Segment,
    find_tiers,
    phone_segments,
    require_tiers,
    tier_segments,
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
