"""Which files a name, a folder or a wildcard stands for, and what is said of the rest."""

import os
from pathlib import Path

import pytest

from support import TABLE_T, write
from tallyflow.bayes_core.errors import TallyflowError
from tallyflow.storage.sources.file_search import is_under
from tallyflow.storage.sources.finding import find_sources, search, source_at, under_stored_links

pytestmark = pytest.mark.usefixtures("tf")

TRAIN = ["--target", "label", "--method", "plain", "--name", "m"]


def make(*names):
    for name in names:
        write(name, "x\n1\n")


def link(name, target):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).unlink(missing_ok=True)
    Path(name).symlink_to(target)


def found(*patterns):
    return [source.shown for source in find_sources(patterns)]


def test_each_file_of_a_folder_is_read_or_said_to_be_left_out():
    make(
        "d/jan.csv",
        "d/feb.txt",
        "d/jan.csv.1",
        "d/mar.csv.bz2",
        "d/_2023/a.csv",
        "d/.old.csv",
        "d/b.csv.part",
    )
    link("d/apr.csv", "gone.csv")
    link("d/circle.csv", "circle.csv")
    os.mkfifo("d/pipe.csv")
    sources, notes = search(["d"])
    assert [source.shown for source in sources] == ["d/jan.csv"]
    assert notes == [
        "Left out d/feb.txt, d/jan.csv.1 (not named as CSV or Parquet; to read such a file, give its name or a "
        "wildcard that ends as it does); d/mar.csv.bz2 (unpack or save as CSV or Parquet to have it read); "
        "d/.old.csv, d/_2023/ (a name that starts with _ or . is read only if you give it); "
        "d/b.csv.part (named as unfinished or as a backup; give the name to have it read); "
        "d/apr.csv, d/circle.csv (a broken link; point it at a file); "
        "d/pipe.csv (a pipe or a device; save its data as a file)."
    ]


def test_what_the_note_advises_has_a_file_read_and_ends_the_note():
    make("d/jan.csv", "d/feb.txt", "d/_2023/a.csv", "d/.old.csv", "d/b.csv.part")
    sources, notes = search(["d", "d/*.txt", "d/_2023", "d/.old.csv", "d/b.csv.part"])
    assert (len(sources), notes) == (5, [])


def test_markers_need_no_mention():
    make("d/a.csv", "d/_SUCCESS", "d/.a.csv.crc", "d/.DS_Store", "d/._a.csv", "d/.tallyflow-1-2-3.tmp/p.csv")
    make("d/.git/b.csv", "d/~$book.xlsx", "d/.tallyflow-1-2-4.ready")
    for pattern in ("d", "d/*", "d/**", "d/**/*.csv"):
        assert (found(pattern), search([pattern]).notes) == (["d/a.csv"], [])


def test_the_note_stays_short():
    make("d/a.csv", *(f"d/{number:03}.txt" for number in range(200)))
    (note,) = search(["d"]).notes
    assert note.startswith("Left out d/000.txt, d/001.txt, d/002.txt and 197 more (")


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("d", "holds no CSV or Parquet file. Left out d/feb.txt"),
        ("d/**/*.csv", "No file matches .* Left out d/_2023/"),
        ("d/apr.csv", r"There is no file d/apr.csv. Left out d/apr.csv \(a broken link"),
    ],
)
def test_when_nothing_is_read_the_error_names_what_was_left_out(pattern, words):
    make("d/feb.txt", "d/_2023/a.csv")
    link("d/apr.csv", "gone.csv")
    with pytest.raises(TallyflowError, match=words):
        search([pattern])
    assert search([pattern], may_be_none=True).notes


@pytest.mark.parametrize("pattern", ["spark", "spark/**/*.parquet", "spark/**", "spark/*", "s*/**/*.PARQUET"])
def test_wildcards_and_folders_share_one_rule(pattern):
    kept = ["spark/_day=1/b.parquet", "spark/a.parquet", "spark/x/y/c.parquet"]
    make(*kept, "spark/_temporary/0/a.parquet", "spark/x/_temporary/a.parquet", "spark/.staging/a.parquet")
    assert found(pattern) == kept


