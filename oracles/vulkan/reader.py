"""Reads a valid Vulkan shader back into LLVM IR, by the SPIR-V specification, so that the reference can run it.

A driver is itself a compiler. This is the witness that says whether a wrong result is already in the SPIR-V.
"""

from __future__ import annotations

from collections import defaultdict
from functools import partial, reduce

from oracles.vulkan.listing import Line, float_bits, lines_of
from oracles.vulkan.opcodes import BUILT_INS, CARRIES, COMPONENTS, RESIZES, SHIFTS, TEMPLATES
from warpsmith.backends.targets import SPIRV
from warpsmith.ir import types
from warpsmith.ir.handles import buffer_type
from warpsmith.ir.literals import spell_float, spell_name
from warpsmith.ir.resources import FIRST_WITH_BUFFERS
from warpsmith.ir.types import I1, I8, I32, VOID, ArrayType, FloatType, StructType, Type, VectorType

_BOUND = ("StorageBuffer", "Uniform", "UniformConstant")  # An image here is the address of its buffer.
_SPACES = {"Function": 0, "Input": 0, "Workgroup": 3, "Private": 10} | dict.fromkeys(_BOUND, SPIRV.global_space)
_FLOATS = {"16": types.HALF, "32": types.FLOAT, "64": types.DOUBLE}
_BYTES = buffer_type(SPIRV.shader_prefix, I8, writable=True)
_LAYOUT = SPIRV.layout(FIRST_WITH_BUFFERS)


class Unreadable(Exception):
    """The shader has something that this reader lacks."""


def as_ir(binary: bytes) -> str:
    return read_back(lines_of(binary))[0]


def read_back(lines: list[Line]) -> tuple[str, dict[int, int]]:
    """The IR; and for each of its lines that an instruction in a block became, the index of that instruction."""
    try:
        reader = _Reader(lines)
        return reader.module(), reader.origins
    except KeyError as error:
        raise Unreadable(f"the operand {error}") from None


