"""A classifier's counts and fitted tables, as rows for people to query."""

import numpy as np
from sqlalchemy import Connection, insert

from ...bayes_core.columns.folded import FoldedColumn, ValueTable
from ...bayes_core.fitting import FittedClassifier
from ...bayes_core.settings.classifier import ClassifierSettings
from ...bayes_core.tally.folding import FoldedTally
from . import schema
from .bulk import insert_columns
from .evaluations import add_assessment

_LARGEST_LISTED_TABLE = 2000  # numbers


def add_classifier_rows(
    connection: Connection,
    version_id: int,
    folded: FoldedTally,
    fitted: FittedClassifier,
    settings: ClassifierSettings,
) -> None:
    smoothing = {"version_id": version_id, "rule": settings.smoothing, "alpha": settings.alpha}
    connection.execute(insert(schema.smoothing), smoothing)
    insert_columns(
        connection,
        schema.label,
        version_id=version_id,
        code=np.arange(len(folded.classes)),
        label=folded.classes.spellings,
        row_count=folded.class_totals,
        prior=fitted.priors,
    )
    _add_columns(connection, version_id, folded, fitted)
    _add_class_summaries(connection, version_id, folded)
    for code, column in _modelled(folded).items():
        if column.value_table is not None:
            _add_counts(connection, version_id, code, column.value_table)
    _add_terms(connection, version_id, fitted)
    if fitted.assessment is not None:
        add_assessment(connection, version_id, fitted.assessment)


def _modelled(folded: FoldedTally) -> dict[int, FoldedColumn]:
    """By their places among all columns."""
    names = enumerate(folded.layout.kinds)
    return {code: folded.columns[name] for code, name in names if name in folded.columns}


def _add_columns(
    connection: Connection, version_id: int, folded: FoldedTally, fitted: FittedClassifier
) -> None:
    columns = folded.layout.columns
    distinct_values = {name: len(vocabulary) for name, vocabulary in folded.vocabularies.items()}
    bits = fitted.column_bits
    insert_columns(
        connection,
        schema.column,
        version_id=version_id,
        code=np.arange(len(columns)),
        name=[column.name for column in columns],
        kind=[column.kind for column in columns],
        reason=[column.reason for column in columns],
        distinct_values=[distinct_values.get(column.name) for column in columns],
        evidence_bits=[bits.get(column.name) for column in columns],
    )


def _add_class_summaries(connection: Connection, version_id: int, folded: FoldedTally) -> None:
    modelled = _modelled(folded)
    summaries = [column.class_summary() for column in modelled.values()]
    classes = len(folded.classes)
    insert_columns(
        connection,
        schema.column_class,
        version_id=version_id,
        column_code=np.repeat(list(modelled), classes),
        class_code=np.tile(np.arange(classes), len(modelled)),
        total=np.concatenate([summary.totals for summary in summaries]),
        mean=np.concatenate([summary.means for summary in summaries]),
        variance=np.concatenate([summary.variances for summary in summaries]),
    )


def _add_counts(connection: Connection, version_id: int, column_code: int, table: ValueTable) -> None:
    owner = {"version_id": version_id, "column_code": column_code}
    insert_columns(
        connection,
        schema.value,
        **owner,
        code=np.arange(len(table.counts)),
        value=table.vocabulary.spellings,
        total=table.counts.sum(axis=1),
    )
    values, classes = np.nonzero(table.counts)
    counts = table.counts[values, classes]
    insert_columns(connection, schema.count, **owner, value_code=values, class_code=classes, count=counts)


def _add_terms(connection: Connection, version_id: int, fitted: FittedClassifier) -> None:
    model = fitted.classifier
    insert_columns(
        connection,
        schema.term,
        version_id=version_id,
        code=np.arange(len(model.terms)),
        name=[" & ".join(term.columns) for term in model.terms],
        kind=[term.kind for term in model.terms],
        weight=[float(term.weight) for term in model.terms],
        evidence_bits=list(fitted.term_bits),
    )
    for code, term in enumerate(model.terms):
        listing = term.listing(model.value_conditions, _LARGEST_LISTED_TABLE)
        if listing is None:
            continue
        conditions, evidence = listing
        cells, classes = np.divmod(np.arange(evidence.size), len(evidence))
        insert_columns(
            connection,
            schema.evidence,
            version_id=version_id,
            term_code=code,
            cell=cells,
            class_code=classes,
            condition=conditions.take(cells),
            evidence=evidence.T.ravel(),
        )
