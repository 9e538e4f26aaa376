"""One decision table, and what each hit policy makes of the rules that match."""

from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from fairness_core.checks.decision_tables.feel import INPUT, Expression, Scope
from fairness_core.checks.decision_tables.values import Unanswerable, all_of, called, for_python, is_null
from fairness_core.errors import listed

SINGLE_HIT = ("UNIQUE", "ANY", "FIRST", "PRIORITY")
POLICIES = (*SINGLE_HIT, "RULE ORDER", "OUTPUT ORDER", "COLLECT")
AGGREGATIONS = ("SUM", "MIN", "MAX", "COUNT")


@dataclass(frozen=True)
class Input:
    """`alias` is Camunda's name for the value inside the column's cells."""

    expression: Expression
    allowed: Expression | None
    alias: str


@dataclass(frozen=True)
class Output:
    name: str
    allowed: Expression | None
    default: Expression | None


@dataclass(frozen=True)
class Rule:
    """A blank cell is None: as a test it accepts anything, and as an output it is null."""

    number: int
    tests: list[Expression | None]
    outputs: list[Expression | None]


@dataclass(frozen=True)
class Hit:
    """The default outputs have no rule."""

    rule: Rule | None
    outputs: list[Any]


@dataclass(frozen=True)
class Hits:
    """`undecided` rules neither match nor fail to, because a value that they test is undefined."""

    inputs: list[Any]
    kept: list[Hit]
    undecided: list[Rule]


@dataclass(frozen=True)
class Table:
    policy: str
    aggregation: str | None
    inputs: list[Input]
    outputs: list[Output]
    rules: list[Rule]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self._names()))

    def hits(self, scope: Scope) -> Hits:
        values = [column.expression.value(scope) for column in self.inputs]
        for column, value in zip(self.inputs, values, strict=True):
            _check_allowed(column.allowed, value, column.expression.text)
        scopes = [
            ChainMap({INPUT: value, column.alias: value}, scope)  # type: ignore[arg-type]
            for column, value in zip(self.inputs, values, strict=True)
        ]
        found, doubts = [], []
        for rule in self.rules:
            cells = zip(rule.tests, values, scopes, strict=True)
            try:
                results = [test.accepts(value, own) if test else True for test, value, own in cells]
                if matches := all_of(results):
                    found.append(self._hit(rule, rule.outputs, scope))
            except Unanswerable as cause:
                raise Unanswerable(f"in rule {rule.number}, {cause}") from None
            if matches is None:
                doubts.append((rule, {i for i, result in enumerate(results) if result is None}))
            if found and self.policy == "FIRST":
                break
        # Where a rule for null matched, the table has said what that input's being undefined means.
        met = {i for hit in found if hit.rule for i, t in enumerate(hit.rule.tests) if t and t.mentions_null}
        undecided = [rule for rule, unknown in doubts if unknown - met]
        if not found and any(output.default for output in self.outputs):
            return Hits(values, [self._hit(None, [o.default for o in self.outputs], scope)], undecided)
        return Hits(values, self._kept(found), undecided)

    def result(self, hits: Hits) -> Any:
        names = [output.name for output in self.outputs]
        values = [
            hit.outputs[0] if len(names) == 1 else dict(zip(names, hit.outputs, strict=True))
            for hit in hits.kept
        ]
        if self.policy in SINGLE_HIT or (values and hits.kept[0].rule is None and self.aggregation):
            return values[0] if values else None
        if self.aggregation == "COUNT":
            return Decimal(len({repr(for_python(value)) for value in values}))
        return called(self.aggregation.lower(), [values]) if self.aggregation else values

    def _names(self) -> Iterator[str]:
        for place, column in enumerate(self.inputs):
            yield from column.expression.names
            tests = filter(None, (rule.tests[place] for rule in self.rules))
            yield from (name for test in tests for name in test.names if name != column.alias)
        outputs = [output for rule in self.rules for output in rule.outputs]
        for expression in filter(None, [*outputs, *(output.default for output in self.outputs)]):
            yield from expression.names

    def _hit(self, rule: Rule | None, entries: list[Expression | None], scope: Scope) -> Hit:
        values = [entry.value(scope) if entry else None for entry in entries]
        for output, value in zip(self.outputs, values, strict=True):
            _check_allowed(output.allowed, value, output.name or "the output")
        return Hit(rule, values)

    def _kept(self, found: list[Hit]) -> list[Hit]:
        differ = any(hit.outputs != found[0].outputs for hit in found)
        numbers = listed((hit.rule.number for hit in found if hit.rule), quote=False)
        if (self.policy == "UNIQUE" and len(found) > 1) or (self.policy == "ANY" and differ):
            raise Unanswerable(f"matches rules {numbers}, which the hit policy {self.policy} does not allow")
        if self.policy in ("PRIORITY", "OUTPUT ORDER") and differ:
            if not any(output.allowed for output in self.outputs):
                raise Unanswerable(f"matches rules {numbers}, and lists no output values to rank them by")
            found = sorted(found, key=self._priority)
        return found[:1] if self.policy in SINGLE_HIT else found

    def _priority(self, hit: Hit) -> list[float]:
        pairs = zip(self.outputs, hit.outputs, strict=True)
        places = [output.allowed.place_of(value) for output, value in pairs if output.allowed]
        return [float("inf") if place is None else place for place in places]


def _check_allowed(allowed: Expression | None, value: Any, name: str) -> None:
    if allowed and not is_null(value) and not allowed.accepts(value, {}):
        raise Unanswerable(f"has {for_python(value)!r} for {name}, where it allows only {allowed.text}")
