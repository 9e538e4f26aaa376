"""Means of amounts, summed inside an engine from the very formulas that the catalogue applies to arrays."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from fairness_core.data.rows import Rows
from fairness_core.metrics.moments import POWERS, Moments, summed_moments

if TYPE_CHECKING:
    from narwhals import Expr

_OPERATIONS: dict[Any, Callable[..., Any]] = {
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.divide: operator.truediv,
    np.not_equal: operator.ne,
    np.absolute: lambda value: value.abs(),
    np.power: lambda value, power: reduce(operator.mul, [value] * power),
}


@dataclass(frozen=True, eq=False)
class Term(np.lib.mixins.NDArrayOperatorsMixin):
    """An engine's expression that NumPy's functions accept in place of an array."""

    expression: "Expr"

    def __array_ufunc__(self, function: Any, method: str, *values: Any, **options: Any) -> "Term":
        return Term(_OPERATIONS[function](*map(_bare, values)))

    def __array_function__(self, function: Any, types: Any, values: Any, options: Any) -> "Term":
        import narwhals as nw

        assert function is np.where
        condition, chosen, other = map(_bare, values)
        return Term(nw.when(condition).then(chosen).otherwise(other))


def _bare(value: Any) -> Any:
    return value.expression if isinstance(value, Term) else value


@dataclass(frozen=True)
class Amounts:
    """What a regression metric reads of `Rows`."""

    predicted: Term
    actual: Term

    @property
    def error(self) -> Term:
        return self.predicted - self.actual


def power_terms(metric: str, top: Term, bottom: Term | None, weight: "Expr | None") -> dict[str, "Expr"]:
    """By name, what to sum over the rows for `moments_from_sums`."""
    import narwhals as nw

    factors: list[Any] = [weight, top.expression, bottom.expression.cast(nw.Float64) if bottom else None]
    terms = {f"{metric} negative": (top.expression < 0).cast(nw.Float64)}
    for powers in POWERS:
        powers = _needed(powers, weight is not None, bottom is not None)
        if any(powers[1:]):
            parts = [factor for factor, power in zip(factors, powers, strict=True) for _ in range(power)]
            terms[f"{metric} {powers}"] = reduce(operator.mul, parts)
    return terms


def has_power_sums(metric: str, rows: Rows) -> bool:
    return rows.dataset.tally is not None and f"{metric} negative" in rows.dataset.tally.sums


def moments_from_sums(metric: str, rows: Rows, bottom: np.ndarray | None) -> Moments:
    """`bottom` shows only whether there is one, and whether it is a mask."""
    tally = rows.dataset.tally
    assert tally is not None

    def total(*asked: int) -> float:
        powers = _needed(asked, tally.weights is not None, bottom is not None)
        summed = tally.sums[f"{metric} {powers}"] if any(powers[1:]) else tally.weight(asked[0])
        return float(summed[rows.index].sum())

    never_negative = not tally.sums[f"{metric} negative"][rows.index].any()
    return summed_moments(total, rows.count, bottom is not None and bottom.dtype == bool, never_negative)


def _needed(powers: tuple[int, ...], has_weight: bool, has_bottom: bool) -> Any:
    """An absent weight or bottom is 1 to any power, so those sums are shared."""
    return powers[0] * has_weight, powers[1], powers[2] * has_bottom
