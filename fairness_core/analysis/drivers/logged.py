"""Importances that a system logged beside each decision, as a matrix of rows × features."""

import ast
import json
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.data.reading.names import column_key, tidy
from fairness_core.data.reading.numbers import as_numbers
from fairness_core.errors import InputError

MOST_FEATURES = 200
# The column for all rarer features. It counts towards the total, and is never a driver.
REST = ""
_LONGEST_LITERAL = 20_000
_NAME_KEYS = ("feature", "featurename", "name", "factor", "driver", "reason", "column", "key")
_VALUE_KEYS = ("importance", "contribution", "shap", "shapvalue", "attribution", "weight", "score", "value")


@dataclass(frozen=True)
class Logged:
    """`values` is dense or sparse. Rows that logged nothing are not `present`."""

    features: list[str]
    values: Any
    present: np.ndarray
    unreadable: int = 0


def read_logged(rows: pd.DataFrame, features: dict[str, str], decimal: str | None) -> Logged:
    """`features` maps each column of `rows` to the feature that it is about."""
    if len(features) == 1 and rows.dtypes.iloc[0].kind not in "iuf":
        return _from_mappings(rows.iloc[:, 0])
    values = np.column_stack([as_numbers(rows[name], decimal) for name in features])
    return Logged(list(features.values()), np.nan_to_num(values), ~np.isnan(values).all(axis=1))


def _from_mappings(column: pd.Series) -> Logged:
    from scipy.sparse import csr_array

    places, names, values = [], [], []
    present, unreadable = np.zeros(len(column), dtype=bool), 0
    for place, (cell, is_blank) in enumerate(zip(column.tolist(), column.isna().tolist(), strict=True)):
        try:
            pairs = [] if is_blank else _pairs(_parsed(cell))
        except (ValueError, TypeError, LookupError, SyntaxError, RecursionError, MemoryError, OverflowError):
            unreadable += 1
            continue
        present[place] = bool(pairs)
        for name, value in pairs:
            places.append(place)
            names.append(name)
            values.append(value)
    if unreadable > present.sum():
        raise InputError(
            f"Most cells of column '{column.name}' cannot be read as importances.",
            'Log each as JSON, such as {"income": 0.4, "debt": -0.2}.',
            "importances",
        )
    features, place_of = _features(Counter(names))
    columns = np.array([place_of[name] for name in names], dtype=int)
    amounts = np.where(columns == len(features) - 1, np.abs(values), values)
    return Logged(
        features, csr_array((amounts, (places, columns)), (len(column), len(features))), present, unreadable
    )


def _features(uses: Counter[str]) -> tuple[list[str], dict[str, int]]:
    """A language model writes one feature in several ways. Each goes by its commonest."""
    keys = {name: column_key(name) for name in uses}
    totals: Counter[str] = Counter()
    spelt: dict[str, str] = {}
    for name in sorted(uses, key=lambda name: (-uses[name], name)):
        totals[keys[name]] += uses[name]
        spelt.setdefault(keys[name], tidy(name))
    kept = {
        key: i for i, key in enumerate(sorted(totals, key=lambda key: (-totals[key], key))[:MOST_FEATURES])
    }
    return [*(spelt[key] for key in kept), REST], {
        name: kept.get(key, len(kept)) for name, key in keys.items()
    }


def _parsed(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    text = cell.strip().removeprefix("```json").strip("`") or "{}"
    try:
        return json.loads(text)
    except ValueError:
        # pandas writes a dict to CSV as Python spells it.
        return ast.literal_eval(text if len(text) <= _LONGEST_LITERAL else "")


def _pairs(logged: Any) -> list[tuple[str, float]]:
    """Of a mapping, or a list of records, of pairs or of bare names, which count equally."""
    if isinstance(logged, Mapping):
        found = list(logged.items())
    elif isinstance(logged, list | tuple | np.ndarray):
        found = [(item, 1 / len(logged)) if isinstance(item, str) else _pair(item) for item in logged]
    else:
        raise TypeError
    pairs = [(str(name), float(value)) for name, value in found if value is not None]
    if not all(math.isfinite(value) for _, value in pairs):
        raise ValueError
    return pairs


def _pair(item: Any) -> tuple[Any, Any]:
    if isinstance(item, Mapping):
        record = {str(key).lower().replace("_", ""): value for key, value in item.items()}
        item = [
            record[next((key for key in keys if key in record), keys[0])]
            for keys in (_NAME_KEYS, _VALUE_KEYS)
        ]
    name, value = item
    return name, value
