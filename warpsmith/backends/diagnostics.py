"""Reads what a failed tool printed: whose fault it is, and a signature that is the same each time."""

from __future__ import annotations

import re
import signal
import tomllib
from functools import cache
from importlib import resources

from warpsmith.backends.process import Exit

_BAD_INPUT = re.compile(r"<stdin>:\d+:\d+: error|input module (is broken|cannot be verified)")
_WARNING = re.compile(r"^(?:\S+: )?(?:WARNING|warning): .*\n", re.MULTILINE)
_MESSAGES = (
    r"Cannot select: (?:\w+: )?(?:(?P<type>\S+) = )?(?P<node>intrinsic \S+|[\w:]+)",
    r"(?P<function>\w+)\([^\n]*: (?P<assertion>Assertion `.*' failed)",
    r"^(?P<reason>.*)\nUNREACHABLE executed(?: at \S*?(?P<file>\w+\.\w+):\d+)?",
    r"\*\*\* (Bad machine code: .*) \*\*\*",
    r"^(.*)\n(?:.*\n)*?LLVM ERROR: Broken (?:function|module) found",
    r"LLVM ERROR: ((?:unable to|cannot) [\w ]+:) (?:%.*? = )?(?:[a-z]+ )*([A-Za-z_]+)",
    r"LLVM ERROR: (.*)",
    r"error: (?:<unknown>:0:0: )?(?:in function .*?\): )?(.*)",
    r"^(terminate called|\*\*\* stack smashing)",
)
# Where glibc notices, and in what words, is chance.
_HEAP = re.compile(
    r"^(?:(?:free|malloc|realloc|munmap_chunk|\w+_consolidate)\(\)|double free|corrupted)|malloc assertion failure",
    re.MULTILINE,
)
_VARYING = (
    (r"(in static initializer|Undefined external symbol \"__[a-z]+?)(?:(?<=r):.*|(?:[hsdt][fi])+\d?\")", r"\1"),
    (r"0x[0-9a-f]+|\bt\d+\b", "_"),
    (r"\s*\(?(in|on) function:? .*", ""),
    (r"(?<![\w.])\d+\b", "N"),
    (r"\s+", " "),
)


def rejects_input(ended: Exit) -> bool:
    """Whether LLVM found the IR invalid before it compiled anything."""
    return _BAD_INPUT.search(ended.errors) is not None


def is_diagnostic(ended: Exit) -> bool:
    """Whether LLVM turned the input down in words for its user, and not with an instruction that it got stuck on."""
    return ended.status == 1 and not re.search("LLVM ERROR: (unable to|[Cc]annot select|Broken)", ended.errors)


def _ending(ended: Exit) -> str:
    status = ended.status or 0
    number = -status if status < 0 else status - 128  # A wrapper script reports a signal as 128 and its number.
    return signal.Signals(number).name if number in set(signal.Signals) else f"exit status {status}"


def crash_signature(ended: Exit) -> str:
    """The message with all that varies masked, or the signal; and the pass that was running."""
    if _HEAP.search(ended.errors):
        return "heap corruption"
    message, errors = _ending(ended), _WARNING.sub("", ended.errors)
    for index, pattern in enumerate(_MESSAGES):
        if match := re.search(pattern, errors, re.MULTILINE):
            message = "Cannot select: " * (index == 0) + " ".join(filter(None, match.groups()))
            break
    for varying, mask in _VARYING:
        message = re.sub(varying, mask, message)
    running = re.findall(r"""Running pass ['"]([^'"<]+)""", ended.errors)
    if "Bad machine code" in message:  # The verifier is what was running.
        running = re.findall(r"^# (After .*)", ended.errors, re.MULTILINE)
    return message.strip()[:200] + (f" [{running[-1]}]" if running else "")


def ptxas_signature(ended: Exit) -> str:
    """The first complaint, without its line number or the names of registers and symbols."""
    if not (match := re.search(r"(?:error|fatal)\s*: (.*)", ended.errors)):
        return f"ptxas: {_ending(ended)}"
    message = re.sub(r"'%[\w$]+'", "'%reg'", match[1])
    message = re.sub(r"(?i)\b(symbol|function|variable|parameter) '[^']*'", r"\1 'name'", message)
    message = re.sub(r"near '[a-zA-Z_$]+\d[\w$]*'", "near 'name'", message)
    return "ptxas: " + re.sub(r"(?<=\.[usb])(?!8\b|16|32|64|128)\d+|(?<![\w.])\d+\b(?!\.\d)", "N", message)[:200]


def validator_signature(ended: Exit) -> str:
    """spirv-val's complaint without its ids, and the opcode that it is about."""
    complaint = re.search(r"error: (?:line \d+: )?(.*)", ended.errors)
    opcode = re.search(r"^  (?:%\S+ = )?(Op\w+)", ended.errors, re.MULTILINE)
    message = re.sub(
        r"'?\d+\[%[^\]]*\]'?|%\w+|(?<![\w.-])\d+\b(?!\.\d)", "N", complaint[1] if complaint else _ending(ended)
    )
    return f"spirv-val: {message.strip()[:200]}" + (f" [{opcode[1]}]" if opcode else "")


@cache
def _declared_limits(target: str) -> list[str]:
    text = resources.files(__package__).joinpath("declared_limits.toml").read_text()
    return [entry["message"] for entry in tomllib.loads(text)["limit"] if entry.get("target", target) == target]


def is_declared_limit(ended: Exit, target: str = "nvptx") -> bool:
    return any(re.search(pattern, ended.errors) for pattern in _declared_limits(target))
