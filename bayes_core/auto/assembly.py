"""Adding up the members' stages into a classifier: one table for each column, and for each set of columns."""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce

import numpy as np

from ..kernels.arrays import Floats, Ints
from ..model.classifier import Classifier
from ..tally.folding import FoldedTally
from ..terms.table import TableTerm
from ..terms.term import Term
from .gates import Gates, Rule, columns_of
from .grid import Grid
from .member import Member, Problem, Stage
from .tables import Table

RulesByColumns = dict[tuple[int, ...], dict[Rule, Floats]]  # with a coefficient for each class

_BIN_TOLERANCE = 0.05  # neighbouring bins whose evidence differs by less become one
_LEAST_SPREAD = 0.01  # a table that moves the typical row less than this is dropped


def assemble(
    counts: FoldedTally, problem: Problem, parts: Sequence[tuple[Member, Stage, float]], bias: Floats
) -> Classifier:
    """The base rate, plus `bias`, plus each stage times its weight."""
    tables, rules, constant = _summed(problem, parts)
    joint, bias = _joint_terms(problem.gates, rules, tables, bias + constant)
    single, bias = _column_terms([grid for grid in problem.gates.grids if grid.name in tables], tables, bias)
    terms: list[Term] = [*single, *joint]
    vocabularies = counts.vocabularies
    for text in problem.texts:
        vocabularies[text.name] = text.vocabulary
        if text.name in tables:
            table = _centred(tables[text.name])
            terms.append(text.term(table, _spread(table[: len(text.counts)], text.counts.sum(axis=1))))
    log_prior = np.log(counts.class_totals / counts.class_totals.sum())
    return Classifier(counts.layout, counts.classes, vocabularies, log_prior + bias, tuple(terms))


def _joint_terms(
    gates: Gates, rules: RulesByColumns, tables: dict[str, Floats], bias: Floats
) -> tuple[list[TableTerm], Floats]:
    """What a table says of one column alone moves into that column's own, in `tables`, and its mean into the bias."""
    grids, joint = gates.grids, []
    for columns, coefficients in sorted(rules.items()):
        merges, table = _rule_table(gates, columns, coefficients)
        shares = [np.bincount(merged, grids[c].shares) for c, merged in zip(columns, merges, strict=True)]
        mean = _averaged(table, shares, keep=None)
        bias, table = bias + mean, table - mean
        for axis, (column, merged) in enumerate(zip(columns, merges, strict=True)):
            alone = _averaged(table, shares, keep=axis)
            tables[grids[column].name] = tables.get(grids[column].name, 0) + alone[merged]
            table -= np.expand_dims(alone, tuple(other for other in range(len(columns)) if other != axis))
        table = table.reshape(-1, len(bias))
        spread = _spread(table, reduce(np.multiply.outer, shares).ravel())
        if spread > _LEAST_SPREAD:
            axes = tuple(grids[c].axis(merged) for c, merged in zip(columns, merges, strict=True))
            joint.append(TableTerm(axes, np.ascontiguousarray(table.T), spread))
    return joint, bias


def _summed(
    problem: Problem, parts: Sequence[tuple[Member, Stage, float]]
) -> tuple[dict[str, Floats], RulesByColumns, Floats]:
    """Each column's (cells, classes) table, the rules' coefficients by their columns, and the bias."""
    tables: dict[str, Floats] = {}
    rules: RulesByColumns = defaultdict(lambda: defaultdict(lambda: np.zeros(len(problem.base))))
    counted: dict[Table, float] = defaultdict(float)
    bias = np.zeros(len(problem.base))

    def add(name: str, table: Floats) -> None:
        tables[name] = tables.get(name, 0) + table

    for member, stage, weight in parts:
        bias += weight * stage.bias
        for table, table_weight in stage.tables:
            counted[table] += weight * table_weight
        coefficients = weight * stage.coefficients.astype(float)
        for curves in member.curves if len(coefficients) else ():
            own, coefficients = coefficients[: len(curves.values)], coefficients[len(curves.values) :]
            add(problem.gates.grids[curves.column].name, curves.values.T @ own)
        for rule, own in zip(member.rules, coefficients, strict=False):
            rules[columns_of(rule)][rule] += own
        of_tokens = weight * stage.token_coefficients.astype(float)
        for text in problem.texts if len(of_tokens) else ():
            own, of_tokens = np.split(of_tokens, [text.occurrences.shape[1]])
            add(text.name, own)
    for table, weight in counted.items():
        add(table.name, weight * table.table())
    return tables, rules, bias


