"""What each run of a job does with the files that it finds, as real Prefect flows."""

import errno
import shutil
from pathlib import Path

import pyarrow as pa
import pytest

from support import TABLE_T, customers, read_csv, run_docstring_examples, wait_for, write, write_csv
from tallyflow.flows.score import scoring
from tallyflow.storage.sources import arrivals
from tallyflow.storage.sources.file_source import FileSource

pytestmark = pytest.mark.slow

MODEL = '[models.m]\nkind = "classifier"\ndata = "data/*.csv"\ntarget = "label"\nmethod = "plain"\n'
SCORING = '[scoring.s]\nmodel = "m"\ninput = "inbox/**/*.csv"\noutput = "inbox/scored/{stem}.csv"\n'
NEW = "colour,size\nred,S\n"


def more(rows):
    return "colour,size,label\n" + "blue,S,no\n" * rows


def current(tf):
    return tf.sql("SELECT current_version, row_count FROM models")[0]


def outputs():
    return sorted(path.name for path in Path("inbox/scored").iterdir())


@pytest.fixture
def start(run):
    def start(model="", job=None):
        write("pipeline.toml", MODEL + model + ("" if job is None else f"\n{SCORING}{job}"))
        write("data/a.csv", TABLE_T)
        Path("inbox").mkdir()
        run()

    return start


@pytest.fixture
def opened(monkeypatch):
    """The names of the data files that get opened."""
    names, original = [], Path.open
    monkeypatch.setattr(
        Path,
        "open",
        lambda path, *a, **k: (path.suffix == ".csv" and names.append(path.name)) or original(path, *a, **k),
    )
    return names


def test_the_examples(tf, run, monkeypatch):
    for example in ("shop", "items", "flips"):
        tf("init", example, "--example", example)
        with monkeypatch.context() as patch:
            patch.chdir(example)
            said = run()
    assert "0.6485" in said
    assert len(read_csv("shop/scored/april.csv")) == 500
    assert "short form" in Path("shop/reports/signup.html").read_text()
    assert [
        float(read_csv(f"items/scored/{n}.csv")[0]["p_C1"]) for n in ("one_item", "three_items")
    ] == pytest.approx([5 / 9, 24 / 29])


def test_real_tables_as_flows_and_as_commands(tf, run, datasets):
    telco, cats = datasets / "tables/telco_churn.csv", datasets / "rates/cookie_cats.csv"
    write(
        "pipeline.toml",
        f'[models.m]\nkind = "classifier"\ndata = "{telco}"\ntarget = "Churn"\n'
        f'[models.c]\nkind = "coin"\ndata = "{cats}"\noutcome = "retention_1"\nby = "version"\n'
        f'[scoring.s]\nmodel = "m"\ninput = "{telco}"\noutput = "flow.csv"',
    )
    run()
    assert ("Contract", "Month-to-month", "Yes", 1655) in tf.counts()
    assert tf.sql("SELECT SUM(trials) FROM coin_posteriors") == [(90_189,)]
    tf("train", telco, "--target", "Churn", "--name", "n")
    tf("score", "n", telco, "--output", "command.csv")
    assert read_csv("flow.csv") == read_csv("command.csv")


def test_prefect_gets_tasks_logs_and_an_artifact(tf, start, run):
    from prefect.client.orchestration import get_client
    from prefect.client.schemas.sorting import LogSort, TaskRunSort

    start(job="")
    write("inbox/<b>x.csv", NEW)
    run()
    with get_client(sync_client=True) as client:
        wanted = {"survey m", "ingest m", "train m", "persist m", "score <b>x.csv"}
        wait_for(
            lambda: wanted <= {task.name for task in client.read_task_runs(sort=TaskRunSort.END_TIME_DESC)}
        )
        wait_for(
            lambda: any("Stored m@1" in log.message for log in client.read_logs(sort=LogSort.TIMESTAMP_DESC))
        )
        assert any(
            "\n    Scored 1 row of inbox/<b>x.csv" in artifact.data for artifact in client.read_artifacts()
        )


