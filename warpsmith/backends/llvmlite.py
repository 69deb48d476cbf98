"""The LLVM inside llvmlite, kept warm in a child process."""

from __future__ import annotations

import re
import subprocess
import tempfile
from multiprocessing import Pipe
from typing import Any

from warpsmith import limits
from warpsmith.backends.compiler import Capabilities
from warpsmith.backends.process import Exit, kill_group, python_child
from warpsmith.backends.targets import NVPTX, Codegen
from warpsmith.errors import UserError

_PIPELINE = re.compile(r"default<O([1-3])>")


class Llvmlite:
    def __init__(self) -> None:
        self.name = "llvmlite"
        self._child: subprocess.Popen[bytes] | None = None
        answer = self._ask({"ir": "", "triple": NVPTX.triple, "features": "+help"}, limits.COMPILE_SECONDS)
        self.capabilities = Capabilities.from_help(answer.errors)
        if not self.capabilities.architectures:
            raise UserError(f"llvmlite cannot compile for NVPTX: {answer.errors.strip()[-300:]}")

    def check_passes(self, passes: str) -> None:
        if passes and not _PIPELINE.fullmatch(passes):
            raise UserError(f"--passes {passes}: llvmlite takes only default<O1> to default<O3>; use an llc")

    def verify(self, ir: str, triple: str) -> Exit:
        return self._ask({"ir": ir, "triple": triple, "features": "", "emit": False}, limits.COMPILE_SECONDS)

    def compile(self, ir: str, triple: str, codegen: Codegen, seconds: float) -> Exit:
        self.check_passes(codegen.passes)
        pipeline = _PIPELINE.fullmatch(codegen.passes)
        request = {
            "ir": ir,
            "triple": triple,
            "cpu": codegen.arch,
            "features": codegen.features,
            "level": codegen.level,
        }
        return self._ask(request | {"pipeline": int(pipeline[1]) if pipeline else 0}, seconds)

    def _start(self) -> None:
        self._errors = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115 (closed with the child)
        self._connection, theirs = Pipe()
        command, environment = python_child("warpsmith.backends.llvmlite_child")
        with theirs:
            self._child = subprocess.Popen(
                [*command, str(theirs.fileno())],
                env=environment,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=self._errors,
                stderr=self._errors,
                start_new_session=True,
            )
        try:
            numbers = self._connection.recv()
        except EOFError:
            raise UserError(f"llvmlite does not start: {self._take_errors().strip()[-300:]}") from None
        self.version, self.release = ".".join(map(str, numbers)), int(numbers[0])

    def _ask(self, request: dict[str, Any], seconds: float) -> Exit:
        if self._child is None or self._child.poll() is not None:
            self.close()
            self._start()
        try:
            self._connection.send(request)
            if self._connection.poll(seconds):
                status, ptx = self._connection.recv()
                return Exit(status, ptx, self._take_errors())
        except BaseException:  # An answer that came later would be taken for the next request's.
            self.close()
            raise
        self.close()
        return Exit(None)

    def _take_errors(self) -> str:
        self._errors.seek(0)
        text = self._errors.read()
        if text:
            self._errors.seek(0)  # The child shares this position.
            self._errors.truncate()
        return text

    def close(self) -> None:
        if self._child is not None:
            kill_group(self._child.pid)
            self._child.wait()
            self._connection.close()
            self._errors.close()
            self._child = None
