"""Taking files into a workspace: uploads, samples, specs and saved audits."""

from typing import IO

from fairness_core.data.reading import Source
from fairness_core.data.reading.schema import schema_options
from fairness_core.engine.saved import SavedAudit, not_a_saved_audit, open_saved, saved_table
from fairness_core.errors import listed
from fairness_core.report.outline import document
from fairness_core.samples import sample_options
from fairness_core.spec.audit_spec import MAX_SPEC_BYTES, AuditSpec, uploaded_spec
from fairness_core.spec.options.reading import ReadingOptions
from fairness_core.spec.options.report import ReportOptions
from fairness_core.ui.choices import for_visitor
from fairness_core.ui.workspace import Workspace

_FILE_ROLES = ("data", "train", "model", "attributes")
_ABOUT_THE_FILE = set(ReadingOptions.model_fields) - {"join_key", "attributes_sheet", "train_sheet"}
_TEXTS = set(ReportOptions.model_fields) - {"conclusion"}


def take(workspace: Workspace, role: str, name: str, content: IO[bytes]) -> str | None:
    """Returns anything that the visitor should be told. A file that is refused changes nothing."""
    if role == "spec":
        return _take_spec(workspace, name, content)
    if role == "roles":
        return _take_schema(workspace, name, content)
    is_replacement = role in ("data", "model") and workspace.file(role) is not None
    if role == "saved":
        _take_saved(workspace, name, content)
    elif role == "data":
        _take_data(workspace, name, content)
    elif role == "rules":
        from fairness_core.checks.decision_tables.jobs import checking_tables

        workspace.add(role, name, content, check=checking_tables)
    else:
        workspace.add(role, name, content)
        with workspace.editing() as state:
            state.needs_proposal |= role == "attributes" and "protected" not in state.options
            state.offered_model = None if role == "model" else state.offered_model
    if is_replacement:
        # A sign-off belongs to the files that it was given for.
        workspace.change(conclusion=None)
    return None


def take_sample(workspace: Workspace, name: str) -> None:
    options = sample_options(name)
    workspace.delete()
    for role in _FILE_ROLES:
        if path := options.get(role):
            with path.open("rb") as file:
                workspace.add(role, path.name, file, is_sample=True)
    with workspace.editing() as state:
        state.options = for_visitor(options)


def continue_saved(workspace: Workspace, saved: SavedAudit) -> None:
    """Make a saved audit's choices and notes, and its rows if it has them, the work in hand."""
    options = for_visitor(saved.options)
    (held,) = workspace.uploads("saved")
    workspace.remove(*(upload for upload in workspace.state.uploads if upload != held))
    for role, name in saved.tables.items():
        with saved_table(workspace.source(held), role) as file:
            workspace.add(role, name, file)
    workspace.remove(held)
    with workspace.editing() as state:
        state.options, state.memory = options, {}
        state.offered_model, state.needs_proposal = None, False


def _take_data(workspace: Workspace, name: str, content: IO[bytes]) -> None:
    earlier = workspace.uploads("data")
    workspace.add("data", name, content)
    replaces_sample = any(upload.is_sample for upload in earlier)
    workspace.remove(*(upload for upload in workspace.state.uploads if upload.is_sample))
    with workspace.editing() as state:
        if replaces_sample:
            state.options = {}
        elif earlier:
            state.options = {n: v for n, v in state.options.items() if n not in _ABOUT_THE_FILE}
        # Options that came first, from a spec or a saved audit, are meant for this file.
        state.needs_proposal = bool(earlier) or not state.options
        state.memory = {}


def _take_spec(workspace: Workspace, name: str, content: IO[bytes]) -> str:
    given, refused = uploaded_spec(content.read(MAX_SPEC_BYTES + 1), name)
    options = for_visitor(given)
    with workspace.editing() as state:
        typed = {name: value for name, value in state.options.items() if name in _TEXTS}
        state.options, state.needs_proposal = typed | options, False
    titles = listed((str(AuditSpec.model_fields[option].title) for option in refused), 30)
    ignored = f" An uploaded spec cannot name files, programs or addresses, so it did not set {titles}."
    return f"The choices now come from {name}.{ignored if refused else ''}"


def _take_schema(workspace: Workspace, name: str, content: IO[bytes]) -> str:
    workspace.add("roles", name, content, check=schema_options)
    (held,) = workspace.uploads("roles")
    options = for_visitor(schema_options(workspace.source(held)))
    workspace.remove(held)
    # The schema replaces every proposed role, including those that it gives to no column.
    workspace.change(**dict.fromkeys(("target", "decision", "score", "id", "weight")) | options)
    with workspace.editing() as state:
        state.needs_proposal = False
    return f"The columns' roles now come from {name}."


def _take_saved(workspace: Workspace, name: str, content: IO[bytes]) -> None:
    def accept(source: Source) -> None:
        saved = open_saved(source)
        try:
            document(saved.result)
        except Exception:
            # Its results are someone else's JSON, so any part may be missing or of the wrong kind.
            raise not_a_saved_audit(name) from None

    workspace.add("saved", name, content, check=accept)