class _Reader:
    def __init__(self, lines: list[Line]) -> None:
        self._lines = lines
        self._defined = {line.result: line for line in lines}
        self._decorations: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
        for line in lines:
            if line.op in ("Decorate", "MemberDecorate"):
                at = 1 if line.op == "Decorate" else 2
                self._decorations[tuple(line.words[:at])][line.words[at]] = line.words[-1]
        self._entry = next(line.words for line in lines if line.op == "EntryPoint")
        self._out: list[str] = []
        self.origins: dict[int, int] = {}

    def _type(self, name: str) -> Type:
        _, op, words = self._defined[name]
        match op:
            case "TypeVoid" | "TypeBool":
                return VOID if op == "TypeVoid" else I1
            case "TypeInt" | "TypeFloat":
                return types.integer(int(words[0])) if op == "TypeInt" else _FLOATS[words[0]]
            case "TypeVector":
                return VectorType(int(words[1]), self._type(words[0]))
            case "TypeArray":
                return ArrayType(self._integer(words[1]), self._type(words[0]))
            case "TypeRuntimeArray":
                return ArrayType(0, self._type(words[0]))
            case "TypeStruct":
                return StructType(list(map(self._type, words)))
            case "TypePointer":
                return types.pointer(_SPACES[words[0]])
            case "TypeImage" if words[1] == "Buffer":
                return SPIRV.buffer_pointer
        raise Unreadable(f"Op{op}")

    def _type_of(self, name: str) -> Type:
        return self._type(self._defined[name].words[0])

    def _pointee(self, name: str) -> str:
        return self._defined[self._defined[name].words[0]].words[1]

    def _value(self, name: str) -> str:
        _, op, words = self._defined[name]
        if op == "Constant":
            type_ = self._type(words[0])
            return spell_float(type_, float_bits(type_, words[1])) if isinstance(type_, FloatType) else words[1]
        if op == "ConstantComposite":
            kind = type(self._type(words[0]))
            opener, closer = "<>" if kind is VectorType else "[]" if kind is ArrayType else "{}"
            return opener + ", ".join(map(self._typed, words[1:])) + closer
        if op == "Function" or (op == "Variable" and words[1] in ("Private", "Workgroup")):
            return f"@{spell_name(self._entry[2])}" if name == self._entry[1] else f"@id.{name[1:]}"
        plain = {"ConstantTrue": "true", "ConstantFalse": "false", "ConstantNull": "zeroinitializer", "Undef": "undef"}
        return plain.get(op, f"%id.{name[1:]}")

    def _integer(self, name: str) -> int:
        _, op, words = self._defined[name]
        if op not in ("Constant", "ConstantNull"):
            raise Unreadable(f"Op{op}")
        return int(words[1]) if op == "Constant" else 0

    def _typed(self, name: str) -> str:
        return f"{self._type_of(name)} {self._value(name)}"

    def _emit(self, type_: Type, text: str) -> str:
        """Adds an instruction, and gives its result with its type."""
        self._out.append(f"%t{len(self._out)} = {text}")
        return f"{type_} %t{len(self._out) - 1}"

    def _define(self, name: str, value: str) -> None:
        self._out.append(f"{self._value(name)} = select i1 true, {value}, {value}")

    def module(self) -> str:
        first = next(at for at, line in enumerate(self._lines) if line.op == "Function")
        variables = [line for line in self._lines[:first] if line.op == "Variable"]
        for name, _, (_, storage, *initial) in variables:
            if storage in ("Private", "Workgroup"):
                contents = f"{self._type(self._pointee(name))} {self._value(initial[0]) if initial else 'undef'}"
                self._out.append(f"{self._value(name)} = internal addrspace({_SPACES[storage]}) global {contents}")
        for at, line in enumerate(self._lines[first:], first):
            if line.op == "Function":
                self._header(at)
            elif line.op == "Label":
                self._out.append(f"{self._value(line.result)[1:]}:")
                if self._lines[at - 1].op.startswith("Function"):
                    self._prologue(variables)
            elif line.op == "FunctionEnd":
                self._out.append("}")
            elif line.op not in ("FunctionParameter", "Undef"):
                start = len(self._out)
                self._instruction(line)
                self.origins |= dict.fromkeys(range(start + 1, len(self._out) + 1), at)
        return "\n".join(self._out)

    def _header(self, at: int) -> None:
        name, _, (result, _, signature) = self._lines[at]
        parameters = self._lines[at + 1 : at + len(self._defined[signature].words)]
        attributes = ""
        if name == self._entry[1]:
            modes = (line.words for line in self._lines if line.op == "ExecutionMode")
            if not (sizes := next((words[2:] for words in modes if words[:2] == [name, "LocalSize"]), None)):
                raise Unreadable("a workgroup size that is not a literal")
            attributes = f'"hlsl.shader"="compute" "hlsl.numthreads"="{",".join(sizes)}"'
        listed = ", ".join(self._typed(one.result) for one in parameters)
        self._out.append(f"define {self._type(result)} {self._value(name)}({listed}) {attributes} {{")

    def _prologue(self, variables: list[Line]) -> None:
        """Gives a function its own pointer to each buffer and built-in."""
        for name, _, (_, storage, *_) in variables:
            if storage in _BOUND and not self._is_array_of_buffers(name):
                self._define(name, self._buffer(name, "1", "i32 0"))
            elif storage == "Input":
                callee, type_ = BUILT_INS[self._decorations[name,]["BuiltIn"]], self._type(self._pointee(name))
                axes = [f"i32 {axis}" for axis in range(len(types.members(type_)))]
                parts = [self._emit(I32, f"call i32 @llvm.spv.{callee}({axis})") for axis in axes or [""]]
                self._out.append(f"{self._value(name)} = alloca {type_}")
                self._out.append(
                    f"store {self._assembled(type_, parts) if axes else parts[0]}, ptr {self._value(name)}"
                )

    def _is_array_of_buffers(self, name: str) -> bool:
        line = self._defined[name]
        is_buffer = line.op == "Variable" and line.words[1] in _BOUND
        return is_buffer and self._defined[self._pointee(name)].op not in ("TypeStruct", "TypeImage")

    def _buffer(self, name: str, size: str, index: str) -> str:
        decorations = self._decorations[name,]
        where = f"i32 {decorations['DescriptorSet']}, i32 {decorations['Binding']}, i32 {size}, {index}, ptr null"
        handle = self._emit(_BYTES, f"call {_BYTES} @llvm.spv.resource.handlefrombinding({where})")
        pointer = self._type_of(name)
        return self._emit(pointer, f"call {pointer} @llvm.spv.resource.getpointer({handle}, i32 0)")

    def _assembled(self, type_: Type, members: list[str]) -> str:
        value = f"{type_} undef"
        for at, member in enumerate(members):
            value = self._inserted(type_, value, member, [str(at)])
        return value

    def _inserted(self, type_: Type, whole: str, member: str, path: list[str]) -> str:
        if len(path) > 1:
            inner = types.member(type_, int(path[0]))
            member = self._inserted(inner, self._extracted(type_, whole, path[:1]), member, path[1:])
        op, index = ("insertelement", f"i32 {path[0]}") if isinstance(type_, VectorType) else ("insertvalue", path[0])
        return self._emit(type_, f"{op} {whole}, {member}, {index}")

    def _extracted(self, type_: Type, whole: str, path: list[str]) -> str:
        for at in path:
            op, index = ("extractelement", f"i32 {at}") if isinstance(type_, VectorType) else ("extractvalue", at)
            type_ = types.member(type_, int(at))
            whole = self._emit(type_, f"{op} {whole}, {index}")
        return whole

    def _chain(self, base: str, indices: list[str]) -> str:
        pointee, type_, pointer = self._pointee(base), self._type_of(base), self._typed(base)
        if self._is_array_of_buffers(base):
            pointee, *size = self._defined[pointee].words
            pointer, indices = (
                self._buffer(base, self._value(size[0]) if size else "0", self._typed(indices[0])),
                indices[1:],
            )
        for index in indices:
            _, op, members = self._defined[pointee]
            field = self._integer(index) if op == "TypeStruct" else 0
            inner = self._type(members[field])
            if op == "TypeStruct":
                stated = self._decorations[pointee, str(field)].get("Offset")
                step = f"i8, {pointer}, i32 {stated or _LAYOUT.offsets(self._type(pointee))[field]}"
            else:
                distance = str(_LAYOUT.store_size(inner) if op == "TypeRuntimeArray" else _LAYOUT.size(inner))
                stated = self._decorations[pointee,].get("ArrayStride", distance)
                if stated != distance and op == "TypeRuntimeArray" and not isinstance(inner, StructType):
                    raise Unreadable("another layout of a buffer")  # The backend and the application must agree on it.
                step = f"[{stated} x i8], {pointer}, {self._typed(index)}"
            pointer, pointee = self._emit(type_, f"getelementptr {step}"), members[field]
        return pointer

    def _texel(self, image: str, index: str) -> list[str]:
        """The address of each component that the image's format has."""
        count, pointer = COMPONENTS[self._defined[self._defined[image].words[0]].words[6]], SPIRV.buffer_pointer
        place = f"[{count} x i32], {self._typed(image)}, {self._typed(index)}"
        return [self._emit(pointer, f"getelementptr {place}, i32 {at}") for at in range(count)]

    def _resized(self, name: str, type_: Type, ops: tuple[str, str]) -> str:
        source = self._type_of(name)
        if source == type_:
            return self._typed(name)
        narrowing, widening = ops
        op = widening if types.width(source) < types.width(type_) else narrowing
        return self._emit(type_, f"{op} {self._typed(name)} to {type_}")

    def _instruction(self, line: Line) -> None:
        name, op, words = line
        type_, words = (self._type(words[0]), words[1:]) if name else (VOID, words)
        if op == "ExtInst":
            op, words = words[1], words[2:]
        if op in ("Load", "Store") and self._type_of(words[0]) == SPIRV.buffer_pointer:
            pointee = self._pointee(words[0])
            if types.is_aggregate(self._type(pointee)):
                raise Unreadable("an access to a whole struct or array in a buffer")
            op = "CopyObject" if self._defined[pointee].op == "TypeImage" else op
        if op.startswith("GroupNonUniform") and any(word[0] != "%" and word != "Reduce" for word in words):
            raise Unreadable(f"a scan with {op}")
        if op == "ImageWrite":
            for address, value in zip(self._texel(*words[:2]), self._components(words[2:3]), strict=False):
                self._out.append(f"store {value}, {address}, align 1")
        elif op in TEMPLATES:
            self._fill(TEMPLATES[op], name, type_, words)
        elif op == "Variable":
            self._out.append(f"{self._value(name)} = alloca {self._type(self._pointee(name))}")
            self._out += [f"store {self._typed(initial)}, {self._typed(name)}" for initial in words[1:]]
        elif op == "Phi":
            arms = (
                f"[{self._value(one)}, {self._value(label)}]"
                for one, label in zip(words[::2], words[1::2], strict=True)
            )
            self._out.append(f"{self._value(name)} = phi {type_} {', '.join(arms)}")
        elif op == "Switch":
            pairs = zip(words[2::2], words[3::2], strict=True)
            cases = " ".join(
                f"{self._type_of(words[0])} {number}, label {self._value(label)}" for number, label in pairs
            )
            self._out.append(f"switch {self._typed(words[0])}, label {self._value(words[1])} [{cases}]")
        elif op == "FunctionCall":
            call = f"call {type_} {self._value(words[0])}({', '.join(map(self._typed, words[1:]))})"
            self._out.append(call if type_ == VOID else f"{self._value(name)} = {call}")
        else:
            self._define(name, self._computed(op, type_, words))

    def _fill(self, template: str, name: str, type_: Type, words: list[str]) -> None:
        operands = [word for word in words if word.startswith("%")]
        fields = {f"v{at}": self._value(one) for at, one in enumerate(operands)}
        for key, number in (("one", 1), ("bits", types.width(type_))):
            fields[key] = f"splat ({type_.element} {number})" if isinstance(type_, VectorType) else str(number)
        fields["signs"] = types.shaped(type_, types.I32).text
        typed = [self._typed(one) for one in operands if self._defined[one].op != "Label" and template]
        self._out += template.format(*typed, r=name and self._value(name), t=type_, **fields).split("\n")

    def _computed(self, op: str, type_: Type, words: list[str]) -> str:
        if op in RESIZES:
            return self._resized(words[0], type_, RESIZES[op])
        if op in SHIFTS:
            amount = self._resized(words[1], type_, RESIZES["UConvert"]).removeprefix(f"{type_} ")
            return self._emit(type_, f"{SHIFTS[op]} {self._typed(words[0])}, {amount}")
        if op in CARRIES:
            return self._with_carry(CARRIES[op], type_, words)
        match op:
            case "AccessChain" | "InBoundsAccessChain":
                return self._chain(words[0], words[1:])
            case "ImageRead" | "ImageFetch":
                part = types.scalar(type_)
                read = [self._emit(part, f"load {part}, {address}, align 1") for address in self._texel(*words[:2])]
                missing = ["0.0", "0.0", "0.0", "1.0"] if isinstance(part, FloatType) else ["0", "0", "0", "1"]
                whole = [*read, *(f"{part} {one}" for one in missing[len(read) :])][: types.length(type_)]
                return self._assembled(type_, whole) if isinstance(type_, VectorType) else read[0]
            case "Dot":
                return self._dot(words)
            case "FaceForward":
                is_facing = self._emit(types.I1, f"fcmp olt {self._dot(words[1:])}, 0.0")
                turned = self._emit(type_, f"fneg {self._typed(words[0])}")
                return self._emit(type_, f"select {is_facing}, {self._typed(words[0])}, {turned}")
            case "CompositeExtract":
                return self._extracted(self._type_of(words[0]), self._typed(words[0]), words[1:])
            case "CompositeInsert":
                return self._inserted(type_, self._typed(words[1]), self._typed(words[0]), words[2:])
            case "CompositeConstruct" if not isinstance(type_, VectorType):
                return self._assembled(type_, list(map(self._typed, words)))
            case "CompositeConstruct":
                return self._assembled(type_, self._components(words))
            case "VectorShuffle":
                components = dict(enumerate(self._components(words[:2])))
                return self._assembled(
                    type_, [components.get(int(at), f"{types.scalar(type_)} undef") for at in words[2:]]
                )
        raise Unreadable(op)

    def _dot(self, names: list[str]) -> str:
        part = types.scalar(self._type_of(names[0]))

        def combined(op: str, first: str, second: str) -> str:
            return self._emit(part, f"{op} {first}, {second.removeprefix(f'{part} ')}")

        products = list(map(partial(combined, "fmul"), *(self._components([name]) for name in names)))
        return reduce(partial(combined, "fadd"), products)

    def _with_carry(self, callee: str, type_: Type, words: list[str]) -> str:
        """SPIR-V's carry has the type of the sum."""
        number = self._type_of(words[0])
        pair = types.StructType([number, types.shaped(number, types.I1)])
        both = self._emit(pair, f"call {pair} @llvm.{callee}({', '.join(map(self._typed, words))})")
        carry = self._emit(number, f"zext {self._extracted(pair, both, ['1'])} to {number}")
        return self._assembled(type_, [self._extracted(pair, both, ["0"]), carry])

    def _components(self, names: list[str]) -> list[str]:
        """The scalars of these vectors and scalars, in order."""
        found = []
        for name in names:
            type_, value = self._type_of(name), self._typed(name)
            found += [self._extracted(type_, value, [str(at)]) for at in range(len(types.members(type_)))] or [value]
        return found
