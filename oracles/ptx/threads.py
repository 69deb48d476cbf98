"""The state of a launch: which threads are running, their registers, and how operands are read."""

from __future__ import annotations

import re
import struct
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from oracles.emulation import ieee
from oracles.emulation.stops import Unsupported
from oracles.geometry import OPEN_PTX_REGISTERS, PTX_REGISTERS, Geometry
from oracles.printing import Message
from oracles.ptx.forms import MASKS, Options, Words, value_of, words_of
from oracles.ptx.memory import Memory, Reach
from oracles.ptx.syntax import TYPE_BITS, Function, integer
from warpsmith.case import Launch

WARP = 32
_MOST_CACHED = 256  # Threads. The constants of larger launches would make the cache large.
_WIDE_WORD_BYTES = 56  # 128 bits are held as a Python integer.
_SUM = re.compile(r"([%$\w#]+)(?:\+?([-+]?\w+))?")


@dataclass
class Frame:
    function: Function
    floor: Words  # The stack pointer before any alloca.
    registers: dict[str, Words] = field(default_factory=dict)
    parameters: dict[str, Words] = field(default_factory=dict)  # Bytes, one row per thread.
    addresses: dict[str, tuple[str, Words | int]] = field(default_factory=dict)  # Each variable's space, and where.
    fixed: dict[tuple[str, str], Words] = field(default_factory=dict)  # The other operands, by text and type.
    reserved: int = 0  # The bytes that each thread holds in this frame's parameters, and in the frames of its callers.

    @property
    def held(self) -> int:
        """Roughly, the bytes that the emulator holds for each thread while this frame is the current one."""
        word = _WIDE_WORD_BYTES if self.function.has_wide_registers else 8
        return self.reserved + word * (len(self.registers) + len(self.fixed) + len(self.addresses))


@lru_cache(1 << 14)
def literal(text: str, type_: str) -> int | None:
    """The bits of a constant, as an operand of a type."""
    if (number := integer("32" if text == "WARP_SZ" else text)) is not None:
        return int(number != 0) if type_ == "pred" else number & MASKS[type_]
    if match := re.fullmatch(r"0[fF]([0-9a-fA-F]{8})|0[dD]([0-9a-fA-F]{16})", text):
        digits = match[1] or match[2]
        if len(digits) * 4 == TYPE_BITS[type_]:
            return int(digits, 16)
        (real,) = struct.unpack(">f" if match[1] else ">d", bytes.fromhex(digits))
    elif re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text):
        real = float(text)
    else:
        return None
    return int(ieee.pack(np.array([real]), type_)[0]) if type_ in ieee.FRACTION_BITS else None


@lru_cache(1 << 14)
def base_and_offset(text: str) -> tuple[str, int]:
    """Splits `name+4`, in brackets or not."""
    if not (match := _SUM.fullmatch(text.strip("[]"))) or (offset := integer(match[2] or "0")) is None:
        raise Unsupported(f"the operand {text} is not implemented")
    return match[1], offset


def _filled(bits: int, count: int) -> Words:
    words = np.full(count, bits, object if bits >> 64 else np.uint64)
    words.flags.writeable = False
    return words


_cached_filled = lru_cache(1 << 12)(_filled)


def elements(text: str) -> list[str]:
    """The operands inside braces or parentheses, or a lone one."""
    return [part for part in text.strip("{}()").split(",") if part] if text[0] in "{(" else [text]


