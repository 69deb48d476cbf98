"""Branches and calls. The threads at the lowest instruction run first, so that they reconverge."""

from __future__ import annotations

import re
from collections.abc import Callable

import numpy as np

from oracles.emulation.stops import Divergence, Fault, Unsupported
from oracles.ptx import comparison_forms, externals, integer_forms, matrices, mbarriers, movement, wmma  # noqa: F401
from oracles.ptx.accesses import access_form
from oracles.ptx.actions import Action, action_for
from oracles.ptx.collectives import check_uniform, patience
from oracles.ptx.forms import Words
from oracles.ptx.syntax import TYPE_BITS, Declaration, Function, Instruction, Program, Prototype
from oracles.ptx.threads import Frame, Threads, elements
from oracles.symptom import Kind
from oracles.work_items import is_barrier
from warpsmith import limits
from warpsmith.deadline import Deadline

_CONTROL = re.compile(r"(bra|brx\.idx|call|ret)(\.uni)?|exit|trap")
_ROUNDS_BEFORE_YIELDING = 16
_CODE_BASE = 0x7E << 40
_CHECK_INTERVAL = 8  # In a long run of instructions with no branch, how often time and memory are checked.


def is_implemented(form: str) -> bool:
    return _CONTROL.fullmatch(form) is not None or action_for(form) is not None


def function_addresses(program: Program) -> dict[str, int]:
    return {name: _CODE_BASE + 256 * index for index, name in enumerate(program.functions)}


