"""A fitted coin: each group's counts, and what they say about its rate."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import ndtri

from ..cells.block import Block
from ..errors import TallyflowError
from ..kernels.arrays import Floats, Ints, strings
from ..messages import quoted, suggestion
from ..settings.coin import require_level
from .groups import GroupIndex, combine, distinct_counts, folded
from .posterior.updating import Posterior, before_data, log_bayes_factor, posterior_of
from .priors import UNIFORM, Prior, empirical_prior
from .tally import CoinLayout, CoinTally, add_up, outcome_notes

BLANK = "(blank)"  # how a group with no value is shown, and asked for


class Interval(NamedTuple):
    lower: Floats
    upper: Floats


class Estimate(NamedTuple):
    rate: Floats
    lower: Floats
    upper: Floats


@dataclass(frozen=True, eq=False)
class Coin:
    """Arrays and methods give one value for each group. A `level` of None is the coin's own."""

    layout: CoinLayout
    prior: Prior
    level: float
    groups: pa.Table  # sorted, with "" for a blank. Without `by` it is empty, and the coin has one group.
    successes: Ints
    trials: Ints
    mean: Floats
    lower: Floats  # equal-tailed
    upper: Floats
    prior_mean: float  # what an unseen group gets
    prior_lower: float
    prior_upper: float
    notes: tuple[str, ...]  # what the user should be told about how outcomes were read

    def __len__(self) -> int:
        return len(self.trials)

    def group(self, index: int) -> dict[str, str]:
        return {name: self.groups[name][index].as_py() for name in self.layout.by}

    def label(self, index: int) -> str:
        return ", ".join(value or BLANK for value in self.group(index).values()) or "all rows"

    def index_of(self, group: str | Sequence[str] | Mapping[str, str]) -> int:
        """Find a group by its values. One string may hold several, with commas between."""
        by = self.layout.by
        if isinstance(group, str):
            values = group.split(",") if len(by) > 1 else [group]
        else:
            values = [group.get(name) for name in by] if isinstance(group, Mapping) else list(group)
        if not by:
            raise TallyflowError("This coin has no groups. Train it with --by COL.")
        if len(values) != len(by) or None in values:
            raise TallyflowError(
                f"A group of this coin is named by one value for each of {quoted(by)}, as in {self.label(0)!r}."
            )
        index = int(self._index.places_of([strings([str(value).replace(BLANK, "")]) for value in values])[0])
        if index == len(self):
            wanted, known = ", ".join(map(str, values)), map(self.label, range(min(len(self), 10_000)))
            raise TallyflowError(f"There is no group {wanted!r}. {suggestion(wanted, known)}")
        return index

    def groups_of(self, block: Block) -> Ints:
        """The index of each row's group, or `len(self)` for an unseen one."""
        if not self.layout.by:
            return np.zeros(len(block.cells), np.intp)
        return self._index.places_of([block.cells[name] for name in self.layout.by])

    def estimates_at(self, indices: Ints) -> Estimate:
        """The mean and interval at each index from `groups_of`. An unseen group gets the prior's."""
        is_seen = indices < len(self)
        return Estimate(
            np.where(is_seen, self.mean.take(indices, mode="clip"), self.prior_mean),
            np.where(is_seen, self.lower.take(indices, mode="clip"), self.prior_lower),
            np.where(is_seen, self.upper.take(indices, mode="clip"), self.prior_upper),
        )

    def decimals(self, groups: Sequence[int] | Ints) -> int:
        """Enough to tell the ends of these groups' narrowest interval apart."""
        narrowest = (self.upper - self.lower)[groups].min()
        return int(np.clip(np.ceil(-np.log10(max(narrowest, 1e-12))) + 1, 4, 12))

    def mode(self) -> Floats:
        return self._each(lambda part: part.mode())

    def sd(self) -> Floats:
        return self._each(lambda part: part.sd())

    def interval(self, level: float | None = None) -> Interval:
        """The interval that leaves equal chances below and above."""
        if level is None or level == self.level:
            return Interval(self.lower, self.upper)
        require_level(level)
        return Interval(*self._each(lambda part: _summary(part, level)[1:]))

    def highest_density_interval(self, level: float | None = None) -> Interval:
        """The shortest single interval. For a J or U shape it reaches 0 or 1."""
        level = self.level if level is None else require_level(level)
        return Interval(*self._each(lambda part: np.array(part.shortest_interval(level))))

    def p_above(self, rate: float) -> Floats:
        require_rate(rate)
        return self._each(lambda part: part.p_above(rate))

    def log_bayes_factor(self, rate: float = 0.5) -> Floats:
        """Natural log. Above 0, the data favour a rate drawn from the prior over exactly `rate`."""
        if not 0 < rate < 1:
            raise TallyflowError(f"The rate to test must be above 0 and below 1, not {rate:g}.")
        return self._each(lambda part: log_bayes_factor(self.prior, part, rate))

    def maximum_likelihood(self, level: float | None = None) -> Estimate:
        """successes / trials with its Wilson confidence interval. No trials give NaN, from 0 to 1."""
        z = -ndtri((1 - (self.level if level is None else require_level(level))) / 2)
        successes, trials = self.successes.astype(np.float64), self.trials.astype(np.float64)
        rate = np.divide(successes, trials, out=np.full(len(self), np.nan), where=trials > 0)
        centre = (successes + z**2 / 2) / (trials + z**2)
        margin = z * np.sqrt(np.nan_to_num(rate) * (trials - successes) + z**2 / 4) / (trials + z**2)
        lower = np.where(successes == 0, 0, centre - margin)
        return Estimate(rate, lower, np.where(successes == trials, 1, centre + margin))

    def density(self, rates: Floats, groups: Ints | slice = slice(None)) -> Floats:
        """(groups, rates). It is infinite at an end where a Beta parameter is below 1."""
        posterior = posterior_of(self.prior, self.successes[groups], self.trials[groups])
        return np.exp(posterior.log_density(np.asarray(rates, np.float64)))

    @cached_property
    def posteriors(self) -> tuple[Posterior, Ints]:
        """One posterior for each distinct (successes, trials), and each group's place among them."""
        successes, trials, places = distinct_counts(self.successes, self.trials)
        return posterior_of(self.prior, successes, trials), places

    @cached_property
    def _index(self) -> GroupIndex:
        columns = [self.groups[name].combine_chunks() for name in self.layout.by]
        return GroupIndex(columns, self.layout.case_sensitive)

    def _each(self, summarise: Callable[[Posterior], Floats]) -> Floats:
        return _for_each_group(summarise, *self.posteriors)


