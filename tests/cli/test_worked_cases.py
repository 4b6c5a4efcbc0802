"""Small inputs whose answers were worked by hand."""

from fractions import Fraction

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import TABLE_T, customers, read_csv, write, write_csv


def p(row, label):
    return pytest.approx(float(row[f"p_{label}"]), abs=1e-12)


@pytest.mark.parametrize(
    ("ignored", "expected"),
    [(["--ignore", "item2", "--ignore", "item3"], Fraction(5, 9)), ([], Fraction(24, 29))],
)
def test_the_seven_observations(tf, ignored, expected):
    tf("init", "--example", "items")
    tf(
        "train",
        "observations.csv",
        "--target",
        "category",
        "--name",
        "m",
        "--smoothing",
        "zero-only",
        *ignored,
    )
    tf("score", "m", "new.csv", "--output", "out.csv")
    (row,) = read_csv("out.csv")
    assert (row["item1"], row["prediction"], p(row, "C1")) == ("111", "C1", float(expected))


def test_the_coin_with_earlier_flips(tf):
    tf("init", "--example", "flips")
    result = tf.json(
        "coin",
        "flips.csv",
        "--name",
        "c",
        "--outcome",
        "flip",
        "--prior",
        "flips:earlier_flips.csv",
        "--grid",
        100,
    )
    assert result["groups"][0]["mean"] == pytest.approx(131 / 202)
    assert tf.sql("SELECT alpha, beta FROM coin_posteriors") == [(131, 71)]
    assert tf.sql("SELECT SUM(p * posterior) FROM coin_grids")[0][0] == pytest.approx(0.648515, abs=5e-7)
    assert tf.sql("SELECT p FROM coin_grids ORDER BY posterior DESC LIMIT 1") == [(64 / 99,)]


@pytest.mark.parametrize(
    ("extra", "new", "expected"),
    [
        ("", "colour,size\nred,S\n", 128 / 137),
        ("", "colour,size\n RED ,s\n", 128 / 137),
        ("", "colour,size\ngreen,S\n", 16 / 19),
        ("", "colour,size\n,S\n", 16 / 19),
        (",L,no\n", "colour,size\nred,L\n", 40 / 67),
        ("red,L,\n,,\n", "ID,Size,COLOUR\n1,S,red\n", 128 / 137),
    ],
)
def test_table_t(tf, extra, new, expected):
    tf.train(TABLE_T + extra)
    assert p(tf.score(new)[0], "yes") == expected


def test_the_output_has_the_input_then_the_answer(tf):
    tf.train(TABLE_T)
    (row,) = tf.score("id,size,colour\n007,S,red\n")
    assert list(row) == ["id", "size", "colour", "prediction", "p_no", "p_yes", "model_version"]
    assert (row["id"], row["prediction"], row["model_version"]) == ("007", "yes", "1")


def test_unseen_missing_and_skipped_are_counted(tf):
    assert tf.train(TABLE_T + "red,L,\n\n,,\n")["skipped_rows"] == 3
    tf.score("colour,size\ngreen,S\n\nred,\nred,\n")
    assert "1 unseen value, 2 missing cells, 1 empty row skipped" in tf.out
    assert tf.sql("SELECT version, row_count, unseen_cells, missing_cells, empty_rows FROM scoring_runs") == [
        (1, 3, 1, 2, 1)
    ]


def test_an_update_brings_a_new_class(tf):
    tf.train(TABLE_T)
    tf("update", "m", write("more.csv", "colour,size,label\nred,L,maybe\n"))
    (row,) = tf.score("colour,size\nred,L\n")
    assert [p(row, label) for label in ("yes", "maybe", "no")] == [64 / 123, 32 / 123, 27 / 123]


def test_any_alpha(tf):
    tf.train(TABLE_T, "--alpha", 0.5)
    yes, no = 4 / 6 * 3.5 / 5 * 3.5 / 5, 2 / 6 * 0.5 / 3 * 0.5 / 3
    assert p(tf.score("colour,size\nred,S\n")[0], "yes") == yes / (yes + no)


@pytest.mark.slow
def test_two_thousand_columns_do_not_underflow(tf):
    header = ",".join(f"c{i}" for i in range(2000))
    tf.train(f"{header},label\n{'x,' * 2000}a\n{'y,' * 2000}b\n")
    (row,) = tf.score(f"{header}\n{'x,' * 1001}{','.join('y' * 999)}\n")
    assert float(row["p_a"]) == pytest.approx(0.8)


@pytest.mark.parametrize("constant", ["5", "0.1"])
def test_a_constant_number_is_no_evidence(tf, constant):
    tf.train(f"x,label\n{constant},a\n{constant},b\n{constant},b\n")
    assert [p(row, "b") for row in tf.score("x\n5\n6\n")] == [2 / 3, 2 / 3]


def test_a_class_of_one_row_has_a_finite_curve(tf):
    tf.train("x,label\n1,a\n2,c\n", "--number", "x")
    tf("update", "m", write("more.csv", "x,label\n9,b\n"))
    (row,) = tf.score("x\n9\n")
    assert (row["prediction"], p(row, "b")) == ("b", 1)


