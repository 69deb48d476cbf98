"""The types of a shader's handles: what each says of its buffer, and what clang makes of HLSL's buffers."""

from __future__ import annotations

from warpsmith.ir.layout import Layout
from warpsmith.ir.types import (
    FLOAT,
    I8,
    I32,
    ArrayType,
    HandleType,
    PaddingType,
    StructType,
    Type,
    VectorType,
    View,
    length,
    scalar,
)

# SPIR-V's numbers: two storage classes, the dimension of an image that is a buffer, and the ways to use an image.
_UNIFORM, _STORAGE_BUFFER, _TEXEL_BUFFER, _SAMPLED, _STORAGE = 2, 12, 5, 1, 2
# Its image formats of 32-bit components, by their type, whether they are signed, and their count.
_FORMATS: dict[tuple[Type, bool, int], int] = {
    (component, is_signed, count): number
    for component, is_signed, numbers in (
        (FLOAT, False, (3, 6, 1)),
        (I32, True, (24, 25, 21)),
        (I32, False, (33, 35, 30)),
    )
    for count, number in zip((1, 2, 4), numbers, strict=True)
}
# With no format, the host chooses. Ours gives four components.
_COUNTS = {number: count for (_, _, count), number in _FORMATS.items()} | {0: 4}
_IMAGES = ("spirv.Image", "spirv.SignedImage")


def target_type(name: str, *parameters: Type | int) -> Type:
    text = "".join([f'target("{name}"', *(f", {one}" for one in parameters), ")"])
    match name, parameters:
        case "dx.RawBuffer", (Type() as element, int(writable), _):
            return HandleType(text, element, bool(writable), View.RAW if element == I8 else View.STRUCTURED)
        case "spirv.VulkanBuffer", (ArrayType(count=0, element=element), kind, int(writable)) if (
            kind == _STORAGE_BUFFER
        ):
            return HandleType(text, element, bool(writable), View.RAW if element == I8 else View.STRUCTURED)
        case "dx.TypedBuffer", (Type() as element, int(writable), *_):
            return HandleType(text, element, bool(writable), View.TYPED)
        case "spirv.Image" | "spirv.SignedImage", (Type() as part, dimension, _, _, _, use, int(format_)) if (
            dimension == _TEXEL_BUFFER and part in (FLOAT, I32) and format_ in _COUNTS
        ):
            texel = VectorType(_COUNTS[format_], part) if _COUNTS[format_] > 1 else part
            return HandleType(text, texel, use == _STORAGE, View.TYPED)
        case "dx.CBuffer", (StructType() as contents,):
            return HandleType(text, contents, view=View.CONSTANT)
        case "spirv.VulkanBuffer", (StructType() as contents, kind, _) if kind == _UNIFORM:
            return HandleType(text, contents, view=View.CONSTANT)
        case "dx.Padding" | "spirv.Padding", (int(count),):
            return PaddingType(text, count)
        case "dx.Texture" | "dx.MSTexture", (_, int(writable), *_):
            return HandleType(text, None, bool(writable))
    return HandleType(text) if name in ("dx.CBuffer", "dx.Sampler", "spirv.VulkanBuffer", *_IMAGES) else Type(text)


def buffer_type(
    prefix: str, element: Type, writable: bool, view: View = View.STRUCTURED, is_signed: bool = False
) -> HandleType:
    """For the target whose intrinsics have this prefix. Only a typed buffer of integers tells their sign."""
    element = I8 if view is View.RAW else element
    match prefix, view:
        case "llvm.dx", View.TYPED:
            type_ = target_type("dx.TypedBuffer", element, int(writable), 0, int(is_signed))
        case "llvm.dx", View.CONSTANT:
            type_ = target_type("dx.CBuffer", element)
        case "llvm.dx", _:
            type_ = target_type("dx.RawBuffer", element, int(writable), 0)
        case _, View.TYPED:
            format_ = _FORMATS.get((scalar(element), is_signed, length(element)), 0) if writable else 0
            use = _STORAGE if writable else _SAMPLED
            type_ = target_type(_IMAGES[is_signed], scalar(element), _TEXEL_BUFFER, 2, 0, 0, use, format_)
        case _, View.CONSTANT:
            type_ = target_type("spirv.VulkanBuffer", element, _UNIFORM, 0)
        case _:
            type_ = target_type("spirv.VulkanBuffer", ArrayType(0, element), _STORAGE_BUFFER, int(writable))
    assert isinstance(type_, HandleType)
    return type_


def padding(prefix: str, count: int) -> Type:
    return target_type("dx.Padding" if prefix == "llvm.dx" else "spirv.Padding", count)


def has_signed_texels(handle: HandleType) -> bool:
    return "SignedImage" in handle.text or ("TypedBuffer" in handle.text and handle.text.endswith(", 1)"))


def with_element(handle: HandleType, element: Type) -> HandleType:
    if element == handle.element or handle.view in (None, View.RAW):
        return handle
    prefix = "llvm.dx" if handle.text.startswith('target("dx.') else "llvm.spv"
    return buffer_type(prefix, element, handle.writable, handle.view or View.STRUCTURED, has_signed_texels(handle))


def stride_of(handle: HandleType, layout: Layout) -> int:
    """What an index counts. There is no padding between texels, nor in SPIR-V between vectors of three."""
    assert handle.element is not None
    if handle.view is View.CONSTANT:
        return 1
    return (layout.store_size if "spirv." in handle.text or handle.view is View.TYPED else layout.size)(handle.element)


def byte_buffer(prefix: str) -> HandleType:
    """What a slot is taken for if nothing says its kind."""
    return buffer_type(prefix, I8, writable=True)
