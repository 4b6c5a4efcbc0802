"""Measuring classifiers on labelled files."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..bayes_core.decisions import rule_for
from ..bayes_core.errors import TallyflowError, quoted
from ..bayes_core.layout import MODELLED, Block, Kind
from ..bayes_core.metrics import Metrics, Outcomes, metrics_of
from ..bayes_core.numbers import require_counts
from ..bayes_core.reading import read_codes
from ..bayes_core.running_sum import RunningSum
from ..bayes_core.trained import Trained
from ..configs.reading import ReadOptions
from ..configs.scoring import Decision
from ..storage.database.database import Database
from ..storage.database.evaluations import add_evaluation
from ..storage.database.hashes import recall_hashes
from ..storage.database.versions import Version, files_of
from ..storage.tables.sources import Source, find_sources, shown
from ..storage.tables.table import Request, Table
from .scorers import rows_in_a_block
from .stored import load_model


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
    trained: Trained, sources: Sequence[Source], decision: Decision, options: ReadOptions
) -> tuple[Metrics, int]:
    """The metrics, and how many rows were skipped for want of a label."""
    model, layout = trained.classifier, trained.classifier.layout
    rule = rule_for(model, decision.positive, decision.threshold)

    def outcomes(block: Block, _: object) -> tuple[Outcomes, int]:
        truth = read_codes(block, layout.target, model.classes, layout.case_sensitive)
        kept, weights = truth != model.classes.missing, None
        if layout.count_column in block.cells.schema.names:
            weights = require_counts(
                block.cells[layout.count_column], str(layout.count_column), block.first_row, kept
            )[kept]
        probabilities = model.probabilities(model.read(block)).compress(kept, axis=1)
        return Outcomes.of(probabilities, truth[kept].clip(max=len(model.classes)), weights, rule), int(
            (~kept).sum()
        )

    running, skipped, labelled = RunningSum(Outcomes.sum), 0, False
    for source in sources:
        table = Table(source, [layout.target, *layout.names(*MODELLED)], options)
        table.require([layout.target])
        table.require_modelled(layout.names(*MODELLED))
        names = [name for name in layout.required if table.find(name)] + layout.names(*MODELLED)
        coded = {layout.target, *layout.names(Kind.CATEGORY)}
        for part, unlabelled in table.map(
            Request(names, coded, most_rows=rows_in_a_block(len(model.classes))), outcomes
        ):
            running.add(part)
            skipped, labelled = skipped + unlabelled, labelled or bool(part.confusion[:-1].any())
        skipped += table.empty_rows
    if not labelled:
        raise TallyflowError(
            f"No row's {layout.target!r} is one of the model's classes ({quoted(model.class_names)})."
        )
    return metrics_of(running.total(), model.class_names, trained.priors), skipped
