"""A teacher that marks the syllables of any language: a few convolutions on Whisper's encoder.

It learns from aligned English. It is far too slow to ship.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import parselmouth
import torch
from frame_network import Example, fit_network
from marked_speech import MarkedSpeech, aligned_speech, frame_labels
from parselmouth import praat
from real_speech import RATE, kept, recordings_in
from scipy import signal
from transformers import WhisperFeatureExtractor, WhisperModel

from sklearn_prosody.dsp.network import FrameNetwork
from sklearn_prosody.dsp.nuclei import HOP, INSIDE, best_syllables
from sklearn_prosody.neural.plan import TrainingPlan

MODEL, LAYERS = "openai/whisper-base", (3, 5)
N_SENTENCES, STRETCHES = 250, (1, 0.8, 0.62)
# As EVENT_GAIN in the student's search.
GAIN = 35


@cache
def _whisper() -> tuple[WhisperFeatureExtractor, torch.nn.Module]:
    encoder = WhisperModel.from_pretrained(MODEL).encoder
    return WhisperFeatureExtractor.from_pretrained(MODEL), encoder


@torch.inference_mode()
def heard(samples: np.ndarray) -> np.ndarray:
    """Each 10 ms has half of a step's units. Whisper's padding to 30 s is left out, for speed."""
    spectra, encoder = _whisper()
    mels = spectra(samples.astype(np.float32), sampling_rate=RATE, padding=False).input_features
    gelu, hidden, found = torch.nn.functional.gelu, torch.tensor(np.array(mels)), []
    hidden = gelu(encoder.conv2(gelu(encoder.conv1(hidden)))).mT
    hidden = hidden + encoder.embed_positions.weight[: hidden.shape[1]]
    for number, layer in enumerate(encoder.layers[: max(LAYERS)], 1):
        hidden = layer(hidden, None)
        if number in LAYERS:
            found.append(torch.nn.functional.layer_norm(hidden[0], hidden.shape[2:]))
    return torch.stack(found, dim=1).flatten(0, 1).numpy()


def _lessons(folder: Path) -> Iterator[Example]:
    """Each sentence at several tempos, and mostly in some noise."""
    random, aligned = np.random.RandomState(0), aligned_speech(folder / "LibriSpeech")
    noises = recordings_in(folder / "noise")
    praat.run("random_initializeWithSeedUnsafelyButPredictably: 0")
    for number in random.permutation(len(aligned))[:N_SENTENCES]:
        for stretch in STRETCHES:
            samples, syllables = aligned[number]
            if stretch != 1:
                sound = parselmouth.Sound(samples.astype(float), RATE)
                samples = praat.call(sound, "Lengthen (overlap-add)", 60, 500, stretch).values[0]
            lead = random.randint(RATE)
            samples = np.pad(samples.astype(float), (lead, random.randint(RATE)))
            time = np.arange(RATE // 3) / RATE
            echo = random.standard_normal(len(time)) * 10 ** (-time * random.uniform(5, 25))
            echo *= 10 ** -random.uniform(0.2, 2) / np.linalg.norm(echo)
            samples += signal.fftconvolve(samples, echo)[: len(samples)]
            noise = noises[random.randint(len(noises))]
            noise = noise.take(random.randint(len(noise)) + np.arange(len(samples)), mode="wrap")
            gain = samples.std() / noise.std(dtype=float) * 10 ** -random.uniform(0.5, 2.5)
            inputs = heard(samples + gain * noise.astype(float))
            labels = frame_labels((syllables * stretch + lead / RATE) / HOP, len(inputs))
            yield inputs, labels, np.ones_like(labels)


@kept
def teacher(folder: Path) -> FrameNetwork:
    plan = TrainingPlan(3000, batch_size=12, learning_rate=0.002)
    return fit_network(_lessons(folder), 2, (1, 1, 2, 4), 96, plan, input_noise=0.5)


@kept
def teachers_odds(folder: Path, corpus: str) -> list[np.ndarray]:
    network = teacher(folder)
    return [network.run(heard(samples)) for samples in recordings_in(folder / corpus)]


def taught_speech(folder: Path, corpus: str) -> Iterator[MarkedSpeech]:
    """The recordings in which the teacher hears a syllable."""
    all_odds = teachers_odds(folder, corpus)
    for samples, odds in zip(recordings_in(folder / corpus), all_odds, strict=True):
        rows = []
        for start, end, nucleus in best_syllables(odds, odds[:, INSIDE], GAIN):
            others = np.r_[start - 1, start + np.flatnonzero(odds[start:end, -1] < 0), end]
            half = max(np.abs(others - nucleus).min(), 2)
            rows.append((start, max(nucleus - half, start), min(nucleus + half, end), end))
        if rows:
            yield MarkedSpeech(samples, np.array(rows) * HOP)
