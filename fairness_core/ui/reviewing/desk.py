"""One tab's choices and files. They are kept apart from the audit's, and from the other tabs'."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st
from pydantic_core import to_jsonable_python

from fairness_core.data.reading import Source
from fairness_core.errors import InputError, listed
from fairness_core.spec.audit_spec import option_detail
from fairness_core.spec.review_spec import ReviewSpec
from fairness_core.ui.controls import Controls, Place
from fairness_core.ui.draw import plain
from fairness_core.ui.forms.files import free_upload
from fairness_core.ui.page import Page
from fairness_core.ui.workspace import Upload


class Desk(Controls):
    spec_class = ReviewSpec

    def __init__(self, page: Page, name: str) -> None:
        super().__init__(page.workspace)
        self.page, self.name = page, f"review {name}"

    @property
    def options(self) -> dict[str, Any]:
        return self.workspace.state.memory.get(self.name, {})

    def get(self, place: Place) -> Any:
        return self.options.get(str(place), to_jsonable_python(ReviewSpec.model_fields[str(place)].default))

    def set(self, place: Place, value: Any) -> None:
        if self.is_operators(str(place)):
            raise PermissionError(f"A visitor may not set {place}.")
        others = {name: held for name, held in self.options.items() if name != place}
        self.page.keep(self.name, others if value in (None, "", []) else {**others, place: value})

    @staticmethod
    def is_operators(name: str) -> bool:
        return bool(option_detail(name, "operator_only", ReviewSpec))

    def edit(self, name: str, default: str, **shown: Any) -> None:
        """A text that starts as `default`, and goes back to it when it is emptied."""
        self._bound(st.text_area, name, self.get(name) or default, shown)

    def spec(self, *names: str, **fixed: Any) -> ReviewSpec:
        """The visitor's choice of these options, and then the operator's. Answers are kept with the visitor's work."""
        chosen = {name: value for name, value in self.options.items() if name in names}
        return ReviewSpec.of(**chosen | fixed | {"cache_folder": self.workspace.folder})

    def pick(self, what: str, label: str, choices: Sequence[str], **shown: Any) -> str:
        """A choice that is the page's own, and no option of a review."""
        key = f"{self.name} {what}"
        self.page.remember_among(key, choices)
        widget: Any = st.radio if shown.get("horizontal") else st.selectbox
        return str(widget(label, choices, key=key, **shown))

    def files(self, role: str) -> list[Source]:
        return [self.workspace.source(upload) for upload in self._uploads(role)]

    def upload(self, role: str, label: str, endings: Sequence[str], many: bool = False) -> list[Source]:
        # A new key empties the widget: from then on, the files live in the workspace alone.
        key = f"upload-{self.name}-{role}-{st.session_state.get('review uploads', 0)}".replace(" ", "_")
        with st.container(gap="xsmall", key=f"file-{role}"):
            receive = partial(self._receive, role, key, many)
            st.file_uploader(label, endings, many, key=key, on_change=receive)
            if held := self._uploads(role):
                with st.container(horizontal=True, vertical_alignment="center", gap="small"):
                    names = listed((upload.name for upload in held), 3, quote=False)
                    st.markdown(f":green[:material/check_circle:] **{plain(names.strip())}**")
                    st.button(
                        "Remove",
                        key=f"remove {role}",
                        type="tertiary",
                        on_click=self._remove,
                        args=held,
                    )
        return self.files(role)

    def discard_result(self) -> None:
        for path in self.workspace.folder.glob(f"{self.name} *.json"):
            path.unlink(missing_ok=True)

    def _remove(self, *uploads: Upload) -> None:
        self.workspace.remove(*uploads)
        self.discard_result()

    def _uploads(self, role: str) -> list[Upload]:
        return [
            upload
            for upload in self.workspace.state.uploads
            if upload.role.startswith(f"{self.name} {role}:")
        ]

    def _receive(self, role: str, key: str, many: bool) -> None:
        files = st.session_state[key]
        st.session_state["review uploads"] = st.session_state.get("review uploads", 0) + 1
        for file in files if many else filter(None, [files]):
            try:
                self.workspace.add(f"{self.name} {role}:{file.name if many else ''}", file.name, file)
            except InputError as error:
                st.session_state.setdefault("news", []).append(error)
            free_upload(file)
        if role == "data":
            about_the_file = {
                name for name in self.options if option_detail(name, "metavar", ReviewSpec) == "COL"
            }
            about_the_file |= {"sheet", "header_row", "encoding", "biased_labels"}
            self.page.keep(
                self.name, {name: v for name, v in self.options.items() if name not in about_the_file}
            )


def checked(offered: Mapping[str, Mapping[str, Any]], table: str) -> Mapping[str, Mapping[str, Any]]:
    """What the operator offers by name. A visitor cannot mend it, so its faults name no option."""
    for name, options in offered.items():
        try:
            spec = ReviewSpec.of(**options)
            if (table == "systems") != bool(spec.system_url):
                raise InputError("Every system, and no judge, has a system_url.", "")
        except InputError as error:
            text = f"The server's setting [{table}.{name}] is wrong. {error.problems[0].text}"
            raise InputError(text, "Tell whoever runs this server.") from None
    return offered
