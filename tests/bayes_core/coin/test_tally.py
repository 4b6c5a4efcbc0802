"""Counting flips: outcomes as people write them, in any order or split."""

import numpy as np
import pyarrow as pa
import pytest

from tallyflow.bayes_core.cells.block import Block
from tallyflow.bayes_core.coin import CoinLayout, CoinTally, count_flips, fit_coin
from tallyflow.bayes_core.coin.tally import outcome_notes
from tallyflow.bayes_core.errors import CellError, TallyflowError
from tallyflow.bayes_core.messages import Setting
from tallyflow.storage.database.codec import from_bytes, to_bytes

FLIPS = CoinLayout(outcome="x")
COUNTS = CoinLayout(successes="s", trials="n")


def count(columns, layout, rows=1000):
    cells = pa.record_batch(columns)
    blocks = [Block(cells.slice(start, rows), start) for start in range(0, len(cells), rows)]
    return CoinTally.sum([count_flips(block, layout) for block in blocks], layout)


def fit(columns, layout, rows=1000):
    return fit_coin(count(columns, layout, rows), layout)


def totals(coin):
    return {coin.label(i): (coin.successes[i], coin.trials[i]) for i in range(len(coin))}


def with_success(value, **more):
    return CoinLayout(outcome="x", success=value, **more)


@pytest.fixture(params=[1, 2, 1000], ids="{} rows a block".format)
def rows(request):
    return request.param


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "0", "1.0"],
        ["TRUE", "false", " True "],
        ["yes", "No", "Y"],
        ["t", "f", "T"],
        ["H", "T", "h"],
        ["heads", "t", "Heads"],
        ["1", "no", "true"],
        [1, 0, 1],
        [1.0, 0.0, 1.0],
        [True, False, True],
        pa.DictionaryArray.from_arrays([0, 1, 0], ["yes", "no", "unused"]),
    ],
    ids=str,
)
def test_outcomes_as_people_write_them(cells, rows):
    assert totals(fit({"x": cells}, FLIPS, rows)) == {"all rows": (2, 3)}


@pytest.mark.parametrize("cells", [["t", "t"], ["h", "t", "f"], ["1", "t"]])
def test_a_t_that_could_be_true_or_tails_is_refused(cells, rows):
    with pytest.raises(TallyflowError, match=r"true or tails.*success="):
        fit({"x": cells}, FLIPS, rows)


def test_other_values_are_listed(rows):
    tally = count({"x": ["yes", "maybe", "no", "NA"]}, FLIPS, rows)
    for refuse in (tally.check_file, lambda layout: fit_coin(tally, layout)):
        with pytest.raises(TallyflowError, match=r"'maybe', 'NA', 'no', 'yes'.*success=.*missing='NA'"):
            refuse(FLIPS)


def test_a_column_of_ids_leaves_a_small_tally_that_is_the_same_in_any_split():
    cells = {"x": [f"id{i}" for i in range(500)] + ["NA"]}
    found = count(cells, FLIPS).outcomes
    assert len(found) < 30 and "na" in found
    assert count({"x": cells["x"][::-1]}, FLIPS, 7).outcomes == found


def test_success_names_any_value(rows):
    coin = fit({"x": ["lost", "lost", "Won", None, " "]}, with_success("won"), rows)
    assert totals(coin) == {"all rows": (1, 3)} and coin.notes == ()
    assert fit({"x": [2, 3, 2]}, with_success("2.0"), rows).successes == [2]
    assert fit({"x": ["a", "A", "A"]}, with_success("a", case_sensitive=True), rows).successes == [1]


def test_a_success_that_never_occurs_is_a_typo(rows):
    with pytest.raises(TallyflowError, match=r"'wun' never occurs.*'lost', 'won'"):
        fit({"x": ["won", "lost"]}, with_success("wun"), rows)
    with pytest.raises(TallyflowError, match="never occurs"):
        fit({"x": ["1", "0"]}, with_success("yes"), rows)
    assert fit({"x": ["no", "No"]}, with_success("yes"), rows).successes == [0]


def test_one_file_may_have_no_successes():
    layout = with_success("won")
    files = [count({"x": ["won", "lost"]}, layout), count({"x": ["lost"]}, layout)]
    files[1].check_file(layout)
    assert totals(fit_coin(CoinTally.sum(files, layout), layout)) == {"all rows": (1, 3)}


def test_marks_are_never_failures_in_silence(rows):
    with pytest.raises(TallyflowError, match="missing='NA'"):
        fit({"x": ["won", "NA", "lost"]}, with_success("won"), rows)
    (note,) = fit({"x": ["EU", "NA", "AS", "AF"]}, with_success("EU"), rows).notes
    assert "'AF', 'AS', 'NA'" in note and "missing='NA'" in note
    (note,) = fit({"x": ["yes", "y", "no"]}, with_success("yes"), rows).notes
    assert "'no', 'y'" in note
    assert fit({"x": ["crack", "none"]}, with_success("crack"), rows).notes == ()


def test_blank_outcomes_are_skipped_and_blank_groups_kept(rows):
    layout = CoinLayout(("g",), "x")
    tally = count({"g": ["a", None, " ", "gone"], "x": [1.0, 0.0, 1.0, np.nan]}, layout, rows)
    assert (tally.rows, tally.skipped) == (3, 1)
    assert totals(fit_coin(tally, layout)) == {"(blank)": (1, 2), "a": (1, 1)}


