"""What the labels of a phone tier stand for: pauses, and the marks around a symbol."""

import re
import unicodedata
from functools import lru_cache

MONOPHTHONGS = ("AO", "AA", "IY", "UW", "EH", "IH", "AH", "AX", "AE")
"""The nine vowels of Liu, Ghosh and Scherer (2018), in ARPAbet."""

_PAUSES = frozenset(
    "sil !sil silb sile "
    "sp spn nsn pau h# # _ - * ... silence pause noise vocnoise laugh iver unknown brth "
    "br lg ls cg ns".split()
)
_UNKNOWN_WORDS = frozenset(["<unk>", "[bracketed]"])
_ORDINARY_WORDS = frozenset("silence pause noise laugh unknown".split())
ARPA_VOWELS = frozenset("aa ae ah ao aw ax ax-h axr ay eh er ey ih ix iy ow oy uh uw ux".split())


@lru_cache(maxsize=4096)
def is_pause(label: str) -> bool:
    label = without_position(label)
    is_bracketed = len(label) > 2 and label[0] + label[-1] in ("<>", "[]", "{}", "()")
    return not label or is_bracketed or label.lower() in _PAUSES


@lru_cache(maxsize=4096)
def is_pause_among_syllables(label: str) -> bool:
    """Stricter: "bra" or "noise" may be a syllable, and "[ta]" a transcription."""
    tag = label.strip().strip("[]()").lower()
    return is_pause(tag) and (
        tag in ("sil", "pau", "silence", "pause") or not re.fullmatch(r"\w*[aeiou]\w*", tag)
    )


@lru_cache(maxsize=4096)
def is_pause_among_words(label: str) -> bool:
    """Stricter too: "noise" may be a word, and so is one that an aligner did not know."""
    word = label.strip()
    return is_pause(word) and word.lower() not in _UNKNOWN_WORDS | _ORDINARY_WORDS


@lru_cache(maxsize=4096)
def is_silent_phone(label: str) -> bool:
    """Aligners fill a word that they do not know with "spn", which is no phone and no pause."""
    return is_pause(label) and without_position(label).lower() != "spn"


@lru_cache(maxsize=4096)
def without_position(label: str) -> str:
    """Kaldi marks a phone's place in its word: begin, inside, end or single."""
    return re.sub(r"(?<=.)_[BIES]$", "", label.strip())


@lru_cache(maxsize=4096)
def without_stress(label: str) -> tuple[str, float]:
    """Split ARPAbet's ``AA1`` into ``AA`` and 1; other labels have NaN for stress."""
    label = without_position(label)
    if label[-1] in "012" and label[:-1].lower() in ARPA_VOWELS:
        return label[:-1], float(label[-1])
    return label, float("nan")


@lru_cache(maxsize=4096)
def bare(label: str) -> str:
    """The symbol without the marks of stress, tone, length and position around it."""
    symbol = unicodedata.normalize("NFD", without_position(label)).lstrip("ˈˌ'")
    return symbol[:1] + symbol[1:].rstrip("0123456789˥˦˧˨˩ːˑ:")
