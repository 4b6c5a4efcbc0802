"""Priors: what is refused, and how strong one learned from the groups may be."""

import numpy as np
import pytest
from pytest import approx

from tallyflow.bayes_core.coin import BetaPrior, GridPrior, coin_from_counts, empirical_prior
from tallyflow.bayes_core.errors import TallyflowError
from tallyflow.storage.database.codec import from_bytes, to_bytes


@pytest.mark.parametrize("a", [0, -1, np.nan, np.inf])
def test_beta_parameters_are_positive_numbers(a):
    with pytest.raises(TallyflowError, match="above 0"):
        BetaPrior(a, 1)


@pytest.mark.parametrize(
    ("points", "weights", "words"),
    [
        ([0.5], [1], "2 to"),
        ([0, 1], [1], "one weight for each"),
        ([0, 50], [1, 1], "50 is not"),
        ([0, np.nan], [1, 1], "nan is not"),
        ([0, 1], [1, -2], "-2 is not"),
        ([0, 1], [1, np.inf], "inf is not"),
        ([0, 1], [0, 0], "above 0"),
        ([0.5, 0, 0.5], [1, 1, 1], "0.5 twice"),
    ],
)
def test_bad_grids_are_refused(points, weights, words):
    with pytest.raises(TallyflowError, match=words):
        GridPrior(points, weights)


def test_a_grid_is_sorted_scaled_and_stored_exactly():
    prior = GridPrior([1, 0, 0.3], [0, 0, 7e300])
    assert prior.points.tolist() == [0, 0.3, 1] and prior.weights == approx([0, 2, 0])
    assert to_bytes(from_bytes(to_bytes(prior))) == to_bytes(prior)


@pytest.mark.parametrize(
    ("successes", "trials"), [([100, 112], 1000), ([100] * 30, 1000), ([10**8, 10**8], 10**9)]
)
def test_groups_that_barely_differ_are_no_surer_than_their_pool(successes, trials):
    coin = coin_from_counts(successes, trials, "empirical")
    pooled = coin_from_counts(sum(successes), trials * len(successes))
    assert (coin.upper - coin.lower >= pooled.upper - pooled.lower).all()
    assert "capped" in coin.prior.description


@pytest.mark.parametrize(
    ("successes", "trials"),
    [([3], [9]), ([3, 0], [9, 0]), ([0, 0], [5, 5]), ([5, 5], [5, 5]), ([0, 1], [1, 1])],
)
def test_counts_that_say_nothing_of_a_prior_are_refused(successes, trials):
    with pytest.raises(TallyflowError, match="An empirical prior"):
        empirical_prior(successes, trials)
