"""One run of a model's job: bring the model up to date with its files."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...bayes_core.errors import TallyflowError, counted
from ...bayes_core.metrics import Metrics
from ...bayes_core.trained import Trained
from ...configs.pipeline import ClassifierJob
from ...configs.reading import ReadOptions
from ...configs.scoring import Decision
from ...storage.database.decisions import Decisions
from ...storage.database.evaluations import add_evaluation
from ...storage.database.saving import check_kind, update_model
from ...storage.database.versions import CURRENT, CountedFile, files_of, find_model, history
from ...storage.tables.locations import is_glob, path_of, shown
from ...storage.tables.sources import FileError, Source, find_sources
from ..changes import Changes, RewrittenError, changes_for
from ..evaluation import measure
from ..file_tallies import FileTallies
from ..fit import Fit, fit
from ..ingest import Draft, ingest, revise
from ..lineage import Lineage
from ..persist import persist
from ..stored import StoredModel, has_model, load_current, load_model
from ..summaries import training_lines
from .job_run import JobRun, culprit
from .project import Project

# Settings that act on the summed tally, so that changing them needs no file.
_APPLIED_IN_FITTING = {"smoothing", "alpha", "class_prior", "prior", "grid", "level"}


class TrainingRun(JobRun):
    def __init__(self, project: Project, name: str) -> None:
        super().__init__(project, f"models.{name}")  # also the lock that `update` and `forget` take
        self.name, self.job = name, project.pipeline.models[name]
        self._patterns_to_hold_out = self.job.holdout if isinstance(self.job, ClassifierJob) else ()
        self._parent: StoredModel | None = None
        self._counted: list[CountedFile] = []
        self._decisions, self._is_promoted = Decisions(), False
        self._applied: dict[str, Any] = {}  # the job's settings when it last made a current version

    def ingest(self) -> Draft | None:
        """The next version, or None if nothing has changed."""
        self._load_state()
        holdout = {source.path for source in find_sources(self._patterns_to_hold_out, self.project.folder)}
        matched = [source for source in self.find(self.job.data) if source.path not in holdout]
        if self._parent is None:
            self._require_named_files(matched)
        vanished = self._vanished(matched)
        known = {(file.path, file.sha256) for file in self._counted}
        unchanged = [source for source in matched if (str(source.path), source.known_sha256) in known]
        others = [source for source in matched if (str(source.path), source.known_sha256) not in known]
        version = self._parent and self._parent.version
        retrained = version.number if version and version.action == "train" else None  # its kinds may be new
        candidates = self.usable(others, self._stated(), self.job.absent, retrained)

        tallies = FileTallies(self.database, self.name, self._options())
        while True:  # each bad file is set aside, and what was counted before it is not read again
            try:
                draft = self._draft(tallies, unchanged, candidates, vanished)
                break
            except RewrittenError as error:
                raise self._ambiguous(f"{shown(error.path)} was rewritten") from None
            except (FileError, OSError) as error:
                if (source := culprit(error, candidates)) is None:
                    raise
                self.set_aside(source, error)
                candidates.remove(source)
        if draft is None and self._parent is not None:
            self.results.append(f"Nothing new: {self._parent.version} is unchanged.")
        return None if draft is None or self._was_held_back(draft) else draft

    def train(self, draft: Draft) -> Fit:
        return fit(draft, self.project.folder)

    def persist(self, draft: Draft, fitted: Fit) -> StoredModel:
        """Store the version. It becomes current unless the gate holds it back."""
        holdout = find_sources(self._patterns_to_hold_out, self.project.folder)
        new = old = None
        if holdout and isinstance(fitted.model, Trained):
            new = self._measure(fitted.model, holdout)
        if (
            new is not None
            and self._parent is not None
            and self._parent.layout.required[0] == draft.layout.required[0]
        ):
            old = self._measure(self._parent.as_classifier("a holdout"), holdout)
        margin = self.job.margin if isinstance(self.job, ClassifierJob) else 0
        is_worse = new is not None and old is not None and new.log_loss > old.log_loss + margin
        with self.database.writing() as connection:
            model = persist(connection, draft, fitted, "pipeline", None if is_worse else CURRENT)
            if not is_worse:
                update_model(connection, model.version.model_id, pipeline_settings=json.dumps(self._stated()))
            for measured, metrics in ((model, new), (self._parent, old)):
                if measured is not None and metrics is not None:
                    add_evaluation(connection, measured.version.id, [str(s.path) for s in holdout], metrics)
        self._is_promoted = not is_worse
        results, warnings = training_lines(model)
        self.results += results
        self.warnings += draft.notes + warnings
        if new is not None and old is not None and self._parent is not None:
            verdict = f"is held back: {self._parent.version} stays current" if is_worse else "is now current"
            (self.warnings if is_worse else self.results).append(
                f"{model.version} {verdict}. Its holdout log loss is {new.log_loss:.4f} against {old.log_loss:.4f}, "
                f"and the margin is {margin:g}."
            )
        return model

    def needs_report(self) -> bool:
        return (
            self.job.report is not None
            and has_model(self.database, self.name)
            and (self._is_promoted or not self._report_path().exists())
        )

    def report(self) -> None:
        from ..report.page import write_report

        model = load_model(self.database, self.name)
        write_report(self.database, model, self._report_path(), getattr(self.job, "lower_is_better", False))
        self.results.append(f"Wrote {shown(self._report_path())}.")

    def _report_path(self) -> Path:
        return path_of(str(self.job.report), self.project.folder)

    def _load_state(self) -> None:
        if not has_model(self.database, self.name):
            return
        self._parent, self._counted = load_current(self.database, self.name)
        version = self._parent.version
        check_kind(self.name, version.kind, self.job.settings)
        with self.database.reading() as connection:
            self._decisions = Decisions(connection, version.model_id)
            model = find_model(connection, self.name)
        stored = None if model is None else model.pipeline_settings
        self._applied = (
            json.loads(stored)
            if stored
            else self._stated() | {"settings": version.settings.model_dump(mode="json")}
        )

    def _stated(self) -> dict[str, Any]:
        """All that the pipeline file says about how the model is made."""
        family, _, pattern = getattr(self.job, "prior", "").partition(":")
        prior_files = find_sources([pattern], self.project.folder) if family in ("flips", "grid") else []
        return {
            "settings": self.job.settings.model_dump(mode="json"),
            "reading": self.job.read_options.meaning,
            "prior_files": [source.sha256 for source in prior_files],
        }

    def _options(self) -> ReadOptions:
        is_edited = self._parent is None or self._applied["reading"] != self._stated()["reading"]
        return (
            self.job.read_options
            if is_edited or self._parent is None
            else self._parent.reading_with(self.job.read_options)
        )

    def _require_named_files(self, matched: Sequence[Source]) -> None:
        named = [pattern for pattern in self.job.data if not matched or not is_glob(pattern)]
        find_sources(named, self.project.folder)

    def _vanished(self, matched: Sequence[Source]) -> list[CountedFile]:
        """The counted files that `history` says to drop."""
        present = {str(source.path) for source in matched}
        gone = [
            file for file in self._counted if file.path not in present and not self._decisions.wants(file)
        ]
        if gone and self.job.history is None:
            raise self._ambiguous(f"{shown(gone[0].path)} is gone")
        return gone if self.job.history == "mirror" else []

    def _ambiguous(self, event: str) -> TallyflowError:
        return TallyflowError(
            f'{event} since it was counted. Under [models.{self.name}], set history = "mirror" to make the model '
            'the files that match now, or history = "accumulate" to keep all that was ever counted.'
        )

    def _draft(
        self,
        tallies: FileTallies,
        unchanged: list[Source],
        candidates: list[Source],
        vanished: list[CountedFile],
    ) -> Draft | None:
        parent, settings = self._parent, self.job.settings
        if parent is None:
            return (
                ingest(tallies, self.name, candidates, settings, self.job.duplicates) if candidates else None
            )
        changes = self._changes(tallies, parent, unchanged + candidates, vanished)
        stated = self._stated()
        edited = {
            name for name, value in stated["settings"].items() if value != self._applied["settings"].get(name)
        }
        if edited - _APPLIED_IN_FITTING or stated["reading"] != self._applied["reading"]:
            kept = [file for file in self._counted if file not in changes.removed]
            on_disk = [source for file in kept if (source := _still_there(file))]
            if len(on_disk) == len(kept):
                return replace(
                    ingest(tallies, self.name, on_disk + changes.added, settings, "count"), parent=parent
                )
            if edited - _APPLIED_IN_FITTING:
                raise TallyflowError(
                    f"Changing `{min(edited - _APPLIED_IN_FITTING)}` means counting every file again, and some "
                    "are gone or changed. Undo the change, or start afresh with `tallyflow train` or a new name."
                )
            changes.notes.append(
                "Some counted files are gone, so the new read options apply to new files only."
            )
        if stated == self._applied and not changes.added and not changes.removed:
            return None
        draft = revise(tallies, parent, self._counted, changes)
        if stated == self._applied:
            return draft
        fitting = {name: getattr(settings, name) for name in _APPLIED_IN_FITTING & stated["settings"].keys()}
        return replace(
            draft,
            settings=draft.settings.model_copy(update=fitting),
            reading=tallies.options if stated["reading"] != self._applied["reading"] else draft.reading,
        )

    def _changes(
        self, tallies: FileTallies, parent: StoredModel, sources: list[Source], vanished: list[CountedFile]
    ) -> Changes:
        known = {(file.path, file.sha256) for file in self._counted}
        others = [source for source in sources if (str(source.path), source.known_sha256) not in known]
        rejected = [s for s in others if self._decisions.rejects(s) and (str(s.path), s.sha256) not in known]
        grown = [
            source for source in others if source not in rejected and self._decisions.rejects_start_of(source)
        ]
        self.leave_no_trace_of(rejected)
        gone = set(vanished)
        changes = changes_for(
            [file for file in self._counted if file not in gone],
            [source for source in sources if source not in rejected and source not in grown],
            self.job.duplicates,
            {"mirror": "replace", "accumulate": "add", None: None}[self.job.history],
            Lineage(tallies, parent.layout),
        )
        changes.removed += vanished
        self.warnings += [
            f"{shown(source.path)} has grown, but still holds rows that a person took out, so none of it is added. "
            "`tallyflow update` adds it."
            for source in grown
            if (str(source.path), source.sha256) not in known
        ]
        if rejected:
            self.results.append(
                f"Left out {counted(len(rejected), 'file')} that a person took out. `tallyflow update` puts one back."
            )
        return changes

    def _was_held_back(self, draft: Draft) -> bool:
        """Whether the gate has already judged these very files and settings."""
        if self._parent is None or not self._patterns_to_hold_out:
            return False
        with self.database.reading() as connection:
            (latest,) = history(connection, self.name, last=1)
            is_same = set(files_of(connection, latest)) == set(draft.files)
        is_same &= latest.settings.model_dump() == draft.settings.model_dump()
        if is_same and latest.action == "pipeline" and latest.number != self._parent.version.number:
            self.warnings.append(
                f"Nothing new: {latest} is still held back. `tallyflow promote {latest}` overrules that."
            )
            return True
        return False

    def _measure(self, trained: Trained, holdout: Sequence[Source]) -> Metrics:
        return measure(trained, holdout, Decision(), self._options())[0]


def _still_there(file: CountedFile) -> Source | None:
    path = path_of(file.path)
    return source if path.is_file() and (source := Source.at(path)).sha256 == file.sha256 else None
