"""The files of a folder or a glob, each a batch; and so is a dated folder of Parquet parts."""

import glob
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path

from fairness_core.data.reading import EXTENSIONS, Source
from fairness_core.data.reading.parts import refuse_logged_table
from fairness_core.data.values import natural_order
from fairness_core.errors import InputError
from fairness_core.monitor.history.tables import Batch
from fairness_core.monitor.sources.arrival import Arrival
from fairness_core.report.printable import one_line

# What may follow a year in a file's name: a day with or without a time, a week, or a month.
_DATES = {
    r"(\d\d)[-_./]?(\d\d)(?:\d{4}|\d{6})?": "{}-{:02}-{:02}",
    r"[wW](\d\d?)": "{}-W{:02}-1",
    r"(\d\d)": "{}-{:02}-01",
}
# Hidden files, Office's locks, and the markers and drafts of Spark and Hadoop.
_NOT_DATA = (".", "~$", "_")
_RANDOM = re.compile(r"^part-|[0-9a-f]{32}|[0-9a-f]{8}(-[0-9a-f]{4}){3}")


def files_at(place: Path, by_column: bool = False) -> dict[str, Source]:
    """By their path below the folder, or below the part of the glob that is fixed.

    The Parquet parts in a dated folder are one table. If a column is to cut them, so are all the partitions.
    """
    if place.is_file():
        return {place.name: Source.of(place)}
    root, tables = _root(place), dict[str, list[Path]]()
    for name, path in _matches(place, root).items():
        folder = _table_folder(name, by_column)
        if folder is not None or root != place or "/" not in name:
            tables.setdefault(name if folder is None else folder, []).append(path)
    return {
        one_line(name or root.name): Source((root / name).name, root / name, tuple(paths))
        if (root / name).is_dir()
        else Source.of(paths[0])
        for name, paths in tables.items()
    }


def _root(place: Path) -> Path:
    root = next(
        folder for folder in (place, *place.parents) if folder.is_dir() or not glob.has_magic(str(folder))
    )
    if not root.is_dir():
        raise InputError(f"{root} does not exist.", "Check the source's path.")
    refuse_logged_table(root)
    return root


def _matches(place: Path, root: Path) -> dict[str, Path]:
    try:
        next(root.iterdir(), None)
        found = root.glob("**/*" if root == place else str(place.relative_to(root)))
        paths = {path.relative_to(root).as_posix(): path for path in found if path.is_file()}
    except OSError as error:
        raise InputError(f"{root} cannot be read: {error.strerror}.", "Check the source's path.") from None
    return {
        name: path
        for name, path in sorted(paths.items(), key=lambda item: natural_order(item[0]))
        if path.suffix[1:].lower() in EXTENSIONS
        and not any(part.startswith(_NOT_DATA) for part in name.split("/"))
    }


def _table_folder(name: str, by_column: bool) -> str | None:
    """The folder of the table that this file is a part of, if it is only a part."""
    *folders, file = name.split("/")
    if not file.lower().endswith((".parquet", ".pq")):
        return None
    if by_column and folders and all("=" in folder for folder in folders):
        return ""
    # A part's random name can look like a date.
    if date_in(file) and not _RANDOM.search(file):
        return None
    dated = _dated("/".join(folders))
    return "/".join(folders[: dated[1] + 1]) if dated else None


def stamp(source: Source) -> str:
    states = [part.path.stat() for part in source.files]
    return f"{sum(state.st_size for state in states)}:{sum(state.st_mtime_ns for state in states)}"


def _saved(source: Source) -> float:
    return max(part.path.stat().st_mtime for part in source.files)


def file_arrivals(files: Mapping[str, Source], known: Mapping[str, Batch]) -> list[Arrival]:
    """A copy of a batch is not another batch, and a renamed one is still the same."""
    by_label = {batch.label: batch for batch in known.values()}
    by_content = {batch.facts.get("sha256"): batch for batch in known.values()}
    arrivals, seen = [], set()
    # Files saved within one minute were probably copied together, and their names give the better order.
    for name, source in sorted(files.items(), key=lambda item: _saved(item[1]) // 60):
        batch, state = by_label.get(name), stamp(source)
        is_unchanged = batch and batch.facts.get("stamp") == state
        facts = {
            "stamp": state,
            "sha256": batch.facts["sha256"] if batch and is_unchanged else source.sha256,
        }
        if batch is None:
            batch = by_content.get(facts["sha256"])
            if facts["sha256"] in seen or (batch and batch.label in files):
                continue
        seen.add(facts["sha256"])
        saved = datetime.fromtimestamp(_saved(source), UTC).date()
        key = batch.key if batch else name if name not in known else f"{name} {facts['sha256']}"
        dated = batch.dated if batch else date_in(name) or saved
        arrivals.append(Arrival(key, name, dated, f"{name} {facts['stamp']}", source, facts))
    return sorted(
        arrivals,
        key=lambda arrival: (arrival.dated, natural_order(arrival.label) if date_in(arrival.label) else []),
    )


def date_in(name: str) -> date | None:
    """2026-03-02, 20260302, 2026-W10, 2026-03 or year=2026/month=3/day=2."""
    return found[0] if (found := _dated(name)) else None


def _dated(name: str) -> tuple[date, int] | None:
    """The date, and how many folders deep it ends."""
    name = re.sub(r"(?i)(?<=/)(?:month|day)=(\d\d?)\b", lambda part: part[1].zfill(2), name)
    for pattern, layout in _DATES.items():
        if match := re.search(rf"(?<!\d)((?:19|20)\d\d)[-_./]?{pattern}(?!\d)", name):
            with suppress(ValueError):
                day = date.fromisoformat(layout.format(*map(int, match.groups())))
                return day, name.count("/", 0, match.end())
    return None
