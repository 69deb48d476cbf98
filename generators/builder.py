"""What a feature builds with: the values in scope, new inputs, and slots for results."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from generators import numbers
from generators.code import Code
from generators.conversions import convert
from generators.dice import Dice
from generators.kernel import MOST_ALIGNMENT, MOST_PARAMETERS, Kernel
from generators.numbers import Rows, number
from warpsmith.backends.targets import Target
from warpsmith.ir.model import Attributes, Local, Parameter, Value
from warpsmith.ir.types import (
    I1,
    I8,
    I32,
    I64,
    FloatType,
    IntType,
    Type,
    integer,
    is_aggregate,
    members,
    scalar,
    shaped,
    width,
)
from warpsmith.shapes import Shape, along, is_flat

T = TypeVar("T")
Kind = Callable[[Type], bool]
Build = Callable[["Builder"], None]
PREDICATES = ("eq", "ne", "ult", "slt", "ugt", "sgt", "ule", "sle", "uge", "sge")
_MOST_DEPTH = 3


def is_integer(type_: Type) -> bool:
    return isinstance(scalar(type_), IntType)


def is_real(type_: Type) -> bool:
    return isinstance(scalar(type_), FloatType) and width(type_) <= 64


def is_number(type_: Type) -> bool:
    return is_integer(type_) or is_real(type_)


@dataclass(frozen=True)
class Feature:
    """Turns one record into code. Calling it builds that code, which is how one feature uses another."""

    name: str
    family: str
    weight: int  # Within its family.
    targets: tuple[Target, ...]
    build: Build

    def __call__(self, b: Builder) -> None:
        self.build(b)


@dataclass
class Region:
    """Memory that one thread owns. If the host cannot see it, what is stored there has to be read back."""

    dirty: bool = False  # Something has been stored since it was initialized.


@dataclass(frozen=True)
class Handle:
    """A pointer to `count` initialized elements."""

    address: Value
    element: Type
    count: int
    align: int
    spaces: frozenset[int]  # Where the memory may really be, even if the pointer is generic.
    regions: tuple[Region, ...] = ()  # Empty if it must not be written.
    invariant: bool = False  # Nothing ever writes this memory.
    movable: bool = False  # The compiler chooses the space, as for a by-value argument.


@dataclass
class Scope:
    values: list[tuple[int, Local]] = field(default_factory=list)  # With their tags.
    handles: list[tuple[int, Handle]] = field(default_factory=list)
    closers: list[Callable[[], None]] = field(default_factory=list)


class Builder(Code):
    """Builds the kernel, or a function that `caller` is about to call."""

    index_types: tuple[Type, ...] = (I32, I64, I32, I64, I8, integer(16))
    counter_types: tuple[Type, ...] = (I32, I32, I64, I8)

    def __init__(self, kernel: Kernel, features: Sequence[Feature], caller: Builder | None = None) -> None:
        super().__init__(kernel)
        self.features, self.caller = features, caller
        self.palette, self.layout, self.target = kernel.palette, kernel.layout, kernel.target
        self.tuning = kernel.tuning
        self.dice: Dice = caller.dice if caller else Dice(b"\0")
        self.tag: int = caller.tag if caller else 0
        self.record = caller.record if caller else 0
        self.depth: int = caller.depth + 1 if caller else 0
        self.uniform = caller is None  # Every thread of the launch gets here together.
        self.scopes = [Scope()]
        self.is_scalar = False  # New inputs are the same in every thread.
        self.novelty = 0.3  # How often an operand is not a value that is in scope already.
        self.parameters: list[Parameter] = []
        self.arguments: list[Value] = []  # What the caller passes for them.
        self.rows: dict[str, Local] = {}
        self._once: dict[Hashable, Any] = {}

    def callee(self) -> Builder:
        """A builder for a new function, which this one will call."""
        return type(self)(self.kernel, self.features, self)

    @property
    def careful(self) -> bool:
        """Whether this record was undefined when it was built freely, and must now guard its operands."""
        return self.record in self.kernel.careful

    @property
    def is_outermost(self) -> bool:
        """In the kernel itself, and outside every branch and loop. `scalar_code` counts those in `depth`."""
        return not self.depth and len(self.scopes) == 1

    def build(self, count: int) -> None:
        """Builds the next records here."""
        kernel, resume = self.kernel, (self.dice, self.tag, self.record)
        end = min(kernel.position + count, len(kernel.recipe.records))
        while kernel.position < end:
            kernel.position += 1
            if kernel.position - 1 not in kernel.recipe.skipped:
                self.record, self.dice = kernel.position, Dice(kernel.recipe.records[kernel.position - 1])
                chosen = self.features[(self.dice.byte() << 8 | self.dice.byte()) * len(self.features) >> 16]
                self.tag = self.dice.byte()
                kernel.used[self.record] = chosen.name
                chosen.build(self)
        self.dice, self.tag, self.record = resume

    @contextmanager
    def rolling(self, dice: Dice) -> Iterator[None]:
        resume, self.dice = self.dice, dice
        yield
        self.dice = resume

    def body(self, most: int = 3) -> None:
        """Builds a few of the next records, as the inside of a branch, a loop or a function."""
        count = self.dice.below(most + 1)
        if self.depth + len(self.scopes) <= _MOST_DEPTH:
            self.build(count)

    @contextmanager
    def scope(self, uniform: bool = False) -> Iterator[None]:
        """Values made inside are forgotten after it, and observed first if nothing has used them."""
        was_uniform, self.uniform = self.uniform, self.uniform and uniform
        self.scopes.append(Scope())
        yield
        self.close_scope()
        self.scopes.pop()
        self.uniform = was_uniform and (self.uniform or not uniform)

    def close_scope(self) -> None:
        scope, resume = self.scopes[-1], (self.dice, self.record)
        for closer in reversed(scope.closers):
            closer()
        for _, value in scope.values:
            if value.name in self.unused:
                self.record = self.unused[value.name][1]
                self.dice = Dice(self.kernel.recipe.records[self.record - 1][::-1])
                self.observe(value)
        self.dice, self.record = resume

    def at_scope_end(self, action: Callable[[], None]) -> None:
        dice, tag, record = Dice(self.dice.seed[::-1]), self.tag, self.record

        def closer() -> None:
            self.dice, self.tag, self.record = dice, tag, record
            action()

        self.scopes[-1].closers.append(closer)

    def offer(self, value: Value) -> None:
        """Lets later records use a value. It gets an output slot if none does."""
        if type(value) is Local:
            self.scopes[-1].values.append((self.tag, value))
            self.unused[value.name] = value, self.record

    def _nearest(self, lists: list[list[tuple[int, T]]], suits: Callable[[T], bool]) -> T | None:
        """An entry that suits. Half the time it is the newest, which makes the chains that folds look for.

        Otherwise it is the one whose tag is nearest to a drawn tag, a choice that survives deleting other records.
        """
        newest, tag = not self.dice.chance(0.5), self.dice.byte()
        if newest:
            for entries in reversed(lists):
                for _, candidate in reversed(entries):
                    if suits(candidate):
                        return candidate
            return None
        found, least = None, 256
        for entries in lists:
            for own, candidate in entries:
                if (own - tag) % 256 < least and suits(candidate):
                    found, least = candidate, (own - tag) % 256
        return found

    def find(self, kind: Kind) -> Local | None:
        return self._nearest([scope.values for scope in self.scopes], lambda value: kind(value.type))

    def find_handle(self, suits: Callable[[Handle], bool]) -> Handle | None:
        return self._nearest([scope.handles for scope in self.scopes], suits)

    def source(self, kind: Kind, make: Callable[[Dice], Type]) -> Value:
        """A value of any type of a kind, which is not a constant. `make` gives a type for a new one."""
        found = self.find(kind)
        return found if found and not self.dice.chance(0.2) else self.variable(make(self.dice))

    def integer(self) -> Value:
        return self.source(is_integer, self.palette.integer)

    def scalar_integer(self) -> Value:
        return self.source(lambda type_: isinstance(type_, IntType), lambda dice: dice.choice(self.palette.integers))

    def real(self) -> Value:
        return self.source(is_real, self.palette.real)

    def anything(self) -> Value:
        return self.source(lambda type_: True, self.palette.any)

    def variable(self, type_: Type) -> Value:
        """A value of the type that is not a constant: one in scope, a converted one, or a new input."""
        found = self.find(type_.__eq__)
        if found and not self.dice.chance(self.novelty):
            return found
        if self.dice.chance(min(0.3, 1 - self.novelty)) and (other := self.find(lambda _: True)):
            return convert(self, self.dice, other, type_) or self.fresh(type_)
        return self.fresh(type_)

    def operand(self, type_: Type) -> Value:
        return self.constant(type_) if self.dice.chance(0.25) else self.variable(type_)

    def constant(self, type_: Type, below: int = 0) -> Value:
        return numbers.constant(self.dice, type_, below)

    def alignment(self, natural: int) -> int:
        """Mostly the natural alignment, and sometimes less or more."""
        natural = min(natural, MOST_ALIGNMENT)
        if self.target.is_shader:
            return natural
        return self.dice.choice((1, 2, max(natural // 2, 1), 16, 32)) if self.dice.chance(0.15) else natural

    def fresh(self, type_: Type, below: int = 0) -> Value:
        """A new input that differs between threads, and is less than `below` if that is given."""
        if self.is_scalar:
            return self.common(type_, below)
        return self.input(type_, self.kernel.data(self.dice, type_, self.kernel.launch.threads, below))

    def common(self, type_: Type, below: int = 0) -> Value:
        """A new input that the compiler knows to be the same in every thread."""
        return self.uniform_input(type_, self.kernel.data(self.dice, type_, 1, below))

    def uniform_input(self, type_: Type, rows: Rows) -> Value:
        """With the value of one of the rows."""
        data = rows[self.dice.below(len(rows))][None] if len(rows) > 1 else rows
        if self.dice.chance(0.3) and len(self.kernel.arguments) < MOST_PARAMETERS and self.layout.size(type_) <= 64:
            return self.argument(type_, data)
        align = self.alignment(self.layout.align(type_))
        offset = self.kernel.common.reserve(self.layout.store_size(type_), align)
        self.kernel.common.contents.append((offset, data))
        return self.load(type_, self.offset(self.row("same"), offset), align)

    @contextmanager
    def scalar_code(self) -> Iterator[None]:
        """Inside, earlier values are out of sight and new inputs are common, so what is computed is uniform."""
        outer, self.scopes, was_scalar, self.is_scalar = self.scopes, [Scope()], self.is_scalar, True
        self.depth += len(outer) - 1
        yield
        self.depth -= len(outer) - 1
        (inner,), self.scopes, self.is_scalar = self.scopes, outer, was_scalar
        outer[-1].values += inner.values
        outer[-1].handles += inner.handles
        outer[-1].closers += inner.closers

    def input(self, type_: Type, data: Rows) -> Value:
        if self.caller:
            return self.imported(lambda caller: caller.input(type_, data))
        align = self.alignment(self.layout.align(type_))
        offset = self.kernel.inputs.reserve(self.layout.store_size(type_), align)
        self.kernel.inputs.contents.append((offset, data))
        return self.load(type_, self.offset(self.row("in"), offset), align)

    def imported(
        self, make: Callable[[Builder], Value], attributes: Attributes = (), byval: Type | None = None
    ) -> Local:
        """A new parameter of this function, for a value that the caller makes."""
        assert self.caller is not None
        resume = self.caller.dice, self.caller.record
        self.caller.dice, self.caller.record = self.dice, self.record
        argument = make(self.caller)
        self.caller.dice, self.caller.record = resume
        if isinstance(argument.type, IntType) and argument.type.bits < 32 and self.dice.chance(0.4):
            attributes += (self.dice.choice(("zeroext", "signext")),)
        self.arguments.append(argument)
        return self._parameter(Parameter(argument.type, self.kernel.name("a"), attributes, byval))

    def argument(self, type_: Type, data: Rows, attributes: Attributes = (), byval: Type | None = None) -> Local:
        """A new parameter of the kernel."""
        if self.caller:
            return self.imported(lambda caller: caller.argument(type_, data, attributes, byval))
        name = self.kernel.name("p")
        self.kernel.arguments[name] = data
        return self._parameter(Parameter(type_, name, attributes, byval))

    def _parameter(self, parameter: Parameter) -> Local:
        self.parameters.append(parameter)
        return parameter.value

    def row(self, name: str) -> Local:
        """This thread's part of `in` or `out`, or all of `same`. The prologue defines a part once its size is known."""
        if name not in self.rows:
            if self.caller:
                self.rows[name] = self.imported(lambda caller: caller.row(name))
            else:
                is_whole = self.kernel.launch.threads == 1 or name == "same"
                self.rows[name] = Local(self.target.buffer_pointer, name if is_whole else f"{name}.row")
        return self.rows[name]

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """What was made for this key in this function. The caller sees to it that it dominates every use."""
        if key not in self._once:
            self._once[key] = make()
        made: T = self._once[key]
        return made

    def register(self, name: str, axis: int = 0) -> Local:
        """`name` is that of the intrinsic for x."""
        return self.once(along(name, axis), lambda: self.call(along(name, axis), I32, early=True))

    def _extent(self, register: str, shape: Shape, axis: int) -> Value:
        return self.register(register, axis) if register else number(I32, shape[axis])

    def _linear(self, register: str, shape: Shape, sizes: str = "") -> Local:
        """The number that counts along x first, from the registers with the place and the size along each axis."""

        def counted() -> Local:
            *inner, outer = [axis for axis, size in enumerate(shape) if size > 1] or [0]
            index = self.register(register, outer)
            for axis in reversed(inner):
                before = self.emit("mul", I32, index, self._extent(sizes, shape, axis), early=True)
                index = self.emit("add", I32, before, self.register(register, axis), early=True)
            return index

        return self.once(f"linear {register}", counted)

    def thread_in_block(self) -> Local:
        return self._linear(self.target.thread_id, self.kernel.launch.block_shape, self.target.block_size)

    def thread(self) -> Local:
        """This thread's number in the launch."""
        launch, target = self.kernel.launch, self.target
        if launch.grid == 1:
            return self.thread_in_block()

        def counted() -> Local:
            block = self._linear(target.block_id, launch.grid_shape)
            size = (
                self._extent(target.block_size, launch.block_shape, 0)
                if is_flat(launch.block_shape)
                else number(I32, launch.block)
            )
            before = self.emit("mul", I32, block, size, early=True)
            return self.emit("add", I32, before, self.thread_in_block(), early=True)

        return self.once("thread", counted)

    def output(self, size: int, align: int) -> Value:
        return self.offset(self.row("out"), self.kernel.outputs.reserve(size, align))

    def observe(self, value: Value) -> None:
        """Stores a value in an output slot of its own."""
        type_ = value.type
        if is_aggregate(type_):
            leaves = list(self.layout.leaves(type_))
            has_padding = sum(self.layout.bits(leaf) for _, leaf in leaves) < 8 * self.layout.size(type_)
            if has_padding and not self.dice.chance(0.3):  # A store of the whole leaves its padding unknown.
                for index, inner in enumerate(members(type_)):
                    self.observe(self.emit("extractvalue", inner, value, indices=(index,)))
                return
        elif self.layout.bits(type_) % 8 and not self.dice.chance(0.2):  # The bits past an odd width are unknown.
            wider = integer(max(self.dice.choice((8, 32)), 1 << (width(type_) - 1).bit_length()))
            value = self.resize(value, shaped(type_, wider), self.dice.choice(("zext", "sext")))
        align = self.alignment(self.layout.align(value.type))
        self.store(value, self.output(self.layout.store_size(value.type), align), align)

    def condition(self) -> Value:
        """An i1 that differs between threads."""
        if self.careful:
            return self.compare("eq", self.fresh(I32, 2), 0)
        if (found := self.find(lambda type_: type_ == I1)) and self.dice.chance(0.5):
            return found
        value = self.scalar_integer()
        if self.dice.chance(0.25):
            return self.resize(value, I1)
        return self.compare(self.dice.choice(PREDICATES[2:]), value, self.operand(value.type))

    def index(self, count: int) -> Value:
        """An integer from 0 to `count` - 1, wide enough that a GEP does not read it as negative."""
        dice = self.dice
        if count == 1 or not dice.chance(0.7):
            return number(I32, dice.below(count))
        type_ = dice.choice([I32 if one == I8 and count >= 128 else one for one in self.index_types])
        if self.careful or not dice.chance(0.5):
            return self.fresh(type_, count)
        return self.bounded(self.variable(type_), count)

    def bounded(self, value: Value, count: int) -> Value:
        """The value brought below `count`, in one of the ways that programs do it."""
        if count >= 1 << width(value.type):
            return value
        way = self.dice.below(4)
        if way == 0:
            return self.binary("and", value, (1 << count.bit_length() - 1) - 1)
        if way == 1:
            return self.binary("urem", value, count)
        if way == 2:
            return self.intrinsic("llvm.umin", value, number(value.type, count - 1))
        return self.select(self.compare("ult", value, count), value, number(value.type, 0))
