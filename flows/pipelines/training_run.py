"""One run of a model's job: bring the model up to date with its files."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ...bayes_core.errors import TallyflowError
from ...bayes_core.fitting import FittedClassifier
from ...bayes_core.messages import counted
from ...configs.pipeline import ClassifierJob
from ...configs.reading import ReadOptions
from ...storage.database.choices import Choices
from ...storage.database.saving import check_kind, update_model
from ...storage.database.versions import CURRENT, CountedFile, find_model, find_version
from ...storage.sources.locations import is_glob, path_of, shown
from ...storage.sources.source import FileError, Source, find_sources
from ..present.report import is_report_of, write_report
from ..present.summaries import training_lines
from ..train.changes import Changes, RewrittenError, changes_for
from ..train.earlier_rows import Lineage
from ..train.file_tallies import FileTallies
from ..train.fit import Fit, fit
from ..train.ingest import Draft, ingest, revise
from ..train.persist import persist
from ..versions.stored import StoredModel, has_model, load_current, load_model
from .edits import Edits
from .gate import held_back_twin, judge
from .job_run import IDLE, JobRun, culprit
from .project import Project


class TrainingRun(JobRun):
    def __init__(self, project: Project, name: str) -> None:
        super().__init__(project, f"models.{name}")  # also the lock that `update` and `forget` take
        self.name, self.job = name, project.pipeline.models[name]
        self._parent: StoredModel | None = None
        self._counted: list[CountedFile] = []
        self._applied: str | None = None
        self._decisions = Choices()

    def ingest(self) -> Draft | None:
        """The next version, or None if nothing has changed."""
        self._load_state()
        holdout = {source.path for source in self._holdout}
        matched = [source for source in self.find(self.job.data) if source.path not in holdout]
        if self._parent is None:
            find_sources([p for p in self.job.data if not matched or not is_glob(p)], self.project.folder)
        vanished = self._vanished(matched)
        known = {(file.path, file.sha256) for file in self._counted}
        unchanged = [source for source in matched if (str(source.path), source.known_sha256) in known]
        others = [source for source in matched if (str(source.path), source.known_sha256) not in known]
        version = self._parent and self._parent.version
        retrained = version.number if version and version.action == "train" else None  # its kinds may be new
        candidates = self._not_taken_out(self.usable(others, self._edits.stated, self.job.absent, retrained))

        tallies = FileTallies(self.database, self.name, self._options)
        while True:  # each bad file is set aside, and what was counted before it is not read again
            try:
                return self._if_new(self._draft(tallies, unchanged + candidates, vanished))
            except RewrittenError as error:
                raise self._ambiguous(f"{shown(error.path)} was rewritten") from None
            except (FileError, OSError) as error:
                if (source := culprit(error, candidates)) is None:
                    raise
                self.set_aside(source, error)
                candidates.remove(source)

    def train(self, draft: Draft) -> Fit:
        return fit(draft, self.project.folder)

    def persist(self, draft: Draft, fitted: Fit) -> None:
        """Store the version. It becomes current unless the gate holds it back."""
        verdict = None
        if (
            self._holdout
            and isinstance(self.job, ClassifierJob)
            and isinstance(fitted.model, FittedClassifier)
        ):
            verdict = judge(fitted.model, self._parent, self._holdout, self.job.margin, self._options)
        is_promoted = verdict is None or not verdict.holds_back
        with self.database.writing() as connection:
            model = persist(connection, draft, fitted, "pipeline", CURRENT if is_promoted else None)
            if is_promoted:
                update_model(connection, model.version.model_id, pipeline_settings=self._edits.stated)
            if verdict is not None:
                verdict.store(connection, model.version)
        results, warnings = training_lines(model)
        self.results += results
        self.warnings += draft.notes + warnings
        if verdict is not None:
            (self.results if is_promoted else self.warnings).append(verdict.in_words(model.version))

    def needs_report(self) -> bool:
        """A person may have changed the current version since the last run."""
        if self.job.report is None or not has_model(self.database, self.name):
            return False
        with self.database.reading() as connection:
            return not is_report_of(self._report_path, find_version(connection, self.name))

    def report(self) -> None:
        model = load_model(self.database, self.name)
        write_report(self.database, model, self._report_path, getattr(self.job, "lower_is_better", False))
        self.results.append(f"Wrote {shown(self._report_path)}.")

    @property
    def _report_path(self) -> Path:
        return path_of(str(self.job.report), self.project.folder)

    @cached_property
    def _holdout(self) -> list[Source]:
        return find_sources(getattr(self.job, "holdout", ()), self.project.folder)

    @cached_property
    def _edits(self) -> Edits:
        return Edits(
            self.job, self.project.folder, self._applied, self._parent and self._parent.version.settings
        )

    @property
    def _options(self) -> ReadOptions:
        stated = self.job.read_options
        return stated if self._parent is None or self._edits.to_reading else self._parent.reading_with(stated)

    def _load_state(self) -> None:
        if has_model(self.database, self.name):
            self._parent, self._counted = load_current(self.database, self.name)
            check_kind(self.name, self._parent.version.kind, self.job.settings)
            with self.database.reading() as connection:
                self._decisions = Choices(connection, self._parent.version.model_id)
                self._applied = getattr(find_model(connection, self.name), "pipeline_settings", None)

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

    def _not_taken_out(self, sources: Sequence[Source]) -> list[Source]:
        allowed, rejected = [], []
        for source in sources:
            is_rejected = self._decisions.rejects(source)
            is_grown = not is_rejected and self._decisions.rejects_start_of(source)
            if not (is_rejected or is_grown) or any(
                (file.path, file.sha256) == (str(source.path), source.sha256) for file in self._counted
            ):
                allowed.append(source)
            elif is_rejected:
                rejected.append(source)
            else:
                self.warnings.append(
                    f"{shown(source.path)} has grown, but still holds rows that a person took out, so none of it "
                    "is added. `tallyflow update` adds it."
                )
        if rejected:
            self.leave_no_trace_of(rejected)
            self.results.append(
                f"Left out {counted(len(rejected), 'file')} that `forget`, `promote` or `train` took out. "
                "`tallyflow status` lists them, and `tallyflow update` puts them back."
            )
        return allowed

    def _draft(
        self, tallies: FileTallies, sources: list[Source], vanished: list[CountedFile]
    ) -> Draft | None:
        parent, edits = self._parent, self._edits
        if parent is None:
            return (
                ingest(tallies, self.name, sources, self.job.settings, self.job.duplicates)
                if sources
                else None
            )
        gone = set(vanished)
        changes = changes_for(
            [file for file in self._counted if file not in gone],
            sources,
            self.job.duplicates,
            {"mirror": "replace", "accumulate": "add", None: None}[self.job.history],
            Lineage(tallies, parent.layout),
        )
        changes.removed += vanished
        if (edits.to_counting or edits.to_reading) and (recounted := self._recounted(tallies, changes)):
            return replace(recounted, parent=parent)
        if not (edits.any or changes.added or changes.removed):
            return None
        draft = revise(tallies, parent, self._counted, changes)
        reading = tallies.options if edits.to_reading else draft.reading
        return replace(draft, settings=edits.applied_to(draft.settings), reading=reading)

    def _recounted(self, tallies: FileTallies, changes: Changes) -> Draft | None:
        """Every file under the edited settings, if they are all still there."""
        kept = [file for file in self._counted if file not in changes.removed]
        on_disk = [source for file in kept if (source := _still_there(file))]
        if len(on_disk) == len(kept):
            return ingest(tallies, self.name, on_disk + changes.added, self.job.settings, "count")
        if self._edits.to_counting:
            raise TallyflowError(
                f"Changing `{self._edits.to_counting[0]}` means counting every file again, and some are gone or "
                "changed. Undo the change, or start afresh with `tallyflow train` or a new name."
            )
        changes.notes.append("Some counted files are gone, so the new read options apply to new files only.")
        return None

    def _if_new(self, draft: Draft | None) -> Draft | None:
        if self._parent is None:
            return draft
        if draft is None:
            self.results.append(f"{IDLE}: {self._parent.version} is unchanged.")
        elif self._holdout:
            with self.database.reading() as connection:
                if twin := held_back_twin(connection, draft, self._parent.version):
                    self.warnings.append(
                        f"Nothing new: {twin} is still held back. `tallyflow promote {twin}` overrules that."
                    )
                    return None
        return draft


def _still_there(file: CountedFile) -> Source | None:
    path = path_of(file.path)
    return source if path.is_file() and (source := Source.at(path)).sha256 == file.sha256 else None
