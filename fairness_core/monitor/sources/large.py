"""Files too large for memory. DuckDB cuts them by date, or samples them, and only that much is fetched."""

from collections.abc import Collection
from contextlib import ExitStack

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from fairness_core.data.reading import Source
from fairness_core.data.reading.limits import GB, MAX_CELLS
from fairness_core.data.reading.memory import available_memory, size_of
from fairness_core.data.reading.names import find_column
from fairness_core.engine.scale.opening import opened
from fairness_core.engine.scale.table import LargeTable
from fairness_core.errors import InputError
from fairness_core.monitor.sources.arrival import is_empty, stacked
from fairness_core.monitor.sources.periods import Dated
from fairness_core.spec.audit_spec import AuditSpec
from fairness_core.spec.options.reading import ReadingOptions

MOST_MEMORY = GB
# What a cell takes while it is fetched, typed and audited.
_CELL_BYTES = 48


def is_large(sources: Collection[Source]) -> bool:
    """Only CSV and Parquet can be."""
    sizes = [size_of(source, None) for source in sources]
    memory = sum(size.memory for size in sizes if size)
    return all(sizes) and memory > min(MOST_MEMORY, available_memory() // 4)


def sampled(source: Source, spec: AuditSpec) -> pd.DataFrame:
    with ExitStack() as cleanup:
        (table,) = _tables([source], spec, cleanup)
        rows = table.backend.fetch(table.frame.select(nw.len()))[0][0].as_py()
        return table.sample(spec.sample_rows, rows, spec.seed, ())


def dated(sources: Collection[Source], column: str, spec: ReadingOptions, cleanup: ExitStack) -> Dated | None:
    """A lot is one minute of one file. Rows can be taken until `cleanup` closes. None if there are none."""
    if not (files := [_Minutes(table, column) for table in _tables(sources, spec, cleanup, True)]):
        return None
    counts, hashes = (np.concatenate([f.lots[name].to_numpy() for f in files]) for name in ("n", "hash"))
    starts = np.cumsum([0, *(len(file.lots) for file in files)])

    def take(places: np.ndarray) -> pd.DataFrame:
        rows = int(counts[places].sum())
        if rows * len(files[0].table.columns) > min(available_memory() // _CELL_BYTES, MAX_CELLS):
            text = f"Its {rows:,} rows do not fit in this machine's memory."
            raise InputError(text, "Choose a shorter period, or save each batch as a file of its own.")
        owners = np.searchsorted(starts, places, side="right") - 1
        return stacked([files[i].take(places[owners == i] - starts[i]) for i in np.unique(owners)])

    dates = pd.concat([file.dates() for file in files], ignore_index=True).rename(files[0].name)
    notices = list(dict.fromkeys(notice for file in files for notice in file.table.notices))
    return Dated(dates, counts, hashes, take, notices)


def _tables(
    sources: Collection[Source], spec: ReadingOptions, cleanup: ExitStack, may_be_empty: bool = False
) -> list[LargeTable]:
    from fairness_core.engine.scale import duck

    # With no roles, no column is demanded: the outcomes may be still to come.
    reading = AuditSpec.model_construct(**{name: getattr(spec, name) for name in ReadingOptions.model_fields})
    backend, tables = cleanup.enter_context(duck.started()), []
    for source in sources:
        try:
            tables.append(opened(source, reading, backend, None, cleanup))
        except InputError as error:
            if not (may_be_empty and is_empty(error, source)):
                raise
    return tables


class _Minutes:
    """One table's rows, counted and hashed by the minute: fine enough for any time zone, and few enough to fetch."""

    def __init__(self, table: LargeTable, column: str) -> None:
        self.table, self.name = table, find_column(pd.DataFrame(columns=list(table.columns)), column)
        rows, self._date = table.frame.to_native(), table.columns[self.name]
        self._cells = ", ".join(table.columns.values())
        kind = str(rows.types[rows.columns.index(self._date)])
        minute = self._date
        if kind.startswith("TIMESTAMP"):
            minute = f"date_trunc('minute', {minute})"
        elif kind == "VARCHAR":
            minute = rf"regexp_replace({minute}, '(\d:\d\d):\d\d([.,]\d+)?', '\1:00')"
        self._rows = rows.project(f"*, {minute} AS minute")
        sums = f"count(*) AS n, (sum(hash({self._cells})) % {2**64})::UBIGINT AS hash"
        self.lots: pa.Table = self._rows.aggregate(f"minute, {sums}", "minute").to_arrow_table()

    def dates(self) -> pd.Series:
        return self.table.typed(pa.table({self.name: self.lots["minute"]}))[0][self.name]

    def take(self, places: np.ndarray) -> pd.DataFrame:
        wanted = self.table.backend.arrow(self.lots.take(places).select(["minute"]))
        rows = self._rows.join(wanted, "minute", "semi").project(self._cells)
        return self.table.typed(rows.to_arrow_table().rename_columns(list(self.table.columns)))[0]
