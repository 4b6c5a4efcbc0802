"""All the features that the fold models share. This is where each form of column enters the fit."""

from dataclasses import dataclass

from ...columns.kinds.category import FoldedCategory
from ...columns.kinds.number import FoldedNumber
from ...columns.kinds.text import FoldedText
from ...tally.folding import FoldedTally
from ..rows.distinct import DistinctRows
from .basis import Basis
from .category_cells import CategoryCells
from .discrete_column import DiscreteColumn
from .number_bins import NumberBins
from .rules import RuleFeatures
from .tokens import TokenisedText


@dataclass(frozen=True)
class FeatureSpace:
    """Columns are in order of name, so that their order in a file does not matter. Constant ones are left out."""

    categories: dict[str, CategoryCells]
    numbers: dict[str, NumberBins]
    columns: dict[str, DiscreteColumn]  # both of those
    texts: list[TokenisedText]
    bases: list[Basis]
    rules: RuleFeatures

    @staticmethod
    def of(folded: FoldedTally, rows: DistinctRows) -> "FeatureSpace":
        categories = {}
        for name, category in sorted(folded.columns_of(FoldedCategory).items()):
            cells = CategoryCells(category, rows)
            if cells.varies:
                categories[name] = cells

        numbers = {}
        for name, number in sorted(folded.columns_of(FoldedNumber).items()):
            if not number.tally.totals.any():
                continue
            bins = NumberBins(number, rows)
            if bins.varies:
                numbers[name] = bins

        texts = []
        for _, text in sorted(folded.columns_of(FoldedText).items()):
            if len(text.vocabulary) > 0:
                texts.append(TokenisedText.of(text, rows))

        columns: dict[str, DiscreteColumn] = dict(sorted((categories | numbers).items()))
        bases = [basis for column in columns.values() for basis in column.bases()]
        return FeatureSpace(categories, numbers, columns, texts, bases, RuleFeatures(columns, rows.classes))
