import pytest

from fairness_core.engine.scale import sums

pytest.register_assert_rewrite("tests.engine.scale.comparing")


@pytest.fixture
def banded(monkeypatch):
    """A few hundred rows are then treated as millions would be, in bands wide enough to matter."""
    monkeypatch.setattr(sums, "HEAD_ROWS", 12)
    monkeypatch.setattr(sums, "BANDS", 30)
    monkeypatch.setattr(sums, "CROWDED", 3)
