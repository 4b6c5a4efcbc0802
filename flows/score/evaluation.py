"""Measuring classifiers on labelled files."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from ...bayes_core.analysis.metrics import Metrics, MetricSums, metrics_of
from ...bayes_core.cells.block import Block
from ...bayes_core.cells.numbers import require_counts
from ...bayes_core.columns.layout import MODELLED
from ...bayes_core.errors import TallyflowError
from ...bayes_core.fitting import FittedClassifier
from ...bayes_core.kernels.running_sum import RunningSum
from ...bayes_core.messages import quoted
from ...bayes_core.model.classifier import Classifier, rows_in_a_block
from ...bayes_core.model.predictions import DecisionRule, rule_for
from ...bayes_core.terms.encoded import read_codes
from ...configs.reading import ReadOptions
from ...configs.scoring import Decision
from ...storage.database.database import Database
from ...storage.database.evaluations import add_evaluation
from ...storage.database.hashes import recall_hashes
from ...storage.database.versions import Version, files_of
from ...storage.formats.reader import TableReader
from ...storage.sources.locations import shown
from ...storage.sources.source import Source, find_sources
from ..execution.cluster import map_on, parts_of
from ..kinds.kind import request_for
from ..versions.stored import load_model


@dataclass(frozen=True)
class Evaluation:
    version: Version
    metrics: Metrics
    skipped_rows: int
    notes: list[str]


def evaluate(
    database: Database,
    references: Sequence[str],
    patterns: Sequence[str],
    decision: Decision,
    options: ReadOptions,
) -> list[Evaluation]:
    models = [load_model(database, reference) for reference in references]
    sources = find_sources(patterns)
    recall_hashes(database, sources)
    results = []
    for model in models:
        metrics, skipped = measure(
            model.as_classifier("`evaluate`"), sources, decision, model.reading_with(options)
        )
        with database.reading() as connection:
            counted = files_of(connection, model.version)
        notes = [
            f"{model.version} was trained on {shown(source.path)}, so these figures flatter it."
            for source in sources
            if any(file.size == source.size and file.sha256 == source.sha256 for file in counted)
        ]
        if metrics.unknown_class_rows:
            notes.append(
                f"{model.version} never saw the class of {metrics.unknown_class_rows:,} row(s). They count as wrong."
            )
        results.append(Evaluation(model.version, metrics, skipped, notes))
    with database.writing() as connection:
        for result in results:
            add_evaluation(
                connection, result.version.id, [str(source.path) for source in sources], result.metrics
            )
    return results


def measure(
    trained: FittedClassifier, sources: Sequence[Source], decision: Decision, options: ReadOptions
) -> tuple[Metrics, int]:
    """The metrics, and how many rows were skipped for want of a label."""
    model, layout = trained.classifier, trained.classifier.layout
    tables = [TableReader(source, [layout.target, *layout.names(*MODELLED)], options) for source in sources]
    for table in tables:
        table.require([layout.target])
        table.require_modelled(layout.names(*MODELLED))
    work = partial(_outcomes_of, model=model, rule=rule_for(model, decision.positive, decision.threshold))
    running, skipped = RunningSum(MetricSums.sum), 0
    for outcomes, unlabelled in map_on(options.scheduler, work, chain.from_iterable(map(parts_of, tables))):
        running.add(outcomes)
        skipped += unlabelled
    if not running.total().confusion[:-1].any():
        raise TallyflowError(
            f"No row's {layout.target!r} is one of the model's classes ({quoted(model.class_names)})."
        )
    return metrics_of(running.total(), model.class_names, trained.priors), skipped


def _outcomes_of(table: TableReader, model: Classifier, rule: DecisionRule) -> tuple[MetricSums, int]:
    layout, classes = model.layout, len(model.classes)
    count_column = layout.count_column if layout.count_column and table.find(layout.count_column) else None

    def of_block(block: Block, _: object) -> tuple[MetricSums, int]:
        truth = read_codes(block, layout.target, model.classes, layout.case_sensitive)
        kept, weights = truth != model.classes.missing, None
        if count_column is not None:
            weights = require_counts(block.cells[count_column], count_column, block.first_row, kept)[kept]
        probabilities = model.probabilities(model.read(block)).compress(kept, axis=1)
        return MetricSums.of(probabilities, truth[kept].clip(max=classes), weights, rule), int((~kept).sum())

    names = [*filter(None, [layout.target, count_column]), *layout.names(*MODELLED)]
    request = request_for(layout, names, rows_in_a_block(classes))
    running, skipped = RunningSum(MetricSums.sum), 0
    running.add(MetricSums.of(np.empty((classes, 0)), np.empty(0, np.intp), None, rule))
    for outcomes, unlabelled in table.map(request, of_block):
        running.add(outcomes)
        skipped += unlabelled
    return running.total(), skipped + table.empty_rows
