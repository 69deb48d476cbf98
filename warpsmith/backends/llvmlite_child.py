"""The process that llvmlite runs in.

LLVM aborts on a failed assertion and leaks on every pipeline, so this process only loads it and
forks. The fork compiles until it dies or has done its share, and the next costs a millisecond.
"""

from __future__ import annotations

import os
import resource
import sys
from contextlib import ExitStack
from multiprocessing.connection import Connection

from llvmlite import binding as llvm

from warpsmith import limits

_COMPILES_PER_FORK = 200
_RETIRED, _CLOSED = 100, 101


def _compile(
    ir: str, triple: str, features: str, cpu: str = "", level: int = 0, pipeline: int = 0, emit: bool = True
) -> tuple[int, str]:
    with ExitStack() as stack:  # A module must go before its context.
        target = llvm.Target.from_triple(triple)
        machine = stack.enter_context(target.create_target_machine(cpu, features, level, codemodel="default"))
        complaint = "input module is broken"
        try:
            module = stack.enter_context(llvm.parse_assembly(ir, stack.enter_context(llvm.create_context())))
            module.verify()  # An unverified module can hang the backend.
            complaint = "LLVM ERROR"
            if pipeline:
                builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(pipeline))
                builder.getModulePassManager().run(module, builder)
                module.verify()
            return 0, machine.emit_assembly(module) if emit else ""
        except RuntimeError as error:
            print(f"{complaint}: {error}", file=sys.stderr, flush=True)
            return 1, ""


def _serve(connection: Connection) -> int:
    try:
        for _ in range(_COMPILES_PER_FORK):
            connection.send(_compile(**connection.recv()))
    except (EOFError, ConnectionError):
        return _CLOSED
    return _RETIRED


def main() -> None:
    connection = Connection(int(sys.argv[1]))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    if resource.getrlimit(resource.RLIMIT_AS)[1] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_AS, (limits.COMPILE_MEMORY_BYTES,) * 2)
    connection.send(llvm.llvm_version_info)
    while True:
        if (child := os.fork()) == 0:
            os._exit(_serve(connection))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status == _CLOSED:
            return
        if status != _RETIRED:
            connection.send((status, ""))


if __name__ == "__main__":
    main()
