"""FEEL's values and the operations on them. Numbers are decimals, so that 0.1 + 0.2 is 0.3.

A test gives True, False or None (unknown). NaN is an undefined number: it passes for null, and every other
test of it is unknown. Where FEEL quietly gives null for mismatched types, this raises.
"""

import decimal
import operator
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

MAX_VALUE_SIZE = 20_000
UNDEFINED = Decimal("NaN")
_NUMBERS = decimal.Context(prec=34, Emax=6144, Emin=-6143, traps=[])
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_ARITHMETIC = {
    "+": _NUMBERS.add,
    "-": _NUMBERS.subtract,
    "*": _NUMBERS.multiply,
    "/": _NUMBERS.divide,
    "**": _NUMBERS.power,
}
_KINDS = {
    bool: "true or false",
    Decimal: "a number",
    str: "text",
    datetime: "a date and time",
    date: "a date",
    time: "a time",
    timedelta: "a duration",
    list: "a list",
    dict: "a structure",
}


class Unanswerable(Exception):
    """The message completes a sentence that starts with a place in the file."""


def from_python(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): from_python(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [from_python(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Decimal(repr(value))
    return None if value is pd.NA or value is pd.NaT else value


def for_python(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: for_python(item) for key, item in value.items()}
    if isinstance(value, list):
        return [for_python(item) for item in value]
    if is_null(value) or not isinstance(value, Decimal):
        return None if is_null(value) else value
    return int(value) if abs(value) < 2**53 and value == int(value) else float(value)


def check_size(value: Any) -> None:
    """A chain of decisions that each double a value would otherwise fill the memory."""
    waiting, size = [value], 0
    while waiting and size <= MAX_VALUE_SIZE:
        item = waiting.pop()
        size += len(item) if isinstance(item, str | list | dict) else 0
        waiting += item.values() if isinstance(item, dict) else item if isinstance(item, list) else ()
    if size > MAX_VALUE_SIZE:
        raise Unanswerable(f"makes a value of over {MAX_VALUE_SIZE:,} characters or items")


def is_null(value: Any) -> bool:
    return value is None or (isinstance(value, Decimal) and value.is_nan())


def kind(value: Any) -> str:
    return next((name for cls, name in _KINDS.items() if isinstance(value, cls)), type(value).__name__)


def truth(value: Any) -> bool | None:
    if not is_null(value) and not isinstance(value, bool):
        raise Unanswerable(f"has {kind(value)} where true or false belongs")
    return None if is_null(value) else value


def any_of(results: Iterable[bool | None]) -> bool | None:
    found = set(results)
    return True if True in found else None if None in found else False


def all_of(results: Iterable[bool | None]) -> bool | None:
    return negated(any_of(map(negated, results)))


def negated(result: bool | None) -> bool | None:
    return None if result is None else not result


def compared(sign: str, left: Any, right: Any) -> bool | None:
    if sign == "!=":
        return negated(compared("=", left, right))
    if sign == "=" and (left is None or right is None):
        other = right if left is None else left
        return is_null(other)
    if is_null(left) or is_null(right):
        return None
    if kind(left) != kind(right):
        raise Unanswerable(f"compares {kind(left)} with {kind(right)}")
    if sign == "=":
        return bool(left == right)
    if not isinstance(left, bool | list):
        with suppress(TypeError):
            return bool(_ORDERS[sign](left, right))
    raise Unanswerable(f"uses {sign} on two values that have no order")


def calculated(sign: str, left: Any, right: Any) -> Any:
    if is_null(left) or is_null(right):
        return None if left is None or right is None else UNDEFINED
    if isinstance(left, Decimal) and isinstance(right, Decimal):
        return UNDEFINED if sign == "/" and not right else _ARITHMETIC[sign](left, right)
    if sign == "+" and isinstance(left, str) and isinstance(right, str):
        check_size(text := left + right)
        return text
    raise Unanswerable(f"uses {sign} on {kind(left)} and {kind(right)}")


def _of_many(reduce: Callable[[list[Any]], Any]) -> Callable[..., Any]:
    """FEEL's list functions take a list, or its items one by one."""

    def function(*items: Any) -> Any:
        values = items[0] if len(items) == 1 and isinstance(items[0], list) else list(items)
        return UNDEFINED if not values or any(map(is_null, values)) else reduce(values)

    return function


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        raise Unanswerable(f"turns {kind(value)} into text, which is not supported")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _duration(text: str) -> timedelta:
    if set(text.partition("T")[0]) & set("YM"):
        raise Unanswerable("has a duration in years or months, which is not supported")
    return pd.Timedelta(text).to_pytimedelta()


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": Decimal.copy_abs,
    "floor": lambda number: number.to_integral_value(decimal.ROUND_FLOOR),
    "ceiling": lambda number: number.to_integral_value(decimal.ROUND_CEILING),
    "decimal": lambda number, places: _NUMBERS.quantize(number, _NUMBERS.scaleb(1, -places)),
    "min": _of_many(min),
    "max": _of_many(max),
    "sum": _of_many(lambda values: sum(values, Decimal())),
    "mean": _of_many(lambda values: sum(values, Decimal()) / len(values)),
    "count": lambda values: Decimal(list.__len__(values)),
    "list contains": list.__contains__,
    "string": _text,
    "contains": str.__contains__,
    "starts with": str.startswith,
    "ends with": str.endswith,
    "lower case": str.lower,
    "upper case": str.upper,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "date and time": datetime.fromisoformat,
    "duration": _duration,
}


def called(name: str, arguments: list[Any]) -> Any:
    if any(map(is_null, arguments)):
        return UNDEFINED
    try:
        return FUNCTIONS[name](*arguments)
    except (TypeError, ValueError, AttributeError, ArithmeticError):
        raise Unanswerable(f"gives the function {name} arguments that it cannot take") from None
