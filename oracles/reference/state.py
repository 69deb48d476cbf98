"""The state of one launch, as the semantics of an instruction see it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from oracles.geometry import Geometry
from oracles.reference.access_log import Access
from oracles.reference.lanes import Array, Datum, Lanes, either, ones, storage
from oracles.reference.memory import SPACE_BITS, Memory
from oracles.reference.order import Order
from oracles.reference.stops import AlwaysUndefined, Indeterminate, OverLimit, Undefined
from warpsmith import limits
from warpsmith.case import Case
from warpsmith.deadline import Deadline
from warpsmith.ir.layout import Layout
from warpsmith.ir.model import Function, Instruction
from warpsmith.ir.types import ArrayType, StructType, Type, VectorType, width

_MOST_REPEATED = 256  # Past this many lanes a constant is a view of one number, which keeps its cache small.


class Contention(NamedTuple):
    """What an earlier run learned about each cell that atomics reach."""

    shared: Array  # Several threads get there in no fixed order, so the value that one reads is unknown.
    unordered: Array  # And their operations do not commute, so the final value is unknown too.


@dataclass
class Frame:
    function: Function
    values: dict[str, Datum]
    # The object numbers of each allocation, one for each lane that made it.
    allocas: list[Array] = field(default_factory=list)
    variadic: Lanes | None = None


class State:
    frame: Frame

    def __init__(
        self,
        case: Case,
        layout: Layout,
        lenient: bool = False,
        most_steps: int = limits.REFERENCE_STEPS,
        deadline: Deadline | None = None,
    ) -> None:
        self.case = case
        self.target = case.target
        self.layout = layout
        self.memory = Memory(layout, case.target.one_memory)
        self.count = case.launch.threads
        self.lanes = np.arange(self.count)
        self.geometry = Geometry(case.launch)
        self.blocks, self.threads = self.geometry.blocks, self.geometry.threads
        self.mask: Array = np.ones(self.count, bool)  # The lanes that are running this instruction.
        self.running: Array = self.lanes  # The same, as indices.
        self.alive: Array = self.mask  # The lanes that have not returned from the kernel.
        self.epochs: Array = np.zeros(self.count, np.int64)
        self.stack: Array = np.zeros(self.count, np.int64)
        self.stack_peak = 0
        self.call_depth = 0
        self.steps = 0
        self.most_steps = most_steps
        self.work = 0  # Steps, with a weight for those that a compiler expands into loops.
        self.visits = 0
        self.deadline = deadline or Deadline(limits.REFERENCE_SECONDS)
        self.on_access: Callable[[Access], None] | None = None
        self.contention: Contention | None = None
        self.arguments: list[Datum] = []  # The values of the kernel's parameters.
        self.buffers: list[int] = []  # The object number of each argument's buffer, or 0.
        self.passed: list[Array] = []  # The cells that each argument starts with.
        self.segments: dict[str, Array] = {}  # Each lane's objects that the runtime provides, once they are asked for.
        self.order = Order()
        self.loose = ""  # An intrinsic whose result was one of several that are right.
        self.has_feared_poison = False  # A value that is not fixed was taken to be outside its `range`.
        # By cell, of contended float sums: their terms' unit, magnitude, count and error.
        self.sums: dict[int, tuple[float, float, int, float]] = {}
        # Those taken: function, source, target. An entry block's source is "".
        self.edges: set[tuple[str, str, str]] = set()
        self.fusable: dict[tuple[str, Type], tuple[Array, ...]] = {}  # By opcode and type: see `fusion`.
        self.printed: list[tuple[int, Array]] = []  # What printf was given: the thread, and the cells.
        self.plan: tuple[int, ...] | None = None  # Which way to go at each choice; None to go every way at once.
        self.choices: list[int] = []  # How many ways there were.
        self.fragments: list[tuple[Any, Array, Array]] = []  # Of `wmma`: a matrix, its warps and its registers' names.
        self.mbarriers: dict[int, Any] = {}  # By their first cells.
        self.is_distributed = False  # Some thread has an address in another block's shared memory.
        self.strayed: Array = np.zeros(self.count, bool)  # Lanes that have used one since their cluster's last barrier.
        self.watcher: Watcher | None = None
        self.lenient = lenient
        self.broken_flags: set[tuple[str, str]] = set()

    @cached_property
    def contracted(self) -> set[tuple[str, str]]:
        """The results that have `contract`, each with its function."""
        every = ((function.name, one) for function in self.case.module.functions for one in function.instructions())
        return {(name, one.name) for name, one in every if one.name and {"contract", "fast"}.intersection(one.flags)}

    @cached_property
    def clusters(self) -> Array:
        """The number of each lane's cluster."""
        return self.geometry.clusters()

    @cached_property
    def started_later(self) -> set[tuple[str, str]]:
        """The functions and names of the allocas that have a lifetime marker."""
        return {
            (function.name, getattr(instruction.operands[-1], "name", ""))
            for function in self.case.module.functions
            for instruction in function.instructions()
            if instruction.op == "call" and instruction.callee.startswith("llvm.lifetime.start")
        }

    @cached_property
    def metadata(self) -> dict[str, str]:
        """The text of each metadata node, by its name."""
        return dict(self.case.module.others)

    def run_only(self, mask: Array) -> None:
        if mask is not self.mask:
            self.mask, self.running = mask, mask.nonzero()[0]

    def spend(self, steps: int) -> None:
        self.steps += steps
        self.work += steps
        if self.steps > self.most_steps:
            raise OverLimit(f"it runs longer than the limit of {self.most_steps} steps")
        self.check_time()

    def check_time(self) -> None:
        if self.deadline.has_passed():
            raise OverLimit(f"it runs longer than the limit of {self.deadline.seconds:g} seconds")

    def require(self, violated: Array, reason: str, kind: type[Undefined] = Undefined) -> None:
        """Immediate undefined behaviour in the running lanes where `violated` holds."""
        if (lanes := self.among_running(violated)) is not None:
            raise kind(f"thread {lanes.argmax()} {reason}", lanes)

    def among_running(self, where: Array | None) -> Array | None:
        if where is None:
            return None
        lanes: Array = (where.any(axis=0) if where.ndim > 1 else where) & self.mask
        return lanes if np.count_nonzero(lanes) else None

    def certain(self, value: Lanes, use: str) -> Array:
        """The bits of a value that decides what happens next, so that it must be known."""
        if value.is_plain:
            return value.bits
        if value.poison is not None:
            self.require(value.poison, f"uses poison as {use}", AlwaysUndefined)
        if (lanes := self.among_running(self.memory.numeric(value).vague)) is not None:
            raise Indeterminate(f"thread {lanes.argmax()} uses a value that is not fixed as {use}", lanes)
        return value.bits

    def unless_flags_fail(self, instruction: Instruction, result: Lanes, failed: Array | None) -> Lanes:
        """The result, poison where the instruction's flags do not hold.

        A lenient run goes on without flags that fail in most lanes, and notes them for the generator to drop.
        It cannot note those of a nameless copy, such as one that works out the end of an interval.
        """
        if (lanes := self.among_running(failed)) is None:
            return result
        if self.lenient and instruction.name and 2 * np.count_nonzero(lanes) > len(self.running):
            self.broken_flags.add((self.frame.function.name, instruction.name))
            return result
        return result.poisoned(failed)

    def full(self, type_: Type, bits: int) -> Lanes:
        if isinstance(type_, VectorType):
            return Lanes(np.full((type_.count, self.count), bits, storage(width(type_))))
        return Lanes(_repeated(bits, self.count, width(type_) > 64))

    def filler(self, type_: Type, kind: str) -> Datum:
        if isinstance(type_, ArrayType):
            return (self.filler(type_.element, kind),) * type_.count if type_.count else ()
        if isinstance(type_, StructType):
            return tuple(self.filler(field, kind) for field in type_.fields)
        zero = self.full(type_, 0)
        if kind == "undef":
            return zero.blurred(np.array(True), ones(width(type_)))
        return zero.poisoned(np.array(kind == "poison"))

    def address(self, numbers: Array | int, space: int) -> Lanes:
        """A pointer to the start of each lane's object."""
        origin = np.zeros(self.count, np.int64) + (numbers << SPACE_BITS | space)
        return Lanes(_repeated(0, self.count, False), origin=origin)


@lru_cache(4096)
def _repeated(bits: int, count: int, is_wide: bool) -> Array:
    kind = object if is_wide else np.uint64
    if count > _MOST_REPEATED:
        return np.broadcast_to(np.array(bits, kind), count)
    array = np.full(count, bits, kind)
    array.flags.writeable = False
    return array


def doubt(*values: Lanes) -> Array | None:
    """Where any of the values has an unknown bit."""
    return either(*[value.vague for value in values])


Watcher = Callable[[State, Instruction, Datum], None]
Semantics = Callable[..., Any]  # Takes the state, the instruction and its operands' values.
