"""Protected attributes: from columns to numbered groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TypeVar

import numpy as np
import pandas as pd

from fairness_core.blocks import Notice
from fairness_core.data.reading.names import column_key, find_column, fold
from fairness_core.data.reading.numbers import as_numbers
from fairness_core.data.roles import propose_cuts
from fairness_core.data.tally import evenly_spaced
from fairness_core.data.values import MAX_NUMERIC_CODES, MISSING, distinct, group_key, natural_order, spelling
from fairness_core.errors import InputError, Problems, listed
from fairness_core.spec.audit_spec import AuditSpec

MAX_GROUPS = 2000

_T = TypeVar("_T")


@dataclass(frozen=True)
class Grouping:
    """The rule that puts rows in groups. It is plain data, so it can be stored and applied to new rows."""

    name: str
    columns: Sequence[str]
    bins: Mapping[str, Sequence[float] | str] = field(default_factory=dict)
    merge: Mapping[str, Mapping[str, Sequence[str]]] = field(default_factory=dict)
    probabilistic: bool = False
    decimal: str | None = None

    @classmethod
    def of(cls, spec: AuditSpec, columns: Sequence[str]) -> "Grouping":
        """One column's groups, or those of several columns' intersection."""
        bins, merge = _of(spec.bins, columns), _of(spec.merge, columns)
        return cls(" & ".join(columns), tuple(columns), bins, merge, decimal=spec.decimal)

    def assign(
        self, frame: pd.DataFrame, strict: bool = True, repeats: np.ndarray | None = None
    ) -> "Attribute":
        """`strict` refuses what is probably a slip in an audit, but is ordinary in a batch of new rows.

        `repeats` is how many rows each of the frame's stands for.
        """
        columns = [frame[find_column(frame, name, "protected")] for name in self.columns]
        if self.probabilistic:
            return _from_probabilities(self, columns)
        parts = [
            _from_column(self, name, col, strict, repeats)
            for name, col in zip(self.columns, columns, strict=True)
        ]
        attribute = parts[0]
        for part in parts[1:]:
            attribute = _crossed(attribute, part)
        return attribute


@dataclass(frozen=True, eq=False)
class Attribute:
    """`codes` index `groups`. With probabilistic groups they give the likeliest, and `membership` all."""

    grouping: Grouping
    groups: tuple[str, ...]
    codes: np.ndarray
    membership: np.ndarray | None = None
    notices: tuple[Notice, ...] = ()

    @property
    def name(self) -> str:
        return self.grouping.name

    @property
    def named(self) -> np.ndarray:
        """Which groups are real ones rather than `(missing)`."""
        return np.array([group != MISSING for group in self.groups], dtype=bool)

    def find(self, group: str) -> int | None:
        key = group_key(group)
        return next((i for i, name in enumerate(self.groups) if group_key(name) == key), None)

    def totals(self, values: np.ndarray | None) -> np.ndarray:
        """Each group's sum of a value for each row or, with None, its rows. A probable member counts in part."""
        if self.membership is None:
            return np.bincount(self.codes, values, len(self.groups))
        return self.membership.sum(axis=0) if values is None else values @ self.membership

    def take(self, rows: np.ndarray) -> "Attribute":
        """Some rows, with the groups numbered as before, even those now empty."""
        membership = None if self.membership is None else self.membership[rows]
        return replace(self, codes=self.codes[rows], membership=membership)


def groupings(spec: AuditSpec) -> list[Grouping]:
    """Every attribute that the spec audits."""
    probable = [
        Grouping(name, columns, probabilistic=True, decimal=spec.decimal)
        for name, columns in spec.membership.items()
    ]
    plain = [Grouping.of(spec, [name]) for name in spec.protected if name not in spec.membership]
    crossed = [Grouping.of(spec, columns) for columns in spec.intersect]
    return list({grouping.name: grouping for grouping in plain + probable + crossed}.values())


def bin_names(cuts: Sequence[float]) -> list[str]:
    edges = [np.format_float_positional(float(cut), trim="-") for cut in cuts]
    return [f"<{edges[0]}", *(f"{low} to <{high}" for low, high in pairwise(edges)), f"{edges[-1]}+"]


