"""Problems with what the user supplied, each with its remedy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Problem:
    """`text` and `remedy` suit any medium. `option` names the spec key that mends it, if one does."""

    text: str
    remedy: str
    option: str | None = None

    def __str__(self) -> str:
        where = f" (--{self.option.replace('_', '-')}, or {self.option}= in Python)" if self.option else ""
        return f"{self.text} {self.remedy.removesuffix('.')}{where}."


class InputError(ValueError):
    """Bad input. It is shown to the user as it is, with no traceback."""

    def __init__(self, text: str, remedy: str, option: str | None = None) -> None:
        super().__init__(text, remedy, option)
        self.problems = [Problem(text, remedy, option)]

    @classmethod
    def of(cls, problems: Iterable[Problem]) -> Self:
        first, *others = dict.fromkeys(problems)
        error = cls(first.text, first.remedy, first.option)
        error.problems += others
        return error

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return str(self.problems[0])
        return "\n".join([f"{len(self.problems)} problems:", *(f"- {p}" for p in self.problems)])


class NotInstalled(InputError):
    """An extra is missing, which is no mistake of the user's."""


class NotApplicable(Exception):
    """An analysis cannot run on these inputs. The message says what it needs."""


class Problems:
    """Gathers problems from independent steps, so that the user hears of them all at once."""

    def __init__(self) -> None:
        self.found: list[Problem] = []

    def add(self, text: str, remedy: str, option: str | None = None) -> None:
        self.found.append(Problem(text, remedy, option))

    @contextmanager
    def gather(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.found += error.problems

    def raise_any(self) -> None:
        if self.found:
            raise InputError.of(self.found)


def listed(values: Iterable[object], limit: int = 8, quote: bool = True, last: str = "and") -> str:
    """`'a', 'b' and 'c'`, cut short past `limit`."""
    words = [f"'{value}'" if quote else str(value) for value in values]
    if len(words) > limit:
        words = [*words[:limit], f"{len(words) - limit:,} more"]
    if len(words) < 2:
        return words[0] if words else "nothing"
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
