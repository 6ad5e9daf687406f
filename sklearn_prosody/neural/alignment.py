"""Giving a learned code the geometry of its contours."""

import numpy as np

from .._types import Floats
from ..dsp.components import axis_signs, principal_axes, row_shares


def align_code(units: Floats, contours: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """Return the mean and the matrix that make distances in a code those between its contours.

    Training leaves the code's geometry arbitrary, and k-means in it would be too.
    """
    mean, axes, variances = principal_axes(units, weights)
    whitener = axes.T / np.sqrt(variances.clip(1e-10 * variances[0] or 1))
    white = (units - mean) @ whitener
    turn, spread, shapes = np.linalg.svd((white.T * row_shares(len(units), weights)) @ contours)
    n_shapes = len(spread)
    turn[:, :n_shapes] *= axis_signs(shapes[:n_shapes])
    spread = np.pad(spread, (0, len(turn) - n_shapes)).clip(1e-4 * spread[0] or 1)
    return mean, whitener @ turn * spread
