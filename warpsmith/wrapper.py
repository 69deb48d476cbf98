"""The kernel through which a function from a user's file is run."""

from __future__ import annotations

from warpsmith.backends.targets import Target
from warpsmith.ir.edit import unused_name
from warpsmith.ir.model import Block, CallAttributes, Function, Instruction, Local, Module, Parameter, Symbol
from warpsmith.ir.types import PTR, VOID, PointerType

_ABI = ("signext", "zeroext", "inreg", "sret", "align ")


def wrapper_for(function: Function, target: Target, module: Module) -> Function:
    """A kernel that calls the function and stores its result.

    Values come from buffers, so that a bug in kernel parameters is not charged to a function that has none.
    """
    parameters, instructions, arguments, attributes = [], [], [], []
    for index, parameter in enumerate(function.parameters):
        is_pointer = isinstance(parameter.type, PointerType)
        parameters.append(Parameter(parameter.type if is_pointer else PTR, f"arg{index}"))
        if not is_pointer:
            instructions.append(Instruction("load", parameter.type, (parameters[-1].value,), f"value{index}", align=1))
        arguments.append(parameters[-1].value if is_pointer else instructions[-1].result)
        byval = (f"byval({parameter.byval})",) if parameter.byval else ()
        attributes.append(byval + tuple(text for text in parameter.attributes if text.startswith(_ABI)))
    convention = tuple(
        word for word in function.prefix if word.endswith(("cc", "_device", "_gfx")) or word.startswith("cc ")
    )
    call = Instruction(
        "call",
        function.result,
        (Symbol(PTR, function.name), *arguments),
        "" if function.result == VOID else "result",
        subject=function.type if function.variadic else None,
        attributes=CallAttributes(convention, tuple(attributes)),
        line=function.line,
    )
    instructions.append(call)
    if function.result != VOID:
        parameters.append(Parameter(PTR, "out"))
        instructions.append(Instruction("store", VOID, (call.result, Local(PTR, "out")), align=1))
    name = unused_name({symbol.name for symbol in module.symbols}, "wrapper")
    return Function(
        name, VOID, tuple(parameters), (Block("entry", (*instructions, Instruction("ret"))),), (target.convention,)
    )
