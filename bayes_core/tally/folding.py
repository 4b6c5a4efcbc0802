"""A summed tally with its spellings folded into values: what a classifier is fitted from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from ..cells.values import keys_of
from ..cells.vocabulary import Vocabulary
from ..columns.folded import FoldedColumn
from ..columns.kind import ModelledKind
from ..columns.layout import Layout
from ..columns.registry import COLUMN_KINDS
from ..errors import TallyflowError
from ..kernels.arrays import Floats, Ints, strings
from ..limits import MAX_TABLE_CELLS
from ..messages import Setting
from .classes import require_repeated_classes
from .sample import Sample
from .tally import Tally

_MOST_LISTED = 8

Form = TypeVar("Form", bound=FoldedColumn)


@dataclass(frozen=True)
class FoldedTally:
    layout: Layout
    classes: Vocabulary
    class_totals: Ints
    columns: dict[str, FoldedColumn]  # the modelled ones, kind by kind
    sample: Sample | None

    @property
    def class_shares(self) -> Floats:
        return self.class_totals / self.class_totals.sum()

    @property
    def vocabularies(self) -> dict[str, Vocabulary]:
        tables = {name: column.value_table for name, column in self.columns.items()}
        return {name: table.vocabulary for name, table in tables.items() if table is not None}

    def columns_of(self, form: type[Form]) -> dict[str, Form]:
        """Those that folded into this form. Several kinds may share one."""
        return {name: column for name, column in self.columns.items() if isinstance(column, form)}


def fold_tally(tally: Tally, layout: Layout, class_spellings: Mapping[str, str] | None = None) -> FoldedTally:
    """`class_spellings`, by key, are those of earlier versions, which a class keeps."""
    _require_classes(tally, layout.target)
    _require_columns(tally, layout)
    class_totals = tally.class_totals
    columns = {
        name: kind.fold(name, tally.columns[name], class_totals, layout.case_sensitive)
        for name, kind in _kind_by_kind(tally, layout)
    }
    classes = _classes(tally, layout, class_spellings or {})
    return FoldedTally(layout, classes, class_totals, columns, tally.sample)


def _kind_by_kind(tally: Tally, layout: Layout) -> list[tuple[str, ModelledKind]]:
    modelled = [(name, layout.modelled[name]) for name in tally.columns if name in layout.modelled]
    order = list(COLUMN_KINDS)
    return sorted(modelled, key=lambda column: order.index(column[1].name))


def _classes(tally: Tally, layout: Layout, earlier_spellings: Mapping[str, str]) -> Vocabulary:
    keys = keys_of(tally.labels.spellings, layout.case_sensitive)
    commonest, _ = tally.labels.folded(keys, len(tally.classes))
    pairs = zip(tally.classes, commonest.spellings.to_pylist(), strict=True)
    return Vocabulary(
        commonest.keys, strings([earlier_spellings.get(key, spelling) for key, spelling in pairs])
    )


def _require_classes(tally: Tally, target: str) -> None:
    if len(tally.classes) == 0:
        raise TallyflowError(
            f"No row has a value in the target column {target!r}, so there is nothing to learn."
        )
    if len(tally.classes) == 1:
        raise TallyflowError(
            f"The target {target!r} has only one class, {tally.labels.spellings[0].as_py()!r}. "
            "A classifier needs rows of at least two."
        )
    require_repeated_classes(tally.classes, target, int(tally.class_totals.sum()), tally.rows)


def _require_columns(tally: Tally, layout: Layout) -> None:
    if not layout.modelled:
        left_out = "; ".join(f"{column.name!r} is {column.kind}" for column in layout.columns[:_MOST_LISTED])
        raise TallyflowError(
            f"No column is left to predict {layout.target!r} from ({left_out or 'it is the only one'}). ",
            *(
                "Declare one with ",
                Setting("category"),
                ", ",
                Setting("number"),
                " or ",
                Setting("text"),
                ".",
            ),
        )
    sizes = {name: tally.columns[name].counts.listed_values for name in layout.modelled}
    values = sum(sizes.values())
    if values * len(tally.classes) > MAX_TABLE_CELLS:
        widest = max(sizes, key=lambda name: sizes[name])
        raise TallyflowError(
            f"{values:,} distinct values x {len(tally.classes):,} classes is past the limit of "
            f"{MAX_TABLE_CELLS:,} counts. Leave out the widest column with ",
            Setting("ignore", widest),
            ".",
        )
