"""Who refers to whom: cutting a module down to what one function needs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from warpsmith.ir.model import Composite, Expression, Function, Module, Symbol, Value, Variable, Verbatim

_REFERENCE = re.compile(r'[@$](?:"[^"]*"|[-\w$.]+)|!\d+|"[^"]*"')


def parts_of(value: Value) -> Iterator[Value]:
    """A value and every value inside it."""
    yield value
    if isinstance(value, Composite | Expression):
        for inner in value.elements if isinstance(value, Composite) else value.instruction.operands:
            yield from parts_of(inner)


def _in_text(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        yield from (found.replace('"', "") for found in _REFERENCE.findall(text) if found[0] != '"')


def _in_values(values: Iterable[Value]) -> Iterator[str]:
    for value in values:
        for part in parts_of(value):
            if isinstance(part, Symbol):
                yield "@" + part.name
            elif isinstance(part, Verbatim):
                yield from _in_text([part.text])


def _references(item: Function | Variable | str) -> Iterator[str]:
    if isinstance(item, str):
        yield from _in_text([item])
        return
    yield "$" + item.name  # A bare `comdat` means the one of the same name.
    if isinstance(item, Variable):
        yield from _in_values([item.initializer] if item.initializer else [])
        yield from _in_text(item.suffix)
        return
    yield from _in_text(item.attributes + item.annotations)
    for instruction in item.instructions():
        yield from _in_values(instruction.operands)
        if instruction.metadata or instruction.op in ("verbatim", "call"):
            yield from _in_text([*instruction.metadata, instruction.text, *instruction.attributes.function])


def reachable(module: Module, roots: Iterable[str]) -> set[str]:
    """The names, with their sigils, of all that the named functions need."""
    items: dict[str, Function | Variable | str] = {name.replace('"', ""): text for name, text in module.others}
    items |= {"@" + item.name: item for item in module.symbols}
    pending = ["@" + root for root in (*roots, *module.kept)]
    pending += [name for name, _ in module.others if name == "module" or re.match(r"!\D", name)]
    seen: set[str] = set()
    while pending:
        name = pending.pop()
        if name not in seen and name in items:
            seen.add(name)
            pending += _references(items[name])
    return seen


def only_what_is_used(module: Module, *roots: str) -> Module:
    kept = reachable(module, roots)
    return replace(
        module,
        functions=tuple(function for function in module.functions if "@" + function.name in kept),
        variables=tuple(variable for variable in module.variables if "@" + variable.name in kept),
        others=tuple(entry for entry in module.others if entry[0].replace('"', "") in kept),
    )


def keeping_unused(module: Module, root: str) -> Module:
    """The same module, from which `only_what_is_used` cuts no symbol but the declarations of intrinsics."""
    used = reachable(replace(module, kept=()), [root])
    names = [one.name for one in module.symbols if isinstance(one, Variable) or not one.name.startswith("llvm.")]
    return replace(module, kept=tuple(name for name in names if "@" + name not in used))
