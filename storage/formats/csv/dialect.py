"""How a CSV file sets its cells apart, and what its quotes mean."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .text import RowError, count_lines

_FITS_IN_CACHE = 1 << 18  # bytes
_QUOTED = rb'"[^"]*+(?:""[^"]*+)*+"'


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
class CsvDialect:
    delimiter: str
    is_padded: bool = False  # a space follows each delimiter
    has_quotes: bool = True  # or else a quote is a character like any other

    def rows(self, text: str) -> Iterator[Row]:
        csv.field_size_limit(2**31 - 1)
        quoting = csv.QUOTE_MINIMAL if self.has_quotes else csv.QUOTE_NONE
        lines = io.StringIO(text, newline="")
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=self.is_padded, quoting=quoting)
        start = 0
        for cells in reader:
            yield Row(cells, start, reader.line_num)
            start = reader.line_num

    def open_quote(self, text: bytes, end: int) -> int | None:
        """Where the quote opens that is still open at `end`."""
        stop = text.rfind(b'"', 0, end) + 1
        if stop == 0 or not self.has_quotes:
            return None
        # A lone quote in mid-cell closes a quoted cell or is a plain character. Either way none is open after it.
        anchor = re.compile(rb'[^"%s]"(?!")' % self._before_cell).search(text, max(0, stop - 4096), stop)
        balanced = re.compile(rb'(?:[^"]++|(?<=[^%s])"|%s)*+' % (self._before_cell, _QUOTED))
        closed = balanced.match(text, anchor.end() if anchor else 0, stop)
        return closed.end() if closed and closed.end() < stop else None

    def last_row_end(self, text: bytes, end: int) -> int:
        """The end of the last whole row before `end`, or 0."""
        while True:
            cut = text.rfind(b"\n", 0, end) + 1
            cut = max(cut, text.rfind(b"\r", cut, max(end - 1, 0)) + 1)  # the last byte may be half of a CRLF
            opened = self.open_quote(text, cut)
            if opened is None:
                return cut
            end = opened + 1

    def with_sound_quotes(self, chunk: bytes) -> bytes:
        """Text may follow a cell's closing quote, as in `"Great" film`, where parsers would drop the quotes.

        On one line that is taken as typed. Across lines, a stray quote has swallowed rows.
        """
        if not self.has_quotes or b'"' not in chunk or not self._has_quote_in_mid_cell(chunk):
            return chunk

        def escaped(cell: re.Match[bytes]) -> bytes:
            if not cell[1].strip():
                return cell[0]
            if count_lines(cell[0]):
                raise RowError(
                    count_lines(chunk[: cell.start()]),
                    "a quote opens here, and closes in mid-cell on a later line. Mend it, or if quotes are "
                    "ordinary characters in this file, pass --no-quotes.",
                )
            return b'"' + cell[0].replace(b'"', b'""') + b'"'

        after_cell = re.escape(self.delimiter).encode() + rb"\r\n"
        return re.sub(rb"(?<![^%s])%s([^%s]*)" % (self._before_cell, _QUOTED, after_cell), escaped, chunk)

    def _has_quote_in_mid_cell(self, chunk: bytes) -> bool:
        for start in range(0, len(chunk), _FITS_IN_CACHE):
            data = np.frombuffer(chunk, np.uint8)[start : start + _FITS_IN_CACHE + 2]
            is_quote = data == ord('"')
            is_edge = is_quote | (data == ord(self.delimiter)) | (data == ord("\n")) | (data == ord("\r"))
            if (is_quote[1:-1] > (is_edge[:-2] | is_edge[2:])).any():
                return True
        return False

    @cached_property
    def _before_cell(self) -> bytes:
        return re.escape(self.delimiter).encode() + (rb" \r\n" if self.is_padded else rb"\r\n")
