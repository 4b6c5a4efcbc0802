import pytest

from support import TABLE_T, write
from tallyflow.flows.pipelines.job_run import JobRun, RunLog
from tallyflow.flows.pipelines.project import Project
from tallyflow.flows.pipelines.retention import retire_old_versions
from tallyflow.storage.database.database import Database

PIPELINE = '[models.m]\nkind = "classifier"\ndata = "*.csv"\ntarget = "label"\nkeep_versions = 2\n'


def retire():
    project = Project(write("pipeline.toml", PIPELINE))
    run = JobRun(project, "models.m", project.pipeline.models["m"])
    with run.database.lock(run.key):
        return retire_old_versions(run)


def test_it_keeps_the_latest_and_the_aliased_without_a_rewrite(tf, engine, monkeypatch):
    for _ in range(6):
        tf.train(TABLE_T)
    tf("promote", "m@1", "--alias", "audited")
    tf("promote", "m@3")
    monkeypatch.setattr(Database, "scrub", lambda _: pytest.fail("the storage was rewritten"))
    assert retire().results == ["Deleted 2 old versions of m."]
    assert tf.sql("SELECT version FROM versions ORDER BY 1") == [(1,), (3,), (5,), (6,)]
    assert retire() == RunLog()


def test_there_may_be_no_model_yet(tf):
    assert retire() == RunLog()
