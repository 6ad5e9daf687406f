import numpy as np
import pytest
from scipy.fft import dct
from scipy.interpolate import make_lsq_spline
from sklearn.decomposition import PCA

import sklearn_prosody as sp

X = np.random.default_rng(0).normal(size=(30, 50)).cumsum(axis=1)
TIME = np.linspace(-1, 1, 50)


def test_dct_is_scipys():
    expected = dct(X, norm="ortho")
    np.testing.assert_allclose(sp.DCTStylizer().fit_transform(X), expected[:, :5])
    np.testing.assert_allclose(
        sp.DCTStylizer(include_mean=False).fit_transform(X), expected[:, 1:6]
    )
    full = sp.DCTStylizer(50).fit(X)
    np.testing.assert_allclose(full.inverse_transform(full.transform(X)), X, atol=1e-3)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_c0_of_a_centred_contour_is_exactly_zero(contours, dtype):
    assert (sp.DCTStylizer().fit_transform(contours.astype(dtype))[:, 0] == 0).all()


def test_polynomials_are_numpys():
    expected = np.polynomial.legendre.legfit(TIME, X.T, 3).T
    np.testing.assert_allclose(sp.PolynomialStylizer(4).fit_transform(X), expected)


def test_splines_are_scipys():
    spline = make_lsq_spline(TIME, X.T, np.r_[[-1] * 4, -1 / 3, 1 / 3, [1] * 4])
    np.testing.assert_allclose(sp.SplineStylizer(6).fit_transform(X), spline.c.T)


def test_pca_is_scikit_learns_and_skips_nan_rows():
    ours = sp.PCAStylizer().fit(np.r_[X, np.full((2, 50), np.nan)])
    np.testing.assert_allclose(np.abs(ours.transform(X)), np.abs(PCA(5).fit_transform(X)))


def test_too_many_components():
    with pytest.raises(ValueError, match="n_components must be a whole number from 1 to 50"):
        sp.DCTStylizer(51).fit(X)
