"""The phone alphabets, with their vowels and onsets; and telling which one a corpus uses."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise

from ..._utils.notices import listing
from .phones import ARPA_VOWELS, bare, is_pause, without_position

_ARPA_SYLLABIC = frozenset(["el", "em", "en", "eng"])
_ARPA_SINGLES = "b ch d dh dx f g hh hv jh k l m n nx p q r s sh t th v w wh y z zh".split()
_TIMIT_CLOSURES = {"bcl": "b", "dcl": "d jh", "gcl": "g", "pcl": "p", "tcl": "t ch", "kcl": "k"}
_ARPA_CONSONANTS = frozenset({*_ARPA_SINGLES, *_TIMIT_CLOSURES, "ng", "epi", "tq"})
_ENGLISH_CLUSTERS = (
    "p l,p r,p y,b l,b r,b y,t r,t w,d r,d w,k l,k r,k w,k y,g l,g r,g w,g y,f l,f r,f y,v y,"
    "th r,th w,sh r,hh y,hh w,hv y,hv w,m y,s l,s w,s m,s n,s f,s p,s t,s k,"
    "s p l,s p r,s p y,s t r,s k l,s k r,s k w,s k y"
)
_ENGLISH_ONSETS = frozenset([*_ARPA_SINGLES, *_ENGLISH_CLUSTERS.split(",")])
_PINYIN_INITIALS = frozenset("b p m f d t n l g k h j q x zh ch sh r z c s y w".split())
# Dictionaries differ: some spell out iou and uei, and some set the coda or the medial apart.
_PINYIN_FINALS = frozenset(
    "a ai an ang ao e ei en eng er o ong ou i ia iai ian iang iao ie in ing io iong iou iu "
    "u ua uai uan uang ue uei uen ueng ui un uo v va van ve vn ii iii ix iy iz ih".split()
)
# AISHELL and THCHS-30 write these where a syllable has no initial.
_PINYIN_ZERO_INITIALS = frozenset("aa ee ii oo uu vv".split())
_PINYIN_MEDIALS = _PINYIN_ZERO_INITIALS | {"i", "u", "v"}
_ROMAJI_CODAS = ("N", "cl", "q")
IPA_VOWELS = frozenset("aeiouyæɐɑɒɔəɘɚɛɜɝɞɤɨɪɯɵɶʉʊʌʏøœᵻᵿɿʅʮʯɩɷᴀᴇ")
_IPA_LETTERS = IPA_VOWELS | {
    *"bcdfghjklmnpqrstvwxzðħŋβθχⱱǀǁǂǃȡȴȵȶ",
    *map(chr, range(0x250, 0x2B0)),  # Unicode's block of IPA Extensions
}
_SYLLABIC_MARKS, _NON_SYLLABIC_MARKS = {"\u0329", "\u030d"}, {"\u032f", "\u0311"}
_SAMPA_MARKS = r"(?:[:~`'=\\]|_[^_])*+"
_SAMPA_VOWEL = rf"[aeiouyAEIMOQUVY@{{}}&1236789]{_SAMPA_MARKS}"
_SAMPA_VOWELS = re.compile(rf"[jwH]?(?:{_SAMPA_VOWEL}){{1,3}}(?:[jwrlmn]{_SAMPA_MARKS})?")
_SAMPA_CONSONANT = re.compile(
    rf"=?(?:[td][`\\]?[_-]?[sSzZK]|p_?f|k_?[px]|g_?b|([a-zA-Z])\1|[MO]\\|[a-zA-Z?45]){_SAMPA_MARKS}"
)
# Onsets need only the sonority of a consonant, so one IPA letter stands for each class.
_SAMPA_TO_IPA = str.maketrans("NJFL54RHPS", "ŋnmllrrwwʃ")
_OBSTRUENT, _NASAL, _LIQUID, _GLIDE = range(4)
_SONORITY = {
    symbol: rank
    for rank, symbols in {_NASAL: "mɱnɳɲŋɴ", _LIQUID: "lɫɭʎʟrɾɽɹɻʀʁ", _GLIDE: "jwɥɰʋ"}.items()
    for symbol in symbols
}

# An alphabet fits if it knows this share of the phones, so that a slip costs only its own file.
MIN_SHARE = 0.9
ENOUGH_PHONES, ENOUGH_TYPICAL = 500, 20
# Vowels in some alphabets and consonants, or no phones at all, in others.
_CONTESTED = frozenset("yYVQM1236789")
Counts = Mapping[str, int]  # how often each label comes, pauses apart
Vowels = str | Collection[str] | None  # an alphabet's name, or the vowels themselves


class PhoneKind(Enum):
    VOWEL = auto()
    SYLLABIC = auto()
    CONSONANT = auto()


class Alphabet:
    name: str

    def kind(self, label: str) -> PhoneKind | None:
        """None for a symbol that is not of this alphabet."""
        raise NotImplementedError

    def is_typical(self, label: str) -> bool:
        """Whether a symbol of this alphabet is one that the others hardly use."""
        return False

    def onset_length(self, consonants: Sequence[str]) -> int:
        """How many of the consonants between two nuclei begin the second syllable."""
        return _sonority_onset(tuple(map(bare, consonants)))

    def nuclei(self, labels: Sequence[str]) -> list[int]:
        """The places of the nuclei among the phones of a word."""
        kinds = (kind_of(self, label) for label in labels)
        return [place for place, kind in enumerate(kinds) if kind is not PhoneKind.CONSONANT]


@lru_cache(maxsize=16384)
def kind_of(alphabet: Alphabet, label: str) -> PhoneKind | None:
    return alphabet.kind(label)


class Arpabet(Alphabet):
    """With the further symbols of TIMIT and Buckeye."""

    name = "ARPAbet"

    def kind(self, label: str) -> PhoneKind | None:
        symbol = bare(label).lower()
        if re.search("[3-9]", label):  # a tone, since stress is 0 to 2
            return None
        if symbol.removesuffix("n") in ARPA_VOWELS:  # Buckeye marks nasal vowels so
            return PhoneKind.VOWEL
        if symbol in _ARPA_SYLLABIC:
            return PhoneKind.SYLLABIC
        return PhoneKind.CONSONANT if symbol in _ARPA_CONSONANTS else None

    def is_typical(self, label: str) -> bool:
        # IPA has "aw" and "ow" too, but no capitals, and no vowel spelled with h, r or x.
        symbol = bare(label)
        return symbol.lower() in ARPA_VOWELS and bool(re.search("[A-Zhrx]|iy|uw", symbol))

    def onset_length(self, consonants: Sequence[str]) -> int:
        return _english_onset(tuple(bare(label).lower() for label in consonants))


@lru_cache(maxsize=4096)
def _pinyin_parts(label: str) -> tuple[str, bool]:
    """The letters, and whether a tone's digit follows them."""
    text = unicodedata.normalize("NFD", without_position(label).lower())
    text = re.sub("[\u0300\u0301\u0304\u030c]", "", re.sub("u[\u0308:]", "v", text))
    letters = re.sub("_?[0-6]$", "", text)
    return letters, letters != text


