"""Users' own metrics: a Python function, or a typed formula that is parsed and never run as code."""

import ast
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from fairness_core.data.rows import Rows
from fairness_core.data.sums import Counts
from fairness_core.errors import InputError, listed
from fairness_core.metrics.catalogue import OUTCOME_METRICS
from fairness_core.metrics.count_metrics import KNOWN, CountMetric, Formula
from fairness_core.metrics.metric import Metric
from fairness_core.metrics.row_metrics import MeanOrShare

MAX_FORMULA_LENGTH = 300

Term = Callable[[Counts], Any]
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_OF_ONE = {"sqrt": np.sqrt, "log": np.log, "abs": np.abs}
_OF_SEVERAL = {"min": np.minimum, "max": np.maximum}
_NAMES: dict[str, Term] = {name: operator.attrgetter(name) for name in (*KNOWN, "n")} | {
    metric.name: metric.function if isinstance(metric, Formula) else metric.value
    for metric in OUTCOME_METRICS
    if isinstance(metric, CountMetric) and metric.name != "for"
}


def count_metric(name: str, function: Term, higher_is_better: bool | None = None) -> Metric:
    """A metric of `tp`, `fp`, `fn`, `tn` and `n`, such as `lambda c: (c.fp + 5 * c.fn) / c.n`.

    The cells are numpy arrays. Unless told, it finds which way is better by trying a good model and a poor one.
    """
    probe = Formula(name, name, function)
    try:
        good, poor = probe.value(Counts.of(np.array([[45.0, 5, 5, 45], [30, 20, 20, 30]])))
    except Exception as error:
        remedy = "Write it with numpy operations on c.tp, c.fp, c.fn, c.tn and c.n, which are arrays."
        raise InputError(f"The metric '{name}' failed on a table of counts: {error}.", remedy) from error
    found = 0 if np.isclose(good, poor) else int(np.nan_to_num(np.sign(good - poor)))
    quality = found if higher_is_better is None else 1 if higher_is_better else -1
    return Formula(name, _title(name), function, style="number", quality=quality, meaning="Your own metric")


def mean_metric(
    name: str,
    function: Callable[[Rows], Any],
    per: Callable[[Rows], np.ndarray] | None = None,
    higher_is_better: bool | None = None,
    needs_outcome: bool = True,
) -> Metric:
    """The mean of a value for each row, such as `lambda r: abs(r.predicted - r.actual) > 500`, for any task.

    With `per`, it is the total of `function` over the total of `per`.
    """
    quality = 0 if higher_is_better is None else 1 if higher_is_better else -1
    return MeanOrShare(
        name, _title(name), function, per, style="number", quality=quality,
        needs=(), needs_outcome=needs_outcome, meaning="Your own metric",
    )  # fmt: skip


def formula_metric(name: str, text: str) -> Metric:
    try:
        if len(text) > MAX_FORMULA_LENGTH:
            raise SyntaxError(f"it is over {MAX_FORMULA_LENGTH} characters long")
        tree = ast.parse(
            text.strip().lower().replace("^", "**").replace("×", "*").replace("−", "-"), mode="eval"
        )
        term = _term(tree.body)
    except (SyntaxError, ValueError, OverflowError) as error:
        raise InputError(
            f"The formula for '{name}' cannot be read: {getattr(error, 'msg', error)}.",
            f"Use numbers, + - * / ^, brackets, {listed([*_OF_ONE, *_OF_SEVERAL], quote=False)}, "
            "with tp, fp, fn, tn, n or a rate such as tpr.",
            "formula",
        ) from None
    metric = count_metric(name, lambda counts: term(counts) + 0 * counts.tp)
    assert isinstance(metric, Formula)
    return Formula(
        name, metric.title, metric.function, style="number", quality=metric.quality, meaning=text.strip()
    )


def _title(name: str) -> str:
    words = name.replace("_", " ")
    return words[:1].upper() + words[1:]


def _term(node: ast.expr) -> Term:
    match node:
        case ast.Constant(value=int() | float() as value):
            number = float(value)
            return lambda _: number
        case ast.Name(id=name) if name in _NAMES:
            return _NAMES[name]
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _applied(_OPERATORS[type(op)], [left, right])
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
            return _applied(_OPERATORS[type(op)], [operand])
        case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in _OF_ONE:
            return _applied(_OF_ONE[name], [argument])
        case ast.Call(func=ast.Name(id=name), args=[_, _, *_] as arguments, keywords=[]) if (
            name in _OF_SEVERAL
        ):
            return _applied(lambda *values: reduce(_OF_SEVERAL[name], values), arguments)
    raise SyntaxError(f"'{ast.unparse(node)}' is not allowed")


def _applied(function: Callable[..., Any], arguments: list[ast.expr]) -> Term:
    terms = [_term(argument) for argument in arguments]
    return lambda counts: function(*(term(counts) for term in terms))
