"""The quadrature's matrices, against integrals in closed form."""

import numpy as np
from pytest import approx

from tallyflow.bayes_core.coin.posterior.quadrature import (
    INTEGRAL,
    INTEGRAL_FROM_NODE,
    INTEGRAL_TO_NODE,
    LAST_COEFFICIENTS,
    nodes_between,
)

X = nodes_between(np.zeros(1), np.ones(1))[0]


def test_integrals_of_the_exponential():
    assert np.exp(X) @ INTEGRAL == approx(np.e - 1, abs=1e-14)
    assert np.exp(X) @ INTEGRAL_TO_NODE == approx(np.exp(X) - 1, abs=1e-14)
    assert np.exp(X) @ INTEGRAL_FROM_NODE == approx(np.e - np.exp(X), abs=1e-14)


def test_the_last_coefficients_show_a_kink():
    assert np.abs(np.exp(X) @ LAST_COEFFICIENTS).max() < 1e-12
    assert np.abs(np.abs(X - 0.4) @ LAST_COEFFICIENTS).max() > 1e-3
