"""Type names that the whole package uses."""

from os import PathLike
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
FilePath: TypeAlias = str | PathLike[str]
Seed: TypeAlias = int | np.random.RandomState | None
Item = TypeVar("Item")
Result = TypeVar("Result")
