"""Which group is best, what choosing each would cost, and by how much each beats a baseline."""

from dataclasses import dataclass

import numpy as np

from ..errors import TallyflowError
from ..kernels.arrays import Floats
from ..settings.coin import require_level
from .model import Coin
from .posterior.best import chances_of_best
from .posterior.ratio import ratio_quantiles
from .posterior.updating import require_grid_work_within
from .tally import CoinLayout

# Time grows with the groups that have different counts, and a lift costs far more than P(best).
MAX_COMPARED = 100_000
MAX_LIFTED = 20_000
MAX_COMPARED_GRID_WORK = 2_000_000  # such groups x points of a grid prior

_CLEARLY_BEST = 0.95  # the least P(best) that is called a win, however low the coin's level
_RANKED_DECIMALS = 9  # of P(best): past these, a difference is the quadrature's error


@dataclass(frozen=True)
class Lift:
    """Each group's rate / the baseline's rate - 1, so 0.1 is 10% higher. The baseline's own entries are 0.

    Attributes
    ----------
    baseline
        The baseline's index.
    median
        The median lift. Its mean can be infinite.
    lower, upper
        Its equal-tailed interval.
    p_better
        The probability that the group's rate is above the baseline's, or below it where lower is better.

    Examples
    --------
    >>> from tallyflow import coin_from_counts, compare_groups
    >>> lift = compare_groups(coin_from_counts({"A": (40, 100), "B": (55, 100)}), baseline="A").lift
    >>> lift.median.round(2), lift.p_better.round(2)
    (array([0.  , 0.37]), array([0.  , 0.98]))
    """

    baseline: int
    median: Floats
    lower: Floats
    upper: Floats
    p_better: Floats


@dataclass(frozen=True)
class Comparison:
    """A coin's groups, compared by `compare_groups`. Arrays have shape (groups,).

    Attributes
    ----------
    coin
        The coin whose groups they are.
    lower_is_better
        Whether the best rate is the lowest.
    p_best
        The probability that each group's rate is the best. They add up to 1.
    expected_loss
        How far each group's rate falls short of the best, on average: the cost of choosing it.
    lift
        Each group's `Lift` over the baseline, or None if there is no baseline.

    Examples
    --------
    >>> from tallyflow import coin_from_counts, compare_groups
    >>> comparison = compare_groups(coin_from_counts({"A": (40, 100), "B": (55, 100)}))
    >>> comparison.p_best.round(3), comparison.expected_loss.round(3)
    (array([0.017, 0.983]), array([0.147, 0.   ]))
    """

    coin: Coin
    lower_is_better: bool
    p_best: Floats
    expected_loss: Floats
    lift: Lift | None

    @property
    def ranking(self) -> list[int]:
        """The groups' indices, from the likeliest to be best. Ties go to the smaller loss, then to sorted order.

        Examples
        --------
        >>> from tallyflow import coin_from_counts, compare_groups
        >>> compare_groups(coin_from_counts([4, 7, 5], 10)).ranking
        [1, 2, 0]
        """
        return np.lexsort((self.expected_loss, -self.p_best.round(_RANKED_DECIMALS))).tolist()

    @property
    def conclusion(self) -> str:
        """One plain sentence, which says what "best" meant.

        Examples
        --------
        >>> from tallyflow import coin_from_counts, compare_groups
        >>> compare_groups(coin_from_counts({"A": (40, 100), "B": (55, 100)})).conclusion
        'B has the highest rate of successes / trials, with probability 98.3%.'
        """
        first, second = self.ranking[:2]
        chance = self.p_best[first]
        leader = self.coin.label(first)
        extreme = "lowest" if self.lower_is_better else "highest"
        best = f"the {extreme} rate of {_what_is_counted(self.coin.layout)}"
        how_likely = f"with probability {percent(chance)}"
        if chance >= max(self.coin.level, _CLEARLY_BEST):
            return f"{leader} has {best}, {how_likely}."
        if chance == self.p_best[second]:
            tied = np.count_nonzero(self.p_best == chance) - 1
            others = self.coin.label(second) if tied == 1 else f"{tied:,} others"
            leaders = f"{leader} and {others}"
            return (
                f"No group is clearly best: {leaders} are equally likely to have {best}, {how_likely} each."
            )
        return f"No group is clearly best: {leader} is the likeliest to have {best}, {how_likely}."


