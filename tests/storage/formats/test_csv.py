"""A file as people save it gives what its clean twin gives."""

import csv
import gzip
import io
import json
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import write
from tallyflow.bayes_core.errors import TallyflowError
from tallyflow.cli.output.spelling import in_flags
from tallyflow.configs.reading import ReadOptions
from tallyflow.storage.formats.csv import dialect as csv_dialect
from tallyflow.storage.formats.csv import reading as csv_file
from tallyflow.storage.formats.reader import ColumnRequest, TableReader
from tallyflow.storage.sources.file_source import FileSource

pytestmark = pytest.mark.usefixtures("tf")


def read(path, wanted=(), as_values=False, **options):
    table = TableReader(FileSource(Path(path)), wanted, ReadOptions(**options))
    names = table.schema.names
    blocks = table.map(
        ColumnRequest(names, passed=names), lambda block, typed: block.cells if as_values else typed
    )
    return [{name: cell or "" for name, cell in row.items()} for block in blocks for row in block.to_pylist()]


@contextmanager
def refused(pattern):
    """Expects a mistake whose message matches, as the command line spells it."""
    with pytest.raises(TallyflowError) as caught:
        yield
    assert re.search(pattern, in_flags(caught.value.message))


def numbers(content, **options):
    return [float(row["x"]) for row in read(write("t.csv", content), ["x"], as_values=True, **options)]


@pytest.mark.slow
@given(
    seed=st.integers(0, 999),
    delimiter=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    habits=st.sets(
        st.sampled_from(
            [
                "title",
                "sep",
                "quoted",
                "comma",
                "thousands",
                "blank",
                "trailing",
                "short",
                "spaces",
                "gzip",
                "zstd",
            ]
        )
    ),
    chunk=st.sampled_from([150, 1000, 1 << 20]),
)
def test_any_dialect_gives_the_same_counts(
    tf, monkeypatch, seed, delimiter, encoding, line_end, habits, chunk
):
    rng = np.random.default_rng(seed)
    words = ["café", 'say "hi"', "a,b;c|d", "two\nlines", "plain", ""]
    rows = [(rng.choice(["yes", "no"]), round(rng.uniform(0, 3000), 2), rng.choice(words)) for _ in range(60)]

    def saved(delimiter=",", line_end="\n", habits=()):
        def number(value):
            text = f"{value:,}" if "thousands" in habits else str(value)
            return text.translate(str.maketrans(".,", ",.")) if "comma" in habits else text

        text = io.StringIO(newline="")
        writer = csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_ALL if "quoted" in habits else 0)
        lines = [f"sep={delimiter}"] * ("sep" in habits) + ["Export of May, 2024", ""] * ("title" in habits)
        for place, row in enumerate([("label", "x", "word"), *((a, number(b), c) for a, b, c in rows)]):
            cells = [f" {cell} " if "spaces" in habits and cell else cell for cell in row]
            writer.writerow(
                cells[:2] if "short" in habits and not row[2] else cells + [""] * ("trailing" in habits)
            )
            lines += [text.getvalue()[:-2], *["", delimiter * 2] * ("blank" in habits and place % 7 == 3)]
            text.seek(text.truncate(0))
        return line_end.join(lines) + line_end

    def model(content):
        summary = tf.train(content)
        means = tf.sql("SELECT class, count, mean FROM number_summaries WHERE is_current")
        return summary["rows"], tf.counts(), [(*row[:2], round(row[2], 6)) for row in means]

    clean = model(saved())
    content = saved(delimiter, line_end, habits).encode(encoding)
    content = (
        gzip.compress(content)
        if "gzip" in habits
        else pa.compress(content, "zstd", True)
        if "zstd" in habits
        else content
    )
    with monkeypatch.context() as patch:
        patch.setattr(csv_file, "CHUNK_BYTES", chunk)
        assert model(content) == clean
    assert len(clean[2]) == 2


@given(
    st.lists(st.lists(st.text('a",\n\r ', max_size=6), min_size=2, max_size=2), min_size=1, max_size=40),
    st.integers(8, 64),
)
def test_chunks_never_split_a_row(monkeypatch, rows, chunk):
    monkeypatch.setattr(csv_file, "CHUNK_BYTES", chunk)
    text = io.StringIO(newline="")
    csv.writer(text).writerows([["k", "x", "y"], *(["k", *row] for row in rows)])
    stray = 'k,5" pipe,6"\r\n'
    found = read(write("t.csv", text.getvalue() + stray + text.getvalue().partition("\r\n")[2]), ["x", "y"])
    assert [[row["x"], row["y"]] for row in found] == [*rows, ['5" pipe', '6"'], *rows]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(monkeypatch, encoding):
    monkeypatch.setattr(csv_file, "CHUNK_BYTES", 1 << 16)
    assert read(write("t.csv", ("x\n" + "plain\n" * 80_000 + "café €5\n").encode(encoding)))[-1] == {
        "x": "café €5"
    }


