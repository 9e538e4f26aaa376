"""A finished review as plain data, and its versioned JSON form."""

from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, Self

import pandas as pd

from fairness_core import __version__
from fairness_core.blocks import Notice
from fairness_core.content.endpoint.chat import Endpoint
from fairness_core.content.judge import Judge
from fairness_core.data.reading import Source
from fairness_core.engine.inputs import described, frame_hash
from fairness_core.engine.result import AuditResult, plain
from fairness_core.errors import InputError
from fairness_core.spec.review_spec import ReviewSpec

SCHEMA = 1
Kind = Literal["texts", "images", "document", "probe", "evaluation", "training"]
_FLAGS = ("biased", "matches_prompt")


@dataclass(frozen=True)
class ReviewResult:
    """`judge` describes the judge, or the system that was probed. `audit` is that of a probe's decisions."""

    kind: Kind
    spec: ReviewSpec
    provenance: dict[str, Any]
    judge: dict[str, Any]
    items: pd.DataFrame
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
    audit: AuditResult | None = None
    # What training made. It is a file of its own, and no part of the JSON.
    judge_file: bytes | None = field(default=None, repr=False)

    def table(self, name: str) -> pd.DataFrame:
        return self.tables[name] if name in self.tables else pd.DataFrame()

    def to_dict(self) -> dict[str, Any]:
        # The words to mask are personal data themselves.
        spec = self.spec.model_dump(mode="json", exclude={"cache_folder", "mask"})
        for role in ("judge", "system"):
            if spec[f"{role}_url"]:
                spec[f"{role}_url"] = Endpoint.of(self.spec, role).address
        document = {
            "schema": SCHEMA,
            "kind": self.kind,
            "spec": spec,
            "provenance": self.provenance,
            "judge": self.judge,
            "items": self.items,
            **self.tables,
            "details": self.details,
            "notices": [asdict(notice) for notice in self.notices],
            "audit": self.audit and self.audit.to_dict(),
            "contents": {"tables": list(self.tables)},
        }
        return plain(document)

    @classmethod
    def from_dict(cls, document: Any) -> Self:
        if not isinstance(document, dict) or not {"schema", "kind", "items"} <= document.keys():
            raise InputError("This is not the result of a review.", "Choose the JSON that a review wrote.")
        if document["schema"] != SCHEMA:
            text = f"This review is in format {document['schema']}."
            raise InputError(text, "Upgrade Fairness Workbench to open it.")
        try:
            return cls(
                document["kind"],
                ReviewSpec.of(**document["spec"]),
                document["provenance"],
                document["judge"],
                typed(pd.DataFrame(document["items"])),
                {name: pd.DataFrame(document[name]) for name in document["contents"]["tables"]},
                document["details"],
                [Notice(**notice) for notice in document["notices"]],
                document["audit"] and AuditResult.from_dict(document["audit"]),
            )
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, AttributeError):
            raise InputError("This review is damaged.", "Save it again.") from None


def typed(items: pd.DataFrame) -> pd.DataFrame:
    """An item that was not judged is neither biased nor unbiased."""
    kinds = dict.fromkeys(_FLAGS, "boolean") | {"score": "float"} if "judged" in items else {}
    return items.astype({name: kind for name, kind in kinds.items() if name in items})


def about(judge: Judge) -> dict[str, Any]:
    """Taken after the run, in which a judge may learn more of itself."""
    return {
        "name": judge.name,
        "destination": judge.destination,
        "error_rates": [asdict(measurement) for measurement in judge.error_rates],
        "limits": list(judge.limits),
        "failed_controls": getattr(judge, "failed_controls", False),
    }


def provenance(inputs: list[tuple[str, Source | pd.DataFrame]]) -> dict[str, Any]:
    return {
        "inputs": [
            described(role, item)
            if isinstance(item, Source)
            else {
                "role": role,
                "name": "Images" if role == "images" else "Given directly",
                "sha256": frame_hash(item),
            }
            for role, item in inputs
        ],
        "versions": {"fairness-workbench": __version__},
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
    }
