"""How much memory a table would take, and how much there is."""

import gzip
import zlib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fairness_core.data.reading import limits
from fairness_core.data.reading.source import Source
from fairness_core.data.reading.table import format_of

# Measured on audits of scores: the arrays that the metrics derive, and a cell as it is read and typed.
ROW_BYTES = 120
CELL_BYTES = 24
_HEAD_BYTES = 1 << 18
_CGROUPS = (
    ("/sys/fs/cgroup", "memory.max", "memory.stat", "anon"),
    ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.stat", "total_rss"),
)


@dataclass(frozen=True)
class Size:
    rows: int
    columns: int
    # The text, or the columns' share of a Parquet file, once expanded.
    expanded: int

    @property
    def memory(self) -> int:
        return self.expanded + self.rows * (ROW_BYTES + CELL_BYTES * self.columns)

    @property
    def is_within_limits(self) -> bool:
        most = min(limits.MAX_FILE_BYTES, limits.MAX_EXPANDED_BYTES)
        return self.expanded <= most and self.rows * self.columns <= limits.MAX_CELLS


def size_of(source: Source, columns: Collection[str] | None) -> Size | None:
    """From a Parquet file's footer, or the head of a text file. Other formats are only read whole."""
    kind = format_of(source)
    if kind == "parquet":
        from fairness_core.data.reading.parquet import footers

        parts = footers(source)
        width = max(parts[0].num_columns, 1)
        read = min(len(columns), width) if columns else width
        expanded = sum(
            part.row_group(i).total_byte_size for part in parts for i in range(part.num_row_groups)
        )
        return Size(sum(part.num_rows for part in parts), read, expanded * read // width)
    if kind != "text":
        return None
    size, head = source.path.stat().st_size, source.start(_HEAD_BYTES)
    if head.startswith(b"\x1f\x8b"):
        with suppress(OSError, EOFError, zlib.error), source.path.open("rb") as file:
            head = gzip.GzipFile(fileobj=file).read(32 * _HEAD_BYTES)
            size = size * len(head) // file.tell()
    if head.lstrip().startswith((b"[", b"{")):
        return None
    lines = max(head.count(b"\n"), head.count(b"\r"), 1)
    width = max(head.count(mark) for mark in b",;\t|") // lines + 1
    return Size(size * lines // max(len(head), 1), min(len(columns), width) if columns else width, size)


def available_memory() -> int:
    """The least that the machine, any container and any limit on this process leave."""
    import psutil

    rooms = [psutil.virtual_memory().available, *_container_rooms()]
    process = psutil.Process()
    if hasattr(process, "rlimit") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        rooms.append(limit - process.memory_info().vms)
    return max(min(rooms), 0)


def _container_rooms() -> list[int]:
    """Cached files do not count as used, because they give way."""
    rooms, own = [], Path()
    with suppress(OSError, IndexError):
        own = Path(Path("/proc/self/cgroup").read_text().splitlines()[-1].split(":", 2)[2].lstrip("/"))
    for root, limit, usage, used in _CGROUPS:
        for group in (own, *own.parents):
            with suppress(OSError, ValueError, KeyError):
                figures = dict(map(str.split, Path(root, group, usage).read_text().splitlines()))
                rooms.append(int(Path(root, group, limit).read_text()) - int(figures[used]))
    return rooms
