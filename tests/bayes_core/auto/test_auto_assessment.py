"""The printed estimate can be believed."""

import numpy as np
import pytest

from tallyflow.bayes_core.auto.grid import grids_of
from tallyflow.bayes_core.auto.rows import distinct_rows, splits
from tallyflow.bayes_core.auto.textbook import plain_evidence
from tallyflow.bayes_core.kernels.softmax import softmax
from tallyflow.bayes_core.model.plain import fit_plain
from tallyflow.bayes_core.tally.folding import fold_tally


def test_noise_in_200_columns_does_not_beat_the_base_rate(fit, random):
    columns = {f"n{place}": random.normal(size=600) for place in range(100)}
    columns |= {f"c{place}": random.integers(5, size=600) for place in range(100)}
    fitted = fit(columns | {"y": random.choice(["a", "b"], 600)})
    assert fitted.assessment.log_loss == fitted.assessment.base_rate_log_loss
    assert fitted.model.terms == ()


def test_the_estimate_is_within_sampling_error_of_a_test(fit, random, draw):
    def table(rows):
        numbers = random.normal(size=(8, rows))
        shops = random.integers(200, size=rows)
        labels = draw(numbers[0] + numbers[1] * numbers[2] + np.sin(shops))
        return {f"x{place}": column for place, column in enumerate(numbers)} | {"shop": shops, "y": labels}

    fitted = fit(table(3_000))
    found = fitted.assessment
    assert found.log_loss == pytest.approx(fitted.log_loss(table(30_000)), abs=2.5 * found.standard_error)
    assert found.log_loss < found.plain_log_loss < found.base_rate_log_loss
    assert [candidate.log_loss for candidate in found.leaderboard if candidate.chosen] == [found.log_loss]
    assert {"plain", "base rate", "single columns", "interactions"} < {c.name for c in found.leaderboard}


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


def test_columns_that_give_the_target_away_are_named(fit, random, draw):
    useful = random.normal(size=1_000)
    labels = draw(4 * useful)
    columns = {
        "useful": useful,
        "reason": np.where(labels == "yes", random.choice(["price", "moved"], 1_000), ""),
        "refund": np.where(labels == "yes", 5, 0) + random.random(1_000),
    }
    assert fit(columns | {"y": labels}).assessment.leaks == ("reason", "refund")


def test_plain_is_scored_as_if_it_had_never_seen_the_held_out_rows(fit, random, draw):
    numbers = random.normal(size=200)
    texts = np.array([f"w{a} w{b} w{a}" for a, b in random.integers(150, size=(200, 2))])
    columns = {"n": numbers, "c": random.integers(80, size=200), "t": texts, "y": draw(numbers)}
    whole = fit(columns, t="text")
    counts = fold_tally(whole.tally, whole.model.layout)
    rows = distinct_rows(counts, counts.sample)
    held_out = splits(rows, 5, 1)[0].held_out
    held = np.argsort(numbers)[np.searchsorted(np.sort(numbers), rows.cells["n"].to_numpy()[held_out.places])]

    rest = fit({name: np.delete(cells, held) for name, cells in columns.items()}, t="text")
    plain = fit_plain(fold_tally(rest.tally, rest.model.layout))
    rest.model = plain
    evidence = plain_evidence(counts, grids_of(counts, rows), rows, held_out)
    expected = rest.probabilities({name: cells[held] for name, cells in columns.items()})
    assert softmax(evidence + plain.bias[:, None]) == pytest.approx(expected)
