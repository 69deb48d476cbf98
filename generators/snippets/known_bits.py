"""Snippets of a product or a quotient whose operands are known to have few bits, and so may get a narrower unit."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from generators.builder import Builder
from generators.families.operands import with_few_bits
from warpsmith.ir.model import DIVISIONS, Value
from warpsmith.ir.types import I32, I64, Type, width

_BITS = (16, 17, 23, 24, 25, 31, 32, 33)
_WAYS = ("and", "lshr", "ashr", "in place")


class Narrow(NamedTuple):
    op: str
    type: Type
    extension: str  # To 64 bits, before the operation.
    way: str
    bits: int
    then: str  # What is done with the result.


def narrow_operations() -> Iterator[Narrow]:
    plain = (I32, ""), (I64, "")
    for way, bits in itertools.product(_WAYS, _BITS):
        products = itertools.product(["mul"], (*plain, (I32, "zext"), (I32, "sext")), ("", "add", "sub", "lshr"))
        for op, (type_, extension), then in (*products, *itertools.product(DIVISIONS, plain, [""])):
            if bits < width(type_):
                yield Narrow(op, type_, extension, way, bits, then)


def _operand(b: Builder, narrow: Narrow) -> Value:
    value = with_few_bits(b, b.fresh(narrow.type), narrow.bits, narrow.way)
    return b.resize(value, I64, narrow.extension) if narrow.extension else value


def build(b: Builder, narrow: Narrow) -> None:
    left, right = _operand(b, narrow), _operand(b, narrow)
    result = b.binary(narrow.op, left, right if narrow.op == "mul" else b.binary("or", right, 1))
    if narrow.then:
        result = b.binary(
            narrow.then, result, width(result.type) // 2 if narrow.then == "lshr" else b.fresh(result.type)
        )
    b.observe(result)
