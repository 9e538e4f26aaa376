"""A finished audit as plain data, and its versioned JSON form."""

import sys
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any, Self

import numpy as np
import pandas as pd

from fairness_core.blocks import Notice
from fairness_core.engine.inputs import frame_hash
from fairness_core.engine.logo import as_option, logo_of
from fairness_core.errors import InputError
from fairness_core.metrics.metric import Metric
from fairness_core.spec.audit_spec import AuditSpec
from fairness_core.spec.presets import PRESETS, Wording

SCHEMA = 1
# Present in every result, if only as an empty list.
FIXED_TABLES = (
    "overall",
    "groups",
    "disparities",
    "attributes",
    "tradeoffs",
    "mitigations",
    "root_causes",
    "proxies",
    "checks",
)
_PLAIN_FIELDS = (
    "rows",
    "primary",
    "verdict",
    "certain",
    "reason",
    "references",
    "coding",
    "analyses",
    "details",
)
_METRIC_FIELDS = ("title", "meaning", "style", "amount", "signed", "tracks_size", "complement")


@dataclass(frozen=True)
class AuditResult:
    spec: AuditSpec
    provenance: dict[str, Any]
    rows: dict[str, Any]
    primary: dict[str, Any]
    verdict: str
    certain: bool
    # Why the verdict is `not_estimable`, if it is.
    reason: str | None
    references: dict[str, str]
    coding: dict[str, list[str]]
    metrics: dict[str, Metric]
    # The analyses that ran, besides the metrics.
    analyses: list[str]
    tables: dict[str, pd.DataFrame]
    details: dict[str, Any]
    individual: dict[str, Any]
    notices: list[Notice]
    # What each analysis that could not run needs.
    skipped: dict[str, str] = field(default_factory=dict)
    unhashed: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False)

    def table(self, name: str) -> pd.DataFrame:
        return self.tables[name] if name in self.tables else pd.DataFrame()

    @property
    def wording(self) -> Wording:
        return PRESETS[self.spec.preset].wording

    def colour(self, attribute: str, group: str) -> int:
        """The group's place in the palette."""
        return self._places.get((attribute, group), 0)

    @cached_property
    def _places(self) -> dict[tuple[str, str], int]:
        sizes = self.table("group_sizes")
        keys = zip(sizes["attribute"], sizes["group"], strict=True)
        return dict(zip(keys, sizes.groupby("attribute").cumcount().tolist(), strict=True))

    def for_export(self) -> Self:
        """With frames hashed, the logo held in it, and no individual's values unless the spec asks for them."""
        for entry in self.provenance["inputs"]:
            if entry["sha256"] is None and entry["role"] in self.unhashed:
                entry["sha256"] = frame_hash(self.unhashed[entry["role"]])
        spec = self.spec
        if spec.logo and (logo := logo_of(spec)):
            spec = spec.model_copy(update={"logo": None, "logo_image": as_option(logo)})
        return replace(self, spec=spec, individual=self.individual if spec.row_details else {})

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON: whatever is undefined or unbounded is None."""
        ready = self.for_export()
        individual = ready.individual
        tables = {name: self.table(name) for name in (*FIXED_TABLES, *self.tables)}
        metrics = [
            {"metric": name, **{key: getattr(m, key) for key in _METRIC_FIELDS}}
            for name, m in self.metrics.items()
        ]
        contents: dict[str, Any] = {"tables": list(self.tables), "individual": list(individual)}
        # With no rows to name them, an empty table's columns would be lost.
        empty = {name: list(t.columns) for name, t in self.tables.items() if t.empty and len(t.columns)}
        document = {
            "schema": SCHEMA,
            "spec": ready.spec.model_dump(mode="json"),
            "provenance": self.provenance,
            **{name: getattr(self, name) for name in _PLAIN_FIELDS},
            **({"skipped": self.skipped} if self.skipped else {}),
            "notices": [asdict(notice) for notice in self.notices],
            "metrics": metrics,
            **tables,
            **individual,
            "contents": contents | ({"empty": empty} if empty else {}),
        }
        return plain(document)

    @classmethod
    def from_dict(cls, document: dict[str, Any]) -> Self:
        if not isinstance(document, dict) or not isinstance(version := document.get("schema"), int):
            raise InputError("This is not the result of an audit.", "Choose a file that an audit wrote.")
        if version > SCHEMA:
            raise InputError(f"This result is in format {version}.", "Upgrade Fairness Workbench to open it.")
        try:
            empty = document["contents"].get("empty", {})
            return cls(
                # A stored result never has a file read on its word.
                spec=AuditSpec.of(**{**document["spec"], "logo": None}),
                provenance=document["provenance"],
                **{name: document[name] for name in _PLAIN_FIELDS},
                metrics={
                    row["metric"]: Metric(row["metric"], **{key: row[key] for key in _METRIC_FIELDS})
                    for row in document["metrics"]
                },
                tables={
                    name: _frame(document[name], empty.get(name)) for name in document["contents"]["tables"]
                },
                individual={name: document[name] for name in document["contents"]["individual"]},
                notices=[Notice(**notice) for notice in document["notices"]],
                skipped=dict(document.get("skipped", {})),
            )
        except (KeyError, TypeError, AttributeError):
            raise InputError("This result is damaged.", "Save it again from the audit.") from None


def plain(value: Any) -> Any:
    """Any nest of frames, arrays and numbers as JSON's own types."""
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, float):
        # The largest float is what NumPy puts in place of infinity.
        return float(value) if abs(value) < sys.float_info.max else None
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, pd.DataFrame):
        return plain(value.to_dict("records"))
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index):
        return plain(value.tolist())
    if value is pd.NA or value is pd.NaT:
        return None
    return str(value) if isinstance(value, PurePath | pd.Timestamp) else value


def _frame(rows: list[dict[str, Any]], columns_if_empty: list[str] | None) -> pd.DataFrame:
    if rows == []:
        return pd.DataFrame(columns=columns_if_empty)
    frame = pd.DataFrame(rows)
    # A column of nothing but nulls was NaN before it was written.
    return frame.astype({name: float for name in frame if frame[name].isna().all()})
