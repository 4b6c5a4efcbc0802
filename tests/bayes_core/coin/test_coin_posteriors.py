"""Summaries of each group, against closed forms, SciPy's distributions and brute force."""

import doctest
from importlib import import_module

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from tallyflow.bayes_core.coin import (
    JEFFREYS,
    UNIFORM,
    BetaPrior,
    GridPrior,
    coin_from_counts,
    coin_from_flips,
    flips_prior,
    grid_table,
    simulate_flips,
)
from tallyflow.bayes_core.errors import TallyflowError
from tallyflow.storage.database.codec import from_bytes, to_bytes

SUCCESSES = np.array([0, 0, 1, 3, 7, 80, 0, 5, 3 * 10**8, 10**9 - 2, 80])
TRIALS = np.array([0, 1, 1, 10, 7, 100, 10**9, 10**9, 10**9, 10**9, 100])
TWO_HUMPS = GridPrior([0.1, 0.2, 0.4, 0.6, 0.65, 0.9], [1, 4, 0, 0, 3, 0.5])


@pytest.mark.parametrize("module", ["priors", "simulate"])
def test_examples_in_docstrings(module):
    assert doctest.testmod(import_module(f"tallyflow.bayes_core.coin.{module}")).failed == 0


def test_the_founding_example():
    coin = coin_from_counts(80, 100, flips_prior(50, 100))
    assert coin.mean == approx([0.648515], abs=5e-7)
    assert np.ravel(coin.interval()) == approx(stats.beta(131, 71).interval(0.95))
    table = grid_table(coin, 100)
    assert table.posterior @ table.p == approx([0.648515], abs=5e-7)
    assert table.p[table.posterior.argmax()] == 64 / 99
    assert table.likelihood[0] == approx(stats.binom.pmf(80, 100, table.p))
    assert table.posterior == approx(table.prior * table.likelihood / np.exp(table.log_evidence))
    assert table.log_evidence == approx([stats.betabinom.logpmf(80, 100, 51, 51)])
    assert not table.is_coarse.any()
    assert from_bytes(to_bytes(table)).rows().num_rows == 100


def test_a_coarse_grid_at_a_billion_flips_is_flagged_and_spoils_nothing():
    coin = coin_from_counts(8 * 10**8, 10**9, flips_prior(50, 100))
    table = grid_table(coin, 100)
    assert table.is_coarse.all() and np.isfinite(table.log_evidence).all()
    assert table.posterior.sum() == approx(1) and table.p[table.posterior.argmax()] == 79 / 99
    assert coin.upper - coin.lower == approx([2 * 1.959964 * np.sqrt(0.16e-9)], rel=1e-5)
    fine = grid_table(coin, 200_001)
    assert fine.posterior @ fine.p == approx(coin.mean, abs=1e-10) and not fine.is_coarse.any()


@pytest.mark.parametrize("prior", [UNIFORM, JEFFREYS, BetaPrior(0.5, 3), TWO_HUMPS])
def test_a_fine_grid_agrees_with_the_coin(prior):
    coin = coin_from_counts([0, 3, 10], 10, prior)
    table = grid_table(coin, 20_001)
    assert table.prior.sum() == approx(1)
    assert table.posterior @ table.p == approx(coin.mean, abs=1e-4)


@pytest.mark.parametrize(
    ("prior", "points", "words"),
    [
        (UNIFORM, 2, "at least 3"),
        (UNIFORM, 10**9, "limit"),
        (GridPrior([0.1, 0.2], [1, 1]), 3, "larger --grid"),
    ],
)
def test_useless_grids_are_refused(prior, points, words):
    with pytest.raises(TallyflowError, match=words):
        grid_table(coin_from_counts(1, 2, prior), points)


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


def test_simulated_flips_repeat_and_overcome_the_prior():
    flips = simulate_flips(0.8, 100_000, seed=3)
    assert (simulate_flips(0.8, 50, seed=3) == flips[:50]).all()
    assert coin_from_flips(flips, BetaPrior(50, 50)).mean == approx([0.8], abs=0.004)
    coin = coin_from_flips({"b": "H T T", "a": [1, 1]})
    assert (coin.label(0), coin.successes.tolist(), coin.trials.tolist()) == ("a", [2, 1], [2, 3])


@pytest.mark.parametrize(
    "mistake",
    [
        lambda coin: coin.interval(95),
        lambda coin: coin.highest_density_interval(0),
        lambda coin: coin.p_above(50),
        lambda coin: coin.log_bayes_factor(1),
        lambda coin: coin_from_counts([1, 2], [3, 4, 5]),
        lambda coin: coin_from_counts(1),
        lambda coin: coin_from_counts(1, 2, "flat"),
        lambda coin: simulate_flips(1.5, 10),
    ],
)
def test_mistakes_are_refused(mistake):
    with pytest.raises(TallyflowError):
        mistake(coin_from_counts(1, 2))
