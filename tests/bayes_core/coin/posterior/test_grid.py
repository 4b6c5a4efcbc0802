"""Posteriors under a prior of any shape, against the equivalent Beta and brute force."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from tallyflow.bayes_core.coin import BetaPrior, GridPrior, coin_from_counts
from tallyflow.bayes_core.errors import TallyflowError

SUCCESSES = np.array([0, 0, 1, 3, 7, 80, 0, 5, 3 * 10**8, 10**9 - 2, 80])
TRIALS = np.array([0, 1, 1, 10, 7, 100, 10**9, 10**9, 10**9, 10**9, 100])
TWO_HUMPS = GridPrior([0.1, 0.2, 0.4, 0.6, 0.65, 0.9], [1, 4, 0, 0, 3, 0.5])


@pytest.mark.parametrize(("a", "b"), [(1, 1), (2, 1), (1, 2)])
@pytest.mark.parametrize("points", [2, 101])
def test_a_straight_grid_prior_is_its_beta(a, b, points):
    p = np.linspace(0, 1, points)
    drawn = coin_from_counts(SUCCESSES[1:], TRIALS[1:], GridPrior(p, p ** (a - 1) * (1 - p) ** (b - 1)))
    exact = coin_from_counts(SUCCESSES[1:], TRIALS[1:], BetaPrior(a, b))
    for summary in (lambda c: c.mean, type(exact).sd, type(exact).mode, type(exact).interval):
        assert np.abs((np.array(summary(drawn)) - summary(exact)) / exact.sd()).max() < 1e-5
    gap = np.array(drawn.highest_density_interval()) - exact.highest_density_interval()
    assert np.abs(gap / exact.sd()).max() < 1e-4
    assert drawn.p_above(0.3) == approx(exact.p_above(0.3), abs=1e-8)
    assert drawn.log_bayes_factor(0.3) == approx(exact.log_bayes_factor(0.3), abs=1e-8, rel=1e-9)
    assert drawn.prior_upper == approx(exact.prior_upper)


@pytest.mark.parametrize(("successes", "trials"), [(0, 0), (5, 10), (100, 200), (30, 30)])
def test_a_prior_with_two_humps_against_brute_force(successes, trials):
    coin = coin_from_counts(successes, trials, TWO_HUMPS, level=0.8)
    p = (np.arange(200_000) + 0.5) / 200_000
    joint = TWO_HUMPS.density(p) * stats.binom.pmf(successes, trials, p)
    below = np.cumsum(joint) / joint.sum()
    assert coin.mean == approx([p @ joint / joint.sum()], abs=1e-7)
    assert np.ravel(coin.interval()) == approx(p[np.searchsorted(below, [0.1, 0.9])], abs=1e-5)
    assert coin.mode() == approx([p[joint.argmax()]], abs=1e-5)
    factor = joint.mean() / stats.binom.pmf(successes, trials, 0.5)  # a rate that the prior rules out
    assert coin.log_bayes_factor(0.5) == approx([np.log(factor)], abs=1e-6)
    starts = below < 0.2
    shortest = (p[np.searchsorted(below, below[starts] + 0.8)] - p[starts]).min()
    lower, upper = coin.highest_density_interval()
    assert upper - lower == approx([shortest], abs=2e-5)
    assert coin.p_above(lower[0]) - coin.p_above(upper[0]) == approx([0.8])


def test_data_far_outside_a_grid_prior_pile_up_at_its_edge():
    coin = coin_from_counts(9 * 10**8, 10**9, GridPrior([0.2, 0.5], [1, 1]))
    slope = 9e8 / 0.5 - 1e8 / 0.5  # of the log likelihood, so the posterior is exponential
    assert (0.5 - np.ravel(coin.interval())) * slope == approx(-np.log([0.025, 0.975]), rel=1e-4)
    with pytest.raises(TallyflowError, match="far outside"):
        coin_from_counts(9 * 10**14, 10**15, coin.prior)
