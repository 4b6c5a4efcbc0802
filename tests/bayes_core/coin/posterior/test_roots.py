"""Roots of many functions at once, where Newton's method alone would fail."""

import numpy as np
import pytest
from pytest import approx

from tallyflow.bayes_core.coin.posterior.roots import find_roots


@pytest.mark.parametrize("has_slope", [True, False])
def test_roots_far_from_the_start_or_outside_the_bracket(has_slope):
    roots = np.array([-7.0, 0.3, 9.0, 25.0])

    def arctan(x, which):
        distance = x - roots[which]
        slope = 1 / (1 + distance**2) if has_slope else np.full(len(x), np.nan)
        return np.arctan(distance), slope

    found = find_roots(arctan, np.full(4, -10.0), np.full(4, 10.0), np.zeros(4), tolerance=1e-12)
    assert found == approx([-7, 0.3, 9, 10], abs=1e-11)
