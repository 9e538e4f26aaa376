"""Decision tables as checks. A rule describes a failure, so a table that nothing matches has passed."""

import math
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from fairness_core.blocks import formatted
from fairness_core.checks.decision_tables.definitions import Definitions
from fairness_core.checks.decision_tables.feel import Expression
from fairness_core.checks.decision_tables.supply import Group, Supply
from fairness_core.checks.decision_tables.table import Hit, Hits, Table
from fairness_core.checks.decision_tables.values import for_python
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
        runs, found = _run(definitions, decision, table, scopes)
        failures = [
            result
            for number, outcomes in found.items()
            for result in _failures(title, table, number, outcomes, runs, len(scopes))
        ]
        reasons = dict.fromkeys(outcome.reason for each in found.values() for outcome in each.values())
        passed = Outcome(True, " ".join(reasons).strip() or _all_clear(scopes))
        yield from failures or [Result(title, None, passed)]


def _run(
    definitions: Definitions, decision: str, table: Table, scopes: dict[Group, dict[str, Any]]
) -> tuple[dict[Group, Hits], dict[int | None, dict[Group, Outcome]]]:
    """Each group's hits, and the outcomes by rule: 0 is the default, and None what could not be settled."""
    runs = {}
    found: dict[int | None, dict[Group, Outcome]] = defaultdict(dict)
    for key, scope in scopes.items():
        try:
            run = definitions.run(decision, scope)
        except InputError as error:
            found[None][key] = unevaluated(error.problems[0].text)
            continue
        runs[key] = run.hits[decision]
        for hit in runs[key].kept:
            found[hit.rule.number if hit.rule else 0][key] = _of_hit(table, hit)
        if any(each.undecided for each in run.hits.values()):
            found[None][key] = unevaluated(_undefined(scope))
    return runs, dict(sorted(found.items(), key=lambda item: item[0] or math.inf))


def _of_hit(table: Table, hit: Hit) -> Outcome:
    passes, reason = (
        None if (place := _place(table, name)) is None else for_python(hit.outputs[place])
        for name in (PASSES, REASON)
    )
    if str(passes).lower() not in ("true", "false"):
        return unevaluated(f"The rule matches, but its {PASSES} is not true or false.")
    if str(passes).lower() == "true":
        return Outcome(True, str(reason or ""))
    return Outcome(False, str(reason or "The rule matches, and gives no reason."))


def _failures(
    title: str,
    table: Table,
    number: int | None,
    outcomes: dict[Group, Outcome],
    runs: dict[Group, Hits],
    groups: int,
) -> Iterator[Result]:
    failed = {key: outcome for key, outcome in outcomes.items() if not outcome.passed}
    tested = (
        [(place, test) for place, test in enumerate(table.rules[number - 1].tests) if test] if number else []
    )
    values = {key: [hits.inputs[place] for place, _ in tested] for key, hits in runs.items()}
    # A rule that reads nothing of the groups fails once, not once for each.
    if (
        len(failed) == groups
        and len({repr((each.reason, values.get(key))) for key, each in failed.items()}) == 1
    ):
        first = next(iter(failed))
        failed, values = {None: failed[first]}, {None: values.get(first, [])}
    drawn = set()
    for key, outcome in failed.items():
        attribute, group = key or (None, None)
        if len(tested) == 1 and isinstance(value := values[key][0], Decimal):
            place, test = tested[0]
            name = table.inputs[place].expression.text
            picture = None if attribute in drawn else _picture(name, test, attribute, values, failed)
            outcome = replace(outcome, value=float(value), picture=picture)
            drawn.add(attribute)
        rule = "" if number is None else f"rule {number}" if number else "default"
        part = ", ".join(filter(None, [title, rule, key and " ".join(key)]))
        yield Result(part, attribute, replace(outcome, group=group))


def _picture(
    name: str,
    test: Expression,
    attribute: str | None,
    values: dict[Group, list[Any]],
    failed: Container[Group],
) -> Picture:
    """The one figure that a rule tests, for all of an attribute's groups."""
    dots = []
    for key, (value,) in values.items():
        own, group = key or (None, None)
        if own == attribute and isinstance(value, Decimal):
            state = "failing" if key in failed else "plain"
            dots.append(Dot(group or "All rows", float(value), state=state, group=group))
    return Picture(name, "number", dots, *test.limits, caption=f"The rule's test is {test.text}.")


def _undefined(scope: dict[str, Any]) -> str:
    names = [name for name, value in scope.items() if isinstance(value, float) and math.isnan(value)]
    if not names:
        return "A rule tests a value that is undefined."
    return f"A rule tests {listed(names)}, which {'is' if len(names) == 1 else 'are'} undefined for lack of cases."


def _all_clear(scopes: dict[Group, dict[str, Any]]) -> str:
    if None not in scopes:
        return f"No failing rule matches any of the {len(scopes):,} groups."
    figures = (f"{name} is {formatted(value, 'number')}" for name, value in scopes[None].items())
    return f"No failing rule matches: {listed(figures, 6, quote=False)}."


def _place(table: Table, name: str) -> int | None:
    return next((i for i, output in enumerate(table.outputs) if output.name.strip().lower() == name), None)
