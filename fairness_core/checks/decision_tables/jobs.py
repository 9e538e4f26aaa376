"""Decision tables as checks. A rule describes a failure, so a table that nothing matches has passed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from fairness_core.blocks import formatted
from fairness_core.checks.decision_tables.definitions import Definitions, Run
from fairness_core.checks.decision_tables.supply import Supply
from fairness_core.checks.decision_tables.table import Hit, Hits, Table
from fairness_core.checks.decision_tables.values import for_python, is_null
from fairness_core.checks.outcome import Dot, Outcome, Picture, unevaluated
from fairness_core.data.reading import Source
from fairness_core.errors import InputError, listed

PASSES, REASON = "passes", "reason"
MAX_CELLS_TESTED = 1_000_000


@dataclass(frozen=True)
class Result:
    """`part` names the rule and the group, within the file."""

    part: str
    attribute: str | None
    outcome: Outcome

    def evaluate(self) -> Outcome:
        return self.outcome


def checking_tables(source: Source) -> tuple[Definitions, dict[str, Table]]:
    """The file's tables that say what passes. Any other decision must feed one of them."""
    definitions = Definitions(source)
    final, tables = definitions.final(), {}
    for name in definitions.decisions:
        logic = definitions.logic(name)
        if isinstance(logic, Table) and _place(logic, PASSES) is not None:
            tables[name] = logic
        elif name in final:
            raise InputError(
                f"The decision '{name}' of {source.name} has no output called {PASSES}, so it cannot be a check.",
                f"Give it a column {PASSES} of true or false, and a column {REASON}.",
                "rules",
            )
    return definitions, tables


def results(source: Source, supply: Supply) -> Iterator[Result]:
    """One for each failure; or one for a table that has none."""
    definitions, tables = checking_tables(source)
    for decision, table in tables.items():
        scopes = supply.scopes(definitions.names(decision), source.name)
        if len(scopes) * len(table.rules) * len(table.inputs) > MAX_CELLS_TESTED:
            text = f"{source.name} would test over {MAX_CELLS_TESTED:,} cells across the groups."
            raise InputError(text, "Merge groups, or shorten the table.", "rules")
        title = decision if len(tables) > 1 else ""
        found = []
        for key, scope in scopes.items():
            attribute, group = key or (None, None)
            for rule, outcome in _outcomes(definitions, decision, table, scope, group):
                part = ", ".join(filter(None, [title, rule, key and " ".join(key)]))
                found.append(Result(part, attribute, replace(outcome, group=group)))
        if failures := [result for result in found if not result.outcome.passed]:
            yield from failures
        else:
            reasons = " ".join(dict.fromkeys(result.outcome.reason for result in found))
            yield Result(title, None, Outcome(True, reasons.strip() or _all_clear(scopes)))


def _outcomes(
    definitions: Definitions, decision: str, table: Table, scope: dict[str, Any], group: str | None
) -> Iterator[tuple[str, Outcome]]:
    try:
        run = definitions.run(decision, scope)
    except InputError as error:
        yield "", unevaluated(error.problems[0].text)
        return
    hits = run.hits[decision]
    for hit in hits.kept:
        yield f"rule {hit.rule.number}" if hit.rule else "default", _of_hit(table, hits, hit, group)
    if any(each.undecided for each in run.hits.values()):
        yield "", unevaluated(_undefined(run))


def _of_hit(table: Table, hits: Hits, hit: Hit, group: str | None) -> Outcome:
    passes, reason = (
        None if (place := _place(table, name)) is None else for_python(hit.outputs[place])
        for name in (PASSES, REASON)
    )
    if str(passes).lower() not in ("true", "false"):
        return unevaluated(f"The rule matches, but its {PASSES} is not true or false.")
    if str(passes).lower() == "true":
        return Outcome(True, str(reason or ""))
    outcome = Outcome(False, str(reason or "The rule matches, and gives no reason."))
    cells = zip(table.inputs, hit.rule.tests if hit.rule else [], hits.inputs, strict=False)
    tested = [(column.expression.text, test, value) for column, test, value in cells if test]
    if len(tested) != 1 or not isinstance(tested[0][2], Decimal):
        return outcome
    name, test, value = tested[0]
    sign, limit = test.bound or ("", math.nan)
    picture = Picture(
        "Value",
        "number",
        [Dot(name, float(value), state="failing", group=group)],
        limit if sign == "<" else None,
        limit if sign == ">" else None,
        caption=f"It is {formatted(float(value), 'number')}, and the rule's test is {test.text}.",
    )
    return replace(outcome, value=float(value), limit=limit, picture=picture)


def _undefined(run: Run) -> str:
    names = [name for name, value in run.values.items() if is_null(value) and name not in run.hits]
    if not names:
        return "A rule tests a value that is undefined."
    return f"A rule tests {listed(names)}, which {'is' if len(names) == 1 else 'are'} undefined for lack of cases."


def _all_clear(scopes: dict[tuple[str, str] | None, dict[str, Any]]) -> str:
    if None not in scopes:
        return f"No failing rule matches any of the {len(scopes):,} groups."
    figures = (f"{name} is {formatted(value, 'number')}" for name, value in scopes[None].items())
    return f"No failing rule matches: {listed(figures, 6, quote=False)}."


def _place(table: Table, name: str) -> int | None:
    return next((i for i, output in enumerate(table.outputs) if output.name.strip().lower() == name), None)
