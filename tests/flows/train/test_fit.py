"""Fitting is a pure function of the draft."""

import shutil
from pathlib import Path

import pytest

from support import TABLE_T, write
from tallyflow.bayes_core.settings.classifier import ClassifierSettings
from tallyflow.bayes_core.settings.coin import CoinSettings
from tallyflow.configs.reading import ReadOptions
from tallyflow.flows.train.file_tallies import FileTallies
from tallyflow.flows.train.fit import fit
from tallyflow.flows.train.ingest import ingest
from tallyflow.storage.database.codec import to_bytes
from tallyflow.storage.database.database import Database
from tallyflow.storage.sources.finding import find_sources


def draft_with_nothing_left_to_read(settings):
    tallies = FileTallies(Database("work/models.db"), "m", ReadOptions())
    draft = ingest(tallies, "m", find_sources(["work/t.csv"]), settings, None, Path("work"))
    shutil.rmtree("work")
    return draft


def test_a_classifier_keeps_earlier_spellings_without_the_database(tf):
    earlier = write("earlier.csv", TABLE_T.replace("yes", "Yes"))
    tf("train", earlier, "--target", "label", "--name", "m", "--db", "work/models.db")
    write("work/t.csv", TABLE_T)
    draft = draft_with_nothing_left_to_read(ClassifierSettings(target="label"))
    assert fit(draft).model.classifier.class_names == ["no", "Yes"]
    assert to_bytes(fit(draft).model) == to_bytes(fit(draft).model)


def test_a_coin_has_its_prior_without_the_file_and_leaves_the_draft_alone(tf):
    write("work/t.csv", TABLE_T)
    write("work/earlier.csv", "label\nyes\nno\nno\n")
    draft = draft_with_nothing_left_to_read(CoinSettings(outcome="label", prior="flips:earlier.csv", grid=3))
    fitted = fit(draft)
    assert fitted.model.mean == pytest.approx([(4 + 2) / (6 + 5)])
    assert "too coarse" in fitted.notes[0]
    assert not draft.notes
