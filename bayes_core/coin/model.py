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
from ..messages import Choice, Setting, quoted, suggestion
from ..settings.coin import parse_prior, require_level
from .groups import GroupIndex, combine, distinct_counts, folded
from .posterior.updating import Posterior, before_data, log_bayes_factor, posterior_of
from .priors import UNIFORM, Prior, empirical_prior, prior_named
from .tally import CoinLayout, CoinTally, add_up, outcome_notes

BLANK = "(blank)"  # how a group with no value is shown, and asked for

_MOST_SUGGESTED_FROM = 10_000  # groups searched for a near name: more would make an error slow
_FEWEST_DECIMALS = 4  # a hundredth of a percent
_MOST_DECIMALS = 12  # past these, the ends of an interval are rounding error


class Interval(NamedTuple):
    """The ends of each group's interval."""

    lower: Floats
    upper: Floats


class Estimate(NamedTuple):
    """Rates, and the ends of their intervals."""

    rate: Floats
    lower: Floats
    upper: Floats


@dataclass(frozen=True, eq=False)
class Coin:
    """A yes/no rate for each group: its posterior, given one prior and the group's own counts.

    `coin_from_counts` and `coin_from_flips` make one. `len(coin)` is the number of groups. Arrays, and the results
    of methods, have shape (groups,) unless they say otherwise.

    Attributes
    ----------
    layout
        The columns that were counted.
    prior
        The `BetaPrior` or `GridPrior` that all groups share.
    level
        The probability between `lower` and `upper`.
    groups
        An Arrow table of each group's values, sorted as text, with "" for a blank. If the rows were not grouped,
        it is empty and the coin has one group.
    successes, trials
        The counts.
    mean
        The posterior mean, which is also the chance that the next trial succeeds.
    lower, upper
        The equal-tailed credible interval.
    prior_mean, prior_lower, prior_upper
        The prior's mean and interval, which an unseen group gets.
    notes
        What there is to know about how the outcomes were read.

    Examples
    --------
    >>> from tallyflow import coin_from_counts
    >>> coin = coin_from_counts({"A": (2, 10), "B": (8, 10)})
    >>> len(coin), coin.mean
    (2, array([0.25, 0.75]))
    >>> coin.lower.round(2), coin.upper.round(2)
    (array([0.06, 0.48]), array([0.52, 0.94]))
    """

    layout: CoinLayout
    prior: Prior
    level: float
    groups: pa.Table
    successes: Ints
    trials: Ints
    mean: Floats
    lower: Floats
    upper: Floats
    prior_mean: float
    prior_lower: float
    prior_upper: float
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.trials)

    def group(self, index: int) -> dict[str, str]:
        """A group's values, by column.

        Parameters
        ----------
        index
            The group's place in the arrays.

        Examples
        --------
        >>> from tallyflow import coin_from_counts
        >>> coin_from_counts({"A": (2, 10), "B": (8, 10)}).group(1)
        {'group': 'B'}
        """
        return {name: self.groups[name][index].as_py() for name in self.layout.by}

    def label(self, index: int) -> str:
        """A group's values as one name, with commas between them.

        Parameters
        ----------
        index
            The group's place in the arrays.

        Examples
        --------
        >>> from tallyflow import coin_from_counts
        >>> coin_from_counts({"A": (2, 10)}).label(0), coin_from_counts(2, 10).label(0)
        ('A', 'all rows')
        """
        if not self.layout.by:
            return "all rows"
        return ", ".join(value or BLANK for value in self.group(index).values())

    def index_of(self, group: str | Sequence[str] | Mapping[str, str]) -> int:
        """A group's place in the arrays.

        Parameters
        ----------
        group
            Its value in each grouping column: as a sequence, as {column: value}, or as one string with commas
            between them.

        Examples
        --------
        >>> from tallyflow import coin_from_counts
        >>> coin_from_counts({"A": (2, 10), "B": (8, 10)}).index_of("b")
        1
        """
        values = self._values_of(group)
        one_row = [strings([value.replace(BLANK, "")]) for value in values]
        index = int(self._index.places_of(one_row)[0])
        if index == len(self):
            wanted = ", ".join(values)
            known = map(self.label, range(min(len(self), _MOST_SUGGESTED_FROM)))
            raise TallyflowError(f"There is no group {wanted!r}. {suggestion(wanted, known)}")
        return index

    def groups_of(self, block: Block) -> Ints:
        """The index of each row's group, or `len(self)` for an unseen one. Its shape is (rows,).

        Parameters
        ----------
        block
            Rows that have the grouping columns.

        Examples
        --------
        >>> import pyarrow as pa
        >>> from tallyflow import coin_from_counts
        >>> from tallyflow.bayes_core.cells.block import Block
        >>> coin = coin_from_counts({"A": (2, 10), "B": (8, 10)})
        >>> coin.groups_of(Block(pa.record_batch({"group": ["B", "A", "C"]})))
        array([1, 0, 2])
        """
        if not self.layout.by:
            return np.zeros(len(block.cells), np.intp)
        return self._index.places_of([block.cells[name] for name in self.layout.by])

    def estimates_at(self, indices: Ints) -> Estimate:
        """The mean and interval at each index. An unseen group gets the prior's.

        Parameters
        ----------
        indices
            An array of groups, as `groups_of` gives it.

        Examples
        --------
        >>> import numpy as np
        >>> from tallyflow import coin_from_counts
        >>> coin_from_counts({"A": (2, 10), "B": (8, 10)}).estimates_at(np.array([1, 0, 2])).rate
        array([0.75, 0.25, 0.5 ])
        """
        is_seen = indices < len(self)
        return Estimate(
            np.where(is_seen, self.mean.take(indices, mode="clip"), self.prior_mean),
            np.where(is_seen, self.lower.take(indices, mode="clip"), self.prior_lower),
            np.where(is_seen, self.upper.take(indices, mode="clip"), self.prior_upper),
        )

    def decimals(self, groups: Sequence[int] | Ints) -> int:
        """How many decimals tell the ends of the narrowest interval apart, from 4 to 12.

        Parameters
        ----------
        groups
            The indices of the groups to be shown.

        Examples
        --------
        >>> from tallyflow import coin_from_counts
        >>> coin = coin_from_counts([5, 5], [10, 10**6])
        >>> coin.decimals([0]), coin.decimals([0, 1])
        (4, 7)
        """
        narrowest = max((self.upper - self.lower)[groups].min(), 10.0**-_MOST_DECIMALS)
        first_digit = np.ceil(-np.log10(narrowest))
        return int(np.clip(first_digit + 1, _FEWEST_DECIMALS, _MOST_DECIMALS))

    def mode(self) -> Floats:
        """The most probable rate. A J or U shape has it at its heavier end, and the flat Beta(1, 1) at 1/2.

        Examples
        --------
        >>> from tallyflow import coin_from_counts
        >>> coin_from_counts([0, 8], 10).mode()
        array([0. , 0.8])
        """
        return self._for_each_group(lambda batch: batch.mode())

    def sd(self) -> Floats:
        """The posterior's standard deviation.

        Examples
        --------
        >>> from tallyflow import coin_from_counts
        >>> coin_from_counts([8, 800], [10, 1000]).sd().round(3)
        array([0.12 , 0.013])
        """
        return self._for_each_group(lambda batch: batch.sd())

    def interval(self, level: float | None = None) -> Interval:
        """The credible interval that leaves equal chances below and above.

        Parameters
        ----------
        level
            The probability inside it, if not the coin's own.

        Examples
        --------
        >>> from tallyflow import coin_from_counts
        >>> lower, upper = coin_from_counts(8, 10).interval(0.9)
        >>> lower.round(2), upper.round(2)
        (array([0.53]), array([0.92]))
        """
        level = self._level_or_own(level)
        if level == self.level:
            return Interval(self.lower, self.upper)
        _, lower, upper = self._for_each_group(lambda batch: _mean_and_interval(batch, level))
        return Interval(lower, upper)

    def highest_density_interval(self, level: float | None = None) -> Interval:
        """The shortest single credible interval. For a J or U shape it reaches 0 or 1.

        Parameters
        ----------
        level
            The probability inside it, if not the coin's own.

        Examples
        --------
        >>> from tallyflow import coin_from_counts
        >>> lower, upper = coin_from_counts(0, 10).highest_density_interval()
        >>> lower, upper.round(2)
        (array([0.]), array([0.24]))
        """
        level = self._level_or_own(level)
        lower, upper = self._for_each_group(lambda batch: np.array(batch.shortest_interval(level)))
        return Interval(lower, upper)

    def p_above(self, rate: float) -> Floats:
        """The probability that the true rate is above a given one.

        Parameters
        ----------
        rate
            From 0 to 1.

        Examples
        --------
        >>> from tallyflow import coin_from_counts
        >>> coin_from_counts(8, 10).p_above(0.5).round(3)
        array([0.967])
        """
        require_rate(rate)
        return self._for_each_group(lambda batch: batch.p_above(rate))

    def log_bayes_factor(self, rate: float = 0.5) -> Floats:
        """The natural log of the Bayes factor. Above 0, the data favour the prior over one exact rate.

        Parameters
        ----------
        rate
            The exact rate, above 0 and below 1. The default asks whether a coin is fair.

        Examples
        --------
        >>> from tallyflow import coin_from_counts
        >>> coin_from_counts([50, 80], 100).log_bayes_factor().round(1)
        array([-2.1, 17. ])
        """
        if not 0 < rate < 1:
            raise TallyflowError(f"The rate to test must be above 0 and below 1, not {rate:g}.")
        return self._for_each_group(lambda batch: log_bayes_factor(self.prior, batch, rate))

    def maximum_likelihood(self, level: float | None = None) -> Estimate:
        """successes / trials with its Wilson score interval, which use no prior. No trials give NaN, from 0 to 1.

        Parameters
        ----------
        level
            The confidence level, if not the coin's own.

        References
        ----------
        E. B. Wilson, Probable inference, the law of succession, and statistical inference, Journal of the
        American Statistical Association 22(158), 1927.

        Examples
        --------
        >>> from tallyflow import coin_from_counts
        >>> rate, lower, upper = coin_from_counts(8, 10).maximum_likelihood()
        >>> rate, lower.round(2), upper.round(2)
        (array([0.8]), array([0.49]), array([0.94]))
        """
        z = -ndtri((1 - self._level_or_own(level)) / 2)
        successes = self.successes.astype(np.float64)
        trials = self.trials.astype(np.float64)
        rate = np.divide(successes, trials, out=np.full(len(self), np.nan), where=trials > 0)
        centre = (successes + z**2 / 2) / (trials + z**2)
        margin = z * np.sqrt(np.nan_to_num(rate) * (trials - successes) + z**2 / 4) / (trials + z**2)
        lower = np.where(successes == 0, 0, centre - margin)  # exactly, whatever the rounding
        upper = np.where(successes == trials, 1, centre + margin)
        return Estimate(rate, lower, upper)

    def density(self, rates: Floats, groups: Ints | slice = slice(None)) -> Floats:
        """The posterior density, of shape (groups, rates). It is infinite at an end where a Beta's a or b is below 1.

        Parameters
        ----------
        rates
            Where to evaluate it.
        groups
            The indices of the groups, if not all.

        Examples
        --------
        >>> from tallyflow import coin_from_counts
        >>> coin_from_counts(1, 1).density([0, 0.5, 1]).round(2)
        array([[0., 1., 2.]])
        """
        posterior = posterior_of(self.prior, self.successes[groups], self.trials[groups])
        return np.exp(posterior.log_density(np.asarray(rates, np.float64)))

    @cached_property
    def posteriors(self) -> tuple[Posterior, Ints]:
        """One posterior for each distinct (successes, trials), and each group's place among them.

        Examples
        --------
        >>> from tallyflow import coin_from_counts
        >>> distinct, places = coin_from_counts([8, 2, 8], 10).posteriors
        >>> distinct.mean(), places
        (array([0.25, 0.75]), array([1, 0, 1]))
        """
        successes, trials, places = distinct_counts(self.successes, self.trials)
        return posterior_of(self.prior, successes, trials), places

    @cached_property
    def _index(self) -> GroupIndex:
        columns = [self.groups[name].combine_chunks() for name in self.layout.by]
        return GroupIndex(columns, self.layout.case_sensitive)

    def _values_of(self, group: str | Sequence[str] | Mapping[str, str]) -> list[str]:
        """One for each grouping column."""
        by = self.layout.by
        if not by:
            raise TallyflowError("This coin has no groups: its rows were not grouped by any column.")
        if isinstance(group, str):
            values = group.split(",") if len(by) > 1 else [group]
        elif isinstance(group, Mapping):
            values = [group.get(name) for name in by]
        else:
            values = list(group)
        if len(values) != len(by) or None in values:
            raise TallyflowError(
                f"A group of this coin is named by one value for each of {quoted(by)}, as in {self.label(0)!r}."
            )
        return [str(value) for value in values]

    def _level_or_own(self, level: float | None) -> float:
        return self.level if level is None else require_level(level)

    def _for_each_group(self, summarise: Callable[[Posterior], Floats]) -> Floats:
        posterior, places = self.posteriors
        return _in_batches(summarise, posterior).take(places, axis=-1)


