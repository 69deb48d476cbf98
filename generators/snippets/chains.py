"""Snippets in which each operation takes the result of the one before: their number, and the code of each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from generators.builder import PREDICATES, Builder, is_real
from generators.dice import Dice
from generators.families import floats
from generators.numbers import noise, number
from generators.snippets import edges
from generators.snippets.edges import Role
from generators.snippets.operations import POLYNOMIAL, Kind, Operation, Use, relative_of
from warpsmith.backends.targets import AMDGPU
from warpsmith.ir.model import Local, Value
from warpsmith.ir.types import DOUBLE, FLOAT, HALF, I1, I32, Type, integer, scalar, shaped, width

_LOAD_BYTES = 16
_SLOTS, _SEEDS = 3, 8  # Inputs of one type in a kernel, and different sets of them.
_SECOND_USE_SHARE = 0.2  # Of the snippets. A fold must leave alone what the values on its way are still needed for.
_DRESSED_SHARE, _FOLDED_SHARE, _RELATIVE_SHARE = 0.3, 0.03, 0.2


class Wiring(Enum):
    """Where an operation's other operand comes from."""

    NONE = auto()
    VARIABLE = auto()
    CONSTANT = auto()
    REUSED = auto()  # An earlier operand or result of the snippet.
    TWIN = auto()  # The same steps so far, on other inputs.


class Step(NamedTuple):
    operation: Operation
    position: int = 0  # Of the running value among the operands.
    wiring: Wiring = Wiring.NONE
    constant: int | None = None  # Its class. What a step leaves open is drawn.
    flags: tuple[str, ...] | None = None


def _steps(operation: Operation, is_first: bool) -> Iterator[Step]:
    roles = operation.roles
    if len(roles) == 1:
        yield Step(operation)
        return
    wirings = [Wiring.VARIABLE, Wiring.CONSTANT] + ([] if is_first else [Wiring.REUSED, Wiring.TWIN])
    yield from (Step(operation, 0, wiring) for wiring in wirings)
    others = [at for at, role in enumerate(roles) if at and role not in (Role.CONDITION, Role.ARM)]
    for at in () if operation.commutes else others:
        yield from (Step(operation, at, wiring) for wiring in wirings[is_first:3])


def _in_detail(operation: Operation) -> Iterator[Step]:
    """With each class of constant and each flag, and with one value as both operands."""
    for step in _steps(operation, is_first=True):
        if step.wiring is Wiring.CONSTANT:
            yield from (step._replace(constant=kind) for kind in range(edges.CLASSES))
        else:
            yield from (step._replace(flags=flags) for flags in ((), *zip(operation.flags)))
    if len(operation.roles) > 1:
        yield Step(operation, 0, Wiring.REUSED)


class Chains:
    """All of one length, over some operations and the types of their first input."""

    def __init__(self, operations: Sequence[Operation], size: int, types: Sequence[Type]) -> None:
        self._operations, self._size, self._types = operations, size, types
        self._options = cache(self._steps_for)
        self._count = cache(self._chains_from)

    def _steps_for(self, kind: Kind, left: int) -> list[Step]:
        own = [one for one in self._operations if one.takes is kind]
        if self._size == 1:
            return [step for one in own for step in _in_detail(one)]
        return [step for one in own for step in _steps(one, left == self._size)]

    def _chains_from(self, kind: Kind, left: int) -> int:
        return sum(self._count(step.operation.gives, left - 1) for step in self._options(kind, left)) if left else 1

    def __len__(self) -> int:
        return sum(self._count(_kind_of(type_), self._size) for type_ in self._types)

    def at(self, index: int) -> tuple[Type, list[Step]]:
        for type_ in self._types:
            if index < (count := self._count(_kind_of(type_), self._size)):
                break
            index -= count
        kind, steps = _kind_of(type_), []
        for left in range(self._size, 1, -1):
            for step in self._options(kind, left):
                if index < (count := self._count(step.operation.gives, left - 1)):
                    break
                index -= count
            steps.append(step)
            kind = step.operation.gives
        return type_, [*steps, self._options(kind, 1)[index]]

    def build(self, b: Builder, index: int) -> None:
        type_, steps = self.at(index)
        is_there = scalar(type_) in b.kernel.floats or not is_real(type_)
        if is_there and all(b.kernel.has(step.operation.needs) for step in steps):
            _Snippet(b, type_, steps).build()


def _kind_of(type_: Type) -> Kind:
    return Kind.REAL if is_real(type_) else Kind.INTEGER


def has_uniform_inputs(b: Builder) -> bool:
    """As one kernel in four does on AMDGPU, which has other instructions for them."""
    return b.target is AMDGPU and b.kernel.recipe.header[-2] % 4 == 1


