"""The frame around every page."""

from itertools import pairwise
from pathlib import Path

import streamlit as st

from fairness_core.errors import InputError
from fairness_core.spec.options.checks import CheckOptions
from fairness_core.spec.options.judging import JudgingOptions
from fairness_core.spec.options.statistics import StatisticsOptions
from fairness_core.ui import visitor
from fairness_core.ui.draw import draw_error, plain
from fairness_core.ui.links import AUDIT_PAGES, OTHER_PAGES, PAGES, link_to
from fairness_core.ui.workspace import Workspace

# The page on which each option is set, where that is not the Data page.
_HOMES = {
    **dict.fromkeys((*JudgingOptions.model_fields, "seed"), "tree"),
    **dict.fromkeys(StatisticsOptions.model_fields, "metrics"),
    **dict.fromkeys(CheckOptions.model_fields, "checks"),
}


def show(folder: Path) -> None:
    st.set_page_config(layout="wide", page_icon="⚖️", initial_sidebar_state=230)
    pages = {
        name: st.Page(folder / f"{name}.py", title=title, icon=f":material/{icon}:")
        for name, (title, icon) in PAGES.items()
    }
    groups = {"": AUDIT_PAGES, "Beyond one audit": OTHER_PAGES}
    current = st.navigation(
        {title: [pages[name] for name in names] for title, names in groups.items()}, expanded=True
    )
    st.set_page_config(page_title=f"{current.title} · Fairness Workbench")
    st.html(Path(__file__).with_name("style.css"))
    workspace = visitor.workspace()
    with st.sidebar:
        _describe(workspace)
    here = next(name for name, page in pages.items() if page.title == current.title)
    try:
        current.run()
    except InputError as error:
        draw_error(error)
        for home in dict.fromkeys(_HOMES.get(problem.option or "", "data") for problem in error.problems):
            if home != here:
                link_to(home, f"Fix this on the {PAGES[home][0]} page")
        return
    if (following := dict(pairwise(AUDIT_PAGES)).get(here)) and workspace.state.uploads:
        with st.container(key="next"):
            link_to(following, f"Next: {PAGES[following][0]}")


def _describe(workspace: Workspace) -> None:
    if source := workspace.file("saved"):
        st.caption(f"Showing the saved audit {plain(source.name)}")
    elif source := workspace.file("data"):
        st.caption(f"Auditing {plain(source.name)}")
    if workspace.state.uploads:
        st.caption(f"Your work is kept for {workspace.settings.keep_hours:g} hours after your last visit.")
        with st.popover("Delete my work", icon=":material/delete:", type="tertiary"):
            st.write("This deletes your uploads, choices and notes from the server. It cannot be undone.")
            st.button("Delete now", type="primary", on_click=lambda: visitor.workspace().delete())
    if name := visitor.signed_in_name():
        st.caption(f"Signed in as {plain(name)}")
        if workspace.settings.sign_in == "oidc":
            st.button("Sign out", icon=":material/logout:", type="tertiary", on_click=visitor.sign_out)
