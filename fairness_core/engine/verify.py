"""Reruns a stored audit against its files, and lists what no longer matches.

The stored file may be a stranger's. It chooses what is measured, and where to look for tables and a model to
open in the restricted loader. Only the caller can name a command, an interpreter, an address or code to trust.
"""

import math
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

from fairness_core.analysis.study import Progress, no_progress
from fairness_core.data.reading import Source
from fairness_core.engine.analyses import CHECKS
from fairness_core.engine.inputs import Inputs
from fairness_core.engine.result import FIXED_TABLES, AuditResult
from fairness_core.engine.saved import SavedAudit, saved_table
from fairness_core.engine.scale.choice import auditor_for
from fairness_core.engine.stored import open_stored, reading
from fairness_core.errors import InputError, Problems
from fairness_core.spec.audit_spec import NOT_RERUN, AuditSpec, option_detail

# Sums taken in another order, or on another processor, differ by about this much.
RELATIVE, ABSOLUTE = 1e-6, 1e-9
_OPTION_OF_ROLE = {
    "data": "data",
    "model": "model",
    "train": "train",
    "attributes": "attributes",
    "baseline": "baseline",
    "challenger": "challenger_model",
    "rules": "rules",
}
_SEVERAL = {"challenger": "challengers", "rules": "rules"}
# Each recorded input, and the file that stands for it.
_Found = list[tuple[dict[str, Any], Source]]
_NOT_FINDINGS = ("schema", "spec", "provenance", "notices", "skipped", "contents", "metrics")
_NAMING_COLUMNS = (
    "name",
    "attribute",
    "class",
    "group",
    "reference",
    "metric",
    "form",
    "method",
    "feature",
    "column",
    "bin",
    "decision",
)


@dataclass(frozen=True)
class FileCheck:
    role: str
    name: str
    state: Literal["same", "changed", "unhashed"]


@dataclass(frozen=True)
class Difference:
    place: tuple[str, ...]
    stored: Any
    rerun: Any


@dataclass(frozen=True)
class Verification:
    files: list[FileCheck]
    compared: int
    differences: list[Difference]
    # Options that the stored audit had, and that were not taken from it.
    ignored: list[str]
    # Custom checks whose code the caller did not give.
    not_rerun: list[str]
    stored: AuditResult
    rerun: AuditResult

    @property
    def matches(self) -> bool:
        return not self.differences and all(file.state != "changed" for file in self.files)


def verify(source: Source, given: Mapping[str, Any], progress: Progress = no_progress) -> Verification:
    """`given` are the caller's own options, such as `data` or `model_command`."""
    saved, spec = _opened(source, given)
    with tempfile.TemporaryDirectory() as folder:
        with reading(source):
            found = _find_files(source, saved, AuditSpec.of(**given), Path(folder))
        # DuckDB is only a library, where Spark would start a program.
        if saved.result.spec.engine == "duckdb" and not spec.engine:
            spec, given = spec.changed(engine="duckdb"), {**given, "engine": "duckdb"}
        inputs = Inputs.of(spec.changed(challenger_model=None, rules=None), **_by_field(found))
        return _rerun(source, saved.result, spec, inputs, found, given, progress)


def verify_against(
    source: Source, at_hand: Inputs, given: Mapping[str, Any], progress: Progress = no_progress
) -> Verification:
    """For a visitor to a server: only the files `at_hand` are read, and none is trusted more than it was."""
    saved, spec = _opened(source, given)
    problems, found = Problems(), []
    with reading(source):
        for entry, option, count in _recorded(saved.result):
            files = [file for role, file in at_hand.by_role() if role == entry["role"]]
            same = [file for file in files if file.sha256 == entry["sha256"]]
            if chosen := same or files[count - 1 :]:
                found.append((entry, chosen[0]))
            else:
                problems.add(f"That audit also read {entry['name']}.", "Supply the file.", option)
        problems.raise_any()
        inputs = Inputs(**_by_field(found), trusted=at_hand.trusted)
    return _rerun(source, saved.result, spec, inputs, found, given, progress)


def _opened(source: Source, given: Mapping[str, Any]) -> tuple[SavedAudit, AuditSpec]:
    saved = open_stored(source)
    if not isinstance(saved, SavedAudit):
        raise InputError(f"{source.name} is a model card.", "Verify the saved audit or the JSON result.")
    _require_scorer(_withheld(saved.result), given)
    options = saved.result.spec.model_dump(mode="json")
    safe = {name: value for name, value in options.items() if not option_detail(name, "operator_only")}
    # The gate changes no figure, and may name a check that is not rerun.
    return saved, AuditSpec.of(**{**safe, **given, "fail_on": None})


def _withheld(stored: AuditResult) -> list[str]:
    chosen = stored.spec.model_dump(exclude_defaults=True)
    return [name for name in chosen if option_detail(name, "operator_only")]


def _recorded(stored: AuditResult) -> Iterator[tuple[dict[str, Any], str, int]]:
    """Each input, the option that supplies it, and its place among those of its role, from 1."""
    seen = Counter[str]()
    for entry in stored.provenance["inputs"]:
        if option := _OPTION_OF_ROLE.get(entry["role"]):
            seen[option] += 1
            yield entry, option, seen[option]


