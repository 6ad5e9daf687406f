import numpy as np
import pandas as pd
import pytest
import soxr
from helpers import sawtooth
from scipy import signal

import sklearn_prosody as sp
from sklearn_prosody.segments import recording

SPEECH = sp.datasets.make_utterance(random_state=0).samples


def table(samples=SPEECH, rate=16000, **columns):
    return pd.DataFrame({"audio": [(samples, rate)], "start": 0.5, "end": 1.5} | columns)


def test_raw_windows_are_scipys_spectrogram():
    found = sp.SpectrogramWindows(6, 0.008, smoothing=0, dynamic_range=200, center=None).transform(
        table()
    )
    first = 16000 - 320 - 128
    stft = signal.stft(SPEECH[first : first + 896], nperseg=256, boundary=None)[2] * 128
    np.testing.assert_allclose(found.reshape(6, 129), 20 * np.log10(np.abs(stft.T)), atol=0.05)


def test_the_nucleus_wins_over_the_midpoint():
    step = sp.SpectrogramWindows()
    np.testing.assert_array_equal(
        step.transform(table(nucleus=0.8)), step.transform(table(end=1.1))
    )
    np.testing.assert_array_equal(step.transform(table(nucleus=np.nan)), step.transform(table()))


@pytest.mark.parametrize("rate", [22050, 48000])
def test_rate_and_gain_do_not_matter(rate):
    step = sp.SpectrogramWindows(n_mels=39)
    found = step.transform(table(1000 * soxr.resample(SPEECH, 16000, rate), rate))
    assert found.shape == (1, 234)
    np.testing.assert_allclose(found, step.transform(table()), atol=0.05)


def test_a_tone_falls_in_its_mel_band():
    tone = np.sin(2 * np.pi * 1000 * np.arange(32000) / 16000)
    mels = 2595 * np.log10(1 + np.array([200, 1000, 5000]) / 700)
    levels = sp.SpectrogramWindows(1, n_mels=39).transform(table(tone))
    assert levels.argmax() == round(40 * (mels[1] - mels[0]) / (mels[2] - mels[0])) - 1


def test_edges_tiny_clips_and_silence():
    frames = sp.SpectrogramWindows().transform(table(sawtooth(), start=0, end=0)).reshape(6, 129)
    np.testing.assert_array_equal(frames[0], frames[2])
    clips = [(np.ones(1), 16000), (np.zeros(9000), 8000)]
    assert np.isfinite(sp.SpectrogramWindows(segments="whole").transform(clips)).all()
    with pytest.raises(ValueError, match="lies outside"):
        sp.SpectrogramWindows().transform(table(nucleus=700))


def test_each_recording_is_read_once_in_any_chunks_and_jobs(corpus_folder, monkeypatch):
    vowels = sp.read_corpus(corpus_folder, unit="vowel")
    expected, opened, real = (
        sp.SpectrogramWindows().transform(vowels),
        [],
        recording.open_audio,
    )
    monkeypatch.setattr(recording, "open_audio", lambda *a: opened.append(a) or real(*a))
    monkeypatch.setattr("sklearn_prosody.dsp.spectra.BLOCK_SAMPLES", 1000)
    np.testing.assert_array_equal(sp.SpectrogramWindows(n_jobs=2).transform(vowels), expected)
    assert len(opened) == 12


def test_whole_recordings_take_their_middle_whatever_the_nucleus(syllables):
    step = sp.SpectrogramWindows(segments="whole")
    np.testing.assert_array_equal(
        step.transform(syllables[:3]), step.transform(syllables["audio"][:3])
    )
