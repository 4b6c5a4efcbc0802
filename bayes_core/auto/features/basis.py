"""Main effects: for each column, a few functions of its cells."""

from dataclasses import dataclass

from ...kernels.arrays import Floats


@dataclass(frozen=True)
class Basis:
    """Functions of one column whose coefficients share a prior variance. Each averages 0 over all rows."""

    column: str
    family: str  # bases of one family, such as all linear ones, are expected to have like variances
    first_variance: float  # until it is learned
    functions: Floats  # (functions, cells)

    def __len__(self) -> int:
        return len(self.functions)
