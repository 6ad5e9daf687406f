"""What the labels of a phone tier stand for: vowels, consonants and pauses, and legal onsets."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import pairwise

from .._utils.checks import listing

MONOPHTHONGS = ("AO", "AA", "IY", "UW", "EH", "IH", "AH", "AX", "AE")
"""The nine vowels of Liu, Ghosh and Scherer (2018), in ARPAbet."""

_PAUSES = frozenset(
    "sil silb sile "
    "sp spn nsn pau h# # _ - * ... silence pause noise vocnoise laugh iver unknown brth "
    "br lg ls cg ns".split()
)
_UNKNOWN_WORDS = frozenset(["<unk>", "[bracketed]"])
_ORDINARY_WORDS = frozenset("silence pause noise laugh unknown".split())
_ARPA_VOWELS = frozenset("aa ae ah ao aw ax ax-h axr ay eh er ey ih ix iy ow oy uh uw ux".split())
_ARPA_SYLLABIC = frozenset(["el", "em", "en", "eng"])
_ARPA_SINGLES = "b ch d dh dx f g hh hv jh k l m n nx p q r s sh t th v w wh y z zh".split()
_TIMIT_CLOSURES = {"bcl": "b", "dcl": "d jh", "gcl": "g", "pcl": "p", "tcl": "t ch", "kcl": "k"}
_ARPA = frozenset({*_ARPA_VOWELS, *_ARPA_SYLLABIC, *_ARPA_SINGLES, *_TIMIT_CLOSURES, "ng", "epi"})
_ENGLISH_CLUSTERS = (
    "p l,p r,p y,b l,b r,b y,t r,t w,d r,d w,k l,k r,k w,k y,g l,g r,g w,g y,f l,f r,f y,v y,"
    "th r,th w,sh r,hh y,hh w,hv y,hv w,m y,s l,s w,s m,s n,s f,s p,s t,s k,"
    "s p l,s p r,s p y,s t r,s k l,s k r,s k w,s k y"
)
_ENGLISH_ONSETS = frozenset([*_ARPA_SINGLES, *_ENGLISH_CLUSTERS.split(",")])

_IPA_VOWELS = frozenset("aeiouyæɐɑɒɔəɘɚɛɜɝɞɤɨɪɯɵɶʉʊʌʏøœᵻᵿɿʅ")
_SYLLABIC_MARKS, _NON_SYLLABIC_MARKS = {"\u0329", "\u030d"}, {"\u032f", "\u0311"}
_OBSTRUENT, _NASAL, _LIQUID, _GLIDE = range(4)
_SONORITY = {
    symbol: rank
    for rank, symbols in {_NASAL: "mɱnɳɲŋɴ", _LIQUID: "lɫɭʎʟrɾɽɹɻʀʁ", _GLIDE: "jwɥɰʋ"}.items()
    for symbol in symbols
}
# Marks of stress, tone and length around a symbol, and Kaldi's of its place in the word.
_DECORATION = re.compile(r"^[ˈˌ']+|(?<=.)[\d˥˦˧˨˩ːˑ:]*(_[BIES])?$")


@lru_cache(maxsize=4096)
def is_pause(label: str) -> bool:
    label = label.strip()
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
    return is_pause(label) and label.strip().lower() != "spn"


def look_like_phones(labels: Sequence[str]) -> bool:
    """Phones have short labels, and unlike words or syllables many have no vowel letter."""
    symbols = [_bare(label).lower() for label in labels if not is_pause(label)]
    n_short = sum(sum(map(str.isalpha, symbol)) <= 3 for symbol in symbols)
    n_consonants = sum(
        s in _ARPA_SINGLES or (s[:1].isalpha() and not _IPA_VOWELS & set(s)) for s in symbols
    )
    has_vowels = any(_IPA_VOWELS & set(symbol) for symbol in symbols)
    return has_vowels and n_short >= 0.95 * len(symbols) and n_consonants >= 0.25 * len(symbols)


@lru_cache(maxsize=4096)
def without_stress(label: str) -> tuple[str, float]:
    """Split ARPAbet's ``AA1`` into ``AA`` and 1; other labels have NaN for stress."""
    label = re.sub(r"(?<=.)_[BIES]$", "", label)
    if label[-1] in "012" and label[:-1].lower() in _ARPA_VOWELS:
        return label[:-1], float(label[-1])
    return label, float("nan")


@lru_cache(maxsize=4096)
def _bare(label: str) -> str:
    return _DECORATION.sub("", unicodedata.normalize("NFD", label.strip()))


