"""A classifier's counts and fitted tables, as rows for people to query."""

import numpy as np
from sqlalchemy import Connection, insert

from ...bayes_core.fitting import FittedClassifier
from ...bayes_core.settings.classifier import ClassifierSettings
from ...bayes_core.tally.folding import FoldedTally
from ...bayes_core.terms.axes import conditions
from ...bayes_core.terms.table import GaussianTerm, TableTerm, Term
from . import schema
from .bulk import insert_columns
from .evaluations import add_assessment

_LARGEST_LISTED_TABLE = 2000


def add_classifier_rows(
    connection: Connection,
    version_id: int,
    counts: FoldedTally,
    trained: FittedClassifier,
    settings: ClassifierSettings,
) -> None:
    connection.execute(
        insert(schema.smoothing),
        {"version_id": version_id, "rule": settings.smoothing, "alpha": settings.alpha},
    )
    insert_columns(
        connection,
        schema.label,
        version_id=version_id,
        code=np.arange(len(counts.classes)),
        label=counts.classes.spellings,
        row_count=counts.class_totals,
        prior=trained.priors,
    )
    _add_columns(connection, version_id, counts, trained)
    _add_counts(connection, version_id, counts)
    _add_terms(connection, version_id, trained)
    if trained.assessment is not None:
        add_assessment(connection, version_id, trained.assessment)


def _add_columns(
    connection: Connection, version_id: int, counts: FoldedTally, trained: FittedClassifier
) -> None:
    columns, tables, bits = counts.layout.columns, counts.categories | counts.texts, trained.column_bits
    insert_columns(
        connection,
        schema.column,
        version_id=version_id,
        code=np.arange(len(columns)),
        name=[column.name for column in columns],
        kind=[str(column.kind) for column in columns],
        reason=[column.reason for column in columns],
        distinct_values=[len(tables[c.name].vocabulary) if c.name in tables else None for c in columns],
        evidence_bits=[
            bits[c.name] if c.name in tables or c.name in counts.numbers else None for c in columns
        ],
    )
    classes = len(counts.classes)
    modelled = [
        (code, c.name) for code, c in enumerate(columns) if c.name in tables or c.name in counts.numbers
    ]
    totals = np.zeros((len(modelled), classes), np.int64)
    means, variances = np.full((2, *totals.shape), np.nan)
    for row, (_, name) in enumerate(modelled):
        if (numbers := counts.numbers.get(name)) is None:
            totals[row] = tables[name].counts.sum(axis=0)
        else:
            totals[row] = numbers.totals
            filled = totals[row] > 0
            means[row, filled] = numbers.means[filled]
            variances[row, filled] = numbers.squares[filled] / totals[row, filled]
    insert_columns(
        connection,
        schema.column_class,
        version_id=version_id,
        column_code=np.repeat([code for code, _ in modelled], classes),
        class_code=np.tile(np.arange(classes), len(modelled)),
        total=totals.ravel(),
        mean=means.ravel(),
        variance=variances.ravel(),
    )


def _add_counts(connection: Connection, version_id: int, counts: FoldedTally) -> None:
    tables = counts.categories | counts.texts
    for code, column in enumerate(counts.layout.columns):
        if (table := tables.get(column.name)) is not None:
            owner = {"version_id": version_id, "column_code": code}
            insert_columns(
                connection,
                schema.value,
                **owner,
                code=np.arange(len(table.counts)),
                value=table.vocabulary.spellings,
                total=table.counts.sum(axis=1),
            )
            values, classes = np.nonzero(table.counts)
            occurrences = table.counts[values, classes]
            insert_columns(
                connection, schema.count, **owner, value_code=values, class_code=classes, count=occurrences
            )


def _add_terms(connection: Connection, version_id: int, trained: FittedClassifier) -> None:
    model = trained.classifier
    insert_columns(
        connection,
        schema.term,
        version_id=version_id,
        code=np.arange(len(model.terms)),
        name=[" & ".join(term.columns) for term in model.terms],
        kind=[_kind(term) for term in model.terms],
        weight=[float(term.weight) for term in model.terms],
        evidence_bits=list(trained.term_bits),
    )
    for code, term in enumerate(model.terms):
        if not isinstance(term, TableTerm) or len(term.axes) != 1:
            continue
        axis = term.axes[0]
        if len(term.table) * (axis.size if axis.groups is None else len(axis.groups)) > _LARGEST_LISTED_TABLE:
            continue
        table = term.table if axis.groups is None else term.table[:, axis.groups]
        cells, classes = np.divmod(np.arange(table.size), len(table))
        insert_columns(
            connection,
            schema.evidence,
            version_id=version_id,
            term_code=code,
            cell=cells,
            class_code=classes,
            condition=conditions(axis, model.vocabularies).take(cells),
            evidence=table.T.ravel(),
        )


def _kind(term: Term) -> str:
    return (
        "table" if isinstance(term, TableTerm) else "gaussian" if isinstance(term, GaussianTerm) else "words"
    )
