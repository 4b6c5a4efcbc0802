"""The last step: sources become scored rows at a destination, and each run is recorded.

A command calls `score`. A pipeline's job calls `finish_interrupted`, and then `JobScoring.score` for each new source,
with the destination that `destination_for` gives.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from ...bayes_core.analysis.drift import Drift
from ...bayes_core.errors import TallyflowError
from ...configs.outputs import is_per_input
from ...configs.reading import ReadOptions
from ...configs.scoring import ScoreSettings
from ...storage.database.database import Database, DatabaseError
from ...storage.database.hashes import remember_hashes
from ...storage.database.runs import RecordedRun, ScoredFile, add_runs, mark_published, output_owners
from ...storage.destinations.destination import Destination, SealedDraft
from ...storage.destinations.naming import check_template, destination_at, destination_for
from ...storage.destinations.overwriting import refuse_harmful
from ...storage.formats.reader import TableReader
from ...storage.sources.source import Source
from ..execution.cluster import map_on, parts_of
from ..execution.inputs import find_inputs
from ..versions.stored import StoredModel, load_model
from .scored_rows import ScoredColumns, ScoredLayout, ScoringTotals, WrittenPart


@dataclass(frozen=True)
class Output:
    destination: Destination
    files: list[ScoredFile]
    neutralised: int  # cells that a spreadsheet would have run as formulas
    unsure: int  # rows whose prediction was left empty, for want of confidence


class Scoring:
    """One model, loaded once, for any number of sources."""

    def __init__(
        self, database: Database, model: StoredModel[Any], settings: ScoreSettings, options: ReadOptions
    ) -> None:
        self.database = database
        self.model = model
        self._options = model.reading_with(options)
        self._columns = ScoredColumns(model.scorer(settings), settings, model.version.number)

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
        with destination.drafting(len(shares)) as draft:
            tasks = zip(shares, draft.parts, strict=True)
            parts = list(map_on(self._options.scheduler, layout.write, tasks))
            files = self._scored_files(tables, parts, destination, time.perf_counter() - started)
            sealed = draft.seal()
            try:
                self._record(files, sealed, job)
            except DatabaseError:
                destination.discard(sealed.location)
                raise
            publish(self.database, sealed.location, destination)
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

    def _record(self, files: Sequence[ScoredFile], sealed: SealedDraft, job: str | None) -> None:
        with self.database.writing() as connection:
            add_runs(connection, self.model.version, job, files, sealed)
            if job:  # its next run asks which inputs are done
                remember_hashes(connection, [file.source for file in files])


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
            wanted.sweep()
            self._swept_areas.add(wanted.area)
        with self.scoring.database.lock(f"outputs in {wanted.area}"):  # another job may want the same name
            destination = wanted.or_next_free(source, self._owners)
            output = self.scoring.write(tables, layout, destination, self._job)
        self._owners[destination.location] = source.identity
        return output


def publish(database: Database, draft_location: str, destination: Destination) -> None:
    """Put the rows of a recorded draft in their place, and record that they are."""
    destination.publish(draft_location)
    with database.writing() as connection:
        mark_published(connection, draft_location)


def finish_interrupted(database: Database, runs: Iterable[RecordedRun]) -> None:
    """Publish the outputs that a crash left recorded but unpublished."""
    for run in runs:
        if run.draft_path is not None:
            publish(database, run.draft_path, destination_at(run.output_path))


def score(
    database: Database,
    reference: str,
    patterns: Sequence[str],
    output: str,
    settings: ScoreSettings,
    options: ReadOptions,
) -> tuple[StoredModel[Any], list[Output]]:
    """All the sources go to one output, unless its name has {stem} or {hash}."""
    check_template(output)
    model = load_model(database, reference)
    sources, _ = find_inputs(database, patterns, options.scheduler, is_for_training=False)
    inputs_of = _inputs_by_destination(sources, output)
    refuse_harmful(database, inputs_of, sources)
    scoring = Scoring(database, model, settings, options)
    # All are opened first, so that a bad header stops the command before anything is written.
    opened = {destination: scoring.open(inputs, destination) for destination, inputs in inputs_of.items()}
    one_in_each_area = {destination.area: destination for destination in opened}
    for destination in one_in_each_area.values():
        destination.sweep()
    return model, [
        scoring.write(tables, layout, destination) for destination, (tables, layout) in opened.items()
    ]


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
