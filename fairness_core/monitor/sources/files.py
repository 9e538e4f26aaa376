"""The files of a folder or a glob, each a batch."""

import glob
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path

from fairness_core.data.reading import EXTENSIONS, Source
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


def files_at(place: Path) -> dict[str, Path]:
    """By their path below the folder, or below the part of the glob that is fixed."""
    if place.is_file():
        return {place.name: place}
    root = next(
        folder for folder in (place, *place.parents) if folder.is_dir() or not glob.has_magic(str(folder))
    )
    if not root.is_dir():
        raise InputError(f"{root} does not exist.", "Check the source's path.")
    try:
        next(root.iterdir(), None)
        found = root.glob("*" if root == place else str(place.relative_to(root)))
        paths = {path.relative_to(root).as_posix(): path for path in found if path.is_file()}
    except OSError as error:
        raise InputError(f"{root} cannot be read: {error.strerror}.", "Check the source's path.") from None
    return {
        one_line(name): path
        for name, path in sorted(paths.items(), key=lambda item: natural_order(item[0]))
        if path.suffix[1:].lower() in EXTENSIONS
        and not any(part.startswith(_NOT_DATA) for part in name.split("/"))
    }


def stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"


def file_arrivals(files: Mapping[str, Path], known: Mapping[str, Batch]) -> list[Arrival]:
    """A copy of a batch is not another batch, and a renamed one is still the same."""
    by_label = {batch.label: batch for batch in known.values()}
    by_content = {batch.facts.get("sha256"): batch for batch in known.values()}
    arrivals, seen = [], set()
    # Files saved within one minute were probably copied together, and their names give the better order.
    for name, path in sorted(files.items(), key=lambda item: item[1].stat().st_mtime // 60):
        source, batch = Source.of(path), by_label.get(name)
        is_unchanged = batch and batch.facts.get("stamp") == stamp(path)
        facts = {
            "stamp": stamp(path),
            "sha256": batch.facts["sha256"] if batch and is_unchanged else source.sha256,
        }
        if batch is None:
            batch = by_content.get(facts["sha256"])
            if facts["sha256"] in seen or (batch and batch.label in files):
                continue
        seen.add(facts["sha256"])
        saved = datetime.fromtimestamp(path.stat().st_mtime, UTC).date()
        key = batch.key if batch else name if name not in known else f"{name} {facts['sha256']}"
        dated = batch.dated if batch else date_in(name) or saved
        arrivals.append(Arrival(key, name, dated, f"{name} {facts['stamp']}", source, facts))
    return sorted(
        arrivals,
        key=lambda arrival: (arrival.dated, natural_order(arrival.label) if date_in(arrival.label) else []),
    )


def date_in(name: str) -> date | None:
    """2026-03-02, 20260302, 2026-W10 or 2026-03."""
    for pattern, layout in _DATES.items():
        if match := re.search(rf"(?<!\d)((?:19|20)\d\d)[-_./]?{pattern}(?!\d)", name):
            with suppress(ValueError):
                return date.fromisoformat(layout.format(*map(int, match.groups())))
    return None
