"""The analyses that an audit can run, in the order that reports show them."""

from importlib import import_module
from types import ModuleType
from typing import get_args

from fairness_core.blocks import Notice
from fairness_core.checks.profiles import TOPICS, Profile, with_profile
from fairness_core.errors import InputError, Problems, listed
from fairness_core.spec.audit_spec import AuditSpec
from fairness_core.spec.options.report import CardField

# Each is a module of `analysis` and of `report.sections`, imported only when it is asked for.
ANALYSES = {
    "statistics": "Tests and effect sizes",
    "training_data": "Training data",
    "drift": "Drift",
    "segments": "Segments and legitimate factors",
    "comparison": "Challengers",
    "scan": "Subgroup scan",
    "tradeoff": "Trade-offs",
    "mitigate": "Mitigation",
    "explain": "Explanations",
    "drivers": "Drivers",
    "proxies": "Proxies",
    "leave_one_out": "Leave-one-out",
    "dependence": "Dependence",
    "counterfactuals": "Counterfactuals",
    "reasons": "Reason codes",
}
# Not among them, because no spec can skip the checks that it asks for.
CHECKS = "checks"
# These read only the columns that the spec names, so the rest of the file can be skipped.
NARROW = {"tradeoff", "segments", CHECKS}


def analysis_module(name: str) -> ModuleType:
    return import_module(f"fairness_core.analysis.{name}")


def skip_notice(name: str, reason: str) -> Notice:
    return Notice("info", f"{ANALYSES[name]} skipped. {reason}")


def check_evidence(profile: Profile) -> None:
    known = [*TOPICS, *ANALYSES, *get_args(CardField)]
    if unknown := {name for question in profile.questions for name in question.evidence} - set(known):
        text = f"The profile {profile.title} asks for evidence called {listed(sorted(unknown))}."
        raise InputError(text, f"Choose from {listed(known, 50, quote=False, last='or')}.", "profile")


def requested(spec: AuditSpec) -> list[str]:
    """The analyses, besides the metrics, that `only` and `skip` leave; and then the checks."""
    problems, spec = Problems(), with_profile(spec)
    asked = {}
    for option in ("only", "skip"):
        asked[option] = {name.strip().lower().replace("-", "_") for name in getattr(spec, option)}
        if unknown := asked[option] - {"metrics", *ANALYSES, *([CHECKS] if option == "only" else [])}:
            remedy = f"Choose from {listed(['metrics', *ANALYSES], 30, quote=False, last='or')}."
            problems.add(f"There is no analysis called {listed(sorted(unknown), last='or')}.", remedy, option)
    problems.raise_any()
    wanted = set(asked["only"] or ANALYSES) - asked["skip"]
    return [*(name for name in ANALYSES if name in wanted), CHECKS]
