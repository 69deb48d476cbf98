"""A worker's process: it is sent tasks to answer, each with a plan if that is not the last one's."""

from __future__ import annotations

import ctypes
import errno
import sys
import tempfile
import traceback
from contextlib import ExitStack, closing, suppress
from multiprocessing.connection import Connection
from pathlib import Path

from fuzz.campaign.tasks import Answer, Batch, Lost, Task
from fuzz.campaign.workbench import Workbench, collect_garbage_rarely
from warpsmith.errors import InvalidIR, UserError

_IDLE_SECONDS = 300  # On a cluster, nobody ends the workers of a campaign that was killed.
_LIBC = ctypes.CDLL(None)


def _answer(bench: Workbench, task: Task) -> Answer:
    try:
        return bench.perform(task)
    except Exception as error:
        if isinstance(error, UserError) and not isinstance(error, InvalidIR):
            raise
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise UserError("a worker's disk is full; free some space, and run the same command") from None
        subject = f"In the cases of {task.indices}." if isinstance(task, Batch) else task.failure.text
        details = f"{traceback.format_exc()}\n{subject}\n"
        return Lost(f"an error in Warpsmith: {type(error).__name__}", details, is_our_fault=True)


def main() -> None:
    connection, folder = Connection(int(sys.argv[1])), Path(sys.argv[2])
    tempfile.tempdir = str(folder)  # The parent removes it, with whatever a killed worker has left.
    with suppress(EOFError, ConnectionError), ExitStack() as stack:
        try:
            while connection.poll(_IDLE_SECONDS):
                plan, task = connection.recv()
                if plan:
                    stack.close()
                    bench = stack.enter_context(closing(Workbench(plan, folder)))
                    collect_garbage_rarely()
                connection.send(_answer(bench, task))
                _LIBC.malloc_trim(0)  # Or else it would keep what its largest kernel needed, some 25 MB.
        except UserError as error:
            connection.send(error)


if __name__ == "__main__":
    main()
