"""The scorers and get_templates, against the same sums done by hand."""

import numpy as np
import pytest
from helpers import blobs
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

import sklearn_prosody as sp

X, TRUTH = blobs()
HOLED = np.insert(X, 5, np.nan, axis=0)
SCORING = {"silhouette": sp.silhouette_scorer, "rmse": sp.neg_rmse_scorer}


def rmse(approximation):
    return np.sqrt(((X - approximation) ** 2).mean(axis=1)).mean()


def test_a_pipeline_that_ends_in_kmeans():
    pipe = make_pipeline(
        PCA(3), "passthrough", make_pipeline(StandardScaler(), KMeans(3, random_state=0))
    )
    labels = pipe.fit(X).predict(X)
    means = np.array([X[labels == k].mean(axis=0) for k in range(3)])
    stylised = pipe[0].inverse_transform(pipe[0].transform(X))
    templates = np.array([stylised[labels == k].mean(axis=0) for k in range(3)])
    np.testing.assert_allclose(sp.get_templates(pipe), templates, atol=1e-9)
    np.testing.assert_allclose(templates, means, atol=0.2)
    assert sp.neg_rmse_scorer(pipe, HOLED) == pytest.approx(-rmse(stylised))
    assert sp.neg_template_rmse_scorer(pipe, HOLED) == pytest.approx(-rmse(templates[labels]))
    assert sp.silhouette_scorer(pipe, HOLED) == pytest.approx(metrics.silhouette_score(X, labels))
    code = StandardScaler().fit_transform(pipe[0].transform(X))
    expected = metrics.silhouette_score(code, labels)
    assert sp.silhouette_scorer(pipe, HOLED, space="code") == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "model",
    [
        KMeans(3),
        GaussianMixture(3),
        sp.TemplateClusterer(3),
        make_pipeline(StandardScaler(), KMeans(3)),
    ],
)
def test_without_a_code_rmse_is_the_templates(model):
    model.fit(X)
    assert sp.neg_rmse_scorer(model, X) == sp.neg_template_rmse_scorer(model, X) < -0.1


def test_one_cluster_ranks_last():
    search = GridSearchCV(
        sp.TemplateClusterer(random_state=0), {"n_clusters": [1, 3]}, cv=[(range(120),) * 2]
    )
    assert search.fit(X).cv_results_["mean_test_score"][0] == -1
    assert search.best_params_ == {"n_clusters": 3}
    assert sp.get_templates(search).shape == (3, 20)


@pytest.mark.parametrize("last", [sp.TemplateClusterer(4), sp.SOMClusterer((2, 2))], ids=repr)
def test_a_search_with_no_scoring_does_not_reward_a_collapsed_code(contours, last):
    cloud = np.random.default_rng(0).normal(size=(600, 50)).cumsum(axis=1)
    pipe = make_pipeline(sp.DCTStylizer(include_mean=False), last.set_params(random_state=0))
    search = GridSearchCV(pipe, {"dctstylizer__n_components": [1, 2, 5]}, cv=2)
    assert search.fit(contours).best_params_["dctstylizer__n_components"] > 1
    # With no clusters, the plain silhouette of one number is ahead by over 0.15.
    scores = search.fit(cloud).cv_results_["mean_test_score"]
    assert scores[0] < scores[1:].max() + 0.03
    assert np.abs(scores).max() < 0.08


def test_the_score_ranks_counts_as_the_silhouette_does_and_takes_weights():
    models = [sp.TemplateClusterer(k, random_state=0).fit(X) for k in range(2, 9)]
    gaps = [model.score(X) - metrics.silhouette_score(X, model.labels_) for model in models]
    np.testing.assert_allclose(gaps, gaps[0], atol=1e-5)
    weights, each = np.arange(120.0), metrics.silhouette_samples(X, models[0].labels_)
    expected = np.average(each, weights=weights) + gaps[0]
    assert models[0].score(X, sample_weight=weights) == pytest.approx(expected, abs=1e-5)


def test_models_that_cannot_be_scored_say_why():
    with pytest.raises(ValueError, match="DCTStylizer, which assigns no clusters"):
        sp.silhouette_scorer(sp.DCTStylizer().fit(X), X)
    with pytest.raises(ValueError, match="no inverse_transform"):
        sp.get_templates(make_pipeline(KMeans(3), KMeans(2)).fit(X))


