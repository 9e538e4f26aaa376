"""The tabs about everyone: the gap, the score and proxies."""

import streamlit as st

from fairness_core.analysis.explain.subject import Subject
from fairness_core.report.outline import sections
from fairness_core.report.sections.explain import causes, drivers
from fairness_core.ui.controls import Controls
from fairness_core.ui.draw import draw
from fairness_core.ui.explaining.choices import attributes, ran
from fairness_core.ui.links import go_to
from fairness_core.ui.page import Page, draw_sections

_BACKGROUNDS = {"all": "All audited rows", "favoured": "Favourable decisions", "training": "Training rows"}


def settings(page: Page) -> None:
    if page.saved:
        return
    controls, classes = Controls(page.workspace), page.result().coding.get("classes")
    with controls.fold("Sample, background and features shown", "explain_class", is_needed=bool(classes)):
        rows, size, against, shown = st.columns(4)
        with rows:
            controls.number(
                "explain_rows", whole=True, min_value=100, max_value=50_000, step=100, placeholder="Automatic"
            )
        with size:
            controls.number(
                "explain_background", whole=True, min_value=1, max_value=1000, placeholder="Automatic"
            )
        with against:
            controls.one("explain_against", _BACKGROUNDS, _BACKGROUNDS)
        with shown:
            controls.number("explain_features", whole=True, min_value=1, max_value=30)
        if classes:
            controls.one("explain_class", classes, placeholder="The class with the widest gap")
    if page.auditor and page.spec.task == "uplift":
        is_rejection = Subject.of(page.auditor.study(page.spec)).is_rejection
        given, other = ("rejection", "acquisition")[:: 1 if is_rejection else -1]
        st.caption(f"This is the {given} model. To explain the {other} model, upload that on the Data page.")


def gap(page: Page) -> None:
    if not (result := ran(page, "explain")):
        return
    details = result.details["explain"]
    draw(drivers.warnings(result))
    pairs = {
        "{attribute}: {group} against {reference}".format(**pair): pair
        for pair in [*details["leads"], *details["gaps"]]
    }
    if not pairs:
        st.info("No two groups have enough explained rows. Explain more rows, or merge small groups.")
        return
    finding = st.container()
    pair = pairs[page.choose("Comparison", "explain pair", list(pairs))]
    first, *others = causes.blocks(result, pair)
    with finding:
        draw([first, drivers.sampling(result)])
    draw([*others, causes.method(result)])


def score(page: Page) -> None:
    if not (result := ran(page, "explain")):
        return
    draw([*drivers.warnings(result), *drivers.blocks(result)])
    left, right = st.columns(2)
    with left:
        feature = page.choose("Dependence on", "explain feature", list(result.details["explain"]["features"]))
    with right:
        attribute = page.choose("Coloured by", "explain attribute", attributes(result))
    draw([*drivers.dependence(result, feature, attribute), drivers.method(result)])


def proxies(page: Page, has_model: bool = True) -> None:
    if not (result := ran(page, "proxies", *["explain"] * has_model)):
        return
    draw_sections(sections(result, "proxies"))
    if page.saved:
        return
    threshold, features, button = st.columns([1, 2, 1.4], vertical_alignment="bottom")
    with threshold:
        Controls(page.workspace).number("proxy_threshold", min_value=0.01, max_value=1.0, step=0.05)
    if not has_model:
        return
    table = result.table("proxies")
    flagged = list(table["feature"][table["flagged"]].unique())
    chosen = features.multiselect("Features to try dropping", list(table["feature"].unique()), flagged)
    if button.button("Try it on the Mitigation page", icon=":material/arrow_forward:", disabled=not chosen):
        changes: dict[str, object] = {"drop": chosen}
        if (methods := page.spec.mitigations) and not {"all", "drop_features"} & set(methods):
            changes["mitigations"] = [*methods, "drop_features"]
        page.change(**changes)
        go_to("mitigation")
