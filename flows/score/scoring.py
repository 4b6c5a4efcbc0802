"""The last step: sources become scored rows at a destination, and each run is recorded.

A command calls `score`. A pipeline's job calls `finish_interrupted`, and then `JobScoring.score` for each new source,
with the destination that `destination_for` gives.
"""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from ...bayes_core.analysis.drift import Drift
from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import Note
from ...configs.outputs import is_per_input
from ...configs.reading import ReadOptions
from ...configs.scoring import ScoreSettings
from ...storage.database.database import Database, DatabaseError
from ...storage.database.hashes import remember_hashes
from ...storage.database.runs import (
    RecordedRun,
    ScoredFile,
    add_runs,
    one_off_runs_of,
    output_owners,
    runs_of,
)
from ...storage.destinations.destination import Destination, SealedDraft
from ...storage.destinations.naming import check_template, destination_for
from ...storage.destinations.overwriting import refuse_harmful
from ...storage.formats.reader import TableReader
from ...storage.sources.locations import shown
from ...storage.sources.source import Source
from ..execution.cluster import map_on, parts_of
from ..execution.inputs import find_inputs
from ..versions.stored import StoredModel, load_model
from .publishing import publish, take_back, tidy_up
from .scored_rows import ScoredColumns, ScoredLayout, ScoringTotals, WrittenPart


@dataclass(frozen=True)
class Output:
    destination: Destination
    files: list[ScoredFile]
    neutralised: int  # cells that a spreadsheet would have run as formulas
    unsure: int  # rows whose prediction was left empty, for want of confidence


class ScoringResult(NamedTuple):
    model: StoredModel[Any]
    outputs: list[Output]
    notes: list[Note]


class Scoring:
    """One model, loaded once, for any number of sources."""

    def __init__(
        self, database: Database, model: StoredModel[Any], settings: ScoreSettings, options: ReadOptions
    ) -> None:
        self.database = database
        self.model = model
        self._options = model.reading_with(options)
        self._columns = ScoredColumns(model.scorer(settings), settings, model.version.number)
        self._last_runs: dict[str | None, dict[str, RecordedRun]] = {}  # by job, and then by input

    def open(
        self, sources: Sequence[Source], destination: Destination
    ) -> tuple[list[TableReader], ScoredLayout]:
        """Checks all that the sources' headers can show."""
        wanted = [*self._columns.scorer.request.values, *self._columns.settings.keep]
        tables = [TableReader(source, wanted, self._options) for source in sources]
        return tables, ScoredLayout(tables, self._columns, destination.has_typed_cells)

    def write(
        self,
        tables: Sequence[TableReader],
        layout: ScoredLayout,
        destination: Destination,
        job: str | None = None,
    ) -> Output:
        """Score what `open` gave, record the run, and publish the rows."""
        started = time.perf_counter()
        shares = self._shares_of(tables)
        with destination.drafting(len(shares), job) as draft:
            tasks = zip(shares, draft.parts, strict=True)
            parts = list(map_on(self._options.scheduler, layout.write, tasks))
            files = self._scored_files(tables, parts, destination, time.perf_counter() - started)
            files = [self._beside_last_run(file, job) for file in files]
            self._publish(files, draft.seal(), destination, job)
        neutralised = sum(part.neutralised for part in parts)
        unsure = sum(part.unsure for part in parts)
        return Output(destination, files, neutralised, unsure)

    def _shares_of(self, tables: Sequence[TableReader]) -> list[list[TableReader]]:
        """The tables for each part of the output. It has several only on a cluster."""
        if not self._options.scheduler:
            return [list(tables)]
        return [[part] for table in tables for part in parts_of(table)]

    def _scored_files(
        self,
        tables: Sequence[TableReader],
        parts: Sequence[WrittenPart],
        destination: Destination,
        seconds: float,
    ) -> list[ScoredFile]:
        totals: dict[str, ScoringTotals] = defaultdict(ScoringTotals)
        for part in parts:
            for location, more in part.totals.items():
                totals[location] += more
        drifts = self._drifts(totals)
        return [
            ScoredFile(
                source=table.source,
                output=destination.location,
                rows=totals[table.source.location].rows,
                empty_rows=totals[table.source.location].empty_rows,
                drift=drifts.get(table.source.location, []),
                seconds=seconds / len(tables),
                title_rows=table.title_lines,
            )
            for table in tables
        ]

    def _drifts(self, totals: dict[str, ScoringTotals]) -> dict[str, list[Drift]]:
        """For the location of each input that has rows."""
        filled = {location: own for location, own in totals.items() if own.rows}
        if not filled:
            return {}
        by_measure = zip(*(own.sums for own in filled.values()), strict=True)
        sums = [np.array(of_inputs) for of_inputs in by_measure]  # each (inputs, ...)
        rows = np.array([own.rows for own in filled.values()])  # (inputs,)
        return dict(zip(filled, self._columns.scorer.drift(sums, rows), strict=True))

    def _beside_last_run(self, file: ScoredFile, job: str | None) -> ScoredFile:
        """Other content at one location may be another day's rows, so only the same bytes supersede a run."""
        source = file.source
        last = self._last_runs_of(job).get(source.location)
        if last is None:
            return file
        if last.input_sha256 == source.content_key:
            # A command may write the same rows in several forms. A job has one output for each input.
            return file if job is None else replace(file, superseded=last)
        size = last.input_size
        if size is not None and size < source.size and source.key_of_first(size) == last.input_sha256:
            return replace(file, superseded=last)
        return file if job is None else replace(file, preceded=last)

    def _last_runs_of(self, job: str | None) -> dict[str, RecordedRun]:
        if job not in self._last_runs:
            with self.database.reading() as connection:
                if job is None:
                    runs = one_off_runs_of(connection, self.model.version.model)
                else:
                    runs = runs_of(connection, job)
            self._last_runs[job] = {run.input_path: run for run in runs}
        return self._last_runs[job]

    def _publish(
        self, files: Sequence[ScoredFile], sealed: SealedDraft, destination: Destination, job: str | None
    ) -> None:
        if job is None and self.database.is_read_only:
            destination.publish(sealed.location)
            return
        try:
            with self.database.writing() as connection:
                add_runs(connection, self.model.version, job, files, sealed)
                if job:  # its next run asks which inputs are done
                    remember_hashes(connection, [file.source for file in files])
        except DatabaseError:
            destination.discard(sealed.location)
            raise
        try:
            publish(self.database, sealed.location, destination)
        except BaseException:
            if job is None and destination.has_draft(sealed.location):  # a job's next run publishes it
                take_back(self.database, sealed.location, destination)
            raise


