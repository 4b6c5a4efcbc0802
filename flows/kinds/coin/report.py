"""What a coin's report says."""

import base64
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ....bayes_core.coin.compare import compare_groups
from ....bayes_core.coin.model import Coin
from ....bayes_core.errors import TallyflowError
from .pictures import bayes_picture, comparison_picture, render

_MOST_GROUPS = 25
_PERCENT_DIGITS = 2  # that a percentage moves in front of the point
_LEAST_SPAN = 1e-300


def coin_report(coin: Coin, lower_is_better: bool) -> dict[str, Any]:
    comparison = None
    refusal = None
    if len(coin) > 1:
        try:
            comparison = compare_groups(coin, lower_is_better)
        except TallyflowError as error:
            refusal = str(error)
    ranking = np.argsort(-coin.trials, kind="stable").tolist() if comparison is None else comparison.ranking
    listed = ranking[:_MOST_GROUPS]
    low = coin.lower[listed].min()
    return {
        "has_log_loss": False,
        "coin": coin,
        "comparison": comparison,
        "lead": _lead(coin, *listed[:2]) if comparison is not None and listed == ranking else None,
        "refusal": refusal,
        "listed": listed,
        "low": low,
        "span": max(coin.upper[listed].max() - low, _LEAST_SPAN),
        "decimals": coin.decimals(listed) - _PERCENT_DIGITS,
        "panels": _embedded(bayes_picture(coin, listed)),
        "overlay": None if comparison is None else _embedded(comparison_picture(comparison)),
    }


def _lead(coin: Coin, first: int, second: int) -> list[float] | None:
    """The first group's lift over the second, and the ends of its interval."""
    lift = compare_groups(coin, baseline=second).lift
    assert lift is not None
    lead = [lift.median[first], lift.lower[first], lift.upper[first]]
    return lead if np.isfinite(lead).all() else None


def _embedded(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(render(figure, "svg")).decode()
