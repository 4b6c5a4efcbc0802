"""Measuring classifiers on labelled files."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from ...bayes_core.analysis.metrics import Metrics, MetricSums, metrics_of
from ...bayes_core.cells.block import Block
from ...bayes_core.cells.numbers import require_counts
from ...bayes_core.errors import TallyflowError
from ...bayes_core.fitting import FittedClassifier
from ...bayes_core.kernels.running_sum import RunningSum
from ...bayes_core.messages import quoted
from ...bayes_core.model.classifier import Classifier, rows_in_a_block
from ...bayes_core.model.predictions import DecisionRule, rule_for
from ...configs.reading import ReadOptions
from ...configs.scoring import Decision
from ...storage.database.database import Database
from ...storage.database.evaluations import add_evaluation
from ...storage.database.hashes import recall_hashes
from ...storage.database.versions import Version, files_of
from ...storage.formats.reader import TableReader
from ...storage.sources.finding import find_sources
from ...storage.sources.identity import has_content_of
from ...storage.sources.source import Source
from ..execution.cluster import map_on, parts_of
from ..kinds.classifier.counter import request_for
from ..kinds.classifier.stored import StoredClassifier
from ..versions.stored import load_model


@dataclass(frozen=True)
class Evaluation:
    version: Version
    metrics: Metrics
    skipped_rows: int
    notes: list[str]


class Measured(NamedTuple):
    sums: MetricSums
    skipped_rows: int  # for want of a label


def evaluate(
    database: Database,
    references: Sequence[str],
    patterns: Sequence[str],
    decision: Decision,
    options: ReadOptions,
) -> list[Evaluation]:
    """Measure each model on the same files, and store the results."""
    models = [load_model(database, reference) for reference in references]
    sources = find_sources(patterns)
    recall_hashes(database, sources)
    results = []
    for model in models:
        fitted = model.require(StoredClassifier, "`evaluate`").fitted
        metrics, skipped = measure(fitted, sources, decision, model.reading_with(options))
        results.append(
            Evaluation(model.version, metrics, skipped, _notes(database, model.version, sources, metrics))
        )
    locations = [source.location for source in sources]
    with database.writing() as connection:
        for result in results:
            add_evaluation(connection, result.version.id, locations, result.metrics)
    return results


def measure(
    fitted: FittedClassifier, sources: Sequence[Source], decision: Decision, options: ReadOptions
) -> tuple[Metrics, int]:
    """The metrics, and how many rows were skipped for want of a label."""
    model = fitted.classifier
    layout = model.layout
    tables = [TableReader(source, [layout.target, *layout.modelled], options) for source in sources]
    for table in tables:
        table.require([layout.target])
        table.require_modelled(list(layout.modelled))
    rule = rule_for(model, decision.positive, decision.threshold)
    parts = chain.from_iterable(map(parts_of, tables))
    total = _sum(map_on(options.scheduler, partial(_measure_table, model=model, rule=rule), parts))
    of_known_classes = total.sums.confusion[:-1]
    if not of_known_classes.any():
        raise TallyflowError(
            f"No row's {layout.target!r} is one of the model's classes ({quoted(model.class_names)})."
        )
    return metrics_of(total.sums, model.class_names, fitted.priors), total.skipped_rows


def _measure_table(table: TableReader, model: Classifier, rule: DecisionRule) -> Measured:
    layout = model.layout
    classes = len(model.classes)
    labelling = [name for name in layout.required if table.find(name)]  # the target, and any column of counts

    def measure_block(block: Block, _: object) -> Measured:
        truth = model.classes.codes_of_cells(block.cells[layout.target], layout.case_sensitive)
        is_labelled = truth != model.classes.missing
        weights = None
        if layout.count_column is not None and layout.count_column in labelling:
            counts = block.cells[layout.count_column]
            weights = require_counts(counts, layout.count_column, block.first_row, is_labelled)[is_labelled]
        probabilities = model.probabilities(block).compress(is_labelled, axis=1)
        sums = MetricSums.of(probabilities, truth[is_labelled].clip(max=classes), weights, rule)
        return Measured(sums, int(np.count_nonzero(~is_labelled)))

    request = request_for(layout, [*labelling, *layout.modelled], rows_in_a_block(classes))
    no_rows = Measured(MetricSums.of(np.empty((classes, 0)), np.empty(0, np.intp), None, rule), 0)
    total = _sum(chain([no_rows], table.map(request, measure_block)))
    return Measured(total.sums, total.skipped_rows + table.empty_rows)


def _sum(parts: Iterable[Measured]) -> Measured:
    running = RunningSum(MetricSums.sum)
    skipped = 0
    for part in parts:
        running.add(part.sums)
        skipped += part.skipped_rows
    return Measured(running.total(), skipped)


def _notes(database: Database, version: Version, sources: Sequence[Source], metrics: Metrics) -> list[str]:
    with database.reading() as connection:
        files = files_of(connection, version)
    notes = [
        f"{version} was trained on {source.shown}, so these figures flatter it."
        for source in sources
        if any(has_content_of(source, file) for file in files)
    ]
    if metrics.unknown_class_rows:
        notes.append(
            f"{version} never saw the class of {metrics.unknown_class_rows:,} row(s). They count as wrong."
        )
    return notes
