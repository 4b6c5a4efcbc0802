"""The model of one split. It grows in stages, and never sees the classes of its held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...kernels.arrays import Floats
from ..features.basis import Basis
from ..features.conditions import Rule
from ..features.space import FeatureSpace
from ..features.tokens import TokenisedText
from ..rows.distinct import DistinctRows
from ..rows.splits import RowSubset, Split
from ..solvers.arrays import Floats32, Sparse
from ..solvers.prior_variances import VarianceGroup
from ..solvers.regression import BayesianRegression, linear_scores
from .count_tables import EvidenceTable
from .naive_bayes import fit_count_models
from .rule_set import RuleSet

_MOST_FEATURES = 1_200  # the regression inverts a matrix of this size
_MOST_FEATURE_ENTRIES = 40_000_000  # features x rows: 160 MB
_MAIN_EFFECT_SHARE = 2 / 3  # of the features at most, which leaves room for rules
_COLUMNS_WITH_EARLY_COSINES = 20  # the other columns get theirs only if there is room after every slope
_MOST_INTERACTION_TABLES = 120  # roughly, for all fold models together, to keep scoring quick

_MAIN_EFFECT_ROUNDS = 4  # of fitting: the variances start from a guess
_RULE_ROUNDS = 2  # only the new rules' variances do
_RELAXATION = 4  # of the tokens' prior variance, which doubles the size expected of a coefficient


@dataclass(frozen=True)
class FoldFit:
    """A fold model at one stage, as what it adds to the base rate. Coefficients have a last axis of classes."""

    held_out_evidence: Floats32  # (classes, held-out rows)
    bias: Floats  # (classes,)
    tables: Sequence[tuple[EvidenceTable, float]]  # with their weights
    bases: Sequence[tuple[Basis, Floats32]] = ()  # these three with their coefficients
    rules: Sequence[tuple[Rule, Floats32]] = ()
    texts: Sequence[tuple[TokenisedText, Floats32]] = ()


class FoldModel:
    """The regression's stages build on each other: `fit_main_effects` comes before `relax_tokens` or `add_rules`."""

    def __init__(self, rows: DistinctRows, features: FeatureSpace, split: Split, fold_models: int) -> None:
        self._classes = rows.classes
        self._features = features
        self._training = training = split.training
        self._held_out = split.held_out
        self._count_models = fit_count_models(rows, features, split)
        gains = self._count_models.gains
        best_first = sorted(features.columns, key=lambda name: -gains[name])

        # Wide columns enter the regression as fixed offsets, from their weighted counts.
        wide = {name for name, column in features.columns.items() if column.is_wide}
        self._wide_tables = [
            (table, weight) for table, weight in self._count_models.weighted if table.name in wide
        ]
        offsets = np.repeat(rows.weighted_log_prior.astype(np.float32)[:, None], len(training), axis=1)
        for table, weight in self._wide_tables:
            offsets += weight * table.training_evidence(training)

        capacity = min(_MOST_FEATURES, _MOST_FEATURE_ENTRIES // len(training))
        tokens = self._tokens(training)
        self._regression = BayesianRegression(training.labels, training.weights, offsets, capacity, tokens)
        self._bases = _affordable_bases(features.bases, best_first, int(capacity * _MAIN_EFFECT_SHARE))
        most_tables = int(_MOST_INTERACTION_TABLES / np.sqrt(fold_models))  # they find many of the same
        self._rule_set = RuleSet(self._regression, features, training, best_first, most_tables)

    def naive_bayes(self) -> FoldFit:
        return self._count_fit(self._count_models.naive, np.zeros(self._classes))

    def weighted_naive_bayes(self) -> FoldFit:
        return self._count_fit(self._count_models.weighted, self._count_models.bias)

    def fit_main_effects(self) -> FoldFit:
        basis_of_feature = [basis for basis in self._bases for _ in range(len(basis))]
        groups = [VarianceGroup(basis.family, basis.column) for basis in basis_of_feature]
        variances = np.array([basis.first_variance for basis in basis_of_feature])
        self._regression.add(self._basis_features(self._training), groups, variances)
        if self._features.texts:
            by_text = [text.prior_variances(self._training) for text in self._features.texts]
            self._regression.token_variances = np.concatenate(by_text)
        self._regression.fit(_MAIN_EFFECT_ROUNDS)
        return self._regression_fit()

    def relax_tokens(self) -> FoldFit:
        self._regression.token_variances *= _RELAXATION
        self._regression.fit(rounds=1)
        return self._regression_fit()

    def add_rules(self) -> FoldFit:
        added = self._rule_set.extend()
        if added:
            self._regression.fit(_RULE_ROUNDS)
        return self._regression_fit()

    def _count_fit(self, tables: Sequence[tuple[EvidenceTable, float]], bias: Floats) -> FoldFit:
        evidence = self._table_evidence(tables) + bias.astype(np.float32)[:, None]
        return FoldFit(evidence, bias, tables)

    def _regression_fit(self) -> FoldFit:
        held_out = self._held_out
        rules = self._rule_set.rules
        texts = self._features.texts
        coefficients = self._regression.coefficients

        ones = np.ones((1, len(held_out)), np.float32)
        rule_features = self._features.rules.evaluate(rules, held_out.places)
        dense = np.vstack([ones, self._basis_features(held_out), rule_features])
        evidence = linear_scores(coefficients, dense, self._tokens(held_out))
        evidence += self._table_evidence(self._wide_tables)

        ends = [1, len(dense) - len(rules), len(dense)]
        intercept, of_bases, of_rules, of_tokens = np.split(coefficients, ends)
        by_basis = _in_blocks(of_bases, [len(basis) for basis in self._bases])
        by_text = _in_blocks(of_tokens, [text.tokens for text in texts])
        return FoldFit(
            evidence,
            bias=intercept[0].astype(float),
            tables=self._wide_tables,
            bases=list(zip(self._bases, by_basis, strict=True)),
            rules=list(zip(rules, of_rules, strict=True)),
            texts=list(zip(texts, by_text, strict=True)),
        )

    def _table_evidence(self, tables: Sequence[tuple[EvidenceTable, float]]) -> Floats32:
        """(classes, held-out rows)"""
        evidence = np.zeros((self._classes, len(self._held_out)), np.float32)
        for table, weight in tables:
            evidence += weight * table.held_out_evidence(self._held_out)
        return evidence

    def _basis_features(self, subset: RowSubset) -> Floats32:
        """(basis functions, rows)"""
        blocks = [np.empty((0, len(subset)), np.float32)]  # there may be no basis
        for basis in self._bases:
            cells = self._features.columns[basis.column].cells[subset.places]
            blocks.append(basis.functions.astype(np.float32).take(cells, axis=1))
        return np.vstack(blocks)

    def _tokens(self, subset: RowSubset) -> Sparse | None:
        """(rows, tokens of all texts)"""
        if not self._features.texts:
            return None
        from scipy.sparse import hstack  # slow to import, and only text needs it

        return hstack([text.occurrences[subset.places] for text in self._features.texts], format="csr")


def _affordable_bases(bases: list[Basis], best_first: list[str], most_functions: int) -> list[Basis]:
    """Those of the columns that say most come first, and the cosines of the other columns last."""
    ranks = {name: rank for rank, name in enumerate(best_first)}

    def priority(basis: Basis) -> tuple[bool, int]:
        rank = ranks[basis.column]
        can_wait = basis.family == "cosines" and rank >= _COLUMNS_WITH_EARLY_COSINES
        return can_wait, rank

    bases = sorted(bases, key=priority)
    functions_so_far = np.cumsum([len(basis) for basis in bases])
    return bases[: np.searchsorted(functions_so_far, most_functions, side="right")]


def _in_blocks(coefficients: Floats32, sizes: list[int]) -> list[Floats32]:
    return [coefficients[end - size : end] for size, end in zip(sizes, np.cumsum(sizes), strict=True)]
