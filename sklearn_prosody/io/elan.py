"""ELAN's ``.eaf`` files."""

import math
from collections import defaultdict
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from .._utils.types import FilePath
from .text import read_bytes
from .tiers import Interval, Tier

Span = tuple[float, float]


def read_eaf(path: FilePath) -> list[Tier]:
    """An annotation that depends on another takes that one's times, or an even share of them."""
    try:
        root = ElementTree.fromstring(read_bytes(path))
    except DefusedXmlException:
        raise ValueError(
            f"{path} declares XML entities, which ELAN never writes. Remove them."
        ) from None
    except (ParseError, LookupError, ValueError) as error:
        raise ValueError(
            f"{path} is not well-formed XML ({error}). Save it again from ELAN."
        ) from error
    try:
        return _read_document(root)
    except (KeyError, ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is not a whole ELAN file ({error!r:.80}). Save it again from ELAN."
        ) from error


def _read_document(root: Element) -> list[Tier]:
    if root.tag != "ANNOTATION_DOCUMENT":
        raise ValueError("no ANNOTATION_DOCUMENT")
    # ELAN counts from the point at which the first medium was synchronised.
    media = root.findall("HEADER/MEDIA_DESCRIPTOR")
    sounds = [medium for medium in media if "audio" in medium.get("MIME_TYPE", "")] or media
    origin = float(sounds[0].get("TIME_ORIGIN", 0)) if sounds else 0.0
    slots = {
        slot.attrib["TIME_SLOT_ID"]: (float(slot.attrib["TIME_VALUE"]) + origin) / 1000
        for slot in root.iterfind("TIME_ORDER/TIME_SLOT")
        if "TIME_VALUE" in slot.attrib
    }
    tiers = root.findall("TIER")
    spans: dict[str, Span] = {}
    for tier in sorted(tiers, key=lambda tier: "PARENT_REF" in tier.attrib):
        spans |= _aligned_spans(tier, slots)
    shares = {name: share for tier in tiers for name, share in _shares(tier).items()}

    def span_of(name: str) -> Span:
        if name not in spans:
            parent, place, count = shares[name]
            start, end = span_of(parent)
            spans[name] = (
                start + (end - start) * place / count,
                end - (end - start) * (count - place - 1) / count,
            )
        return spans[name]

    def interval(note: Element) -> Interval:
        start, end = span_of(note.attrib["ANNOTATION_ID"])
        if not (math.isfinite(end - start) and start <= end + 1e-9):
            raise ValueError(f"an annotation runs from {start} to {end}")
        return Interval(start, max(start, end), note.findtext("ANNOTATION_VALUE") or "")

    return [
        Tier(t.attrib["TIER_ID"], sorted(map(interval, t.iterfind("ANNOTATION/*")))) for t in tiers
    ]


def _aligned_spans(tier: Element, slots: dict[str, float]) -> dict[str, Span]:
    """Slots with no time divide the stretch between their neighbours evenly, as ELAN draws them."""
    notes = [note.attrib for note in tier.iterfind("ANNOTATION/ALIGNABLE_ANNOTATION")]
    following = {note["TIME_SLOT_REF1"]: note["TIME_SLOT_REF2"] for note in notes}
    for first in [slot for slot in following if slot in slots]:
        chain = _chain(following[first], {} if following[first] in slots else following, slots)
        for place, slot in enumerate(chain[:-1], 1):
            slots[slot] = slots[first] + (slots[chain[-1]] - slots[first]) * place / len(chain)
    return {
        n["ANNOTATION_ID"]: (slots[n["TIME_SLOT_REF1"]], slots[n["TIME_SLOT_REF2"]]) for n in notes
    }


def _shares(tier: Element) -> dict[str, tuple[str, int, int]]:
    """For each dependent annotation: its parent, its place among its siblings, and their number."""
    families: dict[str, dict[Any, str]] = defaultdict(dict)
    for note in tier.iterfind("ANNOTATION/REF_ANNOTATION"):
        family = families[note.attrib["ANNOTATION_REF"]]
        family[note.get("PREVIOUS_ANNOTATION")] = note.attrib["ANNOTATION_ID"]
    shares: dict[str, tuple[str, int, int]] = {}
    for parent, following in families.items():
        siblings = _chain(following[None], following, {})
        shares |= {name: (parent, place, len(siblings)) for place, name in enumerate(siblings)}
    return shares


def _chain(first: str, following: dict[str, str], stops: dict[str, float]) -> list[str]:
    chain = [first]
    while chain[-1] in following and chain[-1] not in stops:
        if len(chain) > len(following):
            raise ValueError("annotations follow each other in a circle")
        chain.append(following[chain[-1]])
    return chain
