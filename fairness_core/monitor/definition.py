"""What a monitor is. Its source and targets are only names, which the operator's configuration explains."""

import re
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from fairness_core.errors import InputError, Problem, Problems, listed
from fairness_core.monitor.schedule import as_cron, zone_named
from fairness_core.spec.options.base import Share

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
NAME_RULE = "Use up to 64 letters, digits, dots, dashes and underscores, as in lending-v3."

Period = Literal["day", "week", "month"]


class Ceilings(BaseModel):
    """For batches of reviewed items: the highest acceptable flagged rates, and columns to split them by."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    overall: Share
    group: Share | None = None
    by: tuple[str, ...] = ()


class Monitor(BaseModel):
    """`options` are an audit's. A model that a visitor `uploaded` gets none of the trust that an operator's do."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    version: Literal[1] = 1
    name: str
    model_version: Annotated[str, Field(max_length=150)] = ""
    source: str
    options: dict[str, Any] = {}
    ceilings: Ceilings | None = None
    date_column: str | None = None
    period: Period = "week"
    since: date | None = None
    schedule: str | None = None
    time_zone: str = "UTC"
    targets: tuple[str, ...] = ()
    quiet_days: Annotated[float, Field(gt=0, le=3660)] | None = None
    uploaded: bool = False

    @classmethod
    def of(cls, **fields: Any) -> Self:
        """Explains every mistake, and turns a schedule's plain words into cron's."""
        fields, problems = {name: value for name, value in fields.items() if value is not None}, Problems()
        if not NAME.fullmatch(fields.get("name", "")):
            problems.add(f"A monitor cannot be called '{fields.get('name', '')}'.", NAME_RULE)
        for name, tidied in (("schedule", as_cron), ("time_zone", zone_named)):
            if name in fields:
                with problems.gather():
                    fields[name] = tidied(fields[name])
        fields["targets"] = tuple(dict.fromkeys(fields.get("targets", ())))
        try:
            monitor = cls(**fields)
        except ValidationError as error:
            problems.found += explained(error, "The monitor's")
        problems.raise_any()
        return monitor

    def changed(self, **fields: Any) -> Self:
        """None restores a default."""
        return self.of(**self.model_dump() | fields)

    @property
    def title(self) -> str:
        return f"{self.name} ({self.model_version})" if self.model_version else self.name


def explained(error: ValidationError, whose: str) -> list[Problem]:
    """The value is never repeated: it may be a secret that was put in the wrong place."""
    problems = []
    for detail in error.errors():
        where = ".".join(map(str, detail["loc"]))
        reason = detail["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        if detail["type"] == "extra_forbidden":
            reason = "there is no such setting (a secret goes in the variable that an _env setting names)"
        problems.append(Problem(f"{whose} {where} is wrong: {reason}.", "Correct it."))
    return problems


def no_such(kind: str, name: str, known: list[str], how_to_add: str) -> InputError:
    choices = f"Choose {listed(known, 20, last='or')}, or {how_to_add[0].lower()}{how_to_add[1:]}"
    return InputError(f"There is no {kind} called '{name}'.", choices if known else how_to_add)
