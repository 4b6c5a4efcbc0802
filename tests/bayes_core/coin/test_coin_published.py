"""Public data sets with known answers."""

import os
from pathlib import Path

import pyarrow.csv
import pytest
from pytest import approx

from tallyflow.bayes_core.coin import (
    UNIFORM,
    BetaPrior,
    CoinLayout,
    CoinTally,
    compare_groups,
    count_flips,
    fit_coin,
)
from tallyflow.bayes_core.tally.in_memory import blocks_of

DATASETS = os.environ.get("TALLYFLOW_DATASETS")
pytestmark = pytest.mark.skipif(
    not DATASETS, reason="TALLYFLOW_DATASETS does not name the folder of data sets"
)


def fit(name, layout, prior=UNIFORM):
    table = pyarrow.csv.read_csv(Path(DATASETS) / "rates" / name)
    return fit_coin(CoinTally.sum([count_flips(b, layout) for b in blocks_of(table)], layout), layout, prior)


@pytest.mark.parametrize(("outcome", "known"), [("retention_1", 0.037206), ("retention_7", 0.000777)])
def test_cookie_cats(outcome, known):
    coin = fit("cookie_cats.csv", CoinLayout(("version",), outcome))
    assert compare_groups(coin).p_best[coin.index_of("gate_40")] == approx(known, abs=5e-7)


def test_rat_tumours():
    layout = CoinLayout(("experiment",), successes="tumours", trials="rats")
    prior = fit("rat_tumours.csv", layout, "empirical").prior
    assert (prior.a, prior.b) == approx((2.342, 14.115), abs=5e-4)


def test_batting_averages():
    layout = CoinLayout(("playerID",), successes="H", trials="AB")
    coin = fit("lahman_career_2013.csv", layout, BetaPrior(78.661, 224.875))
    jeter = coin.index_of("jeterde01")
    assert (coin.lower[jeter], coin.upper[jeter]) == approx((0.302, 0.320), abs=5e-4)
    assert coin.label(compare_groups(coin).ranking[0]) == "hornsro01"
