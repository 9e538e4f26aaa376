"""Which columns hold logged importances. They describe a decision, so they are never features."""

import re

import pandas as pd

from fairness_core.data.columns import named_columns
from fairness_core.data.reading.names import find_column, fold, tidy
from fairness_core.errors import InputError
from fairness_core.spec.audit_spec import AuditSpec


def importance_columns(frame: pd.DataFrame, spec: AuditSpec) -> dict[str, str]:
    """Each column, with the feature that it is about: the part that a `*` matched, or its own name."""
    found: dict[str, str] = {}
    for name in spec.importances:
        # A JSON file's nested object is read as a column for each key: `name.key`.
        matches = _matching(frame, spec, name if "*" in name else f"{name}.*")
        if not matches and "*" in name:
            raise InputError(f"No column matches '{name}'.", "Check the columns' names.", "importances")
        if not matches:
            column = find_column(frame, name, "importances")
            matches = {column: column}
        found |= matches
    return found


def _matching(frame: pd.DataFrame, spec: AuditSpec, pattern: str) -> dict[str, str]:
    before, _, after = tidy(pattern).partition("*")
    wanted = re.compile(f"{re.escape(before)}(.+){re.escape(after)}", re.IGNORECASE)
    taken = set(map(fold, named_columns(spec)))
    matches = {name: wanted.fullmatch(tidy(name)) for name in frame.columns if fold(name) not in taken}
    return {name: match[1] for name, match in matches.items() if match}
