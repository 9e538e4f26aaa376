"""Reading, scoring and coding an audit's inputs. Each step is redone only when its own options change."""

from dataclasses import replace
from typing import Any

import pandas as pd

from fairness_core.analysis.scorer import Scorer
from fairness_core.data.build import DECIDING, build_dataset, code_rows, decide_rows
from fairness_core.data.columns import named_columns, with_file_spellings
from fairness_core.data.dataset import Dataset
from fairness_core.data.predictions import Predictions
from fairness_core.data.reading import LoadedTable, Source, join_attributes, load_rows
from fairness_core.data.reading.names import column_key
from fairness_core.engine.challengers import (
    NO_RULE,
    NO_SYSTEM,
    decision_challenger,
    model_challenger,
    score_challenger,
)
from fairness_core.engine.inputs import Inputs, Rows
from fairness_core.engine.memo import Memo, key_of
from fairness_core.engine.requirements import check_roles
from fairness_core.errors import InputError, Problems
from fairness_core.models import Model, external_model, load_model, wrap_model
from fairness_core.spec.audit_spec import AuditSpec
from fairness_core.spec.options.columns import ColumnOptions
from fairness_core.spec.options.groups import GroupOptions
from fairness_core.spec.options.reading import ReadingOptions
from fairness_core.spec.options.scoring import ScoringOptions

_READING = set(ReadingOptions.model_fields)
_SCORING = {*ScoringOptions.model_fields, "task", "model"}
_CODING = {*ColumnOptions.model_fields, *GroupOptions.model_fields, "acquire_scores", "reject_scores"}
_CODING = (_CODING | _READING | _SCORING | {"treated_share"}) - {"reference"}
_MADE_FROM = {
    ("data", "attributes"): ("table",),
    ("model", "trusted"): ("model",),
    ("data", "attributes", "model", "trusted"): ("probabilities", "predictions", "coded", "dataset"),
}