class JobScoring:
    """Scoring for a pipeline's job, in which each input has an output of its own and none is ever replaced."""

    def __init__(self, scoring: Scoring, job: str) -> None:
        self.scoring = scoring
        self._job = job
        self._swept_areas: set[str] = set()
        with scoring.database.reading() as connection:
            self._owners = output_owners(connection)

    def score(self, source: Source, wanted: Destination) -> Output:
        """Into `wanted`, or if that is taken, the next of its alternatives that is free."""
        tables, layout = self.scoring.open([source], wanted)
        if wanted.area not in self._swept_areas:
            tidy_up(self.scoring.database, [wanted], self._job)
            self._swept_areas.add(wanted.area)
        with self.scoring.database.lock(f"outputs in {wanted.area}"):  # another job may want the same name
            destination = wanted.or_next_free(source, self._owners)
            output = self.scoring.write(tables, layout, destination, self._job)
        self._owners[destination.location] = source.identity
        return output


def score(
    database: Database,
    reference: str,
    patterns: Sequence[str],
    output: str,
    settings: ScoreSettings,
    options: ReadOptions,
    overwrite: bool = False,
) -> ScoringResult:
    """All the sources go to one output, unless its name has {stem} or {hash}."""
    check_template(output)
    model = load_model(database, reference)
    sources, notes = find_inputs(database, patterns, options.scheduler, is_for_training=False)
    inputs_of = _inputs_by_destination(sources, output)
    refuse_harmful(database, inputs_of, sources, overwrite)
    scoring = Scoring(database, model, settings, options)
    # All are opened first, so that a bad header stops the command before anything is written.
    opened = {destination: scoring.open(inputs, destination) for destination, inputs in inputs_of.items()}
    tidy_up(database, opened)
    outputs = [scoring.write(tables, layout, destination) for destination, (tables, layout) in opened.items()]
    if database.is_read_only:
        notes.append(f"{database.name} is read-only, so the run is not recorded.")
    return ScoringResult(model, outputs, notes + notes_on_earlier_outputs(outputs))


def notes_on_earlier_outputs(outputs: Sequence[Output]) -> list[Note]:
    notes: list[Note] = []
    for output in outputs:
        for file in output.files:
            if file.superseded is not None and file.superseded.output_path != file.output:
                notes.append(superseded_line(file.superseded, file.output))
            if file.preceded is not None and file.preceded.output_path != file.output:
                notes.append(
                    f"{file.source.shown} was scored before with other content, into "
                    f"{shown(file.preceded.output_path)}. Any rows that it kept are in both outputs."
                )
    return notes


def superseded_line(run: RecordedRun, successor: str) -> str:
    return (
        f"{shown(run.output_path)} is superseded by {shown(successor)}, "
        f"which holds all of its rows from {shown(run.input_path)} again."
    )


def _inputs_by_destination(sources: Sequence[Source], template: str) -> dict[Destination, list[Source]]:
    today = date.today()
    inputs_of: dict[Destination, list[Source]] = defaultdict(list)
    for source in sources:
        inputs_of[destination_for(template, source, today)].append(source)
    for destination, inputs in inputs_of.items():
        if is_per_input(template) and len(inputs) > 1:
            raise TallyflowError(
                f"{inputs[0].shown} and {inputs[1].shown} would both be written to {destination.shown}. "
                "Score them apart."
            )
    return inputs_of