def test_only_new_and_grown_files_are_read(tf, engine, start, run, opened):
    start(job="")
    write("inbox/x.csv", NEW)
    write("data/b.csv", more(1))
    run()
    write("data/b.csv", more(2))
    opened.clear()
    run()
    assert (set(opened), current(tf)) == ({"b.csv"}, (3, 8))
    opened.clear()
    assert "Nothing new" in run()
    assert (opened, current(tf)) == ([], (3, 8))
    Path("data/a.csv").touch()
    Path("inbox/x.csv").touch()
    run()
    assert (current(tf), outputs()) == ((3, 8), ["x.csv"])


@pytest.mark.parametrize(("change", "mirrored", "accumulated"), [("vanish", 6, 9), ("rewrite", 7, 10)])
@pytest.mark.parametrize("history", ["mirror", "accumulate"])
def test_history(tf, start, run, change, history, mirrored, accumulated):
    write("data/b.csv", more(3))
    start()
    Path("data/b.csv").unlink() if change == "vanish" else write(
        "data/b.csv", "colour,size,label\nred,S,no\n"
    )
    assert 'history = "mirror"' in run(succeeds=False)
    assert current(tf) == (1, 9)
    write("pipeline.toml", f'{MODEL}history = "{history}"')
    run()
    assert "Nothing new" in run()
    assert current(tf)[1] == (mirrored if history == "mirror" else accumulated)


def test_a_model_is_never_emptied(tf, start, run):
    start('history = "mirror"')
    Path("data/a.csv").unlink()
    assert "never emptied" in run(succeeds=False)
    assert current(tf) == (1, 6)


def test_a_schedule_never_undoes_a_person(tf, start, run):
    write("data/bad.csv", more(1))
    start('history = "mirror"')
    tf("update", "m", write("elsewhere.csv", more(10)))
    tf("forget", "m", "data/bad.csv", "--erase")
    write("data/bad.csv", more(2))  # it grew, and still holds the forgotten row
    run()
    assert current(tf) == (3, 16)
    write("data/c.csv", more(100))
    run()
    tf("promote", "m@3")
    run()
    assert current(tf) == (3, 16)
    write("data/d.csv", more(1000))
    run()
    assert current(tf) == (5, 1016)


def test_edited_settings_apply_once(tf, start, run):
    start('history = "accumulate"')
    write("pipeline.toml", f'{MODEL}history = "accumulate"\nignore = "size"')
    run()
    assert {column for column, *_ in tf.counts()} == {"colour"}
    Path("data/a.csv").unlink()
    write("pipeline.toml", f'{MODEL}history = "accumulate"\nignore = "size"\nalpha = 5')
    run()
    assert tf.json("show", "m")["settings"]["alpha"] == 5
    tf("promote", "m@2")
    assert "Nothing new" in run()
    write("pipeline.toml", f'{MODEL}history = "accumulate"')
    assert "Changing `ignore`" in run(succeeds=False)


def test_one_bad_file_blocks_no_other(tf, engine, run, opened):
    write("pipeline.toml", f"{MODEL}\n{SCORING}")
    write("data/a.csv", TABLE_T)
    write("data/0bad.csv", "colour,size,label\nred,S")
    write("inbox/bad.csv", "colour\nred\n")
    write("inbox/good.csv", NEW)
    run(succeeds=False)
    assert (current(tf), outputs()) == ((1, 6), ["good.csv"])
    opened.clear()
    assert "no column 'size'" in run(succeeds=False)
    assert opened == []
    assert [len(job["failed"]) for job in tf.json("status", "pipeline.toml")["jobs"]] == [1, 1]
    write("data/0bad.csv", more(1))
    write("inbox/bad.csv", NEW)
    run()
    assert (current(tf), outputs(), tf.sql("SELECT * FROM failed_files")) == (
        (2, 7),
        ["bad.csv", "good.csv"],
        [],
    )


def test_a_copied_training_file_needs_a_key(tf, start, run):
    start()
    shutil.copy("data/a.csv", "data/copy.csv")
    write("data/b.csv", more(1))
    said = run(succeeds=False)
    assert 'pass `duplicates = "skip"`' in said
    assert "set `duplicates` under [models.m]" in said
    write("pipeline.toml", f'{MODEL}duplicates = "skip"')
    run()
    assert current(tf) == (2, 7)


