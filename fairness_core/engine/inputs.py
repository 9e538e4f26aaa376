"""The files and objects that an audit reads, and their fingerprints."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from fairness_core.checks.custom import CustomCheck, checks_in
from fairness_core.data.reading.source import Source
from fairness_core.errors import Problems
from fairness_core.metrics.metric import Metric
from fairness_core.spec.audit_spec import AuditSpec

Rows: TypeAlias = Source | pd.DataFrame
ROW_ROLES = ("data", "train", "attributes", "baseline")


@dataclass(frozen=True)
class Inputs:
    """A model is a Source or a Python object. `trusted` is false for what a browser visitor uploaded."""

    data: Rows
    model: Any = None
    train: Rows | None = None
    attributes: Rows | None = None
    challengers: tuple[Any, ...] = ()
    trusted: bool = False
    custom_metrics: tuple[Metric, ...] = ()
    custom_checks: tuple[CustomCheck, ...] = ()
    baseline: Rows | None = None
    rules: tuple[Source, ...] = ()

    @classmethod
    def of(cls, spec: AuditSpec, **objects: Any) -> "Inputs":
        """The spec's files, for an operator. `objects` stand in for files, by field name."""
        problems = Problems()

        def opened(path: Path | None) -> Source | None:
            with problems.gather():
                return Source.of(path) if path else None
            return None

        found: dict[str, Any] = {name: opened(getattr(spec, name)) for name in ROW_ROLES}
        found["rules"] = tuple(map(opened, spec.rules))
        # A scoring command reads its own model file, which may be a folder.
        found["model"] = None if spec.model_command else opened(spec.model)
        found["challengers"] = (*map(opened, spec.challenger_model), *objects.pop("challengers", ()))
        found["custom_checks"] = tuple(objects.pop("custom_checks", ()))
        for path in spec.check_file:
            with problems.gather():
                found["custom_checks"] += tuple(checks_in(path))
        if spec.data is None and "data" not in objects:
            problems.add("No data was given.", "Give the file of rows to audit.", "data")
        problems.raise_any()
        return cls(**{**found, **objects}, trusted=True)

    def by_role(self) -> list[tuple[str, Any]]:
        given = [(role, getattr(self, role)) for role in ("data", "model", *ROW_ROLES[1:])]
        given += [("challenger", model) for model in self.challengers]
        given += [("rules", source) for source in self.rules]
        return [(role, item) for role, item in given if item is not None]


def described(role: str, item: Any) -> dict[str, Any]:
    """A file is hashed now, in case it changes. A frame cannot change, so it waits for `frame_hash`."""
    if isinstance(item, Source):
        return {"role": role, "name": item.name, "sha256": item.sha256}
    return {"role": role, "name": f"{type(item).__name__} in memory", "sha256": None}


def frame_hash(frame: pd.DataFrame) -> str:
    digest = hashlib.sha256(repr(list(frame.columns)).encode())
    as_text = {name: "str" for name, dtype in frame.dtypes.items() if pd.api.types.is_object_dtype(dtype)}
    digest.update(pd.util.hash_pandas_object(frame.astype(as_text), index=False).to_numpy().tobytes())
    return digest.hexdigest()
