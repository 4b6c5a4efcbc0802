"""One run of a scoring job: each input that has not been scored is, once."""

from datetime import datetime
from itertools import chain, count
from pathlib import Path
from zoneinfo import ZoneInfo

from ...bayes_core.analysis.drift import Drift
from ...configs.outputs import OUTPUT_EXTENSION
from ...storage.database.runs import output_owners, runs_of
from ...storage.destinations.whole_file import sweep
from ...storage.sources.locations import is_glob, path_of, shown
from ...storage.sources.source import Source, find_sources
from ..present.summaries import scoring_lines
from ..score.scoring import Output, Scoring, output_for, publish
from ..versions.stored import has_model, load_model
from .job_run import IDLE, JobRun
from .project import Project


class ScoringRun(JobRun):
    def __init__(self, project: Project, name: str, rescore: bool = False) -> None:
        super().__init__(project, f"scoring.{name}")
        self.name, self.job, self._rescore = name, project.pipeline.scoring[name], rescore
        self._scoring: Scoring | None = None
        self._owners: dict[str, tuple[str, str]] = {}
        self._swept: set[Path] = set()

    def pending(self) -> list[Source]:
        """The finished inputs that are still to be scored. The model is loaded only if there are any."""
        done = self._finish_and_list_done()
        if self._rescore:
            done.clear()
        matched = self.find(self.job.input)
        if not matched:
            find_sources([p for p in self.job.input if not self._has_folder(p)], self.project.folder)
        new = [source for source in matched if (str(source.path), source.known_sha256) not in done]
        model_name = self.job.model.partition("@")[0]
        if new and model_name in self.project.pipeline.models and not has_model(self.database, model_name):
            self.warnings.append(f"There is nothing to score with until {model_name!r} has been trained.")
            return []
        model = load_model(self.database, self.job.model) if new else None
        new = _not_done(self.usable(new, self.job.model_dump(), model and model.version.number), done)
        if model is None or not new:
            self.results.append(f"{IDLE} to score.")
            return []
        self._scoring = Scoring(self.database, model, self.job, self.job.read_options)
        with self.database.reading() as connection:
            self._owners = output_owners(connection)
        return new

    def score(self, source: Source) -> Output:
        assert self._scoring is not None
        wanted = output_for(
            self.job.output, source, datetime.now(ZoneInfo(self.job.timezone)).date(), self.project.folder
        )
        tables, layout = self._scoring.open([source], wanted)
        if wanted.parent not in self._swept:
            sweep(wanted.parent)
            self._swept.add(wanted.parent)
        with self.database.lock(f"outputs in {wanted.parent}"):  # another job may want the same name
            path = self._free_name(wanted, source)
            output = self._scoring.write(tables, layout, path, self.name)
        self._owners[str(path)] = (str(source.path), source.sha256)
        results, warnings = scoring_lines(self._scoring.model.version, output)
        self.results += results
        self.warnings += warnings
        self.problems += [
            f"{shown(source.path)}: {breach}"
            for drift in output.files[0].drift
            for breach in self._breaches(drift)
        ]
        return output

    def _finish_and_list_done(self) -> set[tuple[str, str]]:
        if not self.database.exists():
            return set()
        with self.database.reading() as connection:
            runs = runs_of(connection, self.name)
        for run in runs:
            if run.draft_path is not None:
                publish(self.database, path_of(run.draft_path), path_of(run.output_path))
        return {(run.input_path, run.input_sha256) for run in runs}

    def _has_folder(self, pattern: str) -> bool:
        """An empty inbox is fine, but one that does not exist is a mistake."""
        path = path_of(pattern, self.project.folder)
        return next(folder for folder in path.parents if not is_glob(str(folder)) or folder.is_dir()).is_dir()

    def _free_name(self, wanted: Path, source: Source) -> Path:
        """A name that no file has, and that no other input ever had."""
        stem = OUTPUT_EXTENSION.sub("", wanted.name)
        extension = wanted.name.removeprefix(stem)
        further = (wanted.with_name(f"{stem}-{number}{extension}") for number in count(2))

        def is_free(path: Path) -> bool:
            owner = self._owners.get(str(path))
            return not path.exists() and (owner is None or owner == (str(source.path), source.sha256))

        return next(filter(is_free, chain([wanted], further)))

    def _breaches(self, drift: Drift) -> list[str]:
        figures = {
            "max_psi": drift.psi if drift.is_beyond_chance else None,
            "max_unseen_share": drift.unseen_share,
            "max_missing_share": drift.missing_share,
        }
        return [
            f"{drift.column} is at {figure:.3g}, over {key} = {limit:g}."
            for key, figure in figures.items()
            if figure is not None and (limit := getattr(self.job, key)) is not None and figure > limit
        ]


def _not_done(sources: list[Source], done: set[tuple[str, str]]) -> list[Source]:
    """A file is hashed only if it could be one that is done: by its path, or where a folder has been moved."""
    if not sources:
        return []
    known_paths = {path for path, _ in done}
    folders = {path.rpartition("/")[0] for path in known_paths}
    lost = {folder for folder in folders if not path_of(folder).exists()}
    moved = {(path.rpartition("/")[2], sha256) for path, sha256 in done if path.rpartition("/")[0] in lost}
    return [
        source
        for source in sources
        if str(source.path) not in known_paths or (str(source.path), source.sha256) not in done
        if not moved or (source.path.name, source.sha256) not in moved
    ]
