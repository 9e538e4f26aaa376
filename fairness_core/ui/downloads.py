"""The files that the Report page offers."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from fairness_core.engine.inputs import ROW_ROLES
from fairness_core.engine.result import AuditResult
from fairness_core.spec.audit_spec import AuditSpec
from fairness_core.ui.choices import for_visitor

REPORTS = {
    ".pdf": ("PDF", "application/pdf"),
    ".html": ("Web page", "text/html"),
    ".xlsx": ("Excel", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    ".md": ("Markdown", "text/markdown"),
    ".json": ("JSON", "application/json"),
    ".csv": ("CSV of the gaps", "text/csv"),
}


def file_stem(result: AuditResult) -> str:
    name = _bare(result.provenance["inputs"][0]["name"]).partition(".")[0]
    return "-".join([*re.findall(r"\w+", name[:60]), "audit"])


def spec_toml(result: AuditResult, options: Mapping[str, Any], operator: Mapping[str, Any]) -> str:
    """The spec, naming its files as if they lay beside it.

    `options` may have come from a stranger's saved audit, so they never carry a command into the file.
    """
    files: dict[str, Any] = {}
    for entry in result.provenance["inputs"]:
        if option := {"challenger": "challenger_model", "rules": "rules"}.get(entry["role"]):
            files.setdefault(option, []).append(_bare(entry["name"]))
        elif entry["role"] in ("model", *ROW_ROLES):
            files[entry["role"]] = _bare(entry["name"])
    # The result's copies of these have had any password taken out.
    reaching = {"model_url", "model_command", "train_command"} & set(operator)
    address = {name: getattr(result.spec, name) for name in reaching}
    return AuditSpec.of(**{**for_visitor(options), **files, **operator, **address}).to_toml()


def _bare(name: str) -> str:
    return PurePosixPath(name.replace("\\", "/")).name
