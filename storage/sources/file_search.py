"""The files that a name, a folder or a glob stands for."""

from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from ...bayes_core.messages import suggestion
from ..formats.registry import format_starting, read_extension, read_formats
from .errors import SourceError
from .locations import expand, is_glob, magic_of, path_of, shown

_UNFINISHED_ENDINGS = (".tmp", ".part", ".partial", ".filepart", ".crdownload", ".crc", "~")


def files_matching(pattern: str, base: Path) -> Iterator[Path]:
    named = path_of(pattern, base)
    paths = [named] if named.exists() else _globbed(pattern, base)
    for path in paths:
        if path.is_dir():
            yield from _tables_in(path)
        elif path.is_file():
            yield path
        elif path.exists():
            raise SourceError(
                path, "it is a pipe or a device. Save the data as a file, which can be read twice."
            )


def why_none_match(path: Path) -> str:
    if path.is_dir():
        return f"The folder {shown(path)} holds no {read_formats()} file."
    if is_glob(str(path)):
        return f"No file matches {shown(path)}."
    neighbours = sorted(other.name for other in path.parent.glob("*") if read_extension(other.name))
    if not neighbours:
        return f"There is no file {shown(path)}."
    return f"There is no file {shown(path)}. {suggestion(path.name, neighbours)}"


def is_under(location: str, pattern: Path) -> bool:
    """Whether the pattern names the file or a folder above it. Neither need exist."""
    if pattern.is_dir():
        pattern = pattern.resolve()
    parts = location.split("/")
    globs = str(pattern).rstrip("/").split("/")
    return len(parts) >= len(globs) and all(
        part == glob or fnmatch(part, with_any_case_extension(glob))
        for part, glob in zip(parts, globs, strict=False)
    )


def with_any_case_extension(pattern: str) -> str:
    """The glob *.csv also finds WEEK.CSV. A plain name stays as it is."""
    extension = read_extension(pattern)
    if extension is None or not is_glob(pattern):
        return pattern
    stem, ending = extension.split(pattern)
    return stem + _in_either_case(ending)


def _in_either_case(text: str) -> str:
    return "".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in text)


def _globbed(pattern: str, base: Path) -> list[Path]:
    return [path for path in expand(with_any_case_extension(pattern), base) if not _is_marker(path.name)]


def _tables_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if path.is_dir():
            is_partition = "=" in path.name
            if is_partition or not _is_marker(path.name):
                yield from _tables_in(path)
        elif not _is_marker(path.name) and path.is_file() and _is_table(path):
            yield path


def _is_table(path: Path) -> bool:
    if path.suffix:
        return read_extension(path.name) is not None
    return format_starting(magic_of(path)) is not None  # Hive and Athena write parts with no extension


def _is_marker(name: str) -> bool:
    """Hidden files, markers such as _SUCCESS, Excel's lock files and downloads under way."""
    is_underscored = name.startswith("_") and not read_extension(name)
    return is_underscored or name.startswith((".", "~$")) or name.lower().endswith(_UNFINISHED_ENDINGS)
