"""A few of a kernel's computations as a kernel of their own, on many lanes of boundary values.

In its place, an operation seldom gets an operand at a boundary, and later ones may mask what it gives.
"""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from fuzz.campaign.mutations import is_arithmetic, with_another_type
from fuzz.campaign.snippets import Snippet
from generators import numbers
from generators.builder import is_integer
from warpsmith.case import Case, Launch
from warpsmith.ir import edit
from warpsmith.ir.model import DIVISIONS, Block, Function, Instruction, Local, Module, Parameter, Symbol, Value
from warpsmith.ir.types import I32, PTR, VOID, Type, integer, shaped, width

_LANES, _MOST_RESULTS, _DEEPEST = 256, 8, 4
_RETYPED_SHARE = 0.3


def _slice(name: str, definitions: Mapping[str, Instruction], depth: int) -> Iterator[str]:
    """A division keeps what guards its operands."""
    if depth and (one := definitions.get(name)):
        yield name
        for operand in (operand for operand in one.operands if isinstance(operand, Local)):
            yield from _slice(operand.name, definitions, _DEEPEST if one.op in DIVISIONS else depth - 1)


def _in_memory(type_: Type) -> Type:
    """Odd widths are widened, since accesses are not what this is about."""
    return shaped(type_, integer(max(8, 1 << (width(type_) - 1).bit_length()))) if is_integer(type_) else type_


class _Kernel:
    def __init__(self, case: Case, function: Function, release: int) -> None:
        self.code, self._case = Snippet(set(edit.local_names(function))), case
        self._layout = case.target.layout(release)
        self._thread = self.code.emit("call", I32, Symbol(PTR, case.target.thread_id))
        self._buffers: dict[Parameter, bytes] = {}

    def _element(self, type_: Type, rows: numbers.Rows) -> Value:
        buffer = Parameter(self._case.target.buffer_pointer, self.code.name())
        self._buffers[buffer] = b"".join(row.tobytes().ljust(self._layout.size(type_), b"\0") for row in rows)
        return self.code.emit("getelementptr", buffer.type, buffer.value, self._thread, subject=type_)

    def load(self, type_: Type, key: bytes) -> Value:
        wide = _in_memory(type_)
        address = self._element(wide, numbers.inputs(key, wide, self._layout, _LANES))
        value = self.code.emit("load", wide, address, align=self._layout.align(wide))
        return value if wide == type_ else self.code.emit("trunc", type_, value)

    def store(self, value: Value) -> None:
        wide = _in_memory(value.type)
        value = value if wide == value.type else self.code.emit("zext", wide, value)
        address = self._element(wide, numbers.noise(b"", _LANES, self._layout.size(wide)))
        self.code.append(Instruction("store", VOID, (value, address), align=self._layout.align(wide)))

    def finished(self) -> Case:
        case, block = self._case, Block("entry", (*self.code.take(), Instruction("ret")))
        kernel = Function("k", VOID, tuple(self._buffers), (block,), (case.target.convention,))
        return Case(Module((kernel,)), "k", Launch(1, _LANES), (*self._buffers.values(),), case.codegen, case.target)


def _cut(definitions: Mapping[str, Instruction], results: Sequence[str], source: random.Random) -> Function:
    """What the results are computed from, down to a few levels, takes the rest as parameters."""
    kept = {name for result in results for name in _slice(result, definitions, source.randint(1, _DEEPEST))}
    code = tuple(one._replace(metadata=()) for name, one in definitions.items() if name in kept)
    taken = (own for one in code for own in one.operands if isinstance(own, Local) and own.name not in kept)
    parameters = tuple(Parameter(one.type, one.name) for one in dict.fromkeys(taken))
    return Function("k", VOID, parameters, (Block("", code),))


def excerpt(case: Case, release: int, source: random.Random) -> Case:
    """Some get another type, or a corpus would stay with the first that reached its aim."""
    sites = [(one, own) for one in case.module.functions for own in one.instructions() if is_arithmetic(own)]
    if not sites:
        return case
    owner, _ = source.choice(sites)
    definitions = {one.name: one for function, one in sites if function is owner}
    results = source.sample(list(definitions), min(len(definitions), source.randint(1, _MOST_RESULTS)))
    function = _cut(definitions, results, source)
    if source.random() < _RETYPED_SHARE:
        (function,) = with_another_type(Module((function,)), source).functions
    kernel = _Kernel(case, function, release)
    loaded: dict[Value, Value] = {one.value: kernel.load(one.type, source.randbytes(8)) for one in function.parameters}
    for one in function.instructions():
        kernel.code.append(one._replace(operands=tuple(loaded.get(own, own) for own in one.operands)))
        if one.name in results:
            kernel.store(one.result)
    return replace(kernel.finished(), skips_lowering=case.skips_lowering)
