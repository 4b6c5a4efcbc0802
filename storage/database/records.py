"""Every class that the database stores, by its stored name and version.

A class may move or be renamed, if its line follows it. When its fields change, its version rises, and a function
in `old_records.py` builds it from the earlier fields.
"""

from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Any, NamedTuple

from ...bayes_core.errors import TallyflowError

FIRST_VERSION = 1  # that of every record in format 0001, which wrote no versions


class Record(NamedTuple):
    name: str
    version: int
    builder: str  # where its class is, as module:name. It is imported only when such a record is read


RECORDS = (
    Record("Candidate", 1, "bayes_core.analysis.assessment:Candidate"),
    Record("Assessment", 1, "bayes_core.analysis.assessment:Assessment"),
    Record("Baseline", 1, "bayes_core.columns.folded:Baseline"),
    Record("ClassMetrics", 1, "bayes_core.analysis.metrics:ClassMetrics"),
    Record("CalibrationBin", 1, "bayes_core.analysis.metrics:CalibrationBin"),
    Record("Metrics", 1, "bayes_core.analysis.metrics:Metrics"),
    Record("Profile", 2, "bayes_core.cells.profile:Profile"),
    Record("Vocabulary", 1, "bayes_core.cells.vocabulary:Vocabulary"),
    Record("Coin", 1, "bayes_core.coin.model:Coin"),
    Record("BetaPrior", 1, "bayes_core.coin.priors:BetaPrior"),
    Record("GridPrior", 1, "bayes_core.coin.priors:GridPrior"),
    Record("CoinLayout", 1, "bayes_core.coin.tally:CoinLayout"),
    Record("CoinTally", 1, "bayes_core.coin.tally:CoinTally"),
    Record("Column", 1, "bayes_core.columns.layout:Column"),
    Record("Layout", 1, "bayes_core.columns.layout:Layout"),
    Record("NumberCounts", 1, "bayes_core.columns.number_tally:NumberTally"),
    Record("ValueCounts", 1, "bayes_core.columns.spelling_tally:SpellingTally"),
    Record("Trained", 1, "bayes_core.fitting:FittedClassifier"),
    Record("HashSample", 1, "bayes_core.identity.sketch:HashSample"),
    Record("RowTraits", 1, "bayes_core.identity.sketch:RowTraits"),
    Record("RowSketch", 1, "bayes_core.identity.sketch:RowSketch"),
    Record("Classifier", 1, "bayes_core.model.classifier:Classifier"),
    Record("Sample", 1, "bayes_core.tally.sample:Sample"),
    Record("Tally", 2, "bayes_core.tally.tally:Tally"),
    Record("ColumnTally", 1, "bayes_core.columns.kind:ColumnTally"),
    Record("CategoryAxis", 1, "bayes_core.terms.axes:CategoryAxis"),
    Record("NumberAxis", 1, "bayes_core.terms.axes:NumberAxis"),
    Record("TableTerm", 1, "bayes_core.terms.table:TableTerm"),
    Record("GaussianTerm", 1, "bayes_core.terms.gaussian:GaussianTerm"),
    Record("WordsTerm", 1, "bayes_core.terms.words:WordsTerm"),
    # Read, but no longer written.
    Record("Tally", 1, "storage.database.old_records:tally_1"),
    Record("Profile", 1, "storage.database.old_records:profile_1"),
    Record("Axis", 1, "storage.database.old_records:axis_1"),
)

_BUILDERS = {(record.name, record.version): f"tallyflow.{record.builder}" for record in RECORDS}
_BY_CLASS = {f"tallyflow.{record.builder}": record for record in RECORDS}


def record_of(cls: type) -> Record:
    """How to store an instance of the class."""
    path = f"{cls.__module__}:{cls.__qualname__}"
    if path not in _BY_CLASS:
        raise TypeError(f"{path} cannot be stored until it is listed in {__name__}")
    return _BY_CLASS[path]


@cache
def builder_of(name: str, version: int) -> Callable[..., Any]:
    """What makes today's object from the stored fields."""
    if (name, version) not in _BUILDERS:
        raise TallyflowError(
            f"The database holds version {version} of {name!r}, from a newer Tallyflow. Upgrade to open it."
        )
    return resolve_name(_BUILDERS[name, version])
