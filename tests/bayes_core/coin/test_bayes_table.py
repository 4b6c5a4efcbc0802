"""Bayes' theorem on a grid, against SciPy's distributions and the coin's own figures."""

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
    flips_prior,
    grid_table,
)
from tallyflow.bayes_core.errors import TallyflowError

TWO_HUMPS = GridPrior([0.1, 0.2, 0.4, 0.6, 0.65, 0.9], [1, 4, 0, 0, 3, 0.5])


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
    assert table.rows().num_rows == 100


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
        (GridPrior([0.1, 0.2], [1, 1]), 3, "larger grid"),
    ],
)
def test_useless_grids_are_refused(prior, points, words):
    with pytest.raises(TallyflowError, match=words):
        grid_table(coin_from_counts(1, 2, prior), points)
