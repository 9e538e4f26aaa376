"""Asking an engine for sums, and asking again where a band of scores is too wide."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from fairness_core.checks.profiles import profile_of
from fairness_core.data.cutoff import sign_of
from fairness_core.data.dataset import is_probability
from fairness_core.data.groups import MAX_GROUPS
from fairness_core.engine.scale.backend import Frame
from fairness_core.engine.scale.roles import Roles
from fairness_core.engine.scale.summing import Bands, Span, key_names, keyed, summed
from fairness_core.engine.scale.table import LargeTable
from fairness_core.errors import InputError
from fairness_core.spec.audit_spec import AuditSpec

# The first rows suggest how to band the scores. So few rows need no bands at all.
HEAD_ROWS = 20_000
BANDS = 1000
FEWEST_BANDS = 10
# Numbers fetched: what the bands aim for, and the limit.
USUAL_VALUES = 3_000_000
MAX_VALUES = 16_000_000
# A band that holds this many times its share of the rows is divided, up to ROUNDS times.
CROWDED = 20
ROUNDS = 3


@dataclass(frozen=True)
class Sums:
    """`entries` has the columns of `summed`, with `low` and `high` in place of the band's number."""

    table: LargeTable
    roles: Roles
    values: dict[str, nw.Expr]
    of_amounts: bool
    bands: Bands | None = None
    entries: pa.Table | None = None
    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, table: LargeTable, spec: AuditSpec) -> Self:
        roles = Roles.of(spec)
        values = {name: table.column(name) for name in roles.labels}
        values |= {name: table.number(name, spec.decimal) for name in roles.numbers}
        # A check or a profile may compare mean scores, which it does as a regression's amounts.
        of_amounts = bool(roles.score and (spec.task == "regression" or spec.check or profile_of(spec)))
        sums = cls(table, roles, values, of_amounts)
        head = table.backend.fetch(sums.rows.head(HEAD_ROWS))
        sums._refuse_free_text(head)
        bands = sums._first_bands(head, spec) if roles.score else None
        while (found := sums._fetched(sums.rows, bands)) is None:
            if not bands or (bands.count or 0) <= FEWEST_BANDS:
                raise _too_many()
            bands = replace(bands, count=FEWEST_BANDS)
        for _ in range(ROUNDS if bands else 0):
            if not (crowded := found._crowded()):
                break
            found = found.divided(crowded)
        return found

    def __getitem__(self, name: str) -> np.ndarray:
        assert self.entries is not None
        return self.entries[name].to_numpy()

    def keyed(self, **more: nw.Expr) -> Frame:
        return keyed(self.table.frame, self.roles, self.values, **more)

    def bounded(self, query: Frame) -> pa.Table | None:
        """None if there is too much to fetch."""
        most = MAX_VALUES // len(query.columns)
        fetched = self.table.backend.fetch(query.head(most + 1))
        return None if len(fetched) > most else fetched

    @cached_property
    def rows(self) -> Frame:
        return self.keyed()

    @property
    def keys(self) -> list[str]:
        return [name for name in self.rows.collect_schema().names() if name.startswith("key")]

    def wide_bands(self) -> pd.Series:
        """The rows in each band that holds more than one score, by its two ends."""
        bands = pd.DataFrame({name: self[name] for name in ("low", "high", "rows")})
        is_wide = (bands["low"] < bands["high"]) & np.isfinite(bands["high"] - bands["low"])
        return bands[is_wide].groupby(["low", "high"])["rows"].sum()

    def divided(self, spans: list[Span]) -> Self:
        """With these bands summed again in narrower ones, or score by score if their rows are few."""
        assert self.bands and self.bands.count and self.entries is not None
        inside = np.isin(self["low"], [low for low, _ in spans])
        is_few = self["rows"][inside].sum() <= HEAD_ROWS
        count = None if is_few else max(self.bands.count // len(spans), FEWEST_BANDS)
        chosen = nw.any_horizontal((nw.col("score").is_between(*span) for span in spans), ignore_nulls=True)
        finer = self._fetched(self.rows.filter(chosen), replace(self.bands, spans=spans, count=count))
        if finer is None:
            raise _too_many()
        return replace(self, entries=pa.concat_tables([self.entries.filter(~inside), finer.entries]))

    def _crowded(self) -> list[Span]:
        assert self.bands is not None
        rows = self.wide_bands()
        crowded = rows[rows * (self.bands.count or 0) > CROWDED * self["rows"].sum()]
        return list(crowded.index)

    def _first_bands(self, head: pa.Table, spec: AuditSpec) -> Bands:
        cuts = {0.5 if spec.threshold is None else spec.threshold, *spec.segment_threshold.values()}
        bands = Bands([(0.0, 1.0)], None, sorted(cuts), sign_of(spec.score_direction or "higher"))
        if len(head) < HEAD_ROWS:
            return bands
        scores = head["score"].to_numpy()
        scores = scores[np.abs(scores) < 1e300]
        if len(scores) and not is_probability(scores) and scores.min() < scores.max():
            bands = replace(bands, spans=[(float(scores.min()), float(scores.max()))])
        width = len(summed(self.rows, bands, self.of_amounts)[0].columns)
        affordable = USUAL_VALUES // width // len(head.group_by(self.keys).aggregate([]))
        # Each of the ten bins of calibration is then a whole number of bands.
        return replace(bands, count=max(min(BANDS, affordable // 10 * 10), FEWEST_BANDS))

    def _fetched(self, rows: Frame, bands: Bands | None) -> Self | None:
        query, names = summed(rows, bands, self.of_amounts)
        if (entries := self.bounded(query)) is None:
            return None
        # Engines return groups in any order, and the last digit of a sum depends on it.
        entries = entries.sort_by([(key, "ascending") for key in [*self.keys, *["band"] * bool(bands)]])
        if bands:
            by_band = entries.select(["band", "least", "greatest"]).to_pandas().groupby("band", dropna=False)
            low, high = by_band["least"].transform("min"), by_band["greatest"].transform("max")
            entries = entries.drop_columns("band").append_column("low", pa.array(low, pa.float64()))
            entries = entries.append_column("high", pa.array(high, pa.float64()))
        return replace(self, bands=bands, entries=entries, names=tuple(names))

    def _refuse_free_text(self, head: pa.Table) -> None:
        """Before the engine is set to list every one of a hundred million IDs."""
        for name in self.roles.labels if len(head) == HEAD_ROWS else ():
            if (count := len(head[key_names(self.roles)[name]].unique())) > MAX_GROUPS + 1:
                raise InputError(
                    f"Column '{name}' has {count:,} different values in its first {len(head):,} rows, too many "
                    "to be groups or classes.",
                    "Choose another column, or cut a number into bands, such as age=25,40,62.",
                    "bins",
                )


def _too_many() -> InputError:
    return InputError(
        "The attributes, segments and labels have too many combinations to be summed at once.",
        "Audit fewer attributes in each run, and cut any number into bands.",
        "protected",
    )