@pytest.mark.parametrize("text", ["é", "Мога", "棘郝卜仇", "👩\u200d🔧 ✅", "44 ℃ № \x1b[0m", "ÿþ"])
def test_utf8_is_never_taken_for_another_encoding(text):
    for padding in ("", "a"):
        assert read(write("t.csv", f"x\n{text}{padding}\n")) == [{"x": text + padding}]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("x;y\n1,5;a\n1.234;b\n1,234;c\n", [1.5, 1234, 1.234]),
        ("x;y\n1.234;0,5\n", [1234]),
        ("x;y\n1.234;0.5\n", [1.234]),
        ('x,y\n"1,234",a\n5,b\n', [1234, 5]),
        ('x,y\n"1,234",a\n"0,5",b\n', [1.234, 0.5]),
        ("x\ty\n1.234\ta\n", [1.234]),
        ("x;y\n1\u00a0234,5;a\n1'234.5;b\n\u22123;c\n", [1234.5, 1234.5, -3]),
        ('x,y\n"$1,200.50",a\n(12.5),b\n12%,c\n3 €,d\n4.5-,e\n', [1200.5, -12.5, 0.12, 3, -4.5]),
        ("x;y\n" + "1.234;a\n" * 50_000 + "2,5;b\n", [1234] * 50_000 + [2.5]),
    ],
    ids=range(9),
)
def test_number_notations(content, expected):
    assert numbers(content) == expected


@pytest.mark.parametrize("cell", ["1.234", "1,234"])
def test_a_number_that_reads_both_ways_needs_the_option(cell):
    with refused("--decimal"):
        numbers(f"x;y\n{cell};a\n")
    assert numbers(f"x;y\n{cell};a\n", decimal=cell[1]) == [1.234]


def test_a_space_before_a_quote():
    assert read(write("t.csv", 'x, y\n1, "a, b"\n')) == [{"x": "1", "y": "a, b"}]


def test_the_header_is_found_under_details_and_group_names():
    content = "Target,label\nExported,today\n\nPerson,Person,Result\nage,sex,label\n30,f,label\n41,m,other\n"
    assert read(write("t.csv", content), ["label"])[0] == {"age": "30", "sex": "f", "label": "label"}


def test_an_unnamed_column_keeps_its_cells():
    assert read(write("t.csv", ",x\n0,a\n")) == [{"unnamed_1": "0", "x": "a"}]


def test_stated_options():
    file = write("t.csv", "ř:-999\nb:2\n".encode("cp1250"))
    options = {"delimiter": ":", "encoding": "cp1250", "column_names": "x,y", "missing": -999.0}
    assert read(file, as_values=True, **options) == [{"x": "ř", "y": ""}, {"x": "b", "y": "2"}]
    assert read(write("t.csv", "a,b\nx,y\n1,2\n"), header_row=2) == [{"x": "1", "y": "2"}]


def test_a_totals_row_is_refused_until_it_is_settled():
    file = write("t.csv", "g,s,n\nA,1,2\nB,1,2\nTotal,2,4\n\n")
    with refused(r"line 4: .* --footer-rows 1"):
        read(file)
    assert [len(read(file, footer_rows=rows)) for rows in (0, 1)] == [3, 2]


def test_a_fault_far_into_a_file_names_its_line(monkeypatch):
    monkeypatch.setattr(csv_file, "CHUNK_BYTES", 500)
    with refused("line 2,004: the row has 3 cells"):
        read(
            write("t.csv", "Title\r\n\r\nx,y\r\n" + '"a\r\nb",1\r\n' * 1000 + "a,b,c\r\n" + "a,1\r\n" * 1000),
            ["x"],
        )


def test_csv_spectrum(datasets):
    files = sorted((datasets / "formats/csv-spectrum/csvs").glob("*.csv"))
    assert files
    for file in files:
        assert read(file) == json.loads((file.parent.parent / "json" / f"{file.stem}.json").read_text()), (
            file.name
        )


def test_real_files(datasets):
    entries = [e for e in json.loads((datasets / "manifest.json").read_text()) if "real_csv" in e["path"]]
    assert entries
    for entry in entries:
        file, footer = datasets / entry["path"], entry["footer_rows"]
        if footer:
            with refused(f"line .* --footer-rows {footer}"):
                read(file)
        rows = read(file, footer_rows=footer or None)
        assert len(rows) == entry["rows"], file.name
    assert "Côte-Sainte-Catherine" in read(datasets / "formats/real_csv/montreal_bikes_2012.csv")[0]


