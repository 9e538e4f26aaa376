"""What the audit found that bears on a profile's question, in sentences."""

from importlib import import_module

from fairness_core.blocks import Text, Verdict
from fairness_core.checks.profiles import Question
from fairness_core.data.groups import MISSING
from fairness_core.engine.analyses import ANALYSES
from fairness_core.engine.result import AuditResult
from fairness_core.errors import listed
from fairness_core.report.finding import caveats, doubt, headline, performance_sentences, tolerance_of
from fairness_core.report.gate import check_findings
from fairness_core.report.phrases import group_name, in_sentence
from fairness_core.report.skipped import why_not
from fairness_core.report.writing import CARD_FIELDS, CONCLUSIONS
from fairness_core.spec.tree import picks


def checks_sentence(result: AuditResult) -> str:
    findings = check_findings(result)
    failed = [finding.name for finding in findings if not finding.passed]
    if len(findings) < 2:
        return f"The one check {'failed' if failed else 'passed'}." if findings else "No check was run."
    if not failed:
        return f"{'Both' if len(findings) == 2 else f'All {len(findings):,}'} checks passed."
    names = listed((f"“{name}”" for name in failed), 2, quote=False)
    return f"{len(failed):,} of {len(findings):,} checks failed: {names}."


class Evidence:
    """Each topic is worked out once, however many questions ask for it."""

    def __init__(self, result: AuditResult) -> None:
        self._result = result
        self._found: dict[str, list[str]] = {}

    def of(self, question: Question) -> list[str]:
        for topic in question.evidence:
            if topic not in self._found:
                self._found[topic] = self._about(topic)
        return [sentence for topic in question.evidence for sentence in self._found[topic]]

    def _about(self, topic: str) -> list[str]:
        result = self._result
        if topic in ANALYSES:
            return [f"{ANALYSES[topic]}: {_opening(result, topic)}"]
        if topic in CARD_FIELDS:
            text = result.spec.card.get(topic)
            return [f"From the model card, {CARD_FIELDS[topic].lower()}: {text}"] if text else []
        return _TOPICS[topic](result) if topic in _TOPICS else []


def _opening(result: AuditResult, name: str) -> str:
    if name not in result.analyses:
        return f"not run. {why_not(result, name)}".strip()
    sections = import_module(f"fairness_core.report.sections.{name}").sections(result)
    for block in (block for section in sections for block in section.blocks):
        if isinstance(block, Verdict) or (isinstance(block, Text) and block.role == "finding"):
            return block.text
    return "see its section."


def _system(result: AuditResult) -> list[str]:
    model, rows = result.provenance["model"], result.rows
    text = f"{rows['used']:,} of the {rows['read']:,} rows of {result.provenance['inputs'][0]['name']} were audited."
    return [text, *([f"The model: {model}."] if model else [])]


def _groups(result: AuditResult) -> list[str]:
    return [
        f"By {attribute}: "
        + listed((f"{r['group']} ({r['n']:,})" for r in rows.to_dict("records")), 10, quote=False)
        + "."
        for attribute, rows in result.table("group_sizes").groupby("attribute", sort=False)
    ]


def _gaps_in_data(result: AuditResult) -> list[str]:
    sizes = result.table("group_sizes")
    blank = [
        f"{r['n']:,} have no {r['attribute']}" for r in sizes[sizes["group"] == MISSING].to_dict("records")
    ]
    excluded = [f"{reason.lower()} ({count:,})" for reason, count in result.rows["excluded"].items()]
    return [
        f"Rows excluded: {listed(excluded, quote=False)}." if excluded else "No row was excluded.",
        f"Of those audited, {listed(blank, quote=False)}." if blank else "Every row's groups are known.",
    ]


def _tree(result: AuditResult) -> list[str]:
    reasons = [pick.why for pick in picks(result.spec)] if result.primary["basis"] == "tree" else []
    return reasons + [
        f"The {in_sentence(result.metrics[name].title)} is held to {tolerance_of(result, name)}."
        for name in result.primary["metrics"]
    ]


def _verdict(result: AuditResult) -> list[str]:
    verdict = headline(result)
    status = "" if result.verdict == "within" and result.certain else f"{verdict.status.text}. "
    return [status + verdict.text, *caveats(result), *filter(None, [doubt(result)])]


def _protected_inputs(result: AuditResult) -> list[str]:
    if "explain" not in result.analyses:
        return ["Which protected attributes the model reads was not examined."]
    used = result.details["explain"]["protected_inputs"]
    return [f"The model reads {listed(used, quote=False) if used else 'none of the protected attributes'}."]


def _small_groups(result: AuditResult) -> list[str]:
    table = result.table("impact_ratios")
    rows = [] if table.empty else table[table["left_out"]].to_dict("records")
    names = dict.fromkeys(f"{group_name(row['attribute'], row['group'])} ({row['n']:,.0f})" for row in rows)
    return [
        f"Left out of the ratios: {listed(names, 20, quote=False)}." if names else "No group was left out."
    ]


def _decision(result: AuditResult) -> list[str]:
    spec = result.spec
    found = [
        f"Conclusion: {CONCLUSIONS[spec.conclusion]}."
        if spec.conclusion
        else "No conclusion has been recorded."
    ]
    return found + [f"Accepted trade-offs: {spec.accepted_tradeoffs}"] * bool(spec.accepted_tradeoffs)


_TOPICS = {
    "system": _system,
    "groups": _groups,
    "exclusions": _gaps_in_data,
    "tree": _tree,
    "verdict": _verdict,
    "performance": performance_sentences,
    "checks": lambda result: [checks_sentence(result)],
    "inputs": _protected_inputs,
    "small_groups": _small_groups,
    "decision": _decision,
}
