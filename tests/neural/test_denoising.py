import pickle
import signal
import subprocess
import sys

import joblib
import numpy as np
import pytest
import torch
from helpers import blobs
from scipy.spatial.distance import pdist
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from skorch.callbacks import (
    Callback,
    Checkpoint,
    EarlyStopping,
    Freezer,
    GradientNormClipping,
    LRScheduler,
)

import sklearn_prosody as sp
from sklearn_prosody.neural.denoising_objective import DenoisingLoss, DenoisingTerms
from sklearn_prosody.neural.layers import ACTIVATIONS, forward, new_layers
from sklearn_prosody.neural.modules import Stack
from sklearn_prosody.neural.plan import TrainingPlan
from sklearn_prosody.neural.training import export_state, make_optimizer

X, TRUTH = blobs()


def small(**params):
    defaults = {
        "hidden_layer_sizes": (16,),
        "max_steps": 150,
        "pretrain_steps": 10,
        "learning_rate": 0.01,
        "random_state": 0,
    }
    return sp.StackedDenoisingAutoencoder(
        **{"n_components": 2, "n_clusters": 3, **defaults, **params}
    )


def error(model, data=X):
    return -sp.neg_rmse_scorer(model, data)


def test_codes_clusters_and_templates_in_the_inputs_units():
    hz = 200 + 10 * X
    model = small().fit(hz)
    np.testing.assert_array_equal(model.labels_, TRUTH)
    np.testing.assert_allclose(
        model.templates_, [hz[k == TRUTH].mean(axis=0) for k in range(3)], atol=2
    )
    assert error(model, hz) < 2.2
    assert model.loss_curve_[-1] < model.loss_curve_[0]


def test_a_curved_family_beats_pca():
    centres = np.random.default_rng(0).uniform(-0.6, 0.6, (300, 1))
    bumps = np.exp(-(((np.linspace(-1, 1, 20) - centres) / 0.3) ** 2))
    model = small(hidden_layer_sizes=(32, 32), max_steps=500).fit(bumps)
    assert error(model, bumps) < 0.3 * error(sp.PCAStylizer(2).fit(bumps), bumps)


def test_the_code_has_the_contours_geometry(contours):
    codes = sp.StackedDenoisingAutoencoder(max_steps=400, random_state=0).fit_transform(contours)
    np.testing.assert_allclose(np.corrcoef(codes.T), np.eye(5), atol=1e-6)
    assert (np.diff(codes.std(axis=0)) < 0).all()
    assert np.median(np.abs(pdist(codes) / pdist(contours) - 1)) < 0.1


def test_one_seed_one_result_and_no_global_change():
    before = torch.get_rng_state(), np.random.get_state()[1].copy(), torch.get_num_threads()  # noqa: NPY002
    model = small(noise=0.1, dropout=0.1)
    first = model.fit_transform(X)
    assert not hasattr(clone(model), "encoder_")
    np.testing.assert_array_equal(model.fit_transform(X), first)
    assert not np.allclose(model.set_params(random_state=1).fit_transform(X), first)
    assert torch.equal(before[0], torch.get_rng_state())
    assert (before[1] == np.random.get_state()[1]).all()  # noqa: NPY002
    assert before[2] == torch.get_num_threads()


