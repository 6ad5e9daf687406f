"""ELAN's ``.eaf`` files."""

import math
import os
import unicodedata
from collections import defaultdict
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from ..._utils.types import FilePath
from ..files import read_bytes
from .tiers import Interval, Tier

Span = tuple[float, float]


def read_eaf(path: FilePath, recording: str | None = None) -> list[Tier]:
    """Read with the times of the medium whose file is named ``recording``.

    An annotation that depends on another takes that one's times, or an even share of them.
    """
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
    origin = _time_origin(root, path, recording)
    try:
        return _read_document(root, float(origin))
    except (KeyError, ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is not a whole ELAN file ({error!r:.80}). Save it again from ELAN."
        ) from error


def _time_origin(root: Element, path: FilePath, recording: str | None) -> str:
    """ELAN counts from the point at which each medium was synchronised, in milliseconds."""
    media = root.findall("HEADER/MEDIA_DESCRIPTOR")
    sounds = [medium for medium in media if "audio" in medium.get("MIME_TYPE", "")] or media
    own = _file_name(recording or os.fspath(path))
    named = [medium for medium in media if own in _medium_names(medium)] or [
        medium  # a copy in another format has the same stem
        for medium in [*sounds, *media]
        if any(PurePosixPath(n).stem == PurePosixPath(own).stem for n in _medium_names(medium))
    ]
    origins = [medium.get("TIME_ORIGIN", "0") for medium in named[:1] or sounds]
    if recording is not None and len(set(origins)) > 1:
        raise ValueError(
            f"{path} links media with different time origins, and none is named {own!r}. Link "
            "that recording in ELAN, under Edit > Linked Files."
        )
    return origins[0] if origins else "0"


def _medium_names(medium: Element) -> set[str]:
    urls = (medium.get(key, "") for key in ("MEDIA_URL", "RELATIVE_MEDIA_URL"))
    return {_file_name(form) for url in urls for form in (url, unquote(url))}


def _file_name(path: str) -> str:
    return unicodedata.normalize("NFC", path.replace("\\", "/").rpartition("/")[2]).casefold()


def _participants(tiers: list[Element]) -> list[str | None]:
    """A tier with none has that of its parent, of its code after "@", or of the whole file."""
    by_name = {tier.attrib["TIER_ID"]: tier.get("PARTICIPANT", "").strip() for tier in tiers}
    codes = {name: name.partition("@")[2] for name in by_name}
    by_code = {codes[name]: who for name, who in by_name.items() if who and codes[name]}
    by_name = {n: who or by_code.get(codes[n], codes[n]) for n, who in by_name.items()}
    for tier in tiers:  # ELAN writes a parent before its dependants
        name = tier.attrib["TIER_ID"]
        by_name[name] = by_name[name] or by_name.get(tier.get("PARENT_REF", name), "")
    everyone = set(by_name.values()) - {""}
    only = everyone.pop() if len(everyone) == 1 else None
    return [by_name[tier.attrib["TIER_ID"]] or only for tier in tiers]


def _read_document(root: Element, origin: float) -> list[Tier]:
    if root.tag != "ANNOTATION_DOCUMENT":
        raise ValueError("no ANNOTATION_DOCUMENT")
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
        Tier(
            tier.attrib["TIER_ID"],
            sorted(map(interval, tier.iterfind("ANNOTATION/*"))),
            speaker=speaker,
            content=tier.get("LINGUISTIC_TYPE_REF", "") if speaker else "",
        )
        for tier, speaker in zip(tiers, _participants(tiers), strict=True)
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
