"""Stored models in Python: load a version and score a DataFrame, or save a model that was fitted in memory."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ..bayes_core.cells.block import Block
from ..bayes_core.cells.values import fold, without_marks
from ..bayes_core.dataframes import as_table, framed, is_pandas, with_columns
from ..bayes_core.errors import TallyflowError
from ..bayes_core.kernels.threads import ordered_map
from ..bayes_core.messages import quoted
from ..bayes_core.settings.classifier import ClassifierSettings
from ..bayes_core.tally.in_memory import blocks_of
from ..configs.names import check_alias, check_name
from ..configs.reading import ReadOptions
from ..configs.scoring import ScoreSettings
from ..storage.database.codec import to_bytes
from ..storage.database.database import Database
from ..storage.database.versions import CURRENT, CountedFile
from .present.as_json import summary
from .score.scorers import Scorer, scorer_for
from .train.file_tallies import FileTallies
from .train.fit import fit
from .train.ingest import Draft
from .train.training import store_training
from .versions.stored import StoredModel, load_model

if TYPE_CHECKING:
    from ..bayes_core.coin import Coin
    from ..bayes_core.estimator import NaiveBayes

IN_MEMORY = "(in memory)"


class Model:
    """One stored version."""

    def __init__(self, stored: StoredModel) -> None:
        self._stored = stored
        self.name, self.version = stored.version.model, stored.version.number
        self._scorers: dict[ScoreSettings, Scorer] = {}

    def __repr__(self) -> str:
        return f"<{self._stored.version.kind} {self._stored.version}>"

    @property
    def summary(self) -> dict[str, Any]:
        """What `tallyflow show --json` prints."""
        return summary(self._stored)

    @property
    def coin(self) -> "Coin":
        return self._stored.as_coin("`coin`")

    def score(self, data: Any, **settings: Any) -> Any:
        """The rows with the columns that `tallyflow score` adds; `settings` are its flags, such as `explain=3`.

        A pandas or Polars table gives one of its own kind, and anything else an Arrow table.
        """
        chosen = ScoreSettings(**settings)
        if chosen not in self._scorers:
            self._scorers[chosen] = scorer_for(self._stored, chosen)
        data = framed(data)
        scorer, table = self._scorers[chosen], as_table(data)
        values = with_columns(table, scorer.request.values) if scorer.request.values else table
        schema, marks = pa.schema(scorer.fields), self._stored.version.reading.missing

        def scores(block: Block) -> pa.RecordBatch:
            cells = pa.record_batch(
                [without_marks(c, marks) for c in block.cells.columns], block.cells.schema.names
            )
            return pa.record_batch(scorer.score(Block(cells, block.first_row)).columns, schema.names).cast(
                schema
            )

        added = pa.Table.from_batches(
            ordered_map(scores, blocks_of(values, scorer.request.most_rows)), schema
        )
        added = added.append_column(
            "model_version", pa.repeat(pa.scalar(self.version, pa.int32()), len(table))
        )
        added = added.rename_columns([chosen.prefix + name for name in added.column_names])
        passed = with_columns(table, chosen.keep) if chosen.keep else table
        if clashes := [name for name in added.column_names if fold(name) in map(fold, passed.column_names)]:
            raise TallyflowError(f"The table already has the column {quoted(clashes)}. Pass prefix='new_'.")
        if is_pandas(data):
            kept = passed.to_pandas().set_axis(data.index) if chosen.keep else data
            return kept.assign(**added.to_pandas().set_axis(data.index))
        scored = pa.Table.from_arrays(
            passed.columns + added.columns, passed.column_names + added.column_names
        )
        return type(data)(scored) if type(data).__module__.startswith("polars") else scored


def load(reference: str, db: str | Path | None = None) -> Model:
    """`reference` is NAME, NAME@3 or NAME@staging."""
    return Model(load_model(Database(db), reference))


def save(estimator: "NaiveBayes", name: str, db: str | Path | None = None, alias: str = CURRENT) -> Model:
    """Store a fitted estimator as a new version. Its rows count as one file, so `update` can add to them."""
    if not hasattr(estimator, "fitted_"):
        raise TallyflowError("The estimator is not fitted yet.")
    database, fitted = Database(db), estimator.fitted_
    parameters = estimator.get_params() | {
        "class_prior": [f"{c}={share}" for c, share in fitted.class_shares.items()]
    }
    settings = ClassifierSettings.model_validate(parameters | {"target": fitted.layout.target})
    digest = hashlib.sha256(to_bytes((fitted.layout, fitted.tally))).hexdigest()
    file = CountedFile(IN_MEMORY, digest, 0, digest, fitted.tally.rows, fitted.tally.skipped)
    tallies = FileTallies(database, check_name(name), ReadOptions())
    tallies.keep(file, to_bytes(fitted.tally))
    draft = Draft(name, settings, ReadOptions(), fitted.layout, [file], fitted.tally, [], tallies)
    return Model(store_training(database, draft, fit(draft), check_alias(alias)).model)
