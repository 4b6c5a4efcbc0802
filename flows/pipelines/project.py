"""A pipeline file, with the folder and the database that it works in."""

import os
from pathlib import Path

from ...configs.pipeline import load_pipeline
from ...storage.database.database import Database
from ...storage.destinations.naming import check_pipeline_outputs

# How --db reaches a flow. A flow's parameters would put a password into Prefect's records.
DATABASE_OVERRIDE = "TALLYFLOW_PIPELINE_DB"


class Project:
    def __init__(self, path: Path | str) -> None:
        self.pipeline = load_pipeline(Path(path))
        check_pipeline_outputs(self.pipeline, Path(path))
        self.path = Path(path).resolve()
        self.folder = self.path.parent
        if override := os.environ.get(DATABASE_OVERRIDE):
            self.database = Database(override)
        else:
            self.database = Database(self.pipeline.database, self.folder)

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
