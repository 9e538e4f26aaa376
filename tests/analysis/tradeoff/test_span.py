import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from fairness_core.analysis.tradeoff.span import Span

OF_ONE = [
    np.negative,
    np.abs,
    np.sqrt,
    np.log,
    np.square,
    np.exp,
    lambda x: x**3,
    lambda x: x**-1,
    lambda x: x**0.5,
]
OF_TWO = [
    np.add,
    np.subtract,
    np.multiply,
    np.divide,
    np.power,
    np.minimum,
    lambda x, y: np.where(x > y, x, 1 - y),
]
FORMULAS = st.recursive(
    st.sampled_from([lambda x, y: x, lambda x, y: y, lambda x, y: 0 * x + 2]),
    lambda parts: (
        st.builds(lambda f, a: lambda x, y: f(a(x, y)), st.sampled_from(OF_ONE), parts)
        | st.builds(lambda f, a, b: lambda x, y: f(a(x, y), b(x, y)), st.sampled_from(OF_TWO), parts, parts)
    ),
    max_leaves=5,
)


@settings(max_examples=300)
@given(FORMULAS)
def test_a_span_holds_every_finite_value(formula):
    random = np.random.default_rng(0)
    low = random.integers(-3, 4, (2, 60)).astype(float)
    high = low + random.integers(0, 3, low.shape)
    inside = low[:, None] + (high - low)[:, None] * random.integers(0, 5, (2, 40, 1)) / 4
    with np.errstate(all="ignore"):
        values, span = formula(*inside), formula(*Span(low, high))
        slack = 1e-9 * (1 + np.abs(values))
        assert not (np.isfinite(values) & ((values < span.low - slack) | (values > span.high + slack))).any()
