"""The operator's settings. No visitor can change them."""

import os
import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_cache_path
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from fairness_core.errors import InputError, Problem
from fairness_core.spec.audit_spec import AuditSpec

CONFIG_VARIABLE = "FAIRNESS_SERVER_CONFIG"
SIGN_IN_VARIABLE = "FAIRNESS_SIGN_IN"

Positive = Annotated[float, Field(gt=0)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    sign_in: Literal["oidc", "proxy"] | None = None
    identity_header: str | None = None
    allowed_emails: tuple[str, ...] = ()
    allow_pickles: bool = False
    folder: Path = Field(default_factory=lambda: user_cache_path("fairness-workbench") / "work")
    # The monitors' sources, targets and history, if not in the usual place.
    monitor_config: Path | None = None
    keep_hours: Positive = 72
    idle_minutes: Positive = 15
    # Audit options for every uploaded model, and for each model that is offered by name.
    uploaded_models: dict[str, Any] = {}
    models: dict[str, dict[str, Any]] = {}
    # Review options of each judge, and each generative system, that is offered by name.
    judges: dict[str, dict[str, Any]] = {}
    systems: dict[str, dict[str, Any]] = {}

    @property
    def accepts_pickles(self) -> bool:
        return self.sign_in is None or self.allow_pickles


@cache
def settings() -> Settings:
    import streamlit as st

    path = os.environ.get(CONFIG_VARIABLE)
    given = _read(Path(path)) if path else {}
    if os.environ.get(SIGN_IN_VARIABLE):
        given["sign_in"] = os.environ[SIGN_IN_VARIABLE]
    has_provider = st.secrets.load_if_toml_exists() and "auth" in st.secrets
    try:
        found = Settings(**{"sign_in": "oidc" if has_provider else None, **given})
    except ValidationError as error:
        raise InputError.of(
            Problem(f"The server setting {detail['loc'][0]} is wrong: {detail['msg']}.", "Correct it.")
            for detail in error.errors()
        ) from None
    if found.sign_in == "oidc" and not has_provider:
        raise InputError("Sign-in has no provider.", "Describe one under [auth] in .streamlit/secrets.toml.")
    if found.identity_header and found.sign_in != "proxy":
        raise InputError(
            "Only a proxy can vouch for identity_header.", 'Set sign_in = "proxy", or remove it.'
        )
    if found.allowed_emails and not (found.sign_in == "oidc" or found.identity_header):
        raise InputError(
            "allowed_emails needs to know who a visitor is.", "Use OIDC, or set identity_header."
        )
    for options in (found.uploaded_models, *found.models.values()):
        AuditSpec.of(**options)
    return found


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"The settings in {path} cannot be read: {error}.", "Correct the file.") from None
