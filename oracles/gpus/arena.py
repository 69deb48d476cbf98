"""Lays out a launch's buffers in one allocation, with guard bytes around each."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from oracles.buffers import Bytes
from oracles.executor import Argument
from oracles.gpus.messages import Reply

_GUARD = 4096  # Bytes around each buffer, and a multiple of `BUFFER_ALIGNMENT`.
_GUARD_BYTE = 0xD7


class Arena:
    def __init__(self, arguments: Sequence[Argument]) -> None:
        self._arguments, self._spans, self.size = arguments, list[slice](), _GUARD
        for one in arguments:
            self._spans.append(slice(self.size, self.size + len(one.data) * one.is_buffer))
            if one.is_buffer:
                self.size += len(one.data) + -len(one.data) % _GUARD + _GUARD

    def addresses(self, base: int) -> list[int]:
        return [base + span.start for span in self._spans]

    def filled(self, base: int) -> Bytes:
        """What the allocation at `base` must hold before the launch."""
        image, addresses = np.full(self.size, _GUARD_BYTE, np.uint8), self.addresses(base)
        for span, one in zip(self._spans, self._arguments, strict=True):
            if one.is_buffer:
                image[span] = np.frombuffer(one.linked(addresses), np.uint8)
        return image

    def reply(self, image: Bytes) -> Reply:
        """From what it holds afterwards, which this overwrites."""
        pairs = zip(self._spans, self._arguments, strict=True)
        buffers = tuple(image[span].tobytes() if one.is_buffer else None for span, one in pairs)
        for span in self._spans:
            image[span] = _GUARD_BYTE
        return Reply(buffers, overrun=bool((image != _GUARD_BYTE).any()))
