"""The last step: input files become scored files, and each run is recorded."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..bayes_core.errors import TallyflowError
from ..bayes_core.layout import Block
from ..configs.outputs import check_output, fill, is_per_input
from ..configs.reading import ReadOptions
from ..configs.scoring import ScoreSettings
from ..storage.database.database import Database, DatabaseError
from ..storage.database.hashes import recall_hashes, remember_hashes
from ..storage.database.runs import ScoredFile, add_run, mark_published
from ..storage.database.versions import counted_paths
from ..storage.tables.sources import Source, find_sources, located, shown
from ..storage.tables.table import Table
from ..storage.tables.whole_file import draft_of, seal, sweep
from ..storage.tables.writers import Writer, is_parquet, open_writer
from .scored_layout import ScoredLayout
from .scorers import scorer_for
from .stored import StoredModel, load_model


@dataclass(frozen=True)
class Output:
    path: Path
    files: list[ScoredFile]
    neutralised: int  # cells that a spreadsheet would have run as formulas


class Scoring:
    """One model, loaded once, for any number of files."""

    def __init__(
        self, database: Database, model: StoredModel, settings: ScoreSettings, options: ReadOptions
    ) -> None:
        self.database, self.model, self._settings = database, model, settings
        self._options = model.reading_with(options)
        self._scorer = scorer_for(model, settings)

    def open(self, sources: Sequence[Source], path: Path) -> tuple[list[Table], ScoredLayout]:
        """Checks all that the files' headers can show."""
        wanted = [*self._scorer.request.values, *self._settings.keep]
        tables = [Table(source, wanted, self._options) for source in sources]
        return tables, ScoredLayout(
            tables, self._scorer, self._settings, self.model.version.number, is_parquet(path.name)
        )

    def write(
        self, tables: Sequence[Table], layout: ScoredLayout, path: Path, job: str | None = None
    ) -> Output:
        with draft_of(path) as draft:
            with closing(open_writer(draft, path.name, layout.schema, self._settings.raw_formulas)) as writer:
                files = [self._score(table, layout, writer, path) for table in tables]
            sealed = seal(draft)
            try:
                with self.database.writing() as connection:
                    for scored in files:
                        add_run(connection, self.model.version, job, scored, sealed)
                    remember_hashes(connection, [table.source for table in tables] if job else [])
            except DatabaseError:
                sealed.unlink()
                raise
            publish(self.database, sealed, path)
        return Output(path, files, writer.neutralised)

    def _score(self, table: Table, layout: ScoredLayout, writer: Writer, path: Path) -> ScoredFile:
        def work(block: Block, passed: pa.RecordBatch) -> tuple[int, Any, list[Any]]:
            scores = self._scorer.score(block)
            return len(block.cells), writer.encode(layout.rows(table, passed, scores)), scores.sums

        started, rows, sums = time.perf_counter(), 0, []
        with table.source.hashing():
            for size, encoded, block_sums in table.map(layout.request_for(table), work):
                writer.write(encoded)
                rows, sums = (
                    rows + size,
                    [a + b for a, b in zip(sums, block_sums, strict=True)] if sums else block_sums,
                )
        drift = self._scorer.drift(sums, rows) if rows else []
        unseen, missing = sum(column.unseen for column in drift), sum(column.missing for column in drift)
        return ScoredFile(
            table.source, path, rows, table.empty_rows, unseen, missing, drift, time.perf_counter() - started
        )


def publish(database: Database, sealed: Path, path: Path) -> None:
    """Give a recorded output its name. Also finishes what a crash left half done."""
    if sealed.exists():
        sealed.replace(path)
    with database.writing() as connection:
        mark_published(connection, sealed)


def output_for(template: str, source: Source, today: date, base: Path = Path()) -> Path:
    short_hash = source.sha256[:12] if "{hash}" in template else ""
    return located(
        base / Path(fill(template, stem=source.stem, date=today.isoformat(), hash=short_hash)).expanduser()
    )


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
    sources = find_sources(patterns)
    recall_hashes(database, sources)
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


def refuse_to_replace(database: Database, outputs: Sequence[Path], sources: Sequence[Source] = ()) -> None:
    """No output may take the place of an input, of a model's training file or of the database."""
    if not (existing := [path for path in outputs if path.exists()]):
        return
    with database.reading() as connection:
        precious = {Path(path): "a file that a model was trained on" for path in counted_paths(connection)}
    precious |= {source.path: "an input" for source in sources}
    if database.path is not None:
        precious[database.path] = "the models database"
    by_identity = {_identity(path): role for path, role in precious.items() if path.exists()}
    for path in existing:
        if role := by_identity.get(_identity(path)):
            raise TallyflowError(f"{shown(path)} is {role}, and is never replaced. Choose another --output.")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
