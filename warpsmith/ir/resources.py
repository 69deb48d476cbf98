"""The bindings that the handles of DirectX and Vulkan shaders come from."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from warpsmith import limits
from warpsmith.ir.edit import map_functions, map_instructions
from warpsmith.ir.model import Composite, Constant, Instruction, Module, Parameter, Symbol, Value, Variable
from warpsmith.ir.references import only_what_is_used
from warpsmith.ir.types import I1, I8, I32, PTR, ArrayType, HandleType

FIRST_WITH_BUFFERS = 21
_FROM_BINDING = ".resource.handlefrombinding"
_NON_UNIFORM = 5  # The operand at which LLVM 21, and no later release, has a flag before the resource's name.


class Binding(NamedTuple):
    space: int  # In Vulkan, the descriptor set.
    number: int
    kind: str = ""  # DirectX numbers its u, t, b and s registers apart.

    def __str__(self) -> str:
        return f"space{self.space}.{self.kind}{self.number}" if self.kind else f"set{self.space}.binding{self.number}"


class Slot(NamedTuple):
    """One buffer: a binding's only one, or one of an array."""

    binding: Binding
    element: int = 0

    @property
    def parameter(self) -> Parameter:
        """What stands for the slot wherever a kernel's parameters are listed."""
        return Parameter(PTR, f"{self.binding}[{self.element}]" if self.element else str(self.binding))


def makes_handle(instruction: Instruction) -> bool:
    return (
        _FROM_BINDING in instruction.callee
        and isinstance(instruction.type, HandleType)
        and len(instruction.operands) > _NON_UNIFORM
    )


def binding_of(instruction: Instruction) -> Binding | None:
    """The binding of a call that makes a handle, or None if that is not a constant."""
    assert isinstance(instruction.type, HandleType)
    space, number = instruction.operands[1:3]
    if not isinstance(space, Constant) or not isinstance(number, Constant):
        return None
    kind = _register_kind(instruction.type) if instruction.callee.startswith("llvm.dx.") else ""
    return Binding(space.bits, number.bits, kind)


def _register_kind(handle: HandleType) -> str:
    if "CBuffer" in handle.text:
        return "b"
    if "Sampler" in handle.text:
        return "s"
    return "u" if handle.writable else "t"


def slots_of(module: Module, entry: str) -> tuple[Slot, ...]:
    """What the entry and its callees bind, in the order of a shader's arguments.

    An array that is unbounded, or longer than the limit, is cut to that.
    """
    slots: set[Slot] = set()
    for instruction in filter(makes_handle, only_what_is_used(replace(module, kept=()), entry).instructions()):
        size = instruction.operands[3]
        if (binding := binding_of(instruction)) and isinstance(size, Constant):
            count = min(size.bits or limits.BINDING_ARRAY, limits.BINDING_ARRAY)
            slots.update(Slot(binding, element) for element in range(count))
    return tuple(sorted(slots))


def handle_types(module: Module) -> dict[Binding | None, HandleType]:
    """What the host must bind at each."""
    made = filter(makes_handle, module.instructions())
    return {binding_of(one): one.type for one in made if isinstance(one.type, HandleType)}


def name_variable(name: str) -> Variable:
    """The string that names a resource. The SPIR-V backend treats resources with equal names as one."""
    text = tuple(Constant(I8, byte) for byte in name.encode() + b"\0")
    type_ = ArrayType(len(text), I8)
    return Variable(name, type_, Composite(type_, text), constant=True, prefix=("private",))


def names_of(module: Module) -> list[Variable]:
    used = {instruction.operands[-1] for instruction in filter(makes_handle, module.instructions())}
    return [variable for variable in module.variables if variable.address in used]


def binding_operands(prefix: str, binding: Binding, size: int, index: Value, name: Variable) -> tuple[Value, ...]:
    """The callee and the arguments of the call that makes a handle."""
    numbers = (Constant(I32, number) for number in (binding.space, binding.number, size))
    return Symbol(PTR, prefix + _FROM_BINDING), *numbers, index, name.address


def in_dialect(module: Module, release: int) -> Module:
    """With the calls that make handles as a release spells them."""
    changed: set[str] = set()

    def respelled(instruction: Instruction) -> list[Instruction]:
        if not makes_handle(instruction) or instruction.operands[-1].type != PTR:
            return [instruction]
        flag = (Constant(I1, 0),) if release == FIRST_WITH_BUFFERS else ()
        if len(instruction.operands) == _NON_UNIFORM + len(flag) + 1:
            return [instruction]
        changed.add(instruction.callee)
        operands = (*instruction.operands[:_NON_UNIFORM], *flag, instruction.operands[-1])
        return [instruction._replace(operands=operands, attributes=instruction.attributes._replace(arguments=()))]

    module = map_functions(module, lambda function: map_instructions(function, respelled))
    return replace(module, functions=tuple(one for one in module.functions if one.name not in changed))
