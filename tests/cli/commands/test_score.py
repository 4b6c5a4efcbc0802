import math

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import TABLE_T, customers, read_csv, write, write_csv


def with_notes(table, seed):
    rng = np.random.default_rng(seed)
    moods = {"yes": ["cancel", "refund", "slow"], "no": ["thanks", "great", "slow"]}
    notes = [" ".join(rng.choice([*moods[label], "the", "app"], 5)) for label in table["label"].to_pylist()]
    return table.append_column("note", pa.array(notes))


@pytest.mark.parametrize("method", ["plain", "auto"])
@pytest.mark.parametrize("target", ["label", "plan"])
def test_the_terms_add_up_to_the_log_odds(tf, method, target):
    file = write_csv("t.csv", with_notes(customers(0, 1500), 0))
    tf("train", file, "--target", target, "--name", "m", "--method", method, "--text", "note")
    tf("score", "m", file, "--output", "all.parquet", "--explain", 200)
    tf("score", "m", file, "--output", "two.parquet", "--explain", 2)
    for whole, row in zip(
        *(pq.read_table(f"{n}.parquet").to_pylist()[:100] for n in ("all", "two")), strict=True
    ):
        weights = [weight for rank in range(1, 201) if (weight := whole[f"evidence_{rank}"]) is not None]
        log_odds = math.log(row[f"p_{row['prediction']}"] / row[f"p_{row['rival']}"])
        assert sum(weights) + whole["evidence_baseline"] == pytest.approx(log_odds)
        assert weights == sorted(weights, key=abs, reverse=True)
        assert (row["reason_1"], row["evidence_other"]) == (
            whole["reason_1"],
            pytest.approx(sum(weights[2:])),
        )


def test_reasons_are_in_words(tf):
    tf.train(TABLE_T)
    (row,) = tf.score("colour,size\nred,L\n", "--explain", 3)
    assert (row["prediction"], row["rival"]) == ("yes", "no")
    assert [row[f"reason_{rank}"] for rank in (1, 2, 3)] == ["colour = red", "size = L", ""]
    assert float(row["evidence_1"]) == pytest.approx(math.log((4 / 6) / (1 / 4)))
    assert float(row["evidence_2"]) == pytest.approx(math.log((2 / 6) / (3 / 4)))


def test_a_reason_is_true_of_its_row(tf):
    file = write_csv("t.csv", customers(3, 3000))
    tf("train", file, "--target", "label", "--name", "m")
    tf("score", "m", file, "--output", "out.parquet", "--explain", 4)
    checked = 0
    for row in pq.read_table("out.parquet").to_pylist()[:300]:
        for condition in " and ".join(filter(None, (row[f"reason_{i}"] for i in range(1, 5)))).split(" and "):
            match condition.split():
                case [column, "=", value]:
                    assert row[column] == value
                case [column, "is", "missing"]:
                    assert row[column] is None
                case [column, "<", high]:
                    assert row[column] < float(high)
                case [column, ">=", low]:
                    assert row[column] >= float(low)
                case [low, "<=", column, "<", high]:
                    assert float(low) <= row[column] < float(high)
                    checked += 1
                case _:
                    pytest.fail(condition)
    assert checked


def test_show_ranks_columns_by_evidence(tf):
    tf("train", write_csv("t.csv", customers(3, 3000)), "--target", "label", "--name", "m")
    ranked = [column["name"] for column in tf.json("show", "m")["columns"]]
    assert (set(ranked[:2]), ranked[2:]) == ({"spend", "plan"}, ["age", "region"])
    assert "guessing the base rate" in tf("show", "m")


def test_a_count_column_stands_for_repeated_rows(tf):
    tf.train(
        "colour,size,label,n\nred,S,yes,2\nred,L,yes,1\nblue,S,yes,1\nblue,L,no,2\ngreen,L,no,0\n",
        "--count-column",
        "n",
    )
    assert float(tf.score("colour,size\nred,S\n")[0]["p_yes"]) == pytest.approx(128 / 137)
    assert tf.json("evaluate", "m", "m.csv")["rows"] == 6


def test_stated_priors(tf):
    tf.train(TABLE_T, "--class-prior", "no=0.5")
    assert float(tf.score("colour,size\nred,S\n")[0]["p_yes"]) == pytest.approx(64 / 73)


def test_a_threshold(tf):
    tf.train(TABLE_T)
    rows = "colour,size\nred,S\nred,L\nblue,L\n"  # P(yes) is 0.93, 0.70 and 0.28

    def predictions(*flags):
        return [row["prediction"] for row in tf.score(rows, *flags)]

    assert predictions("--threshold", 0.9) == ["yes", "no", "no"]
    assert predictions("--threshold", 0.05, "--positive", "NO") == ["no", "no", "no"]
    assert predictions("--min-confidence", 0.71) == ["yes", "", "no"]
    assert tf.json("evaluate", "m", "m.csv", "--threshold", 0.9)["confusion"] == [[2, 0], [2, 2]]


