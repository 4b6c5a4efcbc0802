"""Posteriors under a Beta prior, against SciPy's distributions and their limits."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from tallyflow.bayes_core.coin import JEFFREYS, BetaPrior, coin_from_counts

SUCCESSES = np.array([0, 0, 1, 3, 7, 80, 0, 5, 3 * 10**8, 10**9 - 2, 80])
TRIALS = np.array([0, 1, 1, 10, 7, 100, 10**9, 10**9, 10**9, 10**9, 100])


@pytest.mark.parametrize(("a", "b"), [(1.0, 1.0), (0.5, 0.5), (78.661, 224.875)])
def test_beta_summaries(a, b):
    coin = coin_from_counts(SUCCESSES, TRIALS, BetaPrior(a, b))
    known = stats.beta(SUCCESSES + a, TRIALS - SUCCESSES + b)
    assert coin.mean == approx(known.mean()) and coin.sd() == approx(known.std(), rel=1e-9, abs=0)
    assert known.cdf(coin.interval(0.8).lower) == approx(0.1, abs=1e-6)
    assert coin.p_above(0.3) == approx(known.sf(0.3))
    assert coin.density(np.array([0.3]))[:, 0] == approx(known.pdf(0.3))


def test_intervals_where_scipys_inverse_fails():
    trials = np.array([295_398_170, 10**9, 10**12])
    coin = coin_from_counts([999] * 3, trials)
    assert coin.lower * trials == approx(stats.gamma.ppf(0.025, 1000), rel=1e-5)
    assert coin.upper * trials == approx(stats.gamma.ppf(0.975, 1000), rel=1e-5)


def test_highest_density_ends_are_equally_high():
    successes, trials = np.array([1, 3, 80, 5, 3 * 10**8]), np.array([50, 10, 100, 10**9, 10**9])
    lower, upper = coin_from_counts(successes, trials, JEFFREYS).highest_density_interval(0.9)
    known = stats.beta(successes + 0.5, trials - successes + 0.5)
    assert known.cdf(upper) - known.cdf(lower) == approx(0.9, abs=1e-7)
    assert known.pdf(lower) == approx(known.pdf(upper), rel=1e-5)


@pytest.mark.parametrize(
    ("a", "b", "mode", "tails"),
    [(1, 11, 0, (0, 0.9)), (5, 0.5, 1, (0.1, 1)), (0.5, 0.2, 1, (0.1, 1)), (1, 1, 0.5, (0.05, 0.95))],
)
def test_j_u_and_flat_shapes(a, b, mode, tails):
    coin = coin_from_counts(0, 0, BetaPrior(a, b))
    assert coin.mode() == [mode]
    assert np.ravel(coin.highest_density_interval(0.9)) == approx(stats.beta.ppf(tails, a, b))
