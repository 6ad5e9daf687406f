"""OrthogonalAutoencoder and the paper's baselines."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import expit, log_softmax
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale

import sklearn_prosody as sp
from sklearn_prosody.neural.layers import NetworkSpec, forward, new_parts
from sklearn_prosody.neural.split_objective import SplitLoss, dependence
from sklearn_prosody.neural.teacher import fit_teacher
from sklearn_prosody.stats.leakage.probes import probe_evidence

QUICK = {"hidden_layer_sizes": (32,), "max_steps": 300, "learning_rate": 0.01, "random_state": 0}


def voices(n_rows, seed, agreement=0.5):
    """Three vowels, two sexes and four sites, mixed into 24 features far from the origin."""
    random = np.random.default_rng(seed)
    y, site = random.integers(3, size=n_rows), random.integers(4, size=n_rows)
    sex = np.where(random.random(n_rows) < agreement, y == 0, y != 0).astype(int)
    factors = np.c_[np.eye(3)[y], 1.5 * sex, np.eye(4)[site]]
    X = factors @ np.random.default_rng(0).normal(size=(8, 24)) + random.normal(
        0, 0.5, (n_rows, 24)
    )
    return 1e3 + X * np.geomspace(0.01, 100, 24), y, sex, site


X, Y, SEX, SITE = voices(600, 1)
NEW_X, NEW_Y, NEW_SEX, NEW_SITE = voices(600, 2)


def read(model, truth, new_truth, probe="mlp", space="transform"):
    features = getattr(model, space)
    return balanced_accuracy_score(
        new_truth, probe_evidence(probe, features(X), truth, features(NEW_X), 0).argmax(1)
    )


def test_the_default_removes_what_the_papers_objective_leaves():
    ours = sp.OrthogonalAutoencoder(**QUICK).fit(X, Y, nuisance=SEX)
    theirs = sp.OrthogonalAutoencoder.from_paper("vowel", **QUICK).fit(X, Y, nuisance=SEX)
    assert min(ours.score(NEW_X, NEW_Y), theirs.score(NEW_X, NEW_Y)) > 0.98
    others = [clone(ours).set_params(random_state=n).fit(X, Y, nuisance=SEX) for n in (1, 2)]
    assert np.mean([read(model, SEX, NEW_SEX) for model in (ours, *others)]) < 0.6
    assert read(theirs, SEX, NEW_SEX) > 0.95
    assert read(ours, SEX, NEW_SEX, "linear", "transform_nuisance") > 0.95
    for model in ours, theirs:
        assert np.mean(((model.reconstruct(NEW_X) - NEW_X) / NEW_X.std(axis=0)) ** 2) < 0.35


def test_the_leak_is_gone_and_not_hidden_in_a_thin_direction():
    model = make_pipeline(sp.OrthogonalAutoencoder(random_state=0), PCA(whiten=True))
    model.fit(X, Y, orthogonalautoencoder__nuisance=SEX)
    assert model[-1].explained_variance_ratio_[0] < 0.5
    assert read(model, SEX, NEW_SEX) < 0.62


def test_with_no_labels_the_vowel_stays_and_two_nuisances_go():
    model = sp.OrthogonalAutoencoder(**QUICK).fit(
        X, nuisance=pd.DataFrame({"sex": SEX, "site": SITE})
    )
    assert read(model, Y, NEW_Y, "linear") > 0.95
    assert read(model, SEX, NEW_SEX, "linear") < 0.62
    assert read(model, SITE, NEW_SITE, "linear") < 0.4
    with pytest.raises(ValueError, match="no labels"):
        model.predict(X)


def test_a_nuisance_that_goes_with_the_target_costs_no_accuracy():
    X, y, sex, _ = voices(600, 3, agreement=0.9)
    assert sp.OrthogonalAutoencoder(**QUICK).fit(X, y, nuisance=sex).score(NEW_X, NEW_Y) > 0.97


@pytest.mark.parametrize(
    ("classes", "blank", "container"),
    [
        ([10, 20, 30], -1, np.array),
        ([1.0, 2.0, 3.0], np.nan, np.array),
        (["a", "i", "u"], -1, list),
        (["a", "i", "u"], None, pd.Series),
        (["a", "i", "u"], None, pd.Categorical),
        ([1, 2, 3], pd.NA, lambda values: pd.Series(values, dtype="Int64")),
    ],
)
def test_labels_of_any_type_with_most_missing(classes, blank, container):
    y = container([classes[k] if i % 5 == 0 else blank for i, k in enumerate(Y)])
    sex = pd.Series(np.array(["F", "M"])[SEX]).mask(np.arange(600) % 9 == 0)
    model = sp.OrthogonalAutoencoder(**QUICK | {"max_steps": 80}).fit(X, y, nuisance=sex)
    assert model.classes_.tolist() == classes
    assert model.score(X, y) == np.mean(model.predict(X[::5]) == np.array(classes)[Y[::5]]) > 0.95


def test_the_text_minus_one_is_an_error_and_no_nuisance_a_warning():
    with pytest.raises(ValueError, match='the text "-1"'):
        sp.OrthogonalAutoencoder().fit(X, np.array(["a", -1] * 300), nuisance=SEX)
    with pytest.warns(UserWarning, match="removes nothing"):
        assert sp.OrthogonalAutoencoder(**QUICK | {"max_steps": 60}).fit(X, Y).score(X, Y) > 0.95


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("routing", [False, True])
def test_a_search_from_audio_routes_the_nuisance(routing):
    vowels = sp.datasets.make_corpus(8, 2, groups=["male", "female"])
    pipe = make_pipeline(
        sp.SpectrogramWindows(2, n_mels=20), sp.OrthogonalAutoencoder(**QUICK | {"max_steps": 60})
    )
    scoring = {"accuracy": "accuracy", "leak": sp.make_leakage_scorer("group", probes=["linear"])}
    folds = [(range(80), range(80, 160))]
    search = GridSearchCV(
        pipe,
        {"orthogonalautoencoder__independence": [0, 3000]},
        scoring=scoring,
        refit="leak",
        cv=folds,
        error_score="raise",
    )
    with config_context(enable_metadata_routing=routing):
        name = "nuisance" if routing else "orthogonalautoencoder__nuisance"
        search.fit(vowels, vowels["vowel"], **{name: vowels["group"]})
    assert search.best_estimator_[-1].nuisance_classes_["group"].tolist() == ["female", "male"]
    assert search.cv_results_["mean_test_accuracy"].min() > 0.3


@pytest.mark.filterwarnings("error::UserWarning")
def test_routing_reaches_a_step_in_the_middle():
    with config_context(enable_metadata_routing=True):
        pipe = make_pipeline(
            sp.OrthogonalAutoencoder(**QUICK | {"max_steps": 60}), LogisticRegression()
        )
        assert pipe.fit(X, Y, nuisance=SEX).score(NEW_X, NEW_Y) > 0.95


def test_the_papers_loss_is_equation_4():
    spec = NetworkSpec((7,), 4, 4, orthogonality=9.5, nuisance_weight=10.5, target_weight=70.5)
    parts = new_parts(spec, 24, 3, 2, np.random.RandomState(0))
    x = np.random.default_rng(0).random((600, 24)).astype(np.float32)
    code = forward(parts["encoder"], x)
    t, s, rebuilt = code[:, :4], code[:, 4:], expit(forward(parts["decoder"], code))
    expected = -(x * np.log(rebuilt) + (1 - x) * np.log(1 - rebuilt)).sum(axis=1).mean()
    expected += 9.5 * np.mean(
        ((t * s).sum(1) / np.linalg.norm(t, axis=1) / np.linalg.norm(s, axis=1)) ** 2
    )
    expected -= 10.5 * log_softmax(forward(parts["nuisance_head"], s), 1)[range(600), SEX].mean()
    expected -= 70.5 * log_softmax(forward(parts["target_head"], t), 1)[range(600), Y].mean()
    places = np.float32(np.c_[Y, SEX])
    objective = SplitLoss(parts, spec, places, [2], np.float32([[0] * 24, [1] * 24]), None, 24)
    loss = objective(torch.tensor(x), torch.tensor(places))
    assert loss.item() == pytest.approx(expected, rel=1e-5)


def test_dependence_is_zero_for_independence_and_sees_spread_as_well_as_place():
    def measure(points):
        surprise = torch.tensor(np.eye(2)[SEX] - 0.5)
        return dependence(torch.tensor(scale(points)), surprise, torch.tensor(np.eye(3)[Y])).item()

    points = np.random.default_rng(0).normal(size=(600, 2))
    assert abs(measure(points)) < 0.01
    assert min(measure(points + SEX[:, None]), measure(points * (1 + 2 * SEX[:, None]))) > 0.04


@pytest.mark.parametrize(
    ("model", "width", "has_nuisance_space"),
    [
        ("softmax", 24, False),
        ("ae", 128, False),
        ("vae", 128, False),
        ("vfae", 64, True),
        ("dsn", 64, True),
    ],
)
def test_baselines_learn(model, width, has_nuisance_space):
    fitted = sp.PaperBaseline(model, **QUICK).fit(X, Y, nuisance=SEX)
    assert fitted.transform(X).shape == (600, width)
    assert fitted.loss_curve_[-1] < fitted.loss_curve_[0]
    if model in ("softmax", "dsn"):
        assert fitted.score(NEW_X, NEW_Y) > 0.97
    if model in ("ae", "vae"):
        assert read(fitted, SEX, NEW_SEX, "linear") > 0.7
    if has_nuisance_space:
        assert read(fitted, SEX, NEW_SEX, "linear", "transform_nuisance") > 0.95


def test_hillenbrands_vowels_without_their_speakers_sex(data):
    table = sp.read_corpus(data / "hillenbrand" / "metadata.csv").query("group in ['man', 'woman']")
    X, sex = sp.SpectrogramWindows().transform(table), (table["sex"] == "F").to_numpy(int)
    train, test = next(GroupKFold(4).split(X, groups=table["speaker"]))
    model = sp.OrthogonalAutoencoder(random_state=0).fit(
        X[train], table["vowel"].iloc[train], nuisance=sex[train]
    )
    assert model.score(X[test], table["vowel"].iloc[test]) > 0.85
    guesses = probe_evidence(
        "linear", model.transform(X[train]), sex[train], model.transform(X[test]), 0
    )
    assert balanced_accuracy_score(sex[test], guesses.argmax(axis=1)) < 0.6


def quick(**params):
    return sp.OrthogonalAutoencoder(hidden_layer_sizes=(8,), max_steps=30, random_state=0, **params)


@pytest.mark.filterwarnings("error::UserWarning")
def test_fit_says_when_there_are_too_few_speakers():
    few, many = np.arange(600) % 8, np.arange(600) % 30
    with pytest.warns(UserWarning, match="too few speakers.*there are 8"):
        quick().fit(X, Y, nuisance=few % 2, groups=few)
    with pytest.warns(UserWarning, match="remove speaker: there are 8"):
        quick().fit(X, Y, nuisance=pd.DataFrame({"sex": few % 2, "speaker": few}))
    with pytest.warns(UserWarning, match="class 'F' has fewer than 5"):
        quick().fit(X, Y, nuisance=np.where(many < 3, "F", "M"), groups=many)
    with config_context(enable_metadata_routing=True), pytest.warns(UserWarning, match="too few"):
        make_pipeline(quick(), LogisticRegression()).fit(X, Y, nuisance=few, groups=few)
    quick(independence=0).fit(X, Y, nuisance=few, groups=few)
    many = many.astype(str)
    told = quick().fit(X, Y, nuisance=many, groups=many)
    np.testing.assert_array_equal(told.transform(X), quick().fit(X, Y, nuisance=many).transform(X))


@pytest.mark.parametrize("classes", [[-1, 1], [-2, -1, 0, 1, 2]])
def test_minus_one_is_a_class_where_it_can_be_nothing_else(classes):
    random = np.random.default_rng(0)
    noise, y = random.normal(size=(600, 5)), random.choice(classes, 600)
    model = quick().fit(noise, y, nuisance=SEX)
    assert model.classes_.tolist() == classes
    assert model.score(noise, y) == (model.predict(noise) == y).mean() < 0.65


def test_an_ambiguous_minus_one_must_be_settled():
    y = np.arange(600) % 3 - 1
    with pytest.raises(ValueError, match=r"-1, 0, 1.*unlabelled=None.*unlabelled=-1"):
        quick().fit(X, y, nuisance=SEX)
    assert quick(unlabelled=None).fit(X, y, nuisance=SEX).classes_.tolist() == [-1, 0, 1]
    model = quick(unlabelled=-1).fit(X, y, nuisance=SEX)
    assert model.score(X, y) == (model.predict(X) == y)[y >= 0].mean()
    with pytest.warns(UserWarning, match="taken to mark unlabelled rows"):
        assert quick().fit(X, np.arange(600) % 4 - 1, nuisance=SEX).classes_.tolist() == [0, 1, 2]


@pytest.mark.parametrize(("classes", "blank"), [(["a", "b"], ""), ([0, 1], -1), ([-1, 1], np.nan)])
def test_rows_of_nan_are_left_out_and_get_no_class(classes, blank):
    y = np.array(classes)[np.arange(600) // 2 % 2]
    holed, sex = np.insert(X, 0, np.nan, axis=0), np.insert(SEX, 0, SEX[0])
    model, clean = (
        quick().fit(holed, np.r_[y[:1], y], nuisance=sex),
        quick().fit(X, y, nuisance=SEX),
    )
    np.testing.assert_allclose(model.transform(holed)[1:], clean.transform(X))
    np.testing.assert_array_equal(model.predict(holed), np.r_[[blank], clean.predict(X)])
    assert model.score(holed, np.r_[y[:1], y]) == clean.score(X, y)


def test_only_the_baselines_that_learn_a_target_offer_to_predict():
    for name in "softmax", "ae", "vae", "vfae", "dsn":
        offered = {
            hasattr(sp.PaperBaseline(name), m) for m in ("predict", "predict_proba", "score")
        }
        assert offered == {is_classifier(sp.PaperBaseline(name))} == {name in ("softmax", "dsn")}


def distinct_measures(n_classes, n_rows):
    """Forty noisy columns, which both the class and the sex move."""
    random = np.random.default_rng(0)
    y, sex = random.integers(n_classes, size=n_rows), random.integers(2, size=n_rows)
    moves, shift = random.normal(0, 0.3, (n_classes, 40)), random.normal(0, 0.6, 40)
    X = moves[y] + sex[:, None] * shift + random.normal(size=(n_rows, 40))
    return (X - X.mean(axis=0)) / X.std(axis=0), y, sex


def test_the_teacher_does_what_it_is_told_and_says_what_it_did():
    X, y, sex = distinct_measures(2, 800)
    some = np.where(np.arange(800) % 2, y, np.nan)

    def task(X, y, **params):
        return quick(**params).fit(X, y[: len(X)], nuisance=sex[: len(X)]).teacher_

    assert task(X[:120], y) == task(X, y, teacher="blends") == "blends"
    assert task(X, some) == task(X[:120], some, teacher="labels") == "labels"
    assert task(X, y) is task(X[:120, :2].repeat(20, axis=1), y) is None
    assert task(X[:120], some, teacher=None) is None
    with pytest.raises(ValueError, match="teacher must be"):
        task(X, y, teacher=True)


@pytest.mark.parametrize("shares", [(1, 1, 1, 1), (8, 4, 2, 1)], ids=["even", "uneven"])
def test_unlabelled_rows_help_when_each_class_has_three_labels(shares):
    random = np.random.default_rng(0)
    y = random.choice(4, 2000, p=np.divide(shares, sum(shares)))
    sex = random.integers(2, size=2000)
    X = np.c_[np.eye(4)[y], 2 * sex] @ random.normal(0, 0.5, (5, 60))
    X += random.normal(size=X.shape)
    few = pd.Series(y[:1000]).where(pd.Series(y[:1000]).groupby(y[:1000]).cumcount() < 3)
    linear = LogisticRegression().fit(X[:1000][few.notna()], few.dropna())
    model = sp.OrthogonalAutoencoder(**QUICK).fit(X[:1000], few, nuisance=sex[:1000])
    assert model.score(X[1000:], y[1000:]) > linear.score(X[1000:], y[1000:]) + 0.1


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_teacher_is_blind_to_the_nuisance(n_classes):
    X, y, sex = distinct_measures(n_classes, 200)
    shift = np.mean([X[(y == k) & (sex == 1)].mean(0) - X[(y == k) & (sex == 0)].mean(0)
                     for k in range(n_classes)], axis=0)  # fmt: skip
    X = X + (y == 0)[:, None] * shift / 2  # so that a plain classifier leans on it
    plain, blind = (fit_teacher(X, 1.0 * each, False) for each in (np.c_[y], np.c_[y, sex]))
    assert abs(shift @ blind[0]).max() < 0.15 * abs(shift @ plain[0]).max()
    assert np.mean(forward([blind], X).argmax(axis=1) == y) > 0.75


def test_few_rows_do_as_well_as_with_a_linear_classifier():
    X, y, sex = distinct_measures(4, 2120)
    model = sp.OrthogonalAutoencoder(max_steps=300, random_state=0)
    model.fit(X[:120], y[:120], nuisance=sex[:120])
    linear = LogisticRegression(C=0.1).fit(X[:120], y[:120])
    assert model.score(X[120:], y[120:]) > linear.score(X[120:], y[120:]) - 0.03
    Z = model.transform(X[120:])
    assert LogisticRegression().fit(Z[::2], sex[120::2]).score(Z[1::2], sex[121::2]) < 0.7
