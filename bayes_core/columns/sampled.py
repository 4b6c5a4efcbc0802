"""One column of a block, as the sample of rows takes it."""

from abc import ABC, abstractmethod

import numpy as np
import pyarrow as pa

from ..kernels.arrays import Hashes, Ints


class SampledColumn(ABC):
    @abstractmethod
    def hashes(self, rows: int, salt: np.uint64) -> Hashes:
        """A hash of each row's cell. They decide which rows stored samples hold, so they never change."""

    @abstractmethod
    def take(self, kept: Ints, rows: int) -> pa.Array:
        """What the sample stores of the rows `kept`: one number for each, or a list of them."""

    def list_lengths(self, rows: int) -> Ints | None:
        """If it stores lists, how long each row's would be."""
        return None
