"""A compiler that is a library, kept warm in a child process: llvmlite, any libLLVM, Triton's LLVM or NVVM."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from warpsmith.backends.compiler import NO_BACKEND, Capabilities, Task
from warpsmith.backends.diagnostics import finds_invalid
from warpsmith.backends.engines import ASK_AGAIN, Facts
from warpsmith.backends.process import Exit, NoAnswer, Server, unless_killed
from warpsmith.backends.targets import NVPTX, Codegen, Target
from warpsmith.errors import UserError

_START_SECONDS = 120
_ERROR = re.compile(r"(?m)^error: ")


class Warm:
    _facts: Facts

    def __init__(self, name: str, engine: str, path: str = "", options: Sequence[str] = ()) -> None:
        """`engine` is a module of `engines`, and `path` what that loads."""
        self.name = name
        self._arguments = [engine, path, *options]
        self._child: Server | None = None
        self._verifier: Warm | None = None
        self._checked_passes: set[tuple[str, str]] = set()
        self._edges = 0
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
        if self._facts.verifies:
            return self._ask(task)
        # It has no verifier, and invalid IR would look like a crash.
        if task.is_valid and task.goal != "verify" and (ended := self._ask(task)).status == 0:
            return ended
        self._verifier = self._verifier or Warm("llvmlite", "llvmlite")
        verified = self._verifier.run(task._replace(goal="verify", codegen=Codegen()))
        if task.goal == "verify" or finds_invalid(verified):
            return verified
        return ended if task.is_valid else self._ask(task)

    def take_edges(self) -> int:
        edges, self._edges = self._edges, 0
        return edges

    def _start(self) -> Server:
        self._child = Server("warpsmith.backends.engines.child", *self._arguments)
        try:
            self._facts = self._child.ask(None, _START_SECONDS)
        except NoAnswer as silence:
            cause = silence.ended.errors.strip().splitlines()[-1:] or ["it died"]
            raise UserError(f"--compiler {self.name} does not start: {cause[0]}") from None
        return self._child

    def _ask(self, task: Task) -> Exit:
        return unless_killed(lambda: self._ask_once(task))

    def _ask_once(self, task: Task) -> Exit:
        if self._child and not self._child.is_running:
            self._child.close()
            self._child = None
        child = self._child or self._start()
        try:
            status, output, edges = child.ask(task, task.seconds)
        except NoAnswer as silence:
            return silence.ended
        if status == ASK_AGAIN:
            return self._ask_once(task)
        self._edges |= edges
        printed = child.take(status)
        if status == 0 and _ERROR.search(printed.errors):  # From LLVM 23 on, only llc itself fails for one.
            printed, output = replace(printed, status=1), ""
        return replace(printed, output=output, errors=printed.output + printed.errors)

    def close(self) -> None:
        for part in (self._child, self._verifier):
            if part:
                part.close()
