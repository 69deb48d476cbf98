"""Errors that are the user's to fix. The command line prints them as one message and exits 2."""


class UserError(Exception):
    """Bad usage, unreadable input or a broken set-up."""


class InvalidIR(UserError):
    """IR that does not parse or verify."""

    def __init__(self, reason: str, line: int = 0) -> None:
        super().__init__(f"line {line}: {reason}" if line else reason)
        self.reason = reason
        self.line = line


class PastLimit(InvalidIR):
    """IR that passes a stated limit. It is never handed to a compiler."""
