"""A CSV file as UTF-8 chunks of whole rows, which can be parsed side by side."""

import codecs
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from .locations import open_exactly
from .sources import FileError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}


class RowError(Exception):
    """A fault in a chunk, `line` lines after its start."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(line, problem)
        self.line, self.problem = line, problem


def utf8_pieces(path: Path, encoding: str | None, size: int) -> Iterator[bytes]:
    """The file's text in pieces of about `size` bytes."""
    decoder = None
    try:
        for piece in _raw_pieces(path, size):
            if encoding is None and not (piece.isascii() and b"\0" not in piece[:2]):
                encoding = _detect_encoding(piece, path)
            if encoding not in (None, "utf_8"):
                decoder = decoder or codecs.getincrementaldecoder(encoding)()
                piece = decoder.decode(piece).encode()
            yield piece
        if decoder is not None:
            decoder.decode(b"", final=True)
    except UnicodeError:
        raise not_text(path, encoding) from None


def not_text(path: Path, encoding: str | None) -> FileError:
    what = encoding or "UTF-8, UTF-16 or Windows-1252"
    return FileError(
        path, f"it is not all {what} text. If it is a CSV file, name its encoding with --encoding."
    )


def _raw_pieces(path: Path, size: int) -> Iterator[bytes]:
    with open_exactly(path) as file:
        start = file.read(4)
        file.seek(0)
        compression = next((name for magic, name in _COMPRESSIONS.items() if start.startswith(magic)), None)
        stream = (
            file
            if compression is None
            else pa.CompressedInputStream(pa.input_stream(file, buffer_size=size), compression)
        )
        try:
            while piece := stream.read(size):
                while piece[-1] >= 0x80 and len(piece) < size + 4096 and (more := stream.read(2)):
                    piece += more  # end between two characters, so that the piece can be judged alone
                yield piece
        except (OSError, pa.ArrowInvalid) as error:
            if getattr(error, "errno", None):  # the disk's fault, not the file's
                raise
            raise FileError(path, f"it is cut off or damaged ({error}).") from None


def _detect_encoding(piece: bytes, path: Path) -> str:
    from charset_normalizer import from_bytes

    # Left free, it takes Windows-1252 for other code pages. By its own ranking, it takes symbols in UTF-8 for
    # Windows-1252. So it only says which of ours fit, and the likeliest beforehand wins.
    matches = from_bytes(piece, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    fitting = {name for match in matches for name in match.could_be_from_charset}
    if not fitting:
        raise not_text(path, None)
    return min(fitting, key=_ENCODINGS.index)


def count_lines(text: bytes) -> int:
    return text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")


class RowSplitter:
    """Finds the line ends that end a row, as opposed to those inside quotes."""

    def __init__(self, delimiter: str, is_padded: bool) -> None:
        starts = re.escape(delimiter).encode() + (rb" \r\n" if is_padded else rb"\r\n")
        # A lone quote in mid-cell closes a quoted cell or is a plain character. Either way none is open after it.
        self._nothing_open = re.compile(rb'[^"%s]"(?!")' % starts)
        self._closed = re.compile(rb'(?:[^"]++|(?<=[^%s])"|"[^"]*+(?:""[^"]*+)*+")*+' % starts)

    def open_quote(self, text: bytes, end: int) -> int | None:
        """Where the quote opens that is still open at `end`."""
        stop = text.rfind(b'"', 0, end) + 1
        if stop == 0:
            return None
        anchor = self._nothing_open.search(text, max(0, stop - 4096), stop)
        closed = self._closed.match(text, anchor.end() if anchor else 0, stop)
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

    def chunks(self, pieces: Iterable[bytes], longest_row: int) -> Iterator[tuple[bytes, bool]]:
        """Chunks of whole rows, each with whether it is the last. The last holds at least a whole piece."""
        text = ahead = b""
        for piece in pieces:
            text += ahead
            ahead = piece
            cut = self.last_row_end(text, len(text))
            if cut and len(ahead) >= len(text) // 4:
                yield text[:cut], False
                text = text[cut:]
            elif not cut and len(text) > longest_row:
                raise RowError(0, f"the row is over {longest_row >> 20} MB, the limit. Is a quote left open?")
        yield text + ahead, True
