"""A file as a destination, on this machine or in an object store. Its extension picks its format.

An output of several parts is a folder of that name, as Spark writes them.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow as pa

from ...bayes_core.errors import TallyflowError
from ..formats.protocols import FormatWriter
from ..formats.registry import Extension, written_extension, written_suffixes
from ..sources.locations import located, path_of, size_and_stamp
from ..sources.source import Identity, Source
from . import whole_file
from .destination import Destination, OutputDraft, SealedDraft


class FileDestination(Destination):
    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self.path = path
        self._extension = _extension_of(path.name)

    @classmethod
    def claims(cls, name: str) -> bool:
        return True

    @classmethod
    def check_name(cls, name: str) -> None:
        _extension_of(name)

    @classmethod
    def named(cls, name: str, base: Path) -> Destination:
        return cls(located(path_of(name, base)))

    @property
    def has_typed_cells(self) -> bool:
        return self._extension.format.writer_class.has_typed_cells

    @property
    def area(self) -> str:
        return str(self.path.parent)

    @property
    def replaced_file(self) -> Path:
        return self.path

    @contextmanager
    def drafting(self, parts: int, job: str | None = None) -> Iterator[OutputDraft]:
        with whole_file.draft_of(self.path, has_parts=parts > 1, job=job) as draft:
            files = [draft]
            if parts > 1:
                _, ending = self._extension.split(self.path.name)
                files = [draft / whole_file.part_name(index, ending) for index in range(parts)]
            yield _FileDraft(draft, files, self.path)

    def discard(self, draft_location: str) -> None:
        whole_file.discard(path_of(draft_location))

    def publish(self, draft_location: str) -> None:
        sealed = path_of(draft_location)
        if sealed.exists():
            whole_file.give_name(sealed, self.path)

    def has_draft(self, draft_location: str) -> bool:
        return path_of(draft_location).exists()

    def is_abandoned(self, draft_location: str) -> bool:
        return whole_file.is_abandoned(path_of(draft_location))

    def sweep(self, job: str | None, recorded: Collection[str]) -> None:
        whole_file.sweep(self.path.parent, job, recorded)

    def is_free(self, source: Source, owners: Mapping[str, Identity]) -> bool:
        """No file has the name, and no other input ever had it."""
        if self.path.exists():
            return False
        return self.location not in owners or owners[self.location] == source.identity

    def alternatives(self) -> Iterator[Destination]:
        stem, ending = self._extension.split(self.path.name)
        for number in count(2):
            yield FileDestination(self.path.with_name(f"{stem}-{number}{ending}"))


class _FileDraft(OutputDraft):
    def __init__(self, path: Path, files: list[Path], final_path: Path) -> None:
        self._path = path
        self._final_path = final_path
        self.parts = [partial(_open_writer, file, final_path.name) for file in files]

    def seal(self) -> SealedDraft:
        sealed, fingerprints = whole_file.seal(self._path, self._final_path)
        if sealed.is_dir():
            return SealedDraft(str(sealed), None, fingerprints)
        size, _ = size_and_stamp(sealed)
        return SealedDraft(str(sealed), size, fingerprints)


def _open_writer(path: Path, final_name: str, schema: pa.Schema, raw_formulas: bool) -> FormatWriter[Any]:
    extension = _extension_of(final_name)
    return extension.format.writer_class(path, extension, schema, raw_formulas)


def _extension_of(name: str) -> Extension:
    extension = written_extension(name)
    if extension is None:
        raise TallyflowError(f"The output {name!r} must end in {written_suffixes()}, which picks its format.")
    return extension
