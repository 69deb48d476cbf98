"""Parses types, values and attributes: the parts that instructions and definitions are made of."""

from __future__ import annotations

import re

from warpsmith import limits
from warpsmith.errors import InvalidIR, PastLimit
from warpsmith.ir import types
from warpsmith.ir.handles import target_type
from warpsmith.ir.literals import read_float, read_string, spell_name
from warpsmith.ir.model import (
    CASTS,
    FAST_MATH,
    INTEGER_BINARY,
    POISON_FLAGS,
    Attributes,
    Composite,
    Constant,
    Expression,
    Filler,
    Instruction,
    Local,
    Symbol,
    Value,
    Verbatim,
)
from warpsmith.ir.tokens import LOOKAHEAD, Tokens, join, nesting_of
from warpsmith.ir.types import ArrayType, FloatType, FunctionType, IntType, PointerType, StructType, Type, VectorType

_PLAIN_TYPES = {"void", "label", "metadata", "token", "x86_fp80", "ppc_fp128", "x86_mmx", "x86_amx"}
_TYPE_WORDS = {"ptr", "{", "[", "<", "target", *_PLAIN_TYPES, *types.FLOATS}
_COMMON_TYPES: dict[str, Type] = {
    one.text: one for one in (types.PTR, types.I1, types.I8, types.I16, types.I32, types.I64, *types.FLOATS.values())
}
_EXPRESSIONS = {*CASTS, *INTEGER_BINARY, "getelementptr", "select", "icmp", "fcmp"}
_EXPRESSIONS |= {"extractelement", "insertelement", "shufflevector"}
_CARRIED_VALUES = {"asm", "blockaddress", "dso_local_equivalent", "no_cfi", "none", "ptrauth"}
_VALUE_WORDS = {"true", "false", "null", "undef", "poison", "zeroinitializer", "splat", *_EXPRESSIONS, *_CARRIED_VALUES}
_TYPE_ATTRIBUTES = {"byval", "sret", "byref", "inalloca", "preallocated", "elementtype"}
_WORD_ATTRIBUTES = {"align", "cc", "section", "gc", "partition"}
_FLAGS = {*POISON_FLAGS, *FAST_MATH, "volatile", "atomic", "weak", "inalloca", "swifterror"}
_INTEGER_TYPE = re.compile(r"i[1-9]\d{0,6}")
_KEYWORD = re.compile(r"[a-z_]\w*")
_LONGEST_SPLAT = 1 << 16  # A longer one is carried along as text.
_BYTES = [Constant(types.I8, byte) for byte in range(256)]


