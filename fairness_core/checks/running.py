"""From the checks that a spec and its profile ask for to the `checks` table."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import pandas as pd

from fairness_core.analysis.findings import Findings
from fairness_core.blocks import Notice
from fairness_core.checks import custom
from fairness_core.checks.context import Context
from fairness_core.checks.outcome import Job, unevaluated
from fairness_core.checks.profiles import profile_of
from fairness_core.data.reading import Source
from fairness_core.data.reading.names import column_key
from fairness_core.errors import NotApplicable, Problems, listed
from fairness_core.spec.audit_spec import AuditSpec
from fairness_core.spec.check_kinds import BaseCheck, FourFifths

VERDICT = "verdict"
DECISION_TABLE = "decision_table"
_OUTCOME_COLUMNS = ("passed", "reason", "evaluated", "certain", "group", "value", "low", "high", "limit")
_COLUMNS = ("name", *_OUTCOME_COLUMNS, "kind", "title", "attribute")
# Imported when they are asked for, as most audits have only the four-fifths rule.
_PLANNERS = {
    "disparity": "disparity.jobs",
    "group_limit": "group_limits.jobs",
    "calibration": "group_limits.calibration_jobs",
    "perturbation": "perturbation.jobs",
    "counterfactual": "counterfactual.jobs",
    "importance": "importance.jobs",
    "shift": "shift.jobs",
    "four_fifths": "four_fifths.jobs",
    "score_gap": "score_gap.jobs",
}


@dataclass(frozen=True)
class _Planned:
    kind: str
    title: str
    job: Job
    part: str = ""

    @property
    def name(self) -> str:
        part = self.part or self.job.attribute
        return f"{self.title}: {part}" if part else self.title


def has_only_defaults(
    spec: AuditSpec, functions: Sequence[custom.CustomCheck], rules: Sequence[Source]
) -> bool:
    return not (spec.check or spec.profile or spec.fail_on or functions or rules)


def run_checks(
    context: Context, functions: Sequence[custom.CustomCheck] = (), rules: Sequence[Source] = ()
) -> Findings:
    """Every name is looked up before any check runs, so that all mistakes are reported at once."""
    problems, planned = Problems(), []
    for check in _asked(context):
        with problems.gather():
            planned += [_Planned(check.kind, check.name or job.title, job) for job in jobs_of(check, context)]
    planned += [_Planned("custom", job.title, job) for job in (custom.job(f, context) for f in functions)]
    notices = _plan_tables(context, rules, planned, problems) if rules else []
    if not problems.found:
        _check_gate(context.study.spec, planned, problems)
    problems.raise_any()
    rows: list[dict[str, Any]] = []
    pictures, uses, seen = {}, Counter[str](), set()
    for done, each in enumerate(planned):
        context.study.progress(done / len(planned), each.name)
        try:
            outcome = each.job.evaluate()
        except NotApplicable as reason:
            outcome = unevaluated(str(reason))
        if (each.name, outcome.passed, outcome.reason) in seen and each.kind != "custom":
            continue
        seen.add((each.name, outcome.passed, outcome.reason))
        uses[each.name] += 1
        name = each.name if uses[each.name] == 1 else f"{each.name} ({uses[each.name]})"
        row = {"name": name, "kind": each.kind, "title": each.title, "attribute": each.job.attribute}
        rows.append(row | {column: getattr(outcome, column) for column in _OUTCOME_COLUMNS})
        if outcome.picture:
            pictures[name] = outcome.picture.shown()
    return Findings({"checks": pd.DataFrame(rows, columns=_COLUMNS)}, {"pictures": pictures}, notices=notices)


def is_gated(spec: AuditSpec, kind: str, title: str, name: str) -> bool:
    """Whether `fail_on` lets this finding fail the gate."""
    return not spec.fail_on or bool(_keys(spec.fail_on) & _keys([kind, title, name]))


def _keys(names: Sequence[str]) -> set[str]:
    return {column_key(name.replace("-", "_")) for name in names}


def _asked(context: Context) -> list[BaseCheck]:
    study, spec = context.study, context.study.spec
    checks: list[BaseCheck] = []
    if spec.four_fifths and "favourable_rate" in study.criteria.metrics:
        checks.append(FourFifths(kind="four_fifths"))
    if profile := profile_of(spec):
        checks += profile.checks_for(study.dataset.score is not None, study.scorer is not None, spec.task)
    return [*checks, *spec.check]


def _plan_tables(
    context: Context, rules: Sequence[Source], planned: list[_Planned], problems: Problems
) -> list[Notice]:
    """Only running a table tells how many results it has."""
    from fairness_core.checks.decision_tables.jobs import results
    from fairness_core.checks.decision_tables.supply import Supply

    supply = Supply(context)
    for source in rules:
        with problems.gather():
            for found in results(source, supply):
                job = Job(source.name, found.attribute, found.evaluate)
                planned.append(_Planned(DECISION_TABLE, source.name, job, found.part))
    return supply.notices


def jobs_of(check: BaseCheck, context: Context) -> Iterator[Job]:
    module, _, name = _PLANNERS[check.kind].partition(".")
    plan: Callable[..., Iterator[Job]] = getattr(import_module(f"{__package__}.{module}"), name)
    return plan(check, context)


def _check_gate(spec: AuditSpec, planned: list[_Planned], problems: Problems) -> None:
    """A gate that waits for a check which never runs could not fail."""
    known = _keys([VERDICT, *(name for each in planned for name in (each.kind, each.title, each.name))])
    if unknown := [name for name in spec.fail_on if not _keys([name]) & known]:
        choices = dict.fromkeys(
            [VERDICT, *(each.kind for each in planned), *(each.title for each in planned)]
        )
        problems.add(
            f"The gate is to fail on {listed(unknown)}, but this audit has no such check.",
            f"Choose from {listed(choices, 20, last='or')}.",
            "fail_on",
        )
