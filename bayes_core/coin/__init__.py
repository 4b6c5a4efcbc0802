"""Yes/no rates: their tallies, priors, posteriors and comparisons.

The public names load on first use, so that counting a file does not wait for SciPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .bayes_table import GridTable, grid_table
    from .compare import Comparison, compare_groups
    from .model import Coin, fit_coin
    from .priors import JEFFREYS, UNIFORM, BetaPrior, GridPrior, empirical_prior, flips_prior
    from .simulate import coin_from_counts, coin_from_flips, simulate_flips
    from .tally import CoinLayout, CoinTally, count_flips

__all__ = [
    "JEFFREYS",
    "UNIFORM",
    "BetaPrior",
    "Coin",
    "CoinLayout",
    "CoinTally",
    "Comparison",
    "GridPrior",
    "GridTable",
    "coin_from_counts",
    "coin_from_flips",
    "compare_groups",
    "count_flips",
    "empirical_prior",
    "fit_coin",
    "flips_prior",
    "grid_table",
    "simulate_flips",
]

_LIGHTEST_FIRST = ("tally", "priors", "model", "simulate", "bayes_table", "compare")


def __getattr__(name: str) -> Any:
    if name in __all__:
        for module in _LIGHTEST_FIRST:
            if (found := getattr(import_module(f".{module}", __name__), name, None)) is not None:
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