def fit_coin(tally: CoinTally, layout: CoinLayout, prior: Prior | str = UNIFORM, level: float = 0.95) -> Coin:
    """Fold a tally's spellings into groups, and update the prior with each group's counts.

    Parameters
    ----------
    tally
        The sum of all the rows to learn from.
    layout
        The layout that they were counted under.
    prior
        A `BetaPrior` or a `GridPrior`, or "uniform", "jeffreys", "beta:A,B" or "empirical".
    level
        The probability inside each interval.

    Returns
    -------
    Coin

    Examples
    --------
    >>> import pyarrow as pa
    >>> from tallyflow.bayes_core.cells.block import Block
    >>> from tallyflow.bayes_core.coin import CoinLayout, count_flips, fit_coin
    >>> layout = CoinLayout(by=("shop",), outcome="sold")
    >>> rows = pa.record_batch({"shop": ["Oslo", "OSLO", "Rome"], "sold": ["yes", "yes", "no"]})
    >>> fit_coin(count_flips(Block(rows), layout), layout).mean.round(2)
    array([0.75, 0.33])
    """
    require_level(level)
    chosen = _chosen_prior(prior)
    if tally.rows == 0:
        column = layout.outcome or layout.trials
        raise TallyflowError(f"No row has a value in column {column!r}, so there is nothing to learn.")
    groups, successes, trials = _group_totals(tally, layout)
    prior = _prior_fitted_to(successes, trials) if chosen == "empirical" else chosen

    distinct_successes, distinct_trials, places = distinct_counts(successes, trials)
    posterior = posterior_of(prior, distinct_successes, distinct_trials)
    summaries = _in_batches(lambda batch: _mean_and_interval(batch, level), posterior)
    mean, lower, upper = summaries.take(places, axis=-1)
    prior_mean, prior_lower, prior_upper = _mean_and_interval(before_data(prior), level)[:, 0].tolist()
    return Coin(
        layout=layout,
        prior=prior,
        level=level,
        groups=groups,
        successes=successes,
        trials=trials,
        mean=mean,
        lower=lower,
        upper=upper,
        prior_mean=prior_mean,
        prior_lower=prior_lower,
        prior_upper=prior_upper,
        notes=tuple(str(note) for note in outcome_notes(tally, layout)),
    )