class ValueParser:
    def __init__(self, text: str) -> None:
        self.tokens = tokens = Tokens(text)
        # Numbered values get names, because a deleted one would leave a gap that LLVM rejects.
        self._number_prefix = "_" * (1 + max(map(len, re.findall(r'(?:^|[%@\s"])(_+)\d+\b', text)), default=0))
        self._type_positions: dict[str, int] = {}
        self._group_positions: dict[str, int] = {}
        self._named_types: dict[str, Type] = {}
        self._groups: dict[str, Attributes] = {}
        self._expanded = 0
        self.local_uses: list[tuple[Local, int]] = []
        self.symbol_uses: list[tuple[str, int]] = []
        for at, word in enumerate(tokens.words):
            if word == "=" and tokens.words[at + 1] == "type":
                self._type_positions[tokens.words[at - 1]] = at + 2
            elif word == "attributes" and tokens.words[at + 1].startswith("#"):
                self._group_positions[tokens.words[at + 1]] = at + 4

    def expand(self, characters: int) -> None:
        """Counts text that the file abbreviates. The model and the printer write it out at every use."""
        self._expanded += characters
        if self._expanded > limits.EXPANDED_CHARACTERS:
            limit = f"the limit of {limits.EXPANDED_CHARACTERS >> 20} MiB"
            reason = f"with its types, constants and attributes written out, the file is larger than {limit}"
            raise PastLimit(reason, self.tokens.line)

    def expand_mask(self, mask: Value) -> None:
        """LLVM writes out the mask of a shufflevector, even if it is `zeroinitializer`."""
        if isinstance(mask, Filler):
            self.expand(len("i32 0, ") * types.length(mask.type))

    def name(self, word: str) -> str:
        """The model's name for a label, or for what follows a sigil."""
        if not word.isdigit():
            return word.strip('"')
        self.expand(len(self._number_prefix))
        return self._number_prefix + word

    def carried(self, words: list[str]) -> str:
        """Text to pass on unparsed, with the same renaming and expansion as the parsed parts."""

        def rewrite(word: str) -> str:
            if word in self._type_positions:
                return self._counted(self._named_type(word)).text
            if word in self._group_positions:
                return " ".join(self._attribute_group(word))
            return word[0] + spell_name(self.name(word[1:])) if word[0] in "%@" else word

        return join([rewrite(word) for word in words])

    def at_type(self) -> bool:
        word = self.tokens.peek()
        return word in _TYPE_WORDS or word.startswith("%") or _INTEGER_TYPE.fullmatch(word) is not None

    def type(self) -> Type:
        tokens = self.tokens
        if (common := _COMMON_TYPES.get(tokens.peek())) and tokens.peek(1) not in ("*", "addrspace", "("):
            tokens.take()
            return common
        with tokens.nested():
            # A typed pointer's pointee is dropped unread: it may be the struct that is being defined.
            is_pointee = tokens.peek() in self._type_positions and tokens.peek(1) in ("*", "addrspace")
            found = Type(tokens.take()) if is_pointee else self._base_type()
            while True:
                if tokens.peek() == "*" or (tokens.peek() == "addrspace" and tokens.peek(4) == "*"):
                    found = types.pointer(self.address_space())
                    tokens.expect("*")
                elif tokens.accept("("):
                    listed = [None if tokens.accept("...") else self.type() for _ in tokens.items(")")]
                    found = self._counted(FunctionType(found, [type_ for type_ in listed if type_], None in listed))
                else:
                    break
        return self._counted(found)

    def _counted(self, type_: Type) -> Type:
        if len(type_.text) > limits.TYPE_CHARACTERS:
            reason = f"a type is longer than the limit of {limits.TYPE_CHARACTERS} characters"
            raise PastLimit(reason, self.tokens.line)
        self.expand(len(type_.text))
        return type_

    def address_space(self) -> int:
        if not self.tokens.accept("addrspace"):
            return 0
        self.tokens.expect("(")
        space = self.tokens.number()
        self.tokens.expect(")")
        return space

    def _base_type(self) -> Type:
        tokens = self.tokens
        if not self.at_type():
            raise tokens.expected("a type")
        if tokens.peek() == "<" and tokens.peek(1) == "vscale":
            return Type(self.carried(tokens.group()))
        word = tokens.take()
        if word == "ptr":
            return types.pointer(self.address_space())
        if word == "target":
            return self._target_type()
        if word.startswith("%"):
            return self._named_type(word)
        packed = word == "<" and tokens.accept("{")
        if word == "{" or packed:
            fields = [self.type() for _ in tokens.items("}")]
            if packed:
                tokens.expect(">")
            return StructType(fields, packed)
        if word in ("[", "<"):
            count = tokens.number()
            tokens.expect("x")
            element = self.type()
            tokens.expect("]" if word == "[" else ">")
            return ArrayType(count, element) if word == "[" else VectorType(count, element)
        if word in _PLAIN_TYPES:
            return Type(word)
        return types.FLOATS.get(word) or types.integer(int(word[1:]))

    def _target_type(self) -> Type:
        tokens = self.tokens
        tokens.expect("(")
        name = tokens.take()
        parameters: list[Type | int] = []
        while tokens.accept(","):
            parameters.append(self.type() if self.at_type() else tokens.number())
        tokens.expect(")")
        return target_type(name.strip('"'), *parameters)

    def _named_type(self, word: str) -> Type:
        tokens = self.tokens
        if word not in self._type_positions:
            raise InvalidIR(
                f"expected a type, found '{word}', which is not defined as one", tokens.lines[tokens.at - 1]
            )
        if word not in self._named_types:
            resume, tokens.at = tokens.at, self._type_positions[word]
            self._named_types[word] = StructType([]) if tokens.accept("opaque") else self.type()
            tokens.check_nesting(nesting_of(self._named_types[word].text))
            tokens.at = resume
        return self._named_types[word]

    def flags(self) -> tuple[str, ...]:
        found = []
        while self.tokens.peek() in _FLAGS:
            found.append(self.tokens.take())
        if self.tokens.accept("inrange"):  # A promise about virtual tables, safe to forget.
            self.tokens.group()
        return tuple(found)

    def attributes(self, same_line: bool = False) -> Attributes:
        """Keywords and `"key"="value"` pairs, up to a type, a value or punctuation."""
        tokens = self.tokens
        found: list[str] = []
        while not (same_line and tokens.starts_line):
            word = tokens.peek()
            if word[:1] == "#" and word[1:].isdigit():
                found += self._attribute_group(tokens.take())
            elif word.startswith('"'):
                found.append(tokens.take() + ("=" + tokens.take() if tokens.accept("=") else ""))
            elif _KEYWORD.fullmatch(word) and word not in _VALUE_WORDS and not self.at_type() and word[1:3] != "0x":
                found.append(self._keyword_attribute(tokens.take()))
            else:
                break
        return tuple(found)

    def _keyword_attribute(self, word: str) -> str:
        tokens = self.tokens
        if word in _TYPE_ATTRIBUTES and tokens.accept("("):
            type_ = self.type()
            tokens.expect(")")
            return f"{word}({type_})"
        if tokens.accept("="):  # Attribute groups spell `align 4` as `align=4`.
            return f"align {tokens.take()}" if word == "align" else f"{word}({tokens.take()})"
        if tokens.peek() == "(":
            group = tokens.group()
            return f"align {group[1]}" if word == "align" else self.carried([word, *group])
        if word in ("personality", "prefix", "prologue"):
            start = tokens.at
            self.typed_value()
            return self.carried([word, *tokens.words[start : tokens.at]])
        if word == "align":
            return f"align {tokens.number()}"
        return f"{word} {tokens.take()}" if word in _WORD_ATTRIBUTES else word

    def _attribute_group(self, word: str) -> Attributes:
        """A group's attributes. LLVM ignores a group that is never defined, as excerpts often have."""
        tokens = self.tokens
        if word not in self._group_positions:
            return ()
        if word not in self._groups:
            resume, tokens.at = tokens.at, min(self._group_positions[word], len(tokens.words) - LOOKAHEAD)
            with tokens.nested():
                self._groups[word] = self.attributes()
            tokens.expect("}")
            tokens.at = resume
        self.expand(sum(map(len, self._groups[word])) + len(self._groups[word]))
        return self._groups[word]

    def typed_value(self) -> Value:
        return self.value(self.type())

    def value(self, type_: Type) -> Value:
        tokens = self.tokens
        word, line = tokens.peek(), tokens.line
        if type_ == types.METADATA or word in _CARRIED_VALUES:
            return self._carried_value(type_)
        if word.startswith("%"):
            local = Local(type_, self.name(tokens.take()[1:]))
            self.local_uses.append((local, line))
            return local
        if word.startswith("@"):
            symbol = Symbol(type_, self.name(tokens.take()[1:]))
            self.symbol_uses.append((symbol.name, line))
            return symbol
        if word in ("undef", "poison", "zeroinitializer"):
            return Filler(type_, tokens.take())
        if word in _EXPRESSIONS or word in ("{", "[", "<", "splat") or word.startswith('c"'):
            with tokens.nested():
                return self._expression(type_) if word in _EXPRESSIONS else self._composite(type_)
        if type_.text in ("x86_fp80", "ppc_fp128"):
            return Verbatim(type_, tokens.take())
        bits = _scalar_bits(type_, word)
        if bits is None:
            raise tokens.expected(f"a value of type {type_}")
        if bits >> 128:  # `-1` is short, but sets every bit of its type.
            self.expand(bits.bit_length() // 4)
        tokens.take()
        return Constant(type_, bits)

    def _carried_value(self, type_: Type) -> Verbatim:
        tokens = self.tokens
        is_assembly = tokens.peek() == "asm"
        words = tokens.group()
        while tokens.peek() != "(" if is_assembly else tokens.peek() not in (",", ")", "]", "}", ">"):
            if tokens.starts_line:
                break
            words += tokens.group()
        return Verbatim(type_, self.carried(words))

    def _composite(self, type_: Type) -> Value:
        tokens = self.tokens
        line, word = tokens.line, tokens.take()
        elements: list[Value]
        if word == "splat":
            return self._splat(type_)
        if word.startswith("c"):
            elements = [_BYTES[byte] for byte in read_string(word[1:])]
        else:
            packed = word == "<" and tokens.accept("{")
            closer = "}" if packed else {"{": "}", "[": "]", "<": ">"}[word]
            elements = [self.typed_value() for _ in tokens.items(closer)]
            if packed:
                tokens.expect(">")
        count = type_.count if isinstance(type_, ArrayType | VectorType) else len(types.members(type_))
        if not isinstance(type_, ArrayType | VectorType | StructType) or count != len(elements):
            raise InvalidIR(f"this constant is not of type {type_}", line)
        return Composite(type_, tuple(elements))

    def _splat(self, type_: Type) -> Value:
        tokens = self.tokens
        start, expanded = tokens.at, self._expanded
        tokens.expect("(")
        element = self.typed_value()
        size = sum(len(word) + 1 for word in tokens.words[start + 1 : tokens.at]) + self._expanded - expanded
        tokens.expect(")")
        self.expand(size * types.length(type_))  # LLVM writes it out too.
        if not isinstance(type_, VectorType) or type_.count > _LONGEST_SPLAT:
            return Verbatim(type_, self.carried(["splat", *tokens.words[start : tokens.at]]))
        return Composite(type_, (element,) * type_.count)

    def _expression(self, type_: Type) -> Expression:
        tokens = self.tokens
        op, flags = tokens.take(), self.flags()
        predicate = tokens.take() if op in ("icmp", "fcmp") else ""
        tokens.expect("(")
        subject = None
        if op == "getelementptr":
            subject = self.type()
            tokens.expect(",")
        operands, result = [], type_
        for _ in tokens.items(")"):
            tokens.accept("inrange")
            operands.append(self.typed_value())
            if op in CASTS:
                tokens.expect("to")
                result = self.type()
        if not operands:
            raise InvalidIR(f"'{op}' needs an operand", tokens.line)
        if op == "shufflevector":
            self.expand_mask(operands[-1])
        return Expression(
            type_, Instruction(op, result, tuple(operands), flags=flags, predicate=predicate, subject=subject)
        )


def _scalar_bits(type_: Type, word: str) -> int | None:
    if isinstance(type_, FloatType):
        return read_float(type_, word)
    if isinstance(type_, PointerType):
        return 0 if word == "null" else None
    if not isinstance(type_, IntType):
        return None
    if word in ("true", "false"):
        return int(word == "true") if type_.bits == 1 else None
    if re.fullmatch(r"-?\d{1,4000}", word):
        return int(word) % (1 << type_.bits)
    if re.fullmatch(r"[us]0x[0-9a-fA-F]+", word):
        number = int(word[3:], 16)  # LLVM takes the highest set bit of `s0x` as its sign.
        return (number - (1 << number.bit_length() if word[0] == "s" and number else 0)) % (1 << type_.bits)
    return None