def test_a_fitted_network_predicts_without_torch(tmp_path):
    model = small().fit(X)
    assert b"torch" not in pickle.dumps(model)
    joblib.dump((model, X, model.predict(X)), tmp_path / "model")
    code = (
        "import sys, joblib; model, X, labels = joblib.load(sys.argv[1])\n"
        "assert (model.predict(X) == labels).all() and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "model"], check=True)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_numpy_layers_equal_torchs(activation):
    layers = new_layers([20, 7, 3], activation, activation, np.random.RandomState(0))
    expected = Stack(layers)(torch.tensor(X, dtype=torch.float32)).detach()
    np.testing.assert_allclose(forward(layers, X), expected, atol=1e-5)


def test_the_loss_is_the_papers():
    random = np.random.RandomState(0)
    encoder, decoder = (
        new_layers(s, "", a, random) for s, a in (([20, 4], "sigmoid"), ([4, 20], "tanh"))
    )
    terms = DenoisingTerms(
        "squared", 0, 0, 0, weight_decay=0.01, sparsity=0.3, sparsity_target=0.05
    )
    code = forward(encoder, X)
    expected = ((forward(decoder, code) - X) ** 2).sum(axis=1).mean()
    expected += 0.01 * sum((weights**2).sum() for weights, _, _ in encoder + decoder)
    expected += 0.3 * np.abs(code.mean(axis=0) - 0.05).sum()
    loss = DenoisingLoss(encoder, decoder, terms)(torch.tensor(X, dtype=torch.float32))
    assert loss.item() == pytest.approx(expected / 2, rel=1e-5)


def test_masking_teaches_the_network_to_fill_holes():
    holed = np.where(np.random.default_rng(0).random(X.shape) < 0.4, X.mean(axis=0), X)

    def repair_error(**params):
        model = small(max_steps=300, **params).fit(X)
        return np.abs(model.inverse_transform(model.transform(holed)) - X).mean()

    assert repair_error(masking=0.4, noisy_fine_tuning=True) < 0.8 * repair_error(masking=0)


def test_weight_decay_and_sparsity_do_what_they_say():
    def size(**params):
        return np.abs(small(max_steps=1, pretrain_steps=100, **params).fit(X).encoder_[0][0]).mean()

    def activity(**params):
        model = small(activation="sigmoid", max_steps=500, **params).fit(X)
        return forward(model.encoder_[:1], (X - model.mean_) / model.scale_).mean()

    assert size(weight_decay=0.1) < 0.5 * size()
    assert activity(sparsity=10) < 0.6 * activity()


@pytest.mark.parametrize("variant", ["sae", "sda", "sda+sparsity"])
def test_from_paper(variant):
    model = sp.StackedDenoisingAutoencoder.from_paper(variant, n_clusters=3, random_state=0)
    assert (model.max_epochs, model.pretrain_epochs, model.learning_rate) == (500, 50, 1)
    model.set_params(max_epochs=100, pretrain_epochs=20).fit(X)
    assert [w.shape for w, _, _ in model.encoder_] == [(20, 20), (20, 10), (10, 5)]
    assert [name for *_, name in model.encoder_ + model.decoder_] == ["sigmoid"] * 5 + ["tanh"]
    assert model.n_steps_ == 200
    assert adjusted_rand_score(TRUTH, model.labels_) == 1


def test_early_stopping_ends_an_overfit():
    noise = np.random.default_rng(0).normal(size=(60, 20))
    model = small(
        max_steps=5000, early_stopping=True, n_iter_no_change=2, validation_fraction=0.3
    ).fit(noise)
    assert model.n_steps_ < 2000
    assert np.argmin(model.validation_curve_) == len(model.validation_curve_) - 3


def test_sample_weight_decides_what_is_learned():
    X = np.random.default_rng(0).normal(size=(200, 2)) * np.repeat(np.eye(2), 100, axis=0)
    for favoured in np.arange(200) < 100, np.arange(200) >= 100:
        model = small(n_components=1, hidden_layer_sizes=(), max_steps=400, loss="squared")
        model.fit(X, sample_weight=np.where(favoured, 50, 1))
        assert error(model, X[favoured]) < 0.2 * error(model, X[~favoured])


def test_partial_fit_improves_and_keeps_its_labels():
    model = small(batch_size=8, learning_rate=0.05).partial_fit(X)
    first_error, labels = error(model), model.predict(X)
    for seed in range(1, 15):
        model = pickle.loads(pickle.dumps(model)).partial_fit(blobs(seed=seed)[0])
    assert model.n_steps_ == 15 * 15
    assert error(model) < min(0.8 * first_error, 0.25)
    np.testing.assert_array_equal(model.predict(X), labels)


class Counter(Callback):
    def initialize(self):
        self.batches, self.gradients, self.rates = 0, 0, []

    def on_batch_end(self, net, **kwargs):
        self.batches += 1

    def on_grad_computed(self, net, named_parameters, **kwargs):
        self.gradients += all(p.grad.norm() <= 0.0101 for _, p in named_parameters)

    def on_epoch_end(self, net, **kwargs):
        self.rates.append(net.optimizer_.param_groups[0]["lr"])


def test_skorch_callbacks_fire(tmp_path):
    counter = Counter()
    saver = Checkpoint(monitor="train_loss_best", dirname=tmp_path)
    callbacks = [
        GradientNormClipping(0.01),
        counter,
        LRScheduler("ExponentialLR", gamma=0.5),
        saver,
    ]
    model = small(callbacks=callbacks, schedule="constant").fit(X)
    assert counter.batches == counter.gradients == 150
    assert counter.rates == [0.01, 0.005, 0.0025]
    assert (tmp_path / "params.pt").exists()
    assert len(model.loss_curve_) == 3


def test_a_diverged_fit_is_an_error_and_leaves_no_model():
    model = small().fit(X).set_params(optimizer="sgd", loss="squared", learning_rate=1e4)
    with pytest.raises(FloatingPointError, match="Lower learning_rate"):
        model.fit(X)
    with pytest.raises(ValueError, match="not fitted"):
        model.predict(X)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"masking": 1.5}, "masking must be a number from 0 to 0.99"),
        ({"hidden_layer_sizes": (8, 0)}, "hidden_layer_sizes"),
        ({"device": "cuda:99"}, "device='cpu'"),
        ({"device": "gpu"}, "'cuda'"),
        ({"n_clusters": 500}, "at least 500 contours"),
    ],
)
def test_bad_parameters(params, message):
    with pytest.raises(ValueError, match=message):
        small(**params).fit(X)


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_a_checkpoint_alone_and_a_cycling_schedule(tmp_path, optimizer):
    def fit(*callbacks):
        options = {"max_steps": 100, "schedule": "constant", "optimizer": optimizer}
        model = sp.StackedDenoisingAutoencoder(2, 2, callbacks=callbacks, random_state=0, **options)
        return model.fit(blobs()[0]).loss_curve_

    assert fit(Checkpoint("train_loss_best", dirname=tmp_path, sink=len)) == fit()
    assert (tmp_path / "params.pt").exists()
    crawling = LRScheduler("CyclicLR", base_lr=1e-7, max_lr=1e-6, step_every="batch")
    assert fit(crawling)[-1] > 1.05 * fit()[-1]


