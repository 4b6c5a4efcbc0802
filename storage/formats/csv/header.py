"""Finding a CSV file's delimiter and header, under any titles."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import islice
from statistics import median_low

from ....bayes_core.cells.numbers import MISSING_MARKS
from ....bayes_core.cells.values import fold
from ....configs.reading import ReadOptions
from .dialect import CsvDialect, Row

DELIMITERS = ",;\t|"
FIGURE = re.compile(r"[-+$€£]?\d[\d.,' ]*%?")
_NO_DELIMITER = "\x1f"  # for a file of one column, whose cells may hold any other
_SEARCHED_ROWS = 60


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
        return bool(row.extent) and (
            len(self.names) < 2 or [cell.strip(" \ufeff") for cell in row.filled] != self.names
        )


def find_header(text: str, wanted: Collection[str], options: ReadOptions) -> Header | None:
    """The header is the first row, under any delimiter, that holds the most wanted names and spans the data."""
    stated = re.match(r'"?sep=(.)"?[\r\n]', text, re.IGNORECASE)
    delimiters = options.delimiter or (stated and stated[1]) or [d for d in DELIMITERS if d in text] or ","
    is_placed = options.header_row is not None or options.column_names
    folded, best = {fold(name) for name in wanted}, None
    for delimiter in delimiters:
        dialect = CsvDialect(delimiter, is_padded=True, has_quotes=not options.no_quotes)
        rows = islice(dialect.rows(text), _SEARCHED_ROWS + (options.header_row or 0))
        rows = [
            r
            for r in rows
            if r.extent and r.end >= (options.header_row or 0) and not (stated and r.start == 0)
        ]
        usual = median_low([row.extent for row in rows[len(rows) // 2 :]] or [0])
        for index, row in enumerate(rows[:1] if is_placed else rows):
            filled, extent = row.filled, row.extent
            matches = len(folded.intersection(map(fold, filled)))
            is_table = (extent > 1 or usual == 1, extent >= usual, 2 * len(filled) >= extent)
            merit = (matches, *is_table, -row.start, extent)
            if best is None or merit > best[0]:
                best = (merit, dialect, rows, index)
            if matches == len(folded) and all(is_table):
                break
    return None if best is None else _header(text, *best[1:], options)


def _header(text: str, dialect: CsvDialect, rows: list[Row], index: int, options: ReadOptions) -> Header:
    row = rows[index]
    is_data = not options.header_row and (options.header_row == 0 or bool(options.column_names))
    data = rows[index if is_data else index + 1 :]
    names = list(options.column_names) or [
        f"column_{n}" if is_data else c for n, c in enumerate(row.cells, 1)
    ]
    used = max([Row(names, 0, 0).extent, *(min(row.extent, len(names)) for row in data)])
    unpadded = replace(dialect, is_padded=False)
    typed = [r.cells[1:] for r in islice(unpadded.rows(text), _SEARCHED_ROWS) if r.start >= row.start] or [[]]
    is_padded = bool(typed[0]) and all(cell.startswith(" ") for cell in typed[0])
    is_padded |= any(cell.startswith(' "') for cells in typed for cell in cells)
    is_one_column = len(row.cells) == len(names) == 1 and options.delimiter is None
    return Header(
        replace(unpadded, delimiter=_NO_DELIMITER)
        if is_one_column
        else replace(dialect, is_padded=is_padded),
        names=[name.strip() or f"unnamed_{place}" for place, name in enumerate(names[:used], 1)],
        width=1 if is_one_column else max(used, median_low([len(row.cells) for row in data] or [0])),
        lines=row.start if is_data else row.end,
        title_lines=index,
        has_units_row=options.header_row is None and not is_data and _starts_with_units(data),
    )


def _starts_with_units(rows: list[Row]) -> bool:
    """Whether the first row has words, and no figure, above two or more columns of figures."""
    if len(rows) < 4:
        return False
    tops = [
        column[0].strip()
        for column in zip(*(row.cells for row in rows[:10]), strict=False)
        if _are_figures(column[1:])
    ]
    words = [top for top in tops if top.lower() not in ("", *MISSING_MARKS)]
    return (
        len(words) > 1
        and not any(map(FIGURE.fullmatch, words))
        and not any(map(FIGURE.fullmatch, rows[0].filled))
    )


def _are_figures(cells: Collection[str]) -> bool:
    return all(FIGURE.fullmatch(cell.strip()) for cell in cells)
