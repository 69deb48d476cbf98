"""Which bytes of an output no correct compilation gives."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from oracles.buffers import Buffers
from oracles.reference import Expectation

WRONG_BYTES = "wrong bytes"


def wrong_bytes(expectation: Expectation, actual: Buffers) -> list[NDArray[np.intp]]:
    """For each argument, the offsets of the bytes that no correct compilation gives."""
    found = []
    for index, (expected, buffer) in enumerate(zip(expectation.buffers, actual, strict=True)):
        wrong = np.zeros(0, bool)
        if expected and buffer:
            wrong = expected.differs_from(buffer)
            if options := [
                option.differs_from(buffer) for variant in expectation.variants if (option := variant[index])
            ]:
                wrong |= np.all(options, axis=0)
        found.append(np.flatnonzero(wrong))
    return found
