"""The search for rules, on tables with one planted effect."""

import numpy as np

from tallyflow.bayes_core.auto.features.conditions import Condition, rule_columns
from tallyflow.bayes_core.auto.solvers.quadratic import QuadraticLoss
from tallyflow.bayes_core.auto.stages.rule_search import best_thresholds, shortlist


def loss_at_even_odds(rows):
    probabilities = np.full((2, len(rows)), 0.5, np.float32)
    return QuadraticLoss(probabilities, rows.labels, rows.counts.astype(np.float32))


def test_the_best_threshold_is_where_the_odds_step(prepare, random, draw):
    noise, stepped = random.integers(20, size=(2, 2_000)) * 1.0
    prepared = prepare({"noise": noise, "stepped": stepped, "y": draw(np.where(stepped >= 13, 2, -1))})
    rows = prepared.rows
    found = best_thresholds(
        loss_at_even_odds(rows), np.arange(len(rows)), prepared.features.numbers.values(), 3
    )
    assert found[0] == Condition("stepped", "threshold", 13)


def test_the_shortlist_starts_with_the_columns_that_interact(prepare, random, draw):
    values = random.normal(size=(5, 2_000))
    prepared = prepare(dict(zip("abcde", values, strict=True)) | {"y": draw(2 * values[1] * values[3])})
    rows = prepared.rows
    conditions = [
        each for column in prepared.features.columns.values() for each in column.standard_conditions()
    ]
    loss = loss_at_even_odds(rows)
    found = shortlist(
        loss,
        np.arange(len(rows)),
        prepared.features.rules,
        conditions=conditions,
        in_use=[],
        size=10,
        variance=3,
    )
    assert len(set(found)) == len(found) >= 10
    assert {rule_columns(rule) for rule in found} == {("b", "d")}
