"""Whole recordings for the voicing network: a voice, a tone, hum or nothing, in a random place."""

import numpy as np
from scipy import signal
from voicing_sentences import replayed
from voicing_sounds import Random, babble, between, hum, knocks, noise, room, shaped
from voicing_voices import MACHINE, PER_MS, PITCH, Clip, held_note, held_vowel, speech

from sklearn_prosody.dsp.pitch.salience import RATE

KINDS = {
    "speech": 0.53,
    "sentence": 0.27,
    "note": 0.10,
    "vowel": 0.03,
    "hum": 0.035,
    "nothing": 0.035,
}


def draw_source(random: Random, kind: str, sentences: list[Clip]) -> Clip:
    seconds = between(random, 0.5, 5)
    if kind == "sentence":
        samples, truth = replayed(random, sentences[random.randint(len(sentences))])
    elif kind == "vowel":
        samples, truth = held_vowel(random)
    elif kind in ("speech", "note"):
        samples, truth = (speech if kind == "speech" else held_note)(random, seconds)
    else:
        truth = np.zeros((round(1000 * seconds) + 1000 * (kind == "hum"), 3))
        samples = (hum if kind == "hum" else noise)(random, len(truth) * PER_MS)
        if kind == "hum":  # alone, it is not told from a test tone by its sound
            truth[:, PITCH], truth[:, MACHINE] = np.nan, 1
    return Clip(samples / samples.std(), truth)


def scene(random: Random, sentences: list[Clip], talkers: list[np.ndarray]) -> list[Clip]:
    kind = random.choice(list(KINDS), p=list(KINDS.values()))
    is_speech, is_cut, quietest = kind in ("speech", "sentence"), random.rand() < 0.15, 1.0
    samples, truth = draw_source(random, kind, sentences)
    if is_speech:
        talkers.append(samples)
    if is_speech and random.rand() < 0.28:  # another speaker follows, or a long pause
        other = draw_source(random, "speech", sentences)
        if random.rand() < 0.7:
            quietest = 10 ** (-random.uniform(0, 32) / 20)
            other = Clip(other.samples * quietest, other.truth)
        else:
            other = Clip(0 * other.samples, np.zeros_like(other.truth))
        if random.rand() < 0.2:  # or a vowel is held, which must not pass for hum
            vowel = draw_source(random, "vowel", sentences)
            quietest = 10 ** (-random.uniform(0, 18) / 20)
            other = Clip(vowel.samples * quietest, vowel.truth)
        parts = [(samples, truth), other][:: random.choice([1, -1])]
        samples, truth = map(np.concatenate, zip(*parts, strict=True))
    if random.rand() < 0.6:
        samples = shaped(random, samples, random.uniform(-3, 3), 3)
    if random.rand() < 0.35:  # a microphone that weakens a low fundamental
        cut = signal.butter(random.randint(1, 5), between(random, 60, 220), "high", fs=RATE)
        samples = signal.lfilter(*cut, samples)
    if random.rand() < 0.5:
        samples = room(random, samples)
    samples = samples / samples.std()

    def add(extra: np.ndarray, low: float, high: float) -> np.ndarray:
        return samples + extra / extra.std() * quietest * 10 ** (-random.uniform(low, high) / 20)

    if random.rand() < 0.93:
        is_noisy = random.rand() < 0.5
        samples = add(noise(random, len(samples)), *((-4, 20) if is_noisy else (20, 60)))
    if is_speech and not is_cut and random.rand() < 0.2:
        samples = add(hum(random, len(samples)), 8, 42)
        truth[truth[:, PITCH] == 0, MACHINE] = np.nan
    if is_speech and random.rand() < 0.1 and len(talkers) > 20:
        samples = add(babble(random, len(samples), talkers), 7, 30)
    if random.rand() < 0.25:
        samples = add(knocks(random, len(samples)), 12, 45)
    if random.rand() < 0.3 and kind != "note":
        band = between(random, 240, 380), random.uniform(3000, 3900)
        line = signal.butter(random.randint(2, 9), band, "bandpass", fs=RATE, output="sos")
        samples = (signal.sosfiltfilt if random.rand() < 0.6 else signal.sosfilt)(line, samples)
        samples /= samples.std()
        samples = add(random.standard_normal(len(samples)), 30, 100)
    if random.rand() < 0.04:
        samples = samples.clip(*np.quantile(samples, [0.02, 0.98]))
    voiced = np.flatnonzero(truth[:, PITCH] > 0)
    if not is_cut or not len(voiced):
        return [Clip(samples, truth)]
    # Cut tight, as the syllables of a word list are.
    truth[truth[:, MACHINE] == 1, MACHINE] = np.nan
    starts = (random.choice(voiced, 5) - random.randint(100, size=5)).clip(0)
    spans = [(start, start + round(between(random, 120, 800))) for start in starts]
    return [Clip(samples[a * PER_MS : b * PER_MS], truth[a:b]) for a, b in spans]
