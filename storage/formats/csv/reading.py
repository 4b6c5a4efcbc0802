"""Reading a CSV file in parallel blocks. It has no parts, since its quotes hide where its rows start."""

import codecs
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import chain, islice

import pyarrow as pa

from ....bayes_core.kernels.threads import ordered_map
from ....bayes_core.messages import Choice, Message, Setting
from ....configs.reading import ReadOptions
from ...sources.errors import SourceError
from ...sources.file_source import FileSource
from ..protocols import FormatReader, StoredRows
from ..registry import is_named_as_compressed
from .footer import without_footer
from .header import Header, find_header
from .notation import as_plain_numbers, decimal_evidence, implied_decimal
from .parsing import parse_chunk
from .text import LONGEST_ROW, ROW_TOO_LONG, RowError, count_lines, not_text, utf8_pieces, whole_rows

CHUNK_BYTES = 1 << 23
_HEAD_BYTES = 1 << 18  # read at a time where only the first rows are wanted
_FEWEST_HEAD_LINES = 5  # a header, and enough rows under it to tell that it is one
_MOST_NULS = 1 / 8  # of the bytes of a text file
_LINE = re.compile(rb"[^\r\n]*+(\r\n?|\n|\Z)")


class CsvReader(FormatReader):
    has_typed_cells = False

    def __init__(self, source: FileSource, wanted: Collection[str], options: ReadOptions) -> None:
        self._path = source.path
        self._options = options
        head = self._head_text()
        self._header = self._header_in(head, wanted)
        self.schema = pa.schema([(name, pa.string()) for name in self._header.names])
        self._estimated_rows = None if is_named_as_compressed(self._path) else _lines_in(source.size, head)

    @property
    def estimated_rows(self) -> int | None:
        return self._estimated_rows

    @property
    def title_lines(self) -> int:
        return self._header.title_lines

    @property
    def header_place(self) -> str:
        return f"line {self._header.lines}"

    @property
    def has_decimal_commas(self) -> bool:
        first_chunk = islice(self._chunks(_HEAD_BYTES), 1)
        return "," in self._decimals_shown_in(first_chunk).values()

    def batches(self, names: Sequence[str], coded: Collection[str], is_peek: bool) -> Iterator[StoredRows]:
        parse = partial(parse_chunk, header=self._header, names=names, coded=coded)
        with self._naming_the_line():
            if is_peek:
                yield from map(parse, self._chunks(min(_HEAD_BYTES, CHUNK_BYTES)))
            else:
                yield from ordered_map(parse, self._chunks(CHUNK_BYTES))

    def as_values(self, name: str, cells: pa.Array) -> pa.Array:
        stated = self._options.decimal
        points_are_decimal = stated == "." if stated else self._header.dialect.delimiter == ","
        return as_plain_numbers(cells, stated or ".,", points_are_decimal, partial(self._decimal_for, name))

    def place_of(self, row: int) -> str:
        """Lines are counted only once a message needs one."""
        header = self._header
        lines_before = header.lines
        rows_to_go = row
        for chunk in self._chunks(CHUNK_BYTES):
            rows = len(parse_chunk(chunk, header, header.names[:1], ()).cells)
            if rows_to_go < rows:
                data_rows = filter(header.is_data, header.dialect.rows(chunk.decode()))
                found = next(islice(data_rows, rows_to_go, None))
                return f"row {row + 1:,} (line {lines_before + found.start + 1:,})"
            lines_before += count_lines(chunk)
            rows_to_go -= rows
        return super().place_of(row)

    def _head_text(self) -> str:
        """Enough of the start to find the header in."""
        head = bytearray()
        lines = 0
        for piece in utf8_pieces(self._path, self._options, _HEAD_BYTES):
            head += piece
            lines += count_lines(piece)
            if lines >= _FEWEST_HEAD_LINES + (self._options.header_row or 0):
                break
            if len(head) > LONGEST_ROW:
                raise SourceError(self._path, ROW_TOO_LONG, f"line {lines + 1}")
        if head.count(b"\0") > _MOST_NULS * len(head):
            raise not_text(self._path, self._options.encoding)
        return head.decode("utf-8-sig", errors="ignore")

    def _header_in(self, head: str, wanted: Collection[str]) -> Header:
        header = find_header(head, wanted, self._options)
        if header is None and self._options.header_row:
            raise SourceError(self._path, Message(Setting("header_row"), " is past its end."))
        if header is None:
            raise SourceError(self._path, "it is empty.")
        if header.has_units_row:
            problem = Message(
                "this looks like a row of units. Delete it, or keep it as data with ",
                Setting("header_row", header.lines),
                ".",
            )
            raise SourceError(self._path, problem, f"line {header.lines + 1}")
        return header

    def _pieces_after_header(self, size: int) -> Iterator[bytes]:
        pieces = utf8_pieces(self._path, self._options, size)
        lines = self._header.lines
        text = b""
        for piece in pieces:
            text += piece
            # The start nearly always has enough, which spares counting the lines of a whole piece.
            if count_lines(text[:_HEAD_BYTES]) > lines or count_lines(text) > lines:
                break
        text = text.removeprefix(codecs.BOM_UTF8)
        header_end = max((line.end() for line in islice(_LINE.finditer(text), lines)), default=0)
        return chain([text[header_end:]], pieces)

    def _chunks(self, size: int) -> Iterator[bytes]:
        """The data rows, in chunks of about `size` bytes."""
        for chunk, is_last in whole_rows(self._pieces_after_header(size), self._header.dialect.last_row_end):
            yield without_footer(chunk, self._header, self._options.footer_rows) if is_last else chunk

    @contextmanager
    def _naming_the_line(self) -> Iterator[None]:
        try:
            yield
        except (RowError, UnicodeDecodeError):
            raise self._first_fault() from None

    def _first_fault(self) -> SourceError:
        """A chunk does not know where it starts, so after a fault the file is read again, counting lines."""
        lines_before = self._header.lines
        try:
            for chunk in self._chunks(CHUNK_BYTES):
                parse_chunk(chunk, self._header, self._header.names, ())
                lines_before += count_lines(chunk)
        except RowError as error:
            return SourceError(self._path, error.problem, f"line {lines_before + error.line + 1:,}")
        except UnicodeDecodeError:
            return not_text(self._path, self._options.encoding)
        return SourceError(self._path, "it changed while it was being read.")

    @cached_property
    def _decimals_shown(self) -> dict[str, str]:
        return self._decimals_shown_in(self._chunks(_HEAD_BYTES))

    def _decimals_shown_in(self, chunks: Iterable[bytes]) -> dict[str, str]:
        """The decimal mark of each column that shows one, in the first chunk where any does."""
        names = self._header.names
        with self._naming_the_line():
            for chunk in chunks:
                cells = parse_chunk(chunk, self._header, names, ()).cells
                if marks := {name: mark for name in names if (mark := decimal_evidence(cells[name]))}:
                    return marks
        return {}

    def _decimal_for(self, name: str, cell: str) -> str:
        """The decimal mark of a column in which `cell` reads both ways."""
        if own := self._options.decimal or self._decimals_shown.get(name):
            return own
        of_others = set(self._decimals_shown.values())
        delimiter = self._header.dialect.delimiter
        if implied := implied_decimal(cell, of_others, delimiter, self._options.expects_decimal_commas):
            return implied
        problem = Message(
            f"{cell!r} could have decimals or thousands. State the decimal mark: ",
            Choice("decimal", "."),
            " or ",
            Choice("decimal", ","),
        )
        raise SourceError(self._path, problem, f"column {name!r}")


def _lines_in(size: int, head: str) -> int:
    """About how many a file of `size` bytes has, if they are as long as those at its head."""
    head_lines = max(head.count("\n"), head.count("\r"), 1)
    return size * head_lines // len(head)
