"""What was decided, what that accepts, and who signs for it."""

from fairness_core.blocks import Block, Cell, Notice, Section, SignOff, Table, Text, Verdict
from fairness_core.engine.result import AuditResult
from fairness_core.report.advice import failed_checks
from fairness_core.report.finding import comparisons
from fairness_core.report.phrases import gap_of, group_name, ratio_note, verdict_status
from fairness_core.report.sections.profile import checks_sentence
from fairness_core.report.writing import CONCLUSIONS, written

MAX_GAPS = 10
# The measures that a reader will ask about, whichever of them the tree chose.
_USUAL = ("favourable_rate", "tpr", "fpr", "ppv", "npv")


def sections(result: AuditResult) -> list[Section]:
    spec = result.spec
    found = (
        f"The audit's own verdict is “{verdict_status(result.verdict, result.certain, not result.reason)}”."
    )
    found += f" {checks_sentence(result)}"
    if spec.conclusion:
        blocks: list[Block] = [
            Verdict(CONCLUSIONS[spec.conclusion], f"This is the analyst's record. {found}")
        ]
    else:
        blocks = [Text(f"No conclusion has been recorded. {found}", "finding")]
    blocks += written("Reasons and conditions", spec.conclusion_reason)
    blocks += written("Accepted trade-offs", spec.accepted_tradeoffs)
    is_open = result.verdict != "within" or failed_checks(result)
    if is_open and (spec.conclusion or "").startswith("approve") and not spec.accepted_tradeoffs:
        text = (
            "The system is approved although the audit did not pass, and no accepted trade-off is recorded."
        )
        blocks.append(Notice("warning", text))
    blocks += _open_gaps(result)
    if spec.signatories:
        data, day = result.provenance["inputs"][0], result.provenance["time"][:10]
        fingerprint = f", whose SHA-256 hash begins {data['sha256'][:12]}" if data["sha256"] else ""
        blocks += [
            Text("Sign-off", "heading"),
            SignOff(spec.signatories),
            Text(
                f"These signatures refer to the audit of {data['name']}{fingerprint}, run on {day}.",
                "caption",
            ),
        ]
    return [Section("decision", "Conclusion and sign-off", blocks)]


def _open_gaps(result: AuditResult) -> list[Table]:
    """Every judged gap outside tolerance, then the widest certain one on each measure that was not chosen."""
    judged = [row for row in comparisons(result) if row["judged"] and row["verdict"] == "outside"]
    gaps = result.table("disparities")
    chosen = {same for name in result.primary["metrics"] for same in (name, result.metrics[name].complement)}
    gaps = gaps[gaps["metric"].isin(set(_USUAL) - chosen)]
    gaps = gaps[(gaps["form"] == result.primary["form"]) & (gaps["verdict"] == "outside") & gaps["certain"]]
    distance = (gaps["value"] - (result.primary["form"] == "ratio")).abs()
    widest = gaps.loc[distance.sort_values(ascending=False, na_position="first", kind="stable").index]
    others = widest.drop_duplicates("metric").to_dict("records")
    rows: list[list[Cell]] = []
    for row in [*judged[:MAX_GAPS], *others]:
        metric = result.metrics[row["metric"]]
        title = metric.title + (f", class {row['class']}" if isinstance(row.get("class"), str) else "")
        pair = f"{group_name(row['attribute'], row['group'])} against {row['reference']}"
        status = verdict_status("outside", row["certain"]) if row["judged"] else "Not part of the verdict"
        rows.append([title, pair, gap_of(metric, row), status])
    notes = [f"{len(judged) - MAX_GAPS:,} less serious gaps are also outside tolerance."] * (
        len(judged) > MAX_GAPS
    )
    notes += [
        "Rows that are not part of the verdict give, for each other common metric, the widest gap that "
        "would certainly be outside tolerance."
    ] * bool(others)
    notes += ratio_note([*judged, *others])
    columns = ["Metric", "Comparison", "Gap", "Verdict"]
    return (
        [Table("Gaps that keeping the system as it is would accept", columns, rows, " ".join(notes))]
        if rows
        else []
    )