class Pinyin(Alphabet):
    name = "pinyin"

    def kind(self, label: str) -> PhoneKind | None:
        letters, has_tone = _pinyin_parts(label)
        if letters.removesuffix("r") in _PINYIN_FINALS:
            return PhoneKind.VOWEL
        if has_tone:
            return PhoneKind.SYLLABIC if letters in ("m", "n", "ng", "r") else None
        is_known = letters in _PINYIN_INITIALS | _PINYIN_ZERO_INITIALS | {"ng", "rr"}
        return PhoneKind.CONSONANT if is_known else None

    def is_typical(self, label: str) -> bool:
        letters, has_tone = _pinyin_parts(label)
        return has_tone or bool(re.fullmatch("zh|.*[aio]ng|iao|[iuv]an|v[en]", letters))

    def onset_length(self, consonants: Sequence[str]) -> int:
        letters = [_pinyin_parts(label)[0] for label in consonants]
        medials = 0
        while letters and letters[-1] in ("i", "u", "v", "y", "w"):
            medials, letters = medials + 1, letters[:-1]
        # Before y and w, which stand for no initial, n and r close the last syllable.
        stands_alone = medials > 0 and _pinyin_parts(consonants[-medials])[0] in ("y", "w")
        codas = ("ng", "rr", "n", "r") if stands_alone else ("ng", "rr")
        return medials + (bool(letters) and letters[-1] not in codas)

    def nuclei(self, labels: Sequence[str]) -> list[int]:
        places = super().nuclei(labels)
        parts = [_pinyin_parts(label) for label in labels]
        toned = {place for place in places if parts[place][1]}
        return [
            place
            for place in places
            if place in toned or place + 1 not in toned or parts[place][0] not in _PINYIN_MEDIALS
        ]


class Romaji(Alphabet):
    """The Japanese phones of Open JTalk and Julius, in which a capital vowel is devoiced."""

    name = "romaji"

    def kind(self, label: str) -> PhoneKind | None:
        symbol = without_position(label)
        if re.fullmatch("[aiueoAIUEO]:?", symbol):
            return PhoneKind.VOWEL
        is_onset = re.fullmatch("[bdfghkmnprtvz]y?|[jswy]|[kg]w|sh|ch|ts", symbol)
        return PhoneKind.CONSONANT if is_onset or symbol in _ROMAJI_CODAS else None

    def is_typical(self, label: str) -> bool:
        return bool(re.fullmatch(".y|cl|sh|ch", without_position(label)))

    def onset_length(self, consonants: Sequence[str]) -> int:
        return int(bool(consonants) and without_position(consonants[-1]) not in _ROMAJI_CODAS)


