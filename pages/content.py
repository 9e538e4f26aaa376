"""Content review: what a generative system says, shows and decides, and the wording of a policy."""

import streamlit as st

from fairness_core.errors import InputError, NotInstalled
from fairness_core.ui.draw import draw_error, plain
from fairness_core.ui.forms.files import news
from fairness_core.ui.page import open_page
from fairness_core.ui.reviewing import tabs
from fairness_core.ui.reviewing.desk import Desk

TABS = {
    "Texts": tabs.texts,
    "Policy document": tabs.document,
    "Images": tabs.pictures,
    "Probe a system": tabs.probe,
    "Evaluate or train": tabs.labelled,
}

page = open_page("Content review", needs_audit=False)
st.caption("Find bias in what a chatbot says, in generated images, or in the wording of a policy.")
news()
for tab, fill in zip(page.tabs("review tab", list(TABS)), TABS.values(), strict=True):
    if tab.open:
        with tab:
            # Whatever is wrong here is mended here, and not on the audit's pages.
            try:
                fill(Desk(page, fill.__name__))
            except NotInstalled as lack:
                st.info(plain(str(lack)), icon=":material/download:")
            except InputError as error:
                draw_error(error)
