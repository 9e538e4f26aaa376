"""What missing outcomes do to an audit, and how much reject inference rests on its assumption."""

from contextlib import suppress
from dataclasses import replace

import pandas as pd

from fairness_core.analysis.study import Study
from fairness_core.blocks import Notice
from fairness_core.errors import InputError
from fairness_core.metrics.reject_inference import infers_outcomes
from fairness_core.metrics.verdict import judge

_SCALES = (0.5, 0.625, 0.75, 0.875, 1.0, 1.125, 1.25, 1.375, 1.5)


def outcome_notices(study: Study) -> list[Notice]:
    dataset, spec = study.dataset, study.spec
    if infers_outcomes(spec):
        whom = "all applicants" if spec.default_rate is not None else "declined applicants"
        rate = spec.default_rate if spec.default_rate is not None else spec.declined_default_rate
        text = (
            f"Outcomes of the declined are inferred by assuming that {rate:.1%} of {whom} would default"
            f"{', except in groups given their own rate' if spec.group_default_rate else ''}. The intervals do "
            "not cover this assumption."
        )
        return [Notice("warning", text)]
    if dataset.target is None or not (blank := dataset.count(~dataset.has_outcome)):
        return []
    text = f"{blank:,} of the {dataset.size:,} rows have no outcome. They count in the metrics of decisions only."
    if dataset.unobserved_decision is None:
        return [Notice("info", text)]
    side = "positive" if dataset.unobserved_decision else "negative"
    text += (
        f" Outcomes are mostly missing after a {side} decision, so metrics that need them are not estimable. "
        "Assume a default rate (reject inference) to estimate them."
    )
    return [Notice("warning", text)]


def sensitivity_table(study: Study) -> pd.DataFrame:
    """The primary comparisons under other default rates. Rates that the data rules out are left out."""
    spec = study.spec
    if not infers_outcomes(spec):
        return pd.DataFrame()
    option = "default_rate" if spec.default_rate is not None else "declined_default_rate"
    rows = []
    for scale in _SCALES:
        rate = getattr(spec, option) * scale
        own = {group: value * scale for group, value in spec.group_default_rate.items()}
        if max([rate, *own.values()]) > 1:
            continue
        varied = replace(
            study.criteria, spec=spec.model_copy(update={option: rate, "group_default_rate": own})
        )
        with suppress(InputError):
            judgement = judge(study.dataset, varied, study.references)
            shared = {"assumed_rate": rate, "audit_verdict": judgement.verdict}
            rows += [shared | row for row in judgement.comparisons if row["kind"] == "reference"]
    kept = ["assumed_rate", "audit_verdict", "attribute", "group", "reference", "metric", "form", "value"]
    return pd.DataFrame(rows, columns=[*kept, "low", "high", "verdict"])
