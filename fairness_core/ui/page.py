"""What a page is given: the visitor's audit, and a way to run its analyses."""

import hashlib
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import streamlit as st

from fairness_core.analysis.study import Progress
from fairness_core.blocks import Section
from fairness_core.engine.analyses import requested
from fairness_core.engine.auditor import Auditor, analysis_key
from fairness_core.engine.result import AuditResult
from fairness_core.engine.saved import SavedAudit, open_saved
from fairness_core.spec.audit_spec import AuditSpec
from fairness_core.ui import visitor
from fairness_core.ui.draw import draw, plain
from fairness_core.ui.gate import for_owner
from fairness_core.ui.jobs import Outdated
from fairness_core.ui.links import link_to
from fairness_core.ui.workspace import Workspace

_T = TypeVar("_T")
_QUICK_SECONDS = 0.4


class Page:
    """An InputError that a page does not catch is shown, with a link to where it can be mended."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    @property
    def saved(self) -> SavedAudit | None:
        """The reopened audit, if the pages show one. Nothing in it can be changed."""
        source = self.workspace.file("saved")
        if source is None:
            return None
        return self.compute("saved", lambda _: open_saved(source), "Opening the saved audit")

    @property
    def spec(self) -> AuditSpec:
        return saved.result.spec if (saved := self.saved) else self.workspace.spec

    @property
    def auditor(self) -> Auditor | None:
        return None if self.workspace.file("saved") else self.workspace.auditor

    def change(self, **options: Any) -> None:
        """Set options of the audit. None restores the default. Safe in a widget's callback."""
        if self.workspace.uploads("saved"):
            st.toast("A saved audit cannot be changed. To work on from it, go to the Data page.")
        else:
            self.workspace.change(**options)

    def result(self, *analyses: str) -> AuditResult:
        """The metrics and these analyses."""
        return self._result(list(analyses))

    def whole_result(self) -> AuditResult:
        """Every analysis that the inputs allow."""
        return self._result(None)

    def _result(self, analyses: list[str] | None) -> AuditResult:
        if saved := self.saved:
            return saved.result
        auditor, spec = self.workspace.auditor, self.spec
        key = f"result {analyses} {spec.model_dump_json()}"
        names = requested(spec) if analyses is None else analyses

        def work(progress: Progress) -> AuditResult:
            def unless_outdated(fraction: float, text: str) -> None:
                progress(fraction, text)
                name = next((name for name in names if not auditor.is_done(name, spec)), None)
                if name and analysis_key(name, self.workspace.draft_spec) != analysis_key(name, spec):
                    raise Outdated

            return auditor.result(spec, names, unless_outdated)

        return self.compute(key, work, "Auditing")

    def compute(
        self, key: str, work: Callable[[Progress], _T], doing: str = "Working", keep: bool = True
    ) -> _T:
        """Run `work(progress)` in the background, once for each key and set of files, and wait for it.

        Without `keep`, the value is not held on to: that suits large ones which the auditor holds anyway.
        """
        jobs = self.workspace.jobs
        job = jobs.start(key, work)
        name = hashlib.sha256(key.encode()).hexdigest()
        place = st.empty()
        if not job.cancelled and not job.done.wait(_QUICK_SECONDS):
            with place.container(horizontal=True, vertical_alignment="bottom"):
                bar = st.progress(0.0, doing)
                st.button("Cancel", key=f"cancel {name}", on_click=job.cancel)
            while not job.cancelled and not job.done.wait(0.2):
                self.workspace.last_seen = time.time()
                bar.progress(job.fraction, plain(job.text or doing))
        if job.cancelled:
            with place.container():
                st.info("Cancelled. Your files and choices are kept.")
                st.button("Run again", key=f"again {name}", on_click=jobs.forget, args=(key,))
            st.stop()
        place.empty()
        if job.is_outdated:
            st.rerun()
        if job.failed or not keep:
            # An endpoint that was down, or a model that ran out of time, may work at the next attempt.
            jobs.forget(key)
        return job.value()

    def download(
        self, label: str, make: Callable[[], bytes | str], name: str, kind: str, **look: Any
    ) -> None:
        """A button whose file is made when it is pressed, and is served to this browser alone."""

        def made() -> bytes | str:
            # The press may also be what submits a text box, and Streamlit handles the two side by side.
            time.sleep(_QUICK_SECONDS)
            return make()

        marked = for_owner(kind, visitor.browser_token() or "")
        look = {"icon": ":material/download:", "key": f"download {label}", **look}
        st.download_button(label, made, name, marked, on_click="ignore", **look)

    def remember(self, key: str, default: _T) -> _T:
        """A page's own choice, kept across pages and refreshes. It must be plain JSON data.

        Call this first, then give a widget `key=key` and no starting value. `keep` sets it from code.
        """
        seen = st.session_state.setdefault("remembered", {})
        if key in seen and st.session_state.get(key, seen[key]) != seen[key]:
            self.keep(key, st.session_state[key])
        value = self.workspace.state.memory.get(key, default)
        if isinstance(default, tuple):
            value = tuple(value)
        # Sent on every run, because the browser misses a value sent before its widget is shown.
        st.session_state[key] = seen[key] = value
        return value

    def remember_among(self, key: str, options: Sequence[Any]) -> None:
        """Like `remember`, but the first option stands in for a choice that is gone."""
        if self.remember(key, options[0]) not in options:
            self.keep(key, options[0])
            self.remember(key, options[0])

    def choose(
        self, label: str, key: str, options: Sequence[Any], titles: Callable[[Any], str] = str, **look: Any
    ) -> Any:
        """A remembered choice. With only one option, nothing is asked."""
        if len(options) < 2:
            return next(iter(options), None)
        self.remember_among(key, options)
        return st.selectbox(label, options, format_func=titles, key=key, **look)

    def tabs(self, key: str, titles: Sequence[str]) -> Sequence[Any]:
        """Tabs that stay where they were left. Fill only the one whose `open` is true."""
        labels = [plain(title) + "\u200b" * titles[:place].count(title) for place, title in enumerate(titles)]
        self.remember_among(key, labels)
        return st.tabs(labels, key=key, on_change="rerun")

    def keep(self, key: str, value: Any) -> None:
        with self.workspace.editing() as state:
            state.memory[key] = value


def open_page(title: str, needs_audit: bool = True) -> Page:
    workspace = visitor.workspace()
    st.title(title, anchor=False)
    if needs_audit and not workspace.uploads("data", "saved"):
        st.info("There is nothing to audit yet. Upload your data, or try a sample.")
        link_to("data", "Go to Data")
        st.stop()
    return Page(workspace)


def draw_sections(sections: Sequence[Section]) -> None:
    """The page names the first, and the others get their own titles."""
    for place, section in enumerate(sections):
        if place:
            st.subheader(plain(section.title), anchor=False)
        draw(section)
