"""A DMN file, of any version from 1.1 to 1.5: its decisions, and running one after those that it needs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from graphlib import CycleError, TopologicalSorter
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from fairness_core.checks.decision_tables.feel import Expression, Parser
from fairness_core.checks.decision_tables.table import (
    AGGREGATIONS,
    POLICIES,
    Hits,
    Input,
    Output,
    Rule,
    Table,
)
from fairness_core.checks.decision_tables.values import FUNCTIONS, Unanswerable, check_size, from_python
from fairness_core.data.reading import Source
from fairness_core.errors import InputError, listed

MAX_BYTES = 2 * 1024**2
MAX_NAMES = 500
_DECLARING = ("inputData", "decision", "businessKnowledgeModel", "itemComponent", "formalParameter")
_OTHER_LOGIC = {"context", "invocation", "relation", "list", "functionDefinition"}
_OTHER_LOGIC |= {"conditional", "filter", "for", "some", "every"}
_FROM_TEXT = {
    "number": Decimal,
    "boolean": {"true": True, "false": False}.__getitem__,
    "dateTime": FUNCTIONS["date and time"],
    **{name: FUNCTIONS[name] for name in ("date", "time", "date and time")},
}


@dataclass(frozen=True)
class Run:
    """The inputs and each decision's value, by name, and how each table came to its own."""

    values: dict[str, Any]
    hits: dict[str, Hits]


