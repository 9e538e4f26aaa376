"""A table with a date column, cut into days, weeks from Monday, or calendar months."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache, partial
from typing import Self
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa

from fairness_core.blocks import Notice
from fairness_core.data.reading import LoadedTable
from fairness_core.data.reading.dates import UnclearDates, iso_dates
from fairness_core.data.reading.names import find_column
from fairness_core.errors import InputError, counted
from fairness_core.monitor.definition import Monitor, Period
from fairness_core.monitor.history.tables import Batch
from fairness_core.monitor.sources.arrival import Arrival, row_hashes

MAX_PERIODS = 2000
_FREQUENCIES = {"day": "D", "week": "W-SUN", "month": "M"}
_WITH_OFFSET = r"\d:\d\d.*(?:Z|[+-]\d\d(?::?\d\d)?)$"


@dataclass(frozen=True)
class Dated:
    """A table's rows, in lots that each have one date. `take` fetches the rows of the lots at some places."""

    dates: pd.Series
    counts: np.ndarray
    hashes: np.ndarray
    take: Callable[[np.ndarray], pd.DataFrame]
    notices: list[Notice]

    @classmethod
    def of(cls, table: LoadedTable, column: str) -> Self:
        frame = table.frame
        return cls(
            frame[find_column(frame, column)],
            np.ones(len(frame), int),
            row_hashes(frame),
            lambda places: frame.take(places).reset_index(drop=True),
            table.notices,
        )


def period_arrivals(
    table: Dated, monitor: Monitor, known: Mapping[str, Batch], order: str | None
) -> list[Arrival]:
    period, column = monitor.period, table.dates.name
    days = _days(table.dates, monitor, order)
    # A mistyped year would otherwise be the latest batch for ever. A day's grace allows for other time zones.
    tomorrow = pd.Timestamp(datetime.now(ZoneInfo(monitor.time_zone)).date()) + pd.Timedelta(days=1)
    days, notices = days.where(days <= tomorrow), table.notices
    if days.isna().all():
        raise InputError(
            f"Every date in '{column}' is blank or in the future.", "Choose the column of decision dates."
        )
    if undated := int(table.counts[days.isna()].sum()):
        text = (
            f"In no batch: {counted(undated, 'row')} of the source, whose {column} is blank or in the future."
        )
        notices = [*notices, Notice("warning", text)]
    periods = days.dt.to_period(_FREQUENCIES[period])
    if monitor.since:
        periods = periods.where(periods >= pd.Period(monitor.since, _FREQUENCIES[period]))
    places = periods.groupby(periods).indices
    if len(places) > MAX_PERIODS:
        text = f"The dates in '{column}' make {len(places):,} batches, and the limit is {MAX_PERIODS:,}."
        raise InputError(text, "Choose a longer period, or a later start.")
    fetch, arrivals = lru_cache(maxsize=1)(lambda each: table.take(places[each])), []
    for rank, (each, lots) in enumerate(sorted(places.items())):
        start, rows = each.start_time.date(), int(table.counts[lots].sum())
        key = f"{period} {start}"
        # A source that keeps only recent rows cuts into its oldest period, and that is no correction.
        if not rank and len(places) > 1 and key in known and rows < known[key].facts["rows"]:
            continue
        names = key, _label(start, period), start, f"{rows}:{table.hashes[lots].sum():x}"
        arrivals.append(Arrival(*names, partial(fetch, each), {"rows": rows}, tuple(notices)))
    return arrivals


def _days(column: pd.Series, monitor: Monitor, order: str | None) -> pd.Series:
    """A time with an offset falls on its day in the monitor's zone."""
    zone = monitor.time_zone
    if column.dtype.kind == "M" and isinstance(column.dtype, pd.DatetimeTZDtype):
        return column.dt.tz_convert(zone).dt.tz_localize(None).dt.normalize()
    codes, values = pd.factorize(column)
    text = pd.Series(values).astype("str").str.strip().str.removesuffix(".0")
    # A query's text, and a file's dates that could be read two ways, are still as they were written.
    written = text[text.str.match(r"\d\d?\D|\d{4}[/.]|[A-Za-z]")]
    try:
        if len(written) and (dates := iso_dates(pa.chunked_array([written.tolist()]), order)) is not None:
            text[written.index] = dates.to_pylist()
    except UnclearDates:
        raise InputError(
            f"Some dates in '{column.name}' could be day first or month first.",
            f"Give --date-order when adding the monitor, or set date_order (day_first or month_first) in the "
            f"options of the source {monitor.source}.",
        ) from None
    has_offset = text.str.contains(_WITH_OFFSET)
    days = pd.to_datetime(
        text.str.replace("[T ].*", "", regex=True).where(text.str.len() > 4),
        format="ISO8601",
        errors="coerce",
    )
    if has_offset.any():
        moments = pd.to_datetime(text.where(has_offset), format="ISO8601", errors="coerce", utc=True)
        days = days.where(~has_offset, moments.dt.tz_convert(zone).dt.tz_localize(None).dt.normalize())
    if (wrong := days.isna() & (text != "")).any():
        text = f"Column '{column.name}' holds '{text[wrong].iloc[0]}', which is not a date."
        raise InputError(text, "Choose a column of dates, written as 2026-03-02.")
    return days.reindex(codes).reset_index(drop=True)


def _label(start: date, period: Period) -> str:
    day = f"{start.day} {start:%b %Y}"
    return {"day": day, "week": f"Week of {day}", "month": f"{start:%B %Y}"}[period]
