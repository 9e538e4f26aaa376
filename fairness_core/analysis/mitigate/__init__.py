"""The search for a less discriminatory alternative: each method fitted, then judged on rows it did not see."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from fairness_core.analysis.findings import Findings
from fairness_core.analysis.mitigate.comparison import Comparison
from fairness_core.analysis.mitigate.fitting import Fitting
from fairness_core.analysis.mitigate.goal import Goal, attributes_to_mitigate
from fairness_core.analysis.mitigate.methods import FOR_OTHER_TASKS, METHODS
from fairness_core.analysis.mitigate.recommend import recommendation
from fairness_core.analysis.mitigate.trainer import Trainer
from fairness_core.analysis.study import Study
from fairness_core.blocks import Notice
from fairness_core.errors import NotApplicable
from fairness_core.spec.audit_spec import AuditSpec

IGNORES = frozenset({"neutral_tolerance"})
READS = frozenset({"only"})
QUICK_TRAINING_ROWS = 100_000
QUICK_TRAINING_CELLS = 4_000_000
_FIRST_COLUMNS = ["attribute", "method", "needs_attribute", "performance", "gap", "verdict"]


def run(study: Study) -> Findings:
    methods, thorough = methods_asked(study.spec)
    attributes, comparisons, trainer = attributes_to_mitigate(study), [], None
    most = min(QUICK_TRAINING_ROWS, QUICK_TRAINING_CELLS // len(study.dataset.frame.columns))
    steps, done = len(attributes) * len(methods), 0

    def progress(fraction: float, text: str) -> None:
        study.progress((done + fraction) / steps, text)

    for name in attributes:
        goal = Goal.of(study, name)
        choosing, judging = goal.halves()
        trainer = trainer or Trainer(study, judging, None if thorough else most)
        comparison = Comparison(Fitting(goal, choosing, name, trainer, thorough, True, progress), judging)
        for method in methods:
            progress(0, f"{METHODS[method].title} by {name}")
            comparison.add(method)
            done += 1
        comparisons.append(comparison)
    return _findings(comparisons, [name for name in METHODS if name not in methods])


def methods_asked(spec: AuditSpec) -> tuple[list[str], bool]:
    """The methods to run, and whether to try their slow settings too. Asking for them by name does."""
    if "all" in spec.mitigations or (not spec.mitigations and "mitigate" in spec.only):
        return list(METHODS), True
    if spec.mitigations:
        return [name for name in METHODS if name in spec.mitigations], True
    return [name for name, method in METHODS.items() if not method.is_slow], False


def _findings(comparisons: Sequence[Comparison], not_run: list[str]) -> Findings:
    def table(name: str) -> pd.DataFrame:
        return pd.DataFrame([row for comparison in comparisons for row in getattr(comparison, name)])

    skipped = [row for comparison in comparisons for row in comparison.skipped]
    if all(len(comparison.options) == 1 for comparison in comparisons):
        reasons = [row["reason"] for row in skipped]
        specific = [reason for reason in reasons if not reason.startswith(FOR_OTHER_TASKS)] or reasons
        raise NotApplicable(" ".join(list(dict.fromkeys(specific))[:2]))
    first, goal = comparisons[0], comparisons[0].fitting.goal
    performance = goal.performance
    options = table("options")
    details = {
        "performance": {name: getattr(performance, name) for name in ("name", "title", "style", "quality")},
        "rows": {
            "choosing": len(first.fitting.rows),
            "judging": len(first.judging),
            "audited": len(goal.rows),
        },
        "methods": {name: {"title": method.title, "does": method.does} for name, method in METHODS.items()},
        "assumes_outcomes": goal.assumes_outcomes,
        "holds_volume": goal.holds_volume,
        "not_run": [name for name in not_run if goal.rows.task in METHODS[name].tasks],
        "could_not_run": skipped,
        "training_notes": first.fitting.trainer.notes,
        "attributes": {
            comparison.fitting.name: {
                "recommendation": recommendation(comparison.fitting, comparison.options),
                "doubts": replace(comparison.fitting, rows=comparison.fitting.goal.rows).doubts,
                "notes": comparison.notes,
                "rules": comparison.rules,
                "pinned": comparison.pinned,
            }
            for comparison in comparisons
        },
    }
    tables = {
        "mitigations": options[[*_FIRST_COLUMNS, *options.columns.drop(_FIRST_COLUMNS)]],
        "mitigation_candidates": table("candidates"),
        "mitigation_groups": table("groups"),
        "mitigation_side_effects": table("elsewhere"),
    }
    return Findings(tables, details, notices=_notices(skipped))


def _notices(skipped: list[dict[str, str]]) -> list[Notice]:
    by_reason: dict[tuple[str, bool], dict[str, None]] = {}
    other_tasks = {row["method"] for row in skipped if row["reason"].startswith(FOR_OTHER_TASKS)}
    for row in (row for row in skipped if row["method"] not in other_tasks):
        by_reason.setdefault((row["reason"], bool(row["failed"])), {})[
            METHODS[row["method"]].title.lower()
        ] = None
    text = "Mitigation leaves out the methods that are meant for other tasks, such as yes-or-no decisions."
    return [Notice("info", text)] * bool(other_tasks) + [
        Notice("warning" if failed else "info", f"Mitigation skipped {', '.join(titles)}. {reason}")
        for (reason, failed), titles in by_reason.items()
    ]
