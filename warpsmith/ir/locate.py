"""Turns LLVM's complaint about a printed module into an error at a line of the user's file."""

from __future__ import annotations

import re

from warpsmith.errors import InvalidIR
from warpsmith.ir.model import Module
from warpsmith.ir.printer import print_header, print_instruction, print_variable

_TARGET_LINES = 2  # They are printed before a file's own text.


def located_error(module: Module, release: int, complaint: str) -> InvalidIR:
    """LLVM quotes the offending line, so the quotation is looked up."""
    quoted = [line.strip() for line in complaint.replace("input module is broken: ", "").splitlines() if line.strip()]
    parse_error = re.search(r":(\d+):\d+: error: (.*)", complaint)
    first_line = next((line for line in quoted if "input module" not in line), "invalid IR")
    reason = parse_error[2] if parse_error else first_line
    if parse_error and module.written and module.written.text:
        last = module.written.text.rstrip("\n").count("\n") + 1
        return InvalidIR(f"LLVM {release} rejects it: {reason}", min(int(parse_error[1]) - _TARGET_LINES, last))
    lines = {print_variable(variable, release): variable.line for variable in module.variables}
    for function in module.functions:
        header = print_header(function, release)
        lines |= {header: function.line, header + " {": function.line, f"ptr @{function.name}": function.line}
        lines |= {print_instruction(one, release): one.line for one in reversed(list(function.instructions()))}
    by_name = {text.partition(" = ")[0]: line for text, line in lines.items() if " = " in text}
    found = [lines.get(text) or by_name.get(text.partition(" = ")[0]) for text in quoted]
    line = next(filter(None, reversed(found) if "dominate" in reason else found), 0)
    return InvalidIR(f"LLVM {release} rejects it: {reason}", line)