def test_what_a_pattern_spells_out_is_taken():
    make("d/_2023/a.csv", "d/2024/a.csv", "d/2024/_old/b.csv")
    assert found("d/*/a.csv") == ["d/2024/a.csv"]
    assert found("d/_2023/*.csv") == found("d/_*/*.csv") == ["d/_2023/a.csv"]
    assert found("d/*/_old/*.csv") == ["d/2024/_old/b.csv"]


def test_a_glob_starts_at_its_base_whatever_that_is_called():
    make("[a]/d/x.csv", "y.csv")
    assert [source.name for source in find_sources(["d/*.csv", "../*.csv"], Path("[a]"))] == [
        "x.csv",
        "y.csv",
    ]
    assert found(f"{Path.cwd()}/*.csv") == ["y.csv"]


@pytest.mark.parametrize("pattern", ["d", "d/**/*"])
def test_linked_folders_are_searched_once(pattern):
    make("d/a.csv", "other/b.csv", "other/c.csv.part")
    link("d/linked", "../other")
    link("d/twice", "../other")
    link("other/back", "../d")
    sources, (note,) = search([pattern])
    assert [source.shown for source in sources] == ["d/a.csv", "other/b.csv"]
    assert note.startswith("Left out d/linked/c.csv.part (")


@pytest.mark.parametrize("given", ["d", "d/*.csv", "d/latest.csv"])
def test_each_file_counts_once_as_a_link_moves_on(tf, given):
    write("d/mar.csv", TABLE_T)
    link("d/latest.csv", "mar.csv")
    assert tf.json("train", given, *TRAIN)["rows"] == 6
    write("d/may.csv", "colour,size,label\ngreen,M,no\n")
    link("d/latest.csv", "may.csv")
    assert tf.json("update", "m", given)["rows"] == 7
    tf("update", "m", "d")
    assert tf.sql("SELECT row_count FROM models") == [(7,)]


@pytest.mark.parametrize(
    ("name", "target", "location"),
    [
        ("in/latest.csv", "exports/mar.csv", "exports/mar.csv"),
        ("in/latest.csv", "in/export_03", "in/export_03"),
        ("in/mar.csv", "exports/mar.csv", "in/mar.csv"),
        ("in/sales.csv", ".git/annex/objects/SHA256E-s4--ab.csv", "in/sales.csv"),
        ("in/sales.csv", "blobs/ab12", "in/sales.csv"),
        ("in/year=2024/a.csv", "exports/mar.csv", "in/year=2024/a.csv"),
    ],
)
def test_where_a_linked_file_is(name, target, location):
    make(target)
    link(name, Path(target).resolve())
    (source,) = find_sources([name])
    assert (source.shown, source.name) == (location, Path(name).name)
    for both in ([name, target], [target, name]):
        assert [(each.shown, each.name) for each in find_sources(both)] == [(target, Path(target).name)]


@pytest.mark.parametrize("given", ["d", "d/latest.csv"])
def test_a_link_that_a_ledger_knows_keeps_its_location(given):
    make("d/mar.csv")
    link("d/latest.csv", "mar.csv")
    stored = str(Path.cwd() / "d/latest.csv")
    sources = find_sources([given])
    assert under_stored_links(sources, lambda: {stored}) == [source_at(stored)]
    assert source_at(stored).location == stored
    assert under_stored_links(sources, set) == sources


def test_two_stars_name_counted_files_at_any_depth():
    locations = ["/s/a.csv", "/s/x/y/a.csv", "/s/x/a.txt", "/t/a.csv"]
    assert [is_under(location, Path("/s/**/*.csv")) for location in locations] == [True, True, False, False]


@pytest.mark.parametrize("pattern", ["d", "d/**"])
def test_a_folder_is_listed_a_fixed_number_of_times_however_deep(monkeypatch, pattern):
    make(*(f"d/{'x/' * depth}a.csv" for depth in range(30)))
    listed = []
    scandir = os.scandir
    monkeypatch.setattr(os, "scandir", lambda folder: listed.append(folder) or scandir(folder))
    assert len(found(pattern)) == 30
    assert len(listed) <= 3 * 30
