"""compare_cluster_counts."""

import tracemalloc

import numpy as np
import pytest
from helpers import blobs
from sklearn.cluster import KMeans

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


def test_no_counts_is_an_error_that_says_so():
    with pytest.raises(ValueError, match="counts is empty"):
        sp.compare_cluster_counts(blobs((80, 80))[0], range(2, 2))
