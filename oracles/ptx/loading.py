"""Lays out a launch in the emulator's memory: the buffers, the parameters, the variables and the stack."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oracles.buffers import BUFFER_ALIGNMENT, Buffer, Buffers
from oracles.emulation.stops import Fault, Unsupported
from oracles.executor import Job
from oracles.ptx.control import function_addresses
from oracles.ptx.directives import bounds_in
from oracles.ptx.forms import MASKS
from oracles.ptx.memory import WINDOWS, Memory, Region, words_at_each_byte
from oracles.ptx.syntax import NAME, TYPE_BITS, Declaration, Function, Program, integer
from oracles.ptx.threads import Threads, literal
from warpsmith.shapes import SINGLE

_STATES_CLUSTERS = 21  # From this release on, LLVM reads every spelling of a cluster's size.
_PARAMETER_SLACK = 64  # Reading past the parameters does not fault: it gives junk, which matters only if it is used.
_ADDRESS = re.compile(rf"(?:(0[xX]\w+)\()?(?:generic\(({NAME})\)|({NAME}))((?:[-+]+\w+)*)\)?")


class Loaded(NamedTuple):
    entry: Function
    buffers: list[Region | None]  # For each argument.
    offsets: list[int]  # Of each argument, in the parameter space.
    variables: list[tuple[Declaration, Region]]

    def contents(self, memory: Memory) -> Buffers:
        return tuple(buffer and Buffer.known(memory.contents(buffer).tobytes()) for buffer in self.buffers)


def load(program: Program, job: Job, threads: Threads) -> Loaded:
    if program.header.get("address_size") != "64":
        raise Unsupported("only .address_size 64 is implemented")
    entry = program.entry(job.kernel)
    _configure(entry, job, threads)
    memory = threads.memory
    buffers = [
        memory.reserve(one.space, len(one.data), BUFFER_ALIGNMENT) if one.is_buffer else None for one in job.arguments
    ]
    offsets, end = [], 0
    for one in entry.parameters:  # One after another, as the driver places them.
        offsets.append(-(-end // one.align) * one.align)
        end = offsets[-1] + one.size
    parameters = memory.reserve("param", end + _PARAMETER_SLACK, BUFFER_ALIGNMENT)
    variables = _reserve_variables(program, threads)
    stack = memory.reserve("local", _stack_bytes(program, job), 1024)
    memory.seal(threads.options.junk)
    threads.stack_limit, threads.stack = stack.address, threads.filled(stack.address + stack.size)
    addresses = [buffer.address if buffer else 0 for buffer in buffers]
    for buffer, argument in zip(buffers, job.arguments, strict=True):
        if buffer:
            memory.copies(buffer)[:] = np.frombuffer(argument.linked(addresses), np.uint8)
    for declaration, offset, address, argument in zip(
        entry.parameters, offsets, addresses, job.arguments, strict=False
    ):
        threads.symbols[declaration.name] = "param", parameters.address + offset
        data = (address.to_bytes(8, "little") if address else argument.linked(addresses))[: declaration.size]
        memory.contents(parameters)[offset : offset + len(data)] = np.frombuffer(data, np.uint8)
    for declaration, region in variables:
        if region.space != "shared":
            data = _initial_bytes(declaration, threads).ljust(region.size, b"\0")[: region.size]
            memory.contents(region)[:] = np.frombuffer(data, np.uint8)
    threads.initial = words_at_each_byte(memory.bytes.copy()) if ".nc" in job.ptx else memory.words
    return Loaded(entry, buffers, offsets, variables)


def _configure(entry: Function, job: Job, threads: Threads) -> None:
    """As the driver does, which takes the size of a cluster from the PTX."""
    if len(entry.parameters) != job.parameter_count:
        raise Fault(f"the kernel declares {len(entry.parameters)} parameters for {job.parameter_count} arguments")
    bounds = bounds_in(entry)
    if not bounds.cluster and job.release < _STATES_CLUSTERS:  # Then the host must ask for them.
        bounds = replace(bounds, cluster=None if job.launch.cluster_shape == SINGLE else job.launch.cluster_shape)
    launch = replace(job.launch, cluster_shape=bounds.cluster or SINGLE)
    if refusal := bounds.refusal(launch):  # With a budget, the reference has found that the IR allows this launch.
        raise Unsupported(refusal) if job.steps is None else Fault("its directives refuse a launch that its IR allows")
    threads.geometry.launch = launch
    threads.is_explicit_cluster = bool(bounds.cluster) or ".explicitcluster" in entry.directives


def _reserve_variables(program: Program, threads: Threads) -> list[tuple[Declaration, Region]]:
    named = [(variable.name, variable) for variable in program.variables]
    for function in program.functions.values():
        named += [
            (f"{function.name}.{one.name}", one) for one in function.variables if one.space not in ("local", "param")
        ]
    threads.symbols |= {name: ("global", address) for name, address in function_addresses(program).items()}
    dynamic_align = max((variable.align for _, variable in named if variable.external), default=1)
    dynamic = threads.memory.reserve("shared", threads.launch.shared, dynamic_align)
    placed = []
    for name, variable in named:
        if variable.space not in ("global", "const", "shared") or (variable.external and variable.space != "shared"):
            raise Unsupported(f"the variable {variable.name} is external, or in a space that is not implemented")
        region = dynamic if variable.external else threads.memory.reserve(variable.space, variable.size, variable.align)
        threads.symbols[name] = variable.space, region.address
        placed.append((variable, region))
    return placed


def _stack_bytes(program: Program, job: Job) -> int:
    """Room for every frame once, and the job's allowance if that may not be enough."""
    fixed = sum(one.size + 2 * one.align for function in program.functions.values() for one in function.in_frame)
    nested = any(
        instruction.form.startswith("call")
        for one in program.functions.values()
        if not one.is_entry
        for instruction in one.instructions
    )
    may_grow = (nested and fixed > 0) or "alloca" in job.ptx
    return job.stack + 5 * fixed if may_grow else fixed


def _initial_bytes(variable: Declaration, threads: Threads) -> bytes:
    data = bytearray()
    for text in filter(None, re.sub(r"[\s{}]", "", variable.initializer).split(",")):
        bits = literal(text, variable.type)
        if variable.type == "b16" and re.fullmatch(r"0[fF][0-9a-fA-F]{8}|0[dD][0-9a-fA-F]{16}", text):
            bits = int(text[-4:], 16)  # The ISA does not say. ptxas puts the low bits in the cubin.
        data += (_address(text, threads) & MASKS[variable.type] if bits is None else bits).to_bytes(
            TYPE_BITS[variable.type] // 8, "little"
        )
    return bytes(data)


def _address(text: str, threads: Threads) -> int:
    """`name`, `generic(name)+4`, or one byte of either, as in `0xFF00(name)`."""
    match = _ADDRESS.fullmatch(text)
    found = match and threads.symbols.get(match[2] or match[3])
    terms = [integer(term) for term in re.findall(r"-?\w+", match[4])] if match else []
    if not match or not found or None in terms:
        raise Unsupported(f"the initializer {text[:60]} is not implemented")
    address = int(found[1]) + sum(filter(None, terms)) + (WINDOWS[found[0]] if match[2] else 0)
    return (address & (mask := integer(match[1]) or 0xFF)) // (mask & -mask) if match[1] else address
