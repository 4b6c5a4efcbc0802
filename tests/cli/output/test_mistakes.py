"""A mistake gets a clear message, and changes nothing."""

import gzip
import io
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from support import TABLE_T, customers, write


def snapshot():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def parquet_bytes():
    sink = io.BytesIO()
    pq.write_table(customers(0), sink)
    return sink.getvalue()


BAD_TRAINING = [
    ("t.csv", "", "t.csv: it is empty"),
    ("t.csv", "\n\n", "t.csv: it is empty"),
    ("t.csv", "colour,label\n", "a header, but no rows"),
    ("t.csv", TABLE_T + "red,S", "line 8: the last row has 2 of 3 cells"),
    ("t.csv", TABLE_T + 'red,"S,yes\nblue,L,no\n', "line 8: a quote opens here"),
    ("t.csv", TABLE_T + "red,S,yes,4\n", "line 8: the row has 4 cells"),
    ("t.csv", "a,A ,label\n1,2,x\n", "line 1: columns share a name"),
    ("t.csv", TABLE_T.replace("label", "labels"), "no column 'label'. Did you mean 'labels'?"),
    ("t.csv", "x,label\n1,yes\n2,YES\n", "only one class, 'yes'"),
    ("t.csv", "x,label\n1,\n", "No row has a value in the target"),
    ("t.csv", "label\na\nb\n", "No column is left"),
    ("t.csv", "x,label\n" + "".join(f"a,{i}.5\n" for i in range(50)), "measurement or an id"),
    ("t.csv", "x,label\n" + "".join(f"a,{i}\n" for i in range(1001)) * 3, "more than 1,000 distinct values"),
    (
        "t.csv",
        "x,label\n" + "".join(f"{i}.5,{i % 2}\n" for i in range(50)) + "n.d.,1\n",
        "row 51 (line 52), column 'x': 'n.d.'",
    ),
    ("t.csv", f"x,label\n{'a' * 1_100_000},a\nb,b\n", "row 1 (line 2), column 'x': the cell is over 1 MB"),
    ("t.csv", ",".join(f"c{i}" for i in range(10_001)) + ",label\n", "the limit is 10,000"),
    ("t.csv", f'x,label\n"{"a" * 9_000_000}",a\n', "line 2: the row is over 8 MB"),
    ("t.csv", b"PK\x03\x04rest", "an Excel workbook"),
    ("t.csv.gz", gzip.compress(TABLE_T.encode() * 99, mtime=0)[:-20], "cut off or damaged"),
    ("t.parquet", parquet_bytes()[:-40], "cut off, damaged or not Parquet"),
]


@pytest.mark.parametrize(("name", "content", "message"), BAD_TRAINING, ids=[case[2] for case in BAD_TRAINING])
def test_a_bad_training_file(tf, name, content, message):
    write(name, content)
    assert message in tf.error("train", name, "--target", "label", "--name", "m")
    assert [path.name for path in Path().iterdir()] == [name]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train n.csv --target label --name m", "There is no file n.csv. Did you mean"),
        ("train no/*.csv --target label --name m", "No file matches"),
        ("train m.csv --target label --name m --alpha 0", "--alpha: must be greater than 0"),
        ("train m.csv --target label --name m --alpha -1", "--alpha: must be greater than 0"),
        (
            "train m.csv --target label --name m --method auto --alpha 2",
            "--smoothing and --alpha need --method plain",
        ),
        ("train m.csv --target label --name m --ignore color", "Did you mean 'colour'?"),
        (
            "train m.csv --target label --name m --number colour",
            "row 1 (line 2), column 'colour': 'red' is not a number",
        ),
        ("train m.csv --target label --name m --ignore label", "two roles"),
        ("train m.csv --target label --name a@b", "cannot be a name"),
        ("train m.csv --target label --name m --class-prior yse=0.5", "Did you mean 'yes'?"),
        ("coin m.csv --outcome label --name m", "keeps its kind"),
        ("coin m.csv --name c", "either --outcome"),
        ("coin m.csv --outcome colour --name c", "'blue', 'red'"),
        ("coin m.csv --outcome label --name c --prior beta:0,1", "above 0"),
        ("score n m.csv --output out.csv", "no model 'n'"),
        ("score m@4 m.csv --output out.csv", "no version '4'"),
        ("score m m.csv --output out.xlsx", "must end in"),
        ("score m new.csv --output ./new.csv", "is an input"),
        ("score m new.csv --output m.csv", "was trained on"),
        ("score m lacking.csv --output out.csv", "no column 'size'"),
        ("score m new.csv cut.csv --output out.csv", "cut off"),
        ("score m new.csv cut.csv --output sub/folder/out.csv", "cut off"),
        ("score m out.csv --output again.csv", "--prefix"),
        ("score m new.csv --output out.csv --keep id", "no column 'id' to keep"),
        ("update m lacking.csv", "no column 'size'"),
        ("forget m new.csv", "has not counted"),
        ("forget m m.csv", "never emptied"),
        ("compare m", "is for coins"),
        ("drop m", "--yes"),
        ("run nowhere.toml", "no pipeline file"),
    ],
)
def test_a_mistake_leaves_everything_as_it_was(tf, arguments, message):
    tf.train(TABLE_T)
    write("lacking.csv", "colour,label\nred,yes\n")
    write("cut.csv", "colour,size\nred,S\nred")
    tf("score", "m", write("new.csv", "colour,size\nred,S\n"), "--output", "out.csv")
    before = snapshot()
    assert message in tf.error(*arguments.split())
    assert snapshot() == before
    assert not Path("sub").exists()


