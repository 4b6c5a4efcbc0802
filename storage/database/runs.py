"""The ledger of scoring runs, and of each pipeline job's last run and failed files."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, delete, insert, select, update

from ...bayes_core.analysis.drift import Drift
from ..destinations.destination import SealedDraft
from ..sources.source import Identity, Source
from . import schema
from .bulk import insert_columns, storable
from .database import now
from .outputs import add_outputs
from .saving import upsert
from .versions import Version


@dataclass(frozen=True)
class ScoredFile:
    """What scoring one input came to."""

    source: Source
    output: str  # the destination's location
    rows: int
    empty_rows: int
    drift: list[Drift]
    seconds: float
    title_rows: int
    superseded: "RecordedRun | None" = (
        None  # the last run of its location, if all those rows are scored again
    )
    preceded: "RecordedRun | None" = None  # that run, if it was of other content

    @property
    def unseen_cells(self) -> int:
        return sum(column.unseen for column in self.drift)

    @property
    def missing_cells(self) -> int:
        return sum(column.missing for column in self.drift)


class RecordedRun(NamedTuple):
    """One input that was scored. The fields are named for their columns."""

    id: int
    input_path: str
    input_sha256: str
    output_path: str
    draft_path: str | None  # set until the output is published
    input_size: int | None  # not known of format 0001
    superseded_by: int | None
    job: str | None

    @property
    def identity(self) -> Identity:
        """The input's."""
        return Identity(self.input_path, self.input_sha256)


def add_runs(
    connection: Connection, version: Version, job: str | None, files: Sequence[ScoredFile], draft: SealedDraft
) -> None:
    """Recorded before the output is published, so that a crash in between can be finished, not repeated."""
    shared = {
        "model": version.model,
        "number": version.number,
        "job": job,
        "output_size": draft.size,
        "draft_path": draft.location,
        "finished_at": now(),
    }
    rows = [
        shared
        | {
            "input_path": scored.source.location,
            "input_sha256": scored.source.content_key,
            "input_size": scored.source.size,
            "output_path": scored.output,
            "row_count": scored.rows,
            "empty_rows": scored.empty_rows,
            "unseen_cells": scored.unseen_cells,
            "missing_cells": scored.missing_cells,
            "seconds": scored.seconds,
        }
        for scored in files
    ]
    run = schema.run.c
    ids = list(connection.scalars(insert(schema.run).returning(run.id, sort_by_parameter_order=True), rows))
    _add_drift(connection, ids, files)
    add_outputs(connection, draft.fingerprints)
    for run_id, scored in zip(ids, files, strict=True):
        if scored.superseded is not None:
            connection.execute(
                update(schema.run).where(run.id == scored.superseded.id).values(superseded_by=run_id)
            )


def _add_drift(connection: Connection, ids: Sequence[int], files: Sequence[ScoredFile]) -> None:
    drifts = [drift for scored in files for drift in scored.drift]
    insert_columns(
        connection,
        schema.drift,
        run_id=[run_id for run_id, scored in zip(ids, files, strict=True) for _ in scored.drift],
        position=[position for scored in files for position in range(len(scored.drift))],
        column_name=[drift.column for drift in drifts],
        psi=[drift.psi for drift in drifts],
        missing_share=[drift.missing_share for drift in drifts],
        unseen_share=[drift.unseen_share for drift in drifts],
        has_moved=[drift.has_moved for drift in drifts],
    )


def mark_published(connection: Connection, draft_location: str) -> None:
    connection.execute(
        update(schema.run).where(schema.run.c.draft_path == draft_location).values(draft_path=None)
    )


def withdraw_runs(connection: Connection, draft_location: str) -> None:
    """Take back the runs of a draft that will never be published."""
    run = schema.run.c
    ids = list(connection.scalars(select(run.id).where(run.draft_path == draft_location)))
    connection.execute(update(schema.run).where(run.superseded_by.in_(ids)).values(superseded_by=None))
    connection.execute(delete(schema.run).where(run.draft_path == draft_location))


def runs_of(connection: Connection, job: str) -> list[RecordedRun]:
    """Oldest first."""
    return _runs_where(connection, schema.run.c.job == job)


def one_off_runs_of(connection: Connection, model: str) -> list[RecordedRun]:
    """Oldest first."""
    return _runs_where(connection, schema.run.c.job.is_(None), schema.run.c.model == model)


def unpublished_runs(connection: Connection) -> list[RecordedRun]:
    return _runs_where(connection, schema.run.c.draft_path.is_not(None))


def _runs_where(connection: Connection, *conditions: ColumnElement[bool]) -> list[RecordedRun]:
    run = schema.run.c
    query = select(*(run[name] for name in RecordedRun._fields)).where(*conditions)
    return [RecordedRun(*row) for row in connection.execute(query.order_by(run.id))]


def output_owners(connection: Connection) -> dict[str, Identity]:
    """The location of each output ever written, with the input that it was for."""
    run = schema.run.c
    rows = connection.execute(select(run.output_path, run.input_path, run.input_sha256).order_by(run.id))
    return {output: Identity(location, key) for output, location, key in rows}


def scored_paths(connection: Connection) -> set[str]:
    return set(connection.scalars(select(schema.run.c.input_path).distinct()))


def moved_columns(connection: Connection, run_id: int) -> dict[str, float]:
    """Each with its population stability index, largest first."""
    drift = schema.drift.c
    query = select(drift.column_name, drift.psi).where(drift.run_id == run_id, drift.has_moved)
    return {row.column_name: row.psi for row in connection.execute(query.order_by(drift.psi.desc()))}


def failures_of(connection: Connection, job: str) -> dict[str, Row[Any]]:
    """By the location of the source that failed."""
    return {
        row.path: row for row in connection.execute(select(schema.failure).where(schema.failure.c.job == job))
    }


def record_job(
    connection: Connection,
    job: str,
    has_succeeded: bool,
    summary: str,
    failures: Collection[dict[str, Any]] | None,
) -> None:
    """`failures` replace the job's earlier ones, unless the run ended before it knew them."""
    row = {"name": job, "finished_at": now(), "has_succeeded": has_succeeded, "summary": storable(summary)}
    upsert(connection, schema.job, [row])
    if failures is not None:
        connection.execute(delete(schema.failure).where(schema.failure.c.job == job))
        upsert(
            connection, schema.failure, [{"job": job, "failed_at": now(), **failure} for failure in failures]
        )


def last_run_of(connection: Connection, job: str) -> Row[Any] | None:
    return connection.execute(select(schema.job).where(schema.job.c.name == job)).first()


def failure_times(connection: Connection) -> dict[str, datetime]:
    """When each file that a job has set aside was tried, in UTC."""
    failure = schema.failure.c
    return {row.path: row.failed_at for row in connection.execute(select(failure.path, failure.failed_at))}
