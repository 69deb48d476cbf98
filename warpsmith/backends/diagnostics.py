"""Reads what a failed tool printed: whose fault it is, and a diagnostic that is the same each time."""

from __future__ import annotations

import re
import tomllib
from functools import cache
from importlib import resources
from typing import NamedTuple

from warpsmith.backends.process import Exit

_BAD_INPUT = re.compile(r"<stdin>:\d+:\d+: error|input module (is broken|cannot be verified)")
BROKEN_MODULE = "Broken module found"
_WARNING = re.compile(r"^(?:\S+: )?(?:WARNING|warning): .*\n", re.MULTILINE)
_MESSAGES = (
    r"Cannot select: (?:\w+: )?(?:(?P<type>\S+) = )?(?P<node>intrinsic \S+|[\w:]+)",
    r"\A(.*)\n(?:.*\n)*?.*Assertion `!verify(?:Function|Module)\(",  # An earlier pass may have broken the IR.
    r"llvm::(?P<function>cast)\(.*? To = (?:llvm::)?(?P<to>\w+)[^\n]*: (?P<assertion>Assertion `.*' failed)",
    r"\b(?P<function>\w+)\([^\n]*: (?P<assertion>Assertion `.*' failed)",
    r"^(?P<reason>.*)\nUNREACHABLE executed(?: at \S*?(?P<file>\w+\.\w+):\d+)?",
    r"\*\*\* (Bad machine code: .*) \*\*\*",
    r"\A(.*)\n(?:.*\n)*?LLVM ERROR: Broken (?:function|module) found",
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
    (r'(Load of|Load at|[Hh]andle(?: creation)? at) "[^"]*"', r"\1 _"),
    (r"0x[0-9a-f]+|\bt\d+\b", "_"),
    (r"\s*\(?(in|on) function:? .*", ""),
    (r"(?<![\w.])\d+\b", "N"),
    (r"\s+", " "),
)


_MOST_CHARACTERS = 1 << 17
_LONG_LINE = re.compile(r"(?m)^(.{4000}).+")


class Diagnostic(NamedTuple):
    message: str  # With all that varies masked.
    place: str = ""  # The running pass, or the instruction that is rejected.
    is_signal: bool = False  # The tool died without a message.


def abridged(text: str) -> str:
    """Both ends of a long output, which is where tools say what is wrong."""
    if len(text) > 2 * _MOST_CHARACTERS:
        text = f"{text[:_MOST_CHARACTERS]}\n[...]\n{text[-_MOST_CHARACTERS:]}"
    return _LONG_LINE.sub(r"\1", text)


def rejects_input(ended: Exit) -> bool:
    """Whether LLVM found the IR invalid before it compiled anything."""
    return _BAD_INPUT.search(ended.errors) is not None


def finds_broken(ended: Exit) -> bool:
    """Whether the verifier stopped the compiler between passes."""
    return BROKEN_MODULE in ended.errors or "Broken function found" in ended.errors


def finds_invalid(verified: Exit) -> bool:
    """For a task that only verifies. The parser aborts on an invalid module with debug info, as a later check would."""
    return rejects_input(verified) or BROKEN_MODULE in verified.errors


def rejects_options(ended: Exit) -> bool:
    return (
        re.search(r"Unknown command line argument|for the -+\S+ option|Too many positional", ended.errors) is not None
    )


def is_diagnostic(ended: Exit) -> bool:
    """Whether LLVM turned the input down in words for its user, and not with an instruction that it got stuck on."""
    return ended.status == 1 and not re.search("LLVM ERROR: (unable to|[Cc]annot select|Broken)", ended.errors)


def is_internal_error(errors: str) -> bool:
    """Whether one of LLVM's checks of itself has failed."""
    return re.search("Assertion|UNREACHABLE|Bad machine code", errors) is not None


def _ending(ended: Exit) -> str:
    return ended.signal.name if ended.signal else f"exit status {ended.status or 0}"


def _complaint(errors: str) -> str | None:
    for pattern in _MESSAGES:
        if match := re.search(pattern, errors, re.MULTILINE):
            message = " ".join(filter(None, match.groups()))
            return f"Cannot select: {message}" if pattern is _MESSAGES[0] else message
    return None


def of_compiler(ended: Exit) -> Diagnostic:
    """The message or else the signal, and the pass that was running."""
    errors = abridged(ended.errors)
    if _HEAP.search(errors):
        return Diagnostic("heap corruption", is_signal=True)
    complaint = _complaint(_WARNING.sub("", errors))
    message = _ending(ended) if complaint is None else complaint
    for varying, mask in _VARYING:
        message = re.sub(varying, mask, message)
    running = re.findall(r"""Running pass ['"]([^'"<]+)""", errors)
    if "Bad machine code" in message:  # The verifier is what was running.
        running = re.findall(r"^# (After .*)", errors, re.MULTILINE)
    return Diagnostic(message.strip()[:200], running[-1] if running else "", complaint is None)


def of_ptxas(ended: Exit) -> Diagnostic:
    """The first complaint, without its line number or the names of registers and symbols."""
    if not (match := re.search(r"(?:error|fatal)\s*: (.*)", abridged(ended.errors))):
        return Diagnostic(_ending(ended), is_signal=True)
    message = re.sub(r"'%[\w$]+'", "'%reg'", match[1])
    message = re.sub(r"(?i)\b(symbol|function|variable|parameter) '[^']*'", r"\1 'name'", message)
    message = re.sub(r"near '(?:[a-zA-Z_$]+|\.[a-zA-Z_$]{3,})\d[\w$]*'", "near 'name'", message)
    return Diagnostic(re.sub(r"(?<=\.[usb])(?!8\b|16|32|64|128)\d+|(?<![\w.])\d+\b(?!\.\d)", "N", message)[:200])


def of_spirv_val(ended: Exit) -> Diagnostic:
    """The complaint without its ids, and the opcode that it is about."""
    errors = abridged(ended.errors)
    complaint = re.search(r"error: (?:line \d+: )?(.*)", errors)
    opcode = re.search(r"^  (?:%\S+ = )?(Op\w+)", errors, re.MULTILINE)
    message = re.sub(
        r"'?\d+\[%[^\]]*\]'?|%\w+|(?<![\w.-])\d+\b(?!\.\d)", "N", complaint[1] if complaint else _ending(ended)
    )
    return Diagnostic(message.strip()[:200], opcode[1] if opcode else "", complaint is None)


@cache
def _declared_limits(target: str) -> list[dict[str, str]]:
    text = resources.files(__package__).joinpath("declared_limits.toml").read_text()
    return [entry for entry in tomllib.loads(text)["limit"] if entry.get("target", target) == target]


def is_declared_limit(ended: Exit, target: str = "nvptx", ir: str = "") -> bool:
    errors = abridged(ended.errors)
    return any(
        re.search(one["message"], errors) and re.search(one.get("ir", ""), ir) for one in _declared_limits(target)
    )
