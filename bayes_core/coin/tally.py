"""A coin's tally: the successes and trials of each group. Tallies add up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..cells.block import Block, KeptRows
from ..cells.numbers import read_numbers, require_counts
from ..cells.values import Coded, coded, key_of, keys_of
from ..errors import CellError, TallyflowError, TooManyValuesError
from ..kernels.arrays import Ints, Mask, mask, pc, strings
from ..limits import MAX_COUNT, MAX_GROUPS
from ..messages import Note, Setting, quoted
from ..settings.coin import CoinSettings, require_outcomes_or_counts
from ..settings.roles import require_one_role_each
from . import outcomes
from .groups import combine


@dataclass(frozen=True, eq=False)
class CoinLayout:
    """All that decides what a file's tally holds: a column of outcomes, or two columns of counts.

    Parameters
    ----------
    by
        The columns whose combinations of values are the groups.
    outcome
        A yes/no column, with one trial a row.
    success
        The outcome that counts as yes, unless it is 1, true, yes or heads.
    successes, trials
        Two columns of counts, in place of `outcome`.
    case_sensitive
        Keep values apart that differ only in letter case.

    Examples
    --------
    >>> CoinLayout(by=("shop",), successes="sales", trials="visits").read
    ['shop', 'sales', 'visits']
    """

    by: tuple[str, ...] = ()
    outcome: str | None = None
    success: str | None = None
    successes: str | None = None
    trials: str | None = None
    case_sensitive: bool = False

    def __post_init__(self) -> None:
        require_outcomes_or_counts(self.outcome, self.success, self.successes, self.trials)
        require_one_role_each(self.read)

    @staticmethod
    def of(settings: CoinSettings, spelled: Callable[[str], str] = lambda name: name) -> "CoinLayout":
        """The layout that `settings` state, with each grouping column once.

        Parameters
        ----------
        settings
            A coin's settings.
        spelled
            Maps a column's name to a file's spelling of it.

        Examples
        --------
        >>> CoinLayout.of(CoinSettings(outcome="sold", by=["shop", "SHOP"]), str.title).read
        ['Shop', 'Sold']
        """

        def column(name: str | None) -> str | None:
            return None if name is None else spelled(name)

        return CoinLayout(
            by=tuple(dict.fromkeys(map(spelled, settings.by))),
            outcome=column(settings.outcome),
            success=settings.success,
            successes=column(settings.successes),
            trials=column(settings.trials),
            case_sensitive=settings.case_sensitive,
        )

    @property
    def required(self) -> list[str]:
        """The columns that every file must have."""
        return [name for name in (*self.by, self.outcome, self.successes, self.trials) if name is not None]

    @property
    def read(self) -> list[str]:
        """The columns that are read. A coin has no optional ones."""
        return self.required


@dataclass(frozen=True, eq=False)
class CoinTally:
    """Counts of some rows: an entry for each combination of spellings, in no set order.

    `count_flips` makes one, and `fit_coin` folds its entries into groups. Arrays have shape (entries,).

    Attributes
    ----------
    spellings
        An array for each grouping column, where "" is a blank cell.
    successes, trials
        The counts.
    undecided
        Outcomes written `t`: true or tails, as the other outcomes will tell. They are among the trials.
    outcomes
        The values found in the outcome column, from key to a spelling.
    rows
        How many rows were counted.
    skipped
        How many were not, for want of an outcome.

    Examples
    --------
    >>> layout = CoinLayout(outcome="flip")
    >>> tally = count_flips(Block(pa.record_batch({"flip": ["h", "t", "t", None]})), layout)
    >>> tally.successes, tally.undecided, tally.trials, tally.skipped
    (array([1]), array([2]), array([3]), 1)
    >>> CoinTally.sum([tally, tally], layout).trials
    array([6])
    """

    spellings: tuple[pa.Array, ...]
    successes: Ints
    undecided: Ints
    trials: Ints
    outcomes: dict[str, str]
    rows: int
    skipped: int

    @property
    def size(self) -> int:
        """Roughly how many numbers it holds."""
        arrays = (*self.spellings, self.successes, self.undecided, self.trials)
        return sum(len(array) for array in arrays)

    @staticmethod
    def sum(parts: Sequence["CoinTally"], layout: CoinLayout) -> "CoinTally":
        """The tally of all the rows of `parts`, which share `layout`."""
        if len(parts) == 1:
            return parts[0]
        columns = [
            coded(pa.concat_arrays([strings([]), *(part.spellings[place] for part in parts)]))
            for place in range(len(layout.by))
        ]
        no_counts = np.empty(0, np.int64)  # there may be no parts
        spellings, successes, undecided, trials = _totals(
            columns,
            np.concatenate([no_counts, *(part.successes for part in parts)]),
            np.concatenate([no_counts, *(part.undecided for part in parts)]),
            np.concatenate([no_counts, *(part.trials for part in parts)]),
        )
        if len(trials) > MAX_GROUPS:
            raise TooManyValuesError(
                Setting("by"),
                f" {quoted(layout.by)} makes more than {MAX_GROUPS:,} groups, the limit. "
                "Group by fewer or coarser columns.",
            )
        found = outcomes.found_in_all(part.outcomes for part in parts)
        rows = sum(part.rows for part in parts)
        skipped = sum(part.skipped for part in parts)
        return CoinTally(spellings, successes, undecided, trials, found, rows, skipped)

    def check_file(self, layout: CoinLayout) -> None:
        """Raise what no other file could put right under `layout`, so that the caller can name the file."""
        if layout.outcome is not None and layout.success is None:
            outcomes.require_yes_or_no(self.outcomes, layout.outcome)

    def settled_successes(self, layout: CoinLayout) -> Ints:
        """Each entry's successes under `layout`, once this is the sum of all files. Unclear ones are refused."""
        if layout.outcome is None:
            return self.successes
        if layout.success is None:
            outcomes.require_yes_or_no(self.outcomes, layout.outcome)
            if outcomes.t_means_true(self.outcomes, layout.outcome):
                return self.successes + self.undecided
            return self.successes
        if not self.successes.any():
            outcomes.require_only_opposite(self.outcomes, layout.outcome, layout.success)
        success_key = key_of(layout.success, layout.case_sensitive)
        outcomes.require_no_marked_gaps(self.outcomes, layout.outcome, success_key)
        return self.successes


