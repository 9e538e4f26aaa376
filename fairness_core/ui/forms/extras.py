"""The rarer choices of the Data page, all folded away."""

import streamlit as st

from fairness_core.data.columns import GROUP_OPTIONS, named_columns
from fairness_core.data.groups import Grouping, groupings
from fairness_core.errors import listed
from fairness_core.spec.options.use_cases import RejectInferenceOptions
from fairness_core.ui.controls import Controls
from fairness_core.ui.facts import Facts
from fairness_core.ui.forms.groups import cuts

MOST_BOXES = 60


def extras(controls: Controls, facts: Facts) -> None:
    with st.container(gap="xsmall"):
        _row(controls, facts, "Sampling weights and repeat customers", "weight", "id")
        _segments(controls, facts)
        _row(controls, facts, "Challenger columns", "challenger_score", "challenger_decision")
        _importances(controls, facts)
        if controls.get("task") == "binary":
            _reject_inference(controls, facts)
        if controls.workspace.has_model:
            _model(controls, facts)


def _row(controls: Controls, facts: Facts, title: str, *options: str) -> None:
    with controls.fold(title, *options):
        for column, name in zip(st.columns(3), options, strict=False):
            with column:
                controls.fitting(name, facts.columns)


def _importances(controls: Controls, facts: Facts) -> None:
    with controls.fold("Logged importances, such as an LLM's reasons", "importances"):
        nested = dict.fromkeys(name.partition(".")[0] for name in facts.columns if "." in name)
        hint = "Columns, or a pattern such as shap*"
        controls.many("importances", [*nested, *facts.columns], placeholder=hint, accept_new_options=True)


def _segments(controls: Controls, facts: Facts) -> None:
    with controls.fold("Segments and legitimate factors", "segment", "control"):
        first, second = st.columns([1, 2])
        with first:
            segment = controls.one("segment", facts.columns)
        with second:
            controls.many("control", facts.columns)
        spec = controls.workspace.draft_spec
        if segment and segment not in named_columns(spec, GROUP_OPTIONS):
            with first:
                cuts(controls, facts, segment)
        if segment and spec.task in ("binary", "uplift"):
            names = facts.groups(Grouping.of(spec, [segment]))
            _numbers(controls, "segment_threshold", {name: f"Threshold for {name}" for name in names})


def _reject_inference(controls: Controls, facts: Facts) -> None:
    with controls.fold(str(RejectInferenceOptions.__doc__), *RejectInferenceOptions.model_fields):
        for column, name in zip(st.columns(3), ("default_rate", "declined_default_rate"), strict=False):
            with column:
                controls.number(name, placeholder="Such as 0.3")
        is_used = bool(controls.get("group_default_rate") or controls.get("applicants"))
        if is_used or st.toggle("Give each group its own default rate or number of applicants"):
            groups = {
                f"{grouping.name}:{group}": f"{grouping.name} {group}"
                for grouping in groupings(controls.workspace.draft_spec)
                for group in facts.groups(grouping)
            }
            _numbers(controls, "group_default_rate", {k: f"Default rate, {v}" for k, v in groups.items()})
            _numbers(controls, "applicants", {k: f"Applicants, {v}" for k, v in groups.items()})


def _numbers(controls: Controls, option: str, labels: dict[str, str]) -> None:
    """A box for each entry, including any that is set for a group which is no longer there."""
    shown = dict(list(labels.items())[:MOST_BOXES])
    shown |= {key: labels.get(key, key) for key in controls.get(option)}
    places = st.columns(4)
    for i, (key, label) in enumerate(shown.items()):
        with places[i % 4]:
            controls.number((option, key), label=label)
    if len(labels) > MOST_BOXES:
        st.caption(f"The first {MOST_BOXES} are offered here. An uploaded spec can set them all.")


def _model(controls: Controls, facts: Facts) -> None:
    with controls.fold(
        "The model's inputs, classes and categories", "features", "model_classes", "model_categories"
    ):
        inputs, classes, categories = st.columns(3)
        with inputs:
            controls.many("features", facts.columns, placeholder="As the model says")
        with classes:
            controls.many("model_classes", (), placeholder="As the model says", accept_new_options=True)
        with categories:
            with st.form("categories", clear_on_submit=True, border=False):
                column = st.selectbox("An input whose categories the model lacks", facts.columns, index=None)
                values = st.multiselect("Its categories, in training order", (), accept_new_options=True)
                if st.form_submit_button("Add the categories") and column and values:
                    controls.set(("model_categories", column), values)
                    st.rerun()
            controls.entries("model_categories", lambda name, values: f"{name}: {listed(values)}")
