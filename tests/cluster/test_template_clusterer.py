import numpy as np
import pytest
from helpers import blobs
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

import sklearn_prosody as sp


@pytest.mark.parametrize("method", ["kmeans", "gmm", "tmm", "ward", "complete", "average"])
@pytest.mark.parametrize("balance", [False, True])
def test_labels_come_in_order_of_size_also_for_new_rows(method, balance):
    X, truth = blobs((20, 60, 40))
    model = sp.TemplateClusterer(3, method, balance=balance, random_state=0).fit(X + 1e6)
    by_size = np.array([2, 0, 1])[truth]
    np.testing.assert_array_equal(model.labels_, by_size)
    np.testing.assert_array_equal(model.predict(blobs((20, 60, 40), seed=1)[0] + 1e6), by_size)
    np.testing.assert_allclose(
        model.cluster_centers_[0] - 1e6, X[truth == 1].mean(axis=0), atol=1e-6
    )


@pytest.mark.parametrize("method", ["ward", "complete", "average"])
def test_a_linkage_is_scikit_learns_and_its_tree_is_drawn(method):
    X = np.random.default_rng(0).normal(size=(300, 4))
    model = sp.TemplateClusterer(5, method).fit(X)
    theirs = AgglomerativeClustering(5, linkage=method, compute_distances=True).fit(X)
    assert adjusted_rand_score(model.labels_, theirs.labels_) == 1
    ax = sp.plotting.plot_dendrogram(model)
    sizes = {}
    for leaf in ax.get_xticklabels():
        sizes[leaf.get_color()] = sizes.get(leaf.get_color(), 0) + int(leaf.get_text())
    assert sorted(sizes.values()) == sorted(np.bincount(model.labels_))
    assert theirs.distances_[-5] < ax.lines[0].get_ydata()[0] < theirs.distances_[-4]
    with pytest.raises(ValueError, match="needs a tree"):
        sp.plotting.plot_dendrogram(model.set_params(method="kmeans").fit(X))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("method", ["kmeans", "gmm", "tmm", "ward", "complete", "average", "som"])
def test_no_template_is_empty(method):
    random = np.random.default_rng(0)
    wide = np.r_[random.normal(0, 0.01, (150, 4)), random.standard_cauchy((50, 4)) * 5]
    for X in wide, blobs((30, 30))[0], np.arange(12.0).repeat(5)[:, None] * [1, 2]:
        model = sp.SOMClusterer((3, 4)) if method == "som" else sp.TemplateClusterer(12, method)
        assert set(model.set_params(random_state=0).fit(X).predict(X)) == set(range(12))


def test_trimmed_rows_take_no_cluster_and_get_the_nearest():
    X, truth = blobs((100, 100, 100))
    X[0] *= 60
    model = sp.TemplateClusterer(3, trim=0.02, random_state=0).fit(X)
    assert adjusted_rand_score(truth, model.labels_) == 1


@pytest.mark.parametrize("method", ["kmeans", "gmm", "tmm", "ward", "complete", "average"])
def test_large_inputs_are_sampled_and_all_labelled(monkeypatch, method):
    for name in (
        "centres.RESTART_ROWS",
        "template_clusterer.MIXTURE_ROWS",
        "template_clusterer.LINKAGE_ROWS",
        "t_mixture.MAX_ROWS",
    ):
        monkeypatch.setattr(f"sklearn_prosody.cluster.{name}", 100)
    X, truth = blobs((500, 300, 200))
    np.testing.assert_array_equal(
        sp.TemplateClusterer(3, method, random_state=0).fit_predict(X), truth
    )


def test_balance_keeps_outliers_from_taking_a_cluster():
    X, truth = blobs((100, 100, 100))
    X[0] *= 60
    assert np.bincount(sp.TemplateClusterer(3, random_state=0).fit_predict(X)).min() == 1
    labels = sp.TemplateClusterer(3, balance=True, random_state=0).fit_predict(X)
    assert adjusted_rand_score(truth, labels) == 1


def test_planted_templates_come_back_from_audio(syllables, contours):
    labels = sp.TemplateClusterer(4, random_state=0).fit_predict(contours)
    assert adjusted_rand_score(syllables["planted"], labels) > 0.85


def test_a_table_in_place_of_contours(syllables):
    with pytest.raises(ValueError, match="SyllableContours"):
        sp.TemplateClusterer().fit(syllables)


@pytest.mark.parametrize("method", ["gmm", "tmm"])
def test_the_mixtures_probabilities_go_with_its_labels(method):
    X = np.r_[blobs((20, 60, 40))[0], np.full((1, 20), np.nan)]
    model = sp.TemplateClusterer(3, method, random_state=0).fit(X)
    chances = model.predict_proba(X)
    np.testing.assert_allclose(chances[:-1], np.eye(3)[model.labels_[:-1]], atol=1e-6)
    assert np.isnan(chances[-1]).all()
    assert not hasattr(sp.TemplateClusterer(), "predict_proba")


def test_ward_labels_many_rows_as_it_labels_few():
    X = np.random.default_rng(0).normal(size=(1500, 3)) @ np.random.default_rng(1).random((3, 20))
    model = sp.TemplateClusterer(5, "ward").fit(X[:300])
    nearest = ((X[:, None] - X[:300]) ** 2).sum(axis=2).argmin(axis=1)
    np.testing.assert_array_equal(model.predict(X), model.labels_[nearest])
    np.testing.assert_array_equal(model.predict(X[-9:]), model.labels_[nearest[-9:]])


@pytest.mark.parametrize("method", ["kmeans", "gmm", "tmm", "ward", "complete", "average"])
def test_transform_is_the_distance_to_each_template(method):
    X = blobs()[0]
    model = sp.TemplateClusterer(3, method, random_state=0).fit(X)
    expected = np.linalg.norm(X[:, None] - sp.get_templates(model), axis=2)
    np.testing.assert_allclose(model.transform(X), expected)
