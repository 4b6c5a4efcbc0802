"""What a run of a model's job decides, from values alone: no file, database or server."""

import pytest

from tallyflow import TallyflowError
from tallyflow.configs.pipeline import ClassifierJob, CoinJob
from tallyflow.flows.pipelines.edits import edits_of
from tallyflow.flows.pipelines.plan import CountAfresh, Revise, files_to_drop, plan_run
from tallyflow.flows.train.changes import Changes
from tallyflow.flows.train.policy import Policy
from tallyflow.storage.database.choices import Choices
from tallyflow.storage.sources.counted_file import CountedFile

OLD, OTHER = (CountedFile(f"/data/{name}.csv", name * 8, 10, name, 5, 0) for name in "ab")
OLD_SOURCE, NEW_SOURCE = "the source of OLD", "a new source"  # a plan never looks inside one


def classifier(**keys):
    return ClassifierJob(**{"kind": "classifier", "data": "data", "target": "y", "method": "plain"} | keys)


def plan(job, last_applied=None, changes=Changes(), old_source=OLD_SOURCE, current=None, prior_files=()):  # noqa: B008
    """For a model that `last_applied` made from the file OLD."""
    last_applied = last_applied or job
    current = current or last_applied.settings
    statement = edits_of(last_applied, (), None, None).statement
    edits = edits_of(job, prior_files, statement, current)
    return plan_run(job, edits, current, {OLD: old_source}, changes)


def test_a_first_run_counts_all_that_it_finds():
    job = classifier(duplicates="skip")
    edits = edits_of(job, (), None, None)
    assert plan_run(job, edits, None, {}, Changes(added=[NEW_SOURCE])) == CountAfresh(
        [NEW_SOURCE], Policy("skip", is_unattended=True)
    )
    assert plan_run(job, edits, None, {}, Changes()) is None


def test_nothing_new_is_no_plan():
    assert plan(classifier(), changes=Changes(already_counted=[OLD_SOURCE])) is None


@pytest.mark.parametrize("changes", [Changes(added=[NEW_SOURCE]), Changes(removed=[OTHER])])
def test_changed_files_revise_the_model_under_its_own_settings(changes):
    assert plan(classifier(), changes=changes) == Revise(changes)


def test_an_edit_to_fitting_needs_no_file():
    revision = plan(classifier(alpha=5), classifier(), old_source=None)
    assert (revision.new_settings.alpha, revision.new_reading) == (5, None)


def test_an_edit_to_counting_counts_every_file_again():
    afresh = plan(classifier(ignore="x"), classifier(), Changes(added=[NEW_SOURCE]))
    assert afresh == CountAfresh([OLD_SOURCE, NEW_SOURCE], policy=None)


def test_an_edit_to_counting_is_refused_when_a_file_is_gone():
    with pytest.raises(TallyflowError, match="Changing `ignore` means counting every file again"):
        plan(classifier(ignore="x"), classifier(), old_source=None)


def test_new_read_options_apply_to_new_files_when_an_old_one_is_gone():
    assert isinstance(plan(classifier(missing="-1"), classifier()), CountAfresh)
    revision = plan(classifier(missing="-1"), classifier(), old_source=None)
    assert revision.new_reading.missing == ("-1",)
    assert "apply to new files only" in revision.changes.notes[0]


def test_a_rollback_is_no_edit():
    assert plan(classifier(alpha=5), current=classifier(alpha=2).settings) is None


def test_what_a_person_has_trained_in_is_not_counted_again():
    job = classifier(ignore="x")
    assert isinstance(plan(job, classifier(), old_source=None, current=job.settings), Revise)


def test_a_changed_prior_file_refits_a_coin():
    job = CoinJob(kind="coin", data="data", outcome="y", prior="grid:prior.csv")
    assert plan(job) is None
    assert plan(job, prior_files=["another content"]).new_settings.prior == "grid:prior.csv"


@pytest.mark.parametrize(("history", "dropped"), [("mirror", [OLD]), ("accumulate", [])])
def test_history_says_what_a_vanished_file_means(history, dropped):
    assert (
        files_to_drop("m", classifier(history=history), [OLD, OTHER], {OTHER.location}, Choices()) == dropped
    )


def test_a_vanished_file_needs_history_unless_a_person_put_it_in():
    with pytest.raises(TallyflowError, match=r"a\.csv is gone.*\[models\.m\]"):
        files_to_drop("m", classifier(), [OLD], set(), Choices())
    assert files_to_drop("m", classifier(), [OLD], set(), Choices.of(pinned=[OLD])) == []
