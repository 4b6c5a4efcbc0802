"""What was edited in a model's job since it last made a current version.

Edits are told from what the job said then, not from the current version, so that a rollback is no edit.
"""

import json
from pathlib import Path
from typing import Any

from ...bayes_core.settings.base import ModelSettings
from ...configs.pipeline import ModelJob
from ...storage.sources.source import find_sources

# Settings that act on the summed tally, so that changing them needs no file.
_APPLIED_IN_FITTING = {"smoothing", "alpha", "class_prior", "prior", "grid", "level"}


class Edits:
    def __init__(
        self, job: ModelJob, folder: Path, applied: str | None, current: ModelSettings | None
    ) -> None:
        """`applied` is an earlier `stated`. A model that a person trained has none, and its own settings stand in."""
        family, _, pattern = getattr(job, "prior", "").partition(":")
        prior_files = find_sources([pattern], folder) if family in ("flips", "grid") else []
        now: dict[str, Any] = {
            "settings": job.settings.model_dump(mode="json"),
            "reading": job.read_options.meaning,
            "prior_files": [source.sha256 for source in prior_files],
        }
        then = (
            json.loads(applied)
            if applied
            else now | {"settings": (current or job.settings).model_dump(mode="json")}
        )
        # What a person has meanwhile trained in by hand needs no counting again.
        has = (current or job.settings).model_dump(mode="json")
        edited = {
            n for n, value in now["settings"].items() if value not in (then["settings"].get(n), has.get(n))
        }
        self.stated = json.dumps(now)
        self.any = now != then
        self.to_counting = sorted(edited - _APPLIED_IN_FITTING)
        self.to_reading = now["reading"] != then["reading"]
        self._fitting = {name: getattr(job, name) for name in _APPLIED_IN_FITTING & now["settings"].keys()}

    def applied_to(self, settings: ModelSettings) -> ModelSettings:
        return settings.model_copy(update=self._fitting) if self.any else settings