def require_rate(rate: float) -> None:
    if not 0 <= rate <= 1:
        raise TallyflowError(f"A rate is a number from 0 to 1, not {rate:g}.")


def _chosen_prior(prior: Prior | str) -> Prior | Literal["empirical"]:
    if isinstance(prior, Prior):
        return prior
    if not isinstance(prior, str):
        raise TallyflowError(
            f"A prior is a BetaPrior, a GridPrior or a string such as 'beta:2,3', not {prior!r}."
        )
    try:
        stated = parse_prior(prior)
    except TallyflowError as error:
        raise TallyflowError(Setting("prior"), ": ", error.message) from None
    return prior_named(stated)


def _prior_fitted_to(successes: Ints, trials: Ints) -> Prior:
    try:
        return empirical_prior(successes, trials)
    except TallyflowError as error:
        raise TallyflowError(
            error.message, " Use ", Choice("prior", "uniform"), ", jeffreys or beta:A,B."
        ) from None


def _group_totals(tally: CoinTally, layout: CoinLayout) -> tuple[pa.Table, Ints, Ints]:
    """The sorted groups, with their successes and trials. Spellings of one value fall in one group."""
    successes = tally.settled_successes(layout)
    columns = [folded(spellings, tally.trials, layout.case_sensitive) for spellings in tally.spellings]
    values, places, size = combine(columns, len(tally.trials))
    groups = pa.table(dict(zip(layout.by, values, strict=True)))
    return groups, add_up(places, size, successes), add_up(places, size, tally.trials)


def _mean_and_interval(posterior: Posterior, level: float) -> Floats:
    """(3, posteriors): means, and the lower and upper ends of equal-tailed intervals."""
    mean = posterior.mean()
    lower = posterior.quantile((1 - level) / 2)
    upper = posterior.quantile((1 + level) / 2)
    return np.array([mean, lower, upper])


def _in_batches(summarise: Callable[[Posterior], Floats], posterior: Posterior) -> Floats:
    """`summarise(posterior)`, whose last axis is the posteriors, in bounded memory."""
    return np.concatenate([summarise(batch) for batch in posterior.batches()], axis=-1)
