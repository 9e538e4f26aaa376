"""An audit whose metrics come from an engine's sums, and whose other analyses read a sample of the rows."""

from contextlib import ExitStack
from dataclasses import replace

import pandas as pd

from fairness_core.analysis.findings import Findings
from fairness_core.analysis.scorer import Scorer
from fairness_core.analysis.study import Study
from fairness_core.blocks import Notice
from fairness_core.data.build import build_dataset
from fairness_core.data.columns import named_columns
from fairness_core.data.dataset import Dataset
from fairness_core.engine.analyses import ANALYSES
from fairness_core.engine.auditor import Auditor, reads_sums
from fairness_core.engine.inputs import Inputs
from fairness_core.engine.result import AuditResult
from fairness_core.engine.scale.backend import Backend
from fairness_core.engine.scale.coding import summed_dataset
from fairness_core.engine.scale.opening import opened
from fairness_core.engine.scale.table import LargeTable
from fairness_core.errors import InputError, NotApplicable, listed
from fairness_core.metrics.references import Reference
from fairness_core.spec.audit_spec import AuditSpec


class SummingAuditor(Auditor):
    """It serves one spec. `cleanup` closes the engine and removes its files."""

    def __init__(self, inputs: Inputs, narrow: bool, backend: Backend, cleanup: ExitStack) -> None:
        super().__init__(inputs, narrow)
        self._backend, self._cleanup = backend, cleanup
        self._large: LargeTable | None = None
        self._counted: LargeTable | None = None
        self._sample_rows: int | None = None

    def _header(self, spec: AuditSpec) -> pd.DataFrame:
        if self._large is None:
            self._large = opened(self.inputs.data, spec, self._backend, self.columns(spec), self._cleanup)
        return pd.DataFrame(columns=list(self._large.columns))

    def _dataset(self, spec: AuditSpec, scorer: Scorer | None) -> Dataset:
        assert self._large is not None
        dataset, self._counted = summed_dataset(self._large, spec)
        return dataset

    def _study(self, spec: AuditSpec) -> Study:
        whole = super()._study(spec)
        return replace(whole, sample=lambda: self._memo.get("sample", "", lambda: self._sampled(whole)))

    def _sampled(self, whole: Study) -> Study:
        """Under the threshold, the references and the criteria of all the rows."""
        spec, summed, table = whole.spec, whole.dataset, self._counted
        assert table is not None
        read = summed.rows_read
        if spec.applicants and read > spec.sample_rows:
            raise NotApplicable("It needs every row, because the numbers of applicants are not a sample's.")
        frame = self._memo.get(
            "drawn", "", lambda: table.sample(spec.sample_rows, read, spec.seed, named_columns(spec))
        )
        rule = {"threshold": summed.cutoff.threshold, "top_fraction": None} if summed.cutoff else {}
        try:
            dataset = build_dataset(frame, spec.model_copy(update=rule), strict=False)
        except InputError as error:
            raise NotApplicable(f"It needs a larger sample. In this one: {error.problems[0].text}") from None
        references = {a.name: _same_reference(whole, dataset, a.name) for a in dataset.attributes}
        self._sample_rows = len(dataset)
        return replace(
            whole, dataset=dataset, references=references, challengers=lambda: self.challengers(spec, dataset)
        )

    def _assembled(self, study: Study, metrics: Findings, found: dict[str, Findings]) -> AuditResult:
        result, backend = super()._assembled(study, metrics, found), self._backend
        used, drawn = study.dataset.size, self._sample_rows
        sampled = [name for name in found if name in result.analyses and not reads_sums(name)]
        notices = [
            Notice("info", f"{backend.title} summed all {used:,} rows for the metrics and the verdict.")
        ]
        engine: dict[str, object] = {"name": backend.name, "sample_rows": None, "sampled": []}
        if sampled and drawn != used:
            engine |= {"sample_rows": drawn, "sampled": sampled}
            text = (
                f"These read a random sample of {drawn:,} of the {used:,} rows, and their counts and intervals "
                f"are the sample's: {listed((ANALYSES[name] for name in sampled), 30, quote=False)}."
            )
            notices.append(Notice("warning", text))
        if result.individual and study.spec.row_details:
            text = f"Values for single rows are left out, because {backend.title} does not number the rows."
            notices.append(Notice("warning", text))
        versions = result.provenance["versions"] | {backend.name: backend.version}
        return replace(
            result,
            spec=result.spec.model_copy(update={"engine": backend.name}),
            provenance=result.provenance | {"engine": engine, "versions": versions},
            individual={},
            notices=[*notices, *result.notices],
        )


def _same_reference(whole: Study, sample: Dataset, attribute: str) -> Reference:
    reference = whole.references[attribute]
    if reference.index is None:
        return reference
    name = reference.name(whole.dataset.attribute(attribute))
    if (index := sample.attribute(attribute).find(name)) is None:
        raise NotApplicable(f"It needs a larger sample: this one has nobody in the reference group, {name}.")
    return replace(reference, index=index)
