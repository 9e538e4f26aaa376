"""How sure the verdict is, and what follows from it. The advice is by fixed rules, and decides nothing."""

from fairness_core.engine.result import AuditResult
from fairness_core.errors import listed
from fairness_core.metrics.reject_inference import infers_outcomes
from fairness_core.report.finding import comparisons

_ADVICE = {
    (
        "outside",
        True,
    ): "Reduce the gap, or record the business reason for it and the alternatives that were tried, "
    "before relying on the system further.",
    (
        "outside",
        False,
    ): "Treat the gap as a warning. Look for its cause now, and repeat the audit on more rows.",
    (
        "within",
        True,
    ): "This measure calls for no change. Repeat the audit when the model, its threshold or the "
    "people that it sees change.",
    (
        "within",
        False,
    ): "Do not read this as a clear result. Repeat the audit on more rows, and watch the gap meanwhile.",
    (
        "not_estimable",
        False,
    ): "Do not rely on this audit either way. Fix what the finding names, and repeat it.",
}
_FOR_TRAINING_DATA = (
    "Find out why the outcomes differ before training on this data: a model is likely to learn the gap."
)


def certainty_text(result: AuditResult) -> str:
    text, tried = _against_chance(result), result.table("reject_inference")
    if infers_outcomes(result.spec) and not tried.empty:
        holds = (tried["audit_verdict"] == result.verdict).all()
        where = "holds at all" if holds else "changes at some"
        text += f" That takes the assumed default rate as true. The verdict {where} of the other rates tried."
    if result.spec.task == "uplift" and result.verdict != "not_estimable":
        text += " The effects are the model's forecasts, and the intervals do not cover errors in the model."
    return text


def _against_chance(result: AuditResult) -> str:
    level = f"{result.spec.confidence * 100:g}%"
    if result.verdict == "not_estimable":
        return "There is no verdict to be sure of."
    if result.verdict == "within":
        if result.certain:
            return f"Sure, for these rows: every comparison's whole {level} interval is within tolerance."
        return (
            f"Not sure: every gap that was judged is within tolerance, but a {level} interval reaches beyond it "
            "or a group is too small to judge."
        )
    if result.certain:
        return (
            f"Sure: a gap's whole {level} interval is outside tolerance, even after allowing for the number of "
            "comparisons, so chance is an unlikely explanation."
        )
    if any(row["judged"] and row["verdict"] == "outside" and row["certain"] for row in comparisons(result)):
        return (
            f"Not sure: a gap's {level} interval is outside tolerance, but with this many comparisons one "
            "could be by chance."
        )
    return (
        f"Not sure: the gap is outside tolerance, but its {level} interval includes gaps that are within it."
    )


def advice(result: AuditResult) -> list[str]:
    points = [_ADVICE[result.verdict, result.certain]]
    if result.verdict == "outside" and result.primary["basis"] == "outcomes_only":
        points = [_FOR_TRAINING_DATA]
    if failed := failed_checks(result):
        total = len(result.table("checks"))
        points.append(
            f"Resolve, or knowingly accept, the failed check{'s' * (len(failed) > 1)} ({len(failed)} of {total}): "
            f"{listed(failed, 3)}."
        )
    return points


def failed_checks(result: AuditResult) -> list[str]:
    return [row["name"] for row in result.table("checks").to_dict("records") if not row["passed"]]
