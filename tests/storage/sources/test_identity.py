"""What can be told of a source, and that it is read only when it must be."""

import hashlib
import pickle
import shutil
from pathlib import Path

import pyarrow as pa
import pytest

from support import TABLE_T, read_csv, write
from tallyflow.configs.reading import ReadOptions
from tallyflow.configs.scoring import ScoreSettings
from tallyflow.flows.score.scoring import score
from tallyflow.storage.database.choices import Choices, load_choices, record_choice
from tallyflow.storage.database.database import Database
from tallyflow.storage.database.versions import find_model
from tallyflow.storage.formats.protocols import FormatReader, StoredRows
from tallyflow.storage.sources import finding, identity
from tallyflow.storage.sources.counted_file import CountedFile
from tallyflow.storage.sources.errors import SourceChangingError, location_at_fault
from tallyflow.storage.sources.file_source import FileSource
from tallyflow.storage.sources.source import Source

pytestmark = pytest.mark.usefixtures("tf")


def source(name, content):
    return FileSource(Path(write(name, content)))


def counted(name, content):
    return CountedFile.of(source(name, content), "key", 1, 0)


def test_a_files_identity_is_its_path_and_sha256():
    found = source("year=2024/a.CSV.gz", "x\n1\n")
    assert (found.shown, found.stem, found.partition) == ("year=2024/a.CSV.gz", "a", {"year": "2024"})
    assert found.known_identity is None
    found.learn(pickle.loads(pickle.dumps(found)).identity)
    assert found.known_identity == (str(Path.cwd() / found.shown), hashlib.sha256(b"x\n1\n").hexdigest())


def test_a_source_that_changes_while_it_is_read_is_at_fault():
    found = source("a.csv", "x\n1\n")
    with pytest.raises(SourceChangingError) as caught, found.being_read():
        write("a.csv", "x\n1\n2\n")
    assert location_at_fault(pickle.loads(pickle.dumps(caught.value))) == found.location


def test_content_is_compared_only_where_sizes_allow():
    file = counted("a.csv", "x\n1\n")
    copy, other, grown = source("b.csv", "x\n1\n"), source("c.csv", "x\n2\n"), source("d.csv", "x\n1\n2\n")
    sources = [copy, other, grown]
    assert list(map(identity.ContentFilter([file]).could_match, sources)) == [True, True, False]
    assert identity.largest_first(sources) == [grown, copy, other]
    assert [each.known_identity for each in sources] == [None] * 3
    assert [identity.has_content_of(each, file) for each in sources] == [True, False, False]
    assert [identity.grew_from(each, file) for each in sources] == [False, False, True]
    assert grown.known_identity is None


def test_the_same_content_in_another_partition_is_other_rows():
    file = counted("old/day=1/a.csv", "x\n1\n")
    moved, next_day = source("new/day=1/b.csv", "x\n1\n"), source("old/day=2/a.csv", "x\n1\n")
    assert (identity.same_partition(moved, file), identity.same_partition(next_day, file)) == (True, False)


def test_what_became_of_a_counted_file():
    file = counted("a.csv", "x\n1\n")
    assert identity.unchanged_source(file).identity == file.identity
    write("a.csv", "x\n2\n")
    assert (identity.is_present(file), identity.unchanged_source(file)) == (True, None)
    Path("a.csv").unlink()
    assert (identity.is_present(file), identity.unchanged_source(file)) == (False, None)


def test_the_ways_to_name_a_counted_file():
    files = [counted("in/a.CSV", "x\n1\n"), counted("in/b.csv", "x\n2\n"), counted("repeat.csv", "x\n2\n")]
    expected = {
        "in": files[:2],
        "in/*.csv": files[:2],
        files[0].content_key[:8]: files[:1],
        files[0].content_key[:7]: [],
        write("copy.csv", "x\n1\n"): files[:1],
        write("ambiguous.csv", "x\n2\n"): [],
    }
    assert {pattern: identity.files_named(pattern, files) for pattern in expected} == expected


def test_a_ledger_follows_a_moved_folder_but_not_a_copied_one():
    done = {source("in/a.csv", "x\n1\n").identity}
    copy = source("other/a.csv", "x\n1\n")
    assert identity.not_among([FileSource(Path("in/a.csv")), copy], done) == [copy]
    assert copy.known_identity is None
    shutil.rmtree("in")
    assert identity.not_among([copy], done) == []


def test_stored_choices_equal_those_built_from_files(tf):
    tf.train(TABLE_T)
    dropped, added = counted("a.csv", "x\n1\n"), counted("b.csv", "x\n2\n")
    with Database().writing() as connection:
        model_id = find_model(connection, "m").id
        record_choice(connection, model_id, [dropped], [added], pins=True)
        choices = load_choices(connection, model_id)
    assert choices == Choices.of(pinned=[added], taken_out=[dropped])
    assert (choices.wants(added), choices.wants(dropped)) == (True, False)
    assert choices.rejects(source("renamed.csv", "x\n1\n"))
    grown = source("a.csv", "x\n1\n3\n")
    assert (choices.rejects(grown), choices.rejects_start_of(grown)) == (False, True)


class ListedSource(Source, FormatReader):
    """A kind of source that has no path and no bytes."""

    has_typed_cells = True
    name = "rows"
    rows = pa.record_batch({"colour": ["red", "blue"], "size": ["L", "L"]})
    schema = rows.schema

    @classmethod
    def claims(cls, pattern):
        return pattern.startswith("listed://")

    @classmethod
    def find(cls, pattern, base, may_be_none):
        return [cls.found_at(pattern)]

    @classmethod
    def exists_at(cls, location):
        return True

    @classmethod
    def found_at(cls, location):
        return cls(location, len(cls.rows), "stamp")

    def key_of_first(self, size):
        return f"{size} rows"

    def has_changed(self):
        return False

    def open_reader(self, wanted, options):
        return self

    def batches(self, names, coded, is_peek):
        yield StoredRows(self.rows.select(names))


def test_a_source_that_is_no_file_is_scored(tf, monkeypatch):
    monkeypatch.setattr(finding, "SOURCE_KINDS", (ListedSource, *finding.SOURCE_KINDS))
    tf.train(TABLE_T)
    _, (output,), _ = score(Database(), "m", ["listed://rows"], "{stem}.csv", ScoreSettings(), ReadOptions())
    assert output.files[0].source.identity == ("listed://rows", "2 rows")
    assert read_csv("rows.csv") == tf.score("colour,size\nred,L\nblue,L\n")
