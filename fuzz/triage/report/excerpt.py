"""A few lines of a compiler's output, with comments and marks."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from fuzz.triage.report.markdown import fenced, shortened

_CONTEXT = 2
_MOST_MARKS = 3
_MOST_CHARACTERS = 160
_COMMENT_COLUMN = 48
_MOST_MESSAGE_LINES, _MOST_FRAMES = 12, 6
_FRAME = re.compile(r"\s*#\d+ 0x[0-9a-f]+ ([^(\s][^(]*)")
_HANDLING = re.compile(
    r"llvm::sys::|SignalHandler|report_fatal_error|llvm_unreachable|^(__|g?raise|gsignal|abort|pthread_)"
)
_DRIVING = re.compile(
    r"PassManager|MachineFunctionPass::runOnFunction|^(llc|opt)?[mM]ain\b"
)  # The same in every crash.


class Row(NamedTuple):
    line: int  # In the file, or 0.
    text: str
    comment: str = ""
    mark: str = ""


class Excerpt(NamedTuple):
    caption: str  # Markdown, which says what the marks stand for.
    rows: tuple[Row, ...]

    @property
    def marked(self) -> list[Row]:
        return [row for row in self.rows if row.mark]

    def markdown(self, language: str, comment: str) -> str:
        texts = [shortened(" ".join(row.text.split()), _MOST_CHARACTERS) for row in self.rows]
        column = max((len(text) for text in texts if len(text) <= _COMMENT_COLUMN), default=0)
        lines = []
        for text, row in zip(texts, self.rows, strict=True):
            remark = "  ".join(filter(None, (row.comment, row.mark and f"<-- {row.mark}")))
            lines.append(f"{text:{column}}  {comment} {remark}" if remark else text)
        return f"{self.caption}\n\n" + fenced("\n".join(lines), language)


def around(text: str, marks: Mapping[int, str], comment: str, context: int = _CONTEXT) -> tuple[Row, ...]:
    """The first few marked lines with their neighbours, apart from blank lines and comments."""
    numbered = enumerate(text.splitlines(), 1)
    lines = [
        (at, line) for at, line in numbered if at in marks or (line.strip() and not line.lstrip().startswith(comment))
    ]
    centres = [index for index, (at, _) in enumerate(lines) if at in marks][:_MOST_MARKS]
    shown = sorted({index for centre in centres for index in range(centre - context, centre + context + 1)})
    rows: list[Row] = []
    for index in (index for index in shown if 0 <= index < len(lines)):
        rows += [Row(0, "...")] if rows and index - 1 not in shown else []
        rows.append(Row(*lines[index], mark=marks.get(lines[index][0], "")))
    return tuple(rows)


def cut(lines: Sequence[str], most: int) -> list[str]:
    return [shortened(line, 200) for line in lines[:most]] + (["..."] if len(lines) > most else [])


def of_message(printed: str) -> str:
    """What a tool says of its failure, the pass that LLVM was running, and the frames nearest to the fault."""
    message, _, dump = printed.partition("PLEASE submit")
    message = message[max(message.find("*** Bad machine code"), 0) :]  # The whole function is printed before that.
    lines = cut([line for line in message.splitlines() if line.strip() and not _FRAME.match(line)], _MOST_MESSAGE_LINES)
    lines += re.findall(r"Running pass .*", dump)[-1:]
    names = [match[1].strip() for line in printed.splitlines() if (match := _FRAME.match(line))]
    inner = takewhile(lambda name: not _DRIVING.search(name), names)
    frames = [f"  in {shortened(name, 120)}" for name in inner if not _HANDLING.search(name)]
    return "\n".join(lines + frames[:_MOST_FRAMES])


def assertion_in(printed: str) -> str:
    """The words of a failed assertion, or its condition if it has none."""
    if not (found := re.search(r"Assertion `(.*)' failed", printed)):
        return ""
    worded = re.search(r'&& "(.*)"', found[1])
    return worded[1].replace('" "', "") if worded else found[1]  # Long words are written as several literals.


def unmasked(diagnostic: str, printed: str) -> str:
    """The tool's own line for a diagnostic whose numbers are masked or whose end is cut off, if one matches."""
    pattern = r"\d+".join(map(re.escape, re.split(r"\bN\b", diagnostic)))
    found = re.search(rf"{pattern}\S*", printed) if diagnostic else None
    return found[0] if found else diagnostic
