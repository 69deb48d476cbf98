"""Builds a shader. It has no parameters and no casts of pointers, so inputs and outputs are in typed buffers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from generators.buffers import Resource
from generators.builder import Builder, Feature
from generators.kernel import Kernel
from generators.numbers import UNWRITTEN, Rows, number
from warpsmith.ir.hlsl import is_narrowed, is_plain
from warpsmith.ir.model import Constant, Filler, Local, Value
from warpsmith.ir.resources import binding_operands
from warpsmith.ir.types import I1, I32, I64, Type, VectorType, length, scalar, shaped, width


def _holding(narrowed: Type) -> Type:
    return I32 if width(narrowed) < 32 else I64


class ShaderBuilder(Builder):
    index_types = (I32,)
    counter_types = (I32,)

    def __init__(self, kernel: Kernel, features: Sequence[Feature], caller: Builder | None = None) -> None:
        super().__init__(kernel, features, caller)
        self._handles: dict[Resource, Local] = {}

    def register(self, name: str, axis: int = 0) -> Local:
        return self.once((name, axis), lambda: self.call(name, I32, number(I32, axis), early=True))

    def thread(self) -> Local:
        if self.kernel.launch.grid > 1:
            return super().thread()
        return self._linear(self.target.launch_thread_id, self.kernel.launch.block_shape)

    def resize(self, value: Value, type_: Type, extension: str = "zext") -> Value:
        if scalar(type_) == I1 and scalar(value.type) not in (I1, I32):
            return self.compare("ne", self.binary("and", value, 1), 0)
        return super().resize(value, type_, extension)

    def handle(self, resource: Resource, index: Value | None = None) -> Local:
        """A handle of the first buffer is made once, at the start of the function."""
        if index is not None or resource not in self._handles:
            operands = binding_operands(
                self.target.shader_prefix, resource.binding, resource.size, index or number(I32, 0), resource.name
            )
            made = self.emit("call", resource.type, *operands, early=index is None)
            if index is not None:
                return made
            self._handles[resource] = made
        return self._handles[resource]

    def own_index(self, column: Value) -> Value:
        """Where a column has this thread's element."""
        threads = self.kernel.launch.threads
        if threads == 1:
            return column
        if isinstance(column, Constant):
            return self._index_in(column.bits) if column.bits else self.thread()
        return self.binary("add", self.thread(), self.binary("mul", column, threads))

    def _index_in(self, column: int) -> Value:
        start = number(I32, column * self.kernel.launch.threads)
        return self.once(f"column {column}", lambda: self.emit("add", I32, self.thread(), start, early=True))

    def pointer_into(self, handle: Value, index: Value) -> Local:
        return self.call(f"{self.target.shader_prefix}.resource.getpointer", self.target.buffer_pointer, handle, index)

    def _column(self, type_: Type, data: Rows, writable: bool) -> Value:
        resource, column = self.kernel.buffers.column(type_, data, writable)
        return self.pointer_into(self.handle(resource), self.own_index(number(I32, column)))

    def input(self, type_: Type, data: Rows) -> Value:
        """A vector comes element by element, and a truth value as an i32."""
        if self.caller:
            return super().input(type_, data)
        element, count = scalar(type_), length(type_)
        if element == I1:
            bits = np.unpackbits(data, axis=1, count=count, bitorder="little").astype(np.uint32, order="C")
            return self.compare("ne", self.input(shaped(type_, I32), bits.view(np.uint8)), 0)
        if is_narrowed(type_):
            wide = np.pad(data, ((0, 0), (0, self.layout.size(_holding(type_)) - data.shape[1])))
            return self.emit("trunc", type_, self.input(_holding(type_), wide))
        if not is_plain(type_):
            return self.emit("freeze", type_, Filler(type_, "poison"))  # The record is about to be skipped.
        align = self.layout.align(element)
        parts = [self.load(element, self._column(element, part, False), align) for part in np.hsplit(data, count)]
        if not isinstance(type_, VectorType):
            return parts[0]
        vector: Value = Filler(type_, "poison")
        for at, part in enumerate(parts):
            vector = self.emit("insertelement", type_, vector, part, number(I32, at))
        return vector

    def observe(self, value: Value) -> None:
        type_ = value.type
        if is_narrowed(type_):
            self.observe(self.resize(value, _holding(type_), self.dice.choice(("zext", "sext"))))
        elif not is_plain(type_):
            self.use(value)
        elif isinstance(type_, VectorType):
            for at in range(type_.count):
                self.observe(self.emit("extractelement", type_.element, value, number(I32, at)))
        elif type_ == I1:
            self.observe(self.resize(value, I32))
        else:
            blank = np.full((self.kernel.launch.threads, self.layout.size(type_)), UNWRITTEN, np.uint8)
            self.store(value, self._column(type_, blank, True), self.layout.align(type_))
