"""compare_cluster_counts, and the recipe that the command chooses with it."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, tracked
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import sklearn_prosody as sp

RANDOM = np.random.default_rng(0)


def test_real_clusters_stand_out_at_their_number():
    found = sp.compare_cluster_counts(blobs((80, 80, 80, 80))[0], range(2, 7)).set_index("k")
    assert found["silhouette"].idxmax() == 4
    assert found.loc[4, "excess"] > 0.4
    assert found.loc[4, ["stability", "smallest"]].tolist() == [1, 0.25]


def test_one_gaussian_cloud_has_a_fair_silhouette_and_no_excess():
    cloud = RANDOM.normal(size=(600, 10)) * np.geomspace(10, 0.1, 10)
    found = sp.compare_cluster_counts(cloud, [2, 3, 4], clusterer=KMeans(n_init=3))
    assert found["silhouette"].min() > 0.2
    assert found["excess"].abs().max() < 0.05


def test_clusters_that_are_speakers_do_not_survive_leaving_speakers_out():
    speakers = np.repeat(np.arange(8), 40)
    X = 5 * np.eye(8)[speakers] + RANDOM.normal(0, 0.3, (320, 8))
    by_rows = sp.compare_cluster_counts(X, [8]).iloc[0]
    by_speakers = sp.compare_cluster_counts(X, [8], groups=speakers, speakers=speakers).iloc[0]
    assert by_rows["stability"] == 1
    assert by_speakers["stability"] < 0.5
    assert by_speakers["speaker_dependence"] == pytest.approx(1)


def test_a_table_leaves_out_speakers_or_with_two_of_them_recordings(syllables):
    assert sp.compare_cluster_counts(syllables, [4])["left_out"][0] == "speakers"
    assert sp.compare_cluster_counts(syllables[:120], [4])["left_out"][0] == "recordings"


def test_a_million_rows_are_sampled_alike_for_every_k():
    X = RANDOM.normal(size=(1_000_000, 2))
    tracemalloc.start()
    found = sp.compare_cluster_counts(X, [3, 2, 3], sample_size=400, n_splits=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6
    assert found["n_rows"].tolist() == [400] * 3
    assert found["silhouette"][0] == found["silhouette"][2]


def table_of(semitones):
    """Contours of 20 points by three speakers, an octave apart."""
    tables = []
    for i, own in enumerate(np.split(semitones, 3)):
        spans = np.arange(len(own))[:, None] * 0.1 + [0, 0.1]
        tables.append(tracked(2 ** (own.ravel() / 12 + i + 6.5), spans.tolist(), speaker=str(i)))
    return pd.concat(tables, ignore_index=True)


def test_level_tones_are_found_as_categories():
    tones = np.tile(np.arange(3), 60)
    table = table_of(
        4 * tones[:, None]
        + RANDOM.normal(0, 0.4, (180, 1))
        + RANDOM.normal(0, 0.5, (180, 1)) * np.linspace(-1, 1, 20)
    )
    recipe = sp.choose_recipe(table, encoder="pca")
    assert (recipe.structure, recipe.k, recipe.center, recipe.method) == (
        "categories",
        3,
        "speaker",
        "gmm",
    )
    model = recipe.pipeline().fit(table)
    assert adjusted_rand_score(tones, model.predict(table)) == 1
    assert sorted(sp.name_templates(model)) == ["high level", "low level", "mid level"]


def test_a_continuum_is_called_one_and_gets_shape_templates():
    table = table_of(
        RANDOM.normal(size=(450, 3))
        * [4, 1.5, 1]
        @ np.polynomial.legendre.legvander(np.linspace(-1, 1, 20), 2).T
    )
    recipe = sp.choose_recipe(table, encoder="none")
    assert (recipe.structure, recipe.k, recipe.center, recipe.method) == (
        "continuum",
        6,
        "contour",
        "kmeans",
    )
    assert "continuum" in recipe.verdict()
    assert recipe.pipeline()[-1].balance
    assert sp.choose_recipe(table[:30], encoder="som", k=6).pipeline()[-1].map_shape == (2, 3)


def test_names():
    time = np.linspace(0, 1, 30)
    shapes = {
        "rise": time,
        "late rise": time**4,
        "early fall": (1 - time) ** 4,
        "peak": np.sin(np.pi * time),
        "large dip": -np.sin(np.pi * time),
        "small dip": -0.5 * np.sin(np.pi * time),
        "level": 0.05 * time,
    }
    X = np.array([shape - shape.mean() for shape in shapes.values()])
    model = sp.TemplateClusterer(7).fit(X)
    assert np.take(sp.name_templates(model), model.labels_).tolist() == list(shapes)


def test_mandarin_tones(data):
    table = sp.read_corpus(data / "mandarin_tones" / "metadata.csv", unit="file")
    table = sp.SwipePitch().transform(table)
    model = sp.make_template_pipeline(table, reference="median").fit(table)
    assert model[-1].n_clusters == 4
    assert adjusted_rand_score(table["tone"], model.predict(table)) > 0.9


def test_running_speech_gets_balanced_shapes(timit):
    model = sp.make_template_pipeline(timit, 6, encoder="pca").fit(timit)
    labels = model.predict(timit)
    shares = np.bincount(labels[labels >= 0]) / (labels >= 0).sum()
    assert 0.05 < shares.min() < shares.max() < 0.35
    assert sp.shape_r2(model[:2].transform(timit), labels) > 0.4


@pytest.mark.parametrize("speaker", ["yali", "gcin"])
def test_one_speakers_tones_are_four(data, speaker):
    table = sp.read_corpus(
        data / "mandarin_tones" / "audio" / speaker, unit="file", speaker="folder"
    )
    assert sp.choose_recipe(table).k == 4