def compare_groups(
    coin: Coin, lower_is_better: bool = False, baseline: int | str | None = None, level: float | None = None
) -> Comparison:
    """Say which of a coin's groups is best. Nothing is simulated, so the same coin gives the same answer.

    Parameters
    ----------
    coin
        A coin with two or more groups.
    lower_is_better
        The best group is the one with the lowest rate, as for defects or churn.
    baseline
        A group's index or name. Each group's lift over it is then given too.
    level
        The probability inside each lift's interval, if not the coin's own.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from tallyflow import coin_from_counts, compare_groups
    >>> coin = coin_from_counts({"control": (40, 100), "new": (55, 100)})
    >>> comparison = compare_groups(coin, baseline="control")
    >>> comparison.p_best.round(3), comparison.lift.median.round(2)
    (array([0.017, 0.983]), array([0.  , 0.37]))
    """
    if len(coin) < 2:
        raise TallyflowError(
            "This coin has one group, so there is nothing to compare. Fit a coin with several."
        )
    level = coin.level if level is None else require_level(level)
    if isinstance(baseline, str):
        baseline = coin.index_of(baseline)
    posterior, places = coin.posteriors
    _require_within_limits(coin, len(posterior), has_baseline=baseline is not None)

    chances, best_rate = chances_of_best(posterior, np.bincount(places), lower_is_better)
    p_best = chances[places]
    shortfall = coin.mean - best_rate if lower_is_better else best_rate - coin.mean
    loss = np.clip(shortfall, 0, 1 - p_best)  # rounding must not charge a sure winner
    lift = None if baseline is None else _lift(coin, baseline, level, lower_is_better)
    return Comparison(coin, lower_is_better, p_best, loss, lift)


def percent(chance: float) -> str:
    """Never rounded to a certainty."""
    if chance > 0.999:
        return "above 99.9%"
    if chance < 0.001:
        return "below 0.1%"
    return f"{chance:.1%}"


def _lift(coin: Coin, baseline: int, level: float, lower_is_better: bool) -> Lift:
    posterior, places = coin.posteriors
    median_and_ends = np.array([0.5, (1 - level) / 2, (1 + level) / 2])
    log_ratios, p_higher = ratio_quantiles(posterior, int(places[baseline]), median_and_ends)
    with np.errstate(over="ignore"):  # a baseline may lie nearer to 0 than a float can say
        lifts = np.expm1(log_ratios)
    p_better = 1 - p_higher if lower_is_better else p_higher
    figures = np.vstack([lifts, p_better])[:, places]  # (4, groups)
    figures[:, baseline] = 0
    return Lift(baseline, *figures)


def _require_within_limits(coin: Coin, posteriors: int, has_baseline: bool) -> None:
    too_many = f"{posteriors:,} groups with different counts is past the limit"
    if has_baseline and posteriors > MAX_LIFTED:
        raise TallyflowError(
            f"{too_many} of {MAX_LIFTED:,} for lifts. Leave out the baseline, or group by fewer or coarser columns."
        )
    if posteriors > MAX_COMPARED:
        raise TallyflowError(
            f"{too_many} of {MAX_COMPARED:,} for comparisons. Group by fewer or coarser columns."
        )
    require_grid_work_within(MAX_COMPARED_GRID_WORK, coin.prior, posteriors)


def _what_is_counted(layout: CoinLayout) -> str:
    if layout.outcome is None:
        return f"{layout.successes} / {layout.trials}"
    if layout.success is None:
        return layout.outcome
    return f"{layout.outcome} = {layout.success}"