def _of(by_column: Mapping[str, _T], columns: Sequence[str]) -> dict[str, _T]:
    folded = {column_key(name): value for name, value in by_column.items()}
    return {name: folded[column_key(name)] for name in columns if column_key(name) in folded}


def _from_column(
    grouping: Grouping, name: str, column: pd.Series, strict: bool, repeats: np.ndarray | None
) -> Attribute:
    cuts = grouping.bins.get(name)
    if cuts is None or isinstance(cuts, str):
        codes, values = distinct(column)
        if strict:
            _check_count(name, column, len(values), cuts is not None, repeats)
        names = [spelling(value) for value in values]
        shown, notices = _commonest_spellings(name, codes, values, names, repeats)
        order = sorted(set(shown), key=natural_order)
    else:
        numbers = as_numbers(column, grouping.decimal)
        codes = np.where(np.isnan(numbers), -1, np.searchsorted(cuts, numbers, side="right"))
        order = shown = bin_names(cuts)
        notices = ()
    merged = _merged_names(name, grouping.merge.get(name, {}), shown if strict else None)
    shown = [merged.get(group_key(group), group) for group in shown]
    order = list(dict.fromkeys(merged.get(group_key(group), group) for group in order))
    blank_name = merged.get(MISSING, MISSING)
    groups = [*dict.fromkeys(g for g in [*order, blank_name] if g != MISSING), MISSING]
    place = {group: i for i, group in enumerate(groups)}
    # The last entry catches the -1 of blank rows.
    lookup = np.array([place[group] for group in [*shown, blank_name]], dtype=np.int32)
    attribute = Attribute(grouping, tuple(groups), lookup.take(codes, mode="wrap"), notices=notices)
    if cuts is not None and not isinstance(cuts, str):
        return _without_empty(attribute)
    # Groups come from the values that occur, so only the one for blanks can be empty.
    occurring = {*shown, *([blank_name] if len(codes) and codes.min() < 0 else [])}
    return replace(attribute, groups=tuple(group for group in groups if group in occurring))


def _check_count(
    name: str, column: pd.Series, count: int, keep_codes: bool, repeats: np.ndarray | None
) -> None:
    rows = len(column) if repeats is None else int(repeats.sum())
    if count > MAX_NUMERIC_CODES and not keep_codes and (numbers := _numbers(column)) is not None:
        numbers = numbers if repeats is None else evenly_spaced(numbers, repeats, min(rows, 100_000))
        cuts = ",".join(f"{cut:.10g}" for cut in propose_cuts(name, pd.Series(numbers)))
        looks_like_id = " It may be an ID column." if count == rows else ""
        raise InputError(
            f"Column '{name}' holds {count:,} different numbers, too many to be groups.{looks_like_id}",
            f"Cut it into bands, such as {name}={cuts}, or keep each code with {name}=@each.",
            "bins",
        )
    if count > MAX_GROUPS or (count > 50 and count > 0.9 * rows):
        raise InputError(
            f"Column '{name}' has {count:,} different values in {rows:,} rows, so it looks like "
            f"an ID or free text. An attribute can have up to {MAX_GROUPS:,} groups.",
            "Choose a column that holds groups, such as sex or age band.",
            "protected",
        )


def _numbers(column: pd.Series) -> np.ndarray | None:
    """The column's numbers, unless it holds text or zero-padded codes."""
    if column.dtype.kind not in "iuf" and column.head(1000).astype("str").str.match(r"\s*0\d").any():
        return None
    try:
        # Text fails on its few distinct values, much sooner than on every row.
        as_numbers(column.drop_duplicates())
        return as_numbers(column)
    except InputError:
        return None


