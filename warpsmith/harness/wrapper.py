"""The kernel through which a function is run, and what is added to a kernel so that its variables are seen."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from warpsmith import limits
from warpsmith.backends.targets import Target
from warpsmith.harness.code import Code, word
from warpsmith.harness.variables import MIRRORED_BYTES, Mirror, of_bytes
from warpsmith.ir.edit import local_names, unused_name
from warpsmith.ir.model import (
    Block,
    CallAttributes,
    Filler,
    Function,
    Instruction,
    Module,
    Parameter,
    Symbol,
    Value,
    Variable,
    Verbatim,
    attribute,
)
from warpsmith.ir.types import I1, I8, I32, PTR, VOID, ArrayType, PointerType, pointer
from warpsmith.shapes import SINGLE, Shape, is_flat

_ALIGNMENT = 64  # Of supplied memory: enough for the widest vector.
_ABI = ("signext", "zeroext", "inreg", "sret", "align ")
_OF_THE_MACHINE = ('"target-cpu"', '"target-features"')
_OF_THREADS = re.compile(
    r"\b(sreg\.|%)(tid|ctaid|laneid|lanemask)|\b(shfl|vote|match|redux|elect|activemask|bar|barrier0?|w?mma|(ld|st)matrix)\b"
    r"|amdgcn\.(work(item|group)\.id|mbcnt|read(first)?lane|ballot|ds\.b?permute|permlane|wave\.reduce)"
)


def uses_threads(module: Module) -> bool:
    """Whether it tells threads apart, or has them work together."""
    callees = (one.operands[0] for one in module.instructions() if one.op == "call")
    texts = {
        one.text if isinstance(one, Verbatim) else one.name for one in callees if isinstance(one, Verbatim | Symbol)
    }
    return any(_OF_THREADS.search(text) for text in texts if text.startswith(("llvm.", "asm ")))


def is_supplied(parameter: Parameter, target: Target) -> bool:
    """Whether it points to memory that only a kernel can make."""
    own = {target.shared_space, target.local_space, target.constant_space} - set(target.argument_spaces)
    return isinstance(parameter.type, PointerType) and parameter.type.space in own


@dataclass
class Wrapper:
    """A kernel that calls the function and stores its result.

    Values come from buffers, so that a bug in kernel parameters is not charged to a function that has none. Shared and
    local memory is filled from its argument's buffer, and copied back afterwards.
    """

    module: Module
    function: Function
    target: Target
    contents: Mapping[int, bytes] = field(default_factory=dict)  # Of supplied parameters, by position, where known.
    mirrors: Mapping[str, Mirror] = field(default_factory=dict)  # Each gets a buffer after the result's.
    is_parallel: bool = False  # Each thread stores its own result, and the first makes the block's copies.
    grid: Shape = SINGLE  # As far as the user has given these two.
    block: Shape = SINGLE

    def __post_init__(self) -> None:
        self._code, self._symbols = Code(), {symbol.name for symbol in self.module.symbols}
        self._parameters: list[Parameter] = []
        self._variables: list[Variable] = []
        self._of_block: list[tuple[Mirror, Value]] = []
        self._of_thread: list[tuple[Mirror, Value]] = []

    def wrapped(self) -> tuple[Module, Function]:
        """The module with the kernel in it, and that kernel."""
        code, function, buffer = self._code, self.function, self.target.buffer_pointer
        arguments = [self._argument(at, parameter) for at, parameter in enumerate(function.parameters)]
        out = self._parameter(Parameter(buffer, code.name("out"))) if function.result != VOID else None
        own = [one.name for one in function.parameters]
        for name, mirror in self.mirrors.items():
            stem = f"{name}.variable" if name in own else name
            self._of_block.append((mirror, self._parameter(mirror.parameter(code.name(stem), buffer))))
        if any(mirror.is_read for mirror, _ in self._of_block):
            with self._first_thread():
                for mirror, source in self._of_block:
                    mirror.fill(code, source)
            self._barrier()
        for mirror, source in self._of_thread:
            mirror.fill(code, source)
        result = code.add(self._call(arguments))
        if out:
            place = code.element(out, function.result, self._thread()) if self.is_parallel else out
            code.emit("store", VOID, result, place, align=1)
        if saved := [pair for pair in self._of_block + self._of_thread if pair[0].is_written]:
            self._barrier()
            with self._first_thread():
                for mirror, destination in saved:
                    mirror.save(code, destination)
        attributes = tuple(text for text in function.attributes if text.startswith(_OF_THE_MACHINE))
        name, blocks = unused_name(self._symbols, "wrapper"), code.returning()
        kernel = Function(name, VOID, tuple(self._parameters), blocks, (self.target.convention,), attributes)
        variables = (*self.module.variables, *self._variables)
        return replace(self.module, functions=(*self.module.functions, kernel), variables=variables), kernel

    def _parameter(self, parameter: Parameter) -> Value:
        self._parameters.append(parameter)
        return parameter.value

    def _argument(self, at: int, parameter: Parameter) -> Value:
        code, target, type_ = self._code, self.target, parameter.type
        name = code.name(f"arg{at}")
        if not isinstance(type_, PointerType):
            source = self._parameter(Parameter(target.buffer_pointer, name))
            return code.emit("load", type_, source, name=f"value{at}", align=1)
        if not is_supplied(parameter, target):
            return self._parameter(Parameter(type_, name))
        data = self.contents.get(at, bytes(MIRRORED_BYTES))
        array, align = ArrayType(len(data), I8), max(_ALIGNMENT, int(attribute(parameter.attributes, "align") or 0))
        address: Value
        if type_.space == target.local_space:
            slot = code.emit("alloca", pointer(target.alloca_space), name="local", subject=array, align=align)
            address = code.emit("addrspacecast", type_, slot, name="local")
        else:
            is_constant = type_.space == target.constant_space
            value = of_bytes(data) if is_constant else Filler(array, "undef")
            symbol = unused_name(self._symbols, "table" if is_constant else "shared")
            self._variables.append(Variable(symbol, array, value, type_.space, is_constant, align, ("internal",)))
            address = self._variables[-1].address
        mirror = Mirror(address, len(data), align, True, parameter.is_buffer)
        source = self._parameter(mirror.parameter(name, target.buffer_pointer))
        if type_.space != target.constant_space:
            (self._of_thread if type_.space == target.local_space else self._of_block).append((mirror, source))
        return address

    def _call(self, arguments: list[Value]) -> Instruction:
        function = self.function
        attributes = (
            (
                *([f"byval({one.byval})"] if one.byval else []),
                *(text for text in one.attributes if text.startswith(_ABI)),
            )
            for one in function.parameters
        )
        convention = tuple(
            text for text in function.prefix if text.endswith(("cc", "_device", "_gfx")) or text.startswith("cc ")
        )
        return Instruction(
            "call",
            function.result,
            (Symbol(PTR, function.name), *arguments),
            "" if function.result == VOID else self._code.name("result"),
            subject=function.type if function.variadic else None,
            attributes=CallAttributes(convention, tuple(attributes)),
            line=function.line,
        )

    def _thread(self) -> Value:
        code, target, threads = self._code, self.target, math.prod(self.block)
        thread = self._linear(target.thread_id, self.block)
        if not target.block_size and self.grid == SINGLE:
            return thread
        block = self._linear(target.block_id, self.grid)
        if target.block_size and is_flat(self.block):
            size: Value = code.call(target.block_size, I32)
        else:
            size = word(threads if threads > 1 else limits.BLOCK_THREADS)
        return code.emit("add", I32, code.emit("mul", I32, block, size), thread, name="thread")

    def _linear(self, along_x: str, shape: Shape) -> Value:
        code = self._code
        number: Value = code.call(along_x, I32)
        for axis, size, stride in zip("yz", shape[1:], (shape[0], shape[0] * shape[1]), strict=True):
            if size > 1:
                number = code.emit(
                    "add", I32, number, code.emit("mul", I32, code.call(along_x[:-1] + axis, I32), word(stride))
                )
        return number

    @contextmanager
    def _first_thread(self) -> Iterator[None]:
        if not self.is_parallel:
            yield
            return
        thread = self._linear(self.target.thread_id, self.block)
        with self._code.only_if(self._code.emit("icmp", I1, thread, word(0), name="first", predicate="eq")):
            yield

    def _barrier(self) -> None:
        code, scope = self._code, self.target.barrier_scope
        if not self.is_parallel:
            return
        if scope:
            code.emit("fence", VOID, ordering=f'syncscope("{scope}") release')
        code.call(self.target.barrier, VOID)
        if scope:
            code.emit("fence", VOID, ordering=f'syncscope("{scope}") acquire')


def wrapper_for(function: Function, target: Target, module: Module) -> Function:
    """For a function that needs nothing but its arguments."""
    return Wrapper(module, function, target).wrapped()[1]


def with_mirrors(kernel: Function, target: Target, mirrors: Mapping[str, Mirror]) -> Function:
    """The kernel with one more buffer for each variable, which it copies there before it returns."""
    taken = set(local_names(kernel))
    buffers = [mirror.parameter(unused_name(taken, name), target.buffer_pointer) for name, mirror in mirrors.items()]
    label = unused_name(taken, "observe")
    code, leave = Code(taken, label), Instruction("br", labels=(label,))
    for mirror, buffer in zip(mirrors.values(), buffers, strict=True):
        mirror.save(code, buffer.value)
    blocks = (
        Block(block.label, (*block.instructions[:-1], leave)) if block.instructions[-1].op == "ret" else block
        for block in kernel.blocks
    )
    return replace(kernel, parameters=(*kernel.parameters, *buffers), blocks=(*blocks, *code.returning()))
