"""The denoising autoencoder takes a tracker's jumps out, and leaves real movements alone."""

import numpy as np
import pytest

import sklearn_prosody as sp

TIME = np.linspace(-1, 1, 50)


def smooth(n_rows, seed):
    """Semitones, from each contour's mean."""
    random = np.random.default_rng(seed)
    weights = random.normal(size=(n_rows, 5)) * [1.5, 0.7, 0.35, 0.2, 0.1]
    waves = np.cos(np.arange(1, 6)[:, None] * np.pi * (TIME + 1) / 2)
    return centred(weights @ waves + random.normal(0, 0.02, (n_rows, 50)))


def centred(X):
    return X - X.mean(axis=1, keepdims=True)


def jumpy(X, size=12):
    random, places = np.random.default_rng(0), np.arange(X.shape[1])
    length = random.integers(3, 18, (len(X), 1))
    start = random.integers(-10, 60, (len(X), 1)).clip(0, X.shape[1] - length)
    sign = random.choice([-1, 1], (len(X), 1))
    return X + size * sign * ((places >= start) & (places < start + length))


def fitted(X, **params):
    return sp.StackedDenoisingAutoencoder(max_steps=400, random_state=0, **params).fit(X)


def miss(model, given, clean):
    drawn = model.inverse_transform(model.transform(given))
    return np.sqrt(np.mean((drawn - clean) ** 2, axis=1)).mean()


TRAIN, NEW = smooth(1000, 0), smooth(200, 1)


@pytest.fixture(scope="module")
def model():
    return fitted(TRAIN)


@pytest.mark.parametrize("size", [12, 7], ids=["octave", "fifth"])
def test_a_jump_is_taken_out(model, size):
    assert miss(model, centred(jumpy(NEW, size)), NEW) < 0.3


def test_a_jump_in_a_coarse_table_is_taken_out(model):
    coarse = np.linspace(-1, 1, 20)
    values = np.array([np.interp(coarse, TIME, row) for row in NEW]) + 12 * (coarse > 0.6)
    assert miss(model, centred(np.array([np.interp(TIME, coarse, v) for v in values])), NEW) < 0.8


def test_without_repair_it_stays():
    assert miss(fitted(TRAIN, repair=False), centred(jumpy(NEW)), NEW) > 3
    assert not sp.StackedDenoisingAutoencoder.from_paper().repair


@pytest.mark.parametrize("width", [0.3, 0.5])
def test_a_fast_rise_of_an_octave_is_left_alone(model, width):
    middles = np.linspace(-0.6, 0.6, 200)[:, None]
    fast = centred(NEW + 6 * np.sin(np.pi / 2 * (2 * (TIME - middles) / width).clip(-1, 1)))
    codes = model.transform(fast)
    gate, model.repair_ = model.repair_, None
    untouched, model.repair_ = model.transform(fast), gate
    assert np.isclose(codes, untouched).all(axis=1).mean() > 0.95


def test_in_hertz_with_heights_and_with_jumps_among_the_training_rows():
    def hertz(X):
        return 2 ** (X / 12) * np.linspace(150, 250, len(X))[:, None]

    train = np.where(np.arange(1000)[:, None] % 10, TRAIN, jumpy(TRAIN))
    assert miss(fitted(hertz(train)), hertz(jumpy(NEW)), hertz(NEW)) < 8


def test_rows_that_are_no_curves_get_no_repair():
    assert fitted(np.random.default_rng(0).normal(size=(100, 20))).repair_ is None
    assert fitted(TRAIN[:, ::10]).repair_ is None
