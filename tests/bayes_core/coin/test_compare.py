"""Comparisons, against exact sums and a slow reference built on SciPy's incomplete beta function."""

import re

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.special import betainc, betaln, expit

from tallyflow.bayes_core.coin import (
    JEFFREYS,
    BetaPrior,
    CoinLayout,
    GridPrior,
    coin_from_counts,
    compare_groups,
)
from tallyflow.bayes_core.errors import TallyflowError

BILLION = 10**9
HARD_COUNTS = [
    ([0, 0], [0, 0]),
    ([0, 1, 2], [1, 1, 5]),
    ([0, 3], [BILLION, BILLION]),
    ([BILLION, BILLION - 1, 7], [BILLION, BILLION, 7]),
    ([1, 3 * 10**8, 3 * 10**8 + 20_000], [2, BILLION, BILLION]),
]


def exact_p_second_higher(a, b, c, d):
    """P(Beta(c, d) > Beta(a, b)) for a whole number c, as a finite sum."""
    i = np.arange(c)
    return np.exp(betaln(a + i, b + d) - np.log(d + i) - betaln(1 + i, d) - betaln(a, b)).sum()


def slow_reference(a, b, lower_is_better):
    """P(best) and expected loss by sums over a dense mesh, with Richardson's extrapolation."""
    big_a, big_b = np.maximum(a, 1)[:, None], np.maximum(b, 1)[:, None]
    mesh = np.unique(
        np.log(big_a / big_b) + np.sqrt(1 / big_a + 1 / big_b) * np.sinh(np.linspace(-6, 6, 900))
    )

    def sums(x):
        left, right = a[:, None], b[:, None]
        below = np.where(x < 0, betainc(left, right, expit(x)), 1 - betainc(right, left, expit(-x)))
        beaten = 1 - below if lower_is_better else below
        others = np.array([np.delete(beaten, i, 0).prod(axis=0) for i in range(len(a))])
        return np.array([np.trapezoid(others, below), np.trapezoid(others * expit(x), below)])

    p_best, shares = (4 * sums(np.union1d(mesh, (mesh[1:] + mesh[:-1]) / 2)) - sums(mesh)) / 3
    return p_best, np.abs(shares.sum() - a / (a + b))


@pytest.mark.parametrize(
    ("successes", "trials", "known"),
    [
        ([40, 0], [100, 1], 1891 / 5253),
        ([0, 10], [100, 100], 0.999634),
        ([50_000, 50_500], [10**6] * 2, 0.947210),
    ],
)
def test_known_answers(successes, trials, known):
    p_best = compare_groups(coin_from_counts(successes, trials)).p_best
    assert p_best[1] == approx(known, abs=5e-7)
    (a, c), (b, d) = np.add(successes, 1), np.subtract(trials, successes) + 1
    assert p_best[1] == approx(exact_p_second_higher(a, b, c, d), abs=1e-8)
    assert (compare_groups(coin_from_counts(successes, trials)).p_best == p_best).all()


@pytest.mark.parametrize("lower_is_better", [False, True])
@pytest.mark.parametrize(("a", "b"), [(1, 1), (0.5, 0.5), (0.1, 0.3), (80, 220)])
@pytest.mark.parametrize(("successes", "trials"), HARD_COUNTS)
def test_hard_counts(successes, trials, a, b, lower_is_better):
    found = compare_groups(coin_from_counts(successes, trials, BetaPrior(a, b)), lower_is_better)
    p_best, loss = slow_reference(np.add(successes, a), np.subtract(trials, successes) + b, lower_is_better)
    assert found.p_best == approx(p_best, abs=1e-7)
    assert found.expected_loss == approx(loss, abs=1e-7)


@pytest.mark.parametrize("lower_is_better", [False, True])
@pytest.mark.parametrize(("successes", "trials"), HARD_COUNTS)
def test_a_straight_grid_prior_compares_as_its_beta(successes, trials, lower_is_better):
    drawn, exact = (
        compare_groups(coin_from_counts(successes, trials, prior), lower_is_better, baseline=1)
        for prior in (GridPrior([0, 0.3, 1], [0, 0.3, 1]), BetaPrior(2, 1))
    )
    assert drawn.p_best == approx(exact.p_best, abs=1e-7)
    assert drawn.expected_loss == approx(exact.expected_loss, abs=1e-7)
    assert drawn.lift.upper == approx(exact.lift.upper, rel=1e-6, abs=1e-12)


def test_a_prior_with_gaps_and_cliffs_against_brute_force():
    prior = GridPrior([0.1, 0.2, 0.4, 0.6, 0.65, 0.9], [1, 4, 0, 0, 3, 0.5])
    successes, trials = np.array([[5], [100], [0]]), np.array([[10], [200], [0]])
    p = (np.arange(200_000) + 0.5) / 200_000
    masses = prior.density(p) * stats.binom.pmf(successes, trials, p)
    masses /= masses.sum(axis=1, keepdims=True)
    below = masses.cumsum(axis=1) - masses / 2
    found = compare_groups(coin_from_counts(successes.ravel(), trials.ravel(), prior), baseline=0)
    known = [masses[i] @ np.delete(below, i, 0).prod(axis=0) for i in range(3)]
    assert found.p_best == approx(known, abs=1e-7)
    assert masses[0] @ np.interp(p * (1 + found.lift.upper[1]), p, below[1]) == approx(0.975, abs=1e-7)


