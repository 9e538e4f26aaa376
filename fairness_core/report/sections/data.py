"""What was read, how it was coded, and where every row went."""

from fairness_core.blocks import Block, Cell, Number, Section, Table, Text
from fairness_core.engine.result import AuditResult
from fairness_core.errors import listed
from fairness_core.report.skipped import not_run, other_notices


def sections(result: AuditResult) -> list[Section]:
    rows = result.rows
    left_out = rows["read"] - rows["used"]
    finding = f"All {rows['read']:,} rows are audited."
    if left_out:
        finding = f"Of {rows['read']:,} rows, {rows['used']:,} are audited and {left_out:,} are excluded."
    blocks: list[Block] = [Text(finding, "finding"), Text(coding_text(result))]
    if left_out:
        counts = {"Read": rows["read"], **{f"Excluded: {r.lower()}": n for r, n in rows["excluded"].items()}}
        cells: list[list[Cell]] = [
            [name, Number(n, "count")] for name, n in {**counts, "Audited": rows["used"]}.items()
        ]
        blocks.append(Table("Where the rows went", ["Rows", "Count"], cells))
    blocks += [_sizes(result), *other_notices(result)]
    if reasons := [["; ".join(titles), reason] for reason, titles in not_run(result).items()]:
        blocks.append(Table("Analyses that did not run", ["Analysis", "Why"], reasons))
    return [Section("data", "Data", blocks)]


def coding_text(result: AuditResult) -> str:
    """Every choice that could turn the audit upside down, echoed."""
    spec, coding = result.spec, result.coding
    parts = [_system(result)]
    if spec.target and result.primary["basis"] != "no_outcomes":
        parts.append(f"Actual outcomes are in column '{spec.target}'{_classes(result)}.")
    if spec.task == "binary":
        parts.append(f"Positive is {spec.positive_is} for the person.")
    elif spec.task == "regression" and spec.positive_is:
        parts.append(f"A higher amount is {spec.positive_is} for the person.")
    if "treated_share" in coding:
        parts.append(f"{float(coding['treated_share'][0]):.1%} were treated.")
    if spec.refer:
        parts.append(f"Those referred ({listed(spec.refer)}) count as not given the favourable decision.")
    if spec.weight:
        parts.append(f"Rows are weighted by '{spec.weight}'.")
    if spec.id:
        parts.append(f"Rows with the same '{spec.id}' are one customer.")
    return " ".join(parts)


def _classes(result: AuditResult) -> str:
    classes = result.coding.get("classes")
    return f", with classes {listed(classes)}" if classes else _sides(result, "")


def _sides(result: AuditResult, prefix: str) -> str:
    referred = {value.lower() for value in result.spec.refer}
    parts = [
        f"{listed(values, last='or')} is {side}"
        for side in ("positive", "negative")
        if (
            values := [
                value for value in result.coding.get(prefix + side, ()) if value.lower() not in referred
            ]
        )
    ]
    return f", where {' and '.join(parts)}" if parts else ""


def _system(result: AuditResult) -> str:
    spec = result.spec
    if not (
        spec.decision or spec.score or spec.class_scores or spec.acquire_scores or result.provenance["model"]
    ):
        return "There are no decisions, so the outcomes themselves are audited, as training data."
    if spec.task == "regression":
        column = spec.score or spec.decision
        return f"Amounts are in column '{column}'." if column else "The amounts are the model's."
    if spec.decision:
        return f"Decisions are in column '{spec.decision}'{_sides(result, 'decision_')}."
    if spec.task == "multiclass":
        return "The decision is the class with the highest probability."
    own_score = "the predicted lift" if spec.task == "uplift" else "the model's score"
    score = f"'{spec.score}'" if spec.score else own_score
    is_lower = spec.score_direction == "lower"
    if spec.top_fraction:
        rule = f"is in the {'lowest' if is_lower else 'top'} {spec.top_fraction * 100:g}%"
    elif spec.threshold is not None:
        rule = f"is {'over' if spec.task == 'uplift' else 'at most' if is_lower else 'at least'} {spec.threshold:g}"
    else:
        rule = "reaches its segment's threshold" if spec.segment_threshold else "says so"
    own = (
        ", unless the segment has its own threshold"
        if spec.segment_threshold and spec.threshold is not None
        else ""
    )
    return f"The decision is positive when {score} {rule}{own}."


def _sizes(result: AuditResult) -> Table:
    rows: list[list[Cell]] = [
        [
            row["attribute"],
            row["group"],
            Number(row["n"], "count"),
            Number(row["share"], "percent"),
            "Reference" if row["is_reference"] else "",
        ]
        for row in result.table("group_sizes").to_dict("records")
    ]
    merges = (
        f"In {attribute}, {name} includes {listed(members)}."
        for attribute, groups in result.spec.merge.items()
        for name, members in groups.items()
    )
    return Table("Group sizes", ["Attribute", "Group", "Rows", "Share", "Role"], rows, " ".join(merges))
