"""A case as the elements that a query can name: instructions, variables, functions and their parameters."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache

from oracles.reference.semantics import intrinsic_name
from warpsmith.backends.catalog import LLVMLITE_RELEASE
from warpsmith.backends.targets import NVPTX, spell_version
from warpsmith.bounds import has_bounds, is_oversized
from warpsmith.case import Case
from warpsmith.ir.layout import Unsized
from warpsmith.ir.model import (
    CASTS,
    FAST_MATH,
    FLOAT_BINARY,
    INTEGER_BINARY,
    POISON_FLAGS,
    TAIL_MARKERS,
    TERMINATORS,
    Composite,
    Expression,
    Function,
    Instruction,
    Local,
    Parameter,
    Symbol,
    Value,
    Variable,
)
from warpsmith.ir.references import parts_of
from warpsmith.ir.types import VOID, ArrayType, FunctionType, Type, is_address, scalars_in, space_of, width

GLOBAL, FUNCTION = "global", "function"
KERNEL_PARAMETER, FUNCTION_PARAMETER, FUNCTION_RESULT = "kernel.parameter", "function.parameter", "function.result"
OPERATIONS = (
    *(GLOBAL, FUNCTION, KERNEL_PARAMETER, FUNCTION_PARAMETER, FUNCTION_RESULT),
    *(*INTEGER_BINARY, *FLOAT_BINARY, *CASTS, *TERMINATORS, "fneg", "icmp", "fcmp", "select", "phi", "freeze", "call"),
    *("alloca", "load", "store", "getelementptr", "atomicrmw", "cmpxchg", "fence", "va_arg", "verbatim"),
    *("extractelement", "insertelement", "shufflevector", "extractvalue", "insertvalue"),
)
FLAGS = (*POISON_FLAGS, *FAST_MATH, *TAIL_MARKERS, "volatile", "weak")
ATTRIBUTES = ("noalias", "readonly", "zeroext", "signext")
WORDS = (
    *FLAGS,
    *ATTRIBUTES,
    *("eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"),
    *("oeq", "one", "ogt", "oge", "olt", "ole", "ord", "ueq", "une", "uno"),
    *("xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "fadd", "fsub", "fmax", "fmin"),
    *("fmaximum", "fminimum", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat"),
    *("atomic", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"),
    *("annotated", "invariant.load", "unaligned", "aligned", "indirect", "variadic", "array", "single", "byval"),
    *("read-only", "denormal", "numbered", "kernel", "uniform", "dynamic", "called", "bounded", "oversized", "debug"),
)
_DIVERGENT = FUNCTION_PARAMETER, "call", "atomicrmw", "cmpxchg"
_DIVERGENT_INTRINSICS = tuple(f"llvm.amdgcn.{name}" for name in ("workitem", "mbcnt", "ds.", "update.dpp", "writelane"))
_ONE_FOR_THE_WAVE = tuple(f"llvm.amdgcn.{name}" for name in ("wave.reduce", "readfirstlane", "readlane", "ballot"))
NUMBERED_WORDS = ("align", "addrspace")  # As in `align(4)`.

Source = Instruction | Variable | Function | Parameter
Key = tuple[str, str] | None  # A function's name and a local's, or no name and a symbol's. A constant has none.
_Row = tuple[str, Type, Source, str, int, str]  # The fields of an element.


def operation(instruction: Instruction) -> str:
    """The opcode, or an intrinsic's name without its types."""
    is_intrinsic = instruction.op == "call" and instruction.callee.startswith("llvm.")
    return intrinsic_name(instruction.callee) if is_intrinsic else instruction.op


@dataclass(slots=True, eq=False)
class Element:
    op: str
    type: Type  # Its result. For an alloca, a variable or a byval parameter, what that holds.
    source: Source
    function: str = ""  # The one that it is in.
    position: int = 0  # Of an instruction, among its function's.
    block: str = ""
    _parts: tuple[Value, ...] | None = None

    @property
    def key(self) -> Key:
        """By which its users refer to it."""
        if self.op == FUNCTION_RESULT:
            return self.function, ""
        return "" if self.op == FUNCTION else self.function, self.source.name

    @property
    def operands(self) -> tuple[Value, ...]:
        """A variable has every part of its initializer. A direct call does not have its callee."""
        source = self.source
        if isinstance(source, Instruction):
            return source.operands[1:] if source.op == "call" and source.callee else source.operands
        if self._parts is None:
            self._parts = (
                tuple(parts_of(source.initializer)) if isinstance(source, Variable) and source.initializer else ()
            )
        return self._parts

    def key_of(self, operand: Value) -> Key:
        if isinstance(operand, Local):
            return self.function, operand.name
        return ("", operand.name) if isinstance(operand, Symbol) else None

    def words(self) -> set[str]:
        source = self.source
        if isinstance(source, Instruction):
            return _words_of(source)
        if isinstance(source, Variable):
            return {f"addrspace({source.space})", f"align({source.align})", "read-only" if source.constant else ""}
        if isinstance(source, Parameter):
            return _words_of_parameter(source)
        is_denormal = any("denormal" in text for text in source.attributes)
        holds = {"denormal": is_denormal, "numbered": source.name[:1].isdigit(), "kernel": source.is_kernel}
        holds |= {"bounded": has_bounds(source), "oversized": is_oversized(source)}
        holds["debug"] = any(text.startswith("!dbg") for text in source.attributes)
        return {*source.prefix, *(word for word in holds if holds[word])}


