"""What each format's reader hands over, before its text is read as numbers and dates."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from fairness_core.blocks import Notice
from fairness_core.data.reading.names import column_key, tidy
from fairness_core.errors import InputError, listed

UNNAMED = "Unnamed: "  # As pandas has it, so that a model trained on the same file finds the column.


@dataclass(frozen=True)
class Header:
    """`written` is the file's own header, `names` has each name once, and `wanted` the positions to read."""

    written: list[str]
    names: list[str]
    wanted: list[int]

    @classmethod
    def of(cls, cells: Sequence[str], columns: Collection[str] | None) -> "Header":
        written = [tidy(cell) for cell in cells]
        names = [name or f"{UNNAMED}{position}" for position, name in enumerate(written)]
        # Every namesake is numbered, so that asking for the bare name cannot pick the wrong one.
        counts, numbers = Counter(names), Counter[str]()
        for position, name in enumerate(names):
            while counts[name] > 1 and names[position] in counts:
                numbers[name] += 1
                names[position] = f"{name} ({numbers[name]})"
        asked = {column_key(column) for column in columns or ()}
        wanted = [position for position, name in enumerate(names) if column_key(name) in asked]
        return cls(written, names, wanted or list(range(len(names))))

    @property
    def wanted_names(self) -> list[str]:
        return [self.names[position] for position in self.wanted]

    def notices(self, file: str) -> list[Notice]:
        repeated = [name for name, count in Counter(self.written).items() if name and count > 1]
        if not repeated:
            return []
        return [
            Notice("warning", f"{file} has several columns called {listed(repeated)}. They are numbered.")
        ]


@dataclass(frozen=True)
class RawTable:
    """`table` holds the header's wanted columns. `decimal` is the mark that the file as a whole shows."""

    header: Header
    table: pa.Table
    decimal: str | None = None
    notices: list[Notice] = field(default_factory=list)


def damaged(name: str, kind: str) -> InputError:
    return InputError(f"{name} is damaged, incomplete or not {kind}.", "Export or download it again.")


def no_rows(name: str) -> InputError:
    return InputError(f"{name} has no rows of data.", "Check that the export finished.")


def quoted(value: object) -> str:
    """A cell for a message, cut short."""
    text = tidy(value)
    return f"'{text[:60]}…'" if len(text) > 60 else f"'{text}'"