@pytest.mark.parametrize("cells", [pa.nulls(2), pa.array(["", None]), pa.array([], pa.string())])
def test_nothing_to_count(cells):
    layout = CoinLayout(("g",), "x")
    parts = [CoinTally.sum([], layout), count_flips(Block(pa.record_batch({"g": cells, "x": cells})), layout)]
    tally = from_bytes(to_bytes(CoinTally.sum(parts, layout)))
    assert (tally.rows, tally.skipped, tally.size) == (0, len(cells), 0)
    with pytest.raises(TallyflowError, match="nothing to learn"):
        fit_coin(tally, layout)


@pytest.mark.parametrize(
    ("successes", "trials", "column", "words"),
    [
        ("5", "3", "s", "5 successes in 3 trials"),
        ("-1", "3", "s", "'-1' is not a count"),
        ("1", "2.5", "n", "'2.5' is not a count"),
        ("1", "", "n", "an empty cell"),
        ("few", "", "s", "'few' is not a count"),
        ("1", "1e16", "n", "is not a count"),
    ],
)
def test_the_first_bad_count_is_refused_with_its_row(successes, trials, column, words, rows):
    with pytest.raises(CellError, match=words) as caught:
        count({"s": ["1", "", successes, "-7"], "n": ["2", "", trials, "2"]}, COUNTS, rows)
    assert (caught.value.row, caught.value.column) == (2, column)


def test_rows_without_counts_are_skipped(rows):
    tally = count({"s": ["1", "", "NA", "0"], "n": ["2.0", None, "NA", "0"]}, COUNTS, rows)
    assert (tally.rows, tally.skipped, tally.trials.sum()) == (2, 2, 2)


def test_totals_cannot_overflow():
    with pytest.raises(TallyflowError, match="10\\^15"):
        count({"s": [0] * 20_000, "n": [10**15] * 20_000}, COUNTS, 20_000)


def test_too_many_groups_are_refused(monkeypatch):
    monkeypatch.setattr("tallyflow.bayes_core.coin.tally.MAX_GROUPS", 3)
    with pytest.raises(TallyflowError, match="more than 3 groups"):
        count({"g": list("abcd"), "x": [1] * 4}, CoinLayout(("g",), "x"), 2)


def test_any_order_split_or_column_type_gives_the_same_coin():
    random = np.random.default_rng(0)
    layout = CoinLayout(("shop", "size"), "x")
    shop = random.choice(["Oslo", "OSLO", "Rome", ""], 600, p=[0.4, 0.1, 0.4, 0.1])
    size, won = random.integers(0, 12, 600), random.random(600) < 0.3
    typed = fit({"shop": pa.array(shop).dictionary_encode(), "size": size, "x": won}, layout)
    order = random.permutation(600)
    texts = {"shop": shop[order], "size": size[order].astype(str), "x": won[order].astype(str)}
    assert to_bytes(fit(texts, layout, 37)) == to_bytes(typed)

    names = [f"{name.title() or '(blank)'}, {number}" for name, number in zip(shop, size, strict=True)]
    naive = {name: (won[np.array(names) == name].sum(), names.count(name)) for name in names}
    assert totals(typed) == naive
    groups = [tuple(group.values()) for group in typed.groups.to_pylist()]
    assert groups == sorted(groups)


def test_rows_find_their_groups_and_strangers_get_the_prior():
    layout = CoinLayout(("g", "h"), "x")
    coin = fit({"g": ["a", "b", "", "007"], "h": ["12", "a", "12", ""], "x": [1, 0, 1, 1]}, layout)
    coin = from_bytes(to_bytes(coin))
    rows = pa.record_batch(
        {"g": [" A", None, "7", "007", "a", "12"], "h": [12.0, 12.0, None, None, 1.0, None]}
    )
    indices = coin.groups_of(Block(rows))
    assert indices.tolist() == [2, 0, 4, 1, 4, 4]
    assert np.array(coin.estimates_at(indices))[:, 2] == pytest.approx([0.5, 0.025, 0.975])
    assert coin.estimates_at(indices).rate[0] == pytest.approx(2 / 3)
    assert len(coin.groups_of(Block(rows.slice(0, 0)))) == 0
    assert coin.index_of("B, a") == coin.index_of({"h": "a", "g": "b"}) == 3
    with pytest.raises(TallyflowError, match="no group 'a, 13'"):
        coin.index_of(["a", "13"])


def test_without_groups_every_row_belongs_to_the_one():
    coin = from_bytes(to_bytes(fit({"x": [1, 0]}, FLIPS)))
    assert len(coin) == 1
    assert coin.groups_of(Block(pa.record_batch({"other": [1, 2]}))).tolist() == [0, 0]


def test_a_note_carries_its_setting_and_is_stored_as_text():
    layout = with_success("EU")
    tally = count({"x": ["EU", "NA", "AS", "AF"]}, layout)
    (note,) = outcome_notes(tally, layout)
    assert note.settings == [Setting("missing", "NA")]
    assert from_bytes(to_bytes(fit_coin(tally, layout))).notes == (str(note),)