def _words_of_parameter(parameter: Parameter) -> set[str]:
    """Only NVPTX has `byval`."""
    stated = [int(text.removeprefix("align ")) for text in parameter.attributes if text.startswith("align ")]
    holds = {"byval": bool(parameter.byval), "aligned": bool(stated)}
    if parameter.byval and stated:
        with suppress(Unsized):
            holds["unaligned"] = stated[0] < NVPTX.layout(LLVMLITE_RELEASE).align(parameter.byval)
    return {*parameter.attributes, *(f"align({one})" for one in stated), *(word for word in holds if holds[word])}


def _words_of(instruction: Instruction) -> set[str]:
    op, align = instruction.op, instruction.align
    words = {*instruction.flags, instruction.predicate, instruction.operation, f"align({align})" if align else ""}
    if instruction.ordering:
        words |= {"atomic", *instruction.ordering.split()}
    if instruction.metadata:
        words |= {"annotated", *(re.split(r"[!\s]", text)[1] for text in instruction.metadata)}
    if op in ("load", "store"):
        accessed = instruction.type if op == "load" else instruction.operands[0].type
        words.add("unaligned" if 0 < 8 * align < _widest_scalar(accessed) else "")
    elif op == "call":
        words.add("" if instruction.callee else "indirect")
        words.add("variadic" if isinstance(instruction.subject, FunctionType) and instruction.subject.variadic else "")
        words |= {text.partition("(")[0] for texts in instruction.attributes.arguments for text in texts}
    elif op == "getelementptr" and isinstance(instruction.subject, ArrayType):
        words.add("array")
    elif op == "phi" and len(instruction.operands) == 1:
        words.add("single")
    return words


def _is_divergent_itself(element: Element) -> bool:
    if element.op == "load":  # A flat pointer may lead to a thread's own stack.
        return space_of(element.operands[0].type) in (0, 5)
    return element.op in _DIVERGENT or element.op.startswith(_DIVERGENT_INTRINSICS)


@lru_cache(1024)
def _widest_scalar(type_: Type) -> int:
    return min(64, max(map(width, scalars_in(type_)), default=0))


