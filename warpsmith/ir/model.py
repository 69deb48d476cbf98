"""Values, instructions, functions and modules. All immutable; names refer to definitions.

Attributes and metadata are kept as the text that LLVM prints, so that a foreign module loses
nothing on its way to a compiler.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from warpsmith.ir.types import VOID, FunctionType, PointerType, Type, pointer


@dataclass(frozen=True, slots=True)
class Local:
    type: Type
    name: str


@dataclass(frozen=True, slots=True)
class Symbol:
    """The address of a global variable or a function."""

    type: Type
    name: str


@dataclass(frozen=True, slots=True)
class Constant:
    """An integer or a float, as unsigned bits, or the null pointer."""

    type: Type
    bits: int


@dataclass(frozen=True, slots=True)
class Filler:
    """`undef`, `poison` or `zeroinitializer`."""

    type: Type
    kind: str


@dataclass(frozen=True, slots=True)
class Composite:
    """A constant vector, array or struct."""

    type: Type
    elements: tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Expression:
    """A constant expression."""

    type: Type
    instruction: Instruction


@dataclass(frozen=True, slots=True)
class Verbatim:
    """An operand that is carried along as text: inline assembly, metadata, `blockaddress`."""

    type: Type
    text: str


Value = Local | Symbol | Constant | Filler | Composite | Expression | Verbatim
Attributes = tuple[str, ...]

DIVISIONS = ("udiv", "sdiv", "urem", "srem")
INTEGER_BINARY = ("add", "sub", "mul", *DIVISIONS, "shl", "lshr", "ashr", "and", "or", "xor")
FLOAT_BINARY = ("fadd", "fsub", "fmul", "fdiv", "frem")
NUMERIC_CASTS = ("trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp")
CASTS = (*NUMERIC_CASTS, "ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "addrspacecast")
TERMINATORS = ("br", "switch", "ret", "unreachable")
TAIL_MARKERS = ("tail", "musttail", "notail")
FAST_MATH = ("nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc", "fast")
POISON_FLAGS = ("nuw", "nsw", "exact", "disjoint", "nneg", "samesign", "inbounds", "nusw")
KERNEL_CONVENTIONS = ("ptx_kernel", "amdgpu_kernel", "spir_kernel")
SHADER_STAGE, SHADER_THREADS = '"hlsl.shader"', '"hlsl.numthreads"'


class CallAttributes(NamedTuple):
    result: Attributes = ()  # Includes the calling convention.
    arguments: tuple[Attributes, ...] = ()
    function: Attributes = ()  # Includes operand bundles.

    def of_argument(self, index: int) -> Attributes:
        return self.arguments[index] if index < len(self.arguments) else ()


class Instruction(NamedTuple):
    """One instruction. Operands are in LLVM's textual order; a call's callee comes first.

    The op `verbatim` is an instruction that the model lacks, with its text in `text`.
    """

    op: str
    type: Type = VOID
    operands: tuple[Value, ...] = ()
    name: str = ""
    flags: tuple[str, ...] = ()
    predicate: str = ""  # Of a comparison.
    operation: str = ""  # Of an atomicrmw.
    text: str = ""
    subject: Type | None = None  # What an alloca holds, a GEP indexes, or a variadic call calls.
    align: int = 0
    labels: tuple[str, ...] = ()  # Successors, a switch's default first; or a phi's predecessors.
    indices: tuple[int, ...] = ()
    ordering: str = ""  # Includes the syncscope.
    attributes: CallAttributes = CallAttributes()
    metadata: tuple[str, ...] = ()
    line: int = 0  # In the file that it was read from.
    record: int = 0  # Which record of the recipe generated it, counting from 1.
    serial: int = 0  # The number by which the minimizer's passes refer to it.

    @property
    def result(self) -> Local:
        return Local(self.type, self.name)

    @property
    def callee(self) -> str:
        """The function that a direct call names, or nothing."""
        return self.operands[0].name if self.op == "call" and isinstance(self.operands[0], Symbol) else ""


@dataclass(frozen=True, slots=True)
class Block:
    label: str
    instructions: tuple[Instruction, ...]
    printed: dict[int, list[str]] = field(default_factory=dict, init=False, repr=False, compare=False)  # A cache.

    @property
    def successors(self) -> tuple[str, ...]:
        return self.instructions[-1].labels


@dataclass(frozen=True, slots=True)
class Parameter:
    type: Type
    name: str
    attributes: Attributes = ()
    byval: Type | None = None

    @property
    def value(self) -> Local:
        return Local(self.type, self.name)

    @property
    def is_buffer(self) -> bool:
        return isinstance(self.type, PointerType) and self.byval is None


@dataclass(frozen=True, slots=True)
class Function:
    """A definition, or with no blocks a declaration."""

    name: str
    result: Type
    parameters: tuple[Parameter, ...]
    blocks: tuple[Block, ...] = ()
    prefix: Attributes = ()  # Linkage, calling convention and the result's attributes.
    attributes: Attributes = ()
    variadic: bool = False
    annotations: tuple[str, ...] = ()  # Its entries in !nvvm.annotations, such as `!"kernel", i32 1`.
    line: int = field(default=0, compare=False)

    @property
    def type(self) -> FunctionType:
        return FunctionType(self.result, [parameter.type for parameter in self.parameters], self.variadic)

    @property
    def is_kernel(self) -> bool:
        """Whether a host can launch it: a kernel, or the entry point of a shader."""
        return (
            any(word in KERNEL_CONVENTIONS for word in self.prefix)
            or any('!"kernel", i32 1' in annotation for annotation in self.annotations)
            or any(text.startswith(SHADER_STAGE) for text in self.attributes)
        )

    def instructions(self) -> Iterator[Instruction]:
        return chain.from_iterable([block.instructions for block in self.blocks])


@dataclass(frozen=True, slots=True)
class Variable:
    """A global variable. With no initializer it is defined elsewhere."""

    name: str
    type: Type
    initializer: Value | None
    space: int = 0
    constant: bool = False
    align: int = 0
    prefix: Attributes = ()
    suffix: Attributes = ()
    line: int = field(default=0, compare=False)
    annotations: tuple[str, ...] = ()  # Its entries in !nvvm.annotations, such as `!"texture", i32 1`.

    @property
    def address(self) -> Symbol:
        return Symbol(pointer(self.space), self.name)


class Written(NamedTuple):
    """The file that a module came from, which the compiler under test has read."""

    text: str = ""  # It is printed in place of the module, as long as that would print as `model`.
    model: str = ""
    obstacle: str = ""  # Why the module is only an outline of the text, and cannot be run.


@dataclass(frozen=True, slots=True)
class Module:
    functions: tuple[Function, ...]
    variables: tuple[Variable, ...] = ()
    triple: str = ""
    datalayout: str = ""
    others: tuple[tuple[str, str], ...] = ()  # Metadata, aliases and comdats: name with sigil, and text.
    kept: tuple[str, ...] = ()  # Symbols that stay even if the kernel does not use them, since a failure needs them.
    unnamed: tuple[str, ...] = ()  # Symbols that are printed with numbers for names, for the same reason.
    written: Written | None = field(default=None, compare=False)
    printed: dict[object, str] = field(default_factory=dict, init=False, compare=False, repr=False)  # A cache.

    @property
    def symbols(self) -> tuple[Variable | Function, ...]:
        return (*self.variables, *self.functions)

    def function(self, name: str) -> Function:
        return next(function for function in self.functions if function.name == name)

    def instructions(self) -> Iterator[Instruction]:
        return chain.from_iterable([block.instructions for function in self.functions for block in function.blocks])


def attribute(attributes: Attributes, name: str) -> str | None:
    """The argument of an attribute: `8` for `align 8` or `dereferenceable(8)`, `v` for `"k"="v"`."""
    for text in attributes:
        if text.startswith(name) and text[len(name) : len(name) + 1] in ("", " ", "(", "="):
            rest = text[len(name) :]
            return rest[1:-1] if rest.startswith("(") else rest[1:].strip('"')
    return None
