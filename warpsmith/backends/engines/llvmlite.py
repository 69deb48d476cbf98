"""The LLVM inside llvmlite, which is built with assertions."""

from __future__ import annotations

import re
from contextlib import ExitStack
from pathlib import Path

from llvmlite import binding as llvm
from llvmlite.utils import get_library_name

from warpsmith.backends.compiler import Task
from warpsmith.backends.engines import BROKEN_INPUT, Facts, Failure, features_of


class Engine:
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
            target = llvm.Target.from_triple(task.triple)
            machine = target.create_target_machine(codegen.arch, features_of(task), codegen.level, codemodel="default")
            stack.enter_context(machine)
            complaint = BROKEN_INPUT
            try:
                module = stack.enter_context(llvm.parse_assembly(task.ir, stack.enter_context(llvm.create_context())))
                module.verify()  # An unverified module can hang the backend.
                complaint = "LLVM ERROR"
                if pipeline and task.goal != "verify":
                    _set(task.pass_options)
                    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(int(pipeline[1])))
                    builder.getModulePassManager().run(module, builder)
                    module.verify()
                if task.goal != "compile":
                    return str(module) if task.goal == "optimize" else ""
                _set(task.backend_options)
                return str(machine.emit_assembly(module))
            except RuntimeError as error:
                raise Failure(f"{complaint}: {error}") from None


def _set(options: tuple[str, ...]) -> None:
    for option in options:
        llvm.set_option("llc", option)
