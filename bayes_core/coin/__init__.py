"""Yes/no rates: their tallies, priors, posteriors and comparisons.

Rows are counted into a `CoinTally`, which `fit_coin` turns into a `Coin`. `coin_from_flips` and
`coin_from_counts` take both steps at once.

Each name is imported when it is first used, so that counting a file does not wait for SciPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .bayes_table import GridTable, grid_table
    from .compare import Comparison, compare_groups
    from .in_memory import coin_from_counts, coin_from_flips
    from .model import Coin, fit_coin
    from .priors import JEFFREYS, UNIFORM, BetaPrior, GridPrior, empirical_prior, flips_prior
    from .simulate import simulate_flips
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

_NAMES_BY_MODULE = {
    ".bayes_table": ("GridTable", "grid_table"),
    ".compare": ("Comparison", "compare_groups"),
    ".in_memory": ("coin_from_counts", "coin_from_flips"),
    ".model": ("Coin", "fit_coin"),
    ".priors": ("JEFFREYS", "UNIFORM", "BetaPrior", "GridPrior", "empirical_prior", "flips_prior"),
    ".simulate": ("simulate_flips",),
    ".tally": ("CoinLayout", "CoinTally", "count_flips"),
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(module, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
