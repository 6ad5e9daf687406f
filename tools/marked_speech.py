"""Speech whose syllables are known without a teacher: aligned audiobooks, and made-up speech."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pocketsphinx import AlignmentEntry, Decoder
from real_speech import kept, paths_in, recordings_in

from sklearn_prosody.corpus.units.alphabets import ARPABET
from sklearn_prosody.corpus.units.syllabify import build_syllables
from sklearn_prosody.datasets import make_utterance, make_voice
from sklearn_prosody.io.annotations.tiers import Interval

# Seconds by which the times of the aligner's frames are early.
ALIGNER_LEAD = 0.01


class MarkedSpeech(NamedTuple):
    """Each row of ``syllables`` has the start, the vowel's start and end, and the end."""

    samples: np.ndarray
    syllables: np.ndarray


def _mark(
    samples: np.ndarray, phones: Sequence[Interval], words: Sequence[Interval]
) -> MarkedSpeech:
    rows = [
        (own[0].start, own[vowel].start, own[vowel].end, own[-1].end)
        for own, vowel, _ in build_syllables(phones, words, ARPABET)
    ]
    return MarkedSpeech(samples, np.array(rows))


@kept
def aligned_speech(folder: Path) -> list[MarkedSpeech]:
    """The recordings of LibriSpeech whose words the forced aligner all knows and finds."""
    lines = (line for path in folder.rglob("*.trans.txt") for line in path.read_text().splitlines())
    texts = {name: words for name, *words in (line.lower().split() for line in lines)}
    decoder, found = Decoder(lm=None, bestpath=False, loglevel="FATAL"), []
    for path, samples in zip(paths_in(folder), recordings_in(folder), strict=True):
        if not all(map(decoder.lookup_word, words := texts[path.stem])):
            continue
        decoder.set_align_text(" ".join(words))
        _listen(decoder, samples)
        if decoder.hyp() is None or len(decoder.hyp().hypstr.split()) != len(words):
            continue
        decoder.set_alignment()
        _listen(decoder, samples)
        alignment = decoder.get_alignment()
        phones = [_interval(each) for each in alignment.phones() if each.name.isalpha()]
        found.append(_mark(samples, phones, [_interval(each) for each in alignment.words()]))
    return found


def _listen(decoder: Decoder, samples: np.ndarray) -> None:
    decoder.start_utt()
    decoder.process_raw((20_000 * samples).astype(np.int16).tobytes(), full_utt=True)
    decoder.end_utt()


def _interval(entry: AlignmentEntry) -> Interval:
    start = entry.start / 100 + ALIGNER_LEAD
    return Interval(start, start + entry.duration / 100, entry.name)


def made_up(seed: int) -> MarkedSpeech:
    # Tests and examples use the low seeds.
    random = np.random.RandomState(10_000 + seed)
    voice, tempo = make_voice(random_state=random), random.uniform(0.7, 1.5)
    said = make_utterance(voice, random.randint(1, 14), tempo=tempo, snr=50, random_state=random)
    phones, syllables = (said.tiers[name].intervals for name in ("phones", "syllables"))
    return _mark(said.samples, phones, syllables)


def frame_labels(syllables: np.ndarray, n_frames: int) -> np.ndarray:
    """The outputs that ``dsp/nuclei.py`` names, and then the vowel. The times are in frames."""
    start, vowel, vowel_end, end = syllables.T[..., None]
    frame, middle = np.arange(n_frames), (vowel + vowel_end) / 2
    flat = np.maximum((vowel_end - vowel) / 4 - 1, (vowel_end - vowel) / 2 - 8).clip(0)

    def between(first: np.ndarray, stop: np.ndarray) -> np.ndarray:
        return (frame - first + 1).clip(0, 1) - (frame - stop + 1).clip(0, 1)

    labels = (
        np.exp(-0.5 * ((np.abs(frame - middle) - flat).clip(0) / 1.8) ** 2),
        np.exp(-0.5 * ((frame - start) / 1.5) ** 2),
        between(start, end),
        between(middle, end),
        between(vowel, vowel_end),
    )
    return np.column_stack([each.sum(axis=0).clip(0, 1) for each in labels])