def _by_field(found: _Found) -> dict[str, Any]:
    fields: dict[str, Any] = {entry["role"]: file for entry, file in found if entry["role"] not in _SEVERAL}
    for role, name in _SEVERAL.items():
        fields[name] = tuple(file for entry, file in found if entry["role"] == role)
    return fields


def _rerun(
    source: Source,
    stored: AuditResult,
    spec: AuditSpec,
    inputs: Inputs,
    found: _Found,
    given: Mapping[str, Any],
    progress: Progress,
) -> Verification:
    with reading(source):
        files = [FileCheck(entry["role"], file.name, _state(entry, file)) for entry, file in found]
        expected = stored.to_dict()
        not_rerun = [] if inputs.custom_checks else _drop_custom_checks(expected)
        analyses = [CHECKS, *map(str, stored.analyses)]
    with auditor_for(inputs, spec) as auditor:
        rerun = auditor.result(spec, analyses, progress)
    actual = rerun.to_dict()
    # A table that only a later version writes is no difference, but a fixed one that was emptied is.
    names = [name for name in dict.fromkeys([*expected, *FIXED_TABLES]) if name not in _NOT_FINDINGS]
    pairs = [pair for name in names for pair in _pairs((name,), expected[name], actual.get(name))]
    supplied = {*given, *NOT_RERUN, *_OPTION_OF_ROLE.values()}
    ignored = [name for name in _withheld(stored) if name not in supplied]
    differences = [pair for pair in pairs if not _equal(pair.stored, pair.rerun)]
    return Verification(files, len(pairs), differences, ignored, not_rerun, stored, rerun)


def _drop_custom_checks(document: dict[str, Any]) -> list[str]:
    names = [str(row["name"]) for row in document["checks"] if row.get("kind") == "custom"]
    document["checks"] = [row for row in document["checks"] if row.get("kind") != "custom"]
    for name in names:
        document["details"][CHECKS]["pictures"].pop(name, None)
    return names


def _require_scorer(withheld: list[str], given: Mapping[str, Any]) -> None:
    for name, what in (("model_command", "a command"), ("model_url", "an endpoint")):
        if name in withheld and name not in given:
            raise InputError(
                f"This audit was scored by {what}, which is never used on a stored file's word.",
                "If you trust it, give it yourself.",
                name,
            )


def _find_files(source: Source, saved: SavedAudit, given: AuditSpec, folder: Path) -> _Found:
    """The caller's file; else the copy in the saved audit; else the best of those at hand."""
    problems, found = Problems(), []
    for entry, option, count in _recorded(saved.result):
        role = entry["role"]
        own, recorded = (_nth(getattr(spec, option), count) for spec in (given, saved.result.spec))
        with problems.gather():
            if own:
                found.append((entry, Source.of(own)))
            elif given.trust_model and role in ("model", "challenger"):
                problems.add(
                    "A stored file cannot choose which model is trusted.", "Name the file yourself.", option
                )
            elif role in saved.tables:
                with saved_table(source, role) as held, (folder / role).open("wb") as copy:
                    shutil.copyfileobj(held, copy)
                found.append((entry, Source(entry["name"], folder / role)))
            else:
                found.append((entry, _nearby(entry, recorded, source.path.parent, option)))
    problems.raise_any()
    return found


def _nth(paths: Path | tuple[Path, ...] | None, count: int) -> Path | None:
    return next(iter(paths[count - 1 :]), None) if isinstance(paths, tuple) else paths


def _nearby(entry: dict[str, Any], recorded: Path | None, beside: Path, option: str) -> Source:
    name = PureWindowsPath(entry["name"]).name
    places = [beside / name, Path(name)]
    # Merely looking at a network share would call its host.
    if recorded and not PureWindowsPath(recorded).drive.startswith("\\\\"):
        places += [recorded]
    present = [Source.of(path) for path in places if path.is_file()]
    if not present:
        raise InputError(
            f"The audit read {name}, which is not beside it or where it was.", "Give the file.", option
        )
    chosen = next((file for file in present if file.sha256 == entry["sha256"]), present[0])
    return replace(chosen, name=name)


def _state(entry: dict[str, Any], file: Source) -> Literal["same", "changed", "unhashed"]:
    if entry["sha256"] is None or entry["name"].endswith(" in memory"):
        return "unhashed"
    return "same" if file.sha256 == entry["sha256"] else "changed"


def _pairs(place: tuple[str, ...], stored: Any, rerun: Any) -> Iterator[Difference]:
    """Every stored value beside its counterpart, equal or not."""
    if isinstance(stored, dict) and isinstance(rerun, dict):
        for key, value in stored.items():
            yield from _pairs((*place, key), value, rerun.get(key))
    elif isinstance(stored, list) and isinstance(rerun, list):
        if len(stored) != len(rerun):
            yield Difference((*place, "number of entries"), len(stored), len(rerun))
            return
        for number, (old, new) in enumerate(zip(stored, rerun, strict=True), 1):
            names = [old[key] for key in _NAMING_COLUMNS if old.get(key)] if isinstance(old, dict) else []
            yield from _pairs((*place, ", ".join(map(str, names)) or f"entry {number}"), old, new)
    else:
        yield Difference(place, stored, rerun)


def _equal(stored: Any, rerun: Any) -> bool:
    if isinstance(stored, float) and isinstance(rerun, float):
        return math.isclose(stored, rerun, rel_tol=RELATIVE, abs_tol=ABSOLUTE)
    return bool(stored == rerun)
