import gzip
import tempfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fairness_core import audit
from fairness_core.data.reading import limits, staging, text
from fairness_core.engine.scale import choice, duck
from tests.engine.scale.comparing import ROLES, assert_same, messy_rows, refusal

ROWS = messy_rows(400)[["group", "actual", "score", "age", "amount"]].assign(note="Café\nau lait")
OPTIONS = {"score": "score", "protected": ["group", "age"], "bins": {"age": [40]}}
CLEAN, SIMPLE = ROWS.to_csv(index=False), ROWS.drop(columns="note")
LINES = SIMPLE.to_csv(index=False).splitlines(keepends=True)
SUMS = ",,{},{},{}\n".format(*SIMPLE.sum(numeric_only=True))
TEXTS = {
    "line breaks in cells": CLEAN,
    "decimal commas": ROWS.to_csv(index=False, sep=";", decimal=","),
    "a title and a total": "Loans, March\n\n" + "".join(LINES) + "Total" + SUMS,
    "sums with no label": "".join(LINES) + SUMS,
    "empty rows and the header again": "".join([*LINES[:90], ",,,,\n\n", LINES[0], ",,,,5\n", *LINES[90:]]),
    "short rows": "".join([*LINES[:200], "Male,Yes,0.5,30\n", *LINES[200:], "Male,No,0.2,31\n"]),
    "markers": SIMPLE.to_csv(index=False, na_rep="n/a"),
    "percentages": SIMPLE.assign(score=(100 * SIMPLE["score"]).map("{:.2f}%".format, "ignore")).to_csv(
        index=False
    ),
    "cp1252": CLEAN.replace("Male", "Mâle célibataire").encode("cp1252"),
    "utf-16": ROWS.to_csv(index=False, sep="\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode("utf-8-sig")),
}


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(staging, "BLOCK_BYTES", 5000)
    monkeypatch.setattr(text, "_PIECE_BYTES", 501)


def saved(folder, content):
    path = folder / "loans.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("kind", TEXTS)
def test_a_messy_csv_is_read_as_pandas_reads_it(kind, tmp_path, small_blocks):
    assert_same(saved(tmp_path, TEXTS[kind]), "duckdb", **OPTIONS)


@pytest.mark.parametrize("line", ["Male,Yes,high,30,1\n", "Male,Yes,0.5,30,1,2,3\n", "Male,Yes,inf,30,1\n"])
def test_a_bad_line_far_down_is_named_as_pandas_names_it(line, tmp_path, small_blocks):
    path = saved(tmp_path, "".join([*LINES[:300], line, *LINES[300:]]))
    assert refusal(path, "duckdb", **OPTIONS) == refusal(path, "pandas", **OPTIONS)


def test_a_change_of_decimal_mark_between_blocks_is_refused(tmp_path, small_blocks):
    rows = ["group;actual;score\n", *["a;1;0.75\n", "b;0;0.25\n"] * 300, *["a;1;0,75\n", "b;0;0,25\n"] * 900]
    assert "mixes decimal points" in refusal(saved(tmp_path, "".join(rows)), "duckdb", score="score")


@pytest.mark.parametrize("kind", [pa.float32(), pa.decimal128(38, 20), pa.string()], ids=str)
def test_a_score_on_the_threshold_stays_on_it_whatever_its_type(kind, tmp_path, banded):
    scores = (
        pa.array([Decimal(f"{score:.1f}") for score in ROWS["score"].fillna(0)]).cast(pa.string()).cast(kind)
    )
    table = pa.Table.from_pandas(SIMPLE.drop(columns="score")).append_column("score", scores)
    pq.write_table(table, tmp_path / "loans.parquet")
    assert_same(tmp_path / "loans.parquet", "duckdb", **OPTIONS, threshold=0.7)


def test_names_and_values_are_never_sql(tmp_path):
    names = {"group": "a\".b'); DROP TABLE x; --", "score": "* `s`", "actual": "C0"}
    rows = SIMPLE.replace({"Male": "'); --"}).rename(columns=names).assign(c0=1)
    path = tmp_path / "it's [a] file*.parquet"
    pd.concat([rows, rows.iloc[:0].reindex([0, 1])]).to_parquet(path, index=False)
    rows.iloc[:50].to_parquet(tmp_path / "it's a file.parquet")
    found = assert_same(path, "duckdb", protected=[names["group"]], score=names["score"], target="C0")
    assert "'); --" in set(found.tables["groups"]["group"])
    assert found.rows["read"] == len(rows)


def test_a_folder_of_partitions_and_a_pattern_are_one_table(tmp_path):
    rows = SIMPLE.assign(branch=np.resize(["007", "7", "a/b c", None], len(SIMPLE)))
    rows.to_parquet(tmp_path / "loans", partition_cols=["branch"])
    (tmp_path / "loans" / "_SUCCESS").touch()
    options = {"score": "score", "protected": ["branch", "group"]}
    expected = audit(rows, **ROLES | options).groups
    for path in (tmp_path / "loans", tmp_path / "loans" / "*" / "*.parquet"):
        pd.testing.assert_frame_equal(assert_same(path, "duckdb", **options).tables["groups"], expected)


@pytest.mark.parametrize("engine", ["pandas", "duckdb"])
@pytest.mark.parametrize(
    ("add", "complaint"),
    [
        (lambda folder: SIMPLE.drop(columns="age").to_parquet(folder / "b.parquet"), "only one has 'age'"),
        (lambda folder: SIMPLE.assign(score="high").to_parquet(folder / "b.parquet"), "of different types"),
        (lambda folder: (folder / "b.parquet").write_text("PAR1"), "b.parquet is damaged"),
        (lambda folder: (folder / "b.csv").write_text(CLEAN), "b.csv, which would be left out"),
        (lambda folder: (folder / "_delta_log").mkdir(), "a Delta table"),
    ],
)
def test_parts_that_are_not_one_table_are_refused(add, complaint, engine, tmp_path):
    SIMPLE.to_parquet(tmp_path / "a.parquet")
    add(tmp_path)
    assert complaint in refusal(tmp_path, engine, score="score")


def test_the_engine_is_chosen_by_the_memory_that_is_free(tmp_path, monkeypatch):
    path = saved(tmp_path, CLEAN)
    assert audit(path, **ROLES, score="score").result.spec.engine is None
    monkeypatch.setattr(choice, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(choice, "available_memory", lambda: 50_000)
    assert audit(path, **ROLES, score="score").result.spec.engine == "duckdb"
    complaint = refusal(path, None, score="score", membership={"age": ["score"]})
    assert "too large for this machine's memory" in complaint
    assert "Counting probable groups needs every row" in complaint


def test_a_file_past_the_size_limit_goes_to_duckdb_and_leaves_nothing_behind(tmp_path, monkeypatch):
    path, scratch = saved(tmp_path, TEXTS["gzip"]), tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.chdir(scratch)
    monkeypatch.setattr(choice, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    assert audit(path, **ROLES, score="score").rows["read"] == len(ROWS)
    assert "no column called" in refusal(path, None, score="rating")
    assert not list(scratch.iterdir())


def test_duckdb_fetches_no_extension():
    with duck.started() as backend:
        settings = dict(backend.connection.sql("SELECT name, value FROM duckdb_settings()").fetchall())
    assert settings["autoinstall_known_extensions"] == settings["autoload_known_extensions"] == "false"


def test_every_type_of_parquet_column_makes_the_same_groups(tmp_path):
    days = pd.to_datetime(["2024-01-31", "2024-02-29", None])
    kinds = {
        "flag": pa.array([True, False, None]),
        "small": pa.array([1, 2, None], pa.uint8()),
        "long": pa.array([2**63 + 1, 2**63 + 2, 5], pa.uint64()),
        "single": pa.array([0.1, 0.7, np.nan], pa.float32()),
        "money": pa.array([Decimal("1.50"), Decimal("2.00"), None]),
        "day": pa.array(days).cast(pa.date32()),
        "time": pa.array(days),
        "bytes": pa.array([b"\xff", b"a", None]),
        "levels": pa.array(["01", "1", None]).dictionary_encode(),
        "digits": pa.array(["1", "2.0", "NA"]),
        "person": pa.array([{"sex": "F"}, {"sex": "M"}, None]),
        "visits": pa.array([[1], [], None]),
    }
    table = pa.table(kinds).take(np.arange(len(SIMPLE)) % 3)
    for name in ("actual", "score"):
        table = table.append_column(name, pa.array(SIMPLE[name], from_pandas=True))
    pq.write_table(table, tmp_path / "kinds.parquet")
    protected = [*kinds.keys() - {"person", "visits"}, "person.sex"]
    assert_same(tmp_path / "kinds.parquet", "duckdb", score="score", protected=sorted(protected))
