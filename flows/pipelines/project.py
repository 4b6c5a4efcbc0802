"""A pipeline file, with the folder and the database that it works in."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from ...configs.pipeline import load_pipeline
from ...storage.database.database import Database
from ...storage.database.folders import follow_folder
from ...storage.destinations.naming import check_pipeline_outputs

# How --db reaches a flow. A flow's parameters would put a password into Prefect's records.
DATABASE_OVERRIDE = "TALLYFLOW_PIPELINE_DB"


class _ProjectDatabase(Database):
    """Whoever takes a job's lock finds its paths in this folder, even if another checkout ran it last."""

    def __init__(self, location: str | None, base: Path, pipeline_file: Path, jobs: Collection[str]) -> None:
        super().__init__(location, base)
        self._pipeline_file = pipeline_file
        self._jobs = jobs

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        with super().lock(name):
            if name in self._jobs:
                follow_folder(self, self._pipeline_file, name)
            yield


class Project:
    def __init__(self, path: Path | str) -> None:
        self.pipeline = load_pipeline(Path(path))
        check_pipeline_outputs(self.pipeline, Path(path))
        self.path = Path(path).resolve()
        self.folder = self.path.parent
        if override := os.environ.get(DATABASE_OVERRIDE):
            self.database = _ProjectDatabase(override, Path(), self.path, self.pipeline.jobs)
        else:
            self.database = _ProjectDatabase(
                self.pipeline.database, self.folder, self.path, self.pipeline.jobs
            )

    @property
    def title(self) -> str:
        return self.folder.name if self.path.stem == "pipeline" else self.path.stem

    @property
    def state_folder(self) -> Path:
        """For the Prefect server that we start. It holds a login, so it is private and ignored by git."""
        root = self.folder / ".tallyflow"
        root.mkdir(0o700, exist_ok=True)
        (root / ".gitignore").write_text("*\n")
        (root / self.path.stem).mkdir(exist_ok=True)
        return root / self.path.stem
