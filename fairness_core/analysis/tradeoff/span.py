"""Interval arithmetic: a formula that is run on spans of counts gives a span that holds all its finite values."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin


@dataclass(frozen=True, eq=False)
class Span(NDArrayOperatorsMixin):
    """It stands in for an array. An operation that it has no rule for raises TypeError."""

    low: Any
    high: Any
    # Where some of its values may be NaN, with which every comparison is false.
    has_blanks: Any = False

    def __getitem__(self, index: Any) -> "Span":
        return Span(self.low[index], self.high[index])

    def __bool__(self) -> bool:
        raise TypeError("A span is neither true nor false.")

    def __array_ufunc__(self, operation: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            return NotImplemented
        return self.__array_function__(operation, (), operands, {})

    def __array_function__(self, operation: Any, _: Any, operands: Any, options: Any) -> Any:
        if operation not in _RULES or options:
            return NotImplemented
        spans = [own if isinstance(own, Span) else Span(*[np.asarray(own, float)] * 2) for own in operands]
        with np.errstate(all="ignore"):
            found = _RULES[operation](*spans)
            blanks = reduce(np.logical_or, (own.has_blanks for own in spans), found.has_blanks)
            blanks = blanks | ~np.isfinite(found.high - found.low)
        if operation in _COMPARISONS:
            return Span(found.low * ~blanks, found.high)
        # An end that has no value, such as infinity less infinity, could be anything.
        return Span(np.fmax(found.low, -np.inf), np.fmin(found.high, np.inf), blanks)


def _corners(operation: Callable[..., Any]) -> Callable[..., Span]:
    """For an operation that moves one way with each operand while the others stay put."""

    def rule(*spans: Span) -> Span:
        values = [operation(*ends) * 1.0 for ends in product(*((own.low, own.high) for own in spans))]
        return Span(reduce(np.minimum, values), reduce(np.maximum, values))

    return rule


def _of_positives(operation: np.ufunc) -> Callable[[Span], Span]:
    return lambda span: Span(
        operation(np.maximum(span.low, 0)), operation(np.maximum(span.high, 0)), span.low < 0
    )


def _where(condition: Span, first: Span, second: Span) -> Span:
    never = (condition.low == 0) & (condition.high == 0) & np.logical_not(condition.has_blanks)
    always = (condition.low > 0) | (condition.high < 0)
    return Span(
        np.minimum(np.where(never, np.inf, first.low), np.where(always, np.inf, second.low)),
        np.maximum(np.where(never, -np.inf, first.high), np.where(always, -np.inf, second.high)),
    )


def _divided(numerator: Span, denominator: Span) -> Span:
    found, meets_zero = _corners(np.divide)(numerator, denominator), denominator.low * denominator.high <= 0
    return Span(np.where(meets_zero, -np.inf, found.low), np.where(meets_zero, np.inf, found.high))


def _size(span: Span) -> Span:
    return Span(np.maximum(np.maximum(span.low, -span.high), 0), np.maximum(-span.low, span.high))


def _power(base: Span, exponent: Span) -> Span:
    size = _corners(np.power)(_size(base), exponent)
    is_fixed = exponent.low == exponent.high
    # Only an odd power of a negative number is negative: a fractional one has no value.
    keeps_sign = is_fixed & (exponent.low % 2 == 1)
    is_positive = (base.low >= 0) | (is_fixed & ~keeps_sign)
    return Span(
        np.where(is_positive, size.low, -size.high),
        np.where(keeps_sign & (base.high < 0), -size.low, size.high),
        (base.low < 0) & ~(is_fixed & (exponent.low % 1 == 0)),
    )


_MONOTONE = (np.multiply, np.negative, np.positive, np.minimum, np.maximum, np.clip, np.exp, np.tanh)
_COMPARISONS = (np.less, np.less_equal, np.greater, np.greater_equal)
_RULES: dict[Any, Callable[..., Span]] = {
    np.add: lambda a, b: Span(a.low + b.low, a.high + b.high),
    np.subtract: lambda a, b: Span(a.low - b.high, a.high - b.low),
    np.divide: _divided,
    np.absolute: _size,
    np.power: _power,
    np.square: lambda span: _size(span) * _size(span),
    np.where: _where,
    **{operation: _corners(operation) for operation in (*_MONOTONE, *_COMPARISONS)},
    **{operation: _of_positives(operation) for operation in (np.sqrt, np.log, np.log2, np.log10)},
}
