"""How a visitor's choices hang together: changing one withdraws those that were made in view of it."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from fairness_core.data.columns import SYSTEM_OPTIONS, named_columns
from fairness_core.data.reading.names import fold
from fairness_core.data.roles import propose_options
from fairness_core.errors import InputError
from fairness_core.spec.audit_spec import AuditSpec, option_detail, overridden
from fairness_core.spec.options.columns import ColumnOptions
from fairness_core.spec.options.groups import GroupOptions
from fairness_core.spec.options.reading import ReadingOptions
from fairness_core.spec.options.use_cases import RejectInferenceOptions, UpliftOptions

Options = dict[str, Any]

_CODING = ("positive", "negative", "decision_positive", "positive_is")
_CUT = ("threshold", "top_fraction", "score_direction", "segment_threshold")
# An answer to "is the positive value good news?" must not outlive the value that it was given for.
_DEPENDENTS = {
    "task": (
        *_CODING,
        *_CUT,
        *RejectInferenceOptions.model_fields,
        *UpliftOptions.model_fields,
        *("refer", "class_scores", "metric", "formula", "performance", "min_ratio", "max_difference"),
    ),
    "target": _CODING,
    "positive": ("positive_is",),
    "decision": ("decision_positive", "refer"),
    "score": _CUT,
    "segment": ("segment_threshold",),
    "form": ("min_ratio", "max_difference"),
}
_ABOUT_COLUMNS = {
    "preset",
    "payoff",
    *_DEPENDENTS["task"],
    *ColumnOptions.model_fields,
    *GroupOptions.model_fields,
    *(name for name in AuditSpec.model_fields if "COL" in option_detail(name, "metavar")),
} - set(ReadingOptions.model_fields)
_GROUPS = ("protected", "intersect", "membership", "segment", "control")


def changed(options: Mapping[str, Any], changes: Mapping[str, Any]) -> Options:
    moved = [name for name, value in changes.items() if (value or None) != (options.get(name) or None)]
    withdrawn = {dependent for name in moved for dependent in _DEPENDENTS.get(name, ())}
    # With no outcome, the positive value is one of the decision's.
    if "decision" in moved and not options.get("target"):
        withdrawn.update(_CODING)
    if "score_direction" in moved and not options.get("target") and not options.get("decision"):
        withdrawn.add("positive_is")
    if "negative" in moved and not options.get("positive"):
        withdrawn.add("positive_is")
    # The value of each outcome is stored by cell, and the cells swap with the sense of "positive".
    is_flipped = "positive_is" in withdrawn or ("positive_is" in moved and options.get("positive_is"))
    if is_flipped and options.get("payoff"):
        withdrawn.update(["payoff", *["performance"] * (options.get("performance") == "profit")])
    merged = overridden({name: value for name, value in options.items() if name not in withdrawn}, changes)
    if set(moved) & set(_GROUPS):
        merged = _without_unused_groups(merged)
    return {name: value for name, value in merged.items() if value not in (None, [], {})}


def proposed(spec: AuditSpec, options: Options, frame: pd.DataFrame) -> Options:
    """The options for a new table. Those of the last one stay if it has their columns, as next month's has."""
    present = {fold(name) for name in frame.columns}
    roles = named_columns(spec, SYSTEM_OPTIONS)
    proposal = propose_options(frame)
    if roles and all(fold(name) in present for name in roles):
        groups = {name: proposal[name] for name in ("protected", "bins", "merge") if name in proposal}
        return options if spec.protected or spec.membership or spec.intersect else options | groups
    return {name: value for name, value in options.items() if name not in _ABOUT_COLUMNS} | proposal


def for_visitor(options: Mapping[str, Any]) -> Options:
    """Options from a file, checked, in the shapes that the controls show, and with no operator's option."""
    fields = AuditSpec.model_fields
    own = {n: v for n, v in options.items() if n not in fields or not option_detail(n, "operator_only")}
    if not all(name.isidentifier() and name != "cls" for name in own):
        raise InputError("The file names an option that does not exist.", "Remove it.")
    plain = AuditSpec.of(**own).model_dump(mode="json", include=set(own))
    return changed({}, plain)


def _without_unused_groups(options: Options) -> Options:
    crossed = options.get("intersect") or []
    plain = options.get("protected") or []
    attributes = {*plain, *(options.get("membership") or {}), *map(" & ".join, crossed)}
    columns = {*plain, *(name for names in crossed for name in names), *(options.get("control") or [])}
    columns.add(options.get("segment") or "")

    def kept(option: str, names: set[str], separator: str = "") -> Options:
        starts = tuple(fold(name) + separator for name in names)
        entries = (options.get(option) or {}).items()
        return {k: v for k, v in entries if (fold(k).startswith(starts) if separator else fold(k) in starts)}

    return options | {
        "reference": kept("reference", attributes),
        "bins": kept("bins", columns),
        "merge": kept("merge", columns),
        "group_default_rate": kept("group_default_rate", attributes, ":"),
        "applicants": kept("applicants", attributes, ":"),
    }
