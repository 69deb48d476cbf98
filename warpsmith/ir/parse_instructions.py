"""Parses one instruction. One that the model lacks is carried along as text."""

from __future__ import annotations

from itertools import pairwise

from warpsmith.errors import InvalidIR
from warpsmith.ir import types
from warpsmith.ir.model import CASTS, FLOAT_BINARY, INTEGER_BINARY, TAIL_MARKERS, CallAttributes, Instruction, Value
from warpsmith.ir.parse_values import ValueParser
from warpsmith.ir.types import I1, PTR, VOID, FunctionType, StructType, Type, VectorType

_ORDERINGS = ("unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst")
_CONTINUATIONS = ("to", "cleanup", "catch", "filter")  # These begin further lines of invoke and landingpad.
_OPERAND_COUNTS = {
    "fneg": 1,
    "freeze": 1,
    "select": 3,
    "store": 2,
    "atomicrmw": 2,
    "cmpxchg": 3,
    "extractelement": 2,
    "insertelement": 3,
    "shufflevector": 3,
    "extractvalue": 1,
    "insertvalue": 2,
    "fence": 0,
    "unreachable": 0,
}
_WITH_OWN_SYNTAX = ("icmp", "fcmp", "load", "alloca", "getelementptr", "phi", "br", "switch", "ret", "va_arg", "call")
_MODELLED = {*INTEGER_BINARY, *FLOAT_BINARY, *CASTS, *_OPERAND_COUNTS, *_WITH_OWN_SYNTAX}


