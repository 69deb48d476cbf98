"""Bodies for the functions that a module only declares.

A stub hashes each of its arguments, and makes its result from the hashes. If it may write memory, it also adds them to
a log. So an argument or a result that is passed wrongly changes what is compared.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator
from dataclasses import replace

from warpsmith.backends.targets import GENERIC, Target
from warpsmith.harness.code import CHUNK_BYTES, Code, word
from warpsmith.ir import types
from warpsmith.ir.edit import unused_name
from warpsmith.ir.model import (
    Constant,
    Filler,
    Function,
    Instruction,
    Module,
    Parameter,
    Symbol,
    Value,
    Variable,
    attribute,
)
from warpsmith.ir.parser import parse_type
from warpsmith.ir.references import parts_of
from warpsmith.ir.types import (
    I1,
    I8,
    I32,
    VOID,
    ArrayType,
    FloatType,
    FunctionType,
    IntType,
    PointerType,
    Type,
    VectorType,
)

# These have a meaning of their own, which the reference models or else declines.
_OF_A_LIBRARY = re.compile(
    r"""llvm\..* | __(nv|nvvm|ocml|ockl|oclc|spirv|kmpc|cuda|cxa|hip|assert|atomic|sync|printf)\w*
      | omp_\w+ | cuda[A-Z]\w+ | v?printf | malloc | calloc | realloc | free | abort | _Z(n[wa]|d[la])\w+
      | get_(global|local|group|num|work|enqueued)_\w+ | barrier | \w*mem_fence
      | mem(cpy|move|set|cmp) | str(len|cmp|cpy)
      | (a?(sin|cos|tan)h?|atan2|sqrt|cbrt|pow|exp(2|10|m1)?|log(2|10|1p)?|f(abs|min|max|ma|mod)|floor|ceil|trunc
         |round|rint|nearbyint|copysign|ldexp|frexp|hypot|erfc?)[fl]?
      | _Z\d+(get_(global|local|group|num|work|sub|max|enqueued)\w+|\w*barrier\w+|\w*mem_fence\w+|atom(ic)?_\w+
         |(native|half|convert|work_group|sub_group|read_image|write_image|async_work)_\w+|v(load|store)\w+|__\w+)
    """,
    re.VERBOSE,
)
_OPENCL_MATH = re.compile(
    r"a?(sin|cos|tan)(h|pi)?|atan2|sincos|r?sqrt|cbrt|pow[nr]?|rootn|exp(2|10|m1)?|log(2|10|1p|b)?|f?(abs|min|max)|fma"
    r"|fmod|mad(24|_hi|_sat)?|mul(24|_hi)|clamp|mix|dot|floor|ceil|trunc|round|rint|copysign|ldexp|frexp|clz|popcount"
)
_MANGLED = re.compile(r"_Z(\d{1,3})(\w+)")
_SPARES_MEMORY = re.compile(r"memory\(.*|read(none|only)|writeonly|\w*memonly|speculatable")
_NOT_ON_A_DEFINITION = ("extern_weak", "dllimport", "alwaysinline", "noinline")
_MOST_LEAVES = 256
_MOST_BITS = 1024
_ODD = 0x9E3779B1
_SCRATCH = ArrayType(256, I8)


def is_plain(type_: Type) -> bool:
    """Whether it is made of numbers and pointers."""
    return all(isinstance(one, IntType | FloatType | PointerType) for one in types.scalars_in(type_))


def _is_small(type_: Type) -> bool:
    widths = map(types.width, types.scalars_in(type_))
    return is_plain(type_) and types.leaf_count(type_) <= _MOST_LEAVES and max(widths, default=0) <= _MOST_BITS


def _is_of_a_library(name: str) -> bool:
    mangled = _MANGLED.fullmatch(name)
    return bool(_OF_A_LIBRARY.fullmatch(name) or (mangled and _OPENCL_MATH.fullmatch(mangled[2][: int(mangled[1])])))


def _can_be_stubbed(function: Function) -> bool:
    """A stub returns, and with any value."""
    return (
        not function.blocks
        and not function.is_kernel
        and not _is_of_a_library(function.name)
        and "noreturn" not in function.attributes
        and attribute(function.prefix, "range") is None
        and (function.result == VOID or _is_small(function.result))
        and all(_is_small(parameter.type) for parameter in function.parameters)
    )


def _fits(call: Instruction, type_: FunctionType) -> bool:
    passed = tuple(operand.type for operand in call.operands[1:])
    return call.subject == type_ if call.subject else (call.type, passed) == (type_.result, type_.parameters)


def with_stubs(module: Module, target: Target, may_log: bool) -> tuple[Module, Variable | None]:
    """With the log, if a stub keeps one."""
    if not any(map(_can_be_stubbed, module.functions)):
        return module, None
    types_ = {one.name: one.type for one in module.functions}
    # A call of another type is defined only as long as nothing says what the callee does.
    misused = {
        one.callee for one in module.instructions() if one.callee in types_ and not _fits(one, types_[one.callee])
    }
    maker = _Maker(module, target, may_log)
    functions = tuple(
        maker.stub(one) if _can_be_stubbed(one) and one.name not in misused else one for one in module.functions
    )
    log = maker.log()
    variables = (*module.variables, *maker.scratches.values(), *([log] if log else []))
    return replace(module, functions=functions, variables=variables), log


def _spares_memory(attributes: tuple[str, ...]) -> bool:
    return any(map(_SPARES_MEMORY.fullmatch, attributes))


class _Maker:
    def __init__(self, module: Module, target: Target, may_log: bool) -> None:
        self._module, self._target = module, target
        self._taken = {symbol.name for symbol in module.symbols}
        self._log, self._words = Symbol(types.pointer(target.global_space), unused_name(self._taken, "calls")), 0
        self._may_log = may_log and not any(_spares_memory(one.attributes) for one in module.functions if one.blocks)
        self._sites: dict[str, list[tuple[Function, Instruction]]] = {}
        for function in module.functions:
            for instruction in function.instructions():
                self._sites.setdefault(instruction.callee, []).append((function, instruction))
        self.scratches: dict[int, Variable] = {}  # What a pointer that is returned points to, by its space.

    def log(self) -> Variable | None:
        type_ = ArrayType(self._words, I32)
        zeros, space = Filler(type_, "zeroinitializer"), self._target.global_space
        return Variable(self._log.name, type_, zeros, space, False, 4, ("internal",)) if self._words else None

    def stub(self, declared: Function) -> Function:
        sites = self._sites.get(declared.name, [])
        is_pure = any(map(_spares_memory, [declared.attributes, *(call.attributes.function for _, call in sites)]))
        logs = self._may_log and not is_pure
        parameters = tuple(replace(one, name=f"arg{at}") for at, one in enumerate(declared.parameters))
        code, total = (
            Code(one.name for one in parameters),
            _Hash(word(zlib.crc32(declared.name.encode(errors="replace")))),
        )
        if logs:
            self._add_to_log(code, word(1))
        for at, parameter in enumerate(parameters):
            passed = [(caller, call.operands[at + 1]) for caller, call in sites if at + 1 < len(call.operands)]
            value, is_memory = self._seen(code, parameter, [] if is_pure else passed)
            own = _Hash(word(at))
            own.add(code, value)
            if logs:
                self._add_to_log(code, own.value)
            # What may be undefined stays out of the result, where it would spoil all that follows.
            if not (is_memory and logs) and not any(_is_undefined(argument) for _, argument in passed):
                total.add(code, own.value)
        for parameter in parameters:
            if (text := attribute(parameter.attributes, "sret")) and _is_small(type_ := parse_type(text)):
                code.emit("store", VOID, self._made(code, type_, total, ()), parameter.value, align=1)
        returned: list[Value] = [
            one.value for one in parameters if "returned" in one.attributes and one.type == declared.result
        ]
        if declared.result != VOID and not returned:
            returned = [self._made(code, declared.result, total, parameters)]
        return replace(
            declared,
            parameters=parameters,
            blocks=code.returning(*returned[:1]),
            prefix=tuple(text for text in declared.prefix if text not in _NOT_ON_A_DEFINITION),
            attributes=(*(text for text in declared.attributes if text not in _NOT_ON_A_DEFINITION), "noinline"),
        )

    def _add_to_log(self, code: Code, value: Value) -> None:
        """A sum is the same in whatever order the threads come."""
        slot = code.element(self._log, I32, word(self._words))
        code.emit("atomicrmw", I32, slot, value, operation="add", ordering="monotonic", align=4)
        self._words += 1

    def _seen(self, code: Code, parameter: Parameter, passed: list[tuple[Function, Value]]) -> tuple[Value, bool]:
        """Addresses differ between executors. So a stub reads what a pointer points to, where it surely can."""
        may_read = not {"readnone", "writeonly"} & set(parameter.attributes)
        if parameter.byval and passed and may_read and _is_small(parameter.byval):
            return code.emit("load", parameter.byval, parameter.value, align=1), True
        is_readable = bool(passed) and all(self._is_object(caller, argument) for caller, argument in passed)
        if isinstance(parameter.type, PointerType) and may_read and is_readable:
            return code.emit("load", I8, parameter.value, align=1), True
        return parameter.value, False

    def _is_object(self, caller: Function, pointer: Value) -> bool:
        if isinstance(pointer, Symbol):
            return any(one.name == pointer.name and one.initializer for one in self._module.variables)
        return pointer in [one.value for one in caller.parameters] or any(
            one.op == "alloca" and one.result == pointer and not one.operands for one in caller.instructions()
        )

    def _made(self, code: Code, type_: Type, source: _Hash, parameters: tuple[Parameter, ...]) -> Value:
        """A value with other bits in each of its scalars. Floats are between 1 and 2."""
        if types.is_aggregate(type_) or isinstance(type_, VectorType):
            whole: Value = Filler(type_, "zeroinitializer")
            for at, member in enumerate(types.members(type_)):
                part = self._made(code, member, source, parameters)
                if isinstance(type_, VectorType):
                    whole = code.emit("insertelement", type_, whole, part, word(at), name="result")
                else:
                    whole = code.emit("insertvalue", type_, whole, part, name="result", indices=(at,))
            return whole
        if isinstance(type_, PointerType):
            given = (one.value for one in parameters if one.type == type_ and one.is_buffer and not one.attributes)
            return next(given, None) or self._scratch(code, type_)
        source.add(code, word(1))
        number = _resized(code, source.value, types.integer(types.width(type_)))
        for shift in range(32, types.width(type_), 32):
            source.add(code, word(1))
            high = code.emit(
                "shl", number.type, _resized(code, source.value, number.type), Constant(number.type, shift)
            )
            number = code.emit("or", number.type, number, high)
        if not isinstance(type_, FloatType):
            return number
        fraction = code.emit("and", number.type, number, Constant(number.type, (1 << type_.fraction) - 1))
        one = Constant(number.type, type_.bias << type_.fraction)
        return code.emit("bitcast", type_, code.emit("or", number.type, fraction, one))

    def _scratch(self, code: Code, type_: PointerType) -> Value:
        target = self._target
        space = target.global_space if type_.space == GENERIC else type_.space
        if space not in (target.global_space, target.constant_space):
            return Constant(type_, 0)
        if space not in self.scratches:
            zeros, name = Filler(_SCRATCH, "zeroinitializer"), unused_name(self._taken, "scratch")
            self.scratches[space] = Variable(name, _SCRATCH, zeros, space, False, CHUNK_BYTES, ("internal",))
        address = self.scratches[space].address
        return address if space == type_.space else code.emit("addrspacecast", type_, address)


def _is_undefined(argument: Value) -> bool:
    return any(isinstance(part, Filler) and part.kind != "zeroinitializer" for part in parts_of(argument))


def _resized(code: Code, number: Value, type_: Type) -> Value:
    if number.type == type_:
        return number
    return code.emit("zext" if types.width(number.type) < types.width(type_) else "trunc", type_, number)


class _Hash:
    def __init__(self, start: Value) -> None:
        self.value = start

    def add(self, code: Code, value: Value) -> None:
        for part in _words(code, value):
            mixed = code.emit("xor", I32, self.value, part, name="hash")
            product = code.emit("mul", I32, mixed, word(_ODD), name="hash")
            self.value = code.emit("xor", I32, product, code.emit("lshr", I32, product, word(15)), name="hash")


def _words(code: Code, value: Value) -> Iterator[Value]:
    type_ = value.type
    for at, member in enumerate(types.members(type_)):
        if isinstance(type_, VectorType):
            yield from _words(code, code.emit("extractelement", member, value, word(at), name="part"))
        else:
            yield from _words(code, code.emit("extractvalue", member, value, name="part", indices=(at,)))
    if isinstance(type_, PointerType):
        yield _resized(code, code.emit("icmp", I1, value, Constant(type_, 0), name="null", predicate="eq"), I32)
    elif isinstance(type_, FloatType):
        yield from _words(code, code.emit("bitcast", types.integer(type_.bits), value))
    elif isinstance(type_, IntType):
        yield _resized(code, value, I32)
        for shift in range(32, type_.bits, 32):
            yield _resized(code, code.emit("lshr", type_, value, Constant(type_, shift)), I32)
