"""The PTX instructions that reach memory. They use the reference's, so bounds, alignment and races are checked."""

from __future__ import annotations

import numpy as np

from oracles.orderings import Ordering, Scope
from oracles.ptx.accesses import ASYNC_COPY, HINTS, POLICY, AccessForm, access_form, fence_form
from oracles.ptx.threads import base_and_offset
from oracles.reference import access, atomics, cells
from oracles.reference.access_log import INVARIANT_READ, READ, WRITE
from oracles.reference.inline.computing import FLOATS
from oracles.reference.inline.registers import Copy, Handler, Registers, handles, type_of
from oracles.reference.lanes import Lanes
from oracles.reference.state import State
from oracles.reference.stops import Indeterminate
from warpsmith.backends.targets import GENERIC
from warpsmith.ir.model import Constant, Instruction, Local
from warpsmith.ir.types import I1, Type, pointer

_SPACE = "(global|shared|local|const|param)(?:::(?:cta|cluster|entry))?"
_OPERATIONS = {"exch": "xchg", "inc": "uinc_wrap", "dec": "udec_wrap"}
_SYNCSCOPES = {Scope.BLOCK: "block", Scope.CLUSTER: "cluster", Scope.DEVICE: "device", Scope.SYSTEM: ""}


def space_named(state: State, name: str) -> int:
    """The reference keeps a kernel's parameters in local memory."""
    target = state.target
    spaces = {"global": target.global_space, "shared": target.shared_space, "const": target.constant_space}
    return spaces.get(name, target.local_space) if name else GENERIC


def address_in(registers: Registers, text: str, space: int, further: int = 0) -> Lanes:
    name, offset = base_and_offset(text)
    return registers.pointer(name, space, offset + further)


@handles(r"((?:ldu?|st|atom|red)(?:.[\w:]+)+)")
def _access(name: str) -> Handler | None:
    if not (form := access_form(name)) or (form.space == "param" and form.opcode != "ld"):
        return None
    count = {"atom": 3, "red": 2}.get(form.opcode, 2) + (form.operation == "cas") + form.has_policy

    def run(registers: Registers, *operands: str) -> None:
        if len(operands) != count:
            raise Indeterminate(f"{name} with {len(operands)} operands in inline PTX is not modelled")
        operands = operands[:-1] if form.has_policy else operands
        target, address, *sources = ("_", *operands) if form.opcode in ("st", "red") else operands
        values = [[registers.read(text, form.type) for text in registers.listed(one, form.length)] for one in sources]
        results = (_strong if form.ordering else _weak)(registers, form, address, values)
        if target != "_":
            for register, result in zip(registers.listed(target, form.length), results, strict=True):
                registers.write(register, result, form.type)

    return run


def _weak(registers: Registers, form: AccessForm, text: str, values: list[list[Lanes]]) -> list[Lanes]:
    state, size, type_ = registers.state, form.size * form.length, type_of(form.type)
    space = space_named(state, form.space)
    address = address_in(registers, text, space)
    if values:
        access.reach(state, registers.call, address, space, size, size, WRITE, registers.encoded(values[0], type_))
        return []
    kind = INVARIANT_READ if form.is_noncoherent or form.opcode == "ldu" else READ
    where = access.reach(state, registers.call, address, space, size, size, kind)
    if form.opcode == "ldu":
        access.require_one_address(state, where)
    return [access.read(state, part, type_) for part in np.hsplit(where, form.length)]  # type: ignore[misc]


def _spelled(ordering: Ordering) -> str:
    strength = ("monotonic", "acquire", "release", "acq_rel")[ordering.acquires + 2 * ordering.releases]
    return f'syncscope("{_SYNCSCOPES[ordering.scope]}") {strength}'


