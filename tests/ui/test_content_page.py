"""The Content review page on a server with no language model and without the content extra."""

import sys

from tests.ui.test_pages import session  # noqa: F401


def open_tab(visit, title):
    with visit.workspace.editing() as state:
        state.memory["review tab"] = title
    return visit.go("content")


def press(visit, label):
    next(button for button in visit.app.button if button.label == label).click()
    return visit.go("content")


def test_the_base_install_says_what_to_install_and_still_probes(session, monkeypatch):  # noqa: F811
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert "pip install" in open_tab(session, "Texts").app.info[0].value
    assert "pip install" in open_tab(session, "Policy document").app.info[0].value
    assert "offers none" in open_tab(session, "Images").app.info[0].value
    assert "Worse off: Black" in press(open_tab(session, "Probe a system"), "Probe").text
