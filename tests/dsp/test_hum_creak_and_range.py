"""What the default tracker tells apart from an ordinary voice."""

import re

import numpy as np
import pytest
import soundfile
from helpers import cents, rumble, sawtooth
from joblib import parallel_config
from scipy.signal import lfilter
from vowels import vowel_of_periods

import sklearn_prosody as sp
from sklearn_prosody.datasets import make_utterance, make_voice, make_vowel

RATE = 16_000


def buzz(hz, seconds):
    """Mains hum, which drifts a little, over the hiss of a recorder."""
    time = np.arange(round(seconds * RATE)) / RATE
    phase = 2 * np.pi * hz * (1.001 * time + 0.002 * np.sin(0.2 * time))
    hum = sum(np.sin(k * phase + k * k) / k for k in range(1, 11))
    return hum / hum.std() + 0.03 * np.random.RandomState(0).standard_normal(len(time))


@pytest.fixture(scope="module")
def sentence():
    samples = make_utterance(make_voice("female", random_state=1), 16, random_state=1).samples
    return samples / samples.std()


@pytest.mark.parametrize(("hz", "db"), [(50, 20), (60, 20), (100, 15), (120, 40), (173, 20)])
def test_hum_in_a_long_pause_is_no_voice(sentence, hz, db):
    samples = np.r_[sentence, np.zeros(40 * RATE)]
    f0 = sp.track_pitch(samples + buzz(hz, len(samples) / RATE) / 10 ** (db / 20), RATE).f0
    assert np.isfinite(f0[-8000:]).mean() < 0.01
    alone = sp.track_pitch(sentence, RATE).f0
    assert abs(np.nanmean(cents(f0, 100)) - np.nanmean(cents(alone, 100))) < 30


@pytest.mark.parametrize(("hz", "seconds"), [(60, 30), (100, 30), (120, 6), (173, 30)])
def test_nor_is_hum_that_hiss_half_covers(sentence, hz, seconds):
    samples = np.r_[sentence, np.zeros(seconds * RATE)]
    hiss = np.random.RandomState(1).standard_normal(len(samples))
    f0 = sp.track_pitch(samples + (buzz(hz, len(samples) / RATE) + 0.7 * hiss) / 10, RATE).f0
    assert np.isfinite(f0[-200 * seconds :]).mean() < 0.01


def test_hum_that_is_only_in_the_pause_is_no_voice(sentence):
    f0 = sp.track_pitch(np.r_[sentence, buzz(100, 30) / 10], RATE).f0
    assert np.isfinite(f0[-6000:]).mean() < 0.01


@pytest.mark.parametrize("hz", [50, 60, 100, 120])
def test_a_recording_of_nothing_but_hum_has_no_voice(hz):
    assert np.isfinite(sp.track_pitch(buzz(hz, 10), RATE).f0).mean() < 0.01


@pytest.mark.parametrize("f0", [100, 120, 210])
def test_a_vowel_held_after_louder_speech_is_a_voice(sentence, f0):
    vowel = make_vowel(f0, 12, random_state=0).samples
    found = sp.track_pitch(np.r_[sentence, 0.3 * vowel / vowel.std()], RATE).f0[-2400:]
    assert np.mean(np.abs(cents(found, f0)) < 50) > 0.97


@pytest.mark.parametrize(("hz", "seconds"), [(100, 2), (150, 20)])
def test_a_test_tone_keeps_its_pitch(hz, seconds):
    assert np.mean(np.abs(cents(sp.track_pitch(sawtooth(hz, seconds), RATE).f0, hz)) < 20) > 0.97


@pytest.mark.parametrize("make", [sawtooth, lambda f0: make_vowel(f0, random_state=0).samples])
@pytest.mark.parametrize(("f0", "fmax"), [(620, 600), (650, 600), (900, 600), (420, 300)])
def test_pitch_above_the_range_is_unvoiced_and_told(make, f0, fmax):
    with pytest.warns(UserWarning, match="above fmax.*Raise fmax"):
        track = sp.track_pitch(make(f0), RATE, fmax=fmax)
    assert np.isfinite(track.f0).mean() < 0.05
    assert track.above_range > 0.9
    assert np.nanmedian(track.high_f0) == pytest.approx(f0, 0.01)
    assert np.nanmedian(sp.track_pitch(make(f0), RATE, fmax=1000).f0) == pytest.approx(f0, 0.01)


@pytest.mark.parametrize(("f0", "fmin"), [(52, 60), (70, 75), (90, 150)])
def test_pitch_below_the_range_is_unvoiced_and_told(f0, fmin):
    samples = make_vowel([0.97 * f0, 1.03 * f0], random_state=0).samples
    with pytest.warns(UserWarning, match="below fmin.*Lower fmin"):
        assert np.isfinite(sp.track_pitch(samples, RATE, fmin=fmin).f0).mean() < 0.1
    assert np.nanmedian(sp.track_pitch(samples, RATE, fmin=40).f0) == pytest.approx(f0, 0.01)


@pytest.mark.parametrize("band", [(2, 15), (20, 200)])
def test_rumble_is_no_voice(band):
    assert np.isfinite(sp.track_pitch(rumble(*band, 20 * RATE), RATE).f0).mean() < 0.01


def test_a_contour_runs_through_creak_on_its_own_octave():
    creaky = [0.019, 0.013, 0.026, 0.016, 0.029, 0.021, 0.014]
    periods = [*1 / np.geomspace(210, 170, 35), *creaky, *1 / np.geomspace(170, 220, 35)]
    track = sp.track_pitch(vowel_of_periods(periods, np.repeat([1, 0.6, 1], [35, 7, 35])), RATE)
    middle, whole = np.abs(track.times - 0.505) < 0.04, np.abs(track.times - 0.5) < 0.22
    assert track.creak[middle].mean() > 0.6
    assert track.creak[np.abs(track.times - 0.33) < 0.04].max() < 0.3
    assert (track.f0[whole] > 140).all()


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_one_warning_names_the_recordings_that_rise_above_the_range(tmp_path, backend):
    for hz in 200, 700, 800:
        soundfile.write(tmp_path / f"{hz}.wav", sawtooth(hz), RATE)
    with parallel_config(backend), pytest.warns(UserWarning, match="fmax") as told:
        sp.SwipePitch(n_jobs=2).transform(sorted(tmp_path.iterdir()))
    assert [re.findall(r"\d+\.wav", str(each.message)) for each in told] == [["700.wav", "800.wav"]]


@pytest.mark.parametrize("f0", [750, 900, 1100])
def test_a_higher_fmax_gives_a_high_voice_its_pitch(f0):
    found = sp.track_pitch(make_vowel(f0, random_state=0).samples, RATE, fmax=1200).f0
    assert np.mean(np.abs(cents(found, f0)) < 100) > 0.9


def test_a_higher_fmax_finds_no_voice_in_noise():
    white = np.random.RandomState(0).standard_normal(10 * RATE)
    for noise in white, lfilter([1], [1, -0.99], white):
        assert np.isfinite(sp.track_pitch(noise, RATE, fmax=1200).f0).mean() < 0.005
