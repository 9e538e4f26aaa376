"""A table that stays inside its engine, and the reading of the little that is fetched from it."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from fairness_core.blocks import Notice
from fairness_core.data.reading.columns import Column, column_notices, typed_column
from fairness_core.data.reading.numbers import as_numbers, matching, trimmed
from fairness_core.data.reading.parquet import plain_column
from fairness_core.data.reading.raw import UNNAMED, quoted
from fairness_core.engine.scale.backend import Backend, Frame
from fairness_core.errors import InputError
from fairness_core.spec.options.reading import ReadingOptions

MAX_SAMPLE_CELLS = 50_000_000
_ODD_CELLS = 1000
_ROW_NUMBER = re.compile(r" in (data )?row [0-9,]*[0-9]")


@dataclass(frozen=True)
class LargeTable:
    """`columns` gives each of the user's names its name in `frame`."""

    backend: Backend
    frame: Frame
    columns: dict[str, str]
    # How a file's text is read. A DataFrame has none, and keeps its own types.
    reading: ReadingOptions | None = None
    decimal: str | None = None
    notices: list[Notice] = field(default_factory=list)
    # How the numbers of a text file were read, which was before the engine saw them.
    staged: dict[str, Column] = field(default_factory=dict)
    # The name of the Parquet file, if it is one. Its empty rows are still in it.
    parquet: str | None = None

    def column(self, name: str) -> nw.Expr:
        return nw.col(self.columns[name])

    def number(self, name: str, decimal: str | None) -> nw.Expr:
        """The column as `as_numbers` reads it, with null for a blank."""
        column, kind = self.column(name), self.frame.collect_schema()[self.columns[name]]
        if kind in (nw.Float32, nw.Decimal):
            # By way of text, a 32-bit 0.7 stays 0.7.
            column = column.cast(nw.String)
        elif not (kind.is_numeric() or kind == nw.Boolean):
            return self._from_text(name, decimal)
        column = column.cast(nw.Float64)
        return column.fill_nan(None) if kind.is_float() else column

    def _from_text(self, name: str, decimal: str | None) -> nw.Expr:
        mark = "," if decimal == "comma" else "."
        text = self.column(name).cast(nw.String).str.strip_chars()
        is_plain = text.str.contains(f"^[-+]?([0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+)([eE][-+]?[0-9]+)?$")
        others = self.frame.filter(~is_plain).select(text.alias("text")).unique().head(_ODD_CELLS)
        cells = pd.Series(self.backend.fetch(others)["text"].to_pylist(), name=name, dtype="str")
        with without_row_numbers():
            is_number = ~np.isnan(as_numbers(cells, decimal))
        if is_number.any() or len(cells) == _ODD_CELLS:
            raise InputError(
                f"Column '{name}' holds numbers as text such as {quoted(cells[is_number.argmax()])}, which "
                f"{self.backend.title} does not read.",
                "Save the column as numbers, or the table as CSV.",
                "engine",
            )
        return nw.when(is_plain).then(text.str.replace_all(mark, ".", literal=True)).cast(nw.Float64)

    def typed(self, cells: pa.Table, repeats: np.ndarray | None = None) -> tuple[pd.DataFrame, list[Notice]]:
        """Fetched columns, under the user's names, as the whole table's would have been read."""
        plain = {name: plain_column(cells[name]) for name in cells.column_names}
        if self.reading is None:
            return pd.DataFrame({name: column.to_pandas() for name, column in plain.items()}), []
        columns, spec = {}, self.reading
        for name, text in plain.items():
            column = typed_column(text, spec.decimal or self.decimal, spec.date_order)
            if column.markers and repeats is not None:
                is_marker = np.isnan(column.values) & matching(trimmed(text), ".")
                column = replace(column, markers=int(repeats[is_marker].sum()))
            columns[name] = replace(column, doubt=column.doubt and _ROW_NUMBER.sub("", column.doubt))
        frame = pd.DataFrame({name: column.values for name, column in columns.items()})
        has_commas = self.decimal == "comma" and spec.decimal is None
        columns |= self.staged
        return frame, column_notices({n: columns[n] for n in self.columns if n in columns}, has_commas)

    def sample(self, rows: int, of: int, seed: int, needed: Collection[str]) -> pd.DataFrame:
        """About this many rows, each as likely as any other; fewer if the table is very wide."""
        fraction = min(rows, MAX_SAMPLE_CELLS // len(self.columns)) / of
        drawn = self.frame if fraction >= 1 else self.backend.sample(self.frame, fraction, seed)
        cells = self.backend.fetch(drawn.select(*self.columns.values())).rename_columns(list(self.columns))
        frame = self.typed(cells)[0]
        unused = (name for name in frame if name.startswith(UNNAMED) and name not in needed)
        return frame.drop(columns=[name for name in unused if frame[name].isna().all()])

    def without_empty_rows(self) -> "LargeTable":
        schema, filled = self.frame.collect_schema(), []
        for name, kind in schema.items():
            column: Any = nw.col(name)
            if kind == nw.String:
                column = nw.when(column.str.strip_chars() != "").then(column)
            filled.append(~(column.fill_nan(None) if kind.is_float() else column).is_null())
        return replace(self, frame=self.frame.filter(nw.any_horizontal(filled, ignore_nulls=True)))


@contextmanager
def without_row_numbers() -> Iterator[None]:
    """A place among summed rows is no place in the user's table."""
    try:
        yield
    except InputError as error:
        raise InputError.of(replace(p, text=_ROW_NUMBER.sub("", p.text)) for p in error.problems) from None
