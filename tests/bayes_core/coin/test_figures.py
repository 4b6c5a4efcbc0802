"""Each figure stands under its right name."""

import numpy as np
from pytest import approx
from scipy import stats

from tallyflow.bayes_core.coin import coin_from_counts, compare_groups, grid_table
from tallyflow.bayes_core.coin.figures import comparison_figures, grid_rows, group_figures, group_rows


def test_group_figures():
    figures = group_figures(coin_from_counts(8, 10), 0.9, above=0.6, against=0.5, in_detail=True)
    known = stats.beta(9, 3)
    wilson = stats.binomtest(8, 10).proportion_ci(0.9, "wilson")
    factor = stats.betabinom.pmf(8, 10, 1, 1) / stats.binom.pmf(8, 10, 0.5)
    assert known.cdf(figures.pop("hdi_upper")) - known.cdf(figures.pop("hdi_lower")) == approx([0.9])
    assert {name: values.item() for name, values in figures.items()} == approx(
        {
            "lower": known.ppf(0.05),
            "upper": known.ppf(0.95),
            "p_above": known.sf(0.6),
            "log_bayes_factor": np.log(factor),
            "bayes_factor": factor,
            "mode": 0.8,
            "sd": known.std(),
            "ml_rate": 0.8,
            "wilson_lower": wilson.low,
            "wilson_upper": wilson.high,
        }
    )


def test_lifts_are_given_only_with_a_baseline():
    coin = coin_from_counts([0, 0], 0)
    assert list(comparison_figures(compare_groups(coin), 0.9)) == [
        "lower",
        "upper",
        "p_best",
        "expected_loss",
    ]
    figures = comparison_figures(compare_groups(coin, baseline=0, level=0.9), 0.9)
    # The ratio of two uniform rates is below r with probability r / 2, for r up to 1.
    assert {name: values[1] for name, values in figures.items()} == approx(
        {
            "lower": 0.05,
            "upper": 0.95,
            "p_best": 0.5,
            "expected_loss": 1 / 6,
            "lift": 0,
            "lift_lower": -0.9,
            "lift_upper": 9,
            "p_better": 0.5,
        },
        abs=1e-5,
    )


def test_rows_hold_none_for_what_json_cannot():
    first, second = group_rows(coin_from_counts({"A": (1, 2), "B": (0, 2)}), odds=np.array([np.inf, 0.0]))
    assert (first["group"], first["trials"], first["mean"], first["odds"]) == ({"group": "A"}, 2, 0.5, None)
    assert second["odds"] == 0
    assert [row["group"] for row in group_rows(coin_from_counts(1, 2))] == [{}]


def test_grid_rows():
    coin = coin_from_counts({"A": (0, 1), "B": (1, 1)})
    _, row = grid_rows(coin, grid_table(coin, 3))
    assert (row["group"], row["p"]) == ({"group": "B"}, [0, 0.5, 1])
    assert row["likelihood"] == approx([0, 0.5, 1])
    assert row["posterior"] == approx([0, 1 / 3, 2 / 3])
    assert row["log_evidence"] == approx(np.log(0.5))
