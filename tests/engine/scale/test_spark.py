"""One test, so that Java starts once however the suite is shared out."""

import shutil

import numpy as np
import pyarrow as pa
import pytest

from fairness_core import audit
from tests.engine.scale.comparing import GROUPINGS, ROLES, SYSTEMS, assert_same, messy_rows, refusal

sql = pytest.importorskip("pyspark.sql", reason="Install the spark extra.")
ROWS = messy_rows(600)


@pytest.fixture
def session():
    if not shutil.which("java"):
        pytest.skip("Spark needs Java 17 or later.")
    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.sql.shuffle.partitions": "2",
    }
    session = sql.SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    yield session
    session.stop()


def test_local_spark_gives_the_numbers_of_pandas(session, banded, tmp_path, monkeypatch):
    monkeypatch.setattr("fairness_core.engine.scale.sums.ROUNDS", 0)
    name = "gr.oup `x`"
    rows = ROWS.rename(columns={"group": name}).astype({"points": "str"})
    frame = session.createDataFrame(pa.Table.from_pandas(rows))
    options = {"protected": [name], "weight": "weight"}
    assert_same(rows, None, frame, **options, **SYSTEMS["a lowest fraction"])
    assert_same(rows, None, frame, **options, **SYSTEMS["amounts"])
    assert_same(rows, None, frame, **options, **SYSTEMS["decisions"], id="age")
    assert "summed by Spark" in refusal(frame, "pandas")

    ROWS.assign(branch=np.resize(["007", "7"], len(ROWS))).to_parquet(
        tmp_path / "p[1]", partition_cols=["branch"]
    )
    assert_same(tmp_path / "p[1]", "spark", **SYSTEMS["an implied cut"], protected=["branch"])

    ROWS.to_csv(tmp_path / "rows.csv", sep=";", decimal=",", index=False)
    assert_same(tmp_path / "rows.csv", "spark", **SYSTEMS["ties at the threshold"], **GROUPINGS[1])

    options = (
        ROLES | SYSTEMS["decisions"] | {"protected": [name], "only": ["tradeoff", "scan"], "sample_rows": 300}
    )
    engine = audit(frame, **options).result.provenance["engine"]
    assert engine["name"] == "spark"
    assert 220 < engine["sample_rows"] < 380


def test_a_machine_without_java_is_told_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    assert "Install Java 17" in refusal(ROWS, "spark", decision="decided")
