"""Who wrote a file. An output may replace only our own, and our own are no inputs.

The evidence, strongest first: a fingerprint in the database, one attached to the file, and the file's form.
"""

from enum import Enum, auto
from pathlib import Path

from ..database.database import Database
from ..database.outputs import OutputLedger, load_outputs
from ..sources.locations import is_remote
from .fingerprints import Fingerprint, attached_to
from .hallmarks import has_hallmarks


class Author(Enum):
    TALLYFLOW = auto()  # byte for byte
    PROBABLY_TALLYFLOW = auto()  # it has the form of an output, and nothing says that it was edited
    EDITOR = auto()  # an output was here, and somebody has changed or replaced it
    USER = auto()


class Authorship:
    def __init__(self, database: Database) -> None:
        self.ledger = OutputLedger()
        if database.exists():
            with database.reading() as connection:
                self.ledger = load_outputs(connection)
        self._is_ledger_current = not database.is_read_only

    def is_recorded(self, file: Path, size: int) -> bool:
        """Whether it is one of this database's outputs, under any name. It is read only if its size is."""
        digests = self.ledger.digests_by_size.get(size)
        if digests and _has_digest(file, digests):
            return True
        is_bare = size in self.ledger.bare_sizes or str(file.parent) in self.ledger.bare_folders
        return is_bare and has_hallmarks(file)

    def author_of(self, file: Path, size: int) -> Author:
        if self.is_recorded(file, size):
            return Author.TALLYFLOW
        attached = None if is_remote(file) else attached_to(file)
        if attached is not None:
            is_intact = attached.size == size and _has_digest(file, {attached.digest})
            return Author.TALLYFLOW if is_intact else Author.EDITOR
        if self._is_ledger_current and str(file) in self.ledger.locations:
            return Author.EDITOR
        return Author.PROBABLY_TALLYFLOW if has_hallmarks(file) else Author.USER


def _has_digest(file: Path, digests: set[str]) -> bool:
    try:
        return Fingerprint.of(file).digest in digests
    except OSError:  # whoever reads it as a table says what is wrong
        return False
