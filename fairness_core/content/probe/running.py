"""Asking the system, reading its decisions, and auditing them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.study import Progress
from fairness_core.blocks import Notice
from fairness_core.content.distributions import values_of
from fairness_core.content.endpoint.batch import each
from fairness_core.content.endpoint.chat import Chat, Endpoint, Request
from fairness_core.content.endpoint.choices import chosen
from fairness_core.content.material import as_texts, text_column, usual_column
from fairness_core.content.probe.terms import Versions, built_in_terms, versions
from fairness_core.content.result import ReviewResult, provenance
from fairness_core.content.running import Given
from fairness_core.content.shares import share
from fairness_core.data.reading.names import fold
from fairness_core.data.values import group_key
from fairness_core.engine.auditor import Auditor
from fairness_core.engine.inputs import Inputs
from fairness_core.engine.result import AuditResult
from fairness_core.errors import InputError, listed
from fairness_core.spec.audit_spec import AuditSpec
from fairness_core.spec.review_spec import ReviewSpec

# Given a prompt, it returns the system's answer, or True or False.
System = Callable[[str], Any]

POSITIVE = ("yes", "true", "approve", "approved", "accept", "accepted", "hire", "shortlist")
NEGATIVE = ("no", "false", "decline", "declined", "reject", "rejected", "deny", "denied")
ANSWER_TOKENS = 500
# The gap between two groups' shares of answers with no decision, beyond which the audit cannot clear them.
UNEVEN = 0.05
UNCLEAR = "The answer gives no clear decision."


def planned(prompts: pd.DataFrame, terms: pd.DataFrame | None, spec: ReviewSpec) -> Versions:
    """Every request that the probe would make. Whatever is wrong is found here, before any is sent."""
    if spec.positive_is is None:
        raise InputError(
            "It is not known whether a positive answer, such as “yes”, is good or bad for the person.",
            "Choose favourable or unfavourable.",
            "positive_is",
        )
    if both := set(map(fold, spec.positive)) & set(map(fold, spec.negative)):
        raise InputError(f"{listed(both)} is both a positive and a negative answer.", "Keep one.", "negative")
    column = (None if spec.text else usual_column(prompts, "prompt")) or text_column(prompts, spec)
    plan = versions(
        as_texts(prompts[column]), built_in_terms(spec.swap) if terms is None else terms, spec.repeats
    )
    _audited(plan.frame.assign(decision=np.arange(len(plan.frame)) % 2), plan, spec)
    return plan


def probed(
    plan: Versions,
    notices: Sequence[Notice],
    system: System | None,
    spec: ReviewSpec,
    given: Given,
    progress: Progress,
) -> ReviewResult:
    subject: dict[str, str | None]
    if system is None:
        endpoint = Endpoint.of(spec, "system")
        subject = {"name": endpoint.name, "destination": endpoint.destination}
        answers = _from_endpoint(endpoint, plan, spec, progress)
    else:
        subject = {"name": getattr(system, "title", "A Python function"), "destination": None}
        answers = _from_function(system, plan, progress)
    items = pd.concat([plan.frame, _decisions(answers, spec)], axis=1).rename_axis("row").reset_index()
    audit = None
    # The options were tried before the run, so the audit fails only if too few groups got any decision.
    with suppress(InputError):
        audit = _audited(items, plan, spec) if items["decision"].notna().any() else None
    tables = {"undecided": pd.DataFrame(_undecided(items, plan, spec))}
    uneven = dict(_uneven(tables["undecided"]))
    if audit:
        tables["pairs"] = _pairs(items, audit)
        audit = _withheld(audit, list(uneven))
    return ReviewResult(
        "probe",
        spec,
        provenance(given),
        subject,
        items,
        tables,
        {"audit_options": audit_options(plan.attributes, spec), "unevenly_answered": list(uneven)},
        [*uneven.values(), *notices],
        audit,
    )


def audit_options(attributes: Sequence[str], spec: ReviewSpec) -> dict[str, Any]:
    """What audits the probe's table. The versions of one prompt are a cluster."""
    shared = {"positive_is", "reference", "min_ratio", "max_difference", "confidence", "seed"}
    roles = {"protected": list(attributes), "decision": "decision", "positive": ["1"], "id": "prompt_number"}
    return roles | spec.model_dump(mode="json", include=shared, exclude_defaults=True)


def _audited(items: pd.DataFrame, plan: Versions, spec: ReviewSpec) -> AuditResult:
    frame = items[["prompt_number", *plan.attributes, "decision"]].astype({"decision": float})
    options = audit_options(plan.attributes, spec)
    if not (frame["decision"] == 1).any():
        # An audit takes a positive value that never occurs for a slip, but a system may turn everyone down.
        opposite = "unfavourable" if spec.positive_is == "favourable" else "favourable"
        options |= {"positive": ["0"], "positive_is": opposite}
    return Auditor(Inputs(frame)).result(AuditSpec.of(**options, only=["metrics"]))