class Index:
    """The elements of one case, by operation. Most are never asked for, so they are made on demand."""

    def __init__(self, case: Case, release: int) -> None:
        self.case, self.layout = case, case.target.layout(release)
        self._rows: list[_Row] = [(GLOBAL, one.type, one, "", 0, "") for one in case.module.variables]
        for function in case.module.functions:
            if function.blocks:
                self._add(function)
        self.kinds = {(row[0], row[1].text): row[1] for row in self._rows}  # Each operation, with each of its types.
        self._by_operation: dict[str, list[_Row]] = defaultdict(list)
        for row in self._rows:
            self._by_operation[row[0]].append(row)
        self._made: dict[str, list[Element]] = {}
        self._origins: dict[Key, set[Key]] = {}

    def _add(self, function: Function) -> None:
        name, add = function.name, self._rows.append
        add((FUNCTION, VOID, function, name, 0, ""))
        if function.result != VOID:
            add((FUNCTION_RESULT, function.result, function, name, 0, ""))
        op = KERNEL_PARAMETER if name == self.case.kernel else FUNCTION_PARAMETER
        for parameter in function.parameters:
            add((op, parameter.byval or parameter.type, parameter, name, 0, ""))
        position = 0
        for block in function.blocks:
            label = block.label
            for one in block.instructions:
                op, held = one.op, one.type
                if op == "call":
                    op = operation(one)
                elif op == "alloca":
                    held = one.subject or held
                add((op, held, one, name, position, label))
                position += 1

    def _with_operation(self, op: str) -> list[Element]:
        if op not in self._made:
            self._made[op] = list(itertools.starmap(Element, self._by_operation[op]))
        return self._made[op]

    @cached_property
    def elements(self) -> list[Element]:
        """In the order of the module."""
        each = {op: iter(self._with_operation(op)) for op in self._by_operation}
        return [next(each[row[0]]) for row in self._rows]

    def named(self, operations: tuple[str, ...]) -> list[Element]:
        """A `*` in an operation stands for any text."""
        found: list[Element] = []
        for op in operations:
            if op in self._by_operation:
                found += self._with_operation(op)
            elif "*" in op:
                found += [
                    one for name in self._by_operation if is_named(name, op) for one in self._with_operation(name)
                ]
        return found

    @cached_property
    def options(self) -> tuple[str, ...]:
        codegen = self.case.codegen
        given = (
            f"--ptx={spell_version(codegen.ptx)}" if codegen.ptx else "",
            "--isel=global" if codegen.global_isel else "--isel=dag",
            "--passes" if codegen.passes else "",
            f"--passes={codegen.passes}",
        )
        return f"--arch={codegen.arch}", f"-O{codegen.level}", *filter(None, given)

    @cached_property
    def definitions(self) -> dict[Key, Element]:
        return {one.key: one for one in self.elements}

    @cached_property
    def divergent(self) -> set[Key]:
        """The values that data from one thread flows into. What only a branch makes differ is not among them."""
        found: set[Key] = {one.key for one in self.elements if _is_divergent_itself(one)}
        users = defaultdict(list)
        for one in self.elements:
            for operand in one.operands if one.source.name and not one.op.startswith(_ONE_FOR_THE_WAVE) else ():
                users[one.key_of(operand)].append(one.key)
        pending = list(found)
        while pending:
            fresh = set(users[pending.pop()]) - found
            found |= fresh
            pending += fresh
        return found

    def is_uniform(self, element: Element) -> bool:
        keys = (element.key, *map(element.key_of, element.operands))
        return not any(key and key[1] and key in self.divergent for key in keys)

    @cached_property
    def loop_control(self) -> set[Key]:
        """The counters that a branch depends on, and its way from them. Without these, a loop might never end."""

        def behind(element: Element) -> set[Key]:
            return {key for operand in element.operands for key in self.origins(element, operand)}

        carried = {one.key for one in self.named(("phi",)) if one.key in behind(one)}
        deciding = {key for one in self.named(("br", "switch")) for key in behind(one)} if carried else set()
        return {key for key in deciding if (one := self.definitions.get(key)) and not carried.isdisjoint(behind(one))}

    @cached_property
    def numbering(self) -> set[Key]:
        """The ids of threads and blocks, and their sums and products. Without these, all threads share one output."""
        target, found = self.case.target, set[Key]()
        names = target.thread_id, target.launch_thread_id, target.block_id, target.block_size
        stems = tuple(name.removesuffix("x") for name in names if name)
        for function in self.case.module.functions:
            for one in function.instructions():
                used = [(function.name, operand.name) for operand in one.operands if isinstance(operand, Local)]
                if one.callee.startswith(stems) or (one.op in ("add", "mul") and used and found.issuperset(used)):
                    found.add((function.name, one.name))
        return found

    def origins(self, user: Element, operand: Value) -> set[Key]:
        """An operand and what it is computed from: for an address other addresses, and for data other data."""
        if (own := user.key_of(operand)) in self._origins:
            return self._origins[own]
        is_pointer, found = holds_address(operand.type), self._origins.setdefault(own, set()) if own else set[Key]()
        pending = [(user, operand)]
        while pending:
            user, value = pending.pop()
            if isinstance(value, Composite | Expression):
                pending += [(user, part) for part in parts_of(value) if isinstance(part, Symbol)]
            elif isinstance(value, Local | Symbol) and (key := user.key_of(value)) not in found:
                found.add(key)
                if (element := self.definitions.get(key)) and element.op not in (GLOBAL, "load"):
                    pending += [(element, one) for one in element.operands if holds_address(one.type) == is_pointer]
        return found


def _is_dynamic(index: Index, element: Element) -> bool:
    is_late = element.op == "alloca" and element.block != index.case.module.function(element.function).blocks[0].label
    return is_late or (element.op == "alloca" and any(isinstance(one, Local) for one in element.operands))


# The words that depend on more than the element. Each is worked out only for a line that has it.
IN_CONTEXT: dict[str, Callable[[Index, Element], bool]] = {
    "uniform": Index.is_uniform,
    "dynamic": _is_dynamic,
    "called": lambda index, element: element.function not in ("", index.case.kernel),
}
is_named = lru_cache(4096)(fnmatchcase)


@lru_cache(1024)
def holds_address(type_: Type) -> bool:
    return any(map(is_address, scalars_in(type_)))
