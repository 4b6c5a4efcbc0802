"""One SELECT that scores a table inside SQLite or PostgreSQL, built step by step."""

import math
from collections.abc import Mapping, Sequence

import pyarrow as pa

from ...bayes_core.cells.numbers import read_numbers
from ...bayes_core.cells.values import keys_of
from ...bayes_core.cells.vocabulary import Vocabulary
from ...bayes_core.errors import TallyflowError
from ...bayes_core.kernels.arrays import strings
from .sql_dialects import SqlDialect, identifier

MOST_SQL_VALUES = 50_000  # in one CASE: what both engines can parse and run

_WHITESPACE = " \t\r\n\u00a0"
_AS_SQLITE_SHOWS = {"true": "1", "false": "0"}


class ScoringQuery:
    """Nested one-row subqueries, each computing named values from those of the one inside it."""

    def __init__(self, dialect: SqlDialect, missing_marks: Sequence[str], case_sensitive: bool) -> None:
        self.dialect = dialect
        self.case_sensitive = case_sensitive
        self._marks = [mark.strip() for mark in missing_marks]
        self._steps = ""

    def step(self, values: Mapping[str, str]) -> None:
        listed = ",\n".join(f"  {sql} AS {name}" for name, sql in values.items()) or "  0 AS tf_nothing"
        inner = f"FROM {self._steps}" if self._steps else ""
        self._steps = f"(SELECT\n{listed}\n{inner} {self.dialect.fence}) AS step"

    def beside(self, table: str, results: dict[str, str]) -> str:
        """The finished query: the table's columns, and then `results`, which are computed from the last step."""
        return self.dialect.beside(".".join(map(identifier, table.split("."))), results, self._steps)

    def number(self, column: str) -> str:
        """The table's column as a number, or NULL."""
        sql = self.dialect.number(f"t.{identifier(column)}")
        word_marks = []
        for mark, value in zip(self._marks, read_numbers(strings(self._marks)).values.tolist(), strict=True):
            if math.isnan(value):
                word_marks.append(self._comparable(mark))
            else:
                sql = f"NULLIF({sql}, {self.dialect.exact(value)})"
        if word_marks:
            sql = f"CASE WHEN {self._text(column)} NOT IN ({', '.join(word_marks)}) THEN {sql} END"
        return sql

    def code(self, column: str, vocabulary: Vocabulary, spellings: pa.Array) -> str:
        """The table's column as a code of the vocabulary. `spellings` are all that training saw."""
        if len(vocabulary) > MOST_SQL_VALUES:
            raise TallyflowError(
                f"Column {column!r} has over {MOST_SQL_VALUES:,} values, the limit for SQL. Use `score`."
            )
        spelling_codes = vocabulary.codes_of(keys_of(spellings, self.case_sensitive)).tolist()
        codes = dict.fromkeys(["", *self._marks], vocabulary.missing)
        codes |= {key: code for code, key in enumerate(vocabulary.keys.to_pylist())}
        codes |= zip(spellings.to_pylist(), spelling_codes, strict=True)
        for text, code in list(codes.items()):
            codes.setdefault(_as_typed(text), code)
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
        if text.isascii():
            return self.dialect.literal(text.lower())
        return f"lower({self.dialect.literal(text)})"  # outside ASCII, each engine has its own lower case


def _as_typed(text: str) -> str:
    """As a database shows the value in a column of floats or booleans."""
    if text.removeprefix("-").isdecimal():
        return f"{text}.0"
    return _AS_SQLITE_SHOWS.get(text, text)