class Threads:
    frame: Frame
    stack: Words  # Each thread's stack pointer, as a local address. It grows down to `stack_limit`.
    stack_limit: int
    is_explicit_cluster = False
    initial: dict[int, Words]  # Memory as the launch found it, which is what the non-coherent cache may hold.

    def __init__(self, launch: Launch, options: Options) -> None:
        self.launch = launch
        self.options = options
        self.count = launch.threads
        self.memory = Memory(launch)
        self.symbols: dict[str, tuple[str, Words | int]] = {}
        self.geometry = Geometry(launch)
        self.blocks, self.ids = self.geometry.blocks, self.geometry.threads
        self.alive: Words = np.ones(self.count, bool)
        self.depth = 0
        self.printed: list[Message] = []
        self.mask = self.alive
        self.lanes = self.alive.nonzero()[0]
        self.everyone = True
        self.reaches: dict[tuple[int, str], tuple[Words, Words, Reach]] = {}  # With the register and the stack.

    @cached_property
    def clusters(self) -> Words:
        """The number of each thread's cluster."""
        return self.geometry.clusters()

    def select(self, mask: Words) -> None:
        if mask is self.mask:
            return
        was_everyone, self.mask, self.lanes = self.everyone, mask, mask.nonzero()[0]
        self.everyone = len(self.lanes) == self.count
        if not (was_everyone and self.everyone):
            self.reaches.clear()

    def filled(self, bits: int) -> Words:
        return _cached_filled(bits, self.count) if self.count <= _MOST_CACHED else _filled(bits, self.count)

    def read(self, text: str, type_: str) -> Words:
        """A source operand. A register may be wider than the type only in ld, st and cvt, which cut it themselves."""
        if (words := self.frame.registers.get(text)) is not None:
            return words
        if (words := self.frame.fixed.get((text, type_))) is not None:
            return words
        if text[0] == "!":
            return self.read(text[1:], type_) ^ 1
        words = self.frame.fixed[text, type_] = self._fixed(text, type_)
        return words

    def _fixed(self, text: str, type_: str) -> Words:
        if text[0] != "%" and (bits := literal(text, type_)) is not None:
            return self.filled(bits)
        if size := self.frame.function.register_bits(text) or text == "carry":
            return self.filled(self.options.junk & (1 << size) - 1)
        if text[0] == "%" and (special := self._special(text)) is not None:
            return words_of(np.zeros(self.count, np.int64) + special) & MASKS[type_]
        name, offset = base_and_offset(text)
        if found := self.variable(name):
            if isinstance(found[1], int):
                return self.filled(found[1] + offset & MASKS["b64"] & MASKS[type_])
            return words_of(self.filled(offset & MASKS["b64"]) + found[1]) & MASKS[type_]
        raise Unsupported(f"the operand {text} is not implemented")

    def variable(self, name: str) -> tuple[str, Words | int] | None:
        return self.frame.addresses.get(name) or self.symbols.get(name)

    def _special(self, name: str) -> Words | int | None:
        if read := PTX_REGISTERS.get(name[1:]):
            return read(self.geometry)
        if name[1:] in OPEN_PTX_REGISTERS:
            return self.options.junk & MASKS["b32"]
        lane = self.ids % WARP
        own = 1 << lane
        masks = {"eq": own, "lt": own - 1, "le": 2 * own - 1, "ge": -own, "gt": -2 * own}
        others = {"%laneid": lane, "%is_explicit_cluster": int(self.is_explicit_cluster)}
        return (others | {f"%lanemask_{key}": mask for key, mask in masks.items()}).get(name)  # type: ignore[return-value]

    def write(self, name: str, words: Words) -> None:
        if not self.everyone and name != "_":
            before = self.frame.registers.get(name)
            words = np.where(self.mask, words, self.read(name, "b64") if before is None else before)
        self.frame.registers[name] = words

    def write_extended(self, name: str, words: Words, type_: str) -> None:
        """For ld and cvt, whose destination may be wider than their type."""
        if type_[0] == "s":
            words = words_of(value_of(words, type_)) & (1 << (self.frame.function.register_bits(name) or 64)) - 1
        self.write(name, words)

    def push(self, sizes: Words | int, align: int) -> Words:
        """Takes stack in the running threads, at an address that is aligned to `align` and no better."""
        wanted = (self.stack.view(np.int64) - sizes - align & -2 * align) + align
        if (wanted[self.lanes] < self.stack_limit).any():
            raise Unsupported("a thread ran out of stack")
        self.stack = np.where(self.mask, wanted.view(np.uint64), self.stack)
        return self.stack
