"""Stored classes are known by an explicit name and version, and by nothing else."""

from dataclasses import dataclass

import numpy as np
import pytest

from tallyflow import TallyflowError
from tallyflow.bayes_core.terms.axes import NumberAxis
from tallyflow.storage.database import codec
from tallyflow.storage.database.records import RECORDS, Record, builder_of


def test_each_line_is_its_own_and_leads_to_a_builder():
    assert len({(record.name, record.version) for record in RECORDS}) == len(RECORDS)
    assert len({builder_of(record.name, record.version) for record in RECORDS}) == len(RECORDS)


def test_a_class_of_the_same_name_is_not_taken_for_a_record():
    @dataclass
    class Vocabulary:
        keys: int

    with pytest.raises(TypeError, match="Vocabulary cannot be stored"):
        codec.to_bytes(Vocabulary(1))


def test_a_record_from_a_newer_release_is_named(monkeypatch):
    monkeypatch.setattr(codec, "record_of", lambda _: Record("NumberAxis", 99, ""))
    data = codec.to_bytes(NumberAxis.cut_at("x", np.array([1.0])))
    with pytest.raises(TallyflowError, match="version 99 of 'NumberAxis', from a newer Tallyflow"):
        codec.from_bytes(data)
