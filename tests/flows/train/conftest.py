import pytest

from tallyflow.flows.pipelines import inputs


@pytest.fixture(autouse=True)
def files_are_finished(monkeypatch):
    """A run waits two seconds on a file that was just written."""
    monkeypatch.setattr(inputs, "unfinished", lambda sources: [])
