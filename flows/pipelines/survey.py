"""The first step of a model's job: what the database holds, and which sources there are."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...bayes_core.kernels.hashing import digest
from ...bayes_core.messages import counted
from ...bayes_core.settings.base import ModelSettings
from ...configs.pipeline import TrainingJob
from ...configs.reading import ReadOptions
from ...storage.database.choices import Choices, load_choices
from ...storage.database.saving import check_kind
from ...storage.database.versions import find_model
from ...storage.sources.counted_file import CountedFile
from ...storage.sources.finding import find_sources
from ...storage.sources.locations import is_glob
from ...storage.sources.source import Identity, Source
from ..execution.inputs import find_job_inputs
from ..kinds.registry import kind_named
from ..versions.stored import StoredModel, has_model, load_current
from .edits import Edits, edits_of
from .inputs import usable
from .job_run import JobRun, RunLog
from .plan import files_to_drop


@dataclass(frozen=True)
class ModelState:
    current: StoredModel[Any] | None = None
    counted: Sequence[CountedFile] = ()
    choices: Choices = field(default_factory=Choices)
    applied: str | None = None  # what the job said when it last made a current version

    @property
    def settings(self) -> ModelSettings | None:
        return None if self.current is None else self.current.version.settings


@dataclass(frozen=True)
class Survey:
    state: ModelState
    edits: Edits
    options: ReadOptions
    holdout: list[Source]
    unchanged: list[Source]  # known, without reading them, to be counted
    candidates: list[Source]  # finished, not known to be bad, and not taken out by a person
    rejected: list[Source]  # that a person took out
    vanished: list[CountedFile]  # to be dropped
    circumstances: str  # under which a bad file stays bad
    log: RunLog


def survey(run: JobRun[TrainingJob]) -> Survey:
    job = run.job
    folder = run.project.folder
    state = _state(run)
    find_sources(job.holdout_patterns, folder)  # a holdout that is not there is a mistake
    holdout, _ = find_job_inputs(run.database, job.holdout_patterns, folder)
    held_out = {source.location for source in holdout}
    found = find_job_inputs(run.database, job.data, folder)
    matched = [source for source in found.sources if source.location not in held_out]
    if state.current is None:  # a first run with a misspelt name, or no data at all, is a mistake
        find_sources([pattern for pattern in job.data if not matched or not is_glob(pattern)], folder)
    vanished = files_to_drop(
        run.name, job, state.counted, {source.location for source in matched}, state.choices
    )

    named = find_sources(kind_named(job.settings.model_kind).files_named_by(job.settings), folder)
    edits = edits_of(job, [source.content_key for source in named], state.applied, state.settings)
    options = job.read_options
    if state.current is not None and not edits.to_reading:
        options = state.current.reading_with(options)

    known = {file.identity for file in state.counted}
    unchanged = [source for source in matched if source.known_identity in known]
    others = [source for source in matched if source.known_identity not in known]
    circumstances = digest(edits.statement, job.absent, _trained_by_hand(state))
    ready = usable(run, others, circumstances)
    allowed, rejected, said = _sorted_by_choices(ready.sources, known, state.choices)
    seen = [source for source in matched if source not in rejected]  # what was taken out may have been erased
    log = RunLog.sum([ready.log, said, RunLog(warnings=found.notes, seen=seen)])
    return Survey(
        state, edits, options, holdout, unchanged, allowed, list(rejected), vanished, circumstances, log
    )


def _state(run: JobRun[TrainingJob]) -> ModelState:
    if not has_model(run.database, run.name):
        return ModelState()
    current, files = load_current(run.database, run.name)
    check_kind(run.name, current.kind, run.job.settings)
    with run.database.reading() as connection:
        choices = load_choices(connection, current.version.model_id)
        model = find_model(connection, run.name)
    return ModelState(current, files, choices, None if model is None else model.pipeline_settings)


def _trained_by_hand(state: ModelState) -> int | None:
    """The current version's number, if `train` made it: under its new kinds, a bad file may be good."""
    if state.current is None or state.current.version.action != "train":
        return None
    return state.current.version.number


def _sorted_by_choices(
    sources: Sequence[Source], known: Collection[Identity], choices: Choices
) -> tuple[list[Source], set[Source], RunLog]:
    """Those that may be added, those that a person took out, and what to say."""
    allowed = []
    rejected = set()
    warnings = []
    for source in sources:
        is_rejected = choices.rejects(source)
        is_barred = is_rejected or choices.rejects_start_of(source)
        if not is_barred or source.identity in known:
            allowed.append(source)
        elif is_rejected:
            rejected.add(source)
        else:
            warnings.append(
                f"{source.shown} has grown, but still holds rows that a person took out, so none of it "
                "is added. `tallyflow update` adds it, unless they were erased."
            )
    results = []
    if rejected:
        results.append(
            f"Left out {counted(len(rejected), 'file')} that `forget`, `promote` or `train` took out. "
            "`tallyflow status` lists them, and `tallyflow update` puts back those that were not erased."
        )
    return allowed, rejected, RunLog(results, warnings)
