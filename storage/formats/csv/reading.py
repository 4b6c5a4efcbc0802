"""Reading a CSV file in parallel blocks."""

import codecs
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa

from ....bayes_core.kernels.threads import ordered_map
from ....configs.reading import ReadOptions
from ...sources.errors import SourceError
from .footer import without_footer
from .header import find_header
from .notation import as_plain_numbers, decimal_evidence
from .parsing import Parsed, parse_chunk
from .text import LONGEST_ROW, ROW_TOO_LONG, RowError, count_lines, not_text, utf8_pieces, whole_rows

CHUNK_BYTES = 1 << 23
_HEAD_BYTES = 1 << 18
_LINE = re.compile(rb"[^\r\n]*+(\r\n?|\n|\Z)")


class CsvFile:
    def __init__(self, path: Path, wanted: Collection[str], options: ReadOptions) -> None:
        self.path, self.options = path, options
        head = self._head_text()
        header = find_header(head, wanted, options)
        self._row_length = len(head) / (max(head.count("\n"), head.count("\r")) or 1)
        if header is None:
            raise SourceError(
                path, "it is empty." if not options.header_row else "--header-row is past its end."
            )
        self.header = header
        self.schema = pa.schema([(name, pa.string()) for name in header.names])
        if header.has_units_row:
            problem = f"this looks like a row of units. Delete it, or keep it as data with --header-row {header.lines}."
            raise SourceError(path, problem, f"line {header.lines + 1}")

    @property
    def has_decimal_commas(self) -> bool:
        return "," in self._marks_in(islice(self._chunks(_HEAD_BYTES), 1)).values()

    def batches(
        self, names: Sequence[str], coded: Collection[str], is_peek: bool = False
    ) -> Iterator[Parsed]:
        parse = partial(parse_chunk, header=self.header, names=names, coded=coded)
        with self._naming_the_line():
            if is_peek:
                yield from map(parse, self._chunks(min(_HEAD_BYTES, CHUNK_BYTES)))
            else:
                yield from ordered_map(parse, self._chunks())

    def estimated_rows(self, size: int) -> int | None:
        return None if self.path.suffix.lower() in (".gz", ".zst") else int(size / self._row_length)

    def as_values(self, name: str, cells: pa.Array) -> pa.Array:
        decimal = self.options.decimal
        points_are_decimal = decimal == "." or (decimal is None and self.header.dialect.delimiter == ",")
        return as_plain_numbers(cells, decimal or ".,", points_are_decimal, partial(self._decimal_for, name))

    def place_of(self, row: int) -> str:
        """Lines are counted only now that a message needs one."""
        lines, left = self.header.lines, row
        for chunk in self._chunks():
            rows = len(parse_chunk(chunk, self.header, self.header.names[:1], ()).cells)
            if left < rows:
                filled = filter(self.header.is_data, self.header.dialect.rows(chunk.decode()))
                return f"row {row + 1:,} (line {lines + next(islice(filled, left, None)).start + 1:,})"
            lines, left = lines + count_lines(chunk), left - rows
        return f"row {row + 1:,}"

    def _head_text(self) -> str:
        head, lines = bytearray(), 0
        for piece in utf8_pieces(self.path, self.options, _HEAD_BYTES):
            head += piece
            if (lines := lines + count_lines(piece)) > 4 + (self.options.header_row or 0):
                break
            if len(head) > LONGEST_ROW:
                raise SourceError(self.path, ROW_TOO_LONG, f"line {lines + 1}")
        if head.count(b"\0") > len(head) // 8:
            raise not_text(self.path, self.options.encoding)
        return head.decode("utf-8-sig", errors="ignore")

    def _pieces(self, size: int) -> Iterator[bytes]:
        """The text after the header."""
        pieces = utf8_pieces(self.path, self.options, size)
        text, skip = b"", self.header.lines
        for piece in pieces:
            text += piece
            if count_lines(text[:_HEAD_BYTES]) > skip or count_lines(text) > skip:
                break
        text = text.removeprefix(codecs.BOM_UTF8)
        start = 0
        for match in islice(_LINE.finditer(text), skip):
            start = match.end()
        return chain([text[start:]], pieces)

    def _chunks(self, size: int | None = None) -> Iterator[bytes]:
        for chunk, is_last in whole_rows(self._pieces(size or CHUNK_BYTES), self.header.dialect.last_row_end):
            yield without_footer(chunk, self.header, self.options.footer_rows) if is_last else chunk

    @contextmanager
    def _naming_the_line(self) -> Iterator[None]:
        """A chunk does not know where it starts, so after a fault the file is read again, counting lines."""
        try:
            yield
        except (RowError, UnicodeDecodeError):
            lines = self.header.lines
            try:
                for chunk in self._chunks():
                    parse_chunk(chunk, self.header, self.header.names, ())
                    lines += count_lines(chunk)
            except RowError as error:
                raise SourceError(self.path, error.problem, f"line {lines + error.line + 1:,}") from None
            except UnicodeDecodeError:
                raise not_text(self.path, self.options.encoding) from None
            raise SourceError(self.path, "it changed while it was being read.") from None

    @cached_property
    def _decimal_marks(self) -> dict[str, str]:
        return self._marks_in(self._chunks(_HEAD_BYTES))

    def _marks_in(self, chunks: Iterable[bytes]) -> dict[str, str]:
        """The decimal mark of each column that shows one, in the first chunk where any does."""
        names = self.header.names
        with self._naming_the_line():
            for chunk in chunks:
                cells = parse_chunk(chunk, self.header, names, ()).cells
                if marks := {name: mark for name in names if (mark := decimal_evidence(cells[name]))}:
                    return marks
        return {}

    def _decimal_for(self, name: str, cell: str) -> str:
        if own := self.options.decimal or self._decimal_marks.get(name):
            return own
        shown, delimiter = set(self._decimal_marks.values()), self.header.dialect.delimiter
        # Between commas, other columns' "1,2" may well be lists.
        if shown == {"."} or (shown == {","} and delimiter != ","):
            return shown.pop()
        if not shown and self.options.expects_decimal_commas:
            if delimiter == ";":
                return ","
        elif not shown and (delimiter == "," or (delimiter != ";" and "." in cell)):
            return "."
        raise SourceError(
            self.path,
            f"{cell!r} could have decimals or thousands. State the decimal mark: --decimal . or --decimal ,",
            f"column {name!r}",
        )
