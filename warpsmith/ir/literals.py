"""How names, strings and floating-point constants are spelled in `.ll` text, in both directions."""

from __future__ import annotations

import re
import struct
from decimal import ROUND_05UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

from warpsmith.ir.types import BFLOAT, DOUBLE, FP128, HALF, FloatType

_PLAIN_NAME = re.compile(r"[-a-zA-Z$._][-a-zA-Z$._0-9]*")
_MOST_DECIMAL_EXPONENT = 5000  # Past the range of every format.
# More digits than any tie between two fp128 values has. This rounding keeps a number on its side of every tie.
_ENOUGH_DIGITS = Context(prec=12_000, rounding=ROUND_05UP)
_HEX_PREFIXES = {HALF: "0xH", BFLOAT: "0xR"}


@lru_cache(4096)
def spell_name(name: str) -> str:
    """A name as it follows its sigil. Names in the model keep their `\\xx` escapes."""
    return name if _PLAIN_NAME.fullmatch(name) else f'"{name}"'


def read_string(quoted: str) -> bytes:
    def unescape(match: re.Match[bytes]) -> bytes:
        return b"\\" if match[1] == b"\\" else bytes.fromhex(match[1].decode())

    return re.sub(rb"\\(\\|[0-9a-fA-F]{2})", unescape, quoted[1:-1].encode())


def spell_float(type_: FloatType, bits: int) -> str:
    if type_ in _HEX_PREFIXES:
        return f"{_HEX_PREFIXES[type_]}{bits:04X}"
    if type_ == FP128:  # The low half comes first.
        return f"0xL{bits & (1 << 64) - 1:016X}{bits >> 64:016X}"
    double = _reformat(bits, type_, DOUBLE)
    assert double is not None
    (number,) = struct.unpack("<d", struct.pack("<Q", double))
    return repr(number) if _is_short(number) else f"0x{double:016X}"


def _is_short(number: float) -> bool:
    """Whether a few decimal digits give the number exactly."""
    return abs(number) < 1e6 and number * 16 % 1 == 0


def read_float(type_: FloatType, text: str) -> int | None:
    """The bits of a constant, or None if LLVM rejects it. A decimal is rounded, as it is from LLVM 23."""
    if re.fullmatch(rf"f0x[0-9a-fA-F]{{{type_.bits // 4}}}", text):  # From LLVM 23: the type's own bits.
        return int(text[3:], 16)
    if re.fullmatch(r"0xL[0-9a-fA-F]{32}", text):
        return int(text[19:] + text[3:19], 16) if type_ == FP128 else None
    if re.fullmatch(r"0x[HR][0-9a-fA-F]{1,4}", text):
        return int(text[3:], 16) if _HEX_PREFIXES.get(type_) == text[:3] else None
    if re.fullmatch(r"0x[0-9a-fA-F]{1,16}", text):
        return _reformat(int(text, 16), DOUBLE, type_)
    if re.fullmatch(r"[-+]?\d+\.\d*([eE][-+]?\d{1,9})?", text):
        return _nearest(Decimal(text), type_)
    if special := re.fullmatch(r"([-+])(?:(inf)|qnan|(s?)nan\(0x([0-9a-fA-F]+)\))", text):  # From LLVM 23.
        sign, infinite, signalling, payload = special.groups()
        quiet = 0 if signalling else type_.quiet
        fraction = 0 if infinite else quiet | int(payload or "0", 16) % type_.quiet
        return (type_.sign if sign == "-" else 0) | type_.infinity | fraction
    return None


def _nearest(number: Decimal, type_: FloatType) -> int | None:
    """The bits of the nearest value, or None if the number is too large."""
    sign = type_.sign if number.is_signed() else 0
    if not number or abs(number.adjusted()) > _MOST_DECIMAL_EXPONENT:
        return None if number and number.adjusted() > 0 else sign
    size = Fraction(_ENOUGH_DIGITS.abs(number))
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    if size < Fraction(2) ** exponent:
        exponent -= 1
    biased = max(exponent + type_.bias, 1)
    magnitude = (biased - 1 << type_.fraction) + round(size / Fraction(2) ** (biased - type_.bias - type_.fraction))
    return sign | magnitude if magnitude < type_.infinity else None


def _reformat(bits: int, source: FloatType, target: FloatType) -> int | None:
    """The same value in another format, NaN payloads included, or None if it is not exact there."""
    sign = target.sign if bits & source.sign else 0
    exponent, fraction = divmod(bits & source.sign - 1, 1 << source.fraction)
    if bits & source.infinity == source.infinity:
        payload, lost = divmod(fraction << target.fraction, 1 << source.fraction)
        return None if lost else sign | target.infinity | payload
    significand = fraction | (1 << source.fraction if exponent else 0)
    if not significand:
        return sign
    scale = max(exponent, 1) - source.bias - source.fraction
    biased = max(scale + significand.bit_length() - 1 + target.bias, 1)
    shift = scale - (biased - target.bias - target.fraction)
    moved, lost = (significand << shift, 0) if shift >= 0 else divmod(significand, 1 << -shift)
    magnitude = (biased - 1 << target.fraction) + moved
    return None if lost or magnitude >= target.infinity else sign | magnitude
