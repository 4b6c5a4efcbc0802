"""The count tables, against loops over the rows."""

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from tallyflow.bayes_core.auto.stages.count_tables import GaussianTable, ShrunkTable, WordTable

STRENGTHS = [0.25, 1, 4, 16, 64, 256, 1024, 4096]


@pytest.mark.parametrize("kind", ["ignored", "identifier"])
def test_shrunk_counts_leave_out_the_row_or_its_group(prepare, random, draw, kind):
    shops = random.integers(15, size=240)
    columns = {
        "who": np.arange(240) // 4,
        "shop": shops,
        "row": np.arange(240.0),
        "y": draw(2 * np.sin(shops)),
    }
    prepared = prepare(columns, who=kind)
    split = prepared.splits[0]
    training = prepared.table_rows(split.training, "row", columns["row"])
    held_out = prepared.table_rows(split.held_out, "row", columns["row"])
    units = columns["who"] if kind == "identifier" else columns["row"]
    labels = (columns["y"] == "yes").astype(int)
    prior = (np.bincount(labels[training]) + 0.5) / (len(training) + 1)

    def evidence(row, strength):
        others = training[(shops[training] == shops[row]) & (units[training] != units[row])]
        posterior = (np.bincount(labels[others], minlength=2) + strength * prior) / (len(others) + strength)
        return np.log(posterior / prior)

    gains = {
        strength: sum(evidence(row, strength)[labels[row]] for row in training) for strength in STRENGTHS
    }
    best = max(gains, key=gains.get)
    table = ShrunkTable(prepared.features.columns["shop"], prepared.rows, split)
    assert table.gain == pytest.approx(gains[best])
    expected = np.array([evidence(row, best) for row in training])
    assert pytest.approx(expected, abs=1e-5) == table.training_evidence(split.training).T
    expected = np.array([evidence(row, best) for row in held_out])
    assert pytest.approx(expected, abs=1e-5) == table.held_out_evidence(split.held_out).T


def test_the_gaussian_table_is_close_to_gaussian_naive_bayes(prepare, random):
    labels = random.integers(3, size=5_000)
    values = random.normal(labels, 1 + labels / 2).round(1)
    prepared = prepare({"x": values, "y": labels})
    column = prepared.features.numbers["x"]
    table = GaussianTable(column, prepared.rows, prepared.splits[0]).final_table()
    found = np.exp(table[column.cells]) * prepared.folded.class_shares
    reference = GaussianNB().fit(values[:, None], labels)
    assert found == pytest.approx(
        reference.predict_proba(prepared.rows.cells["x"].to_numpy()[:, None]), abs=0.005
    )


def test_a_text_is_scored_by_the_words_of_the_other_training_rows(prepare, random):
    words = random.integers(40, size=(100, 5))
    labels = random.integers(3, size=100)
    numbers = np.arange(100.0)
    texts = [" ".join(f"w{word}" for word in text) for text in words]
    prepared = prepare({"t": texts, "row": numbers, "y": labels}, t="text")
    split = prepared.splits[0]
    training = prepared.table_rows(split.training, "row", numbers)
    totals = 5 * np.bincount(labels[training]) + 1
    imaginary = 0.1 * 3 * totals / totals.sum()

    expected = np.zeros((3, len(training)))
    for index, row in enumerate(training):
        others = training[training != row]
        for word in words[row]:
            uses = np.bincount(labels[others], (words[others] == word).sum(axis=1), 3)
            expected[:, index] += np.log(1 + uses / imaginary)
    found = WordTable(prepared.features.texts[0], split).training_evidence(split.training)
    assert found - found[0] == pytest.approx(expected - expected[0], abs=1e-4)
