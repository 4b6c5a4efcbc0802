"""How a CSV file ends: complete or cut off, with data or with notes and totals."""

import re

from .csv_header import Header, Row, read_rows
from .csv_text import RowError, RowSplitter, count_lines

_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum(me)?:?|gesamt:?", re.IGNORECASE)
_CHECKED_ROWS = 20


def without_footer(chunk: bytes, header: Header, splitter: RowSplitter, footer_rows: int | None) -> bytes:
    """The file's last chunk, less the stated footer. Where none is stated, rows that look like one are refused."""
    if (opened := splitter.open_quote(chunk, len(chunk))) is not None:
        raise RowError(
            count_lines(chunk[:opened]), "a quote opens here and never closes. Is the file cut off?"
        )
    start, rows = len(chunk), []
    for size in (1 << 12, 1 << 16, len(chunk)):
        start = splitter.last_row_end(chunk, max(len(chunk) - size, 0))
        tail = chunk[start:].decode()
        rows = [row for row in read_rows(tail, header.delimiter, header.is_padded) if row.extent]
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
    odd = [_is_total(row) or row.filled == ["```"] or (columns > 2 and _is_note(row)) for row in rows]
    first = odd.index(True) if any(odd) else 0
    return rows[first:] if first and all(odd[first:]) else []


def _is_total(row: Row) -> bool:
    label, *figures = row.filled
    return bool(_TOTAL.fullmatch(label) and figures) and not any(map(str.isalpha, "".join(figures)))


def _is_note(row: Row) -> bool:
    return row.extent == 1 and (len(row.cells[0].split()) >= 4 or row.cells[0].startswith(("#", "*")))
