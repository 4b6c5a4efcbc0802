"""The line of `plain` on the leaderboard, against a refit without the held-out rows."""

import numpy as np
import pyarrow as pa
import pytest

from tallyflow.bayes_core.auto.validation.plain_baseline import plain_evidence
from tallyflow.bayes_core.cells.block import Block
from tallyflow.bayes_core.kernels.softmax import softmax
from tallyflow.bayes_core.model.plain import fit_plain


def test_plain_is_scored_as_if_it_had_never_seen_the_held_out_rows(prepare, random, draw):
    numbers = random.normal(size=200)
    texts = np.array([f"w{a} w{b} w{a}" for a, b in random.integers(150, size=(200, 2))])
    columns = {"n": numbers, "c": random.integers(80, size=200), "t": texts, "y": draw(numbers)}
    whole = prepare(columns, t="text")
    held_out = whole.splits[0].held_out
    held = whole.table_rows(held_out, "n", numbers)

    rest = prepare({name: np.delete(cells, held) for name, cells in columns.items()}, t="text")
    plain = fit_plain(rest.folded)
    expected = plain.probabilities(Block(pa.record_batch(columns).take(held)))
    evidence = plain_evidence(whole.folded, whole.rows, whole.features, held_out)
    assert softmax(evidence + plain.bias[:, None]) == pytest.approx(expected)
