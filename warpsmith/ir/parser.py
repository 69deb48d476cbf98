"""Parses a whole `.ll` file.

It checks syntax, names and the types of named values, so that it can give a line number. The rest
of verification is left to the compiler under test.
"""

from __future__ import annotations

import re
from dataclasses import replace

from warpsmith.errors import InvalidIR
from warpsmith.ir.literals import spell_name
from warpsmith.ir.model import TERMINATORS, Block, Function, Instruction, Module, Parameter, Variable
from warpsmith.ir.parse_instructions import InstructionParser
from warpsmith.ir.parse_values import ValueParser
from warpsmith.ir.tokens import END
from warpsmith.ir.types import UNMODELLED, VOID, Type

_CARRIED_TERMINATORS = ("invoke", "indirectbr", "callbr", "resume", "catchswitch", "catchret", "cleanupret")
_SKIPPED = ("source_filename", "attributes", "uselistorder", "uselistorder_bb")
_ANNOTATION = re.compile(r'!\d+ = (?:distinct )?!\{[^@]*@("[^"]*"|[^\s,]+), (.*)\}')


def parse_module(text: str) -> Module:
    return _ModuleParser(text).module()


def parse_type(text: str) -> Type:
    return ValueParser(text).type()


class _ModuleParser(InstructionParser):
    def module(self) -> Module:
        tokens = self.tokens
        functions: list[Function] = []
        variables: list[Variable] = []
        others: list[tuple[str, str]] = []
        target = {"triple": "", "datalayout": ""}
        while (word := tokens.peek()) != END:
            if word in ("define", "declare"):
                functions.append(self._function())
            elif word == "target" and tokens.peek(1) in target and tokens.peek(2) == "=":
                _, key, _, value = (tokens.take() for _ in range(4))
                target[key] = value.strip('"')
            elif word in _SKIPPED or word[0] == "^" or self._at_type_definition():
                self._rest_of_line()
            elif word[0] == "@" and (variable := self._variable()):
                variables.append(variable)
            elif word == "module" or (word[0] in "@!$" and tokens.peek(1) == "="):
                others.append((self.carried([word]), self.carried(self._rest_of_line())))
            else:
                raise tokens.expected("a function, a global or a 'target' line")
        module = Module(tuple(functions), tuple(variables), target["triple"], target["datalayout"], tuple(others))
        self._check_symbols(module)
        return _with_annotations(module)

    def _at_type_definition(self) -> bool:
        return self.tokens.peek().startswith("%") and self.tokens.peek(1) == "=" and self.tokens.peek(2) == "type"

    def _rest_of_line(self) -> list[str]:
        words = self.tokens.group()
        while not self.tokens.starts_line:
            words += self.tokens.group()
        return words

    def _check_symbols(self, module: Module) -> None:
        defined: set[str] = set()
        for item in sorted(module.symbols, key=lambda item: item.line):
            if item.name in defined:
                raise InvalidIR(f"@{item.name} is defined twice", item.line)
            defined.add(item.name)
        aliases = {name for name, _ in module.others}
        for name, line in self.symbol_uses:
            if name not in defined and not name.startswith("llvm.") and f"@{spell_name(name)}" not in aliases:
                raise InvalidIR(f"@{name} is not defined", line)

    def _variable(self) -> Variable | None:
        """A global variable, or None, with nothing consumed, for an alias."""
        tokens = self.tokens
        start, line = tokens.at, tokens.line
        name = self.name(tokens.take()[1:])
        tokens.expect("=")
        prefix, space = [], 0
        while tokens.peek() not in ("global", "constant"):
            if tokens.peek() in ("alias", "ifunc"):
                tokens.at = start
                return None
            if tokens.peek() == "addrspace":
                space = self.address_space()
            elif self.at_type() or not tokens.peek().isidentifier():
                raise tokens.expected("'global' or 'constant'")
            else:
                prefix.append(self.carried([tokens.take(), *(tokens.group() if tokens.peek() == "(" else [])]))
        constant, type_ = tokens.take() == "constant", self.type()
        initializer = None if {"external", "extern_weak"} & set(prefix) else self.value(type_)
        align, suffix = 0, []
        while tokens.accept(","):
            if tokens.accept("align"):
                align = tokens.number()
            elif tokens.peek().startswith("!"):
                suffix.append(self.attachment())
            else:
                suffix += self.attributes(same_line=True)
        self.attributes(same_line=True)
        return Variable(name, type_, initializer, space, constant, align, tuple(prefix), tuple(suffix), line)

    def _function(self) -> Function:
        tokens = self.tokens
        line, has_body = tokens.line, tokens.take() == "define"
        while tokens.peek().startswith("!"):  # A declaration's debug information.
            self.attachment()
        prefix, result = self.attributes(), self.type()
        if not tokens.peek().startswith("@"):
            raise tokens.expected("a function name")
        name = self.name(tokens.take()[1:])
        self._next_number = 0
        tokens.expect("(")
        listed = [None if tokens.accept("...") else self._parameter(has_body) for _ in tokens.items(")")]
        attributes = list(self.attributes(same_line=not has_body))
        while has_body and tokens.peek().startswith("!"):
            attributes.append(self.attachment())
        parameters = tuple(parameter for parameter in listed if parameter)
        self.local_uses.clear()
        blocks = self._body() if has_body else ()
        function = Function(name, result, parameters, blocks, prefix, tuple(attributes), None in listed, line=line)
        if has_body:
            self._check_locals(function)
        return function

    def _numbered(self, word: str) -> str:
        """The name of a definition. One with no name takes the next number, as in LLVM."""
        word = word or str(self._next_number)
        if word.isdigit() and len(word) < 10:
            self._next_number = int(word) + 1
        return self.name(word)

    def _parameter(self, named: bool) -> Parameter:
        tokens = self.tokens
        type_, attributes = self.type(), self.attributes()
        name = self._numbered(tokens.take()[1:] if tokens.peek().startswith("%") else "")
        byval = next((parse_type(text[6:-1]) for text in attributes if text.startswith("byval(")), None)
        kept = tuple(text for text in attributes if not text.startswith("byval("))
        return Parameter(type_, name if named else "", kept, byval)

    def _body(self) -> tuple[Block, ...]:
        tokens = self.tokens
        tokens.expect("{")
        blocks: list[Block] = []
        while not blocks or not tokens.accept("}"):
            label = self._numbered(tokens.take() if tokens.peek(1) == ":" else "")
            tokens.accept(":")
            instructions: list[Instruction] = []
            while not instructions or not _ends_block(instructions[-1]):
                if tokens.peek() in ("}", END) or tokens.peek(1) == ":":
                    raise tokens.expected("an instruction that ends the block, such as 'ret' or 'br'")
                spelled = tokens.peek()[1:] if tokens.peek(1) == "=" else ""
                instruction = self.instruction()
                has_result = spelled or instruction.type not in (VOID, UNMODELLED)
                name = self._numbered(spelled) if has_result else instruction.name
                instructions.append(instruction if name == instruction.name else instruction._replace(name=name))
            blocks.append(Block(label, tuple(instructions)))
            while tokens.peek() == "uselistorder":
                self._rest_of_line()
        return tuple(blocks)

    def _check_locals(self, function: Function) -> None:
        defined = {parameter.name: parameter.type for parameter in function.parameters}
        labels = {block.label for block in function.blocks}
        for instruction in function.instructions():
            if instruction.name in defined:
                raise InvalidIR(f"{self._spelled(instruction.name)} is defined twice", instruction.line)
            if instruction.name:
                defined[instruction.name] = instruction.type
            for label in instruction.labels:
                if label not in labels:
                    raise InvalidIR(f"there is no block {self._spelled(label)}", instruction.line)
        for local, line in self.local_uses:
            if local.name not in defined:
                raise InvalidIR(f"{self._spelled(local.name)} is not defined", line)
            if defined[local.name] not in (local.type, UNMODELLED) and "vscale" not in local.type.text:
                reason = f"has type {defined[local.name]}, but is used as {local.type}"
                raise InvalidIR(f"{self._spelled(local.name)} {reason}", line)

    def _spelled(self, name: str) -> str:
        number = name.lstrip("_")
        return "%" + (number if number.isdigit() and self.name(number) == name else name)


