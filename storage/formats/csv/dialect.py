"""How a CSV file sets its cells apart, and what its quotes mean."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import NamedTuple

import numpy as np

from ....bayes_core.messages import Message, Setting
from .text import RowError, count_lines

_FITS_IN_CACHE = 1 << 18  # bytes
_LOOK_BACK = 4096  # bytes in which to seek a quote after which none is open
_LONGEST_CELL = 2**31 - 1  # the most that the parser takes on every platform. Rows have a limit of our own
_QUOTED = rb'"[^"]*+(?:""[^"]*+)*+"'


def _parser_for_long_cells() -> ModuleType:
    """A second instance of the extension module behind `csv`.

    Its limit on a cell's length belongs to the instance, so raising ours leaves that of the user's program alone.
    """
    spec = find_spec("_csv")
    assert spec is not None and spec.loader is not None
    parser = module_from_spec(spec)
    spec.loader.exec_module(parser)
    parser.field_size_limit(_LONGEST_CELL)
    return parser


_PARSER = _parser_for_long_cells()


class Row(NamedTuple):
    cells: list[str]
    start: int  # lines before it
    end: int  # lines up to and with it

    @property
    def extent(self) -> int:
        return extent_of(self.cells)

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]


def extent_of(cells: Sequence[str]) -> int:
    """How many cells there are, up to the last that is filled."""
    extent = len(cells)
    while extent and not cells[extent - 1].strip():
        extent -= 1
    return extent


@dataclass(frozen=True)
class CsvDialect:
    delimiter: str
    is_padded: bool = False  # a space follows each delimiter
    has_quotes: bool = True  # or else a quote is a character like any other

    def rows(self, text: str) -> Iterator[Row]:
        reader = _PARSER.reader(
            io.StringIO(text, newline=""),
            delimiter=self.delimiter,
            skipinitialspace=self.is_padded,
            quoting=csv.QUOTE_MINIMAL if self.has_quotes else csv.QUOTE_NONE,
        )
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
        lone_quote = re.compile(rb'[^"%s]"(?!")' % self._before_cell)
        anchor = lone_quote.search(text, max(0, stop - _LOOK_BACK), stop)
        # Any run of: text with no quote, a quote in mid-cell, a whole quoted cell.
        balanced = re.compile(rb'(?:[^"]++|(?<=[^%s])"|%s)*+' % (self._before_cell, _QUOTED))
        closed = balanced.match(text, anchor.end() if anchor else 0, stop)
        return closed.end() if closed and closed.end() < stop else None

    def last_row_end(self, text: bytes, end: int) -> int:
        """The end of the last whole row before `end`, or 0."""
        while True:
            after_newline = text.rfind(b"\n", 0, end) + 1
            after_return = (
                text.rfind(b"\r", after_newline, max(end - 1, 0)) + 1
            )  # the last may be half of a CRLF
            cut = max(after_newline, after_return)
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
            if not cell["rest"].strip():
                return cell[0]
            if count_lines(cell[0]):
                problem = Message(
                    "a quote opens here, and closes in mid-cell on a later line. Mend it, or if quotes are "
                    "ordinary characters in this file, pass ",
                    Setting("no_quotes", True),
                    ".",
                )
                raise RowError(count_lines(chunk[: cell.start()]), problem)
            return b'"' + cell[0].replace(b'"', b'""') + b'"'

        after_cell = re.escape(self.delimiter).encode() + rb"\r\n"
        opens_with_quote = rb"(?<![^%s])%s(?P<rest>[^%s]*)" % (self._before_cell, _QUOTED, after_cell)
        return re.sub(opens_with_quote, escaped, chunk)

    def _has_quote_in_mid_cell(self, chunk: bytes) -> bool:
        """Whether some quote has neither a cell's edge nor another quote on either side."""
        for start in range(0, len(chunk), _FITS_IN_CACHE):
            data = np.frombuffer(chunk, np.uint8)[start : start + _FITS_IN_CACHE + 2]  # with both neighbours
            is_quote = data == ord('"')
            is_edge = is_quote | (data == ord(self.delimiter)) | (data == ord("\n")) | (data == ord("\r"))
            is_beside_edge = is_edge[:-2] | is_edge[2:]
            if (is_quote[1:-1] > is_beside_edge).any():  # "and not", in one pass
                return True
        return False

    @cached_property
    def _before_cell(self) -> bytes:
        """The characters that can come just before a cell, for a regular expression's brackets."""
        return re.escape(self.delimiter).encode() + (rb" \r\n" if self.is_padded else rb"\r\n")
