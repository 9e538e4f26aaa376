"""One file or query with no date column. What it holds now is a new batch, or an earlier one brought up to date."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from fairness_core.data.reading import LoadedTable
from fairness_core.data.reading.names import column_key
from fairness_core.engine.inputs import Rows
from fairness_core.monitor.history.tables import Batch
from fairness_core.monitor.sources.arrival import Arrival, digest, row_hashes

SKETCH_SIZE = 1024
SHARED_ROWS = 0.15


def snapshot_arrival(
    table: LoadedTable, name: str, target: str | None, zone: str, known: Mapping[str, Batch]
) -> Arrival:
    frame, notices = table.frame, tuple(table.notices)
    # Outcomes, and whatever else is still blank, may be filled in without making these other rows.
    settled = [c for c in frame if column_key(c) != column_key(target) and not frame[c].hasnans]
    hashes, fingerprint = row_hashes(frame[settled or list(frame)]), digest(row_hashes(frame))
    facts = {
        "rows": len(frame),
        "columns": settled,
        "digest": digest(hashes),
        "sketch": _sketch(hashes).tolist(),
    }
    earlier = [batch for batch in reversed(list(known.values())) if "sketch" in batch.facts]
    for age, batch in enumerate(earlier):
        is_candidate = not age or batch.facts["rows"] == len(frame)
        found = _hashed_as(batch, frame) if is_candidate else None
        if found is not None and digest(found[: batch.facts["rows"]]) == batch.facts["digest"]:
            facts["overlaps"] = batch.facts["overlaps"]
            return Arrival(batch.key, batch.label, batch.dated, fingerprint, frame, facts, notices)
    facts["overlaps"] = bool(earlier) and _shares_rows(earlier[0], frame)
    return replace(new_snapshot(name, zone, fingerprint, frame), facts=facts, notices=notices)


def new_snapshot(name: str, zone: str, fingerprint: str, rows: Rows) -> Arrival:
    moment = datetime.now(ZoneInfo(zone))
    label = f"{name} at {moment.day} {moment:%b %Y, %H:%M}"
    return Arrival(f"snapshot {fingerprint}", label, moment.date(), fingerprint, rows)


def _hashed_as(batch: Batch, frame: pd.DataFrame) -> np.ndarray | None:
    columns = batch.facts["columns"]
    return row_hashes(frame[columns]) if columns and set(columns) <= set(frame) else None


def _shares_rows(batch: Batch, frame: pd.DataFrame) -> bool:
    """As a query for "the last 30 days" does. Pooling such batches would count the same people twice."""
    if (hashes := _hashed_as(batch, frame)) is None:
        return False
    shared = _sketch(hashes) @ np.array(batch.facts["sketch"])
    return bool(shared > SHARED_ROWS * np.sqrt(len(frame) * batch.facts["rows"]))


def _sketch(hashes: np.ndarray) -> np.ndarray:
    """A count sketch: sums of ±1, whose product with another's estimates the rows in common, to within about 3%.

    Rows with twins are left out, since they would recur in any batch.
    """
    distinct, counts = np.unique(hashes, return_counts=True)
    single = (distinct[counts == 1] >> np.uint64(1)).astype(np.int64)
    return np.bincount(single % SKETCH_SIZE, (single >> 40 & 1) * 2 - 1, SKETCH_SIZE).astype(np.int64)
