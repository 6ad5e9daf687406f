"""Each plot draws the model's own numbers, on the axes that it is given."""

import numpy as np
import pytest
from helpers import blobs
from matplotlib import pyplot
from matplotlib.figure import Figure
from sklearn.pipeline import make_pipeline

import sklearn_prosody as sp
from sklearn_prosody import plotting

X = blobs()[0]


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture(scope="module")
def model():
    return make_pipeline(sp.PCAStylizer(2), sp.TemplateClusterer(3, random_state=0)).fit(X)


def test_templates(model, ax):
    assert plotting.plot_templates(model, X, names=sp.name_templates(model), ax=ax) is ax
    np.testing.assert_allclose([line.get_ydata() for line in ax.lines], sp.get_templates(model))
    assert [t.get_text() for t in ax.get_legend().texts] == [
        "0 rise (50%)",
        "1 fall (33%)",
        "2 peak (17%)",
    ]
    assert len(ax.collections) == 3


def test_a_new_figure_and_the_unit(syllables):
    model = make_pipeline(sp.SyllableContours(unit="hz", center="speaker"), sp.TemplateClusterer(2))
    assert plotting.plot_templates(model.fit(syllables)).get_ylabel() == "Hz from speaker's mean"
    pyplot.close("all")


def test_codes(model, ax):
    plotting.plot_codes(model, X, ax=ax)
    np.testing.assert_allclose(ax.collections[0].get_offsets(), model[0].transform(X))
    with pytest.raises(ValueError, match="below 2"):
        plotting.plot_codes(model, X, (0, 2), ax=ax)


def test_code_dimensions(model, ax):
    lines = [line.get_ydata() for line in plotting.plot_code_dimensions(model, X, ax=ax).lines]
    assert len(lines) == 10
    assert np.corrcoef(lines[9] - lines[5], model[0].components_[1])[0, 1] == pytest.approx(1)


@pytest.mark.parametrize("topology", ["rectangular", "hexagonal"])
def test_som(topology, ax, model):
    som = sp.SOMClusterer((2, 3), topology=topology).fit(X)
    plotting.plot_som(som, ax=ax)
    assert [int(text.get_text()) for text in ax.texts] == np.bincount(
        som.labels_, minlength=6
    ).tolist()
    np.testing.assert_allclose(ax.collections[0].get_array(), som.u_matrix_.ravel())
    with pytest.raises(ValueError, match="ends in SOMClusterer"):
        plotting.plot_som(model)


def test_cluster_counts(ax):
    comparison = sp.compare_cluster_counts(X, [2, 3])
    plotting.plot_cluster_counts(comparison, 3, ax=ax)
    drawn = [line.get_ydata() for line in ax.lines[:3]]
    np.testing.assert_allclose(drawn, comparison[["silhouette", "null_silhouette", "stability"]].T)


def test_a_code_that_never_varies_is_not_drawn(ax):
    centred = X - X.mean(axis=1, keepdims=True)
    model = make_pipeline(sp.DCTStylizer(3), sp.TemplateClusterer(3)).fit(centred)
    points = plotting.plot_codes(model, centred, ax=ax).collections[0].get_offsets()
    np.testing.assert_allclose(points, model[0].transform(centred)[:, 1:])
    panels = plotting.plot_code_dimensions(model, centred, ax=Figure().subplots())
    assert [tick.get_text() for tick in panels.get_xticklabels()] == ["code1", "code2"]


@pytest.mark.parametrize("y", [None, np.array(["a", "$i", "u"])[blobs()[1]]])
def test_the_target_space_is_drawn_with_its_classes(ax, y):
    model = sp.OrthogonalAutoencoder(max_steps=100, random_state=0)
    plotting.plot_codes(model.fit(X, y, nuisance=np.arange(len(X)) % 2), X, ax=ax)
    np.testing.assert_allclose(ax.collections[0].get_offsets(), model.transform(X)[:, :2])
    assert [text.get_text() for text in ax.texts] == model.classes_.tolist()
