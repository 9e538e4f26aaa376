"""How many people the most serious gap affects, and exactly what that number means."""

from dataclasses import dataclass

import numpy as np

from fairness_core.blocks import formatted
from fairness_core.engine.result import AuditResult
from fairness_core.errors import listed
from fairness_core.metrics.intervals import difference_bounds
from fairness_core.metrics.references import REST
from fairness_core.metrics.reject_inference import infers_outcomes
from fairness_core.report.finding import Row, comparisons
from fairness_core.report.phrases import group_name, in_sentence
from fairness_core.spec.tree import CELL_OF_METRIC, cell_phrases

# Each of these divides decisions by a set of people that no decision changes, so a gap is a count of decisions.
_COUNTS_DECISIONS = ("favourable_rate", "selection_rate", "tpr", "fnr", "fpr", "tnr")
# These are effects per person, so a gap is a count of events.
_COUNTS_EVENTS = {"rejected_harm": "fewer rejections", "acquire_benefit": "more acquisitions"}


@dataclass(frozen=True)
class Shortfall:
    """The decisions that `behind` lacks at the rate of `ahead`, out of the `among` that the metric counts."""

    behind: str
    ahead: str
    among: float
    count: float
    low: float
    high: float


def shortfall(result: AuditResult, row: Row, groups: dict[str, Row]) -> Shortfall | None:
    """`groups` are the estimates of the comparison's metric, by group."""
    if row["metric"] not in (_COUNTS_EVENTS if result.spec.task == "uplift" else _COUNTS_DECISIONS):
        return None
    gap = row["group_value"] - row["reference_value"]
    # A class is neither good nor bad news, so the group behind is the one put in it less often.
    fewer = gap > 0 if row["metric"] in ("fnr", "tnr") else gap < 0
    is_group = row["worse_off"] == row["group"] if isinstance(row["worse_off"], str) else fewer
    behind, ahead = (row["group"], row["reference"]) if is_group else (row["reference"], row["group"])
    own = groups[row["group"]]
    if row["reference"] == REST:
        difference = _matching(result, "disparities", {**row, "form": "difference"})[row["group"]]
        bounds = difference["low"], difference["high"]
    else:
        other = groups[row["reference"]]
        bounds = difference_bounds(
            own["value"], (own["low"], own["high"]), other["value"], (other["low"], other["high"])
        )
    among = _size(groups, row, behind, "denominator")
    low, high = np.sort(np.array(bounds) * np.copysign(among, gap))
    return Shortfall(behind, ahead, among, abs(gap) * among, float(low), float(high))


def affected_text(result: AuditResult) -> str:
    rows = comparisons(result)
    if result.reason or not rows:
        return "This cannot be said until the groups can be compared."
    lead = rows[0]
    groups = _matching(result, "groups", lead)
    if found := shortfall(result, lead, groups):
        parts = [_counted(result, lead, found), _with_others(result, rows, groups, found)]
    else:
        parts = [_exposed(result, lead, groups)]
    return " ".join(filter(None, [*parts, _units(result)]))


def _counted(result: AuditResult, row: Row, found: Shortfall) -> str:
    words, attribute = result.wording, row["attribute"]
    has_outcome, is_positive = row["metric"] in CELL_OF_METRIC, row["metric"] in ("tpr", "fnr")
    if isinstance(label := row.get("class"), str):
        who = f" whose actual class is {'' if is_positive else 'not '}{label}"
        got = f"were put in class {label}"
    else:
        outcome, _ = cell_phrases(
            "tp" if is_positive else "fp", result.spec.positive_is != "unfavourable", words
        )
        who = f" who {outcome}"
        got = "had the favourable outcome" if result.primary["basis"] == "outcomes_only" else words.favoured
    behind, ahead = (group_name(attribute, name) for name in (found.behind, found.ahead))
    interval = f"{formatted(found.low, 'count')} to {formatted(found.high, 'count')}"
    change = f"about {found.count:,.0f} more of them would be among those who {got}"
    if events := _COUNTS_EVENTS.get(row["metric"]):
        change = f"the campaign is predicted to cause about {found.count:,.0f} {events} among them"
    people = f"rows of {words.people}" if result.spec.id else words.people
    return (
        f"The audit holds {found.among:,.0f} {people} in the group {behind}{who if has_outcome else ''}. "
        f"At the rate for {ahead}, {change} "
        f"({result.spec.confidence * 100:g}% interval {interval}). That sizes the gap in these rows: it does not "
        "say which people, or why."
    )


def _with_others(result: AuditResult, rows: list[dict], groups: dict[str, Row], lead: Shortfall) -> str:
    """Only groups of one attribute are added up, since a person is in a group of every attribute."""
    if rows[0]["reference"] == REST:
        return ""
    keys = ("attribute", "metric", "class")
    alike = [r for r in rows if r["judged"] and r["verdict"] == "outside" and r["reference"] != REST]
    found = [
        shortfall(result, r, groups) for r in alike if all(r.get(key) == rows[0].get(key) for key in keys)
    ]
    counts = {each.behind: each.count for each in found if each and each.ahead == lead.ahead}
    others = [group_name(rows[0]["attribute"], name) for name in counts if name != lead.behind]
    if not others:
        return ""
    return f"With {listed(others, 3, quote=False)}, also outside tolerance, it is about {sum(counts.values()):,.0f}."


def _exposed(result: AuditResult, row: Row, groups: dict[str, Row]) -> str:
    name = row["worse_off"] if isinstance(row["worse_off"], str) else row["group"]
    size = _size(groups, row, name, "n")
    title = in_sentence(result.metrics[row["metric"]].title)
    return (
        f"The group {group_name(row['attribute'], name)} has {size:,.0f} rows, "
        f"{size / result.rows['used']:.0%} of those audited. That is who is exposed to the gap, not a count of "
        f"people harmed: a gap in {title} does not convert into a number of decisions."
    )


def _units(result: AuditResult) -> str:
    spec = result.spec
    notes = {
        "Counts are weighted, apart from numbers of rows.": spec.weight,
        "Someone with several rows counts once for each.": spec.id,
        "Groups are inferred, so the counts are expected values.": spec.membership,
        "It rests on the assumed outcomes of those declined.": infers_outcomes(spec),
    }
    return " ".join(text for text, applies in notes.items() if applies)


def _matching(result: AuditResult, name: str, row: Row) -> dict[str, Row]:
    table = result.table(name)
    for key in ("attribute", "metric", "class", "form"):
        if key in table:
            table = table[table[key] == row[key]]
    return {each["group"]: each for each in table.to_dict("records")}


def _size(groups: dict[str, Row], row: Row, name: str, column: str) -> float:
    if name == REST:
        return sum(each[column] for other, each in groups.items() if other != row["group"])
    return groups[name][column]
