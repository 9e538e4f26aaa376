"""The operator's configuration: where history is kept, where batches come from, and where alerts go."""

import os
import shlex
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import unquote, urlsplit

import tomli_w
from platformdirs import user_data_path
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from fairness_core.errors import InputError
from fairness_core.monitor.definition import NAME, NAME_RULE, explained, no_such
from fairness_core.spec.audit_spec import AuditSpec, option_detail
from fairness_core.spec.options.base import Words, as_list

CONFIG_VARIABLE = "FAIRNESS_MONITOR_CONFIG"
TOKEN_VARIABLE = "FAIRNESS_MONITOR_TOKEN"
DEFAULT_PORT = 8510
HIDDEN = "[hidden]"


def _without_password(url: str) -> str:
    parts = urlsplit(url)
    if parts.password or any(
        word in parts.query.lower() for word in ("pass", "pwd", "token", "secret", "key", "sig")
    ):
        raise ValueError(
            "it holds a secret, so put it in an environment variable and name that with an _env setting"
        )
    return url


Address = Annotated[str, AfterValidator(_without_password)]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class _Addressed(_Table):
    url: Address | None = None
    url_env: Variable | None = None

    @property
    def address(self) -> str:
        return secret(self.url_env) if self.url_env else self.url or ""


class SourceConfig(_Addressed):
    """A file, folder or glob at `path`, or a `query` at a URL. `options` are audit options that go with it."""

    path: str | None = None
    query: str | None = None
    options: dict[str, Any] = {}

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.path) == bool(self.query) or bool(self.query) != bool(self.url or self.url_env):
            raise ValueError("give either a path, or a query with a url or url_env")
        return self


class _Web(_Addressed):
    @model_validator(mode="after")
    def _one_address(self) -> Self:
        if bool(self.url) == bool(self.url_env):
            raise ValueError("give either url or url_env")
        return self


class Webhook(_Web):
    kind: Literal["webhook"]
    token_env: Variable | None = None
    signing_secret_env: Variable | None = None


class Email(_Table):
    kind: Literal["email"]
    host: str
    port: int | None = None
    security: Literal["starttls", "tls", "none"] = "starttls"
    sender: str
    to: Annotated[Words, Field(min_length=1)]
    user: str | None = None
    password_env: Variable | None = None


class Jira(_Web):
    """With a `user`, the token is Jira Cloud's API token. Without, it is Data Center's personal access token."""

    kind: Literal["jira"]
    project: str
    issue_type: str = "Task"
    user: str | None = None
    token_env: Variable
    fields: dict[str, Any] = {}
    resolve_transition: str | None = None


class ServiceNow(_Web):
    """With no `user`, the password is sent as an OAuth bearer token."""

    kind: Literal["servicenow"]
    table: Annotated[str, Field(pattern=r"^\w+$")] = "incident"
    user: str | None = None
    password_env: Variable
    fields: dict[str, Any] = {}
    resolve_fields: dict[str, Any] = {}


Target = Annotated[Webhook | Email | Jira | ServiceNow, Field(discriminator="kind")]


class Config(_Table):
    """Paths are relative to `file`, which need not exist."""

    version: Literal[1] = 1
    file: Path
    history: Address | None = None
    history_env: Variable | None = None
    # As others reach them: for the curl line, and for the link in an alert.
    service_url: Address = f"http://127.0.0.1:{DEFAULT_PORT}"
    dashboard_url: Address | None = None
    sources: dict[str, SourceConfig] = {}
    targets: dict[str, Target] = {}

    @property
    def folder(self) -> Path:
        return self.file.parent

    @property
    def flag(self) -> str:
        """What a command that is shown to the user must end with, to reach this configuration."""
        return "" if self.file == _usual_path() else f" --config {shlex.quote(str(self.file))}"

    @property
    def history_url(self) -> str | None:
        return secret(self.history_env) if self.history_env else self.history

    def source(self, name: str) -> SourceConfig:
        if name not in self.sources:
            raise no_such("source", name, list(self.sources), f"Add it: fairness monitor source {name} PATH")
        return self.sources[name]

    def target(self, name: str) -> Target:
        if name not in self.targets:
            raise no_such("alert target", name, list(self.targets), f"Add [targets.{name}] to {self.file}.")
        return self.targets[name]

    def curl_line(self, monitor: str) -> str:
        """The shell fills in the token, so the line can be shown to anyone."""
        url = shlex.quote(f"{self.service_url.rstrip('/')}/monitors/{monitor}/runs")
        return f'curl --fail-with-body -X POST -H "Authorization: Bearer ${TOKEN_VARIABLE}" {url}'

    def scrubbed(self, text: str) -> str:
        """Without any secret that the configuration names, whole or in part."""
        tables = [self, *self.sources.values(), *self.targets.values()]
        names = [value for table in tables for key, value in table if key.endswith("_env") and value]
        values = {os.environ.get(name, "").strip() for name in [*names, TOKEN_VARIABLE]}
        for url in [value for value in values if "://" in value]:
            # Split by hand, as an address that will not parse is the likeliest to be quoted in an error.
            password = url.partition("://")[2].rpartition("@")[0].partition(":")[2]
            values |= {password, unquote(password)}
        for value in sorted(filter(None, values), key=len, reverse=True):
            text = text.replace(value, HIDDEN)
        return text


def secret(variable: str) -> str:
    if not (value := os.environ.get(variable, "").strip()):
        raise InputError(f"The environment variable {variable} is not set.", "Set it where monitors run.")
    return value


def _usual_path() -> Path:
    return user_data_path("fairness-workbench") / "monitoring.toml"


def config_path(given: Path | str | None = None) -> Path:
    return Path(given or os.environ.get(CONFIG_VARIABLE) or _usual_path()).expanduser().absolute()


def load_config(given: Path | str | None = None) -> Config:
    path = config_path(given)
    return _parsed(_text(path), path)


def with_absolute_paths(options: dict[str, Any], folder: Path) -> dict[str, Any]:
    def placed(name: str, value: Any) -> Any:
        if name not in AuditSpec.model_fields or option_detail(name, "metavar") != "FILE":
            return value
        paths = [str(folder / Path(item).expanduser()) for item in as_list(value)]
        return paths if isinstance(value, list | tuple) else paths[0]

    return {name: placed(name, value) for name, value in options.items()}


def add_source(config: Config, name: str, write: bool = True, **settings: str | None) -> Config:
    """Appends to the file, so that the operator's own comments and order stay."""
    given = {key: value for key, value in settings.items() if value}
    if not NAME.fullmatch(name):
        raise InputError(f"A source cannot be called '{name}'.", NAME_RULE)
    if name in config.sources:
        if config.sources[name].model_dump(exclude_defaults=True) == given:
            return config
        raise InputError(f"There is already a source called '{name}'.", f"Rename it, or edit {config.file}.")
    addition = "\n" + tomli_w.dumps({"sources": {name: given}})
    changed = _parsed(_text(config.file) + addition, config.file)
    if not write:
        return changed
    try:
        config.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with config.file.open("a", encoding="utf-8") as file:
            file.write(addition)
    except OSError as error:
        raise InputError(f"{config.file} cannot be written: {error.strerror}.", "Choose another.") from None
    return changed


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig") if path.exists() else ""
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}.", "Correct the file.") from None


def _parsed(text: str, path: Path) -> Config:
    try:
        return Config.model_validate(tomllib.loads(text) | {"file": path})
    except ValidationError as error:
        raise InputError.of(explained(error, f"In {path.name},")) from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.", "Correct the file.") from None
