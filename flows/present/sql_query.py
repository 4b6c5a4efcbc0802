"""One SELECT that scores a table inside SQLite or PostgreSQL, built step by step."""

import hashlib
import math
from collections import Counter
from collections.abc import Mapping, Sequence

import pyarrow as pa

from ...bayes_core.cells.numbers import read_numbers
from ...bayes_core.cells.pseudonyms import MODULUS, MULTIPLIERS, PREFIX, pseudonymised
from ...bayes_core.cells.values import keys_of
from ...bayes_core.cells.vocabulary import Vocabulary
from ...bayes_core.errors import TallyflowError
from ...bayes_core.kernels.arrays import strings
from ...bayes_core.messages import quoted
from .sql_dialects import SqlDialect, identifier

MOST_SQL_VALUES = 50_000  # in one CASE: what both engines can parse and run

_WHITESPACE = " \t\r\n\u00a0"
_HASH_OF_NOTHING = "0"
_DIGEST_DIGITS = 8  # that end a shortened name
_AS_SQLITE_SHOWS = {"true": "1", "false": "0"}


class ScoringQuery:
    """Nested one-row subqueries, each computing named values from those of the one inside it."""

    def __init__(self, dialect: SqlDialect, missing_marks: Sequence[str], case_sensitive: bool) -> None:
        self.dialect = dialect
        self.case_sensitive = case_sensitive
        self._marks = [mark.strip() for mark in missing_marks]
        self._steps = ""
        self._columns: set[str] = set()  # those of the table that it reads

    def step(self, values: Mapping[str, str]) -> None:
        listed = ",\n".join(f"  {sql} AS {name}" for name, sql in values.items()) or "  0 AS tf_nothing"
        inner = f"FROM {self._steps}" if self._steps else ""
        self._steps = f"(SELECT\n{listed}\n{inner} {self.dialect.fence}) AS step"

    def beside(self, table: str, results: dict[str, str]) -> str:
        """The finished query: the table's columns, and then `results`, which are computed from the last step."""
        self._require_distinct_columns()
        names = {name: self._fitted(name) for name in results}
        fitted = {names[name]: sql for name, sql in results.items()}
        query = self.dialect.beside(".".join(map(identifier, table.split("."))), fitted, self._steps)
        renamings = [
            f"-- {short!r} is short for {name!r}\n" for name, short in names.items() if short != name
        ]
        return "".join(renamings) + query

    def number(self, column: str) -> str:
        """The table's column as a number, or NULL."""
        sql = self.dialect.number(self._cell(column))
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
        _require_few_values(column, vocabulary)
        spelling_codes = vocabulary.codes_of(keys_of(spellings, self.case_sensitive)).tolist()
        codes = dict.fromkeys(["", *self._marks], vocabulary.missing)
        codes |= {key: code for code, key in enumerate(vocabulary.keys.to_pylist())}
        codes |= zip(spellings.to_pylist(), spelling_codes, strict=True)
        for text, code in list(codes.items()):
            codes.setdefault(_as_typed(text), code)
        cases = {self._comparable(text): code for text, code in codes.items() if "\0" not in text}
        whens = " ".join(f"WHEN {text} THEN {code}" for text, code in cases.items())
        return f"CASE {self._text(column)} {whens} ELSE {vocabulary.unseen} END"

    def hashed_code(self, column: str, vocabulary: Vocabulary) -> str:
        """The table's column as a code of a vocabulary of pseudonyms."""
        _require_few_values(column, vocabulary)
        marks = pseudonymised(strings(self._marks), self.case_sensitive).spellings.to_pylist()
        codes = {key: code for code, key in enumerate(vocabulary.keys.to_pylist())}
        codes |= dict.fromkeys([PREFIX + _HASH_OF_NOTHING, *filter(None, marks)], vocabulary.missing)
        whens = " ".join(f"WHEN {key.removeprefix(PREFIX)} THEN {code}" for key, code in codes.items())
        return f"CASE {self._hash(column)} {whens} ELSE {vocabulary.unseen} END"

    def _hash(self, column: str) -> str:
        """The number in a cell's pseudonym, as `pseudonymised` computes it.

        The steps follow each other, since SQLite's parser could not hold them nested.
        """
        spaces = self.dialect.literal(_WHITESPACE)
        folded = "cell" if self.case_sensitive else self.dialect.ascii_lower("cell")
        byte = self.dialect.byte("data", "place")
        high, low = (
            f"({half} + {byte}) * {multiplier} % {MODULUS}"
            for half, multiplier in zip(("high", "low"), MULTIPLIERS, strict=True)
        )
        steps = {
            "tf_given(cell)": f"SELECT COALESCE(CAST({self._cell(column)} AS TEXT), '')",
            "tf_folded(cell)": f"SELECT {folded} FROM tf_given",
            "tf_trimmed(cell)": f"SELECT rtrim(ltrim(cell, {spaces}), {spaces}) FROM tf_folded",
            "tf_unsigned(cell, size)": "SELECT ltrim(cell, '+'), length(ltrim(cell, '+')) FROM tf_trimmed",
            "tf_whole(cell)": (
                "SELECT CASE WHEN cell LIKE '%.0' THEN substr(cell, 1, size - 2) ELSE cell END FROM tf_unsigned"
            ),
            "tf_hash(data, place, high, low)": (
                f"SELECT {self.dialect.utf8('cell')}, 0, CAST(0 AS BIGINT), CAST(0 AS BIGINT) FROM tf_whole "
                f"UNION ALL SELECT data, place + 1, {high}, {low} FROM tf_hash WHERE place < length(data)"
            ),
        }
        listed = ", ".join(f"{name} AS ({sql})" for name, sql in steps.items())
        return (
            f"(WITH RECURSIVE {listed} SELECT high * {MODULUS} + low FROM tf_hash WHERE place = length(data))"
        )

    def _fitted(self, name: str) -> str:
        """A name that is too long keeps its start, and ends in a digest that tells it from others."""
        longest = self.dialect.longest_name
        if longest is None or len(name.encode()) <= longest:
            return name
        ending = "_" + hashlib.sha256(name.encode()).hexdigest()[:_DIGEST_DIGITS]
        return _cut(name, longest - len(ending)) + ending

    def _require_distinct_columns(self) -> None:
        """The engine cuts a long name as it did when it made the table, so only a clash is a problem."""
        longest = self.dialect.longest_name
        uses = Counter(_cut(column, longest) for column in self._columns)
        if clashing := sorted(column for column in self._columns if uses[_cut(column, longest)] > 1):
            raise TallyflowError(
                f"The columns {quoted(clashing)} differ only after the {longest} bytes that this database keeps "
                "of a name. Give them shorter names and train again, or use `score`."
            )

    def _cell(self, column: str) -> str:
        self._columns.add(column)
        return f"t.{identifier(column)}"

    def _text(self, column: str) -> str:
        spaces = self.dialect.literal(_WHITESPACE)
        text = f"rtrim(ltrim(COALESCE(CAST({self._cell(column)} AS TEXT), ''), {spaces}), {spaces})"
        return text if self.case_sensitive else f"lower({text})"

    def _comparable(self, text: str) -> str:
        if self.case_sensitive:
            return self.dialect.literal(text)
        if text.isascii():
            return self.dialect.literal(text.lower())
        return f"lower({self.dialect.literal(text)})"  # outside ASCII, each engine has its own lower case


def _require_few_values(column: str, vocabulary: Vocabulary) -> None:
    if len(vocabulary) > MOST_SQL_VALUES:
        raise TallyflowError(
            f"Column {column!r} has over {MOST_SQL_VALUES:,} values, the limit for SQL. Use `score`."
        )


def _cut(name: str, most_bytes: int | None) -> str:
    """At the end of a character."""
    return name.encode()[:most_bytes].decode(errors="ignore")


def _as_typed(text: str) -> str:
    """As a database shows the value in a column of floats or booleans."""
    if text.removeprefix("-").isdecimal():
        return f"{text}.0"
    return _AS_SQLITE_SHOWS.get(text, text)