class InstructionParser(ValueParser):
    def instruction(self) -> Instruction:
        tokens = self.tokens
        line, name = tokens.line, ""
        if tokens.peek().startswith("%") and tokens.peek(1) == "=":
            name = self.name(tokens.take()[1:])
            tokens.take()
        tail = (tokens.take(),) if tokens.peek() in TAIL_MARKERS else ()
        if tokens.peek() not in _MODELLED:
            return self._verbatim()._replace(name=name, line=line)
        op = tokens.take()
        instruction = self._operands(Instruction(op, name=name, flags=tail + self.flags(), line=line))
        return self._trailers(instruction)

    def _verbatim(self) -> Instruction:
        tokens = self.tokens
        if not tokens.peek()[:1].isalpha() and not tokens.peek().startswith("#"):
            raise tokens.expected("an instruction")
        words = tokens.group()
        while tokens.peek() != "}" and (not tokens.starts_line or tokens.peek() in _CONTINUATIONS):
            words += tokens.group()
        labels = tuple(self.name(word[1:]) for before, word in pairwise(words) if before == "label")
        return Instruction("verbatim", types.UNMODELLED, text=self.carried(words), labels=labels)

    def _label(self) -> str:
        if not self.tokens.peek().startswith("%"):
            raise self.tokens.expected("a label")
        return self.name(self.tokens.take()[1:])

    def _next_label(self) -> str:
        self.tokens.expect(",")
        self.tokens.expect("label")
        return self._label()

    def _more_operands(self) -> bool:
        """Takes a comma if an operand follows it, and not `align` or metadata."""
        following = self.tokens.peek(1)
        return following not in ("align", "addrspace") and not following.startswith("!") and self.tokens.accept(",")

    def _listed(self, count: int) -> tuple[Value, ...]:
        found = []
        for index in range(count):
            if index:
                self.tokens.expect(",")
            found.append(self.typed_value())
        return tuple(found)

    def _operands(self, instruction: Instruction) -> Instruction:
        tokens, op = self.tokens, instruction.op
        if op in ("icmp", "fcmp"):
            instruction = instruction._replace(predicate=tokens.take())
        elif op == "atomicrmw":
            instruction = instruction._replace(operation=tokens.take())
        if op in _OPERAND_COUNTS:
            listed, indices = self._listed(_OPERAND_COUNTS[op]), []
            while op.endswith("value") and self._more_operands():
                indices.append(tokens.number())
            if op == "shufflevector":
                self.expand_mask(listed[-1])
            instruction = instruction._replace(operands=listed, indices=tuple(indices))
            return instruction._replace(type=_result_type(instruction))
        if op == "call":
            return self._call(instruction)
        if op == "br":
            if tokens.accept("label"):
                return instruction._replace(labels=(self._label(),))
            return instruction._replace(operands=self._listed(1), labels=(self._next_label(), self._next_label()))
        if op == "switch":
            operands, labels = [self.typed_value()], [self._next_label()]
            tokens.expect("[")
            while not tokens.accept("]"):
                operands.append(self.typed_value())
                labels.append(self._next_label())
            return instruction._replace(operands=tuple(operands), labels=tuple(labels))
        return self._after_type(instruction, self.type())

    def _after_type(self, instruction: Instruction, type_: Type) -> Instruction:
        tokens, op = self.tokens, instruction.op
        if op == "ret":
            return instruction if type_ == VOID else instruction._replace(operands=(self.value(type_),))
        if op == "phi":
            return self._phi(instruction._replace(type=type_))
        if op in ("load", "alloca", "getelementptr"):
            operands = []
            while self._more_operands():
                operands.append(self.typed_value())
            instruction = instruction._replace(operands=tuple(operands))
            if op == "alloca":
                return instruction._replace(type=PTR, subject=type_)
            if not operands:
                raise tokens.expected(f"a comma and a pointer in '{op}'")
            if op == "load":
                return instruction._replace(type=type_)
            vector = next((operand.type for operand in operands if isinstance(operand.type, VectorType)), PTR)
            return instruction._replace(type=types.shaped(vector, types.scalar(operands[0].type)), subject=type_)
        first = self.value(type_)
        tokens.expect("to" if op in CASTS else ",")
        if op in CASTS or op == "va_arg":
            return instruction._replace(operands=(first,), type=self.type())
        result = types.shaped(type_, I1) if op in ("icmp", "fcmp") else type_
        return instruction._replace(operands=(first, self.value(type_)), type=result)

    def _phi(self, instruction: Instruction) -> Instruction:
        tokens = self.tokens
        values, labels = [], []
        while tokens.accept("["):
            values.append(self.value(instruction.type))
            tokens.expect(",")
            labels.append(self._label())
            tokens.expect("]")
            self._more_operands()
        return instruction._replace(operands=tuple(values), labels=tuple(labels))

    def _call(self, instruction: Instruction) -> Instruction:
        tokens = self.tokens
        result_attributes, type_ = self.attributes(), self.type()
        operands, argument_attributes = [self.value(PTR)], []
        tokens.expect("(")
        for _ in tokens.items(")"):
            argument_type = self.type()
            argument_attributes.append(() if argument_type == types.METADATA else self.attributes())
            operands.append(self.value(argument_type))
        function_attributes = self.attributes(same_line=True)
        if tokens.peek() == "[":
            function_attributes += (self.carried(tokens.group()),)
        return instruction._replace(
            type=type_.result if isinstance(type_, FunctionType) else type_,
            subject=type_ if isinstance(type_, FunctionType) and type_.variadic else None,
            operands=tuple(operands),
            attributes=CallAttributes(result_attributes, tuple(argument_attributes), function_attributes),
        )

    def _trailers(self, instruction: Instruction) -> Instruction:
        tokens = self.tokens
        ordering = []
        if tokens.peek() == "syncscope":
            ordering.append(self.carried([tokens.take(), *tokens.group()]))
        while tokens.peek() in _ORDERINGS and not tokens.starts_line:
            ordering.append(tokens.take())
        if ordering:
            instruction = instruction._replace(ordering=" ".join(ordering))
        metadata = []
        while tokens.accept(","):
            if tokens.accept("align"):
                instruction = instruction._replace(align=tokens.number())
            elif tokens.peek() == "addrspace" and instruction.op == "alloca":
                instruction = instruction._replace(type=types.pointer(self.address_space()))
            elif tokens.peek().startswith("!"):
                metadata.append(self.attachment())
            else:
                raise tokens.expected("'align' or metadata after the comma")
        return instruction._replace(metadata=tuple(metadata)) if metadata else instruction

    def attachment(self) -> str:
        """A metadata attachment, such as `!range !0` or `!invariant.load !{}`."""
        tokens = self.tokens
        words = [tokens.take(), tokens.take()]
        if words[1] == "!" or tokens.peek() == "(":
            words += tokens.group()
        return self.carried(words)


def _result_type(instruction: Instruction) -> Type:
    op, operands = instruction.op, instruction.operands
    if op in ("store", "fence", "unreachable"):
        return VOID
    if op in ("select", "atomicrmw"):
        return operands[1].type
    if op == "cmpxchg":
        return StructType([operands[1].type, I1])
    first = operands[0].type
    if op == "extractelement":  # A scalable vector is carried as text, so its element's type is not known.
        return types.UNMODELLED if "vscale" in first.text else types.scalar(first)
    if op == "shufflevector":
        return types.shaped(operands[2].type, types.scalar(first))
    if op == "extractvalue":
        for index in instruction.indices:
            if not types.is_aggregate(first) or (isinstance(first, StructType) and index >= len(first.fields)):
                raise InvalidIR(f"{first} has no member {index}", instruction.line)
            first = types.member(first, index)
    return first
