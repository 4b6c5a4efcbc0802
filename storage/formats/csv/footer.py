"""How a CSV file ends: complete or cut off, with data or with notes and totals."""

import re

from .dialect import Row
from .header import FIGURE, Header
from .text import RowError, count_lines

_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum(me)?:?|gesamt:?", re.IGNORECASE)
_ANY_TOTAL = re.compile(r"(grand )?total\b.*|all|overall|", re.IGNORECASE)  # if its figures bear that out
_CLOSING_LINE = re.compile(r"```|\(\d+ rows?( affected)?\)")
_CHECKED_ROWS = 20


def without_footer(chunk: bytes, header: Header, footer_rows: int | None) -> bytes:
    """The file's last chunk, less the stated footer. Where none is stated, rows that look like one are refused."""
    if (opened := header.dialect.open_quote(chunk, len(chunk))) is not None:
        raise RowError(
            count_lines(chunk[:opened]),
            "a quote opens here and never closes. Is the file cut off? If not, see --no-quotes.",
        )
    start, rows = len(chunk), []
    for size in (1 << 12, 1 << 16, len(chunk)):
        start = header.dialect.last_row_end(chunk, max(len(chunk) - size, 0))
        tail = chunk[start:].decode()
        rows = [row for row in header.dialect.rows(tail) if row.extent]
        if start == 0 or len(rows) > _CHECKED_ROWS + (footer_rows or 0):
            break
    if not rows:
        return chunk
    lines = chunk[start:].splitlines(keepends=True)
    if footer_rows:
        return chunk[:start] + b"".join(lines[: rows[-min(footer_rows, len(rows))].start])

    def fault(row: Row, problem: str) -> RowError:
        return RowError(count_lines(chunk[:start]) + row.start, problem)

    if footer_rows is None and (footer := _footer(rows, len(header.names))):
        raise fault(
            footer[0],
            f"this looks like a note or a total, not data. Leave it out with --footer-rows {len(footer)}, "
            "or keep it with --footer-rows 0.",
        )
    if (
        footer_rows is None
        and start == 0
        and len(rows) > 2
        and _is_total(rows[0])
        and _is_sum_of(rows[0], rows[1:])
    ):
        raise fault(rows[0], "this looks like a total, not data. Delete it, or keep it with --footer-rows 0.")
    last = rows[-1]
    if last.end == len(lines) and not chunk.endswith((b"\n", b"\r")) and len(last.cells) < len(header.names):
        raise fault(
            last,
            f"the last row has {len(last.cells)} of {len(header.names)} cells and no line end, so the file "
            "looks cut off. If it is complete, end it with a line break.",
        )
    return chunk


def _footer(rows: list[Row], columns: int) -> list[Row]:
    """The closing rows that look like notes or totals, unless rows among the data look the same."""
    odd = [_is_total(row) or _is_note(row, columns) for row in rows]
    odd[-1] |= len(rows) > 2 and _is_sum_of(rows[-1], rows[:-1])
    first = odd.index(True) if any(odd) else 0
    return rows[first:] if first and all(odd[first:]) else []


def _is_total(row: Row) -> bool:
    label, *figures = row.filled
    return bool(_TOTAL.fullmatch(label) and figures) and not any(map(str.isalpha, "".join(figures)))


def _is_sum_of(row: Row, others: list[Row]) -> bool:
    """Whether it is labelled like a total, or not at all, and its figures are those of the other rows together."""
    label = " ".join(cell for cell in row.filled if not FIGURE.fullmatch(cell))
    figures = {place: cell.strip() for place, cell in enumerate(row.cells) if cell.strip().isdecimal()}
    if (
        not _ANY_TOTAL.fullmatch(label)
        or len(figures) < (1 if label else 2)
        or (not label and row.cells[0].strip())
    ):
        return False
    for place, figure in figures.items():
        parts = [
            int(cell)
            for other in others
            if (cell := "".join(other.cells[place : place + 1]).strip()).isdecimal()
        ]
        # The first rows may be out of view.
        is_more = len(others) >= _CHECKED_ROWS and int(figure) > sum(parts)
        if sum(parts) <= max(parts, default=0) or not (int(figure) == sum(parts) or is_more):
            return False
    return True


def _is_note(row: Row, columns: int) -> bool:
    first = row.cells[0].strip()
    is_remark = columns > 2 and (len(first.split()) >= 4 or first.startswith(("#", "*")))
    return row.extent == 1 and (is_remark or _CLOSING_LINE.fullmatch(first) is not None)
