"""Every file format, and how a file's name and first bytes pick one.

To add a format, write its reader, its writer or both (see `protocols.py`), and list it in `TABLE_FORMATS`. They are
named here as module:class, and imported only when such a file is read or written.

>>> extension = read_extension("week.TSV.gz")
>>> extension.format.name, extension.suffix, extension.compression.codec
('CSV', '.tsv', 'gzip')
>>> extension.split("week.TSV.gz")
('week', '.TSV.gz')
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from ..sources.errors import SourceError
from ..sources.locations import magic_of

if TYPE_CHECKING:
    from ...configs.reading import ReadOptions
    from ..sources.file_source import FileSource
    from .protocols import FormatReader


class Compression(NamedTuple):
    suffix: str
    magic: bytes
    codec: str  # Arrow's name for it


@dataclass(frozen=True)
class TableFormat:
    name: str  # as messages list it
    suffixes: tuple[str, ...]  # in lower case, the most usual first. Messages offer these
    reader: str | None = None
    writer: str | None = None
    magic: bytes | None = None  # how every such file starts
    rare_suffixes: tuple[str, ...] = ()  # read and written, but not offered
    read_only_suffixes: tuple[str, ...] = ()
    may_be_compressed: bool = False  # as a whole, with a further suffix

    def starts(self, magic: bytes) -> bool:
        return self.magic is not None and magic.startswith(self.magic)

    @property
    def reader_class(self) -> "Callable[[FileSource, Collection[str], ReadOptions], FormatReader]":
        return _imported(self.reader)

    @property
    def writer_class(self) -> Any:
        """A `FormatWriter`'s."""
        return _imported(self.writer)

    @cached_property
    def read_extensions(self) -> list["Extension"]:
        suffixes = self.suffixes + self.rare_suffixes + self.read_only_suffixes
        return self._extensions(suffixes) if self.reader else []

    @cached_property
    def written_extensions(self) -> list["Extension"]:
        return self._extensions(self.suffixes + self.rare_suffixes) if self.writer else []

    def _extensions(self, suffixes: Sequence[str]) -> list["Extension"]:
        extensions = [Extension(suffix, self, suffix, None) for suffix in suffixes]
        if self.may_be_compressed:
            for compression in COMPRESSIONS:
                extensions += [Extension(s + compression.suffix, self, s, compression) for s in suffixes]
        return extensions


class Extension(NamedTuple):
    """An ending of a file's name, and what it says."""

    ending: str  # such as .csv.gz
    format: TableFormat
    suffix: str  # the format's part of it
    compression: Compression | None

    def split(self, name: str) -> tuple[str, str]:
        """The name's stem, and this ending as the name spells it."""
        cut = len(name) - len(self.ending)
        return name[:cut], name[cut:]


COMPRESSIONS = (
    Compression(".gz", b"\x1f\x8b", "gzip"),
    Compression(".zst", b"\x28\xb5\x2f\xfd", "zstd"),
)

# The first is also the format of a file that neither its name nor its first bytes give away.
TABLE_FORMATS = (
    TableFormat(
        "CSV",
        (".csv", ".tsv"),
        reader=f"{__package__}.csv.reading:CsvReader",
        writer=f"{__package__}.csv.writing:CsvWriter",
        read_only_suffixes=(".psv",),
        may_be_compressed=True,
    ),
    TableFormat(
        "Parquet",
        (".parquet",),
        reader=f"{__package__}.parquet.reading:ParquetReader",
        writer=f"{__package__}.parquet.writing:ParquetWriter",
        magic=b"PAR1",
        rare_suffixes=(".pq",),
    ),
)

# What people mistake for a table that we read, by its magic bytes.
_LOOKALIKES = {
    b"PK\x03\x04": "an Excel workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
}


def read_extension(name: str) -> Extension | None:
    """None unless the name ends as that of a file that can be read."""
    return _ending_of(name, (table_format.read_extensions for table_format in TABLE_FORMATS))


def written_extension(name: str) -> Extension | None:
    """None unless the name ends as that of a file that can be written."""
    return _ending_of(name, (table_format.written_extensions for table_format in TABLE_FORMATS))


def format_starting(magic: bytes) -> TableFormat | None:
    """The format that can be read, if any, whose files start with these bytes."""
    return next((known for known in TABLE_FORMATS if known.reader and known.starts(magic)), None)


def format_of(path: Path) -> TableFormat:
    """The format in which to read a file."""
    magic = magic_of(path)
    if not magic:
        raise SourceError(path, "it is empty.")
    chosen = _likeliest_format(read_extension(path.name), magic)
    for start, lookalike in _LOOKALIKES.items():
        if magic.startswith(start) and not chosen.starts(magic):
            raise SourceError(path, f"it is {lookalike}. Save the table as {read_formats()}.")
    return chosen


def compression_starting(magic: bytes) -> Compression | None:
    return next((compression for compression in COMPRESSIONS if magic.startswith(compression.magic)), None)


def is_named_as_compressed(path: Path) -> bool:
    suffix = path.suffix.lower()
    return any(suffix == compression.suffix for compression in COMPRESSIONS)


def read_formats() -> str:
    """For a message, as in "CSV or Parquet"."""
    return _one_of([known.name for known in TABLE_FORMATS if known.reader])


def written_suffixes() -> str:
    """For a message, as in ".csv, .tsv or .parquet"."""
    return _one_of([suffix for known in TABLE_FORMATS if known.writer for suffix in known.suffixes])


def _likeliest_format(extension: Extension | None, magic: bytes) -> TableFormat:
    """A name is believed, unless its format has no magic bytes to confirm it and the file has another's.

    Even then the format's most usual ending is believed, since a CSV file's first column may be named PAR1.
    """
    if extension is None:
        return format_starting(magic) or TABLE_FORMATS[0]
    named = extension.format
    if named.magic is not None or extension.ending == named.suffixes[0]:
        return named
    return format_starting(magic) or named


def _ending_of(name: str, of_each_format: Iterable[list[Extension]]) -> Extension | None:
    name = name.lower()
    for extensions in of_each_format:
        for extension in extensions:
            if name.endswith(extension.ending):
                return extension
    return None


def _one_of(words: Sequence[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} or {last}" if others else last


@cache
def _imported(name: str) -> Any:
    return resolve_name(name)
