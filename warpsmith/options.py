"""A flag, declared once for the command line, for pytest and for the headers of case files."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Option:
    name: str
    field: str  # Where its value goes.
    metavar: str
    help: str
    type: type = str  # A bool is a switch.
    default: Any = None
    least: int | None = None
    most: int | None = None
    repeats: bool = False
    read: Callable[[Any], Any] = lambda value: value  # From what was typed, or from the list of that. Raises UserError.

    def add_to(self, add_argument: Callable[..., object]) -> None:
        """For argparse, and for pytest, which takes the same arguments."""
        if self.type is bool:
            add_argument(self.name, dest=self.field, action="store_true", help=self.help)
            return
        add_argument(
            self.name,
            dest=self.field,
            action="append" if self.repeats else "store",
            type=self.type,
            default=self.default,
            choices=None if self.most is None else range(self.least or 0, self.most + 1),
            metavar=self.metavar,
            help=self.help,
        )

    def value(self, given: Mapping[str, Any]) -> Any:
        typed = given.get(self.field, self.default)
        return self.read(tuple(typed or ()) if self.repeats else typed)


@dataclass(frozen=True)
class Group(Generic[T]):
    """Options whose values are the arguments of one function."""

    make: Callable[..., T]
    options: tuple[Option, ...]

    def value(self, given: Mapping[str, Any]) -> T:
        return self.make(**{option.field: option.value(given) for option in self.options})

    def spelled(self, made: T) -> list[str]:
        """The words that give it again, for options that keep what was typed."""
        words = []
        for option in self.options:
            value = getattr(made, option.field)
            words += [f"{option.name}={one}" for one in (value if option.repeats else [value]) if one != option.default]
        return words
