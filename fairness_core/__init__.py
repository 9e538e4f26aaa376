"""Fairness Workbench: audit decisions, scores and models for unequal treatment."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Resolved on first use, so that `fairness --help` and the scoring worker do not pay for pandas.
_HOMES = {
    "audit": "api",
    "Audit": "api",
    "assert_passes": "api",
    "explain": "api",
    "Explanations": "analysis.explanations",
    "fit_mitigation": "mitigating",
    "load_mitigation": "mitigating",
    "Mitigation": "mitigating",
    "decide": "checks.decision_tables",
    "review": "reviewing",
    "load_review": "reviewing",
    "Review": "reviewing",
    "InputError": "errors",
    "count_metric": "metrics.custom",
    "mean_metric": "metrics.custom",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
