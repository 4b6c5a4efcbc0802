"""One member of the average: a model that grows in stages on one split, and never sees its held-out classes."""

from dataclasses import dataclass

import numpy as np

from ..columns.kinds.text import FoldedText
from ..kernels.arrays import Floats
from ..tally.folding import FoldedTally
from .count_models import fit_count_models
from .curves import FIRST_VARIANCES, Curves, curves_of
from .gates import Gates, Rule
from .grid import grids_of
from .regression import Regression, scores_of
from .rows import Part, Rows, Split
from .rule_set import RuleSet
from .tables import Weights
from .texts import Sparse, Text, text_of
from .weighing import Floats32

_MOST_TABLES = 120  # over several columns, roughly, for all members together: they find many of the same
_COLUMNS_WITH_EARLY_WAVES = 20
_MOST_FEATURES, _MOST_FEATURE_CELLS = 1_200, 40_000_000


@dataclass(frozen=True)
class Problem:
    """What all members share."""

    rows: Rows
    gates: Gates
    curves: list[Curves]
    texts: list[Text]
    base: Floats  # the log of each class's share of the fitted weight

    @staticmethod
    def of(counts: FoldedTally, rows: Rows) -> "Problem":
        grids = grids_of(counts, rows)
        curves = [curves for column, grid in enumerate(grids) for curves in curves_of(column, grid)]
        texts = [
            text_of(name, table, rows)
            for name, table in sorted(counts.columns_of(FoldedText).items())
            if len(table.counts)
        ]
        fitted = counts.class_totals * rows.rates
        return Problem(rows, Gates(grids, len(fitted)), curves, texts, np.log(fitted / fitted.sum()))


@dataclass(frozen=True)
class Stage:
    """A member's model at one point of its growth, as what it adds to the base rate."""

    held_out_evidence: Floats32  # (classes, held-out rows)
    bias: Floats
    tables: Weights
    coefficients: Floats32  # of the member's curves, then its rules so far
    token_coefficients: Floats32


class Member:
    """The regression's stages build on each other: columns first, then looser words, then rules."""

    def __init__(self, problem: Problem, split: Split, members: int) -> None:
        self._problem, self._split = problem, split
        grids, training = problem.gates.grids, split.training
        self._counted = fit_count_models(grids, problem.texts, problem.rows, split, problem.base)
        gains = [self._counted.gains[grid.name] for grid in grids]
        self._columns = sorted(range(len(grids)), key=lambda column: -gains[column])

        # The regression leaves columns of many values to their weighted counts.
        wide = {grid.name for grid in grids if grid.is_wide}
        self._wide = [(table, weight) for table, weight in self._counted.weighted if table.name in wide]

        offsets = np.repeat(problem.base.astype(np.float32)[:, None], len(training), axis=1)
        for table, weight in self._wide:
            offsets += weight * table.training_evidence(training)
        capacity = min(_MOST_FEATURES, _MOST_FEATURE_CELLS // len(training))
        self._regression = Regression(training, offsets, capacity, self._tokens(training))
        self.curves = self._affordable_curves(capacity * 2 // 3)
        self._rule_set = RuleSet(problem.gates, self._columns, int(_MOST_TABLES / np.sqrt(members)))

    @property
    def rules(self) -> list[Rule]:
        return self._rule_set.rules

    def naive_stage(self) -> Stage:
        return self._table_stage(self._counted.naive, np.zeros_like(self._counted.bias))

    def weighted_stage(self) -> Stage:
        return self._table_stage(self._counted.weighted, self._counted.bias)

    def column_stage(self) -> Stage:
        groups = [(curves.kind, curves.column) for curves in self.curves for _ in curves.values]
        variances = np.array([FIRST_VARIANCES[kind] for kind, _ in groups])
        self._regression.add(self._curve_features(self._split.training), groups, variances)
        if self._problem.texts:
            of_texts = [text.token_variances(self._split.training) for text in self._problem.texts]
            self._regression.token_variances = np.concatenate(of_texts)
        self._regression.fit(rounds=4)
        return self._regression_stage()

    def looser_words_stage(self) -> Stage:
        self._regression.token_variances *= 4
        self._regression.fit(rounds=1)
        return self._regression_stage()

    def rule_stage(self) -> Stage:
        if self._rule_set.extend(self._regression):
            self._regression.fit(rounds=2)
        return self._regression_stage()

    def _table_stage(self, weights: Weights, bias: Floats) -> Stage:
        nothing = np.empty((0, len(bias)), np.float32)
        evidence = self._table_evidence(weights) + bias.astype(np.float32)[:, None]
        return Stage(evidence, bias, weights, nothing, nothing)

    def _regression_stage(self) -> Stage:
        held_out, coefficients = self._split.held_out, self._regression.coefficients
        rules = self._problem.gates.features(self.rules, held_out.places)
        features = np.vstack([np.ones((1, len(held_out)), np.float32), self._curve_features(held_out), rules])
        evidence = scores_of(coefficients, features, self._tokens(held_out))
        evidence += self._table_evidence(self._wide)
        bias, of_features, of_tokens = np.split(coefficients, [1, len(features)])
        return Stage(evidence, bias[0].astype(float), self._wide, of_features, of_tokens)

    def _table_evidence(self, weights: Weights) -> Floats32:
        evidence = np.zeros((len(self._problem.base), len(self._split.held_out)), np.float32)
        for table, weight in weights:
            evidence += weight * table.held_out_evidence(self._split.held_out)
        return evidence

    def _affordable_curves(self, most: int) -> list[Curves]:
        """Those of the columns that say most come first, and the waves of the others last."""
        rank = {column: place for place, column in enumerate(self._columns)}

        def priority(curves: Curves) -> tuple[bool, int]:
            place = rank[curves.column]
            return curves.kind == "waves" and place >= _COLUMNS_WITH_EARLY_WAVES, place

        curves = sorted(self._problem.curves, key=priority)
        return curves[: np.searchsorted(np.cumsum([len(c.values) for c in curves]), most, side="right")]

    def _curve_features(self, part: Part) -> Floats32:
        grids = self._problem.gates.grids
        features = [
            c.values.astype(np.float32).take(grids[c.column].cells[part.places], axis=1) for c in self.curves
        ]
        return np.vstack([np.empty((0, len(part)), np.float32), *features])

    def _tokens(self, part: Part) -> Sparse | None:
        if not self._problem.texts:
            return None
        from scipy.sparse import hstack

        return hstack([text.occurrences[part.places] for text in self._problem.texts], format="csr")
