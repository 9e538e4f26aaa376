"""Drift from a baseline: in the mix of groups, in what the system said, in outcomes and in each feature."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.drift.comparing import Compared, compare_columns, compare_groups
from fairness_core.analysis.drift.outputs import SCORE_OPTIONS, Outputs, outputs
from fairness_core.analysis.drift.sides import Side, spelt_as
from fairness_core.analysis.findings import Findings
from fairness_core.analysis.importance_columns import importance_columns
from fairness_core.analysis.sampling import FEWEST_ROWS, largest_groups
from fairness_core.analysis.statistics.columns import read_column
from fairness_core.analysis.statistics.significance import holm
from fairness_core.analysis.study import Study
from fairness_core.blocks import Notice
from fairness_core.data.columns import named_columns
from fairness_core.data.groups import Attribute
from fairness_core.data.labels import BLANK, Labels
from fairness_core.data.roles import propose_options
from fairness_core.errors import InputError, NotApplicable, listed
from fairness_core.spec.audit_spec import AuditSpec

# The usual reading of PSI in credit scoring.
MODERATE, LARGE = 0.1, 0.25
SHOWN_BINS = 24
FEWEST_IN_GROUP = 30
_ONLY_CURRENT, _ONLY_BASELINE = "the baseline does not have it", "the audited file does not have it"
_BY_GROUP = ["attribute", "group", "column", "role", "psi", "js_distance", "ks", "ks_pvalue", "p_value"]
_BY_GROUP += ["baseline_rows", "current_rows"]


@dataclass
class _Comparison:
    study: Study
    sides: list[Side]
    found: dict[tuple[str, str], Compared] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)

    def add(self, name: str, role: str, columns: list[pd.Series], sides: list[Side] | None = None) -> None:
        try:
            self.found[name, role] = compare_columns(columns, sides or self.sides, self.study.spec.decimal)
        except NotApplicable as reason:
            self.left_out[name] = str(reason)


def run(study: Study) -> Findings:
    baseline, frame, spec = study.baseline(), study.dataset.frame, study.spec
    if baseline is None:
        raise NotApplicable("It needs a baseline: earlier rows to compare with.")
    if len(baseline) < FEWEST_ROWS:
        raise InputError(f"The baseline has under {FEWEST_ROWS} rows.", "Give more of them.", "baseline")
    if len(frame) < FEWEST_ROWS:
        raise NotApplicable(f"It needs at least {FEWEST_ROWS} rows, or it would show single people's values.")
    current = Side.of(frame, spec)
    with _in_the_baseline():
        sides = [Side.of(spelt_as(baseline, frame), spec), current]
        groups = _groups(study, sides)
        said = outputs(study, sides)
    comparison = _Comparison(study, sides, left_out=said.left_out)
    for name, attributes in groups.items():
        comparison.found[name, "group"] = compare_groups(attributes, sides)
    for (name, role), columns in said.columns.items():
        comparison.add(name, role, columns)
    with _in_the_baseline():
        _add_outcome(comparison)
    _add_features(comparison)
    if not comparison.found:
        text = (
            f"The baseline has nothing to compare with the data. Its columns are {listed(baseline.columns)}."
        )
        raise InputError(text, "Choose earlier rows of the same kind.", "baseline")
    rows = [
        {"column": name, "role": role, **each.figures()} for (name, role), each in comparison.found.items()
    ]
    tables = {
        "drift": _judged(pd.DataFrame(rows), spec.confidence),
        "drift_bins": _bin_table(comparison.found),
        "drift_by_group": _judged(_by_group(study, sides, groups, said), spec.confidence),
    }
    details = {
        "rows": [len(side.frame) for side in sides],
        "scored_by_model": said.by_model,
        "left_out": [{"column": name, "reason": why} for name, why in comparison.left_out.items()],
    }
    return Findings(tables, details, notices=_notices(comparison))


@contextmanager
def _in_the_baseline() -> Iterator[None]:
    """The audited file has passed these steps already."""
    try:
        yield
    except InputError as error:
        placed = (replace(problem, text=f"In the baseline: {problem.text}") for problem in error.problems)
        raise InputError.of(placed) from None


def _groups(study: Study, sides: list[Side]) -> dict[str, list[Attribute]]:
    found = {}
    for audited in study.dataset.attributes:
        grouping = audited.grouping
        if all(name in sides[0].frame for name in grouping.columns):
            is_whole = len(audited.codes) == len(sides[1].frame)
            current = audited if is_whole else grouping.assign(sides[1].frame, strict=False)
            found[audited.name] = [grouping.assign(sides[0].frame, strict=False), current]
    return found


def _add_outcome(comparison: _Comparison) -> None:
    """Among the rows that have one: recent rows are often still waiting for theirs."""
    name, sides = comparison.study.spec.target, comparison.sides
    if name is None or name not in sides[0].frame:
        return
    known = [_has_outcome(side.frame[name], comparison.study.spec) for side in sides]
    if min(rows.sum() for rows in known) < FEWEST_ROWS:
        comparison.left_out[name] = "one of the files has too few outcomes so far"
        return
    pairs = list(zip(sides, known, strict=True))
    columns = [side.frame[name][rows] for side, rows in pairs]
    comparison.add(name, "outcome", columns, [side.take(rows) for side, rows in pairs])


def _has_outcome(column: pd.Series, spec: AuditSpec) -> np.ndarray:
    if spec.task == "regression":
        return column.notna().to_numpy()
    return Labels.of(column, spec.positive + spec.negative).coded({}, 0) != BLANK


def _add_features(comparison: _Comparison) -> None:
    study, (before, after) = comparison.study, comparison.sides
    spec, features = study.spec, set(study.features)
    design = {spec.weight, spec.id, *importance_columns(after.frame, spec)}
    roles = set(named_columns(spec, (*SCORE_OPTIONS, "decision", "target")))
    done = {name for name, role in comparison.found if role != "group" or not _is_cut(study, name)}
    names = [name for name in after.frame.columns if name not in design | done]
    for place, name in enumerate(names):
        study.progress(place / len(names), f"Drift in {name}")
        if name not in before.frame:
            comparison.left_out[name] = _ONLY_CURRENT
        elif name not in roles:
            role = "feature" if name in features else "other"
            comparison.add(name, role, [before.frame[name], after.frame[name]])
            is_input = study.scorer is not None and name in features
            found = comparison.found.get((name, role))
            if found and found.may_be_an_id and not is_input and _is_an_id(comparison, name):
                del comparison.found[name, role]
                comparison.left_out[name] = "it looks like an ID"
    extra = set(before.frame.columns) - set(after.frame.columns)
    comparison.left_out |= dict.fromkeys(sorted(extra), _ONLY_BASELINE)


def _is_cut(study: Study, name: str) -> bool:
    """A protected column whose groups are bands of its numbers, which can drift within a band."""
    groupings = (attribute.grouping for attribute in study.dataset.attributes if attribute.name == name)
    return any(not isinstance(grouping.bins.get(name, ""), str) for grouping in groupings)


def _is_an_id(comparison: _Comparison, name: str) -> bool:
    """By its name, or by being a serial number."""
    frame = max((side.frame for side in comparison.sides), key=len)
    rows = replace(comparison.study.dataset, frame=frame, positions=np.arange(len(frame)))
    is_named_so = propose_options(frame[[name]]).get("id") == name
    return is_named_so or read_column(rows, name, comparison.study.spec) is None


def _by_group(
    study: Study, sides: list[Side], groups: dict[str, list[Attribute]], said: Outputs
) -> pd.DataFrame:
    """A score can hold steady overall while it moves for one group."""
    rows = []
    for (column, role), columns in list(said.columns.items())[:1]:
        for name, (earlier, current) in groups.items():
            for group in largest_groups(current):
                places = (earlier.find(current.groups[group]), group)
                masks = [each.codes == place for each, place in zip((earlier, current), places, strict=True)]
                if min(map(np.count_nonzero, masks)) < FEWEST_IN_GROUP:
                    continue
                own = [values[mask] for values, mask in zip(columns, masks, strict=True)]
                parts = [side.take(mask) for side, mask in zip(sides, masks, strict=True)]
                names = {"attribute": name, "group": current.groups[group], "column": column, "role": role}
                with suppress(NotApplicable):
                    rows.append(names | compare_columns(own, parts, study.spec.decimal).figures())
    return pd.DataFrame(rows, columns=_BY_GROUP)


def _judged(table: pd.DataFrame, confidence: float) -> pd.DataFrame:
    levels = np.array(["stable", "moderate", "large"], dtype=object)
    level = levels[np.searchsorted([MODERATE, LARGE], table["psi"].to_numpy(dtype=float), side="right")]
    return table.assign(level=level, certain=holm(table["p_value"].to_numpy(dtype=float)) < 1 - confidence)


def _bin_table(found: dict[tuple[str, str], Compared]) -> pd.DataFrame:
    rows: list[tuple[Any, ...]] = []
    for key, each in found.items():
        names, shares = each.bins.shown(SHOWN_BINS)
        rows += [(*key, *row) for row in zip(names, *shares.tolist(), strict=True)]
    return pd.DataFrame(rows, columns=["column", "role", "bin", "baseline", "current"])


def _notices(comparison: _Comparison) -> list[Notice]:
    study, texts = comparison.study, []
    expected = {*study.features, *study.protected_columns}
    if absent := [
        name for name, why in comparison.left_out.items() if why == _ONLY_CURRENT and name in expected
    ]:
        texts.append(f"The baseline has no {listed(absent, last='or')}, so no drift is measured there.")
    if mixed := [name for (name, _), each in comparison.found.items() if each.has_text_among_numbers]:
        texts.append(f"There is text among the numbers of {listed(mixed)}. For drift it is a bin of its own.")
    if study.spec.weight and comparison.sides[0].weight is None:
        texts.append(f"The baseline has no '{study.spec.weight}', so its rows count equally.")
    return [Notice("warning", text) for text in texts]
