"""How much a table may hold. Each limit is checked before the memory is spent."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from fairness_core.errors import InputError

GB = 1024**3

MAX_FILE_BYTES = 2 * GB
MAX_EXPANDED_BYTES = 2 * GB
MAX_COLUMNS = 10_000
MAX_CELLS = 500_000_000
MAX_NESTING = 32
MAX_WORKBOOK_MEMORY = 4 * GB
MAX_WORKBOOK_SECONDS = 600
MAX_SCHEMA_BYTES = 10 * 1024**2

SMALLER = "Keep only the columns that the audit needs, or take a sample of the rows."


def check_file_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_FILE_BYTES / GB:g} GB.", SMALLER)


def check_expanded_size(name: str, size: int) -> None:
    if size > MAX_EXPANDED_BYTES:
        raise InputError(f"{name} expands to more than the limit of {MAX_EXPANDED_BYTES / GB:g} GB.", SMALLER)


def check_shape(name: str, columns: int, rows: int = 0) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{name} has more than the limit of {MAX_COLUMNS:,} columns.", SMALLER)
    if rows * columns > MAX_CELLS:
        raise InputError(f"{name} has more than the limit of {MAX_CELLS:,} cells.", SMALLER)


@contextmanager
def room_on_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"A temporary file in {tempfile.gettempdir()} cannot be written: {error.strerror}.",
            "Make room there, or set TMPDIR to a folder that has it.",
        ) from None


def too_deep(name: str) -> InputError:
    return InputError(
        f"{name} is nested deeper than the limit of {MAX_NESTING} levels.", "Export one flat record per row."
    )