def test_shape_r2_ignores_level():
    levels = np.arange(len(X))[:, None]
    assert sp.shape_r2(X + levels, TRUTH) == pytest.approx(sp.shape_r2(X, TRUTH))
    assert sp.shape_r2(X, TRUTH) > 0.98
    assert sp.shape_r2(X, 0 * TRUTH) == pytest.approx(0)


def test_jobs_within_a_searchs_jobs_change_nothing(corpus_folder):
    def scores(inner, outer):
        pipe = make_pipeline(
            sp.SwipePitch(n_jobs=inner), sp.SyllableContours(), sp.TemplateClusterer(random_state=0)
        )
        search = GridSearchCV(pipe, {"templateclusterer__n_clusters": [2, 4]}, cv=2, n_jobs=outer)
        return search.fit(sp.read_corpus(corpus_folder)).cv_results_["mean_test_score"]

    np.testing.assert_allclose(scores(2, 2), scores(1, 1), rtol=1e-6)


def test_cross_validation_stays_aligned(syllables):
    syllables.loc[7, "end"] = syllables.loc[7, "start"]
    pipe = make_pipeline(sp.SwipePitch(), sp.SyllableContours(), sp.TemplateClusterer(4))
    labels = cross_val_predict(pipe, syllables, groups=syllables["speaker"], cv=GroupKFold(3))
    assert np.flatnonzero(labels == -1).tolist() == [7]


@pytest.mark.parametrize("options", [{"scoring": SCORING, "refit": "silhouette"}, {}])
def test_the_autoencoder_search_on_timit(timit, options):
    network = sp.StackedDenoisingAutoencoder(n_clusters=6, max_steps=100, random_state=0)
    pipe = make_pipeline(sp.SwipePitch(), sp.SyllableContours(), network)
    grid = {"stackeddenoisingautoencoder__masking": [0, 0.25]}
    search = GridSearchCV(pipe, grid, cv=GroupKFold(3), error_score="raise", **options)
    labels = search.fit(timit, groups=timit["speaker"]).predict(timit)
    assert search.best_score_ > (0.15 if options else 0)
    assert set(labels) == set(range(-1, 6))


def test_a_kmeans_search_on_voiced_rows_in_two_processes(timit):
    voiced = sp.drop_unvoiced(timit)
    pipe = make_pipeline(
        sp.SwipePitch(), sp.SyllableContours(), sp.DCTStylizer(), KMeans(4, random_state=0)
    )
    grid = {"dctstylizer__n_components": [2, 6]}
    search = GridSearchCV(
        pipe, grid, scoring=SCORING, refit="rmse", cv=2, n_jobs=2, error_score="raise"
    )
    assert search.fit(voiced).best_params_ == {"dctstylizer__n_components": 6}


@pytest.mark.parametrize("scaler", [StandardScaler(), RobustScaler(), MinMaxScaler()], ids=repr)
def test_the_unit_of_a_scaled_column_changes_no_silhouette(scaler):
    random = np.random.default_rng(0)
    features = np.c_[random.normal(np.eye(3)[np.arange(150) % 3], 0.05), random.normal(size=150)]
    features[0, 1] = np.nan
    for join in scaler, make_column_transformer((scaler, [0, 1]), (scaler, [2, 3])):
        for unit in 1, 1000:
            given = features * [1, 1, 1, unit]
            model = make_pipeline(SimpleImputer(), join, KMeans(3, random_state=0)).fit(given)
            expected = metrics.silhouette_score(model[:-1].transform(given), model.predict(given))
            frozen = make_pipeline(FrozenEstimator(model[:-1]), model[-1])
            for each in model, frozen:
                assert sp.silhouette_scorer(each, given) == pytest.approx(expected, abs=1e-5)


def test_prosody_features_are_scored_as_they_are_scaled(syllables):
    steps = sp.ProsodyFeatures("pitch"), SimpleImputer(keep_empty_features=True), StandardScaler()
    model = make_pipeline(*steps, KMeans(3, random_state=0)).fit(rows := syllables[:40])
    expected = metrics.silhouette_score(model[:-1].transform(rows), model.predict(rows))
    assert sp.silhouette_scorer(model, rows) == pytest.approx(expected, abs=1e-5)
