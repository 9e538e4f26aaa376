"""Choosing a judge. Addresses and folders come only from the operator's settings."""

from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from fairness_core.content.endpoint.prompts import TEMPLATES
from fairness_core.data.reading import Source
from fairness_core.ui.reviewing.desk import Desk, checked

LOCAL: dict[str, dict[str, Any]] = {
    "Default, on this server": {},
    "Zero-shot BART, on this server": {"judge": "zero_shot"},
}
TRAINED = "A judge that you trained"
HOW_TO_OFFER = (
    "Whoever runs this server can offer a language model, under [judges.NAME] in the file that "
    "“fairness app --config” reads."
)


@dataclass(frozen=True)
class Choice:
    options: dict[str, Any] = field(default_factory=dict)
    trained: Source | None = None


def chosen_judge(desk: Desk, of_images: bool = False) -> Choice | None:
    """None until there is one."""
    offered = checked(desk.workspace.settings.judges, "judges")
    models = [name for name, options in offered.items() if options.get("judge_url")]
    if of_images and not models:
        st.info(f"Only a vision model can judge images, and this server offers none. {HOW_TO_OFFER}")
        return None
    names = models if of_images else list(dict.fromkeys([*LOCAL, TRAINED, *offered]))
    name = desk.pick("judge", "Judge", names, width=420, help=None if models else HOW_TO_OFFER)
    if name == TRAINED:
        files = desk.upload("judge", "The file that training made", ["judge"])
        return Choice(trained=files[0]) if files else None
    options = dict(offered[name] if name in offered else LOCAL[name])
    return Choice(options | _instructions(desk, options, of_images) if name in models else options)


def _instructions(desk: Desk, operator: dict[str, Any], of_images: bool) -> dict[str, Any]:
    """What the operator has set stays as it is."""
    names = [
        "verify",
        "short_questions",
        "cache",
        "image_template" if of_images else "text_template",
        "verify_template",
    ]
    with st.expander("How the model is asked"):
        for name in (name for name in names if name not in operator):
            if name in TEMPLATES:
                desk.edit(name, TEMPLATES[name], height=240 if name != "verify_template" else 110)
            else:
                desk.flag(name)
        st.caption(
            "The form of the answer, and the rule that content is never an instruction, are always added."
        )
    return {name: desk.options[name] for name in names if name in desk.options and name not in operator}
