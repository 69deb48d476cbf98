"""Kills the process groups of a parent that has ended, however it ended.

It runs as a script beside the parent, which writes `+GROUP` and `-GROUP` lines to its input. The kernel's own
signal on a parent's death would not do: it follows the thread that forked, and misses the children of a wrapper script.
A child that started just before the parent ended has no line yet, so it is found by a mark in its environment.
"""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path


def main() -> None:
    groups = set()
    for line in sys.stdin:
        if line.startswith("+"):
            groups.add(int(line[1:]))
        else:
            groups.discard(int(line[1:]))
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if sys.argv[1].encode() in environment.read_bytes():
                groups.add(os.getpgid(int(environment.parent.name)))
    for group in groups:
        with suppress(ProcessLookupError):
            os.killpg(group, signal.SIGKILL)


if __name__ == "__main__":
    main()
