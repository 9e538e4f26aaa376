"""Runs the analyses that a spec asks for, and gathers what they find into a result."""

import platform
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

import pandas as pd

from fairness_core import __version__
from fairness_core.analysis import disparities
from fairness_core.analysis.findings import Findings
from fairness_core.analysis.study import Progress, Study, no_progress
from fairness_core.checks.context import Context
from fairness_core.checks.profiles import cuts_at_the_median, profile_notices, profile_of, with_profile
from fairness_core.checks.running import has_only_defaults, run_checks
from fairness_core.engine.analyses import (
    ANALYSES,
    CHECKS,
    analysis_module,
    check_evidence,
    requested,
    skip_notice,
)
from fairness_core.engine.inputs import described
from fairness_core.engine.loader import Loader
from fairness_core.engine.memo import key_of
from fairness_core.engine.requirements import check_question
from fairness_core.engine.result import AuditResult, plain
from fairness_core.errors import InputError, NotApplicable, Problems, listed
from fairness_core.metrics.criteria import Criteria
from fairness_core.metrics.orientation import check_orientation
from fairness_core.metrics.references import choose_references
from fairness_core.metrics.reject_inference import check_assumptions
from fairness_core.spec.audit_spec import AuditSpec
from fairness_core.spec.options.base import Options
from fairness_core.spec.options.checks import CheckOptions
from fairness_core.spec.options.explanation import ExplanationOptions
from fairness_core.spec.options.mitigation import MitigationOptions
from fairness_core.spec.options.report import ReportOptions
from fairness_core.spec.options.running import RunOptions
from fairness_core.spec.options.statistics import StatisticsOptions

_OUTPUT = {*RunOptions.model_fields, *ReportOptions.model_fields, *CheckOptions.model_fields, "format"}
_MEASURING = set(AuditSpec.model_fields) - _OUTPUT | {"seed"}
_CHECKING = _MEASURING | {"check", "profile", "fail_on", "keep_small_groups"}
# Options that only some analyses read, so that changing one restarts no other.
_TOPICS: dict[type[Options], set[str]] = {
    MitigationOptions: {"tradeoff", "mitigate"},
    ExplanationOptions: {"explain", "proxies", "leave_one_out", "dependence", "counterfactuals", "reasons"},
    StatisticsOptions: {"statistics", "training_data", "segments", "comparison", "scan"},
}
_SKIPPED = "skipped"


