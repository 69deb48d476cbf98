"""The buffers of a shader under construction.

A buffer is a list of columns, each with one element for every thread, so a thread's indices are known at once.
"""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from generators.numbers import Rows
from generators.tuning import TUNING
from warpsmith.backends.targets import Target
from warpsmith.ir.handles import buffer_type
from warpsmith.ir.model import Variable
from warpsmith.ir.resources import Binding, Slot, name_variable
from warpsmith.ir.types import HandleType, Type, View

_SETS = 2


def register_class(target: Target, writable: bool, view: View = View.STRUCTURED) -> str:
    """DirectX binds a constant buffer to a `b` register, one that can be written to a `u`, and any other to a `t`."""
    if not TUNING[target].has_register_classes:
        return ""
    return "b" if view is View.CONSTANT else "u" if writable else "t"


@dataclass(eq=False)
class Resource:
    """One binding, or an array of them."""

    binding: Binding
    type: HandleType  # Of its handles.
    element: Type
    writable: bool
    name: Variable
    columns: list[list[Rows]]  # For each buffer.

    @property
    def view(self) -> View:
        return self.type.view or View.STRUCTURED

    @property
    def size(self) -> int:
        return len(self.columns)

    @property
    def width(self) -> int:
        return len(self.columns[0])


@dataclass
class Buffers:
    target: Target
    resources: list[Resource] = field(default_factory=list)
    free: list[Resource] = field(default_factory=list)  # Those that are open to any record.
    _plain: dict[tuple[Type, bool], Resource] = field(default_factory=dict)

    def bind(
        self, element: Type, writable: bool, size: int = 1, view: View = View.STRUCTURED, is_signed: bool = False
    ) -> Resource:
        """A new binding, with no columns yet. In DirectX, an array takes a register for each buffer."""
        serial, kind = len(self.resources), register_class(self.target, writable, view)
        binding = Binding(serial % _SETS, sum(one.size for one in self.resources), kind)
        type_ = buffer_type(self.target.shader_prefix, element, writable, view, is_signed)
        self.resources.append(
            Resource(binding, type_, element, writable, name_variable(f"r{serial}"), [[] for _ in range(size)])
        )
        return self.resources[-1]

    def column(self, element: Type, data: Rows, writable: bool) -> tuple[Resource, int]:
        """A new column in the one buffer that holds all inputs of a type, or all outputs."""
        if (element, writable) not in self._plain:
            self._plain[element, writable] = self.bind(element, writable)
        resource = self._plain[element, writable]
        resource.columns[0].append(data)
        return resource, resource.width - 1

    def contents(self) -> dict[Slot, Rows]:
        """The bytes of each buffer, indexed by thread, column and byte."""
        return {
            Slot(resource.binding, element): np.stack(columns, axis=1)
            for resource in self.resources
            for element, columns in enumerate(resource.columns)
        }
