import pytest

from fairness_core.content.endpoint import cache
from fairness_core.models import connection
from tests.content.stand_in import stand_in


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    """No test reads or writes the user's own cache, or sends their keys."""
    monkeypatch.setattr(cache, "user_cache_path", lambda _: tmp_path / "cache")
    monkeypatch.setattr(connection, "FIRST_PAUSE_SECONDS", 0)
    for variable in ("FAIRNESS_JUDGE_TOKEN", "FAIRNESS_SYSTEM_TOKEN"):
        monkeypatch.delenv(variable, raising=False)
    return tmp_path / "cache" / "answers"


@pytest.fixture
def server():
    with stand_in() as running:
        yield running
