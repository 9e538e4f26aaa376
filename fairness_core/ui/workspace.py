"""One visitor's files and choices. Each change is on disk at once, so a refresh or a restart loses nothing."""

import json
import os
import secrets
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Literal

from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from fairness_core.data.reading import Source, sheet_names
from fairness_core.engine.auditor import Auditor
from fairness_core.engine.inputs import Inputs
from fairness_core.errors import InputError
from fairness_core.models import is_pickle
from fairness_core.models.files import PYTHON_VARIABLE
from fairness_core.spec.audit_spec import AuditSpec, option_detail
from fairness_core.ui.choices import changed
from fairness_core.ui.facts import Facts
from fairness_core.ui.jobs import Jobs
from fairness_core.ui.settings import Settings

MODEL_ROLES = ("model", "challenger_model")
_MAY_BE_SEVERAL = ("challenger_model", "rules")


class Upload(BaseModel):
    """`role` is the option that the file stands for, or "saved". `name` is only ever shown."""

    role: str
    name: str
    stored_as: str
    is_sample: bool = False
    sheets: list[str] | None = None


class State(BaseModel):
    version: Literal[1] = 1
    uploads: list[Upload] = []
    options: dict[str, Any] = {}
    offered_model: str | None = None
    needs_proposal: bool = False
    memory: dict[str, Any] = {}


class Workspace:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self.folder, self.settings = folder, settings
        self.last_seen = time.time()
        self.jobs = Jobs()
        self.facts: Facts | None = None
        self._auditor: Auditor | None = None
        self._has_new_files = False
        self._lock = threading.RLock()
        try:
            self.state = State.model_validate_json((folder / "state.json").read_bytes())
        except (FileNotFoundError, ValidationError):
            self.state = State()

    @contextmanager
    def editing(self) -> Iterator[State]:
        with self._lock:
            yield self.state
            draft = self._private_folder() / "state.draft"
            draft.write_text(json.dumps(self.state.model_dump()), encoding="utf-8")
            draft.replace(self.folder / "state.json")

    def change(self, **options: Any) -> None:
        """None restores an option's default. A wrong value is kept, to be reported with every other problem."""
        barred = [n for n in options if n in AuditSpec.model_fields and option_detail(n, "operator_only")]
        if barred:
            raise PermissionError(f"A visitor may not set {barred}.")
        with self.editing() as state:
            state.options = changed(state.options, to_jsonable_python(options))

    @property
    def operator_options(self) -> dict[str, Any]:
        if self.state.offered_model in self.settings.models:
            return self.settings.models[self.state.offered_model]
        models = self.uploads(*MODEL_ROLES)
        if any(not upload.is_sample for upload in models):
            return self.settings.uploaded_models
        # A sample's model was fitted here, whatever interpreter the operator's own models need.
        return {"model_python": sys.executable} if models and os.environ.get(PYTHON_VARIABLE) else {}

    @property
    def spec(self) -> AuditSpec:
        return AuditSpec.of(**{**self.state.options, **self.operator_options})

    @property
    def draft_spec(self) -> AuditSpec:
        """The spec without its wrong options, so that the controls which mend them can still be drawn."""
        options = {**self.state.options, **self.operator_options}
        while True:
            try:
                return AuditSpec.of(**options)
            except InputError as error:
                wrong = {problem.option for problem in error.problems} & options.keys()
                options = {name: value for name, value in options.items() if wrong and name not in wrong}

    @property
    def has_model(self) -> bool:
        return bool(self.uploads("model")) or self.state.offered_model in self.settings.models

    def uploads(self, *roles: str) -> list[Upload]:
        return [upload for upload in self.state.uploads if upload.role in roles]

    def source(self, upload: Upload) -> Source:
        return Source(upload.name, self.folder / upload.stored_as)

    def file(self, role: str) -> Source | None:
        return next(map(self.source, self.uploads(role)), None)

    def sheets(self, role: str) -> list[str]:
        """There are none for a file that is no workbook, or is damaged: reading it says so."""
        upload = next(iter(self.uploads(role)), None)
        if upload and upload.sheets is None:
            upload.sheets = []
            with suppress(InputError):
                upload.sheets = sheet_names(self.source(upload))
        return (upload and upload.sheets) or []

    def add(
        self,
        role: str,
        name: str,
        content: IO[bytes],
        is_sample: bool = False,
        check: Callable[[Source], object] = Source.start,
    ) -> None:
        """Unless `check` raises, replaces the file that had this role. Some roles may have several."""
        upload = Upload(role=role, name=name, stored_as=secrets.token_hex(16), is_sample=is_sample)
        path = self._private_folder() / upload.stored_as
        try:
            path.touch(mode=0o600)
            with path.open("wb") as file:
                shutil.copyfileobj(content, file)
            self._check_allowed(upload)
            check(self.source(upload))
        except BaseException as error:
            path.unlink(missing_ok=True)
            if isinstance(error, OSError):
                raise InputError(f"{name} cannot be stored: {error.strerror}.", "Free some disk.") from None
            raise
        with self.editing() as state:
            self.remove(*(u for u in self.uploads(role) if role not in _MAY_BE_SEVERAL or u.name == name))
            state.uploads.append(upload)

    def remove(self, *uploads: Upload) -> None:
        with self.editing() as state:
            self.jobs.cancel_all()
            self._has_new_files = True
            if any(upload.role == "data" for upload in uploads):
                self.release()
            state.uploads = [upload for upload in state.uploads if upload not in uploads]
            for upload in uploads:
                self.source(upload).path.unlink(missing_ok=True)

    @property
    def auditor(self) -> Auditor:
        with self._lock:
            if self._auditor is None or self._has_new_files:
                for upload in self.state.uploads:
                    self._check_allowed(upload)
                earlier, self._auditor = self._auditor, Auditor(self._inputs())
                self._has_new_files = False
                if earlier:
                    self._auditor.inherit(earlier)
            return self._auditor

    def release(self) -> None:
        """Free the memory and the model workers. The files and choices stay."""
        with self._lock:
            self.jobs.cancel_all()
            self._auditor = self.facts = None

    def delete(self) -> None:
        with self._lock:
            self.release()
            self.state = State()
            shutil.rmtree(self.folder, ignore_errors=True)

    def _inputs(self) -> Inputs:
        data, model = self.file("data"), self.file("model")
        assert data is not None
        if is_offered := self.state.offered_model in self.settings.models:
            model = Inputs.of(AuditSpec.of(**self.operator_options), data=data).model
        return Inputs(
            data=data,
            model=model,
            train=self.file("train"),
            attributes=self.file("attributes"),
            baseline=self.file("baseline"),
            rules=tuple(map(self.source, self.uploads("rules"))),
            challengers=tuple(map(self.source, self.uploads("challenger_model"))),
            # Trust covers every model of an audit, so one uploaded challenger withdraws it.
            trusted=is_offered and not self.uploads("challenger_model"),
        )

    def _check_allowed(self, upload: Upload) -> None:
        if upload.role not in MODEL_ROLES or upload.is_sample or self.settings.accepts_pickles:
            return
        if is_pickle(self.source(upload)):
            raise InputError(
                f"{upload.name} is a pickle or joblib file, which this server does not accept.",
                "Save the model with skops, as ONNX or in XGBoost's or LightGBM's own format, or put its "
                "scores in the data.",
                "model",
            )

    def _private_folder(self) -> Path:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.folder
