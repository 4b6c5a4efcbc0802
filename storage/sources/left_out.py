"""Which names a folder or a wildcard passes over, and the note that says so."""

from collections.abc import Collection, Sequence
from enum import Enum
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from ...bayes_core.messages import printable
from ..formats.registry import read_extension, read_formats
from .locations import is_remote, shown

_MOST_NAMED = 3  # for each reason
_UNFINISHED_ENDINGS = (".tmp", ".part", ".partial", ".filepart", ".crdownload", "._copying_", "~")
_UNFINISHED_FOLDER = "_temporary"  # Hadoop's and Spark's
_PACKED_ENDINGS = (".bz2", ".xz", ".lz4", ".zip", ".7z", ".rar", ".tar", ".tar.gz", ".tgz", ".xls", ".xlsx")

# What tools leave beside data. None of it holds rows of its own.
_MARKER_STARTS = (".tallyflow", "._", "~$")  # our drafts, macOS's attributes, Excel's locks
_MARKER_ENDINGS = (".crc", "_$folder$", "thumbs.db", "desktop.ini")
_TOOL_FOLDERS = (
    "..*",  # Kubernetes's, behind the links of a mounted volume
    ".Trash*",
    ".cache",
    ".dvc",
    ".git",
    ".ipynb_checkpoints",
    ".venv",
    "__MACOSX",
    "__pycache__",
    "_delta_log",
    "_spark_metadata",
    "lost+found",
)


class LeftOutReason(Enum):
    """Why something is left out, and the way to have it read."""

    OTHER_ENDING = (
        "not named as {formats}; to read such a file, give its name or a wildcard that ends as it does"
    )
    PACKED = "unpack or save as {formats} to have it read"
    SET_APART = "a name that starts with _ or . is read only if you give it"
    UNFINISHED = "named as unfinished or as a backup; give the name to have it read"
    BROKEN_LINK = "a broken link; point it at a file"
    DEVICE = "a pipe or a device; save its data as a file"


class LeftOut(NamedTuple):
    path: Path
    reason: LeftOutReason
    is_folder: bool = False

    @property
    def shown(self) -> str:
        name = printable(shown(self.path))
        return f"{name.rstrip('/')}/" if self.is_folder else name


def is_marker(name: str, is_folder: bool) -> bool:
    """Whether it is left out with no mention, as _SUCCESS and .DS_Store are."""
    if name.startswith(_MARKER_STARTS) or name.lower().endswith(_MARKER_ENDINGS):
        return True
    if is_folder:
        return any(fnmatchcase(name, glob) for glob in _TOOL_FOLDERS)
    if name.startswith("."):
        return read_extension(name) is None
    return name.startswith("_") and "." not in name


def why_passed_over(name: str, is_folder: bool, glob: str) -> LeftOutReason | None:
    """None if it is taken. A glob that starts with _ or . asks for such names.

    >>> why_passed_over("_2023", True, "*").name, why_passed_over("_2023", True, "_*")
    ('SET_APART', None)
    """
    if name == _UNFINISHED_FOLDER or name.lower().endswith(_UNFINISHED_ENDINGS):
        return LeftOutReason.UNFINISHED
    if not name.startswith(("_", ".")) or glob.startswith(name[0]):
        return None
    is_partition = is_folder and "=" in name
    if name.startswith("_") and (is_partition or read_extension(name)):
        return None
    return LeftOutReason.SET_APART


def why_no_table(name: str) -> LeftOutReason:
    return LeftOutReason.PACKED if name.lower().endswith(_PACKED_ENDINGS) else LeftOutReason.OTHER_ENDING


def not_reached(left_out: Sequence[LeftOut], real_locations: Collection[str]) -> list[LeftOut]:
    """Those that were not read after all, by another pattern or through a link."""
    if not left_out:
        return []
    reached = set()
    for location in real_locations:
        while location and location not in reached:
            reached.add(location)
            location = location.rpartition("/")[0]
    return [item for item in left_out if _real_location(item) not in reached]


def note_on(left_out: Sequence[LeftOut]) -> str:
    """One sentence, however many there are."""
    clauses = []
    for reason in LeftOutReason:
        names = list(dict.fromkeys(item.shown for item in left_out if item.reason is reason))
        if not names:
            continue
        listed = ", ".join(names[:_MOST_NAMED])
        if len(names) > _MOST_NAMED:
            listed += f" and {len(names) - _MOST_NAMED:,} more"
        clauses.append(f"{listed} ({reason.value.format(formats=read_formats())})")
    return f"Left out {'; '.join(clauses)}."


def _real_location(item: LeftOut) -> str:
    if is_remote(item.path) or item.reason is LeftOutReason.BROKEN_LINK:
        return str(item.path).rstrip("/")
    return str(item.path.resolve())