def edge_input(b: Builder, type_: Type, role: Role, slot: int) -> Value:
    """Snippets share their inputs, except in the kernels where each has its own loads for folds to work on."""
    kernel, style = b.kernel, b.kernel.recipe.header[-2]
    has_own_loads = style % 4 == 0 or has_uniform_inputs(b)
    key = type_.text, role.name, slot, b.record if has_own_loads else 0

    def load() -> Value:
        """With dice of its own, so that a snippet is the same whether or not an earlier one has loaded this."""
        with b.rolling(Dice(noise(kernel.recipe.header + repr(key).encode(), 1, _LOAD_BYTES).tobytes())):
            if is_real(type_) and not b.target.is_exact:
                return b.fresh(type_)
            data = edges.inputs(type_, role, slot, kernel.launch.threads, style // 4 % _SEEDS)
            return b.uniform_input(type_, data) if has_uniform_inputs(b) else b.input(type_, data)

    return b.once(key, load)


class _Snippet:
    def __init__(self, b: Builder, type_: Type, steps: Sequence[Step]) -> None:
        self._b, self._type, self._steps = b, type_, steps
        self._k = edges.place_in(b.dice, width(type_))
        self._dress = b.dice.between(1, 4) if len(steps) > 1 and b.dice.chance(_DRESSED_SHARE) else 0
        self._favourite = b.dice.below(edges.CLASSES)
        self._has_identities = b.dice.chance(0.35)  # Its constants are all of those that most laws are about.
        self._shared_flags = b.dice.chance(0.5 if is_real(type_) else 0.25)  # Folds want theirs on every operation.
        self._reassociates = b.target.is_exact and scalar(type_) in (FLOAT, DOUBLE) and b.dice.chance(0.4)
        self._slot = 0
        self._earlier: list[Value] = []
        self._uses: list[Use] = []  # Of the steps so far.

    def build(self) -> None:
        """A chain ends early at an operation that does not exist for its type."""
        first = self._steps[0]
        role, is_folded = first.operation.roles[first.position], self._b.dice.chance(_FOLDED_SHARE)
        value = start = self._constant(self._type, role) if is_folded else self._variable(self._type, role)
        has_second_uses = self._b.dice.chance(_SECOND_USE_SHARE)
        for step in self._steps:
            if has_second_uses and value is not start:
                self._b.observe(value)
            use = Use(self._operands(step, value, is_input=value is start), self._flags(step), self._k)
            self._uses.append(use)
            self._earlier += [one for one in use.operands if isinstance(one, Local)]
            if not (result := step.operation.make(self._b, use)):
                break
            value = result
            self._observe_relative(step.operation, use)
        if value is not start:
            self._b.observe(value)

    def _observe_relative(self, operation: Operation, use: Use) -> None:
        """A compiler looks for one that it can compute along with this operation."""
        b, other = self._b, relative_of(operation)
        if not (other and b.dice.chance(_RELATIVE_SHARE) and other.is_for(b.target)):
            return
        if value := other.make(b, use._replace(flags=())):
            b.observe(value)

    def _flags(self, step: Step) -> tuple[str, ...]:
        dice, flags = self._b.dice, step.operation.flags
        if self._b.careful:
            return ()
        if step.flags is not None:
            return step.flags
        checkable = flags[: len(floats.CHECKABLE_FLAGS)]
        if self._shared_flags:
            if step.operation.takes is Kind.REAL:
                reassociates = self._reassociates and step.operation.name in POLYNOMIAL
                return (*checkable, "reassoc") if reassociates else checkable
            return checkable[self._k % 2 :][:1]
        return dice.some(checkable, 0.5) if dice.chance(0.2) else ()

    def _constant(self, type_: Type, role: Role, kind: int | None = None) -> Value:
        """Many folds want two constants alike."""
        dice = self._b.dice
        drawn = self._favourite if dice.chance(0.4) else dice.below(edges.CLASSES)
        drawn = dice.below(edges.IDENTITIES) if self._has_identities else drawn
        return edges.constant(dice, type_, role, drawn if kind is None else kind, self._k)

    def _variable(self, type_: Type, role: Role) -> Value:
        self._slot += 1
        value = edge_input(self._b, type_, role, (self._slot - 1) % _SLOTS)
        return self._dressed(value) if self._dress and role is Role.ANY else value

    def _dressed(self, value: Value) -> Value:
        """Many folds wait for an operand of which something is known: that it has few bits, or another sign."""
        b, type_, way = self._b, value.type, self._dress
        if is_real(type_):
            if way > 2 and width(type_) > 16:
                narrow = shaped(type_, HALF if width(type_) == 32 else FLOAT)
                return b.emit("fpext", type_, edge_input(b, narrow, Role.ANY, self._slot % _SLOTS))
            return b.emit("fneg", type_, value) if way % 2 else b.intrinsic("llvm.fabs", value)
        rest = width(type_) - self._k
        if not 0 < rest < width(type_):
            return value
        if way < 3 and (self._k in (16, 32) or (self._k == 8 and not b.target.is_shader)):
            few = edge_input(b, shaped(type_, integer(self._k)), Role.ANY, self._slot % _SLOTS)
            return b.resize(few, type_, "zext" if way == 1 else "sext")
        return b.binary("and", value, (1 << self._k) - 1) if way % 2 else b.binary("ashr", value, rest)

    def _fitted(self, value: Value, role: Role) -> Value:
        """A computed value, as an operand that may not be just anything."""
        b, bits = self._b, width(value.type)
        if role is Role.DIVISOR and b.careful:  # It may be poison, or not fixed.
            return self._variable(value.type, role)
        if role is Role.DIVISOR:
            return b.select(b.compare("ult", b.binary("add", value, 1), 2), number(value.type, 3), value)
        return (
            b.binary("and", value, (1 << bits.bit_length() - 1) - 1)
            if role is Role.AMOUNT and b.dice.chance(0.7)
            else value
        )

    def _operands(self, step: Step, value: Value, is_input: bool) -> list[Value]:
        dice, operands, wiring = self._b.dice, [], step.wiring
        for at, role in enumerate(step.operation.roles):
            if at == step.position:
                operands.append(value if is_input else self._fitted(value, role))
            elif role is Role.CONDITION:
                operands.append(self._condition(value, operands))
            else:
                type_ = self._arm_type(value, step.operation.gives) if role is Role.ARM else value.type
                operands.append(self._other(type_, role, wiring, step.constant, [value, *operands]))
                wiring = dice.choice((wiring, Wiring.VARIABLE, Wiring.CONSTANT, Wiring.REUSED))
        return operands

    def _arm_type(self, condition: Value, kind: Kind) -> Type:
        """That of what was compared, if it is of the kind."""
        types = [one.type for one in self._earlier if _kind_of(one.type) is kind and scalar(one.type) != I1]
        fitting = [one for one in types if condition.type in (I1, shaped(one, I1))]
        return fitting[-1] if fitting else shaped(condition.type, FLOAT if kind is Kind.REAL else I32)

    def _other(self, type_: Type, role: Role, wiring: Wiring, kind: int | None, taken: Sequence[Value]) -> Value:
        dice = self._b.dice
        if wiring is Wiring.CONSTANT:
            return self._constant(type_, role, kind)
        if wiring is Wiring.REUSED:
            options = [one for one in self._earlier if one.type == type_ and one not in taken]
            if options := options or [one for one in taken if one.type == type_]:
                return self._fitted(dice.choice(options), role)
        if wiring is Wiring.TWIN and (twin := self._twin()) and twin.type == type_:
            return self._fitted(twin, role)
        return self._variable(type_, Role.ANY if role is Role.ARM else role)

    def _twin(self) -> Value | None:
        """It has the same other operands, or half the time new ones in place of the variables."""
        first, is_apart = self._steps[0], self._b.dice.chance(0.5)
        value: Value | None = self._variable(self._type, first.operation.roles[first.position])
        for step, use in zip(self._steps, self._uses, strict=False):
            if value is None or value.type != use.operands[step.position].type:
                return None
            operands = [
                self._variable(one.type, role)
                if is_apart and isinstance(one, Local) and role is Role.ANY and at != step.position
                else one
                for at, (one, role) in enumerate(zip(use.operands, step.operation.roles, strict=True))
            ]
            operands[step.position] = self._fitted(value, step.operation.roles[step.position])
            value = step.operation.make(self._b, use._replace(operands=operands))
        return value

    def _condition(self, value: Value, operands: Sequence[Value]) -> Value:
        """Mostly a comparison of what the snippet has already."""
        b, dice, type_ = self._b, self._b.dice, shaped(value.type, I1)
        options = [one for one in (*operands, *self._earlier) if isinstance(one, Local)]
        options = [one for one in options if shaped(one.type, I1) == type_ and scalar(one.type) != I1]
        if not options or dice.chance(0.15):
            return edge_input(b, type_, Role.ANY, _SLOTS - 1)
        left = dice.choice(options)
        rights = [
            one
            for one in (*operands, *(two for use in self._uses for two in use.operands))
            if one.type == left.type and one != left
        ]
        wiring = dice.choice((Wiring.CONSTANT, Wiring.CONSTANT, Wiring.VARIABLE))
        right = (
            dice.choice(rights) if rights and dice.chance(0.5) else self._other(left.type, Role.ANY, wiring, None, ())
        )
        if is_real(left.type):
            return b.emit("fcmp", type_, left, right, predicate=dice.choice(floats.PREDICATES[:-2]))
        return b.compare(dice.choice(PREDICATES), left, right)
