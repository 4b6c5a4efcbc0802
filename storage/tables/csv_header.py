"""Finding a CSV file's delimiter and header, under any titles."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from statistics import median_low
from typing import NamedTuple

from ...bayes_core.values import fold
from ...configs.reading import ReadOptions

DELIMITERS = ",;\t|"
_SEARCHED_ROWS = 60


class Row(NamedTuple):
    cells: list[str]
    start: int  # lines before it
    end: int  # lines up to and with it

    @property
    def extent(self) -> int:
        """How many cells there are, up to the last that is filled."""
        return next((i for i in range(len(self.cells), 0, -1) if self.cells[i - 1].strip()), 0)

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]


@dataclass(frozen=True)
class Header:
    delimiter: str
    names: list[str]
    width: int  # cells in a usual row: more than the names where rows end in delimiters
    lines: int  # up to the first data row
    title_lines: int
    is_padded: bool  # a space follows each delimiter


def read_rows(text: str, delimiter: str, is_padded: bool = False) -> Iterator[Row]:
    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=is_padded)
    start = 0
    for cells in reader:
        yield Row(cells, start, reader.line_num)
        start = reader.line_num


def find_header(text: str, wanted: Collection[str], options: ReadOptions) -> Header | None:
    """The header is the first row, under any delimiter, that holds the most wanted names and spans the data."""
    stated = re.match(r'"?sep=(.)"?[\r\n]', text, re.IGNORECASE)
    folded = {fold(name) for name in wanted}
    best = None
    for delimiter in (
        options.delimiter or (stated and stated[1]) or [d for d in DELIMITERS if d in text] or ","
    ):
        rows = islice(read_rows(text, delimiter, True), _SEARCHED_ROWS + (options.header_row or 0))
        rows = [row for row in rows if row.extent and not (stated and row.start == 0)]
        if options.header_row:
            rows = [row for row in rows if row.end >= options.header_row]
        usual = median_low([row.extent for row in rows[len(rows) // 2 :]] or [0])
        for index, row in enumerate(
            rows[:1] if options.header_row is not None or options.column_names else rows
        ):
            filled, extent = row.filled, row.extent
            matches = len(folded.intersection(map(fold, filled)))
            merit = (matches, extent > 1, extent >= usual, 2 * len(filled) >= extent, -row.start, extent)
            if best is None or merit > best[0]:
                best = (merit, delimiter, rows, index)
            if merit[:4] == (len(folded), True, True, True):
                break
    return None if best is None else _header(text, *best[1:], options)


def _header(text: str, delimiter: str, rows: list[Row], index: int, options: ReadOptions) -> Header:
    row = rows[index]
    is_data = not options.header_row and (options.header_row == 0 or bool(options.column_names))
    data = rows[index if is_data else index + 1 :]
    names = list(options.column_names) or ([""] * len(row.cells) if is_data else row.cells)
    named = Row(names, 0, 0).extent
    used = max([named, *(min(row.extent, len(names)) for row in data)])
    unstripped = [r.cells for r in islice(read_rows(text, delimiter), _SEARCHED_ROWS) if r.start >= row.start]
    return Header(
        delimiter=delimiter,
        names=[name.strip() or f"column_{place}" for place, name in enumerate(names[:used], 1)],
        width=max(used, median_low([len(row.cells) for row in data] or [0])),
        lines=row.start if is_data else row.end,
        title_lines=index,
        is_padded=any(_is_padded(cells) for cells in unstripped[:1]) or _has_padded_quote(unstripped),
    )


def _is_padded(cells: list[str]) -> bool:
    return len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])


def _has_padded_quote(rows: list[list[str]]) -> bool:
    return any(cell.startswith(' "') for cells in rows for cell in cells[1:])