class Loader:
    """`narrow` reads only the columns that the spec names."""

    def __init__(self, inputs: Inputs, narrow: bool = False) -> None:
        self.inputs = inputs
        # A decision table may ask for the drift of any column.
        reads_any = inputs.challengers or (inputs.rules and inputs.baseline is not None)
        self._narrow = narrow and inputs.model is None and not reads_any
        self._memo = Memo()

    def inherit(self, earlier: "Loader") -> None:
        """Keep what `earlier` made of the files that both have, so that one more upload rereads nothing."""
        for roles, steps in _MADE_FROM.items():
            if all(getattr(self.inputs, role) == getattr(earlier.inputs, role) for role in roles):
                self._memo.copy_from(earlier._memo, steps)

    def close(self) -> None:
        """Let go of the rows and the model. They refer back to this, so they would wait for the collector."""
        for dataset in self._memo.kept("dataset"):
            dataset.forget()
        self._memo = Memo()

    def columns(self, spec: AuditSpec) -> list[str] | None:
        """Those to read, or None for all."""
        is_narrow = self._narrow and not (spec.model_command or spec.model_url)
        return named_columns(spec) if is_narrow else None

    def table(self, spec: AuditSpec) -> LoadedTable:
        if spec.engine not in (None, "pandas") or not isinstance(self.inputs.data, Source | pd.DataFrame):
            text = "This needs the rows in memory. Only a whole audit runs on DuckDB or Spark."
            raise InputError(text, "Leave the engine out, and give a table that fits or a sample.", "engine")
        columns = self.columns(spec)
        key = key_of(spec, _READING | ({"id"} if self.inputs.attributes is not None else set())) + repr(
            columns
        )
        return self._memo.get(
            "table", key, lambda: _read(self.inputs.data, spec, self.inputs.attributes, columns)
        )

    def model(self, spec: AuditSpec) -> Model | None:
        def load() -> Model | None:
            return external_model(spec) or self._opened(self.inputs.model, spec)

        return self._memo.get(
            "model", key_of(spec, _SCORING | ({"target"} if spec.train_command else set())), load
        )

    def coded(self, spec: AuditSpec, problems: Problems) -> tuple[AuditSpec, Dataset, Scorer | None]:
        """The spec as the file spells its columns, and the rows coded by it. It raises `problems` with its own."""
        model = dataset = None
        found = Problems()
        with found.gather():
            model = self.model(spec)
        has_model = model is not None or bool(found.found)
        with found.gather():
            spec = with_file_spellings(spec, self._header(spec), found)
        check_roles(spec, has_model, found)
        scorer = Scorer(model, spec) if model else None
        if not found.found:
            with found.gather():
                dataset = self._memo.get("dataset", self._key(spec), lambda: self._dataset(spec, scorer))
        problems.found += found.found
        problems.raise_any()
        assert dataset is not None
        return spec, dataset, scorer

    def training(self, spec: AuditSpec) -> Dataset | None:
        train = self.inputs.train
        if train is None or not spec.target:
            return None
        return self._memo.get("training", self._key(spec), lambda: self._build_training(train, spec))

    def baseline(self, spec: AuditSpec) -> pd.DataFrame | None:
        rows = self.inputs.baseline
        if rows is None:
            return None
        key = key_of(spec, _READING | {"id", "baseline_sheet"})
        return self._memo.get("baseline", key, lambda: self._other_rows(rows, spec, "baseline_sheet"))

    def challengers(self, spec: AuditSpec, audited: Dataset) -> dict[str, Dataset]:
        return self._memo.get("challengers", self._key(spec), lambda: self._build_challengers(spec, audited))

    def _key(self, spec: AuditSpec, options: set[str] = _CODING) -> str:
        return key_of(spec, options | ({"positive_is"} if spec.refer else set()))

    def _header(self, spec: AuditSpec) -> pd.DataFrame:
        """Any frame that has the table's columns."""
        return self.table(spec).frame

    def _opened(self, model: Any, spec: AuditSpec) -> Model | None:
        if isinstance(model, Source):
            return load_model(model, spec, self.inputs.trusted)
        return model if model is None or isinstance(model, Model) else wrap_model(model, spec)

    def _dataset(self, spec: AuditSpec, scorer: Scorer | None) -> Dataset:
        key = self._key(spec, _CODING - DECIDING) + repr(scorer and scorer.has_rule)
        return decide_rows(self._memo.get("coded", key, lambda: self._code(spec, scorer)), spec)

    def _code(self, spec: AuditSpec, scorer: Scorer | None) -> Dataset:
        table = self.table(spec)
        notices, predictions = list(table.notices), None
        if scorer and len(table.frame):
            notices += scorer.model.notices(table.frame)
            if not (spec.score or spec.class_scores or spec.acquire_scores):
                predictions = self._predictions(scorer, table.frame)
        dataset = code_rows(table.frame, spec, predictions)
        return replace(dataset, notices=(*notices, *dataset.notices))

    def _predictions(self, scorer: Scorer, frame: pd.DataFrame) -> Predictions:
        spec, model, scoring = scorer.spec, scorer.model, _READING | _SCORING | {"id"}
        known = None
        if model.classes and model.has_scores:
            known = self._memo.get("probabilities", key_of(spec, scoring), lambda: model.probabilities(frame))
        key = key_of(spec, scoring | {"positive", "negative", "decision_positive"}) + repr(scorer.has_rule)
        return self._memo.get("predictions", key, lambda: scorer.predictions(frame, known))

    def _other_rows(self, rows: Rows, spec: AuditSpec, sheet: str) -> pd.DataFrame:
        """With the restricted attributes, if these rows have the key. `sheet` names their sheet's option."""
        # A sheet or header row chosen for the data says nothing about another file.
        reading = spec.model_copy(update={"sheet": getattr(spec, sheet), "header_row": None})
        try:
            frame = _read(rows, reading, None, None).frame
        except InputError as error:
            renamed = (replace(p, option=sheet) if p.option == "sheet" else p for p in error.problems)
            raise InputError.of(renamed) from None
        present = {column_key(name) for name in frame.columns}
        keys = [key.partition("=")[0] for key in spec.join_key] or [spec.id or ""]
        if self.inputs.attributes is not None and all(column_key(key) in present for key in keys):
            return join_attributes(frame, self.inputs.attributes, spec).frame
        return frame

    def _build_training(self, train: Rows, spec: AuditSpec) -> Dataset:
        frame = self._other_rows(train, spec, "train_sheet")
        present = {column_key(name) for name in frame.columns}

        def has(*names: str | None) -> bool:
            return all(name and column_key(name) in present for name in names)

        if not has(spec.target):
            raise InputError(
                f"The training rows have no column '{spec.target}'.", "Add the outcome to them.", "train"
            )
        changes = {
            "protected": tuple(filter(has, spec.protected)),
            "intersect": tuple(columns for columns in spec.intersect if has(*columns)),
            "membership": {name: columns for name, columns in spec.membership.items() if has(*columns)},
            **{
                option: getattr(spec, option) if has(getattr(spec, option)) else None
                for option in ("weight", "id")
            },
            "segment": spec.segment if has(spec.segment) else None,
            "task": "multiclass" if spec.task == "uplift" else spec.task,
            "decision_positive": (),
        }
        own = spec.model_copy(update=NO_SYSTEM | NO_RULE | changes)
        spelt = {column_key(name): name for name in named_columns(own)}
        return build_dataset(
            frame.rename(columns=lambda name: spelt.get(column_key(name), name)), own, strict=False
        )

    def _build_challengers(self, spec: AuditSpec, audited: Dataset) -> dict[str, Dataset]:
        built = {name: score_challenger(audited, spec, name) for name in spec.challenger_score}
        built |= {name: decision_challenger(audited, spec, name) for name in spec.challenger_decision}
        for given in self.inputs.challengers:
            model = self._opened(given, spec)
            assert model is not None
            name = model.name if model.name not in built else f"{model.name} ({len(built) + 1})"
            built[name] = model_challenger(audited, spec, model)
        return built


def _read(rows: Rows, spec: AuditSpec, attributes: Rows | None, columns: list[str] | None) -> LoadedTable:
    if isinstance(rows, Source) and not isinstance(attributes, pd.DataFrame):
        return load_rows(rows, spec, attributes, columns)
    table = load_rows(rows, spec) if isinstance(rows, Source) else LoadedTable(tidied(rows))
    if attributes is None:
        return table
    joined = join_attributes(table.frame, attributes, spec)
    return LoadedTable(joined.frame, [*table.notices, *joined.notices])


def tidied(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.reset_index(drop=True).rename(columns=str)
    if frame.columns.has_duplicates:
        name = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"The table has two columns called '{name}'.", "Rename or drop one.", "data")
    return frame