class Ipa(Alphabet):
    name = "IPA"

    def kind(self, label: str) -> PhoneKind | None:
        symbol = bare(label)
        letters = {
            each
            for each in symbol
            if unicodedata.category(each) not in ("Lm", "Mn", "Sk", "No") and each not in ":.'’‿"
        }
        if not letters or not letters <= _IPA_LETTERS:
            return None
        # One syllabic vowel makes a nucleus, whatever glides stand beside it in the label.
        if any(
            letter in IPA_VOWELS and after not in _NON_SYLLABIC_MARKS
            for letter, after in pairwise(symbol + " ")
        ):
            return PhoneKind.VOWEL
        if _SYLLABIC_MARKS & set(symbol):
            return PhoneKind.SYLLABIC
        # What has a tone's digit is a nucleus in some other alphabet, as pinyin's v3 is.
        return None if re.search(r"\d", label) else PhoneKind.CONSONANT

    def is_typical(self, label: str) -> bool:
        # Accents are left out, since pinyin and plain spelling have them too.
        return bool(re.search("[^\0-\x7f\u0300-\u030c]", unicodedata.normalize("NFD", label)))


class Sampa(Alphabet):
    """X-SAMPA, and the national SAMPAs that it joins."""

    name = "X-SAMPA"

    def kind(self, label: str) -> PhoneKind | None:
        symbol = without_position(label).lstrip("\"%'")
        if _SAMPA_VOWELS.fullmatch(symbol) and not symbol.startswith(("M\\", "O\\")):
            is_glide = symbol.count("_^") == len(re.findall(_SAMPA_VOWEL, symbol))
            return PhoneKind.CONSONANT if is_glide else PhoneKind.VOWEL
        if _SAMPA_CONSONANT.fullmatch(symbol):
            return PhoneKind.SYLLABIC if "=" in symbol else PhoneKind.CONSONANT
        return None

    def is_typical(self, label: str) -> bool:
        pattern = r"[@{}&\\`~=?_]|^\d:|^[a-z][A-Z]|^[A-Z]:"
        return bool(re.search(pattern, without_position(label).lstrip("\"%'")))

    def onset_length(self, consonants: Sequence[str]) -> int:
        symbols = (label.lstrip("\"%'").translate(_SAMPA_TO_IPA) for label in consonants)
        return _sonority_onset(tuple("j" if "_^" in symbol else symbol for symbol in symbols))


class NamedVowels(Alphabet):
    """An alphabet of which the user has named the vowels, so that the rest are consonants."""

    name = "custom"

    def __init__(self, vowels: Collection[str]) -> None:
        self._vowels = {unicodedata.normalize("NFD", vowel) for vowel in vowels}

    def kind(self, label: str) -> PhoneKind:
        label = unicodedata.normalize("NFD", label)
        forms = {label, without_position(label), bare(label)}
        return PhoneKind.VOWEL if forms & self._vowels else PhoneKind.CONSONANT


class ArpabetWithVowels(Arpabet):
    """The user's vowels settle the symbols that ARPAbet lacks."""

    def __init__(self, vowels: Collection[str]) -> None:
        self._named = NamedVowels(vowels)

    def kind(self, label: str) -> PhoneKind:
        return super().kind(label) or self._named.kind(label)


ARPABET = Arpabet()
# Of two that fit equally well, the earlier is taken.
ALPHABETS = {each.name: each for each in (ARPABET, Ipa(), Sampa(), Pinyin(), Romaji())}


def alphabet_named(name: str) -> Alphabet | None:
    key = name.strip().lower().replace("-", "")
    key = {"arpa": "arpabet", "timit": "arpabet", "sampa": "xsampa"}.get(key, key)
    return {each.lower().replace("-", ""): ALPHABETS[each] for each in ALPHABETS}.get(key)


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


_MEND = (
    f"Name the alphabet ({', '.join(ALPHABETS)}), as in vowels='pinyin' or --vowels pinyin; or "
    'name its vowels, as in vowels=["a", "E", "@"] or --vowels "a E @".'
)


