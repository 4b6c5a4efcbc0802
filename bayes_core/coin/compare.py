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

MAX_COMPARED = 100_000  # groups with different counts
MAX_LIFTED = 20_000
MAX_COMPARED_GRID_WORK = 2_000_000  # groups with different counts x points of a grid prior


@dataclass(frozen=True)
class Lift:
    """Each group's rate / the baseline's rate - 1, so 0.1 is 10% higher. The baseline's own entries are 0."""

    baseline: int
    median: Floats  # the mean can be infinite
    lower: Floats  # equal-tailed
    upper: Floats
    p_better: Floats  # than the baseline: higher, or lower where lower is better


@dataclass(frozen=True)
class Comparison:
    coin: Coin
    lower_is_better: bool
    p_best: Floats
    expected_loss: Floats  # how far the chosen group's rate falls short of the best, on average
    lift: Lift | None

    @property
    def ranking(self) -> list[int]:
        """Groups from the likeliest to be best. Ties go to the smaller loss, then to sorted order."""
        return np.lexsort((self.expected_loss, -self.p_best.round(9))).tolist()

    @property
    def conclusion(self) -> str:
        """One plain sentence, which says what "best" meant."""
        first, second = self.ranking[:2]
        chance, name = self.p_best[first], self.coin.label(first)
        best = f"the {'lowest' if self.lower_is_better else 'highest'} rate of {_counted(self.coin)}"
        odds = f"with probability {percent(chance)}"
        if chance >= max(self.coin.level, 0.95):
            return f"{name} has {best}, {odds}."
        if chance == self.p_best[second]:
            others = np.count_nonzero(self.p_best == chance) - 1
            tie = f"{name} and {self.coin.label(second) if others == 1 else f'{others:,} others'}"
            return f"No group is clearly best: {tie} are equally likely to have {best}, {odds} each."
        return f"No group is clearly best: {name} is the likeliest to have {best}, {odds}."


def compare_groups(
    coin: Coin, lower_is_better: bool = False, baseline: int | str | None = None, level: float | None = None
) -> Comparison:
    """`baseline` is a group's index or its name. `level` is that of the lift's interval."""
    if len(coin) < 2:
        raise TallyflowError(
            "This coin has one group, so there is nothing to compare. Train it with --by COL."
        )
    level = coin.level if level is None else require_level(level)
    baseline = coin.index_of(baseline) if isinstance(baseline, str) else baseline
    posterior, places = coin.posteriors
    _require_within_limits(coin, len(posterior), has_baseline=baseline is not None)

    chances, best_rate = chances_of_best(posterior, np.bincount(places), lower_is_better)
    p_best = chances[places]
    shortfall = coin.mean - best_rate if lower_is_better else best_rate - coin.mean
    loss = np.clip(shortfall, 0, 1 - p_best)  # rounding must not charge a sure winner
    lift = None if baseline is None else _lift(coin, baseline, level, lower_is_better)
    return Comparison(coin, lower_is_better, p_best, loss, lift)


def _lift(coin: Coin, baseline: int, level: float, lower_is_better: bool) -> Lift:
    posterior, places = coin.posteriors
    chances = np.array([0.5, (1 - level) / 2, (1 + level) / 2])
    log_ratios, p_higher = ratio_quantiles(posterior, int(places[baseline]), chances)
    with np.errstate(over="ignore"):  # a baseline may lie nearer to 0 than a float can say
        columns = np.vstack([np.expm1(log_ratios), 1 - p_higher if lower_is_better else p_higher])[:, places]
    columns[:, baseline] = 0
    return Lift(baseline, *columns)


def _require_within_limits(coin: Coin, posteriors: int, has_baseline: bool) -> None:
    limit = MAX_LIFTED if has_baseline else MAX_COMPARED
    if posteriors > limit:
        task, way_out = (
            ("lifts", "Leave out the baseline, or group") if has_baseline else ("comparisons", "Group")
        )
        raise TallyflowError(
            f"{posteriors:,} groups with different counts is past the limit of {limit:,} for {task}. "
            f"{way_out} by fewer or coarser columns."
        )
    require_grid_work_within(MAX_COMPARED_GRID_WORK, coin.prior, posteriors)


def _counted(coin: Coin) -> str:
    layout = coin.layout
    if layout.outcome is None:
        return f"{layout.successes} / {layout.trials}"
    return layout.outcome if layout.success is None else f"{layout.outcome} = {layout.success}"


def percent(chance: float) -> str:
    """Never rounded to a certainty."""
    if chance > 0.999:
        return "above 99.9%"
    return "below 0.1%" if chance < 0.001 else f"{chance:.1%}"