class Interrupter(Callback):
    def __init__(self, hook, interrupt):
        self.hook, self.interrupt = hook, interrupt

    def on_batch_end(self, net, **kwargs):
        if self.hook == "batch":
            self.interrupt()

    def on_epoch_end(self, net, **kwargs):
        self.interrupt()


@pytest.mark.parametrize("hook", ["batch", "epoch"])
def test_ctrl_c_is_not_swallowed(hook):
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    model = small(callbacks=[Interrupter(hook, lambda: signal.raise_signal(signal.SIGINT))])
    with pytest.raises(KeyboardInterrupt):
        model.fit(X)
    assert signal.signal(signal.SIGINT, handler) is signal.default_int_handler
    with pytest.raises(ValueError, match="not fitted"):
        model.predict(X)


def test_a_callback_can_still_stop_training():
    stopper = EarlyStopping("train_loss", patience=1, threshold=0.999, sink=len)
    assert small(callbacks=[stopper]).fit(X).n_steps_ == 100


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_a_layer_frozen_halfway_stays_as_it_was(optimizer):
    options = {"schedule": "constant", "optimizer": optimizer}
    early = small(max_steps=50, **options).fit(X)
    frozen = small(callbacks=[Freezer("stack.weight0", at=2)], **options).fit(X)
    np.testing.assert_array_equal(frozen.encoder_[0][0], early.encoder_[0][0])
    assert not np.allclose(frozen.encoder_[1][0], early.encoder_[1][0])


@pytest.mark.parametrize("name", ["adam", "sgd"])
def test_the_optimizer_goes_on_from_its_saved_state(name):
    def descend(values, n_steps, state):
        optimizer = make_optimizer(values, plan, state, is_graphed=False)
        for _ in range(n_steps):
            for each in values:
                each.grad = each**3 - 0.3
            optimizer.step()
        return export_state(optimizer, plan)

    plan = TrainingPlan(1, optimizer=name, learning_rate=0.1)
    at_once, in_two = ([torch.linspace(-1, 1, 6).view(2, 3), torch.ones(2)] for _ in range(2))
    descend(at_once, 6, {})
    descend(in_two, 3, descend(in_two, 3, {}))
    torch.testing.assert_close(in_two, at_once)
