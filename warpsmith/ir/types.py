"""IR types. Two types are equal when they print alike, so structs are always structural."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import StrEnum
from functools import cache


class Type:
    """A type. Used directly for those with no structure to model: `void`, `token`, `target(...)`."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Type) and self.text == other.text)

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return self.text


class IntType(Type):
    __slots__ = ("bits",)

    def __init__(self, bits: int) -> None:
        self.text = f"i{bits}"
        self.bits = bits


class FloatType(Type):
    """An IEEE 754 binary format with `fraction` stored significand bits."""

    __slots__ = ("bias", "bits", "fraction", "infinity", "quiet", "sign", "suffix")

    def __init__(self, text: str, suffix: str, bits: int, fraction: int) -> None:
        self.text = text
        self.suffix = suffix
        self.bits = bits
        self.fraction = fraction
        self.sign = 1 << (bits - 1)
        self.infinity = self.sign - (1 << fraction)
        self.quiet = 1 << (fraction - 1)
        self.bias = (1 << (bits - fraction - 2)) - 1


class PointerType(Type):
    __slots__ = ("space",)

    def __init__(self, space: int = 0) -> None:
        self.text = f"ptr addrspace({space})" if space else "ptr"
        self.space = space


class View(StrEnum):
    """How a shader sees a buffer."""

    STRUCTURED = "structured"  # An array of elements.
    RAW = "raw"  # Bytes.
    TYPED = "typed"  # An array of texels, with up to four components.
    CONSTANT = "constant"  # One struct, in rows of 16 bytes.


class HandleType(Type):
    """The handle of a DirectX or Vulkan resource. Only that of a buffer has an `element` and a `view`."""

    __slots__ = ("element", "view", "writable")

    def __init__(
        self, text: str, element: Type | None = None, writable: bool = False, view: View | None = None
    ) -> None:
        self.text = text
        self.element = element
        self.writable = writable
        self.view = view


class VectorType(Type):
    __slots__ = ("count", "element")

    def __init__(self, count: int, element: Type) -> None:
        self.text = f"<{count} x {element.text}>"
        self.count = count
        self.element = element


class ArrayType(Type):
    __slots__ = ("count", "element")

    def __init__(self, count: int, element: Type) -> None:
        self.text = f"[{count} x {element.text}]"
        self.count = count
        self.element = element


class PaddingType(ArrayType):
    """Bytes that lie between the members of a constant buffer."""

    __slots__ = ()

    def __init__(self, text: str, count: int) -> None:
        super().__init__(count, integer(8))
        self.text = text


class StructType(Type):
    __slots__ = ("fields", "packed")

    def __init__(self, fields: Sequence[Type], packed: bool = False) -> None:
        inner = "{ " + ", ".join(field.text for field in fields) + " }" if fields else "{}"
        self.text = f"<{inner}>" if packed else inner
        self.fields = tuple(fields)
        self.packed = packed


class FunctionType(Type):
    __slots__ = ("parameters", "result", "variadic")

    def __init__(self, result: Type, parameters: Sequence[Type], variadic: bool = False) -> None:
        listed = [parameter.text for parameter in parameters]
        if variadic:
            listed.append("...")
        self.text = f"{result.text} ({', '.join(listed)})"
        self.result = result
        self.parameters = tuple(parameters)
        self.variadic = variadic


@cache
def integer(bits: int) -> IntType:
    return IntType(bits)


@cache
def pointer(space: int) -> PointerType:
    return PointerType(space)


VOID = Type("void")
METADATA = Type("metadata")
TOKEN = Type("token")
UNMODELLED = Type("?")  # The result of an instruction that the parser only carries along.
I1, I8, I16, I32, I64, I128 = (integer(bits) for bits in (1, 8, 16, 32, 64, 128))
HALF = FloatType("half", "f16", 16, 10)
BFLOAT = FloatType("bfloat", "bf16", 16, 7)
FLOAT = FloatType("float", "f32", 32, 23)
DOUBLE = FloatType("double", "f64", 64, 52)
FP128 = FloatType("fp128", "f128", 128, 112)
FLOATS = {kind.text: kind for kind in (HALF, BFLOAT, FLOAT, DOUBLE, FP128)}
PTR = pointer(0)


def scalar(type_: Type) -> Type:
    """A vector's element type, or the type itself."""
    return type_.element if isinstance(type_, VectorType) else type_


def shaped(like: Type, element: Type) -> Type:
    """`element`, as a vector of the same length if `like` is a vector."""
    return VectorType(like.count, element) if isinstance(like, VectorType) else element


def width(type_: Type) -> int:
    """Bits in one element. A pointer counts as 64: only a layout knows if it has fewer."""
    element = type_.element if isinstance(type_, VectorType) else type_
    return element.bits if isinstance(element, (IntType, FloatType)) else 64


def length(type_: Type) -> int:
    return type_.count if isinstance(type_, VectorType) else 1


def space_of(type_: Type) -> int:
    element = type_.element if isinstance(type_, VectorType) else type_
    assert isinstance(element, PointerType), type_
    return element.space


def is_address(type_: Type) -> bool:
    return isinstance(type_, PointerType | HandleType)


def is_aggregate(type_: Type) -> bool:
    return isinstance(type_, (ArrayType, StructType))


def members(type_: Type, most: int | None = None) -> tuple[Type, ...]:
    """The type of each field or element, or of the first few: a file can give an array billions."""
    if isinstance(type_, StructType):
        return type_.fields[:most]
    if isinstance(type_, (ArrayType, VectorType)):
        return (type_.element,) * min(type_.count, most or type_.count)
    return ()


def member(type_: Type, index: int) -> Type:
    if isinstance(type_, (ArrayType, VectorType)):
        return type_.element
    return members(type_)[index]


def scalars_in(type_: Type) -> Iterator[Type]:
    """The scalar types that a type is made of, an array's element once."""
    if isinstance(type_, StructType):
        for field in type_.fields:
            yield from scalars_in(field)
    elif isinstance(type_, (ArrayType, VectorType)):
        yield from scalars_in(type_.element)
    else:
        yield type_


def mangled(type_: Type) -> str:
    """The type as it appears in an overloaded intrinsic's name."""
    if isinstance(type_, VectorType):
        return f"v{type_.count}{mangled(type_.element)}"
    if isinstance(type_, PointerType):
        return f"p{type_.space}"
    return type_.suffix if isinstance(type_, FloatType) else type_.text


def leaf_count(type_: Type) -> int:
    """How many scalars a value has, with an empty aggregate counted as one."""
    if isinstance(type_, (ArrayType, VectorType)):
        return max(1, type_.count * leaf_count(type_.element))
    return max(1, sum(map(leaf_count, members(type_))))
