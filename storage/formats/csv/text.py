"""A CSV file as UTF-8 chunks of whole rows, which can be parsed side by side."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from ....configs.reading import ReadOptions
from ...sources.errors import SourceError
from ...sources.locations import open_exactly

LONGEST_ROW = 1 << 23
ROW_TOO_LONG = f"the row is over {LONGEST_ROW >> 20} MB, the limit. Is a quote left open?"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}


class RowError(Exception):
    """A fault in a chunk, `line` lines after its start."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(line, problem)
        self.line, self.problem = line, problem


def utf8_pieces(path: Path, options: ReadOptions, size: int) -> Iterator[bytes]:
    """The file's text in pieces of about `size` bytes."""
    decoder, encoding = None, options.encoding
    try:
        for piece in _raw_pieces(path, size):
            if encoding is None and not (piece.isascii() and b"\0" not in piece[:2]):
                encoding = _detect_encoding(piece, path)
                encoding = options.code_page if encoding == "cp1252" else encoding
            if encoding not in (None, "utf_8"):
                decoder = decoder or codecs.getincrementaldecoder(encoding)()
                piece = decoder.decode(piece).encode()
            yield piece
        if decoder is not None:
            decoder.decode(b"", final=True)
    except UnicodeError:
        raise not_text(path, encoding) from None


def not_text(path: Path, encoding: str | None) -> SourceError:
    what = encoding or "UTF-8, UTF-16 or Windows-1252"
    return SourceError(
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
            raise SourceError(path, f"it is cut off or damaged ({error}).") from None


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


def whole_rows(
    pieces: Iterable[bytes], last_row_end: Callable[[bytes, int], int]
) -> Iterator[tuple[bytes, bool]]:
    """Chunks of whole rows, each with whether it is the last. The last is long enough to hold any footer."""
    text = ahead = b""
    for piece in pieces:
        text += ahead
        ahead = piece
        cut = last_row_end(text, len(text))
        if cut and len(ahead) >= len(text) // 4:
            yield text[:cut], False
            text = text[cut:]
        elif not cut and len(text) > LONGEST_ROW:
            raise RowError(0, ROW_TOO_LONG)
    yield text + ahead, True