def _strong(registers: Registers, form: AccessForm, text: str, values: list[list[Lanes]]) -> list[Lanes]:
    """Each element of a vector, and each half of a pair, is an atomic access of its own."""
    state, whole = registers.state, type_of(form.type)
    space, total = space_named(state, form.space), form.size * form.length
    state.memory.locate(address_in(registers, text, space), state.mask, total, total, space, bool(values))
    type_ = FLOATS.get(form.type.removesuffix("x2"), whole)
    size = state.layout.store_size(type_)
    columns = (
        values if size == form.size else [registers.decoded(registers.encoded(one, whole), type_) for one in values]
    )
    results = [
        _atomic(
            registers, form, type_, space, address_in(registers, text, space, at * size), [one[at] for one in columns]
        )
        for at in range(total // size)
    ]
    return results if size == form.size else registers.decoded(registers.encoded(results, type_), whole)


def _atomic(
    registers: Registers, form: AccessForm, type_: Type, space: int, address: Lanes, values: list[Lanes]
) -> Lanes:
    assert form.ordering
    state, call, place, value = registers.state, registers.call, Local(pointer(space), ""), Local(type_, "")
    like = Instruction("", type_, (place, value, value), ordering=_spelled(form.ordering))
    if form.opcode == "ld":
        return atomics.load(state, like._replace(op="load"), address, call)  # type: ignore[return-value]
    if form.opcode == "st":
        atomics.store(state, like._replace(op="store", operands=(value, place)), values[0], address, call)
        return values[0]
    if form.operation == "cas":
        return atomics.compare_exchange(state, like._replace(op="cmpxchg"), address, values[0], values[1], call)[0]
    operation = _OPERATIONS.get(form.operation, form.operation)
    if "f" in form.type and operation != "xchg":
        operation = f"f{operation}"
    elif operation in ("min", "max") and form.type[0] != "s":
        operation = f"u{operation}"
    numbers = np.unique(values[0].bits[state.running])
    if values[0].is_plain and len(numbers) == 1:  # Then the order among them cannot matter.
        like = like._replace(operands=(place, Constant(type_, int(numbers[0]))))
    return atomics.read_modify_write(
        state, like._replace(op="atomicrmw", operation=operation), address, values[0], call
    )


@handles(f"cvta(.to)?.{_SPACE}.u64")
def _convert_address(to_space: str, name: str) -> Handler:
    def run(registers: Registers, target: str, text: str) -> None:
        space = space_named(registers.state, name)
        source, result = (GENERIC, space) if to_space else (space, GENERIC)
        address = address_in(registers, text, source)
        registers.write(
            target, registers.operate("addrspacecast", pointer(result), address, source=pointer(source)), "u64"
        )

    return run


@handles("isspacep.(global|shared|local|const)(?:::cta)?")
def _is_in_space(name: str) -> Handler:
    def run(registers: Registers, target: str, text: str) -> None:
        address = address_in(registers, text, GENERIC)
        registers.write(target, registers.operate(f"llvm.nvvm.isspacep.{name}", I1, address, source=pointer(0)), "pred")

    return run


@handles(ASYNC_COPY)
def _start_copy(policy: str) -> Handler:
    """The target is unknown until the thread has waited for the copy, and counts as written at both times."""

    def run(registers: Registers, target: str, source: str, size_text: str, *rest: str) -> None:
        state, mask = registers.state, registers.state.mask
        size = int(registers.certain(size_text, "u32", "the size of a copy")[state.running[0]])
        if size not in (4, 8, 16):
            raise Indeterminate(f"cp.async of {size} bytes is not modelled")
        lengths = np.full(state.count, size)
        for text in rest[:-1] if policy else rest:
            is_flag = registers.bits(text.lstrip("!")) == 1
            given = registers.certain(text, "pred" if is_flag else "u32", "the size of a copy").astype(np.int64)
            lengths = np.where(given, 0, size) if is_flag else given
        state.require(lengths > size, "gives cp.async more bytes than its size")
        data, spaces = np.zeros((state.count, size), np.uint64), state.target
        for length in np.unique(lengths[mask & (lengths != 0)]).tolist():
            state.run_only(mask & (lengths == length))
            out_of = address_in(registers, source, spaces.global_space)
            where = access.reach(state, registers.call, out_of, spaces.global_space, length, size, READ)
            data[state.running, :length] = state.memory.cells[where[state.running]]
        state.run_only(mask)
        into = address_in(registers, target, spaces.shared_space)
        where = access.reach(state, registers.call, into, spaces.shared_space, size, size, WRITE)
        state.memory.cells[where[state.running]] = cells.UNKNOWN
        registers.lasting.copies.append(Copy(registers.call, mask, registers.lasting.commits, into, data))

    return run


@handles("cp.async.(commit_group|wait_group|wait_all)")
def _finish_copies(op: str) -> Handler:
    def run(registers: Registers, allowed: str = "0") -> None:
        state, lasting, mask = registers.state, registers.lasting, registers.state.mask
        if op != "wait_group":
            lasting.commits = lasting.commits + mask
        if op == "commit_group":
            return
        complete = lasting.commits - registers.certain(allowed, "u32", "a number of groups").astype(np.int64)
        pending = []
        for copy in lasting.copies:
            state.run_only(mask & copy.mask & (copy.group < complete))
            if len(state.running):
                size, space = copy.cells.shape[1], state.target.shared_space
                where = access.reach(state, copy.call, copy.target, space, size, size, WRITE)
                state.memory.cells[where[state.running]] = copy.cells[state.running]
            if (left := copy.mask & ~state.mask).any():
                pending.append(copy._replace(mask=left))
        state.spend(len(lasting.copies))
        lasting.copies = pending
        state.run_only(mask)

    return run


@handles(HINTS)
def _hint() -> Handler:
    return lambda registers, *operands: None


@handles(r"((?:membar|fence)(?:.\w+)*)")
def _fence(name: str) -> Handler | None:
    if not (ordering := fence_form(name)):
        return None
    return lambda registers: registers.state.order.fence(registers.state.running, ordering)


@handles(POLICY)
def _create_policy() -> Handler:
    return lambda registers, target, *operands: registers.write(target, registers.unknown(64), "b64")
