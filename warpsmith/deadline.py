"""A limit on processor time, for work that runs in this process and so cannot be killed."""

from __future__ import annotations

from time import monotonic, thread_time


class Deadline:
    """It counts only the calling thread's time, so a busy machine does not bring it nearer."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = thread_time() + seconds
        self._earliest = monotonic() + seconds

    def has_passed(self) -> bool:
        if monotonic() < self._earliest:  # This clock is much cheaper to read, and never runs slower.
            return False
        left = self._end - thread_time()
        self._earliest = monotonic() + left
        return left <= 0
