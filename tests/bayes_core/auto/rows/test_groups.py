"""Rows that are not independent."""

import numpy as np
import pytest

from tallyflow.bayes_core.auto.rows.groups import design_effect


def test_snapshots_of_one_customer_stay_on_one_side(fit, random):
    customers = np.repeat(np.arange(300), 12)
    columns = {
        "customer": customers,
        "postcode": random.integers(10**6, size=300)[customers],
        "income": random.normal(size=300)[customers],
        "visits": random.normal(size=len(customers)),
        "y": random.choice(["left", "stayed"], 300)[customers],
    }
    fooled, found = (
        fit(columns, customer="ignored").assessment,
        fit(columns, customer="identifier").assessment,
    )
    assert fooled.log_loss < 0.2
    assert found.grouped_by == "customer"
    assert found.log_loss == pytest.approx(found.base_rate_log_loss, abs=0.01)
    assert found.leaks == ()


def test_copies_of_rich_rows_are_grouped_and_repeats_of_few_flags_are_not(prepare, random, draw):
    originals = random.normal(size=(3, 300)).round(2)
    picks = random.integers(300, size=900)
    copied = {f"x{index}": column[picks] for index, column in enumerate(originals)}
    assert prepare(copied | {"y": draw(originals[0])[picks]}).rows.grouped_by == "repeated row"

    flags = random.integers(2, size=(8, 900))
    by_chance = {f"x{index}": column for index, column in enumerate(flags)}
    assert prepare(by_chance | {"y": flags[0]}).rows.grouped_by is None


@pytest.mark.parametrize("correlation", [0, 0.3, 1])
def test_the_design_effect_follows_kishs_formula(random, correlation):
    size = 8
    groups = np.repeat(np.arange(5_000), size)
    follows_group = random.random(len(groups)) < np.sqrt(correlation)
    labels = np.where(
        follows_group, random.integers(3, size=5_000)[groups], random.integers(3, size=len(groups))
    )
    found = design_effect(groups, labels, np.ones(len(groups)), classes=3)
    assert found == pytest.approx(1 + (size - 1) * correlation, rel=0.05)
