"""Stored models in Python: load a version and score a DataFrame, or save a model that was fitted in memory."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ..bayes_core.cells.block import blocks_of
from ..bayes_core.dataframes import as_table, framed, is_pandas, table_without_marks, with_columns
from ..bayes_core.errors import TallyflowError
from ..bayes_core.kernels.threads import ordered_map
from ..bayes_core.settings.base import as_list
from ..configs.names import check_alias, check_name
from ..configs.reading import ReadOptions
from ..configs.scoring import ScoreSettings
from ..storage.database.codec import to_bytes
from ..storage.database.database import Database
from ..storage.database.versions import CURRENT
from ..storage.sources.counted_file import CountedFile
from .kinds.coin.stored import StoredCoin
from .kinds.kind import FitSurroundings
from .kinds.registry import kind_named
from .score.scored_rows import ScoredColumns
from .train.fit import fit
from .train.ingest import Draft
from .train.spool import Spool
from .train.training import store_afresh
from .versions.stored import StoredModel, load_model

if TYPE_CHECKING:
    from ..bayes_core.coin import Coin
    from ..bayes_core.estimator import NaiveBayes


class Model:
    """One stored version, as `load` and `save` give it.

    Attributes
    ----------
    name : str
    version : int

    Examples
    --------
    >>> from tallyflow import NaiveBayes, save
    >>> model = save(NaiveBayes("plain").fit({"plan": ["basic", "plus"]}, ["left", "stayed"]), "churn")
    >>> model.name, model.version, model.summary["rows"]
    ('churn', 1, 2)
    """

    def __init__(self, stored: StoredModel[Any]) -> None:
        self.name = stored.version.model
        self.version = stored.version.number
        self._stored = stored
        self._columns: dict[ScoreSettings, ScoredColumns] = {}

    def __repr__(self) -> str:
        return f"<{self._stored.kind} {self._stored.version}>"

    @property
    def summary(self) -> dict[str, Any]:
        """What `tallyflow show` prints as JSON."""
        return self._stored.summary()

    @property
    def coin(self) -> "Coin":
        """The version as a `Coin`, if it is one."""
        return self._stored.require(StoredCoin, "`coin`").fitted

    def score(self, data: Any, *, missing: Sequence[str | float] = (), **settings: Any) -> Any:
        """The rows with the columns that `tallyflow score` adds. No run is recorded.

        Parameters
        ----------
        data : table
            A pandas or Polars table gives one of its own kind. An Arrow table or a dict of columns gives Arrow.
        missing : str or list of str
            Cells that mean "no value", besides those that did in training.
        **settings
            `explain`, `top`, `threshold`, `positive`, `min_confidence`, `keep` and `prefix`, as the flags.

        Examples
        --------
        >>> from tallyflow import NaiveBayes, save
        >>> model = save(NaiveBayes("plain").fit({"plan": ["basic", "plus"]}, ["left", "stayed"]), "churn")
        >>> scored = model.score({"plan": ["plus"]}, explain=1)
        >>> scored.select(["prediction", "reason_1"]).to_pylist()
        [{'prediction': 'stayed', 'reason_1': 'plan = plus'}]
        """
        chosen = ScoreSettings(**settings)
        if chosen not in self._columns:
            self._columns[chosen] = ScoredColumns(self._stored.scorer(chosen), chosen, self.version)
        columns = self._columns[chosen]
        data = framed(data)
        table = as_table(data)
        passed = table.select(columns.passed(table.column_names))
        added = _added_to(
            table, columns, [*self._stored.version.reading.missing, *map(str, as_list(missing))]
        )
        if is_pandas(data):
            kept = passed.to_pandas().set_axis(data.index) if chosen.keep else data
            return kept.assign(**added.to_pandas().set_axis(data.index))
        scored = pa.Table.from_arrays(
            passed.columns + added.columns, passed.column_names + added.column_names
        )
        return type(data)(scored) if type(data).__module__.startswith("polars") else scored


def load(reference: str, db: str | Path | None = None) -> Model:
    """A stored version of a classifier or a coin.

    Parameters
    ----------
    reference : str
        NAME for the current version, or NAME@3 or NAME@staging.
    db : str or Path, optional
        A SQLite file or a postgresql:// URL. By default TALLYFLOW_DB, or else tallyflow.db.

    Examples
    --------
    >>> from tallyflow import NaiveBayes, load, save
    >>> _ = save(NaiveBayes("plain").fit({"plan": ["basic", "plus"]}, ["left", "stayed"]), "churn")
    >>> load("churn")
    <classifier churn@1>
    """
    return Model(load_model(Database(db), reference))


def save(estimator: "NaiveBayes", name: str, db: str | Path | None = None, alias: str = CURRENT) -> Model:
    """Store a fitted estimator as a new version. Its rows count as one file, so `update` can add to them.

    Parameters
    ----------
    estimator : NaiveBayes
    name : str
        The model's name.
    db : str or Path, optional
        A SQLite file or a postgresql:// URL. By default TALLYFLOW_DB, or else tallyflow.db.
    alias : str
        The alias to point at the version, if not `current`.

    Examples
    --------
    >>> from tallyflow import NaiveBayes, save
    >>> estimator = NaiveBayes("plain").fit({"plan": ["basic", "plus"]}, ["left", "stayed"])
    >>> save(estimator, "churn", db="team.db")
    <classifier churn@1>
    """
    if not hasattr(estimator, "counted_"):
        raise TallyflowError("The estimator is not fitted yet.")
    check_name(name)
    check_alias(alias)
    database = Database(db)
    rows = estimator.counted_
    key = hashlib.sha256(to_bytes((rows.layout, rows.tally))).hexdigest()
    file = CountedFile.in_memory(key, rows.tally.rows, rows.tally.skipped)
    spool = Spool()
    spool.put(key, to_bytes(rows.tally))
    reading = ReadOptions(missing=rows.missing)
    surroundings = FitSurroundings(database, name, reading, Path(), inherited=None)
    fitter = kind_named(rows.settings.model_kind).fitter(rows.layout, rows.settings, surroundings)
    draft = Draft(name, rows.settings, reading, [file], rows.tally, fitter, spool, Spool())
    return Model(store_afresh(database, draft, fit(draft), alias).model)


def _added_to(table: pa.Table, columns: ScoredColumns, missing_marks: Sequence[str]) -> pa.Table:
    request = columns.scorer.request
    values = table_without_marks(with_columns(table, request.values), missing_marks)
    return pa.Table.from_batches(
        ordered_map(columns.added_to, blocks_of(values, request.most_rows)), columns.added
    )
