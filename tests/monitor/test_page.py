"""Making a monitor in the dashboard, without a browser."""

import pickle

import pytest
from sklearn.linear_model import LogisticRegression

from fairness_core.monitor.views.standing import settings_blocks
from fairness_core.monitor.views.trends import trend_section
from tests.monitor.kit import OPTIONS, batch
from tests.ui.conftest import configure  # noqa: F401
from tests.ui.test_pages import session  # noqa: F401


def test_one_group_can_be_followed_batch_by_batch(site, session):  # noqa: F811
    site.add().run(batch().assign(sex=["a", "b", "c", "c"] * 500))
    session.workspace.settings = session.workspace.settings.model_copy(update={"monitor_config": site.file})
    for group, names in ((None, ["sex a", "sex b"]), ("b", ["sex b"])):
        session.go("monitor").set("One group", group)
        (chart,) = session.app.get("plotly_chart")
        assert [name for name in ("sex a", "sex b") if name in chart.proto.spec] == names


def test_the_trend_draws_the_group_that_the_alert_names_even_if_it_is_the_largest(site):
    site.add(model_version="v7").run(
        batch().assign(sex=["a", "a", "b", "b", "a"] * 400, approved=[1, 0, 1, 1, 0] * 400)
    )
    chart = trend_section(site.standing, "sex").blocks[0]
    assert "33.3% for sex a" in site.standing.verdict.text and chart.title.endswith("against sex b")
    assert chart.layers[-1].y == pytest.approx([1 / 3])
    assert "v7" in str(settings_blocks(site.standing)) and "0.80 to 1.25" in str(
        settings_blocks(site.standing)
    )


def test_an_uploaded_model_outlives_the_visit_and_a_date_column_is_back_filled(site, session):  # noqa: F811
    rows = batch(rows=600).assign(decided_on=["2026-03-02", "2026-03-09"] * 300)
    model = LogisticRegression().fit(rows[["income"]], rows["income"] > 48)
    site.drop(rows)
    session.workspace.settings = session.workspace.settings.model_copy(update={"monitor_config": site.file})
    session.upload("data", "march.csv", rows).upload("model", "../my model.pkl", pickle.dumps(model))
    session.workspace.change(**OPTIONS | {"target": None, "score": None, "id": None})
    with session.workspace.editing() as state:
        state.memory["monitor tab "] = "New monitor"
    session.go("monitor").set("Name", "no spaces")
    session.control("Make the monitor").click().run()
    assert "cannot be called" in session.text
    session.set("Name", "m")
    session.set("A batch is", "week")
    session.control("Make the monitor").click().run()
    assert "Week of 9 Mar 2026" in session.text and not session.app.exception

    session.workspace.delete()
    (run,) = site.run(batch(seed=1, rows=300).assign(decided_on="2026-03-16")).runs
    assert {row["feature"] for row in site.history.result(run)["group_drivers"]} == {"income"}
    assert site.standing.monitor.uploaded
    assert [path.name for path in (site.folder / "monitor-files").rglob("*.pkl")] == ["_my_model.pkl"]
    site.history.remove("m")
    assert not list(site.folder.rglob("*.pkl"))
