"""The executors and validators that one process has. Each is opened when it is first needed."""

from __future__ import annotations

from contextlib import suppress
from typing import TypeVar, cast

from oracles.executor import Executor
from oracles.setup import AUTO, EMULATOR, Setup, Unavailable
from oracles.targets import pipeline_for, pipelines
from oracles.validator import Validator
from warpsmith.backends.targets import Target
from warpsmith.errors import UserError

T = TypeVar("T", bound=Executor | Validator)


def _runners(target: Target) -> list[type[Executor]]:
    return [kind for kind in pipeline_for(target).executors if not kind.is_only_witness]


class Roster:
    def __init__(self, setup: Setup) -> None:
        """Raises UserError unless the executor that `setup` names is here."""
        self._setup = setup
        self._opened: dict[type, Executor | Validator | Unavailable] = {}
        kinds = [kind for one in pipelines().values() for kind in one.executors if not kind.is_only_witness]
        names = dict.fromkeys([AUTO, *(kind.name for kind in kinds)])
        if setup.executor not in names:
            raise UserError(f"--executor takes {', '.join(names)}, not '{setup.executor}'")
        for kind in kinds:
            if kind.name == setup.executor and (lack := self.lack(kind)):
                raise UserError(f"--executor {kind.name} cannot run here: {lack}")

    def open(self, kind: type[T]) -> T:
        """Raises Unavailable."""
        if kind not in self._opened:
            try:
                self._opened[kind] = kind.open(self._setup)
            except Unavailable as missing:
                self._opened[kind] = missing
        if isinstance(opened := self._opened[kind], Unavailable):
            raise Unavailable(str(opened))
        return cast(T, opened)

    def lack(self, kind: type[Executor | Validator]) -> str:
        """What keeps it from running here, if anything."""
        try:
            self.open(kind)
        except Unavailable as missing:
            return str(missing)
        return ""

    def allowed(self, target: Target, choice: str) -> list[type[Executor]]:
        """The chosen executor and those after it, which take what it does not. All, if it is not this target's."""
        kinds = _runners(target)
        chosen = (
            at for at, kind in enumerate(kinds) if choice == kind.name or (choice == EMULATOR and kind.is_model())
        )
        return kinds[next(chosen, 0) :]

    def executors(self, target: Target, choice: str) -> list[Executor]:
        """Those of the allowed ones that are here."""
        return [self.open(kind) for kind in self.allowed(target, choice) if not self.lack(kind)]

    def witness(self, target: Target) -> Executor | None:
        """The model that is asked when an executor that is not one gives a wrong result."""
        for kind in pipeline_for(target).executors:
            if kind.is_model():
                with suppress(Unavailable):
                    return self.open(kind)
        return None

    def close(self) -> None:
        for opened in self._opened.values():
            if isinstance(opened, Executor):
                opened.close()
