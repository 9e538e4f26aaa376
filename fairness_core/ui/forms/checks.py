"""Building a check. The controls are generated from the same definitions that TOML and flags use."""

from typing import Any

import streamlit as st

from fairness_core.analysis.study import Study
from fairness_core.checks.context import Context
from fairness_core.checks.running import jobs_of
from fairness_core.errors import InputError
from fairness_core.spec.audit_spec import AuditSpec
from fairness_core.spec.check_kinds import KINDS, title_and_purpose
from fairness_core.ui.controls import Controls, in_words
from fairness_core.ui.draw import plain
from fairness_core.ui.page import Page

# A check that has several of these takes exactly one.
_RIVALS = {"max_ratio": "Ratio", "max_difference": "Difference", "min_p": "Chi-square test"}
_WORDS = {"shap": "SHAP", "model": "The model's own importances"}


def chosen_checks(controls: Controls, metric_titles: dict[str, str]) -> None:
    def described(_: int, check: dict[str, Any]) -> str:
        fields = KINDS[check["kind"]].model_fields
        shown = {**check, "metric": metric_titles.get(check.get("metric", ""), check.get("metric"))}
        settings = [
            f"{str(fields[name].title).lower()} {', '.join(value) if isinstance(value, list) else value}"
            for name, value in shown.items()
            if name != "kind" and value not in (None, []) and value != fields[name].default
        ]
        return f"{title_and_purpose(check['kind'])[0]}{': ' if settings else ''}{'; '.join(settings)}"

    controls.entries("check", described)


def new_check(page: Page, controls: Controls, study: Study) -> None:
    page.remember("check kind", next(iter(KINDS)))
    kind = st.selectbox(
        "Kind of check", KINDS, format_func=lambda k: title_and_purpose(k)[0], key="check kind"
    )
    st.caption(plain(title_and_purpose(kind)[1]))
    fields = KINDS[kind].model_fields
    rivals = [name for name in _RIVALS if name in fields]
    last = [name for name in ("attribute", "groups", "min_cases", "name") if name in fields]
    names = [name for name in fields if name not in ("kind", *rivals, *last)]
    if rivals:
        names.append(
            st.radio(
                "Judge by", rivals, format_func=_RIVALS.__getitem__, horizontal=True, key=f"limit {kind}"
            )
        )
    check: dict[str, Any] = {"kind": kind}
    for row in (names, last):
        for name, column in zip(row, st.columns(4), strict=False):
            with column:
                if (value := _control(kind, name, check, study)) not in (None, "", []):
                    check[name] = value
    if st.button("Add this check", type="primary", icon=":material/add:"):
        if mistake := _mistake(page, study, check, names):
            st.error(plain(mistake))
        else:
            held = controls.get("check") or []
            controls.set("check", held if check in held else [*held, check])
            st.rerun()


def _mistake(page: Page, study: Study, check: dict[str, Any], names: list[str]) -> str:
    fields = KINDS[check["kind"]].model_fields
    if unset := [
        name for name in names if name not in check and (name in _RIVALS or fields[name].is_required())
    ]:
        return f"Fill in “{fields[unset[0]].title}”."
    try:
        (parsed,) = AuditSpec.of(check=[check]).check
    except InputError as error:
        text = error.problems[0].text.rpartition("}: ")[2]
        for name in (name for name in fields if "_" in name):
            text = text.replace(name, f"“{fields[name].title}”")
        return text[:1].upper() + text[1:]
    auditor = page.workspace.auditor
    try:
        list(jobs_of(parsed, Context(study, lambda name: auditor.findings(name, page.spec))))
    except InputError as error:
        return " ".join(f"{problem.text} {problem.remedy}" for problem in error.problems)
    return ""


def _control(kind: str, name: str, check: dict[str, Any], study: Study) -> Any:
    field = KINDS[kind].model_fields[name]
    schema = KINDS[kind].model_json_schema()["properties"][name]
    holds, schema = schema["metavar"], schema.get("anyOf", [schema])[0]
    shown: dict[str, Any] = {"label": field.title, "help": field.description, "key": f"new {kind} {name}"}
    if holds == "METRIC":
        metrics = {key: m.title for key, m in study.criteria.metrics.items() if not m.tracks_size}
        blank = "Choose one" if field.is_required() else "The primary ones"
        return st.selectbox(
            options=metrics, index=None, format_func=metrics.__getitem__, placeholder=blank, **shown
        )
    if holds == "ATTR":
        return st.selectbox(
            options=[a.name for a in study.dataset.attributes], index=None, placeholder="Each", **shown
        )
    if holds == "GROUP":
        groups = study.dataset.attribute(check["attribute"]).groups if "attribute" in check else ()
        return st.multiselect(options=groups, placeholder="All", disabled=not groups, **shown)
    if holds == "COL":
        return st.multiselect(options=study.features if study.scorer else [], placeholder="None", **shown)
    if "enum" in schema:
        return st.selectbox(
            options=schema["enum"], format_func=lambda word: _WORDS.get(word, in_words(word)), **shown
        )
    if schema["type"] == "string":
        return st.text_input(placeholder="Optional", **shown).strip()
    look: dict[str, Any] = {"step": 1} if schema["type"] == "integer" else {"step": 0.01, "format": "%.10g"}
    example = field.description.rpartition(", such as ")[2] if field.description else ""
    hint = f"Such as {example.rstrip('.')}" if example[:1].isdigit() else None
    return st.number_input(value=field.default, placeholder=hint, **look, **shown)
