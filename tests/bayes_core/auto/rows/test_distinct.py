"""The same rows give the same model, and rows beyond the sample still count."""

import numpy as np
import pytest

from tallyflow.bayes_core.columns.kinds.text import MOST_PAIRS, MOST_WORDS
from tallyflow.bayes_core.tally import sample


@pytest.fixture
def mixed(random, draw):
    def mixed(rows):
        a, b = random.normal(size=rows), random.integers(4, size=rows)
        texts = np.array([" ".join(f"w{w}" for w in random.integers(9, size=size)) for size in b * 9])
        return {"a": a.round(1), "b": b, "t": texts, "y": draw(a * (b - 1) - 1)}

    return mixed


def test_order_of_rows_columns_and_files_does_not_matter(fit, mixed, random):
    columns, order = mixed(800), random.permutation(800)
    shuffled = {name: cells[order] for name, cells in reversed(columns.items())}
    one, other = fit(columns, t="text"), fit(shuffled, files=3, block_rows=100, t="text")
    assert one.probabilities(columns) == pytest.approx(other.probabilities(columns), abs=1e-9)
    assert one.assessment.log_loss == pytest.approx(other.assessment.log_loss, abs=1e-9)


@pytest.mark.usefixtures("small_sample")
def test_block_size_does_not_matter_beyond_the_sample(fit, mixed):
    columns = mixed(6_000)
    one, other = fit(columns, t="text"), fit(columns, block_rows=77, t="text")
    assert len(one.tally.sample.labels) < 2_100
    assert (one.tally.sample.ranks == other.tally.sample.ranks).all()
    assert one.probabilities(columns) == pytest.approx(other.probabilities(columns), abs=1e-9)


def test_a_table_with_row_counts_gives_the_model_of_its_expanded_rows(fit, random):
    a, b, label = np.indices((3, 4, 2)).reshape(3, -1)
    columns = {"a": a, "b": b * 1.0, "y": np.array(["no", "yes"])[label]}
    counts = random.integers(1, 300, size=len(a))
    aggregated = fit(columns | {"n": counts}, count_column="n")
    expanded = fit({name: np.repeat(cells, counts) for name, cells in columns.items()})
    assert aggregated.probabilities(columns) == pytest.approx(expanded.probabilities(columns), abs=1e-9)
    assert aggregated.assessment.held_out_rows == counts.sum()


def test_huge_row_counts_give_the_observed_rates(fit):
    columns = {"a": list("ppqq"), "y": ["no", "yes"] * 2, "n": np.array([9, 1, 3, 7]) * 10**12}
    assert fit(columns, count_column="n").probabilities({"a": ["p", "q"]})[1] == pytest.approx(
        [0.1, 0.7], abs=0.005
    )


@pytest.mark.usefixtures("small_sample")
def test_sampling_classes_at_different_rates_is_undone(fit, random, draw):
    a, b = random.normal(size=(2, 100_000))
    columns = {"a": a, "again": a + 0.1 * b, "y": draw(a - 5)}
    fitted = fit(columns)
    assert np.bincount(fitted.tally.sample.labels).min() > 900
    assert fitted.probabilities(columns)[1].mean() == pytest.approx(np.mean(columns["y"] == "yes"), rel=0.15)
    assert fitted.assessment.log_loss == pytest.approx(fitted.log_loss(columns), rel=0.1)


@pytest.mark.usefixtures("small_sample")
def test_rows_beyond_the_sample_improve_the_model(fit, random, draw):
    effects = random.normal(size=2_000)

    def table(rows):
        shops = random.integers(len(effects), size=rows)
        return {"shop": shops, "y": draw(effects[shops])}

    test = table(30_000)
    assert fit(table(200_000)).log_loss(test) < fit(table(4_000)).log_loss(test) - 0.04


@pytest.mark.usefixtures("small_sample")
def test_long_texts_keep_the_sample_bounded(fit, random):
    texts = [" ".join(map(str, words)) for words in random.integers(500, size=(200, 3_000))]
    cells = fit({"t": texts, "y": ["a", "b"] * 100}, t="text").tally.sample.cells["t"].combine_chunks()
    assert len(cells[0]) == MOST_WORDS + MOST_PAIRS
    assert len(cells.flatten()) < 1.1 * sample.MOST_CELLS
