"""A worker's process: it is sent a plan, and then tasks to answer."""

from __future__ import annotations

import errno
import gc
import os
import sys
import threading
import traceback
from multiprocessing.connection import Connection

from fuzz.campaign.crew import kill_tree
from fuzz.campaign.tasks import Answer, Batch, Lost, Task, Workbench
from warpsmith.errors import InvalidIR, UserError

_ALLOCATIONS_PER_COLLECTION = 50_000
_IDLE_SECONDS = 300  # On a cluster, nobody ends the workers of a campaign that was killed.


def _end_with_parent() -> None:
    os.read(0, 1)  # The parent writes nothing, so this returns when it is gone.
    kill_tree(os.getpid())


def collect_garbage_rarely() -> None:
    """Kernels make few cycles, and the collector would walk all the modules again and again."""
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)


def _answer(bench: Workbench, task: Task) -> Answer:
    try:
        return bench.perform(task)
    except Exception as error:
        if isinstance(error, UserError) and not isinstance(error, InvalidIR):
            raise
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise UserError("a worker's disk is full; free some space, and run the same command") from None
        subject = f"In the cases of {task.indices}." if isinstance(task, Batch) else task.failure.text
        return Lost(f"an error in Warpsmith: {type(error).__name__}", f"{traceback.format_exc()}\n{subject}\n")


def main() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    connection = Connection(int(sys.argv[1]))
    try:
        try:
            plan, folder = connection.recv()
            task = connection.recv()
            bench = Workbench(plan, folder)
            collect_garbage_rarely()
            while True:
                connection.send(_answer(bench, task))
                if not connection.poll(_IDLE_SECONDS):
                    break
                task = connection.recv()
        except UserError as error:
            connection.send(error)
    except (EOFError, ConnectionError):
        pass  # The parent is gone.
    kill_tree(os.getpid())


if __name__ == "__main__":
    main()
