"""The steps of a model's job after the survey. Each takes values and gives values, and none needs Prefect."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ...bayes_core.errors import TallyflowError
from ...configs.pipeline import TrainingJob
from ...storage.database.saving import update_model
from ...storage.database.versions import CURRENT, find_version
from ...storage.sources.errors import SourceError
from ...storage.sources.identity import unchanged_source
from ...storage.sources.locations import path_of, shown
from ...storage.sources.source import Source
from ..kinds.kind import Fit
from ..present.report import is_report_of, write_report
from ..present.summaries import stored_line
from ..train.changes import Changes, changes_for
from ..train.comparing import Comparer
from ..train.file_tallies import FileTallies
from ..train.ingest import Draft, count_afresh_for, count_for, ingest, revise
from ..train.persist import persist
from ..train.policy import OverlapError, RewrittenError
from ..train.preparing import prepare
from ..train.unsketched import sketch_erased
from ..versions.stored import has_model, load_model
from .edits import Edits
from .inputs import culprit, set_aside
from .job_run import IDLE, JobRun, RunLog, stopped_by
from .plan import CountAfresh, Plan, Revise, history_needed, plan_run, policy_of
from .promotion_gate import GateVerdict, held_back_twin
from .retrying import may_pass
from .survey import Survey


@dataclass(frozen=True)
class Ingested:
    draft: Draft | None  # None if there is no version to make
    log: RunLog


def ingest_changes(run: JobRun[TrainingJob], found: Survey) -> Ingested:
    """Each bad file is set aside and the plan made again. What was counted before it is not read again."""
    tallies = FileTallies(run.database, run.name, found.options)
    found, comparer = _prepared(run, found, tallies)
    sources = {source.location: source for source in [*found.unchanged, *found.candidates]}
    logs = []
    while True:
        try:
            changes = _changes(run, found, comparer, list(sources.values()))
            draft = _carry_out(run, found, tallies, _plan(run, found, changes))
            break
        except RewrittenError as error:
            mistake = history_needed(run.name, f"{shown(error.location)} was rewritten")
        except OverlapError as error:
            for refusal in (error, *error.others):
                logs.append(set_aside(run, sources.pop(refusal.location), refusal, found.circumstances))
            continue
        except (TallyflowError, OSError) as error:
            source = culprit(error, [source for source in found.candidates if source.location in sources])
            if source is not None and isinstance(error, SourceError | OSError):
                logs.append(set_aside(run, sources.pop(source.location), error, found.circumstances))
                continue
            mistake = error
        if not logs or may_pass(mistake):
            raise mistake
        return Ingested(
            None, RunLog.sum([*logs, stopped_by(run, mistake)])
        )  # raising would lose the bad files

    if (idle := _why_idle(run, found, draft)) is not None:
        return Ingested(None, RunLog.sum([*logs, idle, RunLog(warnings=changes.notes)]))
    return Ingested(draft, RunLog.sum(logs))


def store_version(
    run: JobRun[TrainingJob], edits: Edits, draft: Draft, fitted: Fit, verdict: GateVerdict | None
) -> RunLog:
    """The version becomes current unless the gate holds it back."""
    is_promoted = verdict is None or not verdict.holds_back
    with run.database.writing() as connection:
        model = persist(connection, draft, fitted, "pipeline", CURRENT if is_promoted else None)
        if is_promoted:
            update_model(connection, model.version.model_id, pipeline_settings=edits.statement)
        if verdict is not None:
            verdict.store(connection, model.version)
    results = [stored_line(model.version), *model.results_in_words()]
    warnings = [*draft.notes, *fitted.notes, *model.warnings()]
    if verdict is not None:
        lines = results if is_promoted else warnings
        lines.append(verdict.in_words(model.version))
    return RunLog(results, warnings)


def needs_report(run: JobRun[TrainingJob]) -> bool:
    """A person may have changed the current version since the last run."""
    if run.job.report is None or not has_model(run.database, run.name):
        return False
    with run.database.reading() as connection:
        return not is_report_of(_report_path(run), find_version(connection, run.name))


def report_current(run: JobRun[TrainingJob]) -> RunLog:
    path = _report_path(run)
    write_report(run.database, load_model(run.database, run.name), path, run.job.prefers_lower)
    return RunLog(results=[f"Wrote {shown(path)}."])


def _prepared(
    run: JobRun[TrainingJob], found: Survey, tallies: FileTallies
) -> tuple[Survey, Comparer | None]:
    state = found.state
    if state.current is None:
        return found, None
    counted, comparer = prepare(
        tallies, state.current, state.counted, [*found.unchanged, *found.candidates], policy_of(run.job)
    )
    sketch_erased(found.rejected, state.choices, comparer)
    return replace(found, state=replace(state, counted=counted)), comparer


def _changes(
    run: JobRun[TrainingJob], found: Survey, comparer: Comparer | None, sources: list[Source]
) -> Changes:
    """Reads the sources that are not counted as they are."""
    state = found.state
    if state.current is None or comparer is None:
        return Changes(added=sources)
    if found.edits.to_counting:
        count = partial(count_afresh_for, comparer.tallies, run.job.settings)
    else:
        count = partial(count_for, comparer.tallies, state.current)
    staying = Changes(removed=found.vanished).kept_of(state.counted)
    changes = changes_for(staying, sources, count, comparer, policy_of(run.job), state.choices)
    return replace(changes, removed=[*changes.removed, *found.vanished])


def _plan(run: JobRun[TrainingJob], found: Survey, changes: Changes) -> Plan:
    state = found.state
    kept = {
        file: unchanged_source(file) if found.edits.need_recount else None
        for file in changes.kept_of(state.counted)
    }
    return plan_run(run.job, found.edits, state.settings, kept, changes)


def _carry_out(run: JobRun[TrainingJob], found: Survey, tallies: FileTallies, plan: Plan) -> Draft | None:
    current = found.state.current
    folder = run.project.folder
    match plan:
        case CountAfresh(sources, policy):
            draft = ingest(tallies, run.name, sources, run.job.settings, policy, folder)
            return draft if current is None else replace(draft, parent=current.version.number)
        case Revise(changes, new_settings, new_reading):
            assert current is not None
            return revise(tallies, current, found.state.counted, changes, new_settings, new_reading, folder)
        case None:
            return None


def _why_idle(run: JobRun[TrainingJob], found: Survey, draft: Draft | None) -> RunLog | None:
    current = found.state.current
    if current is None:
        return None
    if draft is None:
        return RunLog(results=[f"{IDLE}: {current.version} is unchanged."])
    twin = held_back_twin(run.database, draft, current.version) if found.holdout else None
    if twin is None:
        return None
    return RunLog(warnings=[f"{IDLE}: {twin} is still held back. `tallyflow promote {twin}` overrules that."])


def _report_path(run: JobRun[TrainingJob]) -> Path:
    return path_of(str(run.job.report), run.project.folder)