class Alphabet:
    """The phone set of one tier: ARPAbet or TIMIT, IPA, or one whose vowels the user names."""

    def __init__(self, labels: Collection[str], vowels: Collection[str] | None = None) -> None:
        symbols = {label: _bare(label) for label in labels if not is_pause(label)}
        foreign = [label for label, symbol in symbols.items() if symbol.lower() not in _ARPA]
        # IPA has "aw" and "ow" too, but no capitals, and no vowel spelled with h, r or x.
        n_arpa_vowels = sum(
            s.lower() in _ARPA_VOWELS and bool(re.search("[A-Zhrx]|iy|uw", s))
            for s in symbols.values()
        )
        n_ipa_vowels = sum(symbols[label][:1] in _IPA_VOWELS for label in foreign)
        self._is_arpa = not foreign or n_arpa_vowels > n_ipa_vowels
        self._symbols = {k: s.lower() for k, s in symbols.items()} if self._is_arpa else symbols
        self.vowels = {k for k, s in self._symbols.items() if self._is_vowel(s)}
        self.nuclei = self.vowels | {k for k, s in self._symbols.items() if self._is_syllabic(s)}
        if vowels is not None:
            named = {
                unicodedata.normalize("NFD", v.lower() if self._is_arpa else v) for v in vowels
            }
            self.vowels = {k for k, s in self._symbols.items() if s in named or k in vowels}
            # ARPAbet's other vowels are not wanted as vowels, and still make syllables.
            self.nuclei = self.vowels | (self.nuclei if self._is_arpa else set())
            return
        # Capitals, digits and punctuation mean SAMPA or the like, whose vowels would be missed.
        unknown = [
            k
            for k in foreign
            if self._is_arpa or not self.nuclei or re.search(r"[A-Z\d@{}&]", symbols[k])
        ]
        if unknown:
            raise ValueError(
                f"the phones {listing(sorted(unknown))} are not ARPAbet, TIMIT or IPA. Name this "
                'alphabet\'s vowels, as in vowels=["a", "E", "@"] or --vowels "a E @".'
            )

    def _is_vowel(self, symbol: str) -> bool:
        if self._is_arpa:
            return symbol in _ARPA_VOWELS
        # One syllabic vowel makes a nucleus, whatever glides stand beside it in the label.
        return any(
            letter in _IPA_VOWELS and after not in _NON_SYLLABIC_MARKS
            for letter, after in pairwise(symbol + " ")
        )

    def _is_syllabic(self, symbol: str) -> bool:
        return symbol in _ARPA_SYLLABIC if self._is_arpa else bool(_SYLLABIC_MARKS & set(symbol))

    def onset_length(self, consonants: Sequence[str]) -> int:
        """How many of the consonants between two nuclei begin the second syllable."""
        symbols = tuple(self._symbols[label] for label in consonants)
        return (_english_onset if self._is_arpa else _sonority_onset)(symbols)


@lru_cache(maxsize=4096)
def _english_onset(symbols: tuple[str, ...]) -> int:
    # TIMIT writes a stop as closure and release, and marks epenthetic silence.
    sounds: list[tuple[int, str]] = []
    for i, symbol in enumerate(symbols):
        if i and symbol in _TIMIT_CLOSURES.get(symbols[i - 1], "").split():
            sounds[-1] = (i - 1, symbol)
        elif symbol != "epi":
            sounds.append((i, symbol[0] if symbol in _TIMIT_CLOSURES else symbol))
    for first in range(max(0, len(sounds) - 3), len(sounds)):
        if " ".join(symbol for _, symbol in sounds[first:]) in _ENGLISH_ONSETS:
            return len(symbols) - sounds[first][0]
    return 0


@lru_cache(maxsize=4096)
def _sonority_onset(symbols: tuple[str, ...]) -> int:
    """Onsets rise in sonority to a liquid or glide, and may begin with s before a stop."""
    if not symbols or symbols[-1][:1] == "ŋ":
        return 0
    length = 1
    for before, after in reversed(list(pairwise(symbol[:1] for symbol in symbols))):
        low, high = _SONORITY.get(before, _OBSTRUENT), _SONORITY.get(after, _OBSTRUENT)
        if before in "sʃ" and after in "ptkc":
            return length + 1
        rises = high - low >= 2 and before != "ŋ" and not (before in "td" and after in "lɫ")
        if not rises:
            break
        length += 1
    return length
