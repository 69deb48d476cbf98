"""What the `RUN` lines of a lit test tell `llc` and `opt`. They are only read: nothing of them is executed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from warpsmith.backends.llc_options import allowed_option, is_feature
from warpsmith.backends.targets import PtxVersion

_RUN = re.compile(r"^[^\S\n]*;+[^\S\n]*RUN:(.*)$", re.MULTILINE)
_SEPARATOR = re.compile(r"\|+|&&|;|%[{}]")
_TOOL = re.compile(r"(?:\S*[/%])?(llc|opt)(?:-\d+)?")
_NAME = re.compile(r"\w[\w.-]{0,100}", re.ASCII)  # Not a substitution such as `sm_${sm}`, and not an option.
_PTX = re.compile(r"\+ptx(\d\d?)(\d)")
_NAMING = {"mtriple": "triple", "march": "march", "mcpu": "cpu"}
_MOST_COMMANDS = 256


@dataclass(frozen=True)
class Command:
    """One run of `llc` or `opt`. An option that is not a field here is ignored."""

    is_llc: bool = True
    must_fail: bool = False
    triple: str = ""
    march: str = ""
    cpu: str = ""
    ptx: PtxVersion | None = None
    mattr: tuple[str, ...] = ()
    level: int | None = None
    global_isel: bool = False
    options: tuple[str, ...] = ()
    is_partial: bool = False  # It runs only some of the backend.

    def triple_over(self, own: str) -> str:
        """As in llc, `-mtriple` replaces the module's own, and `-march` only its first part."""
        triple = self.triple or own
        return "-".join([self.march, *triple.split("-")[1:]]) if self.march else triple

    def with_features(self, text: str) -> Command:
        """From a list as in `-mattr`, where a name with no sign is turned on."""
        signed = [word if word.startswith(("+", "-")) else f"+{word}" for word in text.split(",")]
        versions = [(int(match[1]), int(match[2])) for match in map(_PTX.fullmatch, signed) if match]
        others = [word for word in signed if is_feature(word) and not word.startswith(("+ptx", "+sm_"))]
        return replace(self, ptx=max(versions, default=self.ptx), mattr=(*self.mattr, *others))


def commands_in(text: str) -> list[Command]:
    """In the file's order, with no repeats."""
    script = "\n".join(line.strip() for line in _RUN.findall(text)).replace("\\\n", " ")
    found: dict[Command, None] = {}
    for part in (part for line in script.splitlines() for part in _SEPARATOR.split(line)):
        if len(found) < _MOST_COMMANDS and (command := _command(re.sub("['\"]", "", part).split())):
            found[command] = None
    return list(found)


def _command(words: list[str]) -> Command | None:
    start = next((at for at, word in enumerate(words) if word not in ("not", "--crash", "env") and "=" not in word), 0)
    if not words or not (tool := _TOOL.fullmatch(words[start])):
        return None
    command = Command(tool[1] == "llc", "not" in words[:start])
    mattr: list[str] = []
    options: list[str] = []
    for name, value in _options(words[start + 1 :]):
        if name in _NAMING and _NAME.fullmatch(value):
            command = replace(command, **{_NAMING[name]: value})  # type: ignore[arg-type]
        elif name.startswith(("stop-", "start-")):
            command = replace(command, is_partial=True)
        elif name == "mattr":
            mattr.append(value)
        elif command.is_llc and (level := re.fullmatch(r"O([0-3])", name + value)):
            command = replace(command, level=int(level[1]))
        elif command.is_llc and name == "global-isel":
            command = replace(command, global_isel=value.lower() in ("", "1", "true"))
        elif command.is_llc and (option := allowed_option(f"-{name}={value}" if value else f"-{name}")):
            options.append(option)
    return replace(command.with_features(",".join(mattr)), options=tuple(dict.fromkeys(options)))


def _options(words: list[str]) -> Iterator[tuple[str, str]]:
    rest = iter(words)
    for word in rest:
        if word.startswith("-"):
            name, equals, value = word.lstrip("-").partition("=")
            yield name, next(rest, "") if not equals and (name in _NAMING or name == "mattr") else value
