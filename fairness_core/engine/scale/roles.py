"""How each column that an audit names is reduced, so that rows that would be coded alike become one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from fairness_core.data.columns import GROUP_OPTIONS, named_columns
from fairness_core.data.groups import Grouping
from fairness_core.errors import InputError, listed
from fairness_core.spec.audit_spec import AuditSpec


@dataclass(frozen=True)
class Roles:
    """`labels` are kept as written, `binned` numbers become their bin, and the `score` its band."""

    labels: list[str]
    binned: dict[str, Sequence[float]]
    score: str | None
    # A regression's actual amount.
    amount: str | None
    weight: str | None
    class_scores: list[str]

    @classmethod
    def of(cls, spec: AuditSpec) -> Self:
        grouped = named_columns(spec, (*GROUP_OPTIONS, "segment"))
        bins = Grouping.of(spec, grouped).bins
        binned = {name: cuts for name, cuts in bins.items() if not isinstance(cuts, str)}
        labels = [name for name in grouped if name not in binned]
        score, amount = spec.score if spec.task == "binary" else None, None
        if spec.task == "regression":
            predicted = spec.score or spec.decision
            score, amount = (predicted, spec.target) if predicted else (spec.target, None)
        else:
            labels += filter(None, (spec.target, spec.decision))
        roles = cls(
            list(dict.fromkeys(labels)), binned, score, amount, spec.weight, list(spec.class_scores.values())
        )
        if twice := [name for name, uses in Counter([*roles.labels, *roles.numbers]).items() if uses > 1]:
            text = f"{listed(twice)} has two roles, and only the engine pandas allows that."
            raise InputError(text, "Give each column one role.", "engine")
        return roles

    @property
    def numbers(self) -> list[str]:
        return [*self.binned, *filter(None, (self.score, self.amount, self.weight)), *self.class_scores]