def outcome_notes(tally: CoinTally, layout: CoinLayout) -> list[Note]:
    """What the user should be told about how the outcomes were read. `tally` is the sum of all files."""
    if layout.outcome is None or layout.success is None:
        return []
    success_key = key_of(layout.success, layout.case_sensitive)
    return outcomes.notes_on_failures(tally.outcomes, layout.outcome, success_key)


def count_flips(block: Block, layout: CoinLayout) -> CoinTally:
    """Count some rows.

    Parameters
    ----------
    block
        Rows that have the layout's columns.
    layout
        Which columns hold the groups, and the outcomes or counts.

    Returns
    -------
    CoinTally

    Examples
    --------
    >>> rows = pa.record_batch({"shop": ["Oslo", "Rome", "Oslo"], "sold": ["yes", "no", "yes"]})
    >>> tally = count_flips(Block(rows), CoinLayout(by=("shop",), outcome="sold"))
    >>> tally.spellings[0].to_pylist(), tally.successes, tally.trials
    (['Oslo', 'Rome'], array([2, 0]), array([2, 1]))
    """
    tally, _ = count_flipped_rows(block, layout)
    return tally


def count_flipped_rows(block: Block, layout: CoinLayout) -> tuple[CoinTally, KeptRows]:
    """The same, and what a sketch of the rows can reuse."""
    if layout.outcome is None:
        successes, trials, is_counted = _read_counts(block, str(layout.successes), str(layout.trials))
        undecided = np.zeros_like(trials)
        found = {}
    else:
        successes, undecided, is_counted, found = _read_outcomes(block.cells[layout.outcome], layout)
        trials = is_counted  # a row with an outcome is one trial
    rows = int(np.count_nonzero(is_counted))
    skipped = len(is_counted) - rows
    kept = is_counted if skipped else slice(None)  # a slice copies nothing
    columns = [coded(block.cells[name]) for name in layout.by]
    columns = [Coded(column.spellings, column.codes[kept]) for column in columns]
    totals = _totals(columns, successes[kept], undecided[kept], trials[kept])
    parsed = dict(zip(layout.by, columns, strict=True))
    return CoinTally(*totals, found, rows, skipped), KeptRows(np.flatnonzero(is_counted), parsed)


