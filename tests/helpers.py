"""Signals and files with known answers."""

import os
import sys
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy import signal

import sklearn_prosody as sp
from sklearn_prosody.cli.app import main
from sklearn_prosody.io.annotations.praat import write_textgrid
from sklearn_prosody.io.annotations.tiers import Interval, Tier


def sawtooth(f0=150.0, seconds=1.0, rate=16000):
    """Band-limited; ``f0`` is a number, or a function of time."""
    time = np.arange(round(seconds * rate)) / rate
    pitch = f0(time) if callable(f0) else np.full(len(time), float(f0))
    phase = 2 * np.pi * np.cumsum(pitch) / rate
    top = int(min(rate / 2, 4000) / pitch.max() - 0.01)
    return 0.3 * sum(np.sin(k * phase) / k for k in range(1, top + 1))


def rumble(low, high, length):
    """Noise between two frequencies, at 16 kHz, with a deviation of 1."""
    band = signal.butter(4, (low, high), "bandpass", fs=16000, output="sos")
    noise = signal.sosfilt(band, np.random.RandomState(0).standard_normal(length + 16000))[16000:]
    return noise / noise.std()


def cents(f0, reference):
    return 1200 * np.log2(f0 / reference)


def write_tone(path, seconds=1.0, f0=150.0, rate=16000):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, sawtooth(f0, seconds, rate), rate)
    return path


def even_tier(name, labels, step=0.1):
    """Labels end to end; a label ``(text, n)`` lasts n steps."""
    intervals, at = [], 0
    for label in labels:
        text, length = label if isinstance(label, tuple) else (label, 1)
        intervals.append(Interval(round(at * step, 6), round((at + length) * step, 6), text))
        at += length
    return Tier(name, intervals)


def annotated(folder, *tiers, name="a"):
    duration = max(tier.intervals[-1].end for tier in tiers)
    write_textgrid(folder / f"{name}.TextGrid", tiers, duration)
    return write_tone(folder / f"{name}.wav", duration)


def tracked(f0, segments=None, hop=0.005, **columns):
    """A table of segments on one made-up track."""
    track = sp.PitchTrack(np.arange(len(f0)) * hop, f0)
    starts, ends = np.transpose(segments or [(0, len(f0) * hop)])
    return pd.DataFrame({"pitch": track, "start": starts, "end": ends, **columns})


def blobs(sizes=(60, 40, 20), seed=0, noise=0.2):
    """Noisy rises, falls and peaks of 20 points, and the true label of each."""
    time = np.linspace(-1, 1, 20)
    shapes = np.array([3 * time, -3 * time, 1.5 - 4 * time**2, 4 * time**2 - 1.5])
    labels = np.repeat(np.arange(len(sizes)), sizes)
    return shapes[labels] + np.random.default_rng(seed).normal(0, noise, (len(labels), 20)), labels


def command(*arguments):
    """Run the command line here; return its exit status, or its error message."""
    with mock.patch.object(sys, "argv", ["sklearn-prosody", *map(str, arguments)]):
        try:
            main()
        except SystemExit as stop:
            return stop.code


def read_csv(path):
    return pd.read_csv(path, encoding="utf-8-sig")


def need(is_there, what):
    """Skip on a bare machine; fail in CI, which installs everything."""
    if not is_there:
        (pytest.fail if os.environ.get("SKLEARN_PROSODY_NO_SKIP") else pytest.skip)(f"needs {what}")
