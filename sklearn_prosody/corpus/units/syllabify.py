"""Syllables from phones, by maximal onset within each word."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from ...io.annotations.tiers import Interval
from .alphabets import Alphabet
from .phones import is_pause, without_position

# Seconds without a phone that count as a pause, in formats that leave pauses out.
MIN_SILENCE = 0.02


class Syllable(NamedTuple):
    phones: Sequence[Interval]
    nucleus: int  # its place among the phones
    word: str | None


def build_syllables(
    phones: Sequence[Interval], words: Sequence[Interval], alphabet: Alphabet
) -> Iterator[Syllable]:
    """Give each nucleus a syllable. Pauses, and words with no nucleus, get none."""
    word_starts = [word.start for word in words]

    def word_of(phone: Interval) -> float:
        """The index of the word that holds the phone; a half more, if it lies after that word."""
        middle = (phone.start + phone.end) / 2
        index = bisect_right(word_starts, middle) - 1
        return index if index >= 0 and middle < words[index].end else index + 0.5

    for stretch in _between_pauses(phones):
        groups = [(owner, list(own)) for owner, own in groupby(stretch, word_of)]
        for owner, own in _with_strays(groups, alphabet):
            word = words[int(owner)].label if owner % 1 == 0 else None
            for part in _marked_words(own):
                yield from _syllables(part, word, alphabet)


def _syllables(phones: list[Interval], word: str | None, alphabet: Alphabet) -> Iterator[Syllable]:
    labels = [phone.label for phone in phones]
    nuclei = alphabet.nuclei(labels)
    cuts = [
        right - alphabet.onset_length(labels[left + 1 : right]) for left, right in pairwise(nuclei)
    ]
    for nucleus, (first, stop) in zip(nuclei, pairwise([0, *cuts, len(phones)]), strict=False):
        yield Syllable(phones[first:stop], nucleus - first, word)


def _with_strays(
    groups: list[tuple[float, list[Interval]]], alphabet: Alphabet
) -> list[tuple[float, list[Interval]]]:
    """Consonants outside any word, as TIMIT has, join the next word, or else the last."""
    joined: list[tuple[float, list[Interval]]] = []
    strays: list[Interval] = []
    for owner, own in groups:
        if owner % 1 and not alphabet.nuclei([phone.label for phone in own]):
            strays += own
        else:
            joined.append((owner, strays + own))
            strays = []
    if joined:
        joined[-1][1].extend(strays)
    return joined


def _marked_words(phones: list[Interval]) -> list[list[Interval]]:
    """Kaldi's marks show where words begin, also where there is no word tier."""
    if any(without_position(phone.label) == phone.label for phone in phones):
        return [phones]
    starts = [i for i, phone in enumerate(phones) if i == 0 or phone.label[-1] in "BS"]
    return [phones[first:stop] for first, stop in pairwise([*starts, len(phones)])]


def _between_pauses(phones: Sequence[Interval]) -> Iterator[list[Interval]]:
    stretch: list[Interval] = []
    reached = -math.inf
    for phone in phones:
        if is_pause(phone.label) or phone.start - reached > MIN_SILENCE:
            yield stretch
            stretch = []
        if not is_pause(phone.label):
            stretch.append(phone)
        reached = phone.end
    yield stretch