class Auditor(Loader):
    """One set of inputs, audited under any number of specs."""

    def study(self, spec: AuditSpec) -> Study:
        spec = with_profile(spec)
        return self._memo.get("study", key_of(spec, AuditSpec.model_fields), lambda: self._study(spec))

    def findings(self, name: str, spec: AuditSpec, progress: Progress = no_progress) -> Findings:
        """An analysis that does not apply finds nothing but a notice of what it needs."""

        if name == "metrics":
            return self._memo.get(name, analysis_key(name, spec), lambda: disparities.run(self.study(spec)))
        if name == CHECKS:
            return self._memo.get(name, analysis_key(name, spec), lambda: self._checks(spec, progress))
        if name not in ANALYSES:
            raise InputError(f"There is no analysis called '{name}'.", f"Choose from {listed(ANALYSES, 30)}.")

        def run() -> Findings:
            module, study = analysis_module(name), replace(self.study(spec), progress=progress)
            if hasattr(module, "wanted") and not module.wanted(spec):
                return Findings(details={_SKIPPED: ""})
            try:
                found: Findings = module.run(study if reads_sums(name) else study.of_rows())
            except NotApplicable as reason:
                return Findings(details={_SKIPPED: str(reason)}, notices=[skip_notice(name, str(reason))])
            return replace(found, details=plain(found.details), individual=plain(found.individual))

        return self._memo.get(name, analysis_key(name, spec), run)

    def is_done(self, name: str, spec: AuditSpec) -> bool:
        return self._memo.has(name, analysis_key(name, spec))

    def result(
        self, spec: AuditSpec, analyses: Sequence[str] | None = None, progress: Progress = no_progress
    ) -> AuditResult:
        """The metrics, with `analyses`: by default, those that the spec asks for.

        Without "checks" among them, the `checks` table is either complete or empty, never partial.
        """
        asked = requested(spec) if analyses is None else analyses
        has_checks = CHECKS in asked or has_only_defaults(spec, self.inputs.custom_checks, self.inputs.rules)
        # Checks come first, so that a mistake in one is reported before the slow analyses.
        names = [CHECKS] * has_checks + [name for name in ANALYSES if name in asked]
        study, metrics = self.study(spec), self.findings("metrics", spec)
        found = {}
        for done, name in enumerate(names):

            def within(fraction: float, text: str, done: int = done) -> None:
                progress((done + fraction) / len(names), text)

            within(0, ANALYSES.get(name, "Checks"))
            found[name] = self.findings(name, spec, within)
        return self._assembled(study, metrics, found)

    def _study(self, spec: AuditSpec) -> Study:
        problems = Problems()
        check_question(spec, problems)
        if cuts_at_the_median(spec):
            spec = self._cut_at_the_median(spec, problems)
        spec, dataset, scorer = self.coded(spec, problems)
        check_assumptions(spec, dataset.attributes)
        criteria = Criteria.of(spec, dataset, self.inputs.custom_metrics)
        with problems.gather():
            check_orientation(dataset, criteria)
        with problems.gather():
            references = choose_references(dataset, criteria)
        problems.raise_any()
        return Study(
            dataset,
            criteria,
            references,
            scorer,
            lambda: self.training(spec),
            lambda: self.challengers(spec, dataset),
            lambda: self.baseline(spec),
        )

    def _cut_at_the_median(self, spec: AuditSpec, problems: Problems) -> AuditSpec:
        from fairness_core.checks.profiles.tables import median_threshold

        dataset = self.coded(spec.model_copy(update={"top_fraction": 0.5}), problems)[1]
        return spec.model_copy(
            update={"threshold": median_threshold(dataset, spec.positive_is == "favourable")}
        )

    def _checks(self, spec: AuditSpec, progress: Progress) -> Findings:
        study = replace(self.study(spec), progress=progress)
        context = Context(study, lambda name: self.findings(name, spec, progress))
        found = run_checks(context, self.inputs.custom_checks, self.inputs.rules)
        if profile := profile_of(study.spec):
            from fairness_core.checks.profiles.tables import profile_findings

            check_evidence(profile)
            more = profile_findings(profile, study)
            found = Findings(found.tables | more.tables, found.details | more.details, notices=found.notices)
        return replace(found, details=plain(found.details))

    def _assembled(self, study: Study, metrics: Findings, found: dict[str, Findings]) -> AuditResult:
        dataset, criteria, judgement = study.dataset, study.criteria, study.judgement
        parts = [metrics, *found.values()]
        tables = {name: table for part in parts for name, table in part.tables.items()}
        ran = [name for name, part in found.items() if _SKIPPED not in part.details]
        notices = [*dataset.notices, *(notice for part in parts for notice in part.notices)]
        tolerances = {metric.name: criteria.tolerance(metric) for metric in criteria.primary}
        return AuditResult(
            spec=_resolved(study),
            provenance=self._provenance(study),
            rows={"read": dataset.rows_read, "used": dataset.size, "excluded": dataset.excluded},
            primary={
                "metrics": list(tolerances),
                "form": next(iter(tolerances.values())).form,
                "basis": criteria.basis,
                "tolerances": {name: asdict(tolerance) for name, tolerance in tolerances.items()},
            },
            verdict=judgement.verdict,
            certain=judgement.certain,
            reason=judgement.reason,
            references={a.name: study.references[a.name].name(a) for a in dataset.attributes},
            coding=dataset.coding | ({"classes": list(dataset.classes)} if dataset.classes else {}),
            metrics=criteria.metrics,
            analyses=[name for name in ran if name != CHECKS],
            skipped={name: why for name, part in found.items() if (why := part.details.get(_SKIPPED))},
            tables=tables,
            details={name: found[name].details for name in ran},
            individual={key: value for part in parts for key, value in part.individual.items()},
            notices=list(dict.fromkeys([*notices, *profile_notices(study.spec)])),
            unhashed={role: item for role, item in self.inputs.by_role() if isinstance(item, pd.DataFrame)},
        )

    def _provenance(self, study: Study) -> dict[str, Any]:
        return {
            "inputs": [described(role, item) for role, item in self.inputs.by_role()],
            "model": study.scorer.model.description if study.scorer else None,
            "versions": _versions(),
            "seed": study.spec.seed,
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
        }


def reads_sums(name: str) -> bool:
    """Whether an analysis can run on an engine's sums, rather than on a sample of the rows."""
    return getattr(analysis_module(name), "READS_SUMS", False)


def _options_of(name: str) -> set[str]:
    foreign = (topic.model_fields for topic, readers in _TOPICS.items() if name not in readers)
    # The values of the outcomes define a metric, so every analysis reads them.
    return _MEASURING.difference(*foreign) | {"payoff"}


def analysis_key(name: str, spec: AuditSpec) -> str:
    spec = with_profile(spec)
    options = _CHECKING if name == CHECKS else _options_of(name)
    if name in ANALYSES:
        module = analysis_module(name)
        options = (options | getattr(module, "READS", set())) - getattr(module, "IGNORES", set())
    return key_of(spec, options) + repr(cuts_at_the_median(spec))


def _resolved(study: Study) -> AuditSpec:
    """The spec with what the data decided written in. Running it again gives the same result."""
    spec, dataset, criteria = study.spec, study.dataset, study.criteria
    first, *others = {criteria.tolerance(metric) for metric in criteria.primary}
    changes: dict[str, Any] = {
        "reference": {
            a.name: study.references[a.name].policy or study.references[a.name].name(a)
            for a in dataset.attributes
        },
        "performance": criteria.performance.name if criteria.performance else None,
    }
    if not others and first.rule in ("ratio", "difference"):
        changes["form"] = first.form
        if spec.min_ratio is None and spec.max_difference is None:
            changes["min_ratio" if first.rule == "ratio" else "max_difference"] = first.limit
    if dataset.task == "binary" and not spec.positive and not spec.negative and spec.target:
        changes["positive"] = tuple(dataset.coding["positive"])
    if dataset.cutoff:
        changes["score_direction"] = dataset.direction
        changes["threshold"] = None if spec.top_fraction else dataset.cutoff.threshold
    # A command or an address can carry a password or a token, and results are passed around.
    for name in ("model_command", "train_command"):
        if words := (getattr(spec, name) or "").split():
            changes[name] = f"{words[0]} …"
    if spec.model_url:
        url = urlsplit(spec.model_url)
        changes["model_url"] = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
    return spec.model_copy(update=changes)


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "pandas", "scipy", "scikit-learn")}
    return {"fairness-workbench": __version__, "python": platform.python_version(), **libraries}