def test_the_top_classes_only(tf):
    tf.train(TABLE_T + "red,L,maybe\n")
    (row,) = tf.score("colour,size\nred,L\n", "--top", 2, "--keep", "size", "--prefix", "x_")
    assert list(row) == [
        "size",
        "x_prediction",
        "x_class_1",
        "x_probability_1",
        "x_class_2",
        "x_probability_2",
        "x_model_version",
    ]
    assert (row["x_class_2"], float(row["x_probability_2"])) == ("maybe", pytest.approx(32 / 123))


def test_two_versions_side_by_side(tf):
    tf.train(TABLE_T)
    tf.train(TABLE_T, "--alpha", 100)
    result = tf.json(
        "evaluate", "m", write("e.csv", "colour,size,label\nred,S,yes\nred,S,\n"), "--against", "m@1"
    )
    assert (result["version"], result["skipped_rows"]) == (2, 1)
    assert result["against"]["log_loss"] == pytest.approx(-math.log(128 / 137))
    assert "m@2" in tf("evaluate", "m", "m.csv", "--against", "m@1")
    assert "flatter" in tf.err


def test_a_class_that_training_never_saw_counts_as_wrong(tf):
    tf.train(TABLE_T)
    result = tf.json("evaluate", "m", write("e.csv", "colour,size,label\nred,S,yes\nred,S,maybe\n"))
    assert (result["accuracy"], result["unknown_class_rows"]) == (0.5, 1)


def test_several_inputs_share_an_output_or_get_one_each(tf):
    tf.train(TABLE_T)
    write("in/a.csv", "colour,size,id\nred,S,x1\n")
    pq.write_table(pa.table({"SIZE": ["L"], "colour": ["blue"], "id": [7], "more": [1.5]}), "in/b.parquet")
    tf("score", "m", "in", "--output", "all.parquet")
    assert pq.read_table("all.parquet").select(["size", "id", "more", "prediction"]).to_pydict() == {
        "size": ["S", "L"],
        "id": ["x1", "7"],
        "more": [None, 1.5],
        "prediction": ["yes", "no"],
    }
    tf("score", "m", "in", "--output", "out/{stem}.csv")
    assert [read_csv(f"out/{stem}.csv")[0]["prediction"] for stem in "ab"] == ["yes", "no"]


def test_csv_to_parquet_writes_number_columns_as_numbers(tf):
    tf("train", write_csv("t.csv", customers(0)), "--target", "label", "--name", "m", "--method", "plain")
    tf("score", "m", write("n.csv", "plan,region,spend,age,zip\nplus,,NA,30,01\n"), "--output", "o.parquet")
    table = pq.read_table("o.parquet")
    assert [str(kind) for kind in table.schema.types[:6]] == [
        "string",
        "string",
        "double",
        "double",
        "string",
        "string",
    ]
    assert list(table.to_pylist()[0].values())[:5] == ["plus", None, None, 30, "01"]


def test_a_file_with_no_rows_scores_to_a_header(tf):
    tf.train(TABLE_T)
    assert tf.score("colour,size\n") == []
    tf("score", "m", "new.csv", "--output", "o.parquet")
    assert pq.read_table("o.parquet").column_names[2] == "prediction"


@pytest.mark.parametrize("method", ["plain", "auto"])
def test_drift_names_what_moved_and_nothing_in_small_files(tf, method):
    tf(
        "train",
        write_csv("t.csv", customers(0, 3000)),
        "--target",
        "label",
        "--name",
        "m",
        "--method",
        method,
    )
    for seed in range(60):
        write_csv(f"same/{seed}.csv", customers(seed + 1, [1, 3, 10, 30, 100, 1000][seed % 6]))
    assert not any(file["moved"] for file in tf.json("score", "m", "same", "--output", "o.csv")["files"])
    tf("score", "m", write_csv("moved.csv", customers(1, 300, shift=15)), "--output", "o.csv")
    assert "Drift in moved.csv: spend (PSI" in tf.err
    assert {name for (name,) in tf.sql("SELECT column_name FROM drift WHERE has_moved")} - {
        "(predictions)"
    } == {"spend"}


def test_the_training_rows_and_fresh_ones_do_not_drift_where_most_values_are_rare(tf):
    def rows(seed):
        values = np.random.default_rng(seed).integers(1000, size=1000)
        return "x,label\n" + "".join(f"v{value},{value % 2}\n" for value in values)

    tf.train(rows(0))
    for seed in (0, 1):
        tf.score(rows(seed))
        assert "Drift" not in tf.err


def test_evaluate_foretells_what_min_confidence_keeps(tf):
    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=600)
    noisy = [np.where(rng.random(600) < 0.5, labels, rng.integers(4, size=600)) for _ in range(3)]
    content = "a,b,c,label\n" + "".join(
        f"v{a},v{b},v{c},k{k}\n" for a, b, c, k in zip(*noisy, labels, strict=True)
    )
    tf.train(content)
    kept = [row for row in tf.score(content, "--min-confidence", 0.7) if row["prediction"]]
    assert 0 < len(kept) < 600
    assert f"empty in {600 - len(kept)} rows" in tf.out
    right = np.mean([row["prediction"] == row["label"] for row in kept])
    assert ["0.7", f"{len(kept) / 600:.4f}", f"{right:.4f}"] in map(
        str.split, tf("evaluate", "m", "m.csv").splitlines()
    )
