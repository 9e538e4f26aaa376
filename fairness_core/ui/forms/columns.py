"""What the columns mean."""

from typing import Any

import streamlit as st

from fairness_core.data.values import label_key
from fairness_core.errors import listed
from fairness_core.spec.presets import PRESETS
from fairness_core.spec.tree import questions
from fairness_core.ui.controls import Controls
from fairness_core.ui.draw import plain
from fairness_core.ui.facts import Facts

TASKS = {
    "binary": "Yes or no (binary)",
    "multiclass": "One of several classes",
    "regression": "An amount (regression)",
    "uplift": "A campaign's effect (uplift)",
}


def roles(controls: Controls, facts: Facts) -> None:
    columns = facts.columns
    first, second, _ = st.columns(3)
    with first:
        controls.one("preset", PRESETS, {name: preset.title for name, preset in PRESETS.items()})
    with second:
        task = controls.one("task", TASKS, TASKS)
    shown = {"regression": ("target", "score"), "uplift": ("target",), "multiclass": ("target", "decision")}
    names = [
        name
        for name in ("target", "decision", "score")
        if name in shown.get(task, (name,)) or controls.get(name)
    ]
    for column, name in zip(st.columns(3), names, strict=False):
        with column:
            look: dict[str, Any] = {}
            if task == "regression" and name == "score":
                look["label"] = "Predicted amount"
            if name != "target" and controls.workspace.has_model and not controls.get("score"):
                look["placeholder"] = "From the model"
            controls.one(name, columns, **look)
    {"binary": _binary, "multiclass": _multiclass, "regression": _regression, "uplift": _uplift}[task](
        controls, facts
    )


def ask_positive_is(controls: Controls, label: str | None = None) -> None:
    question = questions(controls.get("preset"))[0]
    if controls.get("task") == "regression":
        text, example = "Is a higher amount good or bad news for the person?", _AMOUNTS
    else:
        usual = _DECISIONS if controls.get("decision") and not controls.get("target") else question.example
        text, example = question.text, f"{_positive_in_words(controls)} {usual}"
    controls.answer("positive_is", question.answers, label=f"{label or ''}{text}", horizontal=True)
    st.caption(plain(example))


_DECISIONS = "Being approved or selected is favourable; being declined or flagged is not."
_AMOUNTS = "A higher credit limit is favourable; a higher price or premium is not."


def _positive_in_words(controls: Controls) -> str:
    column = controls.get("target") or controls.get("decision")
    if not column and not controls.get("score") and not controls.workspace.has_model:
        return "First choose the column of decisions, scores or outcomes."
    if not column:
        return f"Here, positive means a {controls.get('score_direction') or 'higher'} score."
    if controls.get("negative") and not controls.get("positive"):
        return f"Here, positive means that {column} is not {listed(controls.get('negative'), last='or')}."
    values = listed(controls.get("positive"), last="or") if controls.get("positive") else "1, true or yes"
    return f"Here, positive means that {column} is {values}."


def _binary(controls: Controls, facts: Facts) -> None:
    target, decision = controls.get("target"), controls.get("decision")
    classes, decisions = facts.classes(target or decision), facts.classes(decision)
    first, second, third = st.columns(3)
    with first:
        usual = classes["1"] if "1" in classes and len(classes) == 2 else "Choose"
        controls.many("positive", classes.values(), placeholder=usual, accept_new_options=not classes)
        # With more than two values, what becomes of the others is a choice that must be seen.
        if has_many := len(classes) > 2:
            _negative(controls, classes)
    with second:
        if (target and decision) or controls.get("decision_positive"):
            controls.many("decision_positive", decisions.values(), placeholder="As the positive value")
    with third:
        if controls.get("score") or controls.workspace.has_model or controls.get("threshold") is not None:
            usual = "As the decisions imply" if decision else "0.5, for scores from 0 to 1"
            controls.number("threshold", placeholder=usual)
            if lacks_threshold(controls):
                st.caption(":orange[:material/warning:] Give the threshold that you really use.")
    with st.container(border=True):
        ask_positive_is(controls)
    rarer = ("refer", "top_fraction", "score_direction", *["negative"] * (not has_many))
    with controls.fold("Referred decisions, top fraction, direction of the score", *rarer):
        refer, top, direction, negative = st.columns(4)
        if not has_many:
            with negative:
                _negative(controls, classes)
        with refer:
            controls.many("refer", decisions.values())
        with top:
            controls.number("top_fraction", placeholder="Such as 0.05")
        with direction:
            controls.one("score_direction", _ENDS, _ENDS, placeholder="Higher")


def lacks_threshold(controls: Controls) -> bool:
    """Whether nothing says where scores turn into decisions."""
    others = ("decision", "top_fraction", "segment_threshold")
    return controls.get("threshold") is None and not any(map(controls.get, others))


def _negative(controls: Controls, classes: dict[str, str]) -> None:
    negative = controls.many("negative", classes.values(), placeholder="All the others")
    named = {
        label_key(value) for option in ("positive", "negative", "refer") for value in controls.get(option)
    }
    others = [name for key, name in classes.items() if key not in named]
    if others and controls.get("positive"):
        st.caption(plain(f"{'Left out' if negative else 'Counted as negative'}: {listed(others)}."))


_ENDS = {"higher": "Higher", "lower": "Lower"}


def _multiclass(controls: Controls, facts: Facts) -> None:
    classes = facts.classes(controls.get("decision")) | facts.classes(controls.get("target"))
    with controls.fold("Class probabilities", "class_scores"):
        places = st.columns(3)
        for i, name in enumerate(
            list(dict.fromkeys([*classes.values(), *controls.get("class_scores")]))[:100]
        ):
            with places[i % 3]:
                controls.one(("class_scores", name), facts.columns, label=f"Probability of {name}")


def _regression(controls: Controls, _: Facts) -> None:
    with st.container(border=True):
        ask_positive_is(controls)


def _uplift(controls: Controls, facts: Facts) -> None:
    for column, name in zip(st.columns(2), ("acquire_scores", "reject_scores"), strict=True):
        with column:
            controls.many(name, facts.columns)
    numbers = ("treated_share", "revenue", "cost", "threshold", "top_fraction")
    for column, name in zip(st.columns(len(numbers)), numbers, strict=True):
        with column:
            controls.number(name)
