"""An audit's options, in words."""

from collections.abc import Mapping
from typing import Any

from fairness_core.engine.analyses import ANALYSES
from fairness_core.spec.audit_spec import AuditSpec, option_detail

_CODES = {
    "@largest": "the largest group",
    "@best": "the best-off group",
    "@rest": "everyone else",
    "@each": "each value",
}


def setting_rows(options: Mapping[str, Any], metric_titles: Mapping[str, str]) -> list[tuple[str, str]]:
    return [
        (str(AuditSpec.model_fields[name].title), _spelt(name, value, metric_titles))
        for name, value in options.items()
        if name in AuditSpec.model_fields
    ]


def _spelt(name: str, value: Any, titles: Mapping[str, str]) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_spelt(name, item, titles)}" for key, item in value.items())
    if isinstance(value, list):
        if name == "intersect":
            return "; ".join(" & ".join(columns) for columns in value)
        separator = "; " if value and isinstance(value[0], list | dict) else ", "
        return separator.join(_spelt(name, item, titles) for item in value)
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, float):
        return f"{value:.10g}"
    text = str(value)
    if name in ("only", "skip"):
        titles = ANALYSES
    # These are the product's own names. Any other text is the user's, and stays as it was written.
    if option_detail(name, "metavar") in ("", "NAME") and text.islower():
        return titles.get(text, text.replace("_", " ").capitalize())
    return _CODES.get(text, text)
