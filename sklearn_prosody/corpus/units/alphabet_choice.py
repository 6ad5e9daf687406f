"""Telling which alphabet some phones are written in, or refusing to guess."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from ..._utils.wording import listing
from .alphabets import (
    ALPHABETS,
    ARPABET,
    IPA_VOWELS,
    Alphabet,
    ArpabetWithVowels,
    NamedVowels,
    PhoneKind,
    kind_of,
)
from .phones import bare, is_pause

# An alphabet fits if it knows this share of the phones, so that a slip costs only its own file.
MIN_SHARE = 0.9
ENOUGH_PHONES, ENOUGH_TYPICAL = 500, 20
# Vowels in some alphabets and consonants, or no phones at all, in others.
_CONTESTED = frozenset("yYVQM1236789")
_MEND = (
    f"Name the alphabet ({', '.join(ALPHABETS)}), as in vowels='pinyin' or --vowels pinyin; or "
    'name its vowels, as in vowels=["a", "E", "@"] or --vowels "a E @".'
)

Counts = Mapping[str, int]  # how often each label comes, pauses apart
Vowels = str | Collection[str] | None  # an alphabet's name, or the vowels themselves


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
