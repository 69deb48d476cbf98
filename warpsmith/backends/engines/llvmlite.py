"""The LLVM inside llvmlite, which is built with assertions."""

from __future__ import annotations

import re
from contextlib import ExitStack
from pathlib import Path

from llvmlite import binding as llvm
from llvmlite.utils import get_library_name

from warpsmith.backends.compiler import Task
from warpsmith.backends.engines import (
    BROKEN_INPUT,
    BROKEN_OUTPUT,
    BaseEngine,
    Facts,
    Failure,
    check_needs_no_backend,
    features_of,
)


class Engine(BaseEngine):
    def __init__(self, path: str, options: list[str]) -> None:
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        _set(tuple(options))
        library = str(Path(llvm.__file__).with_name(get_library_name()))
        self.facts = Facts(".".join(map(str, llvm.llvm_version_info)), llvm.llvm_version_info[0], library)

    def run(self, task: Task) -> str:
        codegen, pipeline = task.codegen, re.fullmatch(r"default<O([1-3])>", task.codegen.passes)
        if codegen.passes and not pipeline:
            raise Failure("llvmlite takes only default<O1> to default<O3>; use an llc or a libLLVM")
        with ExitStack() as stack:  # A module must go before its context.
            machine = _machine(task)
            if machine:
                stack.enter_context(machine)
            complaint = BROKEN_INPUT
            try:
                module = stack.enter_context(llvm.parse_assembly(task.ir, stack.enter_context(llvm.create_context())))
                module.verify()  # An unverified module can hang the backend.
                complaint = "LLVM ERROR"
                if pipeline and task.goal != "verify":
                    _set(task.pass_options)
                    builder = llvm.create_pass_builder(machine, _tuning(int(pipeline[1])))
                    builder.getModulePassManager().run(module, builder)
                    module.verify()
                if task.goal in ("verify", "optimize"):
                    return str(module) if task.goal == "optimize" else ""
                assert machine is not None
                _set(task.all_backend_options)
                output = machine.emit_object(module).hex() if task.makes_object else machine.emit_assembly(module)
                if task.goal == "lower":  # The backend has worked on the module itself.
                    complaint = BROKEN_OUTPUT
                    module.verify()
                    return str(module)
                return str(output)
            except RuntimeError as error:
                raise Failure(complaint, error) from None


def _machine(task: Task) -> llvm.TargetMachine | None:
    """Without the target's backend there is none, and the passes run as in an `opt` that lacks it."""
    try:
        target = llvm.Target.from_triple(task.triple)
    except RuntimeError:
        check_needs_no_backend(task)
        return None
    return target.create_target_machine(task.codegen.cpu, features_of(task), task.codegen.level, codemodel="default")


def _tuning(level: int) -> llvm.PipelineTuningOptions:
    """As in `opt` and clang, both vectorizers run from O2. llvmlite's defaults are the same at every level."""
    options = llvm.create_pipeline_tuning_options(level)
    options.loop_vectorization = options.slp_vectorization = level > 1
    return options


def _set(options: tuple[str, ...]) -> None:
    for option in options:
        llvm.set_option("llc", option)
