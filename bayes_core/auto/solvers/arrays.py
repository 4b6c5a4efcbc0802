"""The array types of the fit."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats32 = NDArray[np.float32]  # the bulk of the work needs no more precision, and goes twice as fast
Sparse = Any  # SciPy's csr_array, which is slow to import
