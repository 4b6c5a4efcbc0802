"""The Beta that is fitted to the groups, against SciPy's optimiser and a published answer."""

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

from tallyflow.bayes_core.coin import CoinLayout, empirical_prior


@pytest.mark.parametrize(("a", "b", "most_trials"), [(3, 12, 60), (0.3, 0.4, 20), (2, 5000, 10**5)])
def test_the_empirical_prior_is_the_likeliest(a, b, most_trials):
    random = np.random.default_rng(1)
    trials = random.integers(0, most_trials, 300)
    successes = random.binomial(trials, random.beta(a, b, 300))
    known = optimize.minimize(
        lambda logs: -stats.betabinom.logpmf(successes, trials, *np.exp(logs)).sum(),
        np.log([a, b]),
        method="Nelder-Mead",
    )
    prior = empirical_prior(successes, trials)
    assert [prior.a, prior.b] == approx(np.exp(known.x), rel=1e-3)


def test_groups_of_all_or_nothing_keep_a_proper_prior():
    prior = empirical_prior([0, 10, 0, 10], [10] * 4)
    assert (prior.a, prior.b) == approx((0.05, 0.05))


def test_rat_tumours(fit_published):
    layout = CoinLayout(("experiment",), successes="tumours", trials="rats")
    prior = fit_published("rat_tumours.csv", layout, "empirical").prior
    assert (prior.a, prior.b) == approx((2.342, 14.115), abs=5e-4)
