"""What the writers agree on about a table."""

from fairness_core.blocks import (
    Cell,
    Number,
    SignOff,
    Status,
    Table,
)
from fairness_core.report import palette

SIGN_OFF_COLUMNS = ("Role", "Name", "Signature", "Date")


def numeric_columns(table: Table) -> list[bool]:
    """Columns that hold figures, and so are set flush right."""
    return [any(isinstance(row[index], Number) for row in table.rows) for index in range(len(table.columns))]


def signed(cell: Cell) -> str:
    """The cell as text, a judgement led by its symbol."""
    return f"{palette.TONE_SIGNS[cell.tone]} {cell.text}" if isinstance(cell, Status) else str(cell)


def sign_off_table(block: SignOff) -> Table:
    return Table("", SIGN_OFF_COLUMNS, [[role, "", "", ""] for role in block.roles])
