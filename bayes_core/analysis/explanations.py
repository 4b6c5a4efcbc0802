"""Why a row got its prediction.

A weight of evidence is what one term adds to the log odds of the predicted class against its closest
rival. With the baseline, which is the same for every row, they add up to ln(p_predicted / p_rival).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..kernels.arrays import Floats, Ints, count_sparse, pc, strings
from ..model.classifier import Classifier
from ..model.predictions import likeliest
from ..terms.axes import conditions
from ..terms.encoded import Reading
from ..terms.table import Axis, TableTerm, Term
from ..terms.words import WordsTerm

Wording = Callable[[Ints], pa.Array]  # of one source of reasons, for the given rows


@dataclass(frozen=True)
class Explanation:
    rivals: Ints
    reasons: list[pa.Array]  # strongest first, for or against. Null where a row has no more
    weights: Floats  # (reasons, rows), NaN where it has no more
    others: Floats  # the terms not listed, together
    baseline: Floats


class Explainer:
    def __init__(self, model: Classifier, most: int) -> None:
        self._model, self._most = model, most

    def explain(self, reading: Reading, log_scores: Floats, predicted: Ints) -> Explanation:
        rows = np.arange(reading.rows)
        without_predicted = log_scores.copy()
        without_predicted[predicted, rows] = -np.inf
        rivals = likeliest(without_predicted)
        sources = [s for term in self._model.terms for s in self._sources(term, reading, predicted, rivals)]
        weights = np.column_stack([weight for weight, _ in sources] or [np.zeros(reading.rows)])
        strengths = np.abs(weights)

        reasons, listed = [], np.zeros((self._most, reading.rows))
        for place in range(self._most):
            chosen = strengths.argmax(axis=1)
            has_one = strengths[rows, chosen] > 0
            listed[place] = np.where(has_one, weights[rows, chosen], np.nan)
            strengths[rows, chosen] = 0
            reasons.append(_worded(np.where(has_one, chosen, -1), [wording for _, wording in sources]))
        baseline = self._model.bias[predicted] - self._model.bias[rivals]
        log_odds = log_scores[predicted, rows] - log_scores[rivals, rows]
        return Explanation(rivals, reasons, listed, log_odds - baseline - np.nansum(listed, axis=0), baseline)

    def _sources(
        self, term: Term, reading: Reading, predicted: Ints, rivals: Ints
    ) -> list[tuple[Floats, Wording]]:
        if isinstance(term, WordsTerm):
            return self._strongest_words(term, reading, predicted, rivals)
        if isinstance(term, TableTerm):
            cells = term.cells(reading)

            def conjunction(rows: Ints) -> pa.Array:
                parts = [self._conditions[id(axis)].take(_place(axis, reading)[rows]) for axis in term.axes]
                return pc.binary_join_element_wise(*parts, " and ")

            return [(term.table[predicted, cells] - term.table[rivals, cells], conjunction)]
        evidence, (column,), row = term.evidence(reading), term.columns, np.arange(reading.rows)

        def value(rows: Ints) -> pa.Array:
            return pc.binary_join_element_wise(
                f"{column} = ", pa.array(reading.numbers[column][rows]).cast(pa.string()), ""
            )

        return [(evidence[predicted, row] - evidence[rivals, row], value)]

    def _strongest_words(
        self, term: WordsTerm, reading: Reading, predicted: Ints, rivals: Ints
    ) -> list[tuple[Floats, Wording]]:
        """Each row's strongest word, its second strongest, and so on. A repeated word is one reason."""
        rows, codes = term.word_evidence(reading)
        slots, repeats = count_sparse(rows * len(term.table) + codes, reading.rows * len(term.table))
        rows, codes = np.divmod(slots, len(term.table))
        weights = repeats * (term.table[codes, predicted[rows]] - term.table[codes, rivals[rows]])
        order = np.lexsort((-np.abs(weights), rows))
        ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
        sources: list[tuple[Floats, Wording]] = []
        for rank in range(min(self._most, ranks.max(initial=-1) + 1)):
            picked = order[ranks == rank]
            weight, code = np.zeros(reading.rows), np.zeros(reading.rows, np.intp)
            weight[rows[picked]], code[rows[picked]] = weights[picked], codes[picked]
            sources.append((weight, lambda at, code=code: self._conditions[id(term)].take(code[at])))
        return sources

    @cached_property
    def _conditions(self) -> dict[int, pa.Array]:
        worded: dict[int, pa.Array] = {}
        by_category: dict[str, pa.Array] = {}  # shared, since a column may have a million values
        for term in self._model.terms:
            if isinstance(term, WordsTerm):
                words = term.spellings()
                quoted = pc.binary_join_element_wise(f'{term.column} has "', words, '"', "")
                worded[id(term)] = pc.if_else(pc.equal(words, ""), f"{term.column} has a new word", quoted)
            for axis in term.axes if isinstance(term, TableTerm) else ():
                if axis.edges is not None or axis.column not in by_category:
                    by_category[axis.column] = conditions(axis, self._model.vocabularies)
                worded[id(axis)] = by_category[axis.column]
        return worded


def _place(axis: Axis, reading: Reading) -> Ints:
    """A reason names the row's own category, even where the table groups it with others."""
    return reading.categories[axis.column] if axis.edges is None else axis.cells(reading)


def _worded(chosen: Ints, wordings: list[Wording]) -> pa.Array:
    order = np.argsort(chosen.astype(np.int16 if len(wordings) < 2**15 else np.int64), kind="stable")
    sources, starts = np.unique(chosen[order], return_index=True)
    parts = [
        pa.nulls(len(rows), pa.string()) if source < 0 else wordings[source](rows)
        for source, rows in zip(sources, np.split(order, starts[1:]), strict=True)
    ]
    places = np.empty(len(chosen), np.intp)
    places[order] = np.arange(len(chosen))
    return pa.concat_arrays(parts or [strings([])]).take(places)
