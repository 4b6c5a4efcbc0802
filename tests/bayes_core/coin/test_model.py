"""A coin's summaries, against SciPy and against coins drawn from the prior."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from tallyflow.bayes_core.coin import JEFFREYS, UNIFORM, BetaPrior, GridPrior, coin_from_counts
from tallyflow.bayes_core.errors import TallyflowError

TWO_HUMPS = GridPrior([0.1, 0.2, 0.4, 0.6, 0.65, 0.9], [1, 4, 0, 0, 3, 0.5])


def test_wilson_intervals():
    rate, lower, upper = coin_from_counts([0, 0, 81, 20], [0, 20, 263, 20]).maximum_likelihood()
    assert np.isnan(rate[0]) and (lower[0], upper[0]) == (0, 1)
    for group, counts in enumerate([(0, 20), (81, 263), (20, 20)], start=1):
        known = stats.binomtest(*counts)
        assert (rate[group], lower[group], upper[group]) == approx(
            (known.statistic, *known.proportion_ci(method="wilson"))
        )


def test_bayes_factors():
    known = stats.betabinom.logpmf(115, 200, 2, 3) - stats.binom.logpmf(115, 200, 0.4)
    assert coin_from_counts(115, 200, BetaPrior(2, 3)).log_bayes_factor(0.4) == approx([known])
    fair = coin_from_counts(5 * 10**8, 10**9).log_bayes_factor()
    assert fair == approx([-np.log(2e9 / np.pi) / 2], abs=1e-8)


@pytest.mark.parametrize("prior", [UNIFORM, JEFFREYS, TWO_HUMPS])
def test_intervals_cover_coins_drawn_from_the_prior(prior):
    random, coins = np.random.default_rng(0), 20_000
    if isinstance(prior, BetaPrior):
        rates = random.beta(prior.a, prior.b, coins)
    else:
        p = np.linspace(0, 1, 100_001)
        rates = random.choice(p, coins, p=prior.density(p) / prior.density(p).sum())
    trials = random.integers(0, 30, coins)
    coin = coin_from_counts(random.binomial(trials, rates), trials, prior)
    for lower, upper in (coin.interval(), coin.highest_density_interval()):
        assert np.mean((lower <= rates) & (rates <= upper)) == approx(0.95, abs=0.005)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda coin: coin.interval(95),
        lambda coin: coin.highest_density_interval(0),
        lambda coin: coin.p_above(50),
        lambda coin: coin.log_bayes_factor(1),
    ],
)
def test_mistakes_are_refused(mistake):
    with pytest.raises(TallyflowError):
        mistake(coin_from_counts(1, 2))
