"""Training a classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from sqlalchemy import Connection

from ....bayes_core.cells.lookalikes import same_answer_twice
from ....bayes_core.cells.values import keys_of
from ....bayes_core.columns.declaring import named_columns
from ....bayes_core.columns.inference import infer
from ....bayes_core.columns.kinds.unused import EMPTY
from ....bayes_core.columns.layout import Layout
from ....bayes_core.errors import TallyflowError
from ....bayes_core.fitting import FittedClassifier, fit_classifier
from ....bayes_core.kernels.arrays import strings
from ....bayes_core.messages import Note, quoted
from ....bayes_core.settings.classifier import ClassifierSettings
from ....bayes_core.tally.classes import require_one_spelling
from ....bayes_core.tally.folding import FoldedTally, fold_tally
from ....bayes_core.tally.settling import settle_kinds
from ....bayes_core.tally.tally import Tally
from ....storage.database.classifier_rows import add_classifier_rows
from ....storage.database.versions import Version, class_labels
from ....storage.formats.reader import TableReader
from ....storage.sources.errors import SourceError
from ...train.file_tallies import FileTallies, Summed
from ...versions.stored import StoredModel, load_model
from ..kind import FitSurroundings, Fitter, ModelKind
from .counter import ClassifierCounter
from .first_layout import layout_of_headers, with_guesses
from .stored import StoredClassifier


class ClassifierKind(ModelKind[ClassifierSettings, Layout, Tally]):
    fitting_only = frozenset({"smoothing", "alpha", "class_prior"})

    def named_columns(self, settings: ClassifierSettings) -> list[str]:
        return named_columns(settings)

    def count_afresh(
        self,
        settings: ClassifierSettings,
        tables: Sequence[TableReader],
        tallies: FileTallies,
        earlier: Version | None,
    ) -> tuple[Layout, Summed[Tally]]:
        def count(layout: Layout) -> Summed[Tally]:
            return tallies.add_up(self.counter(layout), [table.source for table in tables])

        declared = layout_of_headers(settings, tables)
        earlier_layout = None if earlier is None else load_model(tallies.database, str(earlier)).layout
        guess = with_guesses(declared, tables, earlier_layout)
        layout, summed = settle_kinds(guess, declared.names(EMPTY), count, lambda summed: summed.tally)
        _require_one_spelling(summed, tallies, known=())
        return layout, summed

    def require_columns(self, layout: Layout, table: TableReader) -> None:
        table.require(layout.required)
        table.require_modelled(list(layout.modelled))

    def counter(self, layout: Layout) -> ClassifierCounter:
        return ClassifierCounter(layout)

    def fitter(
        self, layout: Layout, settings: ClassifierSettings, surroundings: FitSurroundings
    ) -> Fitter[Tally]:
        labels = []
        if surroundings.database.exists():
            with surroundings.database.reading() as connection:
                labels = class_labels(connection, surroundings.name)
        keys = keys_of(strings(labels), layout.case_sensitive).to_pylist()
        return partial(
            _fit, layout=layout, settings=settings, class_spellings=dict(zip(keys, labels, strict=True))
        )

    def stored(self, version: Version, fitted: FittedClassifier) -> StoredClassifier:
        return StoredClassifier(version, fitted)

    def column_notes(self, layout: Layout, table: TableReader) -> list[Note]:
        notes: list[Note] = []
        file = table.source.shown
        if absent := [name for name in layout.modelled if table.find(name) is None]:
            notes.append(f"{file} has no column {quoted(absent)}, so those cells count as missing.")
        used = {table.find(name) for name in (*layout.required, *layout.kinds)}
        if extra := [name for name in table.schema.names if name not in used]:
            notes.append(f"{file}: the model has no column {quoted(extra)}. `train` would take it in.")
        return notes

    def review_revision(
        self,
        parent: StoredModel[FittedClassifier],
        summed: Summed[Tally],
        tallies: FileTallies,
        keeps_files: bool,
    ) -> list[Note]:
        layout = parent.fitted.layout
        known = parent.fitted.classifier.classes.keys.to_pylist()
        _require_one_spelling(summed, tallies, known if keeps_files else ())
        notes: list[Note] = []
        if new := [key for key in summed.tally.classes if key not in known]:
            notes.append(f"New in {layout.target!r}: the class {quoted(new)}.")
        return notes + _outgrown_kinds(layout, summed.tally)


@dataclass(frozen=True)
class ClassifierFit:
    model: FittedClassifier
    folded: FoldedTally
    settings: ClassifierSettings
    notes: Sequence[Note] = ()

    def add_rows(self, connection: Connection, version_id: int) -> None:
        add_classifier_rows(connection, version_id, self.folded, self.model, self.settings)


def _fit(
    tally: Tally, layout: Layout, settings: ClassifierSettings, class_spellings: Mapping[str, str]
) -> ClassifierFit:
    folded = fold_tally(tally, layout, class_spellings)
    return ClassifierFit(fit_classifier(folded, settings), folded, settings)


def _require_one_spelling(summed: Summed[Tally], tallies: FileTallies, known: Sequence[str]) -> None:
    """Names the first file that brings a second way to write a class."""
    if same_answer_twice(summed.tally.classes) is None:
        return
    classes = set(known)
    for file in summed.files:
        classes.update(tallies.load(file.tally_key).classes)
        try:
            require_one_spelling(classes, "it")
        except TallyflowError as error:
            raise SourceError(file.location, error.message) from None


def _outgrown_kinds(layout: Layout, tally: Tally) -> list[Note]:
    notes: list[Note] = []
    for column in layout.columns:
        if not column.is_inferred:
            continue
        now = infer(column.name, tally.profile(column.name, layout))
        if now.kind != column.kind:
            notes.append(
                f"Column {column.name!r} is kept as {column.kind}, but now looks like {now.kind}. "
                "`train` infers kinds afresh."
            )
    return notes


CLASSIFIER = ClassifierKind()
