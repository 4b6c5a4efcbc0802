"""Finding a CSV file's delimiter and header, under any titles."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import median_low
from typing import NamedTuple

from ....bayes_core.cells.numbers import MISSING_MARKS
from ....bayes_core.cells.values import fold
from ....configs.reading import ReadOptions
from .dialect import CsvDialect, Row, extent_of

FIGURE = re.compile(r"[-+$€£]?\d[\d.,' ]*%?")
_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"  # for a file of one column, whose cells may hold any other
_SEP_LINE = re.compile(r'"?sep=(.)"?[\r\n]', re.IGNORECASE)  # how a file states its delimiter to Excel
_SEARCHED_ROWS = 60

# A row of units is told from the rows under it: at least three, and at most nine.
_FEWEST_ROWS_FOR_UNITS = 4
_MOST_ROWS_FOR_UNITS = 10


@dataclass(frozen=True)
class Header:
    dialect: CsvDialect
    names: list[str]
    width: int  # cells in a usual row: more than the names where rows end in delimiters
    lines: int  # up to the first data row
    title_lines: int
    has_units_row: bool

    def is_data(self, row: Row) -> bool:
        """Neither empty nor the header again, as where files were joined end to end."""
        if not row.extent:
            return False
        return len(self.names) < 2 or [cell.strip(" \ufeff") for cell in row.filled] != self.names


class _Merit(NamedTuple):
    """How much a row looks like the header. Each field outranks those after it."""

    wanted_names: int
    has_columns: bool  # several, unless the data has one too
    spans_the_data: bool
    is_half_filled: bool
    earliness: int
    extent: int

    @property
    def is_table(self) -> bool:
        return self.has_columns and self.spans_the_data and self.is_half_filled


class _Guess(NamedTuple):
    """That `rows[place]` is the header, under this dialect."""

    merit: _Merit
    dialect: CsvDialect
    rows: list[Row]
    place: int


def find_header(text: str, wanted: Collection[str], options: ReadOptions) -> Header | None:
    """The header is the first row, under any delimiter, that holds the most wanted names and spans the data."""
    best = max(_guesses(text, wanted, options), key=lambda guess: guess.merit, default=None)
    return None if best is None else _header(text, best, options)


def _guesses(text: str, wanted: Collection[str], options: ReadOptions) -> Iterator[_Guess]:
    folded = {fold(name) for name in wanted}
    is_placed = options.header_row is not None or bool(options.column_names)
    header_row = options.header_row or 0
    sep_line = _SEP_LINE.match(text)
    for delimiter in _possible_delimiters(text, sep_line, options):
        dialect = CsvDialect(delimiter, is_padded=True, has_quotes=not options.no_quotes)
        searched = islice(dialect.rows(text), _SEARCHED_ROWS + header_row)
        rows = [row for row in searched if row.extent and row.end >= header_row]
        if sep_line:
            rows = [row for row in rows if row.start > 0]
        later_half = rows[len(rows) // 2 :]  # past any titles
        usual_extent = median_low([row.extent for row in later_half] or [0])
        for place, row in enumerate(rows[:1] if is_placed else rows):
            merit = _merit(row, folded, usual_extent)
            yield _Guess(merit, dialect, rows, place)
            if merit.wanted_names == len(folded) and merit.is_table:
                break  # no later row could do better


def _possible_delimiters(text: str, sep_line: re.Match[str] | None, options: ReadOptions) -> list[str]:
    if options.delimiter:
        return [options.delimiter]
    if sep_line:
        return [sep_line[1]]
    return [delimiter for delimiter in _DELIMITERS if delimiter in text] or [","]


def _merit(row: Row, folded: set[str], usual_extent: int) -> _Merit:
    filled = row.filled
    extent = row.extent
    return _Merit(
        wanted_names=len(folded.intersection(map(fold, filled))),
        has_columns=extent > 1 or usual_extent == 1,
        spans_the_data=extent >= usual_extent,
        is_half_filled=2 * len(filled) >= extent,
        earliness=-row.start,
        extent=extent,
    )


def _header(text: str, guess: _Guess, options: ReadOptions) -> Header:
    row = guess.rows[guess.place]
    # Stated names replace a header only if its row is stated too. Otherwise the file has none.
    is_headless = options.header_row == 0 or (options.header_row is None and bool(options.column_names))
    data = guess.rows[guess.place :] if is_headless else guess.rows[guess.place + 1 :]

    if options.column_names:
        names = list(options.column_names)
    elif is_headless:
        names = [f"column_{number}" for number in range(1, len(row.cells) + 1)]
    else:
        names = row.cells
    columns = max([extent_of(names), *(min(other.extent, len(names)) for other in data)])

    if len(row.cells) == len(names) == 1 and options.delimiter is None:
        dialect = replace(guess.dialect, delimiter=_NO_DELIMITER, is_padded=False)
        width = 1
    else:
        dialect = replace(guess.dialect, is_padded=_is_padded(text, guess.dialect, row))
        width = max(columns, median_low([len(other.cells) for other in data] or [0]))
    return Header(
        dialect,
        names=[name.strip() or f"unnamed_{number}" for number, name in enumerate(names[:columns], 1)],
        width=width,
        lines=row.start if is_headless else row.end,
        title_lines=guess.place,
        has_units_row=options.header_row is None and not is_headless and _starts_with_units(data),
    )


def _is_padded(text: str, dialect: CsvDialect, header: Row) -> bool:
    """Whether a space follows each of the header's delimiters, or comes before a cell's quote in any row."""
    as_typed = islice(replace(dialect, is_padded=False).rows(text), _SEARCHED_ROWS)
    after_delimiters = [row.cells[1:] for row in as_typed if row.start >= header.start]
    of_header = after_delimiters[0] if after_delimiters else []
    if of_header and all(cell.startswith(" ") for cell in of_header):
        return True
    return any(cell.startswith(' "') for cells in after_delimiters for cell in cells)


def _starts_with_units(rows: list[Row]) -> bool:
    """Whether the first row has words, and no figure, above two or more columns of figures."""
    if len(rows) < _FEWEST_ROWS_FOR_UNITS:
        return False
    columns = zip(*(row.cells for row in rows[:_MOST_ROWS_FOR_UNITS]), strict=False)
    above_figures = [column[0].strip() for column in columns if _are_figures(column[1:])]
    words = [cell for cell in above_figures if cell.lower() not in ("", *MISSING_MARKS)]
    return len(words) > 1 and not any(map(FIGURE.fullmatch, rows[0].filled))


def _are_figures(cells: Sequence[str]) -> bool:
    return all(FIGURE.fullmatch(cell.strip()) for cell in cells)
