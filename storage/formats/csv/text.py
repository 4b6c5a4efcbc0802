"""A CSV file as UTF-8 chunks of whole rows, which can be parsed side by side."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from ....bayes_core.messages import Message, Note, Setting
from ....configs.reading import ReadOptions
from ...sources.errors import SourceError
from ...sources.locations import MAGIC_BYTES, open_exactly
from ..damage import raise_unless_damage
from ..registry import compression_starting

LONGEST_ROW = 1 << 23  # bytes
ROW_TOO_LONG = f"the row is over {LONGEST_ROW >> 20} MB, the limit. Is a quote left open?"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # the likeliest first
_FIRST_NON_ASCII = 0x80
_LONGEST_OVERRUN = 4096  # bytes by which a piece may grow in search of an ASCII one to end on
_LEAST_SHARE_AHEAD = 1 / 4  # a shorter piece may be the last, and stays with the text before it


class RowError(Exception):
    """A fault in a chunk, `line` lines after its start. Whoever knows the file makes a `SourceError` of it."""

    def __init__(self, line: int, problem: Note) -> None:
        super().__init__(line, problem)
        self.line = line
        self.problem = problem


def utf8_pieces(path: Path, options: ReadOptions, size: int) -> Iterator[bytes]:
    """The file's text in pieces of about `size` bytes. The first piece that is not ASCII settles its encoding."""
    encoding = options.encoding
    decoder = None
    try:
        for piece in _raw_pieces(path, size):
            if encoding is None and not _is_ascii_text(piece):
                detected = _detect_encoding(piece, path)
                encoding = options.code_page if detected == "cp1252" else detected
            if encoding not in (None, "utf_8"):
                decoder = decoder or codecs.getincrementaldecoder(encoding)()
                piece = decoder.decode(piece).encode()
            yield piece
        if decoder is not None:
            decoder.decode(b"", final=True)
    except UnicodeError:
        raise not_text(path, encoding) from None


def not_text(path: Path, encoding: str | None) -> SourceError:
    expected = encoding or "UTF-8, UTF-16 or Windows-1252"
    problem = Message(
        f"it is not all {expected} text. If it is a CSV file, name its encoding with ",
        Setting("encoding"),
        ".",
    )
    return SourceError(path, problem)


def _is_ascii_text(piece: bytes) -> bool:
    """UTF-16 can be all ASCII bytes too, but then its first character has a NUL."""
    return piece.isascii() and b"\0" not in piece[:2]


def _raw_pieces(path: Path, size: int) -> Iterator[bytes]:
    """Decompressed, and each ending between two characters, so that its encoding can be judged alone."""
    with open_exactly(path) as file:
        stream = _decompressed(file, size)
        try:
            while piece := stream.read(size):
                while piece[-1] >= _FIRST_NON_ASCII and len(piece) < size + _LONGEST_OVERRUN:
                    more = stream.read(2)  # one unit of UTF-16
                    if not more:
                        break
                    piece += more
                yield piece
        except (OSError, pa.ArrowInvalid) as error:
            raise_unless_damage(error, file)
            raise SourceError(path, f"it is cut off or damaged ({error}).") from None


def _decompressed(file: BinaryIO, buffer_size: int) -> Any:
    """By its first bytes, whatever its name says."""
    compression = compression_starting(file.read(MAGIC_BYTES))
    file.seek(0)
    if compression is None:
        return file
    return pa.CompressedInputStream(pa.input_stream(file, buffer_size=buffer_size), compression.codec)


def _detect_encoding(piece: bytes, path: Path) -> str:
    from charset_normalizer import from_bytes

    # Left free, it takes Windows-1252 for other code pages. By its own ranking, it takes symbols in UTF-8 for
    # Windows-1252. So it only says which of ours fit, however messy the text, and the likeliest beforehand wins.
    matches = from_bytes(piece, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    fitting = {name for match in matches for name in match.could_be_from_charset}
    if not fitting:
        raise not_text(path, None)
    return min(fitting, key=_ENCODINGS.index)


def count_lines(text: bytes) -> int:
    return text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")


def whole_rows(
    pieces: Iterable[bytes], last_row_end: Callable[[bytes, int], int]
) -> Iterator[tuple[bytes, bool]]:
    """Chunks of whole rows, each with whether it is the last. The last is long enough to hold any footer."""
    text = ahead = b""
    for piece in pieces:
        text += ahead
        ahead = piece
        cut = last_row_end(text, len(text))
        if cut and len(ahead) >= int(_LEAST_SHARE_AHEAD * len(text)):
            yield text[:cut], False
            text = text[cut:]
        elif not cut and len(text) > LONGEST_ROW:
            raise RowError(0, ROW_TOO_LONG)
    yield text + ahead, True
