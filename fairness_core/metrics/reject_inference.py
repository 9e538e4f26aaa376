"""Filling in the outcomes of declined applicants from an assumed default rate."""

import numpy as np

from fairness_core.data.groups import Attribute
from fairness_core.data.reading.names import column_key
from fairness_core.data.sums import CELLS, CellSums
from fairness_core.errors import InputError, listed
from fairness_core.metrics.count_metrics import Sample
from fairness_core.metrics.intervals import divide
from fairness_core.spec.audit_spec import AuditSpec

# Approved and good, approved and bad, approved with no outcome; then the same for the declined.
_FAVOURABLE = ("tp", "fp", "unknown_positive", "fn", "tn", "unknown_negative")
_UNFAVOURABLE = ("tn", "fn", "unknown_negative", "fp", "tp", "unknown_positive")


def infers_outcomes(spec: AuditSpec) -> bool:
    return spec.default_rate is not None or spec.declined_default_rate is not None


def as_observed(spec: AuditSpec) -> AuditSpec:
    """The spec without reject inference."""
    nothing: dict[str, object] = {"default_rate": None, "declined_default_rate": None}
    return spec.model_copy(update=nothing | {"group_default_rate": {}, "applicants": {}})


def check_assumptions(spec: AuditSpec, attributes: tuple[Attribute, ...]) -> None:
    if spec.group_default_rate and not infers_outcomes(spec):
        raise InputError(
            "A group's own default rate replaces an overall one.", "Give that too.", "default_rate"
        )
    if (infers_outcomes(spec) or spec.applicants) and (spec.task != "binary" or not spec.target):
        raise InputError(
            "Reject inference needs a binary task with outcomes.", "Choose the outcome.", "target"
        )
    for option in ("group_default_rate", "applicants"):
        given = getattr(spec, option)
        matched = sum(np.isfinite(_by_group(given, attribute)).sum() for attribute in attributes)
        if matched < len(given):
            examples = [f"{attribute.name}:{group}" for attribute in attributes for group in attribute.groups]
            raise InputError(
                f"Not all of {listed(given)} are groups.", f"Choose from {listed(examples)}.", option
            )
    for attribute in attributes if spec.applicants else ():
        if np.isnan(_by_group(spec.applicants, attribute)[attribute.named]).any():
            text = f"Applicants are not given for every group of {attribute.name}."
            raise InputError(text, "Give them for every group of every attribute.", "applicants")


def inferred(sums: CellSums, attribute: Attribute, spec: AuditSpec) -> CellSums:
    """The sums with absent applicants added as declined, and the declined split into good and bad."""
    order = [
        CELLS.index(cell) for cell in (_UNFAVOURABLE if spec.positive_is == "unfavourable" else _FAVOURABLE)
    ]
    good, bad, pending, *declined_cells = sums.totals[:, order].T
    approved, declined = good + bad + pending, np.sum(declined_cells, axis=0)
    absent = np.nan_to_num(_by_group(spec.applicants, attribute) - approved - declined)
    _refuse_negative(absent, attribute, "has more rows than applicants", "Correct the count.", "applicants")
    declined = declined + absent
    columns = [good, bad, pending, declined_cells[0], declined_cells[1], declined_cells[2] + absent]
    if infers_outcomes(spec):
        own = _by_group(spec.group_default_rate, attribute)
        rate = np.where(np.isnan(own), spec.default_rate or spec.declined_default_rate or 0.0, own)
        # Approved loans with no outcome yet are taken to turn out like the others.
        scale = np.nan_to_num(divide(approved, good + bad), posinf=0)
        unseen = np.where(scale > 0, 0, pending)
        good, bad = good * scale, bad * scale
        defaults = (
            declined * rate if spec.default_rate is None else (approved - unseen + declined) * rate - bad
        )
        remedy = "Assume a rate that the approved rows allow, or give the rate among the declined."
        _refuse_negative(
            defaults, attribute, "already has more defaults than assumed", remedy, "default_rate"
        )
        _refuse_negative(
            declined - defaults, attribute, "has too few declined to reach the rate", remedy, "default_rate"
        )
        columns = [good, bad, unseen, declined - defaults, defaults, np.zeros_like(good)]
    totals = np.empty_like(sums.totals)
    totals[:, order] = np.maximum(np.column_stack(columns), 0)
    squares = (
        totals * np.nan_to_num(divide(sums.squares.sum(axis=1), sums.totals.sum(axis=1)), nan=1.0)[:, None]
    )
    # Scaling up for pending loans adds weight, not evidence.
    seen = order[:2]
    squares[:, seen] = (
        sums.squares[:, seen] * np.nan_to_num(divide(totals[:, seen], sums.totals[:, seen])) ** 2
    )
    return CellSums(totals, squares * Sample(sums, spec.seed).design_effect(CELLS)[:, None])


def _by_group(given: dict[str, float], attribute: Attribute) -> np.ndarray:
    values = np.full(len(attribute.groups), np.nan)
    for key, value in given.items():
        name, _, group = key.partition(":")
        if column_key(name) == column_key(attribute.name) and (index := attribute.find(group)) is not None:
            values[index] = value
    return values


def _refuse_negative(
    counts: np.ndarray, attribute: Attribute, complaint: str, remedy: str, option: str
) -> None:
    if (counts < -1e-9).any():
        group = attribute.groups[int(counts.argmin())]
        text = f"Reject inference gives a negative count: group '{group}' of {attribute.name} {complaint}."
        raise InputError(text, remedy, option)