def test_a_stray_quote_swallows_no_rows():
    file = write("t.tsv", 'y\ttext\na\t"Hi there\nb\tsecond\na\tHe said "ok" then\n')
    with refused(r"line 2: .* --no-quotes"):
        read(file)
    assert [row["text"] for row in read(file, no_quotes=True)] == ['"Hi there', "second", 'He said "ok" then']
    assert read(write("t.csv", 'y,text\n"a,b" ,"Great" film\n')) == [{"y": "a,b ", "text": '"Great" film'}]


@pytest.mark.parametrize("window", range(1, 12))
def test_a_stray_quote_is_found_at_the_edge_of_a_window(monkeypatch, window):
    monkeypatch.setattr(csv_dialect, "_FITS_IN_CACHE", window)
    with refused("line 2"):
        read(write("t.csv", 'y,text\na,"Hi\nb,say "ok\n'))


def test_one_column_may_hold_any_delimiter():
    cells = ["hello there", "a; b", "Text, please", "thanks"]
    assert [row["text"] for row in read(write("t.csv", "\n".join(["text", *cells])), ["text"])] == cells


def test_files_joined_end_to_end(tf):
    part = "\ufeffx,y,label\n1.5,u,a\n2.5,v,b\n"
    summary = tf.train(part + part)
    assert (summary["rows"], summary["skipped_rows"], len(summary["classes"])) == (4, 1, 2)


@pytest.mark.parametrize(
    "rows",
    [
        "A,1,10\nB,2,20\n,3,30",
        "A,1,10\nB,2,20\nAll,3,30",
        "Total,3,30\nA,1,10\nB,2,20",
        "A,1,10\n(1 row affected)",
        "-,kg,m\n" + "A,1,2\n" * 5,
    ],
)
def test_rows_that_are_not_data_are_refused(rows):
    with refused("this looks like"):
        read(write("t.csv", f"g,s,n\n{rows}\n"))


@pytest.mark.parametrize("last", ["C,3,30", "All,4,30", ",1,30"])
def test_rows_that_only_resemble_totals_are_data(last):
    assert len(read(write("t.csv", f"g,s,n\nA,1,10\nB,2,20\n{last}\n"))) == 3


def test_what_training_showed_settles_or_questions_a_later_file(tf):
    tf.train("city;x;y;label\nŁódź;1.200;3,5;a\nBrno;2;4;b\n".encode("cp1250"), "--encoding", "cp1250")
    tf("update", "m", write("more.csv", "city;x;y;label\nŁódź;1.200;4;a\n".encode("cp1250")))
    assert ("city", "Łódź", "a", 2) in tf.counts()
    assert tf.sql("SELECT MAX(mean) FROM number_summaries WHERE is_current") == [(1200,)]
    assert "--decimal" in tf.error(
        "score", "m", write("n.tsv", "city\tx\ty\nBrno\t1.200\t4\n"), "--output", "o.csv"
    )


def test_lists_in_one_column_do_not_decide_anothers_decimals():
    with refused("--decimal"):
        numbers('x,y\n"1,200","1,2"\n')


def test_an_error_names_a_setting_in_pythons_terms():
    with pytest.raises(
        TallyflowError, match="Leave it out with footer_rows=1, or keep it with footer_rows=0"
    ):
        read(write("t.csv", "g,s,n\nA,1,2\nB,1,2\nTotal,2,4\n"))


def test_long_cells_are_read_and_the_programs_own_limit_stays():
    """In a new process, so that an import which changed the limit would show too."""
    # The short row sends the file through Python's parser, as every header and footer goes.
    write("t.csv", f"x,y\n{'a' * 200_000},1\nb\n")
    program = """
import csv, pathlib
csv.field_size_limit(1000)
from tallyflow.configs.reading import ReadOptions
from tallyflow.storage.formats.reader import ColumnRequest, TableReader
from tallyflow.storage.sources.file_source import FileSource

table = TableReader(FileSource(pathlib.Path("t.csv")), ["x"], ReadOptions())
for cells in table.map(ColumnRequest(["x"]), lambda block, _: block.cells["x"].to_pylist()):
    print(*map(len, cells), csv.field_size_limit())
try:
    list(csv.reader(["a" * 1001]))
except csv.Error as error:
    print(error)
"""
    printed = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert printed.splitlines() == ["200000 1 1000", "field larger than field limit (1000)"]
