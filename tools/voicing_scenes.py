"""Whole recordings for the voicing network: a voice, a tone, hum or nothing, in a random place."""

from dataclasses import dataclass

import numpy as np
from pitch_teacher import replayed
from scipy import signal
from scipy.ndimage import maximum_filter1d
from voicing_sounds import (
    Random,
    babble,
    between,
    hum,
    knocks,
    mains_hz,
    noise,
    recorded_noise,
    room,
    rumble,
    shaped,
)
from voicing_voices import MACHINE, PER_MS, PITCH, Clip, held_note, held_vowel, speech

from sklearn_prosody.dsp.pitch.salience import RATE

KINDS = {"real": 0.56, "made up": 0.27, "note": 0.08, "vowel": 0.025, "hum": 0.045, "nothing": 0.02}


@dataclass
class Stage:
    """Draws scenes. ``taught`` is real speech with its labels, and ``noises`` are real too."""

    random: Random
    taught: list[Clip]
    noises: list[np.ndarray]

    def source(self, kind: str) -> Clip:
        random = self.random
        seconds = between(random, 0.5, 5)
        if kind == "real":
            taught = self.taught[random.randint(len(self.taught))]
            samples, truth = replayed(random, taught, 1 + 1.5 * seconds)
        elif kind == "made up":
            samples, truth = speech(random, seconds)
        elif kind == "note":
            samples, truth = held_note(random, seconds * random.choice([1, 3], p=[0.8, 0.2]))
        elif kind == "vowel":
            samples, truth = held_vowel(random)
        elif kind == "hum":  # alone, only its pitch and its length tell it from a test tone
            is_mains, is_long = random.rand(2) < (0.55, 0.6)
            hz = mains_hz(random) if is_mains else between(random, 64, 500)
            length = random.randint(5000, 11_000) if is_long else random.randint(500, 4000)
            is_tone = not (is_mains and is_long)
            truth = np.full((length, 4), [hz * is_tone, 0, 1, is_tone])
            samples = hum(random, length * PER_MS, hz)
        else:
            truth = np.zeros((round(1000 * seconds), 4))
            samples = self.background(len(truth) * PER_MS)
        return Clip(samples / samples.std(), truth)

    def background(self, length: int) -> np.ndarray:
        kind = self.random.rand()
        if kind < 0.2:
            return recorded_noise(self.random, length, self.noises)
        return (rumble if kind < 0.32 else noise)(self.random, length)

    def _joined(self, first: Clip, kind: str) -> tuple[Clip, float]:
        """With another speaker, a held vowel, hum or a pause; and the gain of the quieter part."""
        random = self.random
        if kind:
            gain = 10 ** (-random.uniform(0, 20 if kind == "vowel" else 32) / 20)
            samples, truth = self.source(kind)
        else:
            gain, truth = 1.0, np.zeros((round(between(random, 500, 9000)), 4))
            samples = np.zeros(len(truth) * PER_MS)
        parts = [first, (gain * samples, truth)][:: random.choice([1, -1])]
        return Clip(*map(np.concatenate, zip(*parts, strict=True))), gain

    def scene(self) -> list[Clip]:
        random = self.random
        kind = random.choice(list(KINDS), p=list(KINDS.values()))
        is_speech, is_cut = kind in ("real", "made up"), random.rand() < 0.1
        (samples, truth), quietest = self.source(kind), 1.0
        second = None
        if is_speech and random.rand() < 0.22:
            second = random.choice(["real", "vowel", "hum", ""], p=[0.42, 0.18, 0.1, 0.3])
            (samples, truth), quietest = self._joined(Clip(samples, truth), second)
        samples = self._through_the_air(samples, kind == "real")
        level = samples.std() * quietest

        def add(extra: np.ndarray, low: float, high: float) -> np.ndarray:
            return samples + extra / extra.std() * level * 10 ** (-random.uniform(low, high) / 20)

        if random.rand() < 0.9:
            # In noise, nothing would tell so steady a vowel from hum.
            is_noisy = random.rand() < (0.3 if kind == "note" else 0.5)
            is_noisy &= "vowel" not in (kind, second)
            samples = add(self.background(len(samples)), *((-4, 20) if is_noisy else (20, 60)))
        if is_speech and not is_cut and random.rand() < 0.17:
            hz = mains_hz(random) if random.rand() < 0.7 else between(random, 50, 400)
            samples = add(hum(random, len(samples), hz), 10, 42)
            is_voice = truth[:, PITCH] != 0
            truth[~is_voice, MACHINE] = np.where(maximum_filter1d(is_voice, 400), np.nan, 1)[
                ~is_voice
            ]
            # Out of earshot of the speech, the network cannot know that this is no test tone.
            truth[~maximum_filter1d(is_voice, 8000), PITCH] = np.nan
        if is_speech and random.rand() < 0.06:
            talkers = [self.source("real").samples for _ in range(6)]
            samples = add(babble(random, len(samples), talkers), 7, 30)
        if random.rand() < 0.2:
            samples = add(knocks(random, len(samples)), 12, 45)
        if random.rand() < 0.3 and kind != "note":
            band = between(random, 240, 380), random.uniform(3000, 3900)
            line = signal.butter(random.randint(2, 9), band, "bandpass", fs=RATE, output="sos")
            samples = (signal.sosfiltfilt if random.rand() < 0.6 else signal.sosfilt)(line, samples)
            level = samples.std() * quietest
            samples = add(random.standard_normal(len(samples)), 30, 120)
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

    def _through_the_air(self, samples: np.ndarray, is_real: bool) -> np.ndarray:
        """Real speech has been through a room and a microphone already."""
        random, share = self.random, 0.4 if is_real else 1
        if random.rand() < 0.6 * share:
            samples = shaped(random, samples, random.uniform(-3, 3), 3)
        if random.rand() < 0.35 * share:  # a microphone that weakens a low fundamental
            cut = signal.butter(random.randint(1, 5), between(random, 60, 220), "high", fs=RATE)
            samples = signal.lfilter(*cut, samples)
        return room(random, samples) if random.rand() < 0.5 * share else samples