def test_codes_and_marks_are_categories(tf):
    tf.train("country,code,label\nNA,007,a\nZA,7,b\n")
    assert tf.counts() == [
        ("code", "007", "a", 1),
        ("code", "7", "b", 1),
        ("country", "NA", "a", 1),
        ("country", "ZA", "b", 1),
    ]
    assert [(r["code"], r["prediction"]) for r in tf.score("country,code\n,007\n,7.0\n")] == [
        ("007", "a"),
        ("7.0", "b"),
    ]


def test_long_ids_survive_scoring(tf):
    tf.train(TABLE_T)
    assert [row["id"] for row in tf.score("id,colour,size\n9007199254740993,red,S\n,red,S\n")] == [
        "9007199254740993",
        "",
    ]
    tf("score", "m", "new.csv", "--output", "out.parquet")
    assert pq.read_table("out.parquet")["id"].to_pylist() == ["9007199254740993", None]


def test_a_word_after_a_million_numbers(tf):
    numbers, word = "1,a\n2,b\n" * 500_000, "A7,a\n"
    tf.train("x,label\n" + numbers + word, name="last")
    tf.train("x,label\n" + word + numbers, name="first")
    assert (
        tf.counts("last")
        == tf.counts("first")
        == [("x", "1", "a", 500_000), ("x", "2", "b", 500_000), ("x", "A7", "a", 1)]
    )


def test_a_formula_stays_text(tf):
    tf.train(TABLE_T)
    cells = ["=1+1", "-5", "@SUM(A1)", "+1-2", "-", "-1.5e3", " =x", "a=b"]
    content = "note,colour,size\n" + "".join(f"{cell},red,S\n" for cell in cells)
    assert [row["note"] for row in tf.score(content)] == [
        "'=1+1",
        "-5",
        "'@SUM(A1)",
        "'+1-2",
        "-",
        "-1.5e3",
        "' =x",
        "a=b",
    ]
    assert "Neutralised 4 cells" in tf.out
    assert [row["note"] for row in tf.score(content, "--raw-formulas")] == cells
    tf("score", "m", "new.csv", "--output", "out.parquet")
    assert pq.read_table("out.parquet")["note"].to_pylist() == cells


def test_case_sensitive(tf):
    tf.train("x,label\nRed,a\nred,b\nred,b\n")
    assert tf.counts() == [("x", "red", "a", 1), ("x", "red", "b", 2)]
    tf.train("x,label\nRed,a\nred,b\nred,b\n", "--case-sensitive")
    assert tf.counts() == [("x", "Red", "a", 1), ("x", "red", "b", 2)]


def test_a_class_keeps_its_spelling(tf):
    tf.train(TABLE_T)
    tf("update", "m", write("more.csv", "colour,size,label\n" + "red,S,YES\n" * 9))
    assert "p_yes" in tf.score("colour,size\nred,S\n")[0]


def test_spellings_are_shown_composed_and_near_twins_are_named(tf):
    tf.train("x,label\ne\u0301,a\nred,b\nred.,b\n")
    assert "has both 'red' and 'red.'" in tf.err
    assert ("x", "\u00e9", "a", 1) in tf.counts()


def test_versions_that_are_one_number_are_named(tf):
    tf("coin", write("c.csv", "v,won\n1.1,1\n1.10,0\n"), "--name", "c", "--outcome", "won", "--by", "v")
    assert "'1.1' and '1.10', which are one number" in tf.err


def test_text_with_no_spaces(tf):
    tf.train("x,label\n请退款,a\n谢谢,b\n", "--text", "x")
    assert tf.score("x\n我要退款\n")[0]["prediction"] == "a"


def test_an_unseen_value_gets_the_base_rate_though_a_class_is_rare(tf):
    tf(
        "train",
        write("t.csv", "x,label\n" + "ok,0\n" * 2000 + "bad,1\n" * 4),
        "--target",
        "label",
        "--name",
        "m",
    )
    assert float(tf.score("x\nnew\n")[0]["p_1"]) == pytest.approx(0.002, rel=0.3)


@pytest.mark.parametrize("copies", [2, 5])
def test_copied_rows_are_not_memorised(tf, copies):
    def noisy(seed, rows):
        extra = np.random.default_rng(seed).integers(6, size=(8, rows))
        return pa.table(
            customers(seed, rows).to_pydict()
            | {f"c{i}": [f"v{v}" for v in cells] for i, cells in enumerate(extra)}
        )

    estimate = tf.json(
        "train",
        write_csv("t.csv", pa.concat_tables([noisy(0, 600)] * copies)),
        "--target",
        "label",
        "--name",
        "m",
    )["estimate"]
    assert estimate["grouped_by"] == "repeated row"
    assert tf.json("evaluate", "m", write_csv("e.csv", noisy(1, 3000)))["log_loss"] == pytest.approx(
        estimate["log_loss"], abs=0.07
    )
