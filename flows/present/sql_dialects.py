"""The few places where SQLite and PostgreSQL want different SQL."""

from collections.abc import Sequence
from typing import Protocol

from ...bayes_core.cells.numbers import MISSING_MARKS
from ...bayes_core.kernels.arrays import Floats


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class SqlDialect(Protocol):
    fence: str  # ends a subquery, so that the engine computes its columns once
    greatest: str
    longest_name: int | None  # in bytes of UTF-8

    def ascii_lower(self, text: str) -> str: ...

    def utf8(self, text: str) -> str:
        """A text's bytes."""
        ...

    def byte(self, data: str, place: str) -> str:
        """One of some bytes, as a number. The first is at 0."""
        ...

    def literal(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def exact(self, value: float) -> str:
        """A number that the engine reads back to the last bit."""
        ...

    def number(self, cell: str) -> str:
        """A cell as a number, or NULL."""
        ...

    def bin(self, number: str, edges: Floats) -> str:
        """How many edges are at or below the number; for NULL, one more than there are edges."""
        ...

    def lookup(self, values: Floats, place: str) -> str:
        """`values[place]`, in constant time."""
        ...

    def beside(self, table: str, results: dict[str, str], source: str) -> str:
        """The columns of `table`, called `t`, and then `results`, which are computed from `source`."""
        ...


class Sqlite(SqlDialect):
    fence = "LIMIT 1 OFFSET 0"
    greatest = "max"
    longest_name = None

    def ascii_lower(self, text: str) -> str:
        return f"lower({text})"

    def utf8(self, text: str) -> str:
        return f"CAST({text} AS BLOB)"

    def byte(self, data: str, place: str) -> str:
        return f"instr(X'{bytes(range(1, 256)).hex()}', substr({data}, {place} + 1, 1))"

    def exact(self, value: float) -> str:
        # Its decimal parser can be off by a bit, but dividing by a power of two is exact.
        numerator, denominator = value.as_integer_ratio()
        if denominator == 1:
            return repr(value)
        whole, rest = divmod(denominator.bit_length() - 1, 62)
        return f"(1.0 * {numerator}{f' / {2**62}' * whole} / {2**rest})"

    def number(self, cell: str) -> str:
        is_number = f"trim({cell}) GLOB '*[0-9]*' AND trim({cell}) NOT GLOB '*[^0-9eE.+-]*'"
        return f"CASE WHEN typeof({cell}) <> 'text' OR {is_number} THEN CAST({cell} AS REAL) END"

    def bin(self, number: str, edges: Floats) -> str:
        below = " ".join(
            f"WHEN {number} < {self.exact(edge)} THEN {place}" for place, edge in enumerate(edges.tolist())
        )
        return f"CASE WHEN {number} IS NULL THEN {len(edges) + 1} {below} ELSE {len(edges)} END"

    def lookup(self, values: Floats, place: str) -> str:
        packed = "".join(f"{value!r:<24}" for value in values.tolist())
        return f"CAST(substr(CAST('{packed}' AS BLOB), ({place}) * 24 + 1, 24) AS REAL)"

    def beside(self, table: str, results: dict[str, str], source: str) -> str:
        # It has no LATERAL, but a table function may refer to the row on its left.
        columns = [f"json_extract(s.value, '$[{i}]') AS {identifier(name)}" for i, name in enumerate(results)]
        row = f"SELECT json_array(json_array(\n{_listed(list(results.values()))}))\nFROM {source}"
        return f"SELECT t.*,\n{_listed(columns)}\nFROM {table} AS t CROSS JOIN json_each(({row})) AS s;\n"


class Postgresql(SqlDialect):
    fence = "OFFSET 0"
    greatest = "greatest"
    longest_name = 63  # it cuts longer ones, with only a notice

    def ascii_lower(self, text: str) -> str:
        return f'lower({text} COLLATE "C")'

    def utf8(self, text: str) -> str:
        return f"convert_to({text}, 'UTF8')"

    def byte(self, data: str, place: str) -> str:
        return f"get_byte({data}, {place})"

    def literal(self, text: str) -> str:
        # E'...' means the same whatever standard_conforming_strings is.
        quoted = SqlDialect.literal(self, text)
        return "E" + quoted.replace("\\", "\\\\") if "\\" in text else quoted

    def exact(self, value: float) -> str:
        return f"'{value!r}'::float8"

    def number(self, cell: str) -> str:
        text, marks = f"trim({cell}::text)", ", ".join(map(self.literal, ("", *MISSING_MARKS)))
        return f"CASE WHEN lower({text}) NOT IN ({marks}) THEN {text}::float8 END"

    def bin(self, number: str, edges: Floats) -> str:
        return f"COALESCE(width_bucket({number}, {self._array(edges)}), {len(edges) + 1})"

    def lookup(self, values: Floats, place: str) -> str:
        return f"({self._array(values)})[{place} + 1]"

    def _array(self, values: Floats) -> str:
        return "'{" + ",".join(map(repr, values.tolist())) + "}'::float8[]"

    def beside(self, table: str, results: dict[str, str], source: str) -> str:
        columns = _listed([f"{sql} AS {identifier(name)}" for name, sql in results.items()])
        return f"SELECT t.*, s.*\nFROM {table} AS t CROSS JOIN LATERAL (SELECT\n{columns}\nFROM {source}) AS s;\n"


DIALECTS: dict[str, SqlDialect] = {"sqlite": Sqlite(), "postgresql": Postgresql()}


def _listed(items: Sequence[str]) -> str:
    return ",\n".join(f"  {item}" for item in items)
