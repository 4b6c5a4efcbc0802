"""A coin's tally: the successes and trials of each group. Tallies add up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..cells.block import Block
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
    """All that decides what a file's tally holds: a column of outcomes, or two columns of counts."""

    by: tuple[str, ...] = ()
    outcome: str | None = None
    success: str | None = None  # the outcome that counts, where it is not one of the usual words
    successes: str | None = None
    trials: str | None = None
    case_sensitive: bool = False

    def __post_init__(self) -> None:
        require_outcomes_or_counts(self.outcome, self.success, self.successes, self.trials)
        require_one_role_each(self.read)

    @staticmethod
    def of(settings: CoinSettings, spelled: Callable[[str], str] = lambda name: name) -> "CoinLayout":
        """The layout that `settings` state. `spelled` maps a column's name to a file's spelling of it."""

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
        return [name for name in (*self.by, self.outcome, self.successes, self.trials) if name is not None]

    @property
    def read(self) -> list[str]:
        return self.required


@dataclass(frozen=True, eq=False)
class CoinTally:
    """One entry for each combination of spellings, in no set order. Fitting folds them into groups."""

    spellings: tuple[pa.Array, ...]  # of each `by` column, where "" is a blank cell
    successes: Ints
    undecided: Ints  # outcomes written `t`: true or tails, as the other outcomes will tell
    trials: Ints
    outcomes: dict[str, str]  # the values found, from key to a spelling
    rows: int  # counted
    skipped: int  # for want of an outcome

    @property
    def size(self) -> int:
        """Roughly how many numbers it holds."""
        return len(self.trials) * (len(self.spellings) + 3)

    @staticmethod
    def sum(parts: Sequence["CoinTally"], layout: CoinLayout) -> "CoinTally":
        """The tally of all the parts' rows. They share `layout`."""
        if len(parts) == 1:
            return parts[0]
        nothing = np.empty(0, np.int64)
        spellings, successes, undecided, trials = _totals(
            [
                coded(pa.concat_arrays([strings([]), *(part.spellings[place] for part in parts)]))
                for place in range(len(layout.by))
            ],
            np.concatenate([nothing, *(part.successes for part in parts)]),
            np.concatenate([nothing, *(part.undecided for part in parts)]),
            np.concatenate([nothing, *(part.trials for part in parts)]),
        )
        if len(trials) > MAX_GROUPS:
            raise TooManyValuesError(
                Setting("by"),
                f" {quoted(layout.by)} makes more than {MAX_GROUPS:,} groups, the limit. "
                "Group by fewer or coarser columns.",
            )
        found = outcomes.found_in_all(part.outcomes for part in parts)
        rows, skipped = sum(part.rows for part in parts), sum(part.skipped for part in parts)
        return CoinTally(spellings, successes, undecided, trials, found, rows, skipped)

    def check_file(self, layout: CoinLayout) -> None:
        """Raise what no other file could put right, so that the caller can name the file at fault."""
        if layout.outcome is not None and layout.success is None:
            outcomes.require_yes_or_no(self.outcomes, layout.outcome)

    def settled_successes(self, layout: CoinLayout) -> Ints:
        """Each entry's successes, given that this is the sum of all files. Unclear outcomes are refused."""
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
    if layout.outcome is None:
        successes, trials, is_counted = _read_counts(block, str(layout.successes), str(layout.trials))
        undecided, found = np.zeros_like(trials), {}
    else:
        successes, undecided, is_counted, found = _read_outcomes(block.cells[layout.outcome], layout)
        trials = is_counted
    rows = int(np.count_nonzero(is_counted))
    kept = slice(None) if rows == len(is_counted) else is_counted
    columns = [coded(block.cells[name]) for name in layout.by]
    columns = [Coded(column.spellings, column.codes[kept]) for column in columns]
    totals = _totals(columns, successes[kept], undecided[kept], trials[kept])
    return CoinTally(*totals, found, rows, len(is_counted) - rows)


def add_up(places: Ints, size: int, counts: Ints | Mask) -> Ints:
    """The total of `counts` in each of `size` groups."""
    totals = np.bincount(places, counts, size)
    if totals.max(initial=0) > MAX_COUNT:
        raise TallyflowError("A group has more than 10^15 trials, the limit. Check the columns of counts.")
    return totals.astype(np.int64)


def _totals(
    columns: Sequence[Coded], successes: Ints | Mask, undecided: Ints | Mask, trials: Ints | Mask
) -> tuple[tuple[pa.Array, ...], Ints, Ints, Ints]:
    spellings, places, size = combine(columns, len(trials))
    total_undecided = add_up(places, size, undecided) if undecided.any() else np.zeros(size, np.int64)
    return spellings, add_up(places, size, successes), total_undecided, add_up(places, size, trials)


def _read_outcomes(cells: pa.Array, layout: CoinLayout) -> tuple[Mask, Mask, Mask, dict[str, str]]:
    """Which rows are successes, which say `t` and which are filled; and the values found."""
    column = coded(cells)
    if layout.success is None:
        keys, winning, undecided = keys_of(column.spellings), outcomes.SUCCESSES, [outcomes.TRUE_OR_TAILS]
    else:
        keys = keys_of(column.spellings, layout.case_sensitive)
        winning, undecided = [key_of(layout.success, layout.case_sensitive)], []

    def rows_with(wanted: Sequence[str]) -> Mask:
        return mask(pc.is_in(keys, strings(wanted)))[column.codes]

    occurs = np.bincount(column.codes, minlength=len(keys)) > 0  # a Parquet dictionary may hold more
    found = outcomes.found_among(keys.filter(occurs), column.spellings.filter(occurs))
    return rows_with(winning), rows_with(undecided), ~rows_with([""]), found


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
    is_bad = ~(is_whole & (successes >= 0) & (successes <= trials) & (trials <= MAX_COUNT))
    if is_bad.any():
        row = int(is_bad.argmax())
        for name in (successes_name, trials_name):
            require_counts(block.cells[name].slice(row, 1), name, block.first_row + row)
        raise CellError(
            successes_name,
            block.first_row + row,
            f"{successes[row]:,.0f} successes in {trials[row]:,.0f} trials is impossible. ",
            Setting("trials"),
            f" {trials_name!r} must count successes and failures together.",
        )
    return successes.astype(np.int64), trials.astype(np.int64), is_counted
