"""The steps of a scoring job: each input that has not been scored is, once. None needs Prefect."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from ...bayes_core.analysis.drift import Drift
from ...bayes_core.kernels.hashing import digest
from ...configs.pipeline import ScoringJob
from ...storage.database.runs import RecordedRun, runs_of
from ...storage.destinations.naming import destination_for
from ...storage.sources.finding import find_sources, has_folder
from ...storage.sources.identity import not_among
from ...storage.sources.source import Source
from ..execution.inputs import find_job_inputs
from ..present.summaries import scoring_results, scoring_warnings
from ..score.publishing import finish_interrupted
from ..score.scoring import JobScoring, Scoring, notes_on_earlier_outputs
from ..versions.stored import has_model, load_model
from .inputs import usable
from .job_run import IDLE, JobRun, RunLog


@dataclass(frozen=True)
class Pending:
    log: RunLog
    sources: Sequence[Source] = ()
    scoring: JobScoring | None = None  # the model is loaded only if there are sources
    circumstances: str = ""  # under which a bad file stays bad


def find_pending(run: JobRun[ScoringJob], rescore: bool) -> Pending:
    """The finished inputs that are still to be scored."""
    job = run.job
    finish_interrupted(run.database, run.name)
    earlier = _earlier_runs(run)
    done = set() if rescore else {recorded_run.identity for recorded_run in earlier}
    matched, notes = find_job_inputs(run.database, job.input, run.project.folder, is_for_training=False)
    if not matched:  # an empty inbox is fine, but one that does not exist is a mistake
        folder = run.project.folder
        find_sources([pattern for pattern in job.input if not has_folder(pattern, folder)], folder)
    seen = RunLog(warnings=notes, seen=matched)
    nothing_new = RunLog(results=[f"{IDLE} to score."], failed_files=[])
    new = [source for source in matched if source.known_identity not in done]
    if not new:
        return Pending(RunLog.sum([seen, nothing_new]))
    model_name = job.model.partition("@")[0]
    if model_name in run.project.pipeline.models and not has_model(run.database, model_name):
        warning = f"There is nothing to score with until {model_name!r} has been trained."
        return Pending(replace(seen, warnings=[*notes, warning]))

    model = load_model(run.database, job.model)
    circumstances = digest(job.model_dump(), model.version.number)
    ready = usable(run, new, circumstances)
    sources = not_among(ready.sources, done)
    if not sources:
        return Pending(RunLog.sum([seen, ready.log, nothing_new]))
    scoring = JobScoring(Scoring(run.database, model, job, job.read_options), run.name)
    return Pending(RunLog.sum([seen, ready.log]), sources, scoring, circumstances)


def score_source(run: JobRun[ScoringJob], pending: Pending, source: Source) -> RunLog:
    assert pending.scoring is not None
    today = datetime.now(ZoneInfo(run.job.timezone)).date()
    output = pending.scoring.score(source, destination_for(run.job.output, source, today, run.project.folder))
    breaches = [breach for drift in output.files[0].drift for breach in _breaches(run.job, drift)]
    return RunLog(
        scoring_results(pending.scoring.scoring.model.version, output),
        scoring_warnings(output) + notes_on_earlier_outputs([output]),
        [f"{source.shown}: {breach}" for breach in breaches],
    )


def _earlier_runs(run: JobRun[ScoringJob]) -> list[RecordedRun]:
    if not run.database.exists():
        return []
    with run.database.reading() as connection:
        return runs_of(connection, run.name)


def _breaches(job: ScoringJob, drift: Drift) -> list[str]:
    figures_and_limits = {
        "max_psi": (drift.psi if drift.is_beyond_chance else None, job.max_psi),
        "max_unseen_share": (drift.unseen_share, job.max_unseen_share),
        "max_missing_share": (drift.missing_share, job.max_missing_share),
    }
    return [
        f"{drift.column} is at {figure:.3g}, over {key} = {limit:g}."
        for key, (figure, limit) in figures_and_limits.items()
        if figure is not None and limit is not None and figure > limit
    ]
