"""A coin's results under the names that output gives them, as arrays and as plain rows."""

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:  # these import SciPy, which those who only describe a classifier should not wait for
    from .bayes_table import GridTable
    from .compare import Comparison
    from .model import Coin

Figures = dict[str, np.ndarray]  # each is (groups,)


def group_figures(
    coin: "Coin", level: float, above: float | None, against: float | None, in_detail: bool
) -> Figures:
    """The interval, with P(rate > `above`) and the Bayes factor against the rate `against` if they are given."""
    figures = coin.interval(level)._asdict()
    if above is not None:
        figures["p_above"] = coin.p_above(above)
    if against is not None:
        figures["log_bayes_factor"] = coin.log_bayes_factor(against)
        with np.errstate(over="ignore"):  # overwhelming evidence is an infinite factor
            figures["bayes_factor"] = np.exp(figures["log_bayes_factor"])
    if in_detail:
        highest_density = coin.highest_density_interval(level)
        likeliest = coin.maximum_likelihood(level)
        figures |= {
            "mode": coin.mode(),
            "sd": coin.sd(),
            "hdi_lower": highest_density.lower,
            "hdi_upper": highest_density.upper,
            "ml_rate": likeliest.rate,
            "wilson_lower": likeliest.lower,
            "wilson_upper": likeliest.upper,
        }
    return figures


def comparison_figures(comparison: "Comparison", level: float) -> Figures:
    """The interval, P(best) and expected loss, with the lift if there is a baseline."""
    figures = comparison.coin.interval(level)._asdict()
    figures |= {"p_best": comparison.p_best, "expected_loss": comparison.expected_loss}
    if (lift := comparison.lift) is not None:
        figures |= {
            "lift": lift.median,
            "lift_lower": lift.lower,
            "lift_upper": lift.upper,
            "p_better": lift.p_better,
        }
    return figures


def group_rows(coin: "Coin", **more: np.ndarray) -> list[dict[str, Any]]:
    """A row for each group. `more` adds figures or replaces the coin's own; NaN and infinity become None."""
    figures = {
        "successes": coin.successes,
        "trials": coin.trials,
        "mean": coin.mean,
        "lower": coin.lower,
        "upper": coin.upper,
        **more,
    }
    groups = coin.groups.to_pylist() if coin.layout.by else [{}]
    columns = {"group": groups} | {name: _finite_or_none(values) for name, values in figures.items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def grid_rows(coin: "Coin", grid: "GridTable") -> list[dict[str, Any]]:
    """A row for each group, with its part of the table as lists."""
    rates = grid.p.tolist()
    prior = grid.prior.tolist()
    parts = zip(grid.likelihood.tolist(), grid.posterior.tolist(), grid.log_evidence.tolist(), strict=True)
    return [
        {
            "group": coin.group(index),
            "p": rates,
            "prior": prior,
            "likelihood": likelihood,
            "posterior": posterior,
            "log_evidence": log_evidence,
        }
        for index, (likelihood, posterior, log_evidence) in enumerate(parts)
    ]


def _finite_or_none(values: np.ndarray) -> list[float | None]:
    return np.where(np.isfinite(values), values.astype(object), np.array(None)).tolist()
