"""Expected values are from the DMN standard, or its conformance kit."""

from datetime import date
from xml.etree import ElementTree

import numpy as np
import pytest

from fairness_core.checks.decision_tables import decide
from fairness_core.errors import InputError
from tests.checks.decision_tables.kit import literal, table, written


def kit_value(node):
    if (items := node.find("{*}list")) is not None:
        return [kit_value(item) for item in items]
    if (value := node.find("{*}value")) is None:
        return {part.get("name"): kit_value(part) for part in node.findall("{*}component")}
    (kind,) = value.attrib.values()
    return {"xsd:decimal": float, "xsd:boolean": "true".__eq__, "xsd:string": str}[kind](value.text)


def test_the_conformance_cases(reference_data):
    checked = 0
    for path in sorted((reference_data / "dmn_tck").glob("*.dmn")):
        for case in ElementTree.parse(path.with_name(f"{path.stem}-test-01.xml")).iterfind("{*}testCase"):
            inputs = {node.get("name"): kit_value(node) for node in case.iterfind("{*}inputNode")}
            for node in case.iterfind("{*}resultNode"):
                assert decide(path, inputs, node.get("name")) == kit_value(node.find("{*}expected")), (
                    path.name
                )
                checked += 1
    assert checked >= 30


@pytest.mark.parametrize(
    ("test", "accepted", "refused"),
    [
        ("<= 0.8", [0.8, -1, np.float32(0.5)], [0.81, None]),
        ("<=.7", [0.7], [0.71]),
        ("> -1.5", [-1], [-1.5]),
        ("!= 3", [4], [3]),
        ("< 1e-3", [0.0009], [0.001]),
        ("[1..5]", [1, 5], [0.9, 5.1]),
        ("(1..5)", [2], [1, 5]),
        ("]1..5[", [2], [1, 5]),
        ("[1..5[", [1], [5]),
        ("(-1.5 .. .5]", [0.5, -1], [-1.5]),
        ("<18, >=60, 30", [17, 60, 30], [18, 59]),
        ("not([0.8..1.25])", [0.79, 1.26, float("inf")], [0.8, 1.25, None]),
        ('not("a", "b")', ["c", "A", None], ["a", "b"]),
        ('"a,b", "say \\"no\\"", "\\u00e9"', ["a,b", 'say "no"', "é"], ["a"]),
        ("-", [1, "a", None], []),
        ("", [1, None], []),
        ("null", [None, float("nan")], [0, ""]),
        ("not(null)", [0, False], [None]),
        ("true", [True, np.True_], [False, None]),
        ("0.1 + 0.2", [0.3], [0.1 + 0.2]),
        ("[1, 2]", [1, 2], [1.5]),
        ("? > 1 and ? < limit * 2", [2], [1, 10]),
        ("[1..limit]", [5], [6]),
        ("x < 3 or x between 5 and 6", [2, 6], [4]),
        ('starts with(?, "A") // a comment', ["Ab"], ["ab"]),
        ('> date("2016-10-01")', [date(2016, 10, 2)], [date(2016, 10, 1)]),
    ],
)
def test_unary_tests(tmp_path, test, accepted, refused):
    path = written(tmp_path, table(["x"], [("y", None, "false")], [[test, "true"]]))
    found = [decide(path, {"x": value, "limit": 5}) for value in [*accepted, *refused]]
    assert found == [True] * len(accepted) + [False] * len(refused)


@pytest.mark.parametrize(
    ("policy", "aggregation", "several", "none"),
    [
        ("FIRST", None, 10, None),
        ("PRIORITY", None, 30, None),
        ("RULE ORDER", None, [10, 30, 10, 5], []),
        ("OUTPUT ORDER", None, [30, 5, 10, 10], []),
        ("COLLECT", None, [10, 30, 10, 5], []),
        ("COLLECT", "SUM", 55, None),
        ("COLLECT", "MIN", 5, None),
        ("COLLECT", "MAX", 30, None),
        ("COLLECT", "COUNT", 3, 0),
    ],
)
def test_hit_policies(tmp_path, policy, aggregation, several, none):
    rules = [[">1", "10"], [">2", "30"], [">3", "10"], [">4", "5"]]
    path = written(tmp_path, table(["x"], [("y", "30, 5, 10", None)], rules, policy, aggregation=aggregation))
    assert [decide(path, {"x": x}) for x in (9, 0)] == [several, none]