def _ends_block(instruction: Instruction) -> bool:
    return instruction.op in TERMINATORS or (
        instruction.op == "verbatim" and instruction.text.startswith(_CARRIED_TERMINATORS)
    )


def _with_annotations(module: Module) -> Module:
    """Moves the entries of !nvvm.annotations to their symbols, so that they are kept or cut with them."""
    others = dict(module.others)
    entries: dict[str, dict[str, None]] = {}  # By symbol, in order and with no repeats.
    for node in dict.fromkeys(re.findall(r"!\d+", others.get("!nvvm.annotations", ""))):
        if match := _ANNOTATION.fullmatch(others.get(node, "")):
            entries.setdefault(match[1].strip('"'), {})[match[2]] = None
    functions = tuple(replace(one, annotations=tuple(entries.get(one.name, ()))) for one in module.functions)
    variables = tuple(replace(one, annotations=tuple(entries.get(one.name, ()))) for one in module.variables)
    kept = tuple(
        (name, text)
        for name, text in module.others
        if name != "!nvvm.annotations" and not _is_annotation(text, entries)
    )
    return replace(module, functions=functions, variables=variables, others=kept)


def _is_annotation(text: str, entries: dict[str, dict[str, None]]) -> bool:
    match = _ANNOTATION.fullmatch(text)
    return match is not None and match[2] in entries.get(match[1].strip('"'), ())
