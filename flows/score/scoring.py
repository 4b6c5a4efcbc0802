"""The last step: input files become scored files, and each run is recorded."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np

from ...bayes_core.errors import TallyflowError
from ...configs.outputs import check_output, fill, is_per_input
from ...configs.reading import ReadOptions
from ...configs.scoring import ScoreSettings
from ...storage.database.database import Database, DatabaseError
from ...storage.database.hashes import remember_hashes
from ...storage.database.runs import ScoredFile, add_runs, mark_published
from ...storage.destinations.whole_file import discard, draft_of, give_name, part_name, seal, sweep
from ...storage.formats.reader import TableReader
from ...storage.formats.writers import is_parquet
from ...storage.sources.locations import located, path_of, shown
from ...storage.sources.source import Source
from ..execution.cluster import map_on, parts_of
from ..execution.inputs import find_inputs
from ..present.overwriting import refuse_to_replace
from ..versions.stored import StoredModel, load_model
from .scored_rows import ScoredLayout, Totals
from .scorers import scorer_for


@dataclass(frozen=True)
class Output:
    path: Path
    files: list[ScoredFile]
    neutralised: int  # cells that a spreadsheet would have run as formulas
    unsure: int  # rows below --min-confidence


class Scoring:
    """One model, loaded once, for any number of files."""

    def __init__(
        self, database: Database, model: StoredModel, settings: ScoreSettings, options: ReadOptions
    ) -> None:
        self.database, self.model, self._settings = database, model, settings
        self._options = model.reading_with(options)
        self._scorer = scorer_for(model, settings)

    def open(self, sources: Sequence[Source], path: Path) -> tuple[list[TableReader], ScoredLayout]:
        """Checks all that the files' headers can show."""
        wanted = [*self._scorer.request.values, *self._settings.keep]
        tables = [TableReader(source, wanted, self._options) for source in sources]
        return tables, ScoredLayout(
            tables, self._scorer, self._settings, self.model.version.number, is_parquet(path.name)
        )

    def write(
        self, tables: Sequence[TableReader], layout: ScoredLayout, path: Path, job: str | None = None
    ) -> Output:
        """On a cluster, an output of several parts is a folder."""
        scheduler, started = self._options.scheduler, time.perf_counter()
        parts = [[part] for table in tables for part in parts_of(table)] if scheduler else [list(tables)]
        with draft_of(path, has_parts=len(parts) > 1) as draft:
            targets = (
                [draft / part_name(index, path) for index in range(len(parts))] if parts[1:] else [draft]
            )
            work = partial(layout.write, name=path.name)
            totals: dict[Path, Totals] = defaultdict(Totals)
            neutralised = unsure = 0
            for written in map_on(scheduler, work, zip(parts, targets, strict=True)):
                neutralised += written.neutralised
                unsure += written.unsure
                for input_path, more in written.totals.items():
                    totals[input_path] += more
            files = self._scored(tables, path, totals, (time.perf_counter() - started) / len(tables))
            sealed = seal(draft)
            try:
                with self.database.writing() as connection:
                    add_runs(connection, self.model.version, job, files, sealed)
                    remember_hashes(connection, [table.source for table in tables] if job else [])
            except DatabaseError:
                discard(sealed)
                raise
            publish(self.database, sealed, path)
        return Output(path, files, neutralised, unsure)

    def _scored(
        self, tables: Sequence[TableReader], path: Path, totals: dict[Path, Totals], seconds: float
    ) -> list[ScoredFile]:
        filled = {input_path: own for input_path, own in totals.items() if own.rows}
        sums = [np.array(part) for part in zip(*(own.sums for own in filled.values()), strict=True)]
        rows = np.array([own.rows for own in filled.values()])
        drifts = dict(zip(filled, self._scorer.drift(sums, rows), strict=True)) if filled else {}
        files = []
        for table in tables:
            own, drift = totals[table.source.path], drifts.get(table.source.path, [])
            files.append(
                ScoredFile(table.source, path, own.rows, own.empty_rows, drift, seconds, table.title_lines)
            )
        return files


def publish(database: Database, sealed: Path, path: Path) -> None:
    """Give a recorded output its name. Also finishes what a crash left half done."""
    if sealed.exists():
        give_name(sealed, path)
    with database.writing() as connection:
        mark_published(connection, sealed)


def output_for(template: str, source: Source, today: date, base: Path = Path()) -> Path:
    short_hash = source.sha256[:12] if "{hash}" in template else ""
    return located(path_of(fill(template, stem=source.stem, date=today.isoformat(), hash=short_hash), base))


def score(
    database: Database,
    reference: str,
    patterns: Sequence[str],
    output: str,
    settings: ScoreSettings,
    options: ReadOptions,
) -> tuple[StoredModel, list[Output]]:
    """All the files go to one output, unless its name has {stem} or {hash}."""
    check_output(output)
    model = load_model(database, reference)
    sources = find_inputs(database, patterns, options.scheduler)
    inputs_of: dict[Path, list[Source]] = {}
    for source in sources:
        inputs_of.setdefault(output_for(output, source, date.today()), []).append(source)
    for path, inputs in inputs_of.items():
        if is_per_input(output) and len(inputs) > 1:
            first, second = (shown(source.path) for source in inputs[:2])
            raise TallyflowError(
                f"{first} and {second} would both be written to {shown(path)}. Score them apart."
            )
    refuse_to_replace(database, list(inputs_of), sources)
    scoring = Scoring(database, model, settings, options)
    opened = {path: scoring.open(inputs, path) for path, inputs in inputs_of.items()}
    for folder in {path.parent for path in opened}:
        sweep(folder)
    return model, [scoring.write(tables, layout, path) for path, (tables, layout) in opened.items()]
