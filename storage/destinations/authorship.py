"""Who wrote a file. An output may replace only our own, and our own are no inputs.

The evidence, strongest first: a fingerprint in the database, one attached to the file, and a run's record of
its place, size and time. A table's form is no evidence, since an edit keeps it.
"""

from datetime import UTC
from enum import Enum, auto
from pathlib import Path

from ..database.database import Database
from ..database.outputs import OutputLedger, load_outputs
from ..sources.locations import is_remote
from .fingerprints import Fingerprint, attached_to
from .hallmarks import has_hallmarks, is_our_document
from .whole_file import output_holding

_TIME_RESOLUTION = 1  # seconds, to which the end of a run is recorded


class Author(Enum):
    TALLYFLOW = auto()  # and it is as it was written
    PROBABLY_TALLYFLOW = (
        auto()
    )  # an export, report or picture by its form. Format 0001 has no record of those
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
        """Whether it passes for one of this database's outputs, under any name. It is read only if its size does.

        That is enough to leave it out, but not to replace it.
        """
        if self._has_recorded_digest(file, size):
            return True
        is_bare = size in self.ledger.bare_sizes or str(file.parent) in self.ledger.bare
        return is_bare and has_hallmarks(file)

    def author_of(self, file: Path, size: int) -> Author:
        if self._has_recorded_digest(file, size):
            return Author.TALLYFLOW
        attached = None if is_remote(file) else attached_to(file)
        if attached is not None:
            is_intact = attached.size == size and _has_digest(file, {attached.digest})
            return Author.TALLYFLOW if is_intact else Author.EDITOR
        if self._is_as_its_run_left_it(file, size):
            return Author.TALLYFLOW
        if self._is_ledger_current and str(file) in self.ledger.locations:
            return Author.EDITOR
        return Author.PROBABLY_TALLYFLOW if is_our_document(file) else Author.USER

    def _has_recorded_digest(self, file: Path, size: int) -> bool:
        digests = self.ledger.digests_by_size.get(size)
        return digests is not None and _has_digest(file, digests)

    def _is_as_its_run_left_it(self, file: Path, size: int) -> bool:
        output = self.ledger.bare.get(str(output_holding(file)))
        if output is None or output.size not in (None, size):
            return False
        if not is_remote(file):  # an object's time is that of its publishing, which follows the record
            finished = output.finished_at.replace(tzinfo=UTC).timestamp()
            if file.stat().st_mtime >= finished + _TIME_RESOLUTION:
                return False
        return has_hallmarks(file)


def _has_digest(file: Path, digests: set[str]) -> bool:
    try:
        return Fingerprint.of(file).digest in digests
    except OSError:  # whoever reads it as a table says what is wrong
        return False
