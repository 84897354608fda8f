"""A table that grows as a recording is read, for as little memory as the table itself takes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class Pile:
    """Arrays like `first`, laid end to end; joining a list of them would take the memory twice."""

    def __init__(self, first: NDArray[Any]) -> None:
        self._content = bytearray(first.tobytes())
        self._type, self._row = first.dtype, first.shape[1:]

    def add(self, part: NDArray[Any]) -> None:
        self._content += part.astype(self._type, copy=False).tobytes()

    def whole(self) -> NDArray[Any]:
        """Nothing can be added after this."""
        return np.frombuffer(self._content, self._type).reshape(-1, *self._row)
