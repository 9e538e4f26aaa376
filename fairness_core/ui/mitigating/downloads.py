"""Taking a mitigation away."""

import streamlit as st

from fairness_core.analysis.mitigate import methods_asked
from fairness_core.engine.result import AuditResult
from fairness_core.errors import InputError
from fairness_core.mitigating import as_compared, fitted
from fairness_core.report.sections.mitigate.option import rule_table
from fairness_core.report.writers import csv_bytes
from fairness_core.ui.downloads import file_stem
from fairness_core.ui.draw import draw, draw_error, plain
from fairness_core.ui.page import Page

_FOR_TRAINING = {
    "reweigh": "Training rows with weights (CSV)",
    "correlation_remover": "Decorrelated training rows (CSV)",
    "drop_features": "Training rows without them (CSV)",
}


def take_away(
    page: Page, result: AuditResult, attribute: str, method: str, label: str = "Fit on all rows, to download"
) -> None:
    auditor, spec = page.auditor, as_compared(page.spec, result, attribute, method)
    key, asked = (
        f"mitigation {method} {spec.model_dump_json()}",
        st.session_state.setdefault("to download", set()),
    )
    if auditor is None:
        return
    if key not in asked:
        st.button(
            label, key=f"fit {method}", on_click=asked.add, args=(key,), icon=":material/deployed_code:"
        )
        return
    try:
        thorough = methods_asked(spec)[1]
        mitigation = page.compute(
            key, lambda progress: fitted(auditor, spec, method, progress, thorough), "Fitting"
        )
    except InputError as error:
        draw_error(error)
        return
    name, study = (
        f"{file_stem(result).removesuffix('-audit')}-{method.replace('_', '-')}",
        auditor.study(spec),
    )
    rows = study.dataset if study.dataset.outcomes_only else None

    def training_rows() -> bytes:
        train = rows or study.training()
        assert train is not None
        return csv_bytes(mitigation.transform(train.frame, note=lambda _: None))

    st.caption(plain(" ".join([f"Fitted on all the rows: {mitigation.setting}.", *mitigation.notes])))
    draw(rule_table(mitigation.recipe.rule_rows()))
    with st.container(horizontal=True):
        page.download(
            "Mitigation file", mitigation.to_bytes, f"{name}.json", "application/json", type="primary"
        )
        if mitigation.recipe.rule:
            page.download("Rule (CSV)", lambda: csv_bytes(mitigation.rules), f"{name}-rule.csv", "text/csv")
        if method in _FOR_TRAINING:
            page.download(_FOR_TRAINING[method], training_rows, f"{name}-rows.csv", "text/csv")
    needs_model = not mitigation.recipe.scoring.is_retrained and not (
        mitigation.origin.column or mitigation.origin.acquire_scores
    )
    flag = " --for-training" if rows else " --model MODEL" if needs_model else ""
    st.caption("Apply it to new rows with:")
    st.code(
        f"fairness apply {name}.json --data new.csv{flag} --output out.csv", language=None, wrap_lines=True
    )
