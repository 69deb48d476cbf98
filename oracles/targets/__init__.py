"""The pipeline of each target, with the executors and validators that installed packages add."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TypeVar

from oracles.executor import Executor
from oracles.pipeline import Pipeline
from oracles.targets import amdgpu, dxil, nvptx, opencl, spirv
from oracles.validator import Validator
from warpsmith.backends.targets import Target
from warpsmith.errors import UserError

T = TypeVar("T")
_BUILT_IN = {
    "nvptx": nvptx.PIPELINE,
    "amdgpu": amdgpu.PIPELINE,
    "spirv": spirv.PIPELINE,
    "dxil": dxil.PIPELINE,
    "opencl": opencl.PIPELINE,
}


@cache
def _installed(group: str) -> list[EntryPoint]:
    return sorted(entry_points(group=group), key=lambda entry: entry.value)


def _added(group: str, target: str, base: type[T]) -> tuple[type[T], ...]:
    """An entry point's name is its target's."""
    found = []
    for entry in _installed(group):
        if entry.name != target:
            continue
        try:
            added = entry.load()
        except (ImportError, AttributeError) as error:
            raise UserError(f"the entry point {entry.value} in {group} does not load: {error}") from None
        if not (isinstance(added, type) and issubclass(added, base)):
            raise UserError(f"the entry point {entry.value} in {group} is not a subclass of {base.__name__}")
        found.append(added)
    return tuple(found)


@cache
def pipelines() -> dict[str, Pipeline]:
    """By the target's name."""
    return {
        name: replace(
            own,
            executors=_added("warpsmith.executors", name, Executor) + own.executors,  # type: ignore[type-abstract]
            validators=own.validators + _added("warpsmith.validators", name, Validator),  # type: ignore[type-abstract]
        )
        for name, own in _BUILT_IN.items()
    }


def pipeline_for(target: Target) -> Pipeline:
    return pipelines()[target.name]
