"""Probabilities from tables of observations, on a schedule.

=========================================  =======================================================
`NaiveBayes`                               A classifier, as a scikit-learn estimator
`save`, `load`, `Model`                    Versions in the models database
`coin_from_counts`, `coin_from_flips`      Yes/no rates, as a `Coin`
`compare_groups`                           Which of a coin's groups is best, as a `Comparison`
`BetaPrior`, `GridPrior`, `simulate_flips` Priors for a coin, and flips to try them on
`tasks`                                    The commands as Prefect tasks, for your own flows
`TallyflowError`                           A mistake that you can put right
=========================================  =======================================================

Each name is imported when it is first used, so importing the package costs nothing and starts nothing.

>>> from tallyflow import NaiveBayes, coin_from_counts
>>> rows = {"colour": ["red", "red", "red", "blue", "blue"]}
>>> NaiveBayes(method="plain").fit(rows, ["yes", "yes", "yes", "no", "no"]).predict({"colour": ["red"]}).tolist()
['yes']
>>> coin_from_counts(8, 10).mean
array([0.75])
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .bayes_core import NaiveBayes
    from .bayes_core.coin import (
        BetaPrior,
        Coin,
        Comparison,
        GridPrior,
        coin_from_counts,
        coin_from_flips,
        compare_groups,
        simulate_flips,
    )
    from .bayes_core.errors import TallyflowError
    from .flows import tasks
    from .flows.api import Model, load, save

__all__ = [
    "BetaPrior",
    "Coin",
    "Comparison",
    "GridPrior",
    "Model",
    "NaiveBayes",
    "TallyflowError",
    "coin_from_counts",
    "coin_from_flips",
    "compare_groups",
    "load",
    "save",
    "simulate_flips",
    "tasks",
]


def __getattr__(name: str) -> Any:
    match name:
        case "tasks":
            return import_module(".flows.tasks", __name__)
        case "NaiveBayes":
            home = ".bayes_core"
        case "TallyflowError":
            home = ".bayes_core.errors"
        case "Model" | "load" | "save":
            home = ".flows.api"
        case _ if name in __all__:
            home = ".bayes_core.coin"
        case _:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(home, __name__), name)


def __dir__() -> list[str]:
    return __all__
