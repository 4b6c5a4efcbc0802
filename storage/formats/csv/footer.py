"""How a CSV file ends: complete or cut off, with data or with notes and totals."""

import re

from ....bayes_core.messages import Message, Setting
from .dialect import CsvDialect, Row
from .header import FIGURE, Header
from .text import RowError, count_lines

_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum(me)?:?|gesamt:?", re.IGNORECASE)
_ANY_TOTAL = re.compile(r"(grand )?total\b.*|all|overall|", re.IGNORECASE)  # if its figures bear that out
_CLOSING_LINE = re.compile(r"```|\(\d+ rows?( affected)?\)")  # as Markdown and SQL shells leave them
_CHECKED_ROWS = 20
_TAIL_BYTES = (1 << 12, 1 << 16)  # tried in turn, until the tail holds that many rows
_FEWEST_WORDS_IN_A_REMARK = 4
_KEEP_ALL_ROWS = Setting("footer_rows", 0)


def without_footer(chunk: bytes, header: Header, footer_rows: int | None) -> bytes:
    """The file's last chunk, less the stated footer. Where none is stated, rows that look like one are refused."""
    _refuse_open_quote(chunk, header.dialect)
    start, rows = _last_rows(chunk, header.dialect, _CHECKED_ROWS + (footer_rows or 0))
    if not rows:
        return chunk
    lines = chunk[start:].splitlines(keepends=True)
    if footer_rows:
        footer = rows[-footer_rows:]
        return chunk[:start] + b"".join(lines[: footer[0].start])
    try:
        if footer_rows is None:
            _refuse_footer(rows, len(header.names))
        if footer_rows is None and start == 0:
            _refuse_leading_total(rows)
        if rows[-1].end == len(lines) and not chunk.endswith((b"\n", b"\r")):
            _refuse_short_row(rows[-1], len(header.names))
    except RowError as error:
        raise RowError(count_lines(chunk[:start]) + error.line, error.problem) from None
    return chunk


def _last_rows(chunk: bytes, dialect: CsvDialect, needed: int) -> tuple[int, list[Row]]:
    """Where a tail starts that has more than `needed` filled rows, if the chunk has that many, and those rows."""
    start = len(chunk)
    rows = []
    for size in (*_TAIL_BYTES, len(chunk)):
        start = dialect.last_row_end(chunk, max(len(chunk) - size, 0))
        rows = [row for row in dialect.rows(chunk[start:].decode()) if row.extent]
        if start == 0 or len(rows) > needed:
            break
    return start, rows


def _refuse_open_quote(chunk: bytes, dialect: CsvDialect) -> None:
    opened = dialect.open_quote(chunk, len(chunk))
    if opened is not None:
        problem = Message(
            "a quote opens here and never closes. Is the file cut off? If not, see ",
            Setting("no_quotes"),
            ".",
        )
        raise RowError(count_lines(chunk[:opened]), problem)


def _refuse_footer(rows: list[Row], columns: int) -> None:
    if footer := _footer(rows, columns):
        problem = Message(
            "this looks like a note or a total, not data. Leave it out with ",
            Setting("footer_rows", len(footer)),
            ", or keep it with ",
            _KEEP_ALL_ROWS,
            ".",
        )
        raise RowError(footer[0].start, problem)


def _refuse_leading_total(rows: list[Row]) -> None:
    first, *others = rows
    if _is_total(first) and _is_sum_of(first, others):
        problem = Message(
            "this looks like a total, not data. Delete it, or keep it with ", _KEEP_ALL_ROWS, "."
        )
        raise RowError(first.start, problem)


def _refuse_short_row(last: Row, columns: int) -> None:
    """For a row with no line end."""
    if len(last.cells) < columns:
        raise RowError(
            last.start,
            f"the last row has {len(last.cells)} of {columns} cells and no line end, so the file "
            "looks cut off. If it is complete, end it with a line break.",
        )


def _footer(rows: list[Row], columns: int) -> list[Row]:
    """The closing rows that look like notes or totals, unless rows among the data look the same."""
    is_odd = [_is_total(row) or _is_note(row, columns) for row in rows]
    if _is_sum_of(rows[-1], rows[:-1]):
        is_odd[-1] = True
    if not any(is_odd):
        return []
    first = is_odd.index(True)
    return rows[first:] if first > 0 and all(is_odd[first:]) else []


def _is_total(row: Row) -> bool:
    """By its label alone."""
    label, *figures = row.filled
    if not (figures and _TOTAL.fullmatch(label)):
        return False
    return not any(map(str.isalpha, "".join(figures)))


def _is_sum_of(row: Row, others: list[Row]) -> bool:
    """Whether it is labelled like a total, or not at all, and its figures are those of the other rows together."""
    label = " ".join(cell for cell in row.filled if not FIGURE.fullmatch(cell))
    if len(others) < 2 or not _ANY_TOTAL.fullmatch(label):
        return False
    figures = {place: int(cell.strip()) for place, cell in enumerate(row.cells) if cell.strip().isdecimal()}
    if not figures:
        return False
    # With no label, it takes a gap where the label would be, and more than one sum, to rule out chance.
    if not label and (row.cells[0].strip() or len(figures) < 2):
        return False
    return all(_adds_up(figure, place, others) for place, figure in figures.items())


def _adds_up(figure: int, place: int, rows: list[Row]) -> bool:
    """Whether the figure could be the sum of the whole numbers in the column at `place`."""
    cells = [row.cells[place].strip() for row in rows if place < len(row.cells)]
    parts = [int(cell) for cell in cells if cell.isdecimal()]
    total = sum(parts)
    if total <= max(parts, default=0):  # a sum of one part is only a repeat
        return False
    may_have_earlier_rows = len(rows) >= _CHECKED_ROWS
    return figure == total or (may_have_earlier_rows and figure > total)


def _is_note(row: Row, columns: int) -> bool:
    if row.extent != 1:
        return False
    text = row.cells[0].strip()
    if _CLOSING_LINE.fullmatch(text):
        return True
    is_remark = len(text.split()) >= _FEWEST_WORDS_IN_A_REMARK or text.startswith(("#", "*"))
    return is_remark and columns > 2  # of two columns, the second may just be missing
