"""The types of columns: arrays with an entry for each root, in order of id. An index into one is a position."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
