"""The second step: from a summed tally to a fitted model."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from ...bayes_core.cells.values import keys_of
from ...bayes_core.columns.layout import Layout
from ...bayes_core.fitting import FittedClassifier, train
from ...bayes_core.kernels.arrays import strings
from ...bayes_core.settings.classifier import ClassifierSettings
from ...bayes_core.tally.folding import FoldedTally, fold_tally
from ...bayes_core.tally.tally import Tally
from ...storage.database.versions import class_labels
from .ingest import Draft

if TYPE_CHECKING:
    from ...bayes_core.coin.model import Coin


@dataclass(frozen=True)
class Fit:
    model: "FittedClassifier | Coin"
    counts: FoldedTally | None = None  # a classifier's


def fit(draft: Draft, base: Path = Path()) -> Fit:
    """`base` is the folder of the files that a coin's prior names."""
    pa.default_memory_pool().release_unused()  # fitting uses NumPy, which cannot reuse what reading left
    settings, layout, tally = draft.settings, draft.layout, draft.tally
    if not isinstance(settings, ClassifierSettings):
        from ..kinds.coin.fitting import fit_coin_draft  # SciPy is slow to import

        return Fit(fit_coin_draft(draft, settings, base))
    assert isinstance(layout, Layout) and isinstance(tally, Tally)
    counts = fold_tally(tally, layout, _earlier_spellings(draft, layout))
    return Fit(
        train(tally, counts, settings.method, settings.smoothing, settings.alpha, settings.class_shares),
        counts,
    )


def _earlier_spellings(draft: Draft, layout: Layout) -> dict[str, str]:
    database = draft.tallies.database
    if not database.exists():
        return {}
    with database.reading() as connection:
        labels = class_labels(connection, draft.name)
    return dict(zip(keys_of(strings(labels), layout.case_sensitive).to_pylist(), labels, strict=True))
