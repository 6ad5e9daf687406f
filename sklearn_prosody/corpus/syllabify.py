"""Syllables from phones, by maximal onset within each word."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..io.tiers import Interval
from .phones import Alphabet, is_pause

# Seconds without a phone that count as a pause, in formats that leave pauses out.
MIN_SILENCE = 0.02


class Syllable(NamedTuple):
    phones: Sequence[Interval]
    nucleus: int  # its place among the phones
    word: str | None


def build_syllables(
    phones: Sequence[Interval], words: Sequence[Interval], alphabet: Alphabet
) -> Iterator[Syllable]:
    """Give each nucleus a syllable. Pauses, and sounds between pauses with no nucleus, get none."""
    word_starts = [word.start for word in words]

    def word_of(phone: Interval) -> float:
        """The index of the word that holds the phone; a half more, if it lies after that word."""
        middle = (phone.start + phone.end) / 2
        index = bisect_right(word_starts, middle) - 1
        return index if index >= 0 and middle < words[index].end else index + 0.5

    for stretch in _between_pauses(phones):
        nuclei = [i for i, phone in enumerate(stretch) if phone.label in alphabet.nuclei]
        owners = [word_of(phone) for phone in stretch]
        cuts = [0]
        for left, right in pairwise(nuclei):
            if owners[left] != owners[right]:
                cuts.append(next(i for i in range(left, right + 1) if owners[i] != owners[left]))
            else:
                cuts.append(
                    right - alphabet.onset_length([p.label for p in stretch[left + 1 : right]])
                )
        for nucleus, (first, stop) in zip(nuclei, pairwise([*cuts, len(stretch)]), strict=False):
            owner = owners[nucleus]
            word = words[int(owner)].label if owner % 1 == 0 else None
            yield Syllable(stretch[first:stop], nucleus - first, word)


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