def test_a_word_in_a_number_column_is_named_until_it_is_a_mark(tf):
    tf.train("x,label\n1.5,a\n2.5,a\n8.5,b\n9.5,b\nNA,b\n")
    message = tf.error("score", "m", write("new.csv", "x\n2\n\n?\ntwelve\n"), "--output", "out.csv")
    assert "new.csv, row 3 (line 5), column 'x': 'twelve' is not a number" in message
    assert "--missing 'twelve'" in message
    assert float(tf.score("x\ntwelve\n", "--missing", "twelve")[0]["p_a"]) == pytest.approx(0.4)


@pytest.mark.parametrize("counts", ["5,3", "-1,3", "1.5,3"])
def test_impossible_counts_name_the_row(tf, counts):
    file = write("c.csv", f"s,n\n1,2\n{counts}\n")
    assert "row 2 (line 3)" in tf.error("coin", file, "--name", "c", "--successes", "s", "--trials", "n")


@pytest.mark.parametrize(
    "command",
    ["models", "show m", "sql select", "history m", "prune m", "promote m@1", "forget m x", "export m"],
)
def test_no_database_is_created_by_looking(tf, command):
    assert "no models database" in tf.error(*command.split())
    assert not list(Path().iterdir())


def test_control_codes_stay_text(tf):
    hostile = "\x1b[31m[bold]red"
    write("m.csv", f"{hostile},label\nx,{hostile}\ny,b\n")
    for command in (
        ["train", "m.csv", "--target", "label", "--name", "m"],
        ["show", "m"],
        ["sql", "SELECT * FROM counts"],
    ):
        assert "\\x1b[31m[bold]red" in tf(*command)
        assert "\x1b" not in tf.out


@pytest.mark.parametrize("kind", ["--category", "--text"])
def test_too_many_values(tf, monkeypatch, kind):
    monkeypatch.setattr("tallyflow.bayes_core.columns.listed_values.MAX_VALUES", 100)
    write("t.csv", "x,y,label\n" + "".join(f"k{i},{i % 3},{i % 2}\n" for i in range(500)))
    assert "--ignore 'x'" in tf.error("train", "t.csv", "--target", "label", "--name", "m", kind, "x")
    columns = tf.json("train", "t.csv", "--target", "label", "--name", "m")["columns"]
    assert {column["name"]: column["kind"] for column in columns} == {"x": "identifier", "y": "number"}


def test_no_output_replaces_a_file_that_was_evaluated_or_scored(tf):
    tf.train(TABLE_T)
    tf("evaluate", "m", write("holdout.csv", TABLE_T))
    tf("score", "m", write("earlier.csv", TABLE_T), "--output", "o.csv")
    again = ["score", "m", write("new.csv", TABLE_T), "--output"]
    for name in ("holdout.csv", "earlier.csv"):
        assert "is never replaced" in tf.error(*again, name)
        assert Path(name).read_text() == TABLE_T
    tf("evaluate", "m", "o.csv")
    tf(*again, "o.csv")
    write("o.csv", Path("o.csv").read_text().replace(",no,", ",yes,", 1))
    assert "is never replaced" in tf.error(*again, "o.csv")


def test_a_target_that_says_yes_in_two_ways(tf):
    tf.train(TABLE_T)
    recoded = write("z.csv", "colour,size,label\nred,S,1\nblue,L,0\n")
    refusal = "z.csv: it would make '1' and 'yes' separate classes"
    assert refusal in tf.error("update", "m", recoded)
    assert refusal in tf.error("train", "m.csv", recoded, "--target", "label", "--name", "both")
    tf("update", "m", write("maybe.csv", "colour,size,label\nred,S,maybe\n"))
    assert "New in 'label': the class 'maybe'." in tf.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["promote", "m", "2"], "A version is written NAME@2."),
        (["train", "m.csv"], "This command needs --name."),
        (["rollback", "m"], "`tallyflow --help` lists the commands."),
    ],
)
def test_slips_in_a_command_line(tf, arguments, words):
    assert tf.code(*arguments) == 2
    assert words in tf.err


def test_a_misplaced_url_keeps_its_password(tf):
    said = tf.error("models", "postgresql://analyst:a-long-and-secret-password@db.example/models")
    assert "'postgresql://analyst:***@db.example/models'" in said


def test_a_glob_forgets_the_files_that_it_added(tf):
    tf.train(TABLE_T)
    before = tf.counts()
    write("in/a.csv", "colour,size,label\nred,S,no\n")
    write("in/B.CSV", "colour,size,label\nblue,S,no\n")
    assert tf.json("update", "m", "in/*.csv")["rows"] == 8
    tf("forget", "m", "in/*.csv")
    assert tf.counts() == before
