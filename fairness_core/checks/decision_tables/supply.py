"""Finding, among an audit's figures, each name that a decision table reads."""

import re
from collections import defaultdict
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from fairness_core.blocks import Notice
from fairness_core.checks.context import Context
from fairness_core.checks.decision_tables.figures import (
    DISPARITIES,
    RATES,
    GroupFigures,
    group_figures,
    parity_figures,
)
from fairness_core.data.groups import MISSING
from fairness_core.data.reading.names import fold
from fairness_core.errors import InputError, listed

# An attribute and one of its groups, or None for the whole audit.
Group = tuple[str, str] | None

_OVERALL = {"precision": "ppv", "recall": "tpr", "f1_score": "f1"}
_ABOUT_THE_GROUP = ("attribute_name", "attribute_value")
_DRIFT = {"ks_pvalue": "ks_pvalue", "js_distance": "js_distance", "CSI": "psi", "PSI": "psi"}
_ASKS_FOR_DRIFT = re.compile(rf"(.+)_({'|'.join(_DRIFT)})", re.IGNORECASE)


class Supply:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._tables = context.findings("metrics").tables
        self.notices: list[Notice] = []

    @cached_property
    def groups(self) -> GroupFigures:
        """As everywhere, the rows with no value of an attribute are not judged."""
        if self._context.study.dataset.task != "binary":
            return {}
        return {key: found for key, found in group_figures(self._tables).items() if key[1] != MISSING}

    def scopes(self, names: list[str], file: str) -> dict[Group, dict[str, Any]]:
        """The names' values: once, or for each group if any of them is a group's."""
        shared, own, faults = {}, {}, []
        for name in names:
            row_name = fold(name)
            is_a_groups = row_name in (*RATES, *DISPARITIES, *_ABOUT_THE_GROUP) and row_name not in _OVERALL
            try:
                if is_a_groups:
                    own[name] = self._of_each_group(row_name)
                else:
                    shared[name] = self._of_the_audit(name)
            except _Unsupplied as cause:
                text = f"{file} reads '{name}', which this audit cannot supply. {cause.why}".strip()
                faults += InputError(text, cause.remedy, cause.option).problems
        if faults:
            raise InputError.of(faults)
        if not own:
            return {None: shared}
        return {key: shared | {name: values[key] for name, values in own.items()} for key in self.groups}

    def _of_each_group(self, name: str) -> dict[tuple[str, str], Any]:
        if not self.groups:
            raise _Unsupplied("It is a figure of groups' yes-or-no decisions.", "Audit those, or remove it.")
        if name in _ABOUT_THE_GROUP:
            return {key: key[_ABOUT_THE_GROUP.index(name)] for key in self.groups}
        if any(name not in figures for figures in self.groups.values()):
            raise _Unsupplied("It needs both decisions and outcomes.", "Choose their columns.", "target")
        return {key: _tidied(figures[name]) for key, figures in self.groups.items()}

    def _of_the_audit(self, name: str) -> float:
        if asked := _ASKS_FOR_DRIFT.fullmatch(name):
            return _tidied(self._drift(name, asked[1]))
        if fold(name) == "auc" and "auc" not in self._overall and "balanced_accuracy" in self._overall:
            if self._context.study.dataset.score is not None:
                why = "An engine does not measure it where customers have several rows."
                raise _Unsupplied(why, "Choose the engine pandas.", "engine")
            text = (
                "With no scores, a decision table's AUC is that of the decisions, as in ModelOp's monitors."
            )
            self.notices.append(Notice("info", text))
            name = "balanced_accuracy"
        if fold(name) in ("auc", *_OVERALL) and fold(name) not in self._overall:
            raise _Unsupplied("It needs yes-or-no decisions and outcomes.", "Choose their columns.", "target")
        return _tidied(_looked_up(name, self._overall | self._of_groups))

    @cached_property
    def _overall(self) -> dict[str, float]:
        table = self._tables["overall"]
        table = table[table["class"].isna()] if "class" in table else table
        found = dict(zip(table["metric"], table["value"], strict=True))
        return found | {name: found[metric] for name, metric in _OVERALL.items() if metric in found}

    @cached_property
    def _of_groups(self) -> dict[str, float]:
        spelt_out = {
            f"{attribute}_{group}_{name}": value
            for (attribute, group), figures in self.groups.items()
            for name, value in figures.items()
        }
        return parity_figures(self.groups) | spelt_out

    def _drift(self, name: str, column: str) -> float:
        if self._context.study.baseline() is None:
            raise _Unsupplied("It measures drift.", "Give the earlier rows to compare with.", "baseline")
        found = self._context.findings("drift")
        if not found.tables:
            raise _Unsupplied(found.notices[0].text, "Audit more rows.", "data")
        drawn, used = self._context.study.of_rows().dataset.size, self._context.study.dataset.size
        if drawn < used:
            text = f"A decision table's drift is that of a random sample of {drawn:,} of the {used:,} rows."
            self.notices.append(Notice("warning", text))
        figures = {}
        # Where a column is also cut into groups, its own values come later, and win.
        for row in found.tables["drift"].to_dict("records"):
            for suffix, measure in _DRIFT.items():
                if measure != "ks_pvalue" or row["kind"] == "number":
                    figures[f"{row['column']}_{suffix}"] = row[measure]
        if _key(name) not in map(_key, figures):
            for row in found.details["left_out"]:
                if _key(row["column"]) == _key(column):
                    raise _Unsupplied(f"That column is not compared: {row['reason']}.", "Remove the input.")
            if _key(f"{column}_CSI") in map(_key, figures):
                raise _Unsupplied("That column holds categories, which have no order.", f"Use {column}_CSI.")
        return _looked_up(name, figures)


class _Unsupplied(Exception):
    def __init__(self, why: str, remedy: str, option: str = "rules") -> None:
        self.why, self.remedy, self.option = why, remedy, option


def _looked_up(name: str, figures: Mapping[str, float]) -> float:
    """A FEEL name cannot always spell a group's, so `race_African_American_…` finds African-American."""
    for key in (str, fold, _key):
        matches: dict[str, list[str]] = defaultdict(list)
        for known in figures:
            matches[key(known)].append(known)
        if len(found := matches[key(name)]) == 1:
            return figures[found[0]]
        if found:
            raise _Unsupplied(f"It could be {listed(found, last='or')}.", "Spell it exactly, in backticks.")
    near = get_close_matches(name, figures, n=3)
    raise _Unsupplied(
        "", f"The nearest names are {listed(near)}." if near else "Correct or remove the input."
    )


def _key(name: str) -> str:
    """Signs that order a band are kept: <25 is not 25+."""
    return re.sub(r"[^\w<>+]|_", "", fold(name))


def _tidied(value: float) -> float:
    """0.60 / 0.75 is 0.8, whatever the last binary digit says."""
    return float(f"{value:.12g}")
