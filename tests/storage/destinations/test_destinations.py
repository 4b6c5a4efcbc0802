"""Scored rows reach their destination whole and once, and displace nothing in a job."""

from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import TABLE_T, read_csv, write
from tallyflow.bayes_core.cells.block import Block
from tallyflow.bayes_core.errors import TallyflowError
from tallyflow.configs.pipeline import load_pipeline
from tallyflow.configs.reading import ReadOptions
from tallyflow.configs.scoring import ScoreSettings
from tallyflow.flows.score.publishing import finish_interrupted
from tallyflow.flows.score.scored_rows import ScoredColumns
from tallyflow.flows.score.scoring import JobScoring, Scoring
from tallyflow.flows.versions.stored import load_model
from tallyflow.storage.database.database import Database
from tallyflow.storage.database.runs import runs_of
from tallyflow.storage.destinations.file_destination import FileDestination
from tallyflow.storage.destinations.naming import check_pipeline_outputs, destination_at
from tallyflow.storage.sources.file_source import FileSource

pytestmark = pytest.mark.usefixtures("tf")


def fill(draft):
    for number, open_writer in enumerate(draft.parts):
        rows = pa.record_batch({"part": [number]})
        with closing(open_writer(rows.schema, False)) as writer:
            writer.write(writer.encode(rows))


def job():
    return JobScoring(Scoring(Database(), load_model(Database(), "m"), ScoreSettings(), ReadOptions()), "job")


def source(name, colour="red"):
    return FileSource(Path(write(name, f"colour,size\n{colour},L\n")))


@pytest.mark.parametrize("parts", [1, 3])
def test_rows_appear_only_once_published_and_publishing_again_is_harmless(parts):
    destination = destination_at("out/rows.parquet")
    with destination.drafting(parts) as draft:
        fill(draft)
        sealed = draft.seal()
    assert not Path("out/rows.parquet").exists()
    for _ in range(2):
        destination_at(destination.location).publish(sealed.location)
        assert pq.read_table("out/rows.parquet")["part"].to_pylist() == list(range(parts))
    assert [path.name for path in Path("out").iterdir()] == ["rows.parquet"]


@pytest.mark.parametrize("parts", [1, 3])
def test_an_unsealed_draft_leaves_nothing(parts):
    with destination_at("new/folder/rows.csv").drafting(parts) as draft:
        fill(draft)
    assert not list(Path().iterdir())


def test_a_job_takes_no_name_that_a_file_has_or_another_input_had(tf):
    tf.train(TABLE_T)
    wanted = destination_at("out.CSV.gz")
    write("out.CSV.gz", "somebody's")
    first = source("a.csv")
    assert job().score(first, wanted).destination.shown == "out-2.CSV.gz"
    Path("out-2.CSV.gz").unlink()
    assert job().score(source("b.csv"), wanted).destination.shown == "out-3.CSV.gz"
    assert job().score(first, wanted).destination.shown == "out-2.CSV.gz"


def test_an_interrupted_publish_is_finished(tf, monkeypatch):
    tf.train(TABLE_T)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(FileDestination, "publish", lambda *_: 1 / 0)
        job().score(source("a.csv"), destination_at("out.csv"))
    assert not Path("out.csv").exists()

    def runs():
        with Database().reading() as connection:
            return runs_of(connection, "job")

    finish_interrupted(Database(), "job")
    assert [row["prediction"] for row in read_csv("out.csv")] == ["yes"]
    assert [run.draft_path for run in runs()] == [None]


def test_a_pipelines_bad_output_is_refused_by_its_key():
    path = Path(write("p.toml", '[scoring.daily]\nmodel = "m"\ninput = "in"\noutput = "out.xlsx"\n'))
    with pytest.raises(TallyflowError) as caught:
        check_pipeline_outputs(load_pipeline(path), path)
    assert str(caught.value) == (
        "p.toml: scoring.daily.output: The output 'out.xlsx' must end in .csv, .tsv or .parquet, which picks its format."
    )


def test_the_columns_added_in_memory_are_those_of_a_file(tf):
    tf.train(TABLE_T)
    rows = pa.record_batch({"colour": ["red", "blue"], "size": ["L", "S"]})
    pq.write_table(pa.table(rows), "in.parquet")
    tf(
        "score",
        "m",
        "in.parquet",
        "--output",
        "out.parquet",
        "--keep",
        "SIZE",
        "--prefix",
        "x_",
        "--explain",
        1,
    )
    settings = ScoreSettings(keep=["SIZE"], prefix="x_", explain=1)
    columns = ScoredColumns(load_model(Database(), "m").scorer(settings), settings, 1)
    written = pq.read_table("out.parquet")
    assert written.column_names == columns.passed(rows.schema.names) + columns.added.names
    assert written.drop_columns("size") == pa.table(columns.added_to(Block(rows)))
