"""From a source to its batches: each file, each period of a date column, or each new state of one file or query."""

from collections.abc import Callable, Mapping
from pathlib import Path

import pandas as pd

from fairness_core.data.reading import LoadedTable, Source
from fairness_core.data.reading.names import column_key
from fairness_core.errors import InputError, Problems
from fairness_core.monitor.config import Config
from fairness_core.monitor.definition import Monitor
from fairness_core.monitor.history.tables import Batch
from fairness_core.monitor.sources.arrival import Arrival, is_empty
from fairness_core.monitor.sources.files import file_arrivals, files_at
from fairness_core.monitor.sources.periods import period_arrivals
from fairness_core.monitor.sources.query import queried
from fairness_core.monitor.sources.snapshots import new_snapshot, snapshot_arrival

# A larger file may not fit in memory, so it is known by its bytes alone.
MOST_SNAPSHOT_BYTES = 256 * 1024**2

Reader = Callable[[Source], LoadedTable]


def arrivals(
    config: Config, monitor: Monitor, known: Mapping[str, Batch], read: Reader, target: str | None
) -> list[Arrival]:
    """Every batch that the source holds, oldest first. `known` are those on record, by key and oldest first."""
    source = config.source(monitor.source)
    if source.path:
        place = config.folder / Path(source.path).expanduser()
        files = files_at(place)
        if not monitor.date_column and not place.is_file():
            return [a for a in file_arrivals(files, known) if not monitor.since or a.dated >= monitor.since]
        if not monitor.date_column and place.stat().st_size > MOST_SNAPSHOT_BYTES:
            whole = Source.of(place)
            return [new_snapshot(place.name, monitor.time_zone, whole.sha256, whole)]
        name, table = place.name, _stacked(files, read)
    else:
        name, table = monitor.source, LoadedTable(queried(source, config))
    if table.frame.empty:
        return []
    if monitor.date_column:
        return period_arrivals(table, monitor, known)
    return [snapshot_arrival(table, name, target, monitor.time_zone, known)]


def _stacked(files: Mapping[str, Path], read: Reader) -> LoadedTable:
    """Columns are matched as a person would match them. A copy of a file adds nothing."""
    problems, tables = Problems(), {}
    for path in files.values():
        with problems.gather():
            source = Source.of(path)
            try:
                tables[source.sha256] = read(source)
            except InputError as error:
                if not is_empty(error, source):
                    raise
    problems.raise_any()
    if len(tables) < 2:
        return next(iter(tables.values()), LoadedTable(pd.DataFrame()))
    first = {column_key(name): name for table in reversed(tables.values()) for name in table.frame}
    frames = [table.frame.rename(columns=lambda name: first[column_key(name)]) for table in tables.values()]
    return LoadedTable(pd.concat(frames, ignore_index=True))