@pytest.mark.parametrize(("at_edge", "known"), [(1, 4 / 7), (0, (4 / 7) ** 2 * (3 - 8 / 7))])
def test_groups_pressed_against_the_edge_of_a_grid_prior(at_edge, known):
    """Their distances from it are gamma distributed, of shape 1 or 2, with rates as 4 to 3."""
    coin = coin_from_counts([9 * 10**8, 8 * 10**8], BILLION, GridPrior([0.2, 0.5], [1, at_edge]))
    assert compare_groups(coin).p_best[0] == approx(known, abs=1e-6)


def test_thousands_of_groups_with_an_exact_answer():
    """The best of several Beta(a, 1) is Beta(sum of a, 1), and each wins in proportion to its a."""
    flips = np.concatenate([np.arange(3000), np.full(20_000, 5)])
    found = compare_groups(coin_from_counts(flips, flips))
    a = flips + 1
    np.testing.assert_allclose(found.p_best, a / a.sum(), rtol=1e-6)
    np.testing.assert_allclose(found.expected_loss, a.sum() / (a.sum() + 1) - a / (a + 1), atol=1e-10)


@pytest.mark.parametrize(("a", "c"), [(1, 1), (3, 10), (0.5, 40.5), (BILLION, 3), (0.05, 0.05)])
def test_lift_with_an_exact_answer(a, c):
    """Minus the log of a Beta(a, 1) is exponential, so a log ratio has two exponential tails."""
    least = min(a, c)
    flips = [round(a - least), round(c - least)]
    lift = compare_groups(coin_from_counts(flips, flips, BetaPrior(least, 1)), baseline=0, level=0.9).lift
    p_lower = a / (a + c)
    for chance, found in ((0.05, lift.lower), (0.5, lift.median), (0.95, lift.upper)):
        log_ratio = (
            np.log(chance / p_lower) / c if chance < p_lower else np.log((1 - p_lower) / (1 - chance)) / a
        )
        assert found == approx([0, np.expm1(log_ratio)], rel=1e-6, abs=1e-9)
    assert lift.p_better[1] == approx(1 - p_lower, abs=1e-8)


def test_lift_of_rare_events_is_a_ratio_of_gammas():
    coin = coin_from_counts({"old": (4, BILLION), "new": (9, BILLION)}, prior=JEFFREYS)
    lift = compare_groups(coin, lower_is_better=True, baseline="OLD").lift
    known = stats.betaprime(9.5, 4.5)
    assert lift.baseline == 1
    assert known.cdf(1 + np.array([lift.lower[0], lift.upper[0]])) == approx([0.025, 0.975], abs=1e-7)
    assert lift.p_better[0] == approx(known.cdf(1), abs=1e-7)


@pytest.mark.parametrize(
    ("counts", "lower_is_better", "words"),
    [
        ((0, 10), False, "^B has the highest rate of .* above 99.9%"),
        ((0, 10), True, "^A has the lowest rate"),
        ((10, 12), False, "^No group is clearly best: B is the likeliest to have the highest"),
        ((10, 10), False, "A and B are equally likely .* 50.0% each"),
    ],
)
def test_the_conclusion_says_what_best_meant(counts, lower_is_better, words):
    coin = coin_from_counts({"A": (counts[0], 100), "B": (counts[1], 100)})
    assert re.search(words, compare_groups(coin, lower_is_better).conclusion)


def test_what_cannot_be_compared_is_refused():
    with pytest.raises(TallyflowError, match="one group"):
        compare_groups(coin_from_counts(1, 2))
    with pytest.raises(TallyflowError, match="Did you mean 'control'"):
        compare_groups(coin_from_counts({"control": (1, 2), "test": (1, 3)}), baseline="contrl")
    with pytest.raises(TallyflowError, match="limit of 20,000"):
        compare_groups(coin_from_counts(np.zeros(20_001), np.arange(20_001)), baseline=0)


def test_lift_of_a_sure_rate_over_a_vague_one():
    coin = coin_from_counts([0, 68_667_397], [6, 614_579_700], BetaPrior(0.01, 0.01))
    lift = compare_groups(coin, baseline=0).lift
    ratios = 1 + np.array([lift.lower[1], lift.median[1], lift.upper[1]])
    assert stats.beta(0.01, 6.01).sf(coin.mean[1] / ratios) == approx([0.025, 0.5, 0.975], abs=1e-7)


@pytest.mark.parametrize(("outcome", "known"), [("retention_1", 0.037206), ("retention_7", 0.000777)])
def test_cookie_cats(fit_published, outcome, known):
    coin = fit_published("cookie_cats.csv", CoinLayout(("version",), outcome))
    assert compare_groups(coin).p_best[coin.index_of("gate_40")] == approx(known, abs=5e-7)


def test_batting_averages(fit_published):
    layout = CoinLayout(("playerID",), successes="H", trials="AB")
    coin = fit_published("lahman_career_2013.csv", layout, BetaPrior(78.661, 224.875))
    jeter = coin.index_of("jeterde01")
    assert (coin.lower[jeter], coin.upper[jeter]) == approx((0.302, 0.320), abs=5e-4)
    assert coin.label(compare_groups(coin).ranking[0]) == "hornsro01"
