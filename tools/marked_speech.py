"""Speech whose syllables are known, for the syllable network to learn from.

Besides what spoken_sentences.py and foreign_sentences.py need, it takes
``pip install pocketsphinx``.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from foreign_sentences import foreign_sentences
from pocketsphinx import AlignmentEntry, Decoder
from spoken_sentences import CORI, JOHN, LJSPEECH, RATE, Sentence, fortunes, speak, spoken_sentences

from sklearn_prosody.corpus.units.alphabets import ARPABET
from sklearn_prosody.corpus.units.syllabify import build_syllables
from sklearn_prosody.datasets import make_utterance, make_voice
from sklearn_prosody.io.annotations.tiers import Interval

WORDS_BY_VOICE = {JOHN: 130, LJSPEECH: 130, CORI: 40, "rms": 40, "slt": 40, "awb": 40, "kal16": 40}
N_MADE_UP = 80
# Seconds of silence that the aligner gets at either end, and by which its frames' times are early.
ALIGNER_MARGIN, ALIGNER_LEAD = 0.2, 0.01


class MarkedSpeech(NamedTuple):
    """Each row of ``syllables`` has the start, the vowel's start and end, and the end."""

    samples: np.ndarray
    syllables: np.ndarray


def marked_speech(folder: Path | str) -> dict[str, list[MarkedSpeech]]:
    """Recordings at 16 kHz, by kind. ``folder`` is the cache of spoken sentences."""
    return {
        "sentences": list(_aligned(spoken_sentences(folder))),
        "words": list(_aligned(_single_words())),
        "foreign": list(_aligned_foreign()),
        "made_up": [_made_up(seed) for seed in range(N_MADE_UP)],
    }


def _mark(
    samples: np.ndarray, phones: Sequence[Interval], words: Sequence[Interval]
) -> MarkedSpeech:
    rows = [
        (own[0].start, own[vowel].start, own[vowel].end, own[-1].end)
        for own, vowel, _ in build_syllables(phones, words, ARPABET)
    ]
    return MarkedSpeech(samples, np.array(rows))


class _Aligner:
    """The times that the voices give are often 40 ms out, so a forced aligner finds them anew."""

    def __init__(self) -> None:
        self.decoder = Decoder(lm=None, bestpath=False, loglevel="FATAL")
        self.random = np.random.RandomState(0)

    def mark(
        self, sentence: Sentence, words: list[str], labels: Sequence[str] = ()
    ) -> Iterator[MarkedSpeech]:
        """Yield nothing if the alignment fails. ``labels`` replace the aligner's phone names."""
        samples = np.pad(sentence.samples, round(ALIGNER_MARGIN * RATE))
        sound = 20_000 * samples + self.random.normal(0, 4, len(samples))
        self.decoder.set_align_text(" ".join(words))
        self._listen(sound)
        if self.decoder.hyp() is None or len(self.decoder.hyp().hypstr.split()) != len(words):
            return
        self.decoder.set_alignment()
        self._listen(sound)
        alignment = self.decoder.get_alignment()
        phones = [_interval(each) for each in alignment.phones() if each.name.isalpha()]
        if labels:
            spoken = [phone for phone in phones if phone.label != "SIL"]
            phones = [each._replace(label=new) for each, new in zip(spoken, labels, strict=True)]
        yield _mark(samples, phones, [_interval(each) for each in alignment.words()])

    def _listen(self, sound: np.ndarray) -> None:
        self.decoder.start_utt()
        self.decoder.process_raw(sound.astype(np.int16).tobytes(), full_utt=True)
        self.decoder.end_utt()


def _interval(entry: AlignmentEntry) -> Interval:
    start = entry.start / 100 + ALIGNER_LEAD
    return Interval(start, start + entry.duration / 100, entry.name)


def _aligned(sentences: Iterable[Sentence]) -> Iterator[MarkedSpeech]:
    aligner = _Aligner()
    for sentence in sentences:
        words = re.findall("[a-z']+", sentence.text.lower())
        if all(map(aligner.decoder.lookup_word, words)):
            yield from aligner.mark(sentence, words)


def _aligned_foreign() -> Iterator[MarkedSpeech]:
    aligner = _Aligner()
    for sentence, words in foreign_sentences():
        names = ["_" + "_".join(word) for word in words]
        for name, word in zip(names, words, strict=True):
            if not aligner.decoder.lookup_word(name):
                # The aligner knows a syllabic nasal only as a plain one.
                aligner.decoder.add_word(name, re.sub("E(?=[MN])", "", " ".join(word)), False)
        yield from aligner.mark(sentence, names, [phone for word in words for phone in word])


def _single_words() -> Iterator[Sentence]:
    """Words as they are read from a list; most have one syllable."""
    words = sorted(set(re.findall(r"\b[a-z]{3,5}\b", " ".join(fortunes()))))
    for seed, (voice, count) in enumerate(WORDS_BY_VOICE.items()):
        chosen = np.random.RandomState(seed).choice(words, count)
        yield from speak(voice, [f"{word.title()}." for word in chosen], seed)


def _made_up(seed: int) -> MarkedSpeech:
    # Tests and examples use the low seeds.
    random = np.random.RandomState(10_000 + seed)
    voice, tempo = make_voice(random_state=random), random.uniform(0.7, 1.5)
    said = make_utterance(voice, random.randint(1, 14), tempo=tempo, snr=50, random_state=random)
    phones, syllables = (said.tiers[name].intervals for name in ("phones", "syllables"))
    return _mark(said.samples, phones, syllables)
