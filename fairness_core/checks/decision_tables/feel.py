"""The part of FEEL, DMN's expression language, that decision tables use. It is parsed, never executed."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, cached_property
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput

from fairness_core.checks.decision_tables.values import (
    FUNCTIONS,
    UNDEFINED,
    Unanswerable,
    all_of,
    any_of,
    calculated,
    called,
    compared,
    is_null,
    kind,
    negated,
    truth,
)

MAX_LENGTH = 10_000
MAX_DEPTH = 50
# The name under which a cell sees its column's value.
INPUT = "?"

Scope = Mapping[str, Any]
_STRING = r'"(?:[^"\\]|\\.)*"'
_GRAMMAR = rf"""
    tests: test ("," test)*
    ?test: COMPARE sum -> bound | expression
    ?expression: disjunction | "if" expression "then" expression "else" expression -> choice
    ?disjunction: conjunction | disjunction "or" conjunction -> either
    ?conjunction: comparison | conjunction "and" comparison -> both
    ?comparison: sum | sum COMPARE sum -> compare | sum "between" sum "and" sum -> between
        | sum "in" atom -> within
    ?sum: product | sum (PLUS | MINUS) product -> calculate
    ?product: power | product (TIMES | OVER) power -> calculate
    ?power: signed | power POWER signed -> calculate
    ?signed: atom | MINUS signed -> minus
    ?atom: NUMBER -> number | STRING -> string | "true" -> true | "false" -> false | "null" -> null
        | "?" -> input | name | atom "." name -> field
        | name "(" (expression ("," expression)*)? ")" -> call
        | "not" "(" tests ")" -> negation
        | OPEN tests CLOSE -> brackets
        | LEFT tests? RIGHT -> list
        | (LEFT | OPEN | RIGHT) sum ".." sum (RIGHT | CLOSE | LEFT) -> range
    name: WORD+ | QUOTED

    COMPARE: "<=" | ">=" | "!=" | "<" | ">" | "="
    PLUS: "+"
    MINUS: "-"
    POWER: "**"
    TIMES: "*"
    OVER: "/"
    OPEN: "("
    CLOSE: ")"
    LEFT: "["
    RIGHT: "]"
    NUMBER: /(\d+(\.\d+)?|\.\d+)([eE][-+]?\d{{1,3}})?/
    STRING: /{_STRING}/
    WORD: /[^\W\d]\w*/
    QUOTED: /`[^`]+`/
    %ignore /\s+/
    %ignore /\/\/[^\n]*/
    %ignore /\/\*[\s\S]*?\*\//
"""
_CONSTANTS = {"true": True, "false": False, "null": None}
_CONDITIONS = {"compare", "between", "within", "either", "both", "call"}
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "'": "'", "\\": "\\"}
_FLOOR, _CEILING = (rf"(?P<{end}>-?(?:\d+(?:\.\d+)?|\.\d+))" for end in ("floor", "ceiling"))
_BEYOND = (
    f"<=?{_FLOOR}",
    f">=?{_CEILING}",
    f"<=?{_FLOOR},>=?{_CEILING}",
    rf"not\(.{_FLOOR}\.\.{_CEILING}.\)",
)
_OTHER_SYNTAX = re.compile(r"^(for|some|every)(?= )|\b(instance of)\b")


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start=["tests", "expression"], parser="lalr", lexer="basic")


@dataclass(frozen=True)
class Expression:
    """A value to work out, or a cell's unary tests."""

    text: str
    tree: Tree[Token]

    @classmethod
    def named(cls, name: str) -> "Expression":
        return cls(name, Tree("name", [Token("WORD", name)]))

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(_names(self.tree)))

    @cached_property
    def mentions_null(self) -> bool:
        return any(self.tree.find_data("null"))

    @property
    def limits(self) -> tuple[float | None, float | None]:
        """The floor and the ceiling, where the tests are for lying beyond them, as `<= 0.8` is."""
        found = next(
            filter(None, (re.fullmatch(shape, "".join(self.text.split())) for shape in _BEYOND)), None
        )
        ends = found.groupdict() if found else {}
        floor, ceiling = (float(ends[name]) if name in ends else None for name in ("floor", "ceiling"))
        return floor, ceiling

    def value(self, scope: Scope) -> Any:
        return _value(self.tree, scope)

    def accepts(self, value: Any, scope: Scope) -> bool | None:
        return _accepts(self.tree, value, scope)

    def place_of(self, value: Any) -> int | None:
        """In a list of allowed values, which is also their order of priority."""
        return next((i for i, test in enumerate(self.tree.children) if _accepts(test, value, {})), None)


class Parser:
    """FEEL's names may hold spaces, signs and keywords, so only the file's declarations tell where one ends."""

    def __init__(self, declared: Iterable[str]) -> None:
        odd = {name for name in declared if name[:1].isalpha() and not name.isidentifier()} | {
            "date and time"
        }
        spelt = (r"\s+".join(map(re.escape, name.split())) for name in sorted(odd, key=len, reverse=True))
        self._odd_names = re.compile(rf"{_STRING}|`[^`]*`|(?<!\w)({'|'.join(spelt)})(?!\w)")
        self._parsed: dict[tuple[str, str], Expression] = {}

    def parse(self, text: str, start: str) -> Expression:
        """`start` is "expression" or "tests"."""
        if (text, start) not in self._parsed:
            self._parsed[text, start] = Expression(text, self._tree(text, start))
        return self._parsed[text, start]

    def _tree(self, text: str, start: str) -> Tree[Token]:
        if len(text) > MAX_LENGTH:
            raise Unanswerable(f"has an expression of over {MAX_LENGTH:,} characters")
        shown = text if len(text) <= 80 else f"{text[:79]}…"
        # To FEEL, this is two tests: up to 0, or 8.
        if re.fullmatch(r"[<>]=?\s*\d+,\d+", text):
            raise Unanswerable(f"has '{shown}', where the comma could be a decimal mark or part two tests")
        quoted = self._odd_names.sub(lambda found: f"`{found[1]}`" if found[1] else found[0], text)
        try:
            tree = _parser().parse(quoted, start)
        except UnexpectedInput:
            raise Unanswerable(f"has the unsupported expression '{shown}'") from None
        level, depth = [tree], 0
        while level:
            if (depth := depth + 1) > MAX_DEPTH:
                raise Unanswerable(f"has an expression that is nested more than {MAX_DEPTH} deep")
            for node in level:
                if what := _unsupported(node):
                    raise Unanswerable(f"has {what}, which is not supported, in '{shown}'")
            level = [child for node in level for child in node.children if isinstance(child, Tree)]
        return tree


def _unsupported(node: Any) -> str:
    if node.data == "call" and _name(node.children[0]) not in FUNCTIONS:
        return f"the function {_name(node.children[0])}"
    if node.data == "name" and node.children[0].type == "WORD":
        found = _OTHER_SYNTAX.search(_name(node))
        return f"'{found[0]}'" if found else ""
    return ""


def _name(node: Any) -> str:
    return " ".join(" ".join(node.children).strip("`").split())


def _names(node: Any) -> Iterator[str]:
    if node.data == "name":
        yield _name(node)
    parts = {"call": node.children[1:], "field": node.children[:1]}.get(node.data, node.children)
    for part in parts:
        if isinstance(part, Tree):
            yield from _names(part)


def _accepts(node: Any, value: Any, scope: Scope) -> bool | None:
    parts = node.children
    match node.data:
        case "tests":
            return any_of([_accepts(test, value, scope) for test in parts])
        case "brackets" | "list":
            return any_of([_accepts(tests, value, scope) for tests in parts[1:-1]])
        case "negation":
            return negated(_accepts(parts[0], value, scope))
        case "bound":
            return compared(parts[0], value, _value(parts[1], scope))
        case "range":
            above = compared(">=" if parts[0] == "[" else ">", value, _value(parts[1], scope))
            below = compared("<=" if parts[3] == "]" else "<", value, _value(parts[2], scope))
            return all_of([above, below])
    found = _value(node, scope)
    is_condition = node.data in _CONDITIONS and isinstance(found, bool) and not isinstance(value, bool)
    if is_condition or any(node.find_data("input")):
        return truth(found)
    if is_null(found) and node.data not in ("null", "name", "field"):
        return None
    items = found if isinstance(found, list) and not isinstance(value, list) else [found]
    return any_of([compared("=", value, item) for item in items])


def _value(node: Any, scope: Scope) -> Any:
    parts = node.children

    def part(place: int) -> Any:
        return _value(parts[place], scope)

    match node.data:
        case "number":
            return Decimal(parts[0])
        case "string":
            return re.sub(r"\\(u[0-9a-fA-F]{4}|.)", _unescaped, parts[0][1:-1])
        case "true" | "false" | "null":
            return _CONSTANTS[node.data]
        case "name" | "input":
            name = INPUT if node.data == "input" else _name(node)
            if name not in scope:
                raise Unanswerable(f"uses '{name}' where it has no value")
            return scope[name]
        case "field":
            whole, name = part(0), _name(parts[1])
            if not is_null(whole) and not (isinstance(whole, dict) and name in whole):
                raise Unanswerable(f"asks for the part '{name}' of {kind(whole)} that has none")
            return whole if is_null(whole) else whole[name]
        case "call":
            return called(_name(parts[0]), [_value(argument, scope) for argument in parts[1:]])
        case "calculate":
            return calculated(parts[1], part(0), part(2))
        case "minus":
            return calculated("-", Decimal(), part(1))
        case "compare":
            return compared(parts[1], part(0), part(2))
        case "between":
            return all_of([compared(">=", value := part(0), part(1)), compared("<=", value, part(2))])
        case "within":
            return _accepts(parts[1], part(0), scope)
        case "either" | "both":
            return (any_of if node.data == "either" else all_of)([truth(part(0)), truth(part(1))])
        case "negation":
            return negated(truth(part(0)))
        case "choice":
            # FEEL takes "else" here, which would let an undefined figure pass.
            condition = truth(part(0))
            return UNDEFINED if condition is None else part(1 if condition else 2)
        case "list":
            return [_value(item, scope) for tests in parts[1:-1] for item in tests.children]
        case "brackets":
            return part(1)
        case "tests" if len(parts) == 1:
            return part(0)
    raise Unanswerable("has a test or a range where a value belongs")


def _unescaped(found: re.Match[str]) -> str:
    if len(found[1]) == 1:
        return _ESCAPES.get(found[1], found[0])
    return chr(int(found[1][1:], 16)).encode(errors="replace").decode()