def fit_coin(
    tally: CoinTally, layout: CoinLayout, prior: Prior | Literal["empirical"] = UNIFORM, level: float = 0.95
) -> Coin:
    require_level(level)
    if tally.rows == 0:
        column = layout.outcome or layout.trials
        raise TallyflowError(f"No row has a value in column {column!r}, so there is nothing to learn.")
    settled = tally.settled_successes(layout)
    notes = tuple(map(str, outcome_notes(tally, layout)))
    columns = [folded(spellings, tally.trials, layout.case_sensitive) for spellings in tally.spellings]
    spellings, places, size = combine(columns, len(tally.trials))
    successes, trials = add_up(places, size, settled), add_up(places, size, tally.trials)

    if isinstance(prior, str):
        if prior != "empirical":
            raise TallyflowError(f"A prior is a BetaPrior, a GridPrior or 'empirical', not {prior!r}.")
        prior = empirical_prior(successes, trials)
    *counts, places = distinct_counts(successes, trials)
    mean, lower, upper = _for_each_group(
        lambda part: _summary(part, level), posterior_of(prior, *counts), places
    )
    of_prior = _summary(before_data(prior), level)[:, 0].tolist()
    groups = pa.table(dict(zip(layout.by, spellings, strict=True)))
    return Coin(layout, prior, level, groups, successes, trials, mean, lower, upper, *of_prior, notes=notes)


def require_rate(rate: float) -> None:
    if not 0 <= rate <= 1:
        raise TallyflowError(f"A rate is a number from 0 to 1, not {rate:g}.")


def _summary(posterior: Posterior, level: float) -> Floats:
    """Rows of means, lower ends and upper ends."""
    return np.array(
        [posterior.mean(), posterior.quantile((1 - level) / 2), posterior.quantile((1 + level) / 2)]
    )


def _for_each_group(summarise: Callable[[Posterior], Floats], posterior: Posterior, places: Ints) -> Floats:
    return np.concatenate([summarise(part) for part in posterior.parts()], axis=-1).take(places, axis=-1)