def test_no_result_is_destroyed_or_shared(tf, start, run):
    start(job="")
    write("inbox/latest.csv", NEW)
    write("inbox/other/latest.csv", NEW)
    run()
    write("inbox/latest.csv", NEW + "blue,L\n")
    run()
    assert [len(read_csv(f"inbox/scored/latest{suffix}.csv")) for suffix in ("", "-2", "-3")] == [1, 1, 2]
    shutil.rmtree("inbox/scored")
    write("data/b.csv", more(1))
    assert "Nothing new to score" in run()
    run(rescore=True)
    assert outputs() == ["latest-2.csv", "latest-3.csv"]
    assert read_csv("inbox/scored/latest-3.csv")[0]["model_version"] == "2"


def test_a_crash_before_the_output_has_its_name_is_finished(tf, start, run, monkeypatch):
    start(job="")
    write("inbox/x.csv", NEW)
    with monkeypatch.context() as patch:
        patch.setattr(scoring, "publish", lambda *_: 1 / 0)
        run(succeeds=False)
    assert "x.csv" not in outputs()
    run()
    assert (outputs(), tf.sql("SELECT COUNT(*) FROM scoring_runs")) == (["x.csv"], [(1,)])


def test_only_passing_faults_are_retried(tf, start, run, monkeypatch):
    start(job="")
    write("inbox/x.csv", NEW)
    write("inbox/y.csv", "colour\nred\n")
    tried, original = [], scoring.Scoring.open

    def flaky(self, sources, path):
        tried.append(sources[0].name)
        if len(tried) == 1:
            raise OSError(errno.EIO, "Input/output error")
        return original(self, sources, path)

    monkeypatch.setattr(scoring.Scoring, "open", flaky)
    run(succeeds=False)
    assert (tried, outputs()) == (["x.csv", "x.csv", "y.csv"], ["x.csv"])


def test_a_file_that_is_open_for_writing_waits(tf, start, run):
    start(job="")
    with Path("inbox/x.csv").open("w") as scored, Path("data/b.csv").open("w") as counted:
        print(NEW, file=scored, flush=True)
        print(more(1), file=counted, flush=True)
        assert run().count("still being written") == 2
        assert [len(job["waiting"]) for job in tf.json("status", "pipeline.toml")["jobs"]] == [1, 1]
    run()
    assert (current(tf), outputs()) == ((2, 7), ["x.csv"])


def test_a_file_that_keeps_growing_waits(tf, monkeypatch):
    monkeypatch.setattr(arrivals, "SETTLE_SECONDS", 60)
    growing, finished = (FileSource(Path(write(name, NEW))) for name in ("growing.csv", "finished.csv"))
    monkeypatch.setattr(arrivals.time, "sleep", lambda _: write("growing.csv", NEW * 2))
    assert arrivals.unfinished([growing, finished]) == [growing]


def test_the_gate_holds_back_a_worse_version(tf, run):
    from prefect.client.orchestration import get_client
    from prefect.client.schemas.sorting import TaskRunSort

    write("pipeline.toml", f'{MODEL}holdout = "holdout.csv"\nmargin = 0.02\nhistory = "mirror"')
    write_csv("holdout.csv", customers(0, 1000))
    write_csv("data/a.csv", customers(1))
    run()
    bad = customers(2, 3000)
    write_csv(
        "data/bad.csv",
        bad.set_column(
            4, "label", pa.array(["no" if y == "yes" else "yes" for y in bad["label"].to_pylist()])
        ),
    )
    assert "m@2 is held back" in run()
    with get_client(sync_client=True) as client:
        wait_for(
            lambda: "gate m" in {task.name for task in client.read_task_runs(sort=TaskRunSort.END_TIME_DESC)}
        )
    assert "still held back" in run()
    assert (current(tf)[0], len(tf.json("history", "m"))) == (1, 2)
    tf("forget", "m", "data/bad.csv")
    assert "held back" not in run()
    write_csv("data/bad.csv", bad)
    assert "m@3 is now current" in run()