def _rule_table(
    gates: Gates, columns: tuple[int, ...], rules: dict[Rule, Floats]
) -> tuple[list[Ints], Floats]:
    """How each column's cells merge, and the (*merged cells, classes) table of the rules."""
    merges, products = [], np.ones((len(rules), 1))
    for column in columns:
        grid = gates.grids[column]
        own = [[gate for gate in rule if gate.column == column] for rule in rules]
        if grid.edges is None:  # only the values that a gate names differ, and those never seen
            merged = np.where(grid.totals > 0, 0, -1)
            named = sorted({int(gate.low) for of_rule in own for gate in of_rule})
            merged[named] = np.arange(1, len(named) + 1)
            merged[merged < 0] = len(named) + 1
            merged -= merged.min()
        else:
            openings = np.array([gates.opening(gate, len(columns)) for gate in set().union(*own)])
            merged = _runs((np.diff(openings[:, :-1]) != 0).any(axis=0))
        examples = np.empty(merged.max() + 1, np.intp)
        examples[merged] = np.arange(grid.size)
        factors = [
            reduce(np.multiply, [gates.opening(g, len(columns))[examples] for g in of_rule])
            for of_rule in own
        ]
        products = (products[:, :, None] * np.array(factors)[:, None]).reshape(len(rules), -1)
        merges.append(merged)
    table = _centred(products.T @ np.array(list(rules.values())))
    return merges, table.reshape(*(merged.max() + 1 for merged in merges), -1)


def _column_terms(
    grids: list[Grid], tables: dict[str, Floats], bias: Floats
) -> tuple[list[TableTerm], Floats]:
    """The columns share out the bias, by how much they say, so that no evidence at all means the base rate."""
    kept = []
    for grid in grids:
        table = _centred(tables[grid.name])
        mean = grid.shares @ table
        bias, table = bias + mean, table - mean
        if (spread := _spread(table, grid.shares)) > _LEAST_SPREAD:
            kept.append((grid, table, spread))
    terms, total = [], sum(spread**2 for _, _, spread in kept)
    # Where columns say little alone, the bias is not theirs.
    reach = max(
        [4 * np.sqrt(total), *(np.ptp(table[grid.totals > 0], axis=1).max() for grid, table, _ in kept)]
    )
    shared = _centred(bias) * min(1.0, reach / (np.ptp(bias) + 1e-12))
    for grid, table, spread in kept:
        table = (table + shared * spread**2 / total) * (grid.totals > 0)[:, None]
        merged = np.arange(grid.size)
        if grid.edges is not None:
            travelled = np.cumsum(np.ptp(np.diff(table[:-1], axis=0), axis=1))
            merged = _runs(np.diff(travelled // _BIN_TOLERANCE, prepend=0) > 0)
            starts = np.flatnonzero(np.diff(merged, prepend=-1))
            totals = np.add.reduceat(grid.totals, starts).clip(min=1)
            table = np.add.reduceat(table * grid.totals[:, None], starts) / totals[:, None]
        terms.append(TableTerm((grid.axis(merged),), np.ascontiguousarray(table.T), spread))
    return terms, _centred(bias) - shared


def _runs(is_cut: np.ndarray) -> Ints:
    """A number's merged cells, from the edges that stay. Missing keeps a cell of its own."""
    return np.cumsum(np.concatenate([[0], is_cut, [1]]))


def _averaged(table: Floats, shares: Sequence[np.ndarray], keep: int | None) -> Floats:
    """The mean over every column's axis but `keep`, as if the columns were independent."""
    for axis in reversed(range(len(shares))):
        if axis != keep:
            table = np.tensordot(shares[axis], table, (0, axis))
    return table


def _centred(table: Floats) -> Floats:
    """Adding the same to every class changes nothing."""
    return table - table.mean(axis=-1, keepdims=True)


def _spread(table: Floats, weights: np.ndarray) -> float:
    """The root mean square of a (cells, classes) table."""
    return float(np.sqrt(np.average(np.square(table).mean(axis=1), weights=weights)))
