"""Cell values as people read and match them."""

import re
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.data.reading.names import fold
from fairness_core.spec.options.base import as_text

MISSING = "(missing)"
MAX_NUMERIC_CODES = 20  # Up to this many numbers are codes, and each is a group.
_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9]\d*))[.,]0{1,2}")
_TRUTHS = dict.fromkeys(("true", "yes", "y"), "1") | dict.fromkeys(("false", "no", "n"), "0")


def spelling(value: Any) -> str:
    """A value as shown: no padding, and 2.0 is "2"."""
    text = " ".join(str(as_text(value)).split())
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def group_key(value: Any) -> str:
    """Spellings with the same key are the same group."""
    return fold(spelling(value))


def label_key(value: Any) -> str:
    """Like `group_key`, but 1, TRUE and Yes are also the same label."""
    key = group_key(value)
    return _TRUTHS.get(key, key)


def distinct(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each row's index into the values that occur, with -1 for a blank."""
    if column.dtype.kind in "iub" and isinstance(column.dtype, np.dtype) and len(column):
        numbers = column.to_numpy()
        low, high = int(numbers.min()), int(numbers.max())
        # Flags need no hashing, and they are most of what an audit reads.
        if low >= 0 and high - low == 1:
            return (numbers != low).view(np.int8), [column.dtype.type(low), column.dtype.type(high)]
    codes, values = pd.factorize(column)
    return codes, values.tolist()


def natural_order(name: str) -> list[tuple[int, float, str]]:
    """Sorts "2" before "10", "<=25" before "26-39", and text without regard to case."""
    parts = re.split(r"((?:^-)?\d+(?:\.\d+)?)", name.casefold().lstrip("<>=≤≥ "))
    order = [(0, float(part), part) if i % 2 else (1, 0.0, part) for i, part in enumerate(parts) if part]
    return [*order, (-1, 0.0, name)]
