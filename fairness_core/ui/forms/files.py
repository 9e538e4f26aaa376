"""Choosing files: uploads, samples, and how they are read."""

from functools import partial

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from fairness_core.data.reading import EXTENSIONS
from fairness_core.engine.inputs import ROW_ROLES
from fairness_core.engine.saved import EXTENSION
from fairness_core.errors import InputError
from fairness_core.samples import SAMPLES
from fairness_core.spec.audit_spec import AuditSpec
from fairness_core.ui import intake
from fairness_core.ui.controls import Controls
from fairness_core.ui.draw import draw_error, plain
from fairness_core.ui.links import go_to
from fairness_core.ui.workspace import Workspace

# A model's kind is told from its content, so its name may end in anything.
_ENDINGS = {
    **dict.fromkeys(ROW_ROLES, EXTENSIONS),
    "rules": ("dmn", "xml"),
    "roles": ("avsc", "json"),
    "spec": ("toml",),
    "saved": (EXTENSION,),
}
_NOT_OPTIONS = {
    "spec": ("Spec", "A TOML file of choices, as the Report page downloads it. It replaces those made here."),
    "saved": ("Saved audit", "An audit that you or a colleague saved on the Report page."),
}


def welcome(workspace: Workspace) -> None:
    st.write(
        "See whether a model, or any run of decisions, treats groups of people differently. "
        "You need a table with one row for each decision. A model is optional."
    )
    own, sample = st.container(key="welcome").columns([3, 2], border=True)
    with own:
        st.subheader("Audit your own data", anchor=False)
        upload(workspace, "data", "CSV, Excel, Parquet, JSON or SAS, just as it was exported")
        st.caption(
            "Next, you confirm what the columns mean, and can add a model and its training rows. "
            "No other visitor can see what you upload."
        )
    with sample:
        st.subheader("Or see it work", anchor=False)
        samples(workspace)
    with st.expander("Open a saved audit, or start from a spec"):
        _side_by_side(workspace, "saved", "spec")


def samples(workspace: Workspace) -> None:
    name = st.selectbox("Sample", list(SAMPLES), format_func=lambda name: SAMPLES[name].title)
    st.caption(plain(SAMPLES[name].description))
    has_own = any(not upload.is_sample for upload in workspace.state.uploads)
    agreed = not has_own or st.checkbox("Replace my files, choices and notes with the sample")
    if st.button("Try a sample", type="primary", icon=":material/play_arrow:", disabled=not agreed):
        with st.spinner("Preparing the sample"):
            intake.take_sample(workspace, name)
        go_to("metrics")


def files(controls: Controls) -> None:
    workspace = controls.workspace
    _side_by_side(workspace, "data", "model", "train")
    if workspace.settings.models:
        _offered_models(workspace)
    with st.container(gap="xsmall"):
        with st.expander("Baseline for drift, and decision tables (.dmn)"):
            _side_by_side(workspace, "baseline", "rules")
        with st.expander("Other files: restricted attributes, challenger models, schema, spec, saved audit"):
            _side_by_side(workspace, "attributes", "challenger_model", "roles")
            _side_by_side(workspace, "spec", "saved")
        with st.expander("Samples"):
            samples(workspace)


def reading(controls: Controls, columns: list[str], is_needed: bool = False) -> None:
    """What must be chosen before a file can be read stays in sight, and the rest is folded."""
    for role in ROW_ROLES:
        option = "sheet" if role == "data" else f"{role}_sheet"
        if len(sheets := controls.workspace.sheets(role)) > 1 or controls.get(option):
            controls.one(option, sheets, placeholder="Choose a sheet", width=360)
    if controls.workspace.file("attributes"):
        controls.many("join_key", columns, placeholder="The customer ID", accept_new_options=True, width=360)
    options = ("header_row", "decimal", "date_order", "encoding")
    with controls.fold("How the files are read", *options, is_needed=is_needed):
        for column, name in zip(st.columns(4), options, strict=True):
            with column:
                controls.fitting(name, placeholder="As the file shows")


def upload(workspace: Workspace, role: str, label: str | None = None) -> None:
    field = AuditSpec.model_fields.get(role)
    title, help = (field.title, field.description) if field else _NOT_OPTIONS[role]
    # A new key empties the widget: from then on, the file lives in the workspace alone.
    key = f"upload-{role}-{st.session_state.get(f'uploads of {role}', 0)}"
    label = label or (f"{title} (optional)" if role in ("model", "train") else str(title))
    with st.container(gap="xsmall", key=f"file-{role}"):
        receive = partial(_receive, workspace, role, key)
        st.file_uploader(label, _ENDINGS.get(role), key=key, help=help, on_change=receive)
        for held in workspace.uploads(role):
            with st.container(horizontal=True, vertical_alignment="center", gap="small"):
                st.markdown(f":green[:material/check_circle:] **{plain(held.name.strip())}**")
                if role != "data":
                    remove = partial(workspace.remove, held)
                    st.button("Remove", key=f"remove {held.stored_as}", type="tertiary", on_click=remove)


def news() -> None:
    """What came of the last upload. It is said once."""
    with st.container():
        for item in st.session_state.pop("news", []):
            if isinstance(item, InputError):
                draw_error(item)
            else:
                st.info(plain(item))


def _side_by_side(workspace: Workspace, *roles: str) -> None:
    for column, role in zip(st.columns(3), roles, strict=False):
        with column:
            upload(workspace, role)


def _receive(workspace: Workspace, role: str, key: str) -> None:
    if (file := st.session_state[key]) is None:
        return
    st.session_state[f"uploads of {role}"] = st.session_state.get(f"uploads of {role}", 0) + 1
    try:
        said: str | InputError | None = intake.take(workspace, role, file.name, file)
    except InputError as error:
        said = InputError.of(error.problems)
    if said:
        st.session_state.setdefault("news", []).append(said)
    free_upload(file)


def free_upload(file: UploadedFile) -> None:
    """Streamlit would keep its own copy in memory until the tab is closed."""
    context = get_script_run_ctx()
    if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)


def _offered_models(workspace: Workspace) -> None:
    def choose() -> None:
        workspace.release()
        with workspace.editing() as state:
            state.offered_model = st.session_state["offered model"]
        workspace.change(conclusion=None)

    names = list(workspace.settings.models)
    chosen = workspace.state.offered_model
    st.session_state["offered model"] = chosen if chosen in names else None
    st.selectbox(
        "Or a model that this server offers",
        names,
        index=None,
        key="offered model",
        on_change=choose,
        help="It is used in place of any uploaded model, and your rows are sent to it to be scored.",
        placeholder="None",
        width=360,
    )
