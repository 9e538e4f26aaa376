"""Partial dependence, and permutation importance for performance and for the gaps."""

from fairness_core.analysis.dependence.partial import partial_dependence
from fairness_core.analysis.dependence.permutation import permutation_importance
from fairness_core.analysis.explain.subject import Subject
from fairness_core.analysis.explain.values import explained
from fairness_core.analysis.findings import Findings
from fairness_core.analysis.study import Study
from fairness_core.blocks import Notice
from fairness_core.errors import NotApplicable
from fairness_core.spec.options.explanation import SHAP_OPTIONS, all_but

IGNORES = all_but(*SHAP_OPTIONS, "dependence", "reject_outcome")


def run(study: Study) -> Findings:
    subject = Subject.of(study)
    chosen = list(dict.fromkeys(subject.feature(name, "dependence") for name in study.spec.dependence))
    ranked = explained(subject).ranked
    details = {"score": subject.described, "partial": partial_dependence(subject, chosen or ranked[:2])}
    try:
        # Kept with the rows, so that choosing other features to vary does not shuffle them all again.
        key = ("permutation", subject.model, study.spec.model_dump_json(exclude={*IGNORES, "dependence"}))
        table, details["permutation"] = study.dataset.memo(
            key, lambda: permutation_importance(subject, ranked)
        )
    except NotApplicable as reason:
        return Findings(
            details=details, notices=[Notice("info", f"Permutation importance skipped. {reason}")]
        )
    return Findings({"permutation_importance": table}, details)