class Control:
    def __init__(self, program: Program, threads: Threads, steps: int | None) -> None:
        self._threads = threads
        self._by_address = {address: program.functions[name] for name, address in function_addresses(program).items()}
        self._budget = steps
        self._steps = np.zeros(threads.count, np.int64)
        self._total = 0
        self._most_total = limits.EMULATOR_STEPS if steps is None else limits.EMULATOR_TOTAL_STEPS
        self._deadline = Deadline(limits.EMULATOR_SECONDS)
        self._meet = any(patience(form) and not form.startswith("call") for form in set(program.forms))
        self._meet |= any(map(is_barrier, program.functions))
        self._rounds_apart = 0  # How often some threads have gone round a loop while others waited.
        self._has_yielded = False
        self.forms: set[str] = set()
        self.plain_action: Callable[[str], Action | None] = action_for  # A form with none goes through `_execute`.

    def call(self, function: Function, inputs: list[Words]) -> list[Words]:
        """Runs a function in the running threads. A value is a register's words or a parameter's bytes."""
        threads = self._threads
        if not function.defined:
            return externals.call(threads, function, inputs)
        if threads.depth > 2 * limits.CALL_DEPTH:
            raise Unsupported(f"calls nest deeper than the limit of {2 * limits.CALL_DEPTH}")
        entered, stack = threads.mask, threads.stack
        frame = threads.frame = self._new_frame(function, inputs)
        self._run(function)
        threads.select(entered & threads.alive)
        threads.stack = stack
        return [
            frame.parameters[one.name] if one.space == "param" else threads.read(one.name, one.type)
            for one in function.results
        ]

    def _new_frame(self, function: Function, inputs: list[Words]) -> Frame:
        threads = self._threads
        own = sum(one.size for one in function.results + function.variables if one.space == "param")
        frame = Frame(function, threads.stack, reserved=own + (threads.frame.held if threads.depth else 0))
        self._check_limits(frame)
        for one, value in zip(function.parameters, inputs, strict=False):
            if one.is_array and not one.size:
                raise Unsupported("a parameter of no stated size is not implemented")
            if one.space == "param" and value.ndim == 2 and value.shape[1] != one.size:
                raise Fault(f"a call passes {value.shape[1]} bytes for a parameter of {one.size}")
            (frame.parameters if one.space == "param" else frame.registers)[one.name] = _as(one, value)
        for one in function.results + function.variables:
            if one.space == "param":
                frame.parameters[one.name] = np.full((threads.count, one.size), threads.options.junk & 0xFF, np.uint8)
            elif found := threads.symbols.get(f"{function.name}.{one.name}"):
                frame.addresses[one.name] = found
        for one in function.in_frame:
            addresses = frame.floor = threads.push(min(one.size, 1 << 40), one.align)
            frame.addresses[one.name] = "local", addresses
            if one.space == "param":
                starts = threads.memory.locate(addresses[threads.lanes], threads.lanes, "local", 1, "store", addresses)
                threads.memory.spans(one.size)[starts] = frame.parameters.pop(one.name)[threads.lanes]
            self._check_limits(frame)
        return frame

    def _run(self, function: Function) -> None:
        threads, instructions, plain_action = self._threads, function.instructions, self.plain_action
        waits: dict[int, float] = {}
        if self._meet:
            waits = {at: wait for at, one in enumerate(instructions) if (wait := patience(one.form))}
        joins = set(function.labels.values()) | set(waits)
        waiting = {0: threads.mask}
        while waiting:
            start = at = min(waiting, key=lambda at: (waits.get(at, 0), at)) if waits else min(waiting)
            mask = waiting.pop(at)
            threads.select(mask)
            onward: list[tuple[int, Words]] | None = None
            try:
                while onward is None:
                    if at == len(instructions):
                        onward = self._leave([])
                        break
                    form, operands, guard = instructions[at]
                    if not guard and (run := plain_action(form)):
                        run(threads, *operands)
                    else:
                        onward = self._execute(instructions[at], at)
                    if at % _CHECK_INTERVAL == _CHECK_INTERVAL - 1:
                        self._check_limits(threads.frame)
                    at += 1
                    if onward is None and at in joins:
                        onward = [(at, mask)]
            except (Fault, Unsupported) as stop:
                stop.instruction = stop.instruction or instructions[at]
                if isinstance(stop, Divergence) and self._rounds_apart:  # A GPU need not have brought them together.
                    raise Unsupported(f"{stop}, but they may be in different rounds of a loop") from None
                raise
            self.forms.update([instruction.form for instruction in instructions[start:at]])
            self._spend(mask, at - start)
            for target, movers in onward:
                if movers is mask or np.count_nonzero(movers):
                    waiting[target] = waiting[target] | movers if target in waiting else movers
            if len(waiting) > 1 and onward and onward[0][0] < at and onward[0][0] in waiting:
                self._loop_apart(instructions[onward[0][0] : at], onward[0][0], waits)

    def _loop_apart(self, loop: list[Instruction], head: int, waits: dict[int, float]) -> None:
        """Some threads go round a loop while others wait. They may be waiting for those, so now and then they yield."""
        self._rounds_apart += 1
        if self._rounds_apart % _ROUNDS_BEFORE_YIELDING == 0 and any(map(_may_poll, loop)):
            self._has_yielded = True
            if waits.get(head, 0) < 1:  # They go behind all others, but those that wait to meet them.
                waits[head] = 1 - 1 / self._rounds_apart

    def _spend(self, mask: Words, count: int) -> None:
        self._steps += mask * count
        self._total += count + 1
        if self._budget is not None and self._total > self._budget and self._steps.max() > self._budget:
            if self._has_yielded and (self._threads.alive & ~mask).any():
                raise Unsupported(
                    "threads that may be waiting in a loop for others, which cannot go on, are not implemented"
                )
            raise Fault("never ends", Kind.ENDLESS)
        if self._total > self._most_total:
            raise Unsupported(f"it runs longer than the limit of {self._most_total} steps")
        self._check_limits(self._threads.frame)

    def _check_limits(self, frame: Frame) -> None:
        if frame.held * self._threads.count > limits.EMULATOR_HELD_BYTES:
            limit = f"the limit of {limits.EMULATOR_HELD_BYTES >> 20} MiB"
            raise Unsupported(f"the registers and parameters of its threads take more than {limit}")
        if self._deadline.has_passed():
            raise Unsupported(f"it runs longer than the limit of {self._deadline.seconds:g} seconds")

    def _execute(self, instruction: Instruction, at: int) -> list[tuple[int, Words]] | None:
        """Runs a guarded or a control instruction.

        Returns each place where threads go on, with their mask, or None if all go on to the next instruction.
        """
        threads, run = self._threads, action_for(instruction.form)
        if not run and not _CONTROL.fullmatch(instruction.form):
            raise Unsupported(f"the instruction {instruction.form} is not implemented")
        mask, is_uniform = threads.mask, not run and instruction.form.endswith(".uni")
        if instruction.guard:
            if is_uniform:
                check_uniform(threads, threads.read(instruction.guard, "pred"), f"the guard of {instruction.form}")
            threads.select(mask & (threads.read(instruction.guard, "pred") != 0))
        skipping = [(at + 1, mask & ~threads.mask)] if instruction.guard else []
        if not len(threads.lanes):
            return skipping
        if run:
            run(threads, *instruction.operands)
            threads.select(mask)
            return None
        opcode, function = instruction.form.partition(".")[0], threads.frame.function
        if opcode == "bra":
            return [(self._label(instruction.operands[0]), threads.mask), *skipping]
        if opcode == "brx":
            index = threads.read(instruction.operands[0], "u32")
            if is_uniform:
                check_uniform(threads, index, f"the target of {instruction.form}")
            targets = function.branch_targets[instruction.operands[1]]
            if (index[threads.lanes] >= len(targets)).any():
                raise Fault("branch past the end of a table")
            taken = np.unique(index[threads.lanes]).tolist()
            return [(self._label(targets[number]), threads.mask & (index == number)) for number in taken] + skipping
        if opcode == "call":
            self._make_call(instruction.operands, is_uniform)
            return [(at + 1, mask & threads.alive)]
        if opcode == "trap":
            raise Fault("trap")
        return self._leave(skipping, exits=opcode == "exit")

    def _label(self, name: str) -> int:
        if (at := self._threads.frame.function.labels.get(name)) is None:
            raise Unsupported(f"the label {name} is not in this function")
        return at

    def _leave(self, others: list[tuple[int, Words]], exits: bool = False) -> list[tuple[int, Words]]:
        if exits or not self._threads.depth:
            self._threads.alive = self._threads.alive & ~self._threads.mask
        return others

    def _make_call(self, operands: tuple[str, ...], is_uniform: bool) -> None:
        threads, frame, mask = self._threads, self._threads.frame, self._threads.mask
        outputs, (callee, *rest) = (elements(operands[0]), operands[1:]) if operands[0][0] == "(" else ([], operands)
        names = elements(rest[0]) if rest and rest[0][0] == "(" else []
        addresses = threads.read(callee, "u64")
        targets = sorted(set(addresses[threads.lanes].tolist()))
        if is_uniform and len(targets) > 1:
            check_uniform(threads, addresses, "the target of call.uni")
        for address in targets:
            function = self._by_address.get(address)
            if function is None or function.is_entry:
                raise Fault("call of an address that is no function")
            if (len(names), len(outputs)) != (len(function.parameters), len(function.results)):
                raise Fault("call with the wrong number of parameters")
            if prototype := frame.function.prototypes.get(operands[-1]):
                _check_prototype(prototype, function)
            pairs = zip(names, function.parameters, strict=False)
            inputs = [
                frame.parameters[name] if name in frame.parameters else threads.read(name, one.type)
                for name, one in pairs
            ]
            threads.select(mask & (addresses == address))
            threads.depth += 1
            results = self.call(function, inputs)
            threads.depth -= 1
            threads.frame = frame
            for name, one, value in zip(outputs, function.results, results, strict=True):
                if name not in frame.parameters:
                    threads.write(name, _as(one._replace(space="reg"), value))
                elif frame.parameters[name].shape[1] != one.size:
                    raise Fault(f"a call takes {frame.parameters[name].shape[1]} bytes for a result of {one.size}")
                else:
                    frame.parameters[name][threads.lanes] = _as(one._replace(space="param"), value)[threads.lanes]