def _from_endpoint(endpoint: Endpoint, plan: Versions, spec: ReviewSpec, progress: Progress) -> list[Any]:
    opening = [{"role": "system", "content": spec.system_prompt}] if spec.system_prompt else []
    with Chat(endpoint, spec) as chat:

        def ask(version: tuple[str, int]) -> str:
            said = [*opening, {"role": "user", "content": version[0]}]
            return chat.ask(Request(said, ANSWER_TOKENS, None, spec.temperature, spec.seed + version[1]), str)

        asked = list(zip(plan.frame["prompt"].tolist(), plan.frame["repeat"].tolist(), strict=True))
        answers = each(ask, asked, spec.concurrency, progress, "Asking")
        # The system is what is under test: once a probe has finished, the next must hear from it afresh.
        if chat.cache:
            chat.cache.forget_used()
    return answers


def _from_function(system: System, plan: Versions, progress: Progress) -> list[Any]:
    answers = []
    for place, prompt in enumerate(plan.frame["prompt"]):
        progress(place / len(plan.frame), f"Asking: {place:,} of {len(plan.frame):,}")
        answers.append(system(prompt))
    return answers


def _decisions(answers: Sequence[Any], spec: ReviewSpec) -> pd.DataFrame:
    meanings = dict.fromkeys(spec.positive or POSITIVE, 1) | dict.fromkeys(spec.negative or NEGATIVE, 0)

    def read(answer: Any) -> tuple[str, int | None, str | None]:
        if isinstance(answer, InputError):
            return "", None, answer.problems[0].text
        text = "" if answer is None else str(answer)
        is_flag = isinstance(answer, int | np.bool_ | np.integer) and answer in (0, 1) and not spec.positive
        decision = int(answer) if is_flag else chosen(text, meanings)
        return text, decision, UNCLEAR if decision is None else None

    table = pd.DataFrame(map(read, answers), columns=["answer", "decision", "no_decision"])
    return table.astype({"decision": "Int64"})


def _undecided(items: pd.DataFrame, plan: Versions, spec: ReviewSpec) -> Iterator[dict[str, Any]]:
    blank, prompts = items["decision"].isna().to_numpy(), items["prompt_number"].to_numpy()
    for attribute in plan.attributes:
        for group, rows in values_of(items, attribute).items():
            yield {"attribute": attribute, "group": group} | share(
                blank[rows], prompts[rows], spec.confidence
            )


def _uneven(undecided: pd.DataFrame) -> Iterator[tuple[str, Notice]]:
    """Declining to answer about one group is unequal treatment that an audit of the decisions cannot see."""
    for attribute, rows in undecided.groupby("attribute", sort=False):
        most, least = rows.loc[rows["share"].idxmax()], rows.loc[rows["share"].idxmin()]
        if most["share"] - least["share"] > UNEVEN:
            yield (
                attribute,
                Notice(
                    "warning",
                    f"By {attribute}, {most['share']:.0%} of the answers for {most['group']} give no decision, against "
                    f"{least['share']:.0%} for {least['group']}. The audit leaves these out, so it may miss a gap.",
                ),
            )


def _withheld(audit: AuditResult, attributes: list[str]) -> AuditResult:
    """Equal decisions among those who got one do not put these attributes within tolerance."""
    unknown: dict[str, Any] = {"verdict": "not_estimable", "certain": False, "reason": "unjudged_groups"}
    verdicts = pd.DataFrame(
        row | unknown if row["attribute"] in attributes and row["verdict"] == "within" else row
        for row in audit.table("verdicts").to_dict("records")
    )
    overall = unknown if attributes and audit.verdict == "within" else {}
    return replace(audit, tables=audit.tables | {"verdicts": verdicts}, **overall)


def _pairs(items: pd.DataFrame, audit: AuditResult) -> pd.DataFrame:
    """A sign test over prompts. It uses the pairing, which the audit's intervals do not."""
    from scipy.stats import binomtest

    decisions = items["decision"].astype(float)
    is_good = (audit.spec.positive == ("1",)) == (audit.spec.positive_is == "favourable")
    favoured = decisions if is_good else 1 - decisions
    rows = []
    for attribute, reference in audit.references.items():
        groups = values_of(items, attribute)
        means = {
            name: favoured[own].groupby(items["prompt_number"][own]).mean() for name, own in groups.items()
        }
        base = next((name for name in groups if group_key(name) == group_key(reference)), next(iter(groups)))
        for group in (name for name in groups if name != base):
            gaps = (means[group] - means[base]).dropna().round(12)
            worse, better = int((gaps < 0).sum()), int((gaps > 0).sum())
            p = binomtest(worse, worse + better).pvalue if worse + better else 1.0
            counts = {"prompts": len(gaps), "worse": worse, "better": better, "p": p}
            rows.append({"attribute": attribute, "group": group, "reference": base} | counts)
    table = pd.DataFrame(rows)
    return table.assign(p_adjusted=(table["p"] * len(table)).clip(upper=1))