def test_a_broken_policy_or_value_is_an_error(tmp_path):
    rules = [[">1", "1"], [">2", "1"], [">3", "2"]]
    for policy, fine, broken in (("UNIQUE", 2, 3), ("ANY", 3, 4), ("PRIORITY", 3, 4)):
        path = written(tmp_path, table(["x"], ["y"], rules, policy))
        assert decide(path, {"x": fine}) == 1
        with pytest.raises(InputError, match="matches rules 1"):
            decide(path, {"x": broken})
    path = written(tmp_path, table([("x", "[0..9]")], [("y", "1", None)], [["<5", "1"], [">=5", "2"]]))
    for inputs, cause in (
        ({"x": 10}, "10 for x"),
        ({"x": 6}, "2 for y"),
        ({"x": "a"}, "text"),
        ({}, "needs 'x'"),
    ):
        with pytest.raises(InputError, match=cause):
            decide(path, inputs)


def test_decisions_feed_each_other_whatever_their_names(tmp_path):
    declared = '<inputData name="Years of Service and Leave"><variable name="Years of Service and Leave" '
    extra = table(
        ["Years of Service and Leave"], [("", None, "0")], [[">=30", "5"]], "COLLECT", "Case 1", "MAX"
    )
    total = literal("Total", "person.base +\n max(Case  1, 2)")
    path = written(tmp_path, total, extra, declared + 'typeRef="feel:number"/></inputData>')
    inputs = [{"person": {"base": 22}, "Years of Service and Leave": years} for years in (30, "3")]
    assert [decide(path, each) for each in inputs] == [27, 24]
    assert decide(path, inputs[1], "Case 1") == 0


@pytest.mark.parametrize(
    "version",
    ["20151101/dmn.xsd", "20180521/MODEL/", "20191111/MODEL/", "20211108/MODEL/", "20230324/MODEL/"],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_every_version_and_encoding(tmp_path, version, encoding):
    path = written(
        tmp_path, table(["größe"], ["y"], [[">1", '"é"']]), namespace=f"http://www.omg.org/spec/DMN/{version}"
    )
    path.write_text(path.read_text(encoding="utf-8"), encoding=encoding)
    assert decide(path, {"größe": 2}) == "é"


@pytest.mark.parametrize(
    ("test", "named"),
    [
        ('__import__("os")', "the function __import__"),
        ('matches(?, "a+")', "the function matches"),
        ("some y in [1] satisfies y > 0", "'some y in"),
        ("x instance of number", "'instance of'"),
        ("> 0.8 and < 1.25", "> 0.8 and < 1.25"),
        ("<= 0,8", "decimal mark"),
        ("== 1", "== 1"),
        ('<= "0.8"', "compares a number with text"),
        ("(" * 2000 + "1" + ")" * 2000, "nested more than"),
        ("1," * 6000 + "1", "over 10,000 characters"),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_not_supported_is_refused_by_name(tmp_path, test, named):
    with pytest.raises(InputError, match="rule 2") as refusal:
        decide(written(tmp_path, table(["x"], ["y"], [["0", "0"], [test, "1"]])), {"x": 1})
    assert named in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ('<!DOCTYPE a [<!ENTITY b "c">]><definitions>&b;</definitions>', "entities"),
        ("<definitions><decision", "not valid XML"),
        ("", "not valid XML"),
        ("<html/>", "not DMN"),
        ("<definitions/>", "no decision"),
        (" " * 2**21 + "<definitions/>", "2 MB"),
        (f"<definitions>{'<a>' * 50_000}{'</a>' * 50_000}</definitions>", "no decision"),
        ('<definitions><decision name="a"><context/></decision></definitions>', "boxed context"),
        (f'<definitions expressionLanguage="groovy">{literal("a", "1")}</definitions>', "groovy"),
        (f"<definitions>{literal('a', 'b')}{literal('b', 'a')}</definitions>", "need each other"),
        (f"<definitions>{table(['x'], ['y'], [['1']])}</definitions>", "one cell for each column"),
        (f"<definitions>{table(['x'], ['y'], [], 'BEST')}</definitions>", "hit policy BEST"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_is_refused(tmp_path, content, named):
    (tmp_path / "bad.dmn").write_text(content)
    with pytest.raises(InputError, match=named):
        decide(tmp_path / "bad.dmn", {"x": 1})


@pytest.mark.parametrize("doubled", ["d{0} + d{0}", "[d{0}, d{0}]"])
def test_a_value_cannot_grow_without_bound(tmp_path, doubled):
    chain = [literal("d0", '"a"'), *(literal(f"d{i + 1}", doubled.format(i)) for i in range(60))]
    with pytest.raises(InputError, match="over 20,000"):
        decide(written(tmp_path, *chain), {})
