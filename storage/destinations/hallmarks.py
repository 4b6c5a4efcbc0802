"""Whether a file has the form of one that Tallyflow writes. A form cannot tell whether it was edited since."""

import codecs
import re
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from ..formats.registry import COMPRESSIONS
from ..sources.errors import StoreError
from ..sources.locations import open_exactly

_HEAD_BYTES = 1 << 12  # hold the start of any document, and most headers
_LONGEST_HEADER = 1 << 20  # bytes
_PARQUET_MAGIC = b"PAR1"
_PARQUET_TRAILER = 8  # bytes: the footer's length in four, and the magic
_LAST_COLUMN = "model_version"
_SEPARATORS = r"[,\t;|]"  # ours, and those with which a spreadsheet may save the table again
_DOCUMENT_STARTS = (
    # The JSON export, and the SQL export in each dialect.
    rb'\{"model": "[^"]+", "version": \d+, "kind": "\w+", "created_at": "[^"]+", "rows": \d+, "skipped_rows"',
    rb"SELECT t\.\*,\n  json_extract\(s\.value, '\$\[0\]'\) AS \"[^\n]*(prediction|rate)\",\n",
    rb"SELECT t\.\*, s\.\*\nFROM \"[^\n]+ AS t CROSS JOIN LATERAL \(SELECT\n  [^\n]*tf_",
    # The report.
    rb'<!doctype html>\n.*\n<meta name="version" content="[^"]+@\d+ of \d{4}-[^"]+">\n<title>',
    # Pictures: Matplotlib's, but with no date or software named. The PNG has 130 dots an inch.
    rb"<\?xml .*<cc:Work>\s*<dc:type [^>]*/>\s*<dc:format>image/svg\+xml</dc:format>\s*</cc:Work>.*\"figure_1\"",
    rb"\x89PNG.{8}IHDR.{21}pHYs\x00\x00\x13\xfe\x00\x00\x13\xfe\x01.{8}IDAT",
)


def is_our_document(file: Path) -> bool:
    """Whether it starts as an export, a report or a picture does."""
    try:
        with open_exactly(file) as stream:
            return _starts_a_document(stream.read(_HEAD_BYTES))
    except StoreError:
        raise
    except OSError:
        return False


def has_hallmarks(file: Path) -> bool:
    """Those of a document or of a scored table."""
    try:
        with open_exactly(file) as stream:
            head = stream.read(_HEAD_BYTES)
            if _starts_a_document(head):
                return True
            if head.startswith(_PARQUET_MAGIC):
                return _are_scored(_parquet_columns(stream))
            return _are_scored(_csv_columns(stream, head))
    except StoreError:
        raise
    except (OSError, ValueError, pa.ArrowException):  # whoever reads it as a table says what is wrong
        return False


def _starts_a_document(head: bytes) -> bool:
    return any(re.match(start, head, re.DOTALL) for start in _DOCUMENT_STARTS)


def _are_scored(columns: list[str]) -> bool:
    """
    >>> _are_scored(["id", "new_prediction", "new_p_no", "new_p_yes", "new_model_version"])
    True
    >>> _are_scored(["id", "prediction", "p_no", "p_yes", "model_version", "true_label"])
    False
    """
    if not columns or not columns[-1].endswith(_LAST_COLUMN):
        return False
    prefix = columns[-1].removesuffix(_LAST_COLUMN)
    if f"{prefix}rate_upper" in columns:
        return True
    probability_starts = (f"{prefix}p_", f"{prefix}probability_")
    return f"{prefix}prediction" in columns and any(name.startswith(probability_starts) for name in columns)


def _parquet_columns(stream: BinaryIO) -> list[str]:
    """None if the footer does not mention the last column, since parsing it takes far longer than looking."""
    stream.seek(-_PARQUET_TRAILER, 2)
    footer_bytes = int.from_bytes(stream.read(4), "little")
    stream.seek(-_PARQUET_TRAILER - footer_bytes, 2)
    if _LAST_COLUMN.encode() not in stream.read(footer_bytes):
        return []
    import pyarrow.parquet

    return pyarrow.parquet.read_schema(stream).names


def _csv_columns(stream: BinaryIO, head: bytes) -> list[str]:
    """Roughly: a quoted name may come apart."""
    rest = stream
    for compression in COMPRESSIONS:
        if head.startswith(compression.magic):
            stream.seek(0)
            rest = pa.CompressedInputStream(pa.PythonFile(stream, mode="r"), compression.codec)
            head = rest.read(_HEAD_BYTES)
            break
    if b"\n" not in head:
        head += rest.read(_LONGEST_HEADER)
    is_utf16 = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = head.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")
    header = re.split(r"[\r\n]", text.lstrip(), maxsplit=1)[0]
    names = [name.strip('" ') for name in re.split(_SEPARATORS, header)]
    return [name for name in names if name]
