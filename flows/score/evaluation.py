"""Measuring classifiers on labelled files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...bayes_core.analysis.metrics import Metrics, MetricSums, metrics_of
from ...bayes_core.cells.block import Block, KeptRows
from ...bayes_core.cells.numbers import require_counts
from ...bayes_core.errors import TallyflowError
from ...bayes_core.fitting import FittedClassifier
from ...bayes_core.identity.sketch import NO_ROWS, RowSketch
from ...bayes_core.kernels.running_sum import RunningSum
from ...bayes_core.messages import Note, quoted
from ...bayes_core.model.classifier import Classifier, rows_in_a_block
from ...bayes_core.model.predictions import DecisionRule, rule_for
from ...configs.reading import ReadOptions
from ...configs.scoring import Decision
from ...storage.database.database import Database
from ...storage.database.evaluations import add_evaluation
from ...storage.database.versions import Version
from ...storage.formats.reader import TableReader
from ...storage.sources.source import Source
from ..execution.cluster import map_on, parts_of
from ..execution.inputs import find_inputs
from ..kinds.classifier.counter import request_for, roles_in
from ..kinds.classifier.stored import StoredClassifier
from ..train.sketching import RowSketcher
from ..versions.stored import load_model
from .seen_rows import overlap_notes


@dataclass(frozen=True)
class Evaluation:
    version: Version
    metrics: Metrics
    skipped_rows: int
    notes: list[Note]


class Measured(NamedTuple):
    sums: MetricSums
    skipped_rows: int  # for want of a label
    sketch: RowSketch  # of the labelled rows of one table


class Measurement(NamedTuple):
    metrics: Metrics
    skipped_rows: int
    sketches: list[RowSketch]  # one for each source


def evaluate(
    database: Database,
    references: Sequence[str],
    patterns: Sequence[str],
    decision: Decision,
    options: ReadOptions,
) -> list[Evaluation]:
    """Measure each model on the same files, and store the results."""
    models = [load_model(database, reference) for reference in references]
    sources, left_out = find_inputs(
        database, patterns, options.scheduler, is_for_training=True, starts_afresh=True
    )
    results = []
    for model in models:
        fitted = model.require(StoredClassifier, "`evaluate`").fitted
        found = measure(fitted, sources, decision, model.reading_with(options))
        notes = [
            *left_out,
            *overlap_notes(database, model, sources, found.sketches),
            *_notes(model.version, found.metrics),
        ]
        results.append(Evaluation(model.version, found.metrics, found.skipped_rows, notes))
    locations = [source.location for source in sources]
    with database.writing() as connection:
        for result in results:
            add_evaluation(connection, result.version.id, locations, result.metrics)
    return results


def measure(
    fitted: FittedClassifier, sources: Sequence[Source], decision: Decision, options: ReadOptions
) -> Measurement:
    model = fitted.classifier
    layout = model.layout
    tables = [TableReader(source, [layout.target, *layout.modelled], options) for source in sources]
    for table in tables:
        table.require([layout.target])
        table.require_modelled(list(layout.modelled))
    rule = rule_for(model, decision.positive, decision.threshold)
    parts = [parts_of(table) for table in tables]
    measured = map_on(
        options.scheduler, partial(_measure_table, model=model, rule=rule), chain.from_iterable(parts)
    )
    sketches = []

    def of_each_table() -> Iterator[Measured]:
        for own_parts in parts:
            table = _sum(islice(measured, len(own_parts)))
            sketches.append(table.sketch)
            yield table._replace(sketch=NO_ROWS)

    total = _sum(of_each_table())
    of_known_classes = total.sums.confusion[:-1]
    if not of_known_classes.any():
        raise TallyflowError(
            f"No row's {layout.target!r} is one of the model's classes ({quoted(model.class_names)})."
        )
    return Measurement(metrics_of(total.sums, model.class_names, fitted.priors), total.skipped_rows, sketches)


def _measure_table(table: TableReader, model: Classifier, rule: DecisionRule) -> Measured:
    layout = model.layout
    classes = len(model.classes)
    labelling = [name for name in layout.required if table.find(name)]  # the target, and any column of counts

    request = request_for(layout, [*labelling, *layout.modelled], rows_in_a_block(classes))
    sketcher = RowSketcher(table, request, roles_in(layout))

    def measure_block(block: Block, passed: pa.RecordBatch) -> Measured:
        truth = model.classes.codes_of_cells(block.cells[layout.target], layout.case_sensitive)
        is_labelled = truth != model.classes.missing
        weights = None
        if layout.count_column is not None and layout.count_column in labelling:
            counts = block.cells[layout.count_column]
            weights = require_counts(counts, layout.count_column, block.first_row, is_labelled)[is_labelled]
        probabilities = model.probabilities(block).compress(is_labelled, axis=1)
        sums = MetricSums.of(probabilities, truth[is_labelled].clip(max=classes), weights, rule)
        sketch = sketcher.sketch(block, passed, KeptRows(np.flatnonzero(is_labelled)))
        return Measured(sums, int(np.count_nonzero(~is_labelled)), sketch)

    no_rows = Measured(MetricSums.of(np.empty((classes, 0)), np.empty(0, np.intp), None, rule), 0, NO_ROWS)
    total = _sum(chain([no_rows], table.map(sketcher.request, measure_block)))
    return Measured(total.sums, total.skipped_rows + table.empty_rows, total.sketch)


def _sum(parts: Iterable[Measured]) -> Measured:
    running = RunningSum(MetricSums.sum)
    sketches = RunningSum(RowSketch.sum)
    skipped = 0
    for part in parts:
        running.add(part.sums)
        sketches.add(part.sketch)
        skipped += part.skipped_rows
    return Measured(running.total(), skipped, sketches.total())


def _notes(version: Version, metrics: Metrics) -> list[Note]:
    if not metrics.unknown_class_rows:
        return []
    return [f"{version} never saw the class of {metrics.unknown_class_rows:,} row(s). They count as wrong."]