def test_drift_limits_fail_the_run(tf, run):
    write("pipeline.toml", f"{MODEL}\n{SCORING}max_psi = 0.25\nmax_unseen_share = 0.5")
    write_csv("data/a.csv", customers(1, 2000))
    write_csv("inbox/tiny.csv", customers(2, 5))
    run()
    write_csv("inbox/moved.csv", customers(3, shift=20))
    assert "spend is at" in run(succeeds=False)
    assert outputs() == ["moved.csv", "tiny.csv"]
    assert "spend (PSI" in tf("status", "pipeline.toml").partition("Drift in the latest files")[2]


def test_our_tasks_in_a_users_own_flow(tf, prefect_server):
    from prefect import flow

    from tallyflow.flows import tasks

    @flow
    def weekly():
        tasks.train(
            write("a.csv", TABLE_T.replace(",", ":")), "m", target="label", method="plain", delimiter=":"
        )
        version = tasks.update("m", [write("b.csv", more(1))])
        scored = tasks.score(version, write("new.csv", NEW), "{stem}-scored.csv", top=1)
        return (
            version,
            scored,
            tasks.evaluate(version, "b.csv").rows,
            tasks.coin("b.csv", "c", outcome="label"),
        )

    version, scored, rows, coin = weekly()
    assert (version, read_csv(scored[0])[0]["class_1"], rows, coin) == ("m@2", "yes", 1, "c@1")


def test_a_choice_survives_going_back_and_forth(tf, start, run):
    write("data/bad.csv", more(1))
    start('history = "mirror"')
    tf("forget", "m", "data/bad.csv")
    tf("update", "m", write("extra.csv", more(10)))
    tf("promote", "m@1")
    tf("promote", "m@3")
    run()
    assert current(tf) == (3, 16)


def test_rotation_counts_no_row_twice(tf, run):
    write("pipeline.toml", f'{MODEL}history = "accumulate"')
    rows = customers(0, 115)
    write_csv("data/current.csv", rows[:100])
    run()
    write_csv("data/old.csv", rows[:110])
    write_csv("data/current.csv", rows[110:])
    run()
    assert current(tf) == (2, 115)


def test_a_moved_folder_is_not_scored_again(tf, start, run):
    start(job="")
    write("inbox/one/x.csv", NEW)
    run()
    Path("inbox/one").rename("inbox/two")
    assert "Nothing new to score" in run()


def test_a_one_off_outputs_path_may_be_used_again(tf, start, run):
    start()
    tf("score", "m", "data/a.csv", "--output", "data/b.csv")
    assert "Nothing new" in run()
    write("data/b.csv", more(1))
    run()
    assert current(tf) == (2, 7)


def test_the_report_and_status_follow_a_rollback(tf, run):
    write("pipeline.toml", f'{MODEL}report = "m.html"')
    write("data/a.csv", TABLE_T)
    run()
    write("data/B.CSV", more(2))
    assert "Wrote m.html" in run()
    assert current(tf) == (2, 8)
    assert "Wrote" not in run()
    tf("promote", "m@1")
    assert "Wrote m.html" in run()
    assert "<title>m, version 1<" in Path("m.html").read_text()
    assert tf.json("status", "pipeline.toml")["jobs"][0]["taken_out"] == [str(Path("data/B.CSV").resolve())]


def test_a_recoded_target_blocks_no_other_file(tf, run):
    write("pipeline.toml", MODEL)
    write("data/a.csv", TABLE_T)
    run()
    write("data/b.csv", "colour,size,label\nred,S,1\n")
    write("data/c.csv", more(2))
    assert "b.csv: it would make '1' and 'yes' separate classes" in run(succeeds=False)
    assert current(tf) == (2, 8)
    assert tf("status", "pipeline.toml").count("separate classes") == 1


def test_the_examples_in_the_tasks_docstrings(tf, prefect_server):
    from tallyflow import tasks

    run_docstring_examples(tasks, prepare=lambda: tf("init"))


def test_a_bad_file_is_remembered_though_the_run_then_stops(tf, start, run):
    start('history = "mirror"')
    Path("data/a.csv").unlink()
    write("data/bad.csv", "colour,size,label\nred,S")
    assert "never emptied" in run(succeeds=False)
    assert [Path(path).name for (path,) in tf.sql("SELECT path FROM failed_files")] == ["bad.csv"]