def choose_alphabet(counts: Counts, vowels: Vowels = None) -> Alphabet:
    guess = _guess(counts)
    if vowels is not None:
        return ARPABET if guess is ARPABET else _named_vowels(tuple(vowels))
    if guess is not None:
        return guess
    nearest = max(ALPHABETS.values(), key=lambda each: _share(each, counts))
    if unknown := _unknown(nearest, counts):
        raise ValueError(f"the phones {listing(unknown)} fit no known alphabet. {_MEND}")
    raise ValueError(
        f"the phones {listing(_contested(counts))} are vowels in one alphabet and not in "
        f"another, and the other phones do not show which this is. {_MEND}"
    )


def alphabet_of_tier(counts: Counts, settled: str | None, vowels: Vowels) -> Alphabet:
    """The corpus's alphabet, once it is clear that this tier is written in it."""
    if settled == NamedVowels.name:
        return _named_vowels(tuple(vowels or ()))
    alphabet = ALPHABETS[settled] if settled else choose_alphabet(counts, vowels)
    if unknown := _unknown(alphabet, counts):
        if vowels is not None and not isinstance(vowels, str):
            return _arpabet_with(tuple(vowels))
        raise ValueError(
            f"the phones {listing(unknown)} are not {alphabet.name}, which this corpus is read "
            f"as. Correct them, or put them in <brackets> if they are no speech. Or else: {_MEND}"
        )
    if vowels is None and not _n_typical(alphabet, counts):
        other = _guess(counts) or alphabet
        differing = [
            label
            for label in counts
            if (kind_of(other, label) is PhoneKind.CONSONANT)
            != (kind_of(alphabet, label) is PhoneKind.CONSONANT)
        ]
        if differing and _n_typical(other, counts) and not _unknown(other, counts):
            raise ValueError(
                f"the phones look like {other.name}, and those of the corpus like "
                f"{alphabet.name}, which reads {listing(differing)} otherwise. Read the two kinds "
                f"of file apart. Or else: {_MEND}"
            )
    return alphabet


def is_enough(counts: Counts) -> bool:
    """Whether more phones are unlikely to change the choice."""
    if sum(counts.values()) < ENOUGH_PHONES or (guess := _guess(counts)) is None:
        return False
    return _n_typical(guess, counts) >= ENOUGH_TYPICAL and _share(guess, counts) >= MIN_SHARE


def look_like_phones(labels: Sequence[str]) -> bool:
    """Phones have short labels, and unlike words or syllables many have no vowel letter."""
    counts = Counter(label.strip() for label in labels if not is_pause(label))
    symbols = [bare(label).lower() for label in counts.elements()]
    n_short = sum(sum(map(str.isalpha, symbol)) <= 3 for symbol in symbols)
    n_consonants = sum(s == "y" or (s[:1].isalpha() and not IPA_VOWELS & set(s)) for s in symbols)
    if n_consonants and any(
        not _unknown(each, counts) and _n_typical(each, counts)
        for each in ALPHABETS.values()
        if each.name != "IPA"  # any word is spelled with IPA's letters
    ):
        return True
    has_vowels = any(IPA_VOWELS & set(symbol) for symbol in symbols)
    return has_vowels and n_short >= 0.95 * len(symbols) and n_consonants >= 0.25 * len(symbols)


def _guess(counts: Counts) -> Alphabet | None:
    shares = {each: _share(each, counts) for each in ALPHABETS.values()}
    typical = {each: _n_typical(each, counts) for each in shares}
    fitting = [each for each in shares if shares[each] >= MIN_SHARE]
    if shown := [each for each in fitting if typical[each]]:
        return max(shown, key=lambda each: (typical[each] * shares[each], shares[each]))
    if fitting:  # plain letters, which all alphabets read alike, but for a few
        best = max(fitting, key=shares.__getitem__)
        if best is ARPABET or not _contested(counts):
            return best
    # Most of a small corpus may be in one alphabet; the files that are not are refused.
    best = max(shares, key=lambda each: typical[each] * shares[each])
    return best if typical[best] and shares[best] > 0.5 else None


def _share(alphabet: Alphabet, counts: Counts) -> float:
    return sum(n for label, n in counts.items() if kind_of(alphabet, label)) / sum(counts.values())


def _n_typical(alphabet: Alphabet, counts: Counts) -> int:
    return sum(n for label, n in counts.items() if _is_typical(alphabet, label))


@lru_cache(maxsize=16384)
def _is_typical(alphabet: Alphabet, label: str) -> bool:
    return kind_of(alphabet, label) is not None and alphabet.is_typical(label)


def _unknown(alphabet: Alphabet, counts: Counts) -> list[str]:
    return sorted(label for label in counts if kind_of(alphabet, label) is None)


def _contested(counts: Counts) -> list[str]:
    return sorted(label for label in counts if bare(label) in _CONTESTED)


_named_vowels = lru_cache(maxsize=16)(NamedVowels)
_arpabet_with = lru_cache(maxsize=16)(ArpabetWithVowels)