class Definitions:
    """A decision is parsed when it is first needed, so that one which is not supported blocks no other."""

    def __init__(self, source: Source) -> None:
        self.name = source.name
        self._root = root = _root(source)
        declared = [_name(element) for element in root.iter() if _tag(element) in _DECLARING]
        if len(declared) > MAX_NAMES:
            raise InputError(f"{self.name} declares over {MAX_NAMES} names.", "Split the file.", "rules")
        self._parser = Parser(declared)
        found = [(_name(each), each) for each in root.findall("{*}decision")]
        self.decisions = [name for name, _ in found]
        for model in root.findall("{*}businessKnowledgeModel"):
            found += [(_name(model), logic) for logic in model.findall("{*}encapsulatedLogic")]
        self._elements = dict(found)
        if not self.decisions or len(self._elements) < len(found):
            fault = "two decisions of one name" if self.decisions else "no decision"
            raise InputError(f"{self.name} has {fault}.", "Correct it in its modeller.", "rules")
        # Camunda refers to a decision by its ID, or by the name of its output.
        self._aliases = {each.get("id", name): name for name, each in found}
        for name, each in found:
            if each.find("{*}decisionTable") is not None and self._is_required(each):
                self._aliases |= dict.fromkeys(map(_name, each.findall("{*}decisionTable/{*}output")), name)
        for each in root.findall("{*}inputData"):
            self._aliases.pop(_name(each), None)
        self._aliases |= {name: name for name in self._elements}
        self._logic: dict[str, Table | Expression] = {}

    def final(self) -> list[str]:
        """The decisions that no other needs."""
        needed = {other for name in self.decisions for other in self._needs(name)}
        return [name for name in self.decisions if name not in needed] or self._order(self.decisions[0])

    def logic(self, decision: str) -> Table | Expression:
        if decision not in self._elements:
            remedy = f"Name {listed(self._elements, last='or')}."
            raise InputError(f"{self.name} has no decision called '{decision}'.", remedy)
        if decision not in self._logic:
            with self._placed(decision):
                self._logic[decision] = self._read(self._elements[decision])
        return self._logic[decision]

    def names(self, decision: str) -> list[str]:
        """What a decision, and those that it needs, must be given."""
        steps = ((step, name) for step in self._order(decision) for name in self.logic(step).names)
        return list(dict.fromkeys(name for step, name in steps if self._aliases.get(name, step) == step))

    def run(self, decision: str, inputs: Mapping[str, Any]) -> Run:
        names = self.names(decision)
        if absent := [name for name in names if name not in inputs]:
            raise InputError(f"{self.name} needs {listed(absent)}.", "Give each a value, or None for null.")
        run = Run({name: self._typed(name, from_python(inputs[name])) for name in names}, {})
        for step in self._order(decision):
            logic = self.logic(step)
            with self._placed(step):
                if isinstance(logic, Table):
                    run.hits[step] = logic.hits(run.values)
                value = logic.result(run.hits[step]) if isinstance(logic, Table) else logic.value(run.values)
                check_size(value)
            for alias in (alias for alias, name in self._aliases.items() if name == step):
                run.values[alias] = value.get(alias, value) if isinstance(value, dict) else value
            run.values[step] = value
        return run

    def _is_required(self, decision: Element) -> bool:
        links = self._root.iterfind("{*}decision/{*}informationRequirement/{*}requiredDecision")
        return any(link.get("href", "").rpartition("#")[2] == decision.get("id") for link in links)

    def _needs(self, decision: str) -> list[str]:
        others = (self._aliases.get(name, decision) for name in self.logic(decision).names)
        return [other for other in others if other != decision]

    def _order(self, decision: str) -> list[str]:
        needs, waiting = {}, [decision]
        while waiting:
            if (name := waiting.pop()) not in needs:
                needs[name] = self._needs(name)
                waiting += needs[name]
        try:
            return list(TopologicalSorter(needs).static_order())
        except CycleError:
            raise InputError(
                f"The decisions of {self.name} need each other.", "Break the circle.", "rules"
            ) from None

    def _typed(self, name: str, value: Any) -> Any:
        """Text stands for the number, truth or date that the file declares an input to be."""
        if not isinstance(value, str):
            return value
        variables = self._root.iterfind("{*}inputData/{*}variable")
        declared = next((each.get("typeRef", "") for each in variables if _name(each) == name), "")
        try:
            return _FROM_TEXT.get(kind := declared.rpartition(":")[2], str)(value)  # type: ignore[operator]
        except (ValueError, KeyError, ArithmeticError):
            raise InputError(f"'{value}' is not a {kind}.", f"Correct the value of {name}.") from None

    @contextmanager
    def _placed(self, decision: str) -> Iterator[None]:
        try:
            yield
        except Unanswerable as cause:
            gap = ", " if str(cause).startswith("in rule") else " "
            text = f"The decision '{decision}' of {self.name}{gap}{cause}."
            raise InputError(text, "Correct or simplify it.", "rules") from None

    def _read(self, holder: Element) -> Table | Expression:
        for element in holder:
            if _tag(element) == "decisionTable":
                return self._table(element)
            if _tag(element) == "literalExpression" and (found := self._parsed(element, "expression")):
                return found
            if _tag(element) in _OTHER_LOGIC:
                raise Unanswerable(f"is a boxed {_tag(element)}, which is not supported")
        raise Unanswerable("has no table or expression")

    def _table(self, element: Element) -> Table:
        policy = element.get("hitPolicy", "UNIQUE").upper().replace("_", " ")
        aggregation = element.get("aggregation", "").upper() if policy == "COLLECT" else ""
        if policy not in POLICIES or aggregation not in ("", *AGGREGATIONS):
            raise Unanswerable(f"has the unknown hit policy {policy} {aggregation}".strip())
        inputs = [self._input(each) for each in element.findall("{*}input")]
        outputs = [
            Output(
                each.get("name") or each.get("label") or "",
                self._parsed(each.find("{*}outputValues"), "tests"),
                self._parsed(each.find("{*}defaultOutputEntry"), "expression"),
            )
            for each in element.findall("{*}output")
        ]
        if not outputs or len({output.name for output in outputs}) < len(outputs):
            raise Unanswerable("needs at least one output, each with its own name")
        if aggregation and len(outputs) > 1:
            raise Unanswerable(f"takes the {aggregation} of several outputs, where DMN allows one")
        rules = []
        for number, rule in enumerate(element.findall("{*}rule"), 1):
            try:
                tests = [self._parsed(each, "tests") for each in rule.findall("{*}inputEntry")]
                results = [self._parsed(each, "expression") for each in rule.findall("{*}outputEntry")]
                if (len(tests), len(results)) != (len(inputs), len(outputs)):
                    raise Unanswerable("does not have one cell for each column")
            except Unanswerable as cause:
                raise Unanswerable(f"in rule {number}, {cause}") from None
            rules.append(Rule(number, tests, results))
        return Table(policy, aggregation or None, inputs, outputs, rules)

    def _input(self, element: Element) -> Input:
        alias = next((value for key, value in element.items() if key.endswith("}inputVariable")), "").strip()
        expression = self._parsed(element.find("{*}inputExpression"), "expression")
        name = " ".join((alias or element.get("label", "")).split())
        if expression is None and not name:
            raise Unanswerable("has an input with no expression or name")
        allowed = self._parsed(element.find("{*}inputValues"), "tests")
        return Input(expression or Expression.named(name), allowed, alias)

    def _parsed(self, element: Element | None, start: str) -> Expression | None:
        if element is None or (text := element.findtext("{*}text", "").strip()) in ("", "-"):
            return None
        language = element.get("expressionLanguage") or self._root.get("expressionLanguage") or "feel"
        if "feel" not in language.lower():
            raise Unanswerable(f"has an expression in {language}, and only FEEL is supported")
        return self._parser.parse(text, start)


def _root(source: Source) -> Element:
    remedy = "Choose a .dmn file, as its modeller saved it."
    content = source.start(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"{source.name} is over the limit of {MAX_BYTES >> 20} MB.", remedy, "rules")
    try:
        root: Element = fromstring(content.lstrip(b" \t\r\n"), forbid_dtd=True)
    except DefusedXmlException:
        raise InputError(f"{source.name} has a document type or entities.", remedy, "rules") from None
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(f"{source.name} is not valid XML: {error}.", remedy, "rules") from None
    if _tag(root) != "definitions":
        raise InputError(f"{source.name} is XML, but not DMN.", remedy, "rules")
    return root


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _name(element: Element) -> str:
    return " ".join((element.get("name") or element.get("id") or "").split())
