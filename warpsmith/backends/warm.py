"""A compiler that is a library, kept warm in a child process: llvmlite, any libLLVM, Triton's LLVM or NVVM."""

from __future__ import annotations

import re
import subprocess
import tempfile
from collections.abc import Sequence
from multiprocessing import Pipe
from pathlib import Path

from warpsmith.backends.compiler import NO_BACKEND, Capabilities, Task
from warpsmith.backends.diagnostics import rejects_input
from warpsmith.backends.engines import ASK_AGAIN, Facts
from warpsmith.backends.process import Exit, kill_group, python_child
from warpsmith.backends.targets import NVPTX, Codegen, Target
from warpsmith.errors import UserError


class Warm:
    _facts: Facts

    def __init__(self, name: str, engine: str, path: str = "", options: Sequence[str] = ()) -> None:
        """`engine` is a module of `engines`, and `path` what that loads."""
        self.name = name
        self._arguments = [engine, path, *options]
        self._child: subprocess.Popen[bytes] | None = None
        self._verifier: Warm | None = None
        self._checked_passes: set[tuple[str, str]] = set()
        self._start()
        self.version, self.release, self.takes_options = (
            self._facts.version,
            self._facts.release,
            self._facts.takes_options,
        )
        self._capabilities = {NVPTX: self._facts.capabilities} if self._facts.capabilities else {}
        self._check_options(options)

    def capabilities(self, target: Target) -> Capabilities:
        if target not in self._capabilities:
            is_reachable = target.name in (self._facts.targets or (target.name,))
            asking = Task("", target.triple, Codegen(""), "verify")
            self._capabilities[target] = Capabilities.from_help(
                self._ask(asking).errors if is_reachable else NO_BACKEND
            )
        return self._capabilities[target]

    def _check_options(self, options: Sequence[str]) -> None:
        """As a library, LLVM ignores an option that it does not know."""
        asking = Task("", NVPTX.triple, Codegen(), backend_options=("-help-hidden",))
        listing = self._ask(asking).errors if options and self.takes_options else ""
        for option in options:
            if not re.search(rf"^ +--?{re.escape(option.lstrip('-').partition('=')[0])}[ =\[]", listing, re.MULTILINE):
                self.close()
                raise UserError(f"--llc-arg {option}: {self.name} has no such option")

    def files(self) -> list[Path]:
        return [Path(self._facts.library)]

    def check_passes(self, codegen: Codegen) -> None:
        passes, triple = codegen.passes, codegen.target.triple
        if passes and (passes, triple) not in self._checked_passes:
            if (answer := self._ask(Task("", triple, codegen, "optimize"))).status != 0:
                raise UserError(f"--passes {passes}: {answer.errors.strip()}")
            self._checked_passes.add((passes, triple))

    def run(self, task: Task) -> Exit:
        self.check_passes(task.codegen)
        if not self._facts.verifies:  # Invalid IR would look like a crash.
            self._verifier = self._verifier or Warm("llvmlite", "llvmlite")
            if (
                rejects_input(verified := self._verifier.run(task._replace(goal="verify", codegen=Codegen())))
                or task.goal == "verify"
            ):
                return verified
        return self._ask(task)

    def _start(self) -> None:
        self._errors = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115 (closed with the child)
        self._connection, theirs = Pipe()
        command, environment = python_child("warpsmith.backends.engines.child")
        with theirs:
            self._child = subprocess.Popen(
                [*command, str(theirs.fileno()), *self._arguments],
                env=environment,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=self._errors,
                stderr=self._errors,
                start_new_session=True,
            )
        try:
            self._facts = self._connection.recv()
        except EOFError:
            cause = self._take_errors().strip().splitlines()[-1:] or ["it died"]
            self._stop()
            raise UserError(f"--compiler {self.name} does not start: {cause[0]}") from None

    def _ask(self, task: Task) -> Exit:
        if self._child is None or self._child.poll() is not None:
            self._stop()
            self._start()
        try:
            self._connection.send(task)
            if self._connection.poll(task.seconds):
                status, output = self._connection.recv()
                return self._ask(task) if status == ASK_AGAIN else Exit(status, output, self._take_errors())
        except BaseException:  # An answer that came later would be taken for the next task's.
            self._stop()
            raise
        self._stop()
        return Exit(None)

    def _take_errors(self) -> str:
        self._errors.seek(0)
        text = self._errors.read()
        if text:
            self._errors.seek(0)  # The child shares this position.
            self._errors.truncate()
        return text

    def _stop(self) -> None:
        if self._child is not None:
            kill_group(self._child.pid)
            self._child.wait()
            self._connection.close()
            self._errors.close()
            self._child = None

    def close(self) -> None:
        self._stop()
        if self._verifier:
            self._verifier.close()
