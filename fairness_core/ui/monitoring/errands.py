"""Work that a button starts. It carries on when another control moves, and is not done again."""

import secrets
from collections.abc import Callable

import streamlit as st

from fairness_core.analysis.study import Progress
from fairness_core.errors import InputError
from fairness_core.ui.draw import draw_error
from fairness_core.ui.page import Page

_KEY = "monitor errand"


def start(work: Callable[[Progress], str], doing: str) -> None:
    """`work` returns what to tell the visitor."""
    st.session_state[_KEY] = (f"{_KEY} {secrets.token_hex(8)}", work, doing)
    st.rerun()


def wait(page: Page) -> str | None:
    """What the errand under way returns, if there is one and it succeeds."""
    if (errand := st.session_state.get(_KEY)) is None:
        return None
    key, work, doing = errand
    if page.workspace.jobs.start(key, work).cancelled:
        del st.session_state[_KEY]
        return "Cancelled. The batches that were read are kept."
    try:
        said = page.compute(key, work, doing, keep=False)
    except InputError as error:
        said = None
        draw_error(error)
    except Exception:
        del st.session_state[_KEY]
        raise
    del st.session_state[_KEY]
    return said
