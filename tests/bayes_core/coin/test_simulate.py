"""Simulated flips."""

import pytest
from pytest import approx

from tallyflow.bayes_core.coin import BetaPrior, coin_from_flips, simulate_flips
from tallyflow.bayes_core.errors import TallyflowError


def test_simulated_flips_repeat_and_overcome_the_prior():
    flips = simulate_flips(0.8, 100_000, seed=3)
    assert (simulate_flips(0.8, 50, seed=3) == flips[:50]).all()
    assert coin_from_flips(flips, BetaPrior(50, 50)).mean == approx([0.8], abs=0.004)


@pytest.mark.parametrize(("rate", "flips"), [(1.5, 10), (0.5, -1)])
def test_impossible_runs_are_refused(rate, flips):
    with pytest.raises(TallyflowError):
        simulate_flips(rate, flips)
