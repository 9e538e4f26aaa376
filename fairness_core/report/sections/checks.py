"""Each check's result, reason and chart; then the rule profile, if there is one."""

from itertools import compress
from typing import Any

import numpy as np

from fairness_core.blocks import (
    Axis,
    Band,
    Block,
    Bullets,
    Cell,
    Chart,
    Colour,
    Details,
    Layer,
    Points,
    Section,
    Table,
    Text,
)
from fairness_core.engine.result import AuditResult
from fairness_core.errors import listed
from fairness_core.report.gate import check_findings
from fairness_core.report.sections import profile
from fairness_core.spec.check_kinds import KINDS, title_and_purpose

MAX_CHARTS = 60
_SUPPLIED = {
    "custom": "Custom checks are the analyst's own code, and their reasons are its words.",
    "decision_table": "Decision tables run as they were written. A matching rule whose “passes” is false is "
    "a failure, with the rule's own reason.",
}


def sections(result: AuditResult) -> list[Section]:
    return [*check_sections(result), *profile.sections(result)]


def check_sections(result: AuditResult) -> list[Section]:
    findings = sorted(check_findings(result), key=lambda finding: finding.passed)
    if not findings:
        return []
    pictures = result.details.get("checks", {}).get("pictures", {})
    attributes = {row["name"]: row.get("attribute") for row in result.table("checks").to_dict("records")}
    drawn = [finding for finding in findings if pictures.get(finding.name, {}).get("dots")]
    charts = {
        f.name: _chart(result, f.name, pictures[f.name], attributes[f.name]) for f in drawn[:MAX_CHARTS]
    }
    blocks: list[Block] = [Text(profile.checks_sentence(result), "finding"), summary_table(result)]
    blocks += [charts[finding.name] for finding in drawn[:MAX_CHARTS] if not finding.passed]
    if passing := [charts[finding.name] for finding in drawn[:MAX_CHARTS] if finding.passed]:
        blocks.append(Details("Charts of the checks that passed", passing, appendix=True))
    if len(drawn) > MAX_CHARTS:
        blocks.append(Text(f"Only the first {MAX_CHARTS} checks are drawn.", "caption"))
    blocks.append(Details("Method", [Bullets(_method([finding.kind for finding in findings]))]))
    return [Section("checks", "Checks", blocks)]


def summary_table(result: AuditResult) -> Table:
    """Failures come first."""
    findings = sorted(check_findings(result), key=lambda finding: finding.passed)
    rows: list[list[Cell]] = [[f.name, f.status, f"{f.reason} {f.waiver}".strip()] for f in findings]
    caption = f"Figures in brackets are {result.spec.confidence * 100:g}% intervals."
    return Table("Results of the checks", ["Check", "Result", "Reason"], rows, caption)


def _chart(result: AuditResult, name: str, picture: dict[str, Any], attribute: Any) -> Chart:
    dots = picture["dots"]
    # JSON has no infinity, so an unbounded figure arrives as None.
    value, low, high = (np.array([dot[key] for dot in dots], dtype=float) for key in ("value", "low", "high"))
    high = np.where(np.isnan(high) & ~np.isnan(low), np.inf, high)
    value = np.where(np.isnan(value), np.inf, value)
    labels = np.array([dot["label"] for dot in dots], dtype=object)
    layers: list[Layer] = [*_limits(picture)]
    for is_judged in (True, False):
        kept = np.array([(dot["state"] != "unjudged") == is_judged for dot in dots])
        if own := list(compress(dots, kept)):
            layers.append(
                Points(
                    value[kept],
                    labels[kept].tolist(),
                    "" if is_judged else "Not judged",
                    [_colour(result, attribute, dot) for dot in own],
                    x_interval=None if np.isnan(low[kept]).all() else (low[kept], high[kept]),
                    labels=["Past the limit" if dot["state"] == "failing" else "" for dot in own],
                    symbol="circle" if is_judged else "open",
                )
            )
    caption = picture["caption"]
    if picture["of"] > len(dots):
        caption += f" These are the {len(dots)} most extreme of {picture['of']:,}."
    if unbounded := labels[np.isinf(value)].tolist():
        caption += f" The figure is unbounded for {listed(unbounded, quote=False)}."
    return Chart(name, Axis(picture["axis"], picture["style"]), Axis(), layers, caption.strip())


def _colour(result: AuditResult, attribute: Any, dot: dict[str, Any]) -> Colour:
    if dot["group"] is not None:
        return result.colour(attribute, dot["group"])
    return "bad" if dot["state"] == "failing" else "ink"


def _limits(picture: dict[str, Any]) -> list[Band]:
    floor, ceiling = picture["floor"], picture["ceiling"]
    if floor is not None and ceiling is not None:
        return [Band("x", floor, ceiling, picture["band"])]
    ends = ((floor, "Floor"), (ceiling, "Ceiling"))
    return [Band("x", end, end, name) for end, name in ends if end is not None]


def _method(kinds: list[str]) -> list[str]:
    points = [": ".join(title_and_purpose(kind)) for kind in KINDS if kind in kinds]
    points += [text for kind, text in _SUPPLIED.items() if kind in kinds]
    return [
        *points,
        "A result follows the estimate, and a figure exactly on its limit passes. It is certain when the "
        "intervals lie on the same side; for a failure, after allowing for the number of groups compared.",
        "A check that cannot be evaluated fails. Rows with no value of the attribute are shown but not judged.",
    ]