def add_up(places: Ints, size: int, counts: Ints | Mask) -> Ints:
    """The total of `counts` in each of `size` groups."""
    totals = np.bincount(places, counts, size)
    if totals.max(initial=0) > MAX_COUNT:
        raise TallyflowError("A group has more than 10^15 trials, the limit. Check the columns of counts.")
    return totals.astype(np.int64)


def _totals(
    columns: Sequence[Coded], successes: Ints | Mask, undecided: Ints | Mask, trials: Ints | Mask
) -> tuple[tuple[pa.Array, ...], Ints, Ints, Ints]:
    """Each combination of spellings that occurs, with the totals of its three counts."""
    spellings, places, size = combine(columns, len(trials))
    total_undecided = add_up(places, size, undecided) if undecided.any() else np.zeros(size, np.int64)
    return spellings, add_up(places, size, successes), total_undecided, add_up(places, size, trials)


def _read_outcomes(cells: pa.Array, layout: CoinLayout) -> tuple[Mask, Mask, Mask, dict[str, str]]:
    """Which rows are successes, which say `t` and which are filled; and the values found."""
    column = coded(cells)
    if layout.success is None:
        keys = keys_of(column.spellings)
        success_keys = outcomes.SUCCESSES
        undecided_keys = [outcomes.TRUE_OR_TAILS]
    else:
        keys = keys_of(column.spellings, layout.case_sensitive)
        success_keys = [key_of(layout.success, layout.case_sensitive)]
        undecided_keys = []

    def rows_with(wanted: Sequence[str]) -> Mask:
        return mask(pc.is_in(keys, strings(wanted)))[column.codes]

    occurs = np.bincount(column.codes, minlength=len(keys)) > 0  # a Parquet dictionary may hold more
    found = outcomes.found_among(keys.filter(occurs), column.spellings.filter(occurs))
    return rows_with(success_keys), rows_with(undecided_keys), ~rows_with([""]), found


def _read_counts(block: Block, successes_name: str, trials_name: str) -> tuple[Ints, Ints, Mask]:
    """Each row's successes and trials, and whether it has any. The first bad row is refused."""
    columns = [read_numbers(block.cells[name]) for name in (successes_name, trials_name)]
    is_counted = np.zeros(len(block.cells), bool)
    for column in columns:
        is_counted |= ~np.isnan(column.values)
        if column.words is not None:
            is_counted |= column.words
    successes, trials = (np.where(is_counted, column.values, 0) for column in columns)
    is_whole = (successes == np.rint(successes)) & (trials == np.rint(trials))
    is_possible = (successes >= 0) & (successes <= trials) & (trials <= MAX_COUNT)
    is_bad = ~(is_whole & is_possible)
    if is_bad.any():
        row = int(is_bad.argmax())
        for name in (successes_name, trials_name):  # a cell that is no count at all has an error of its own
            require_counts(block.cells[name].slice(row, 1), name, block.first_row + row)
        raise CellError(
            successes_name,
            block.first_row + row,
            f"{successes[row]:,.0f} successes in {trials[row]:,.0f} trials is impossible. ",
            Setting("trials"),
            f" {trials_name!r} must count successes and failures together.",
        )
    return successes.astype(np.int64), trials.astype(np.int64), is_counted