def _commonest_spellings(
    column: str, codes: np.ndarray, values: list[object], names: list[str], repeats: np.ndarray | None
) -> tuple[list[str], tuple[Notice, ...]]:
    keys = [fold(name) or MISSING for name in names]
    if len(set(keys)) == len(keys):
        return [MISSING if key == MISSING else name for key, name in zip(keys, names, strict=True)], ()
    table = pd.DataFrame({"key": keys, "name": names, "raw": [str(value) for value in values]})
    table["rows"] = np.bincount(codes + 1, repeats, len(keys) + 1)[1:]
    by_name = table.groupby(["key", "name"], as_index=False)["rows"].sum()
    best = by_name.sort_values(["rows", "name"], ascending=[False, True]).drop_duplicates("key")
    commonest = dict(zip(best["key"], best["name"], strict=True)) | {MISSING: MISSING}
    joined = [
        f"{listed(sorted(rows['raw']), 4)} are '{commonest[key]}'"
        for key, rows in table.groupby("key")
        if len(rows) > 1 and key != MISSING
    ]
    text = (
        f"In {column}, spellings that differ only in case or spacing are one group: {'; '.join(joined[:5])}."
    )
    return [commonest[key] for key in keys], (Notice("info", text),) if joined else ()


def _merged_names(
    column: str, merges: Mapping[str, Sequence[str]], present: list[str] | None
) -> dict[str, str]:
    merged: dict[str, str] = {}
    known = {group_key(group) for group in present or ()} | {MISSING}
    problems = Problems()
    for name, members in merges.items():
        for member in members:
            if merged.setdefault(group_key(member), name) != name:
                problems.add(f"'{member}' is in two merged groups of {column}.", "Keep it in one.", "merge")
            if present is not None and group_key(member) not in known:
                text = f"{column} has no group '{member}' to merge."
                problems.add(text, f"Choose from {listed(sorted(set(present)))}.", "merge")
    problems.raise_any()
    return {group_key(name): name for name in merges} | merged


def _without_empty(attribute: Attribute) -> Attribute:
    present = np.zeros(len(attribute.groups), dtype=bool)
    present[attribute.codes] = True
    groups = tuple(group for group, kept in zip(attribute.groups, present, strict=True) if kept)
    if present[: len(groups)].all():
        return replace(attribute, groups=groups)
    return replace(attribute, groups=groups, codes=(np.cumsum(present, dtype=np.int32) - 1)[attribute.codes])


def _crossed(first: Attribute, second: Attribute) -> Attribute:
    width = len(second.groups)
    pairs = first.codes.astype(np.int64) * width + second.codes
    unknown = len(first.groups) * width
    pairs[~(first.named[first.codes] & second.named[second.codes])] = unknown
    codes, present = pd.factorize(pairs, sort=True)
    if len(present) > MAX_GROUPS:
        raise InputError(
            f"The intersection {first.name} has {len(present):,} groups, and the limit is {MAX_GROUPS:,}.",
            "Merge groups, or intersect fewer columns.",
            "intersect",
        )
    groups = tuple(
        MISSING if pair == unknown else f"{first.groups[pair // width]} & {second.groups[pair % width]}"
        for pair in present
    )
    return Attribute(first.grouping, groups, codes.astype(np.int32), notices=first.notices + second.notices)


def _from_probabilities(grouping: Grouping, columns: list[pd.Series]) -> Attribute:
    shares = np.nan_to_num(np.column_stack([as_numbers(column, grouping.decimal) for column in columns]))
    totals = shares.sum(axis=1)
    # Published probabilities are rounded, so a row may add up to a little over 1.
    wrong = np.flatnonzero((shares < 0).any(axis=1) | (totals > 1.02))
    if len(wrong):
        raise InputError(
            f"The probabilities of {grouping.name} in row {wrong[0] + 1:,} are "
            f"{listed((f'{share:g}' for share in shares[wrong[0]]), quote=False)}.",
            "Give probabilities from 0 to 1 that add up to 1 at most.",
            "membership",
        )
    groups = tuple(grouping.columns)
    if (totals < 0.98).any():
        shares = np.column_stack([shares, np.where(totals < 0.98, 1 - totals, 0)])
        groups += (MISSING,)
    text = (
        f"The groups of {grouping.name} are probabilities: each row counts towards every group by its "
        "probability. This method is biased, usually towards smaller gaps, and the intervals do not cover that."
    )
    return Attribute(
        grouping, groups, shares.argmax(axis=1).astype(np.int32), shares, (Notice("warning", text),)
    )
