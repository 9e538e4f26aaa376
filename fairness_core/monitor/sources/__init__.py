"""From a source to its batches: each file, each period of a date column, or each new state of one file or query."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Protocol

import pandas as pd

from fairness_core.data.reading import LoadedTable, Source
from fairness_core.errors import InputError, Problems
from fairness_core.monitor.config import Config
from fairness_core.monitor.definition import Monitor
from fairness_core.monitor.history.tables import Batch
from fairness_core.monitor.sources import large
from fairness_core.monitor.sources.arrival import Arrival, is_empty, stacked
from fairness_core.monitor.sources.files import file_arrivals, files_at
from fairness_core.monitor.sources.periods import Dated, period_arrivals
from fairness_core.monitor.sources.query import queried
from fairness_core.monitor.sources.snapshots import new_snapshot, snapshot_arrival
from fairness_core.spec.options.reading import ReadingOptions

# A larger file may not fit in memory, so it is known by its bytes alone.
MOST_SNAPSHOT_BYTES = 256 * 1024**2


class Reader(Protocol):
    @property
    def spec(self) -> ReadingOptions: ...

    @property
    def target(self) -> str | None: ...

    def read(self, source: Source) -> LoadedTable: ...


@contextmanager
def arrivals(
    config: Config, monitor: Monitor, known: Mapping[str, Batch], reader: Reader
) -> Iterator[list[Arrival]]:
    """Every batch that the source holds, oldest first. `known` are those on record, by key and oldest first."""
    with ExitStack() as cleanup:
        yield _arrivals(config, monitor, known, reader, cleanup)


def _arrivals(
    config: Config, monitor: Monitor, known: Mapping[str, Batch], reader: Reader, cleanup: ExitStack
) -> list[Arrival]:
    source, column = config.source(monitor.source), monitor.date_column
    if source.path:
        place = config.folder / Path(source.path).expanduser()
        files = files_at(place, by_column=bool(column))
        if not column and not place.is_file():
            return [a for a in file_arrivals(files, known) if not monitor.since or a.dated >= monitor.since]
        # A copy of a file adds nothing.
        distinct = list(({f.sha256: f for f in files.values()} if len(files) > 1 else files).values())
        is_large = large.is_large(distinct)
        if not column and (is_large or place.stat().st_size > MOST_SNAPSHOT_BYTES):
            return [new_snapshot(place.name, monitor.time_zone, distinct[0].sha256, distinct[0])]
        if column and is_large:
            lots = large.dated(distinct, column, reader.spec, cleanup)
            return period_arrivals(lots, monitor, known, reader.spec.date_order) if lots else []
        name, table = place.name, _read_together(distinct, reader)
    else:
        name, table = monitor.source, LoadedTable(queried(source, config))
    if table.frame.empty:
        return []
    if column:
        return period_arrivals(Dated.of(table, column), monitor, known, reader.spec.date_order)
    return [snapshot_arrival(table, name, reader.target, monitor.time_zone, known)]


def _read_together(sources: Collection[Source], reader: Reader) -> LoadedTable:
    problems, tables = Problems(), []
    for source in sources:
        with problems.gather():
            try:
                tables.append(reader.read(source))
            except InputError as error:
                if not is_empty(error, source):
                    raise
    problems.raise_any()
    if len(tables) < 2:
        return next(iter(tables), LoadedTable(pd.DataFrame()))
    return LoadedTable(stacked([table.frame for table in tables]))
