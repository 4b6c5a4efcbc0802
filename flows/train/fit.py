"""The second step: from a summed tally to a fitted model. It reads no file and no database, and changes nothing."""

import pyarrow as pa

from ..kinds.kind import Fit
from .ingest import Draft


def fit(draft: Draft) -> Fit:
    pa.default_memory_pool().release_unused()  # fitting uses NumPy, which cannot reuse what reading left
    return draft.fitter(draft.tally)
