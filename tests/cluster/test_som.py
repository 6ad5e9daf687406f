import numpy as np
import pytest
from helpers import blobs
from scipy.spatial.distance import cdist

import sklearn_prosody as sp

SQUARE = np.random.default_rng(0).uniform(size=(3000, 2)) * [1.3, 1]


@pytest.mark.parametrize("topology", ["rectangular", "hexagonal"])
def test_a_map_of_a_rectangle_unfolds_row_by_row(topology):
    som = sp.SOMClusterer((4, 6), topology=topology, random_state=0).fit(SQUARE)
    assert np.abs(np.corrcoef(som.cluster_centers_.T, som.positions_.T).diagonal(2)).min() > 0.97
    assert som.topographic_error_ < 0.1
    assert som.positions_[7].tolist() == (
        [1, 1] if topology == "rectangular" else [1.5, 3**0.5 / 2]
    )


def test_errors_and_u_matrix_by_their_definitions():
    X = np.random.default_rng(0).normal(size=(500, 4))
    som = sp.SOMClusterer((3, 4)).fit(X)
    distances = cdist(X, som.cluster_centers_)
    np.testing.assert_allclose(som.transform(X), distances)
    np.testing.assert_array_equal(som.predict(X), distances.argmin(axis=1))
    assert (
        som.quantization_error(X)
        == som.quantization_error_
        == pytest.approx(distances.min(1).mean())
    )
    rows, columns = np.divmod(distances.argsort(axis=1)[:, :2], 4)
    apart = (np.ptp(rows, axis=1) > 1) | (np.ptp(columns, axis=1) > 1)
    assert som.topographic_error(X) == som.topographic_error_ == apart.mean() > 0
    gaps = cdist(som.cluster_centers_, som.cluster_centers_)
    assert som.u_matrix_[0, 0] == pytest.approx(gaps[0, [1, 4]].mean())
    assert som.u_matrix_[1, 1] == pytest.approx(gaps[5, [1, 4, 6, 9]].mean())


@pytest.mark.parametrize("topology", ["rectangular", "hexagonal"])
def test_refining_lowers_both_errors_of_a_map_that_must_fold(topology):
    train, new = np.random.default_rng(0).standard_t(5, (2, 4000, 4)) * [3, 2, 1, 0.5]
    refined, plain = (
        sp.SOMClusterer((6, 6), topology=topology, sigma=sigma, random_state=0).fit(train)
        for sigma in (None, 0.5)
    )
    assert refined.topographic_error(new) < 0.7 * plain.topographic_error(new)
    assert refined.quantization_error(new) < plain.quantization_error(new)


@pytest.mark.parametrize("topology", ["rectangular", "hexagonal"])
def test_with_sigma_the_map_is_a_fixed_point_of_kohonens_update(topology):
    som = sp.SOMClusterer((3, 4), topology=topology, sigma=0.7, n_epochs=150).fit(SQUARE[:600])
    pull = np.exp(-cdist(som.positions_, som.positions_[som.labels_], "sqeuclidean") / 0.98)
    means = pull @ SQUARE[:600] / pull.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(som.cluster_centers_, means, atol=2e-3)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_the_unit_of_the_contours_does_not_matter(scale):
    som, scaled = (sp.SOMClusterer(random_state=0).fit(SQUARE * s) for s in (1, scale))
    assert np.mean(som.labels_ == scaled.labels_) > 0.98


def test_weights_are_repeats():
    X, counts = SQUARE[:200], np.random.default_rng(0).integers(4, size=200)
    weighted = sp.SOMClusterer().fit(X, sample_weight=counts)
    np.testing.assert_allclose(
        weighted.cluster_centers_, sp.SOMClusterer().fit(X.repeat(counts, 0)).cluster_centers_
    )


@pytest.mark.parametrize("shape", [(1, 5), (5, 1)])
def test_the_start_follows_a_line(shape):
    line = np.linspace(0, 1, 100)[:, None] * [1, -2, 3] + 1e6
    labels = sp.SOMClusterer(shape, n_epochs=2).fit_predict(line)
    assert set(labels) == set(range(5))
    assert len(set(np.sign(np.diff(labels))) - {0}) == 1


@pytest.mark.parametrize(
    "X", [np.ones((1, 4)), np.arange(20.0)[:, None], np.ones((30, 4)), blobs((1, 1, 1))[0]]
)
def test_degenerate_data_gives_finite_weights(X):
    som = sp.SOMClusterer((12, 12), sigma=0.05).fit(X)
    assert np.isfinite(som.cluster_centers_).all()
    assert som.quantization_error_ < 0.6


def test_bad_shapes():
    for shape in 9, (3, 0), (100, 100):
        with pytest.raises(ValueError, match="map_shape"):
            sp.SOMClusterer(shape).fit(SQUARE)