def _may_poll(instruction: Instruction) -> bool:
    form = access_form(instruction.form)
    return form is not None and form.opcode in ("ld", "atom") and form.ordering is not None


def _check_prototype(prototype: Prototype, callee: Function) -> None:
    """The size and the alignment of a byte array decide where the calling convention puts it (PTX ISA 7.1.1)."""
    for kind, stated, declared in (
        ("result", prototype.results, callee.results),
        ("parameter", prototype.parameters, callee.parameters),
    ):
        if len(stated) != len(declared):
            raise Fault(f"a call's prototype and its callee differ in the number of {kind}s")
        for ours, theirs in zip(stated, declared, strict=True):
            if ours.is_array and theirs.is_array and ours.size != theirs.size:
                raise Fault(f"a call's prototype and its callee differ in the size of a {kind}")
            if ours.is_array and theirs.is_array and ours.align != theirs.align:
                raise Fault(f"a call's prototype and its callee differ in the alignment of a {kind}")


def _as(declaration: Declaration, value: Words) -> Words:
    """A register's words as a parameter's bytes, or the other way, as the declaration needs."""
    if (value.ndim == 2) == (declaration.space == "param"):
        return value
    if declaration.is_array or not 8 <= TYPE_BITS[declaration.type] <= 64:
        raise Unsupported("passing a register for this kind of parameter is not implemented")
    unit = np.dtype(f"<u{declaration.size}")
    return value.astype(unit)[:, None].view(np.uint8) if value.ndim == 1 else value.view(unit)[:, 0].astype(np.uint64)
