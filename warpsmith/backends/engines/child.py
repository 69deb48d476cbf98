"""The process that a library compiler runs in.

LLVM aborts on a failed assertion, leaks on every pipeline and never forgets an option, so this process
only loads it and forks. The fork compiles until it dies, has done its share, or has an option that a
task lacks. A new one costs about as much as a compile.
"""

from __future__ import annotations

import importlib
import os
import resource
import sys
from multiprocessing.connection import Connection

from warpsmith import limits
from warpsmith.backends.compiler import Task
from warpsmith.backends.engines import ASK_AGAIN, BaseEngine, Failure

_TASKS_PER_FORK = 200
_RETIRED, _CLOSED = 100, 101


def _leaves_traces(task: Task) -> bool:
    """The SPIR-V backend keeps state between modules, and DirectX's often damages the heap. Some options count."""
    target = task.codegen.target
    has_compiled = task.goal in ("lower", "compile") and (target.is_binary or target.is_shader)
    has_others = any(not option.startswith("-stop-before") for option in task.backend_options)
    return has_compiled or has_others or bool(task.pass_options) or task.symbolize or not task.codegen.arch


def _serve(connection: Connection, engine: BaseEngine) -> int:
    in_force: set[str] = set()
    try:
        for _ in range(_TASKS_PER_FORK):
            task: Task = connection.recv()
            if task.goal in ("lower", "compile") or not task.codegen.arch:
                lasting = engine.lasting_state(task)
                if not in_force <= lasting:
                    connection.send((ASK_AGAIN, "", 0))
                    break
                in_force = lasting
            if task.symbolize:
                del os.environ["LLVM_DISABLE_SYMBOLIZATION"]
            try:
                answer = 0, engine.run(task)
            except Failure as failure:
                print(failure, file=sys.stderr, flush=True)
                answer = failure.status, ""
            connection.send((*answer, engine.take_edges()))
            if _leaves_traces(task):
                break
    except (EOFError, ConnectionError):
        return _CLOSED
    return _RETIRED


def main() -> None:
    connection, (name, path, *options) = Connection(int(sys.argv[1])), sys.argv[2:]
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.environ["LLVM_DISABLE_SYMBOLIZATION"] = "1"
    try:
        engine = importlib.import_module(f"{__package__}.{name}").Engine(path, options)
    except (Failure, ImportError, OSError, AttributeError) as error:  # AttributeError: a library that is not LLVM.
        sys.exit(str(error))
    if resource.getrlimit(resource.RLIMIT_AS)[1] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_AS, (limits.COMPILE_MEMORY_BYTES,) * 2)
    connection.send(engine.facts)
    while True:
        if (child := os.fork()) == 0:
            os._exit(_serve(connection, engine))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status == _CLOSED:
            return
        if status != _RETIRED:
            connection.send((status, "", 0))


if __name__ == "__main__":
    main()
