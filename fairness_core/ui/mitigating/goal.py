"""What is optimised, and what the two pages say when they cannot run."""

import streamlit as st

from fairness_core.engine.result import AuditResult
from fairness_core.errors import InputError
from fairness_core.report.skipped import why_not
from fairness_core.spec.tree import cell_phrases
from fairness_core.ui.controls import Controls
from fairness_core.ui.draw import plain
from fairness_core.ui.links import link_to
from fairness_core.ui.page import Page

_OF_SCORES = ("auc", "log_loss", "brier", "calibration_error")


def has_levers(page: Page) -> bool:
    """Whether there are scores to cut or rows to refit on. Bare decisions leave nothing to set."""
    spec, workspace = page.spec, page.workspace
    return bool(
        spec.score
        or spec.class_scores
        or spec.acquire_scores
        or workspace.has_model
        or workspace.file("train")
    )


def say_why_not(result: AuditResult, name: str) -> None:
    if reason := why_not(result, name):
        st.info(plain(f"This cannot be worked out for your audit, but you can go on without it. {reason}"))
    else:
        st.info("The saved audit does not include this.")
    link_to("data", "Go to Data")


def performance_controls(page: Page, controls: Controls, result: AuditResult) -> None:
    payoff = controls.get("payoff") or {}
    titles = {name: m.title for name, m in result.metrics.items() if m.quality and name not in _OF_SCORES}
    default = titles.get(result.spec.performance or "", "None")
    controls.one(
        "performance",
        titles,
        titles,
        placeholder=default,
        width=440,
    )
    if result.spec.task != "binary" or not titles:
        return
    favourable = result.spec.positive_is != "unfavourable"
    # The favourable decision comes first, whichever way the file is coded.
    labels = {
        cell: "{1}, {0}".format(*cell_phrases(cell, favourable, result.wording))
        .removeprefix("were ")
        .capitalize()
        for cell in ("tp", "fp", "fn", "tn")[:: 1 if favourable else -1]
    }
    with st.form("payoff", border=False):
        st.caption(
            "Or optimise profit: give what each case is worth to you, with losses as negative numbers."
        )
        values = {
            cell: column.number_input(label, value=float(payoff.get(cell, 0)), step=10.0, format="%g")
            for (cell, label), column in zip(labels.items(), st.columns(4), strict=True)
        }
        with st.container(horizontal=True):
            if st.form_submit_button("Optimise profit"):
                _use_profit(page, values)
            if payoff and st.form_submit_button("Stop using profit"):
                page.change(payoff=None, performance=None)
                st.rerun()


def _use_profit(page: Page, values: dict[str, float]) -> None:
    try:
        page.spec.changed(payoff=values)
    except InputError as error:
        st.error(plain(error.problems[0].text.rpartition("}: ")[2].capitalize()))
        return
    page.change(payoff=values, performance=None)
    st.rerun()
