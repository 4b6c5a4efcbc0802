"""A version as one SELECT that scores a table inside SQLite or PostgreSQL."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ...bayes_core.cells.numbers import read_numbers
from ...bayes_core.cells.values import keys_of
from ...bayes_core.cells.vocabulary import Vocabulary
from ...bayes_core.columns.layout import Kind
from ...bayes_core.errors import TallyflowError
from ...bayes_core.fitting import FittedClassifier
from ...bayes_core.kernels.arrays import Floats, pc, strings
from ...bayes_core.messages import quoted
from ...bayes_core.model.classifier import Classifier
from ...bayes_core.tally.tally import Tally
from ...bayes_core.terms.table import GaussianTerm, TableTerm
from ..kinds.kind import AnyTally
from ..versions.stored import StoredModel
from .sql_dialects import SqlDialect, identifier

if TYPE_CHECKING:
    from ...bayes_core.coin.model import Coin

MAX_CLASSES, MAX_COLUMNS, MAX_VALUES = 100, 500, 50_000  # what both engines can parse and run
_WHITESPACE = " \t\r\n\u00a0"


def scoring_sql(
    model: StoredModel, tally: AnyTally, table: str, dialect: SqlDialect, prefix: str = ""
) -> str:
    """`tally` supplies every spelling that training saw."""
    query = _Query(dialect, model.version.reading.missing, model.layout.case_sensitive)
    if isinstance(model.fitted, FittedClassifier):
        assert isinstance(tally, Tally)
        results = _classifier(query, model.fitted.classifier, tally)
    else:
        assert not isinstance(tally, Tally)
        results = _coin(query, model.fitted, tally.spellings)
    results = {
        prefix + name: sql for name, sql in (results | {"model_version": str(model.version.number)}).items()
    }
    return dialect.beside(".".join(map(identifier, table.split("."))), results, query.source)


class _Query:
    """Nested one-row subqueries, each computing named values from those of the one inside it."""

    def __init__(self, dialect: SqlDialect, missing_marks: Sequence[str], case_sensitive: bool) -> None:
        self.dialect, self.source = dialect, ""
        self._marks, self.case_sensitive = [mark.strip() for mark in missing_marks], case_sensitive

    def step(self, values: Mapping[str, str]) -> None:
        listed = ",\n".join(f"  {sql} AS {name}" for name, sql in values.items()) or "  0 AS tf_nothing"
        self.source = (
            f"(SELECT\n{listed}\n{self.source and 'FROM ' + self.source} {self.dialect.fence}) AS step"
        )

    def number(self, column: str) -> str:
        sql = self.dialect.number(f"t.{identifier(column)}")
        marks = read_numbers(strings(self._marks)).values
        for mark in marks[~np.isnan(marks)].tolist():
            sql = f"NULLIF({sql}, {self.dialect.exact(mark)})"
        if words := [
            self._comparable(m) for m, value in zip(self._marks, marks, strict=True) if np.isnan(value)
        ]:
            sql = f"CASE WHEN {self._text(column)} NOT IN ({', '.join(words)}) THEN {sql} END"
        return sql

    def code(self, column: str, vocabulary: Vocabulary, spellings: pa.Array) -> str:
        if len(vocabulary) > MAX_VALUES:
            raise TallyflowError(
                f"Column {column!r} has over {MAX_VALUES:,} values, the limit for SQL. Use `score`."
            )
        seen = vocabulary.codes_of(keys_of(spellings, self.case_sensitive)).tolist()
        codes = dict.fromkeys(["", *self._marks], vocabulary.missing)
        codes |= {key: code for code, key in enumerate(vocabulary.keys.to_pylist())}
        codes |= zip(spellings.to_pylist(), seen, strict=True)
        for text, code in list(codes.items()):  # as a database shows typed numbers, and SQLite booleans
            typed = (
                f"{text}.0" if text.removeprefix("-").isdecimal() else {"true": "1", "false": "0"}.get(text)
            )
            codes.setdefault(typed or text, code)
        cases = {self._comparable(text): code for text, code in codes.items() if "\0" not in text}
        whens = " ".join(f"WHEN {text} THEN {code}" for text, code in cases.items())
        return f"CASE {self._text(column)} {whens} ELSE {vocabulary.unseen} END"

    def _text(self, column: str) -> str:
        spaces = self.dialect.literal(_WHITESPACE)
        text = f"rtrim(ltrim(COALESCE(CAST(t.{identifier(column)} AS TEXT), ''), {spaces}), {spaces})"
        return text if self.case_sensitive else f"lower({text})"

    def _comparable(self, text: str) -> str:
        if self.case_sensitive:
            return self.dialect.literal(text)
        # Outside ASCII, each engine has its own idea of lower case.
        return (
            self.dialect.literal(text.lower()) if text.isascii() else f"lower({self.dialect.literal(text)})"
        )


def _classifier(query: _Query, model: Classifier, tally: Tally) -> dict[str, str]:
    dialect, classes = query.dialect, range(len(model.classes))
    used = list(dict.fromkeys(column for term in model.terms for column in term.columns))
    if texts := [name for name in model.layout.names(Kind.TEXT) if name in used]:
        raise TallyflowError(
            f"SQL cannot split the text of {quoted(texts)} into words. Use `score`, or --format json."
        )
    if len(classes) > MAX_CLASSES or len(used) > MAX_COLUMNS:
        raise TallyflowError(
            f"SQL is limited to {MAX_CLASSES} classes and {MAX_COLUMNS} columns. Use `score`."
        )
    value = {column: f"tf_v{place}" for place, column in enumerate(used)}
    query.step(
        {
            name: query.code(column, model.vocabularies[column], tally.values[column].spellings)
            if column in model.vocabularies
            else query.number(column)
            for column, name in value.items()
        }
    )
    bins = {
        f"{value[column]}_bin": dialect.bin(value[column], cut.edges) for column, cut in model.binners.items()
    }
    query.step({name: name for name in value.values()} | bins)
    cells, evidence = {}, [[dialect.exact(bias)] for bias in model.bias.tolist()]
    for place, term in enumerate(model.terms):
        cell = f"tf_c{place}"
        if isinstance(term, TableTerm):
            cells[cell] = _table_cell(term, model, value, dialect)
            for k in classes:
                evidence[k].append(dialect.lookup(term.table[k], cell))
        elif isinstance(term, GaussianTerm):
            cells[cell] = value[term.column]
            for k in classes:
                evidence[k].append(_gaussian(term, k, cell, dialect))
    query.step(cells)
    query.step({f"tf_s{k}": _sum(evidence[k]) for k in classes})
    scores = [f"tf_s{k}" for k in classes]
    query.step({score: score for score in scores} | {"tf_top": f"{dialect.greatest}({', '.join(scores)})"})
    # PostgreSQL raises an error where exp() would underflow.
    query.step({f"tf_e{k}": f"exp({dialect.greatest}(tf_s{k} - tf_top, -700))" for k in classes})
    names, total = model.class_names, _sum([f"tf_e{k}" for k in classes])
    prediction = " ".join(f"WHEN tf_e{k} = 1 THEN {dialect.literal(names[k])}" for k in classes)
    return {"prediction": f"CASE {prediction} END"} | {f"p_{names[k]}": f"tf_e{k} / {total}" for k in classes}


def _table_cell(term: TableTerm, model: Classifier, value: Mapping[str, str], dialect: SqlDialect) -> str:
    sql = ""
    for axis in term.axes:
        cell, cell_of = value[axis.column], axis.groups
        if axis.edges is not None:
            cell, cell_of = f"{cell}_bin", axis.cells_of_bins(model.binners[axis.column].edges)
        if cell_of is not None:
            cell = f"CAST({dialect.lookup(cell_of.astype(float), cell)} AS INTEGER)"
        sql = f"({sql}) * {axis.size} + {cell}" if sql else cell
    return sql


def _gaussian(term: GaussianTerm, k: int, value: str, dialect: SqlDialect) -> str:
    distance = f"({value} - ({dialect.exact(float(term.means[k]))}))"
    scale = dialect.exact(float(-0.5 * term.weight / term.variances[k]))
    offset = dialect.exact(float(0.5 * term.weight * np.log(term.variances[k])))
    return f"COALESCE({distance} * {distance} * ({scale}) - ({offset}), 0)"


def _sum(terms: Sequence[str]) -> str:
    """In runs, since SQLite limits how deep an expression may be."""
    runs = [f"({' + '.join(terms[start : start + 200])})" for start in range(0, len(terms), 200)]
    return f"({' + '.join(runs)})"


def _coin(query: _Query, coin: "Coin", spellings: Sequence[pa.Array]) -> dict[str, str]:
    if len(coin) > MAX_VALUES:
        raise TallyflowError(f"The coin has over {MAX_VALUES:,} groups, the limit for SQL. Use `score`.")
    codes, own_codes = {}, []
    for place, (column, seen) in enumerate(zip(coin.layout.by, spellings, strict=True)):
        own_keys = keys_of(coin.groups[column].combine_chunks(), query.case_sensitive)
        keys = own_keys.unique().filter(pc.not_equal(own_keys.unique(), ""))
        vocabulary = Vocabulary(keys, keys)
        codes[f"tf_v{place}"] = query.code(column, vocabulary, seen.unique())
        own_codes.append(vocabulary.codes_of(own_keys).tolist())
    query.step(codes)
    whens = " ".join(
        f"WHEN '{'/'.join(map(str, key))}' THEN {i}" for i, key in enumerate(zip(*own_codes, strict=True))
    )
    key = " || '/' || ".join(f"CAST({name} AS TEXT)" for name in codes)
    query.step({"tf_group": f"CASE {key} {whens} ELSE {len(coin)} END" if codes else "0"})
    estimates: Sequence[Floats] = coin.estimates_at(np.arange(len(coin) + 1))
    names = ("rate", "rate_lower", "rate_upper")
    return {
        name: query.dialect.lookup(figures, "tf_group")
        for name, figures in zip(names, estimates, strict=True)
    }
