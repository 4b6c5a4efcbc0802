"""A classifier's scoring in SQL: encode, bin, find each term's cell, add up, and take the softmax."""

from collections.abc import Sequence

from ....bayes_core.columns.kinds.hashed import HASHED
from ....bayes_core.errors import TallyflowError
from ....bayes_core.kernels.arrays import Floats
from ....bayes_core.model.classifier import Classifier
from ....bayes_core.tally.tally import Tally
from ...present.sql_query import ScoringQuery

# What both engines can parse and run.
_MOST_CLASSES = 100
_MOST_COLUMNS = 500
_TERMS_IN_A_SUM = 200  # SQLite limits how deep an expression may be

_LEAST_EXPONENT = -700  # PostgreSQL raises an error where exp() would underflow


def classifier_sql(query: ScoringQuery, model: Classifier, tally: Tally) -> dict[str, str]:
    """Adds its steps to the query, and gives the columns of the result. `tally` has every spelling seen."""
    used = list(dict.fromkeys(column for term in model.terms for column in term.columns))
    if len(model.classes) > _MOST_CLASSES or len(used) > _MOST_COLUMNS:
        raise TallyflowError(
            f"SQL is limited to {_MOST_CLASSES} classes and {_MOST_COLUMNS} columns. Use `score`."
        )
    sql = _ClassifierSql(query, model, tally, used)
    query.step({sql.encoded(column): model.layout.modelled[column].as_sql(column, sql) for column in used})

    carried = {sql.encoded(column): sql.encoded(column) for column in used}
    bins = {
        sql.bin(name)[0]: query.dialect.bin(sql.encoded(name), cut.edges)
        for name, cut in model.binners.items()
    }
    query.step(carried | bins)

    terms = {f"tf_c{place}": term.as_sql(sql, f"tf_c{place}") for place, term in enumerate(model.terms)}
    query.step({name: term.cell for name, term in terms.items()})

    scores = {
        f"tf_s{code}": _sum([sql.exact(bias), *(term.evidence[code] for term in terms.values())])
        for code, bias in enumerate(model.bias.tolist())
    }
    query.step(scores)
    return _softmax(query, list(scores), model.class_names)


class _ClassifierSql:
    """The `SqlWriter` of one query."""

    def __init__(self, query: ScoringQuery, model: Classifier, tally: Tally, used: Sequence[str]) -> None:
        self._query = query
        self._model = model
        self._spellings = tally.spellings(model.layout)
        self._names = {column: f"tf_v{place}" for place, column in enumerate(used)}

    def code(self, column: str) -> str:
        vocabulary = self._model.vocabularies[column]
        if self._model.layout.modelled[column] is HASHED:
            return self._query.hashed_code(column, vocabulary)
        return self._query.code(column, vocabulary, self._spellings[column])

    def number(self, column: str) -> str:
        return self._query.number(column)

    def encoded(self, column: str) -> str:
        return self._names[column]

    def bin(self, column: str) -> tuple[str, Floats]:
        return f"{self._names[column]}_bin", self._model.binners[column].edges

    def exact(self, value: float) -> str:
        return self._query.dialect.exact(value)

    def lookup(self, values: Floats, place: str) -> str:
        return self._query.dialect.lookup(values, place)


def _softmax(query: ScoringQuery, scores: list[str], class_names: list[str]) -> dict[str, str]:
    greatest = query.dialect.greatest
    query.step({score: score for score in scores} | {"tf_top": f"{greatest}({', '.join(scores)})"})
    odds = {
        f"tf_e{code}": f"exp({greatest}({score} - tf_top, {_LEAST_EXPONENT}))"
        for code, score in enumerate(scores)
    }
    query.step(odds)
    odds_of = dict(zip(class_names, odds, strict=True))
    total = _sum(list(odds))
    likeliest = " ".join(
        f"WHEN {own} = 1 THEN {query.dialect.literal(name)}" for name, own in odds_of.items()
    )
    probabilities = {f"p_{name}": f"{own} / {total}" for name, own in odds_of.items()}
    return {"prediction": f"CASE {likeliest} END"} | probabilities


def _sum(terms: Sequence[str]) -> str:
    starts = range(0, len(terms), _TERMS_IN_A_SUM)
    runs = [f"({' + '.join(terms[start : start + _TERMS_IN_A_SUM])})" for start in starts]
    return f"({' + '.join(runs)})"
