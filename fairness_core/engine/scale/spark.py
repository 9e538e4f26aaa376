"""Spark: the session of the DataFrame that was given, the one that is running, or a new one."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import narwhals as nw
import pyarrow as pa

from fairness_core.engine.scale.backend import Frame
from fairness_core.errors import InputError

_JAVA = "Install Java 17 or later and set JAVA_HOME, or choose the engine duckdb."
_CLUSTER_SETTINGS = ("SPARK_REMOTE", "SPARK_HOME", "SPARK_CONF_DIR", "PYSPARK_SUBMIT_ARGS", "MASTER")
# While files are opened: a folder called `branch=007` names a code, and `Sex` is not `sex`.
_OPENING = {
    "spark.sql.sources.partitionColumnTypeInference.enabled": "false",
    "spark.sql.caseSensitive": "true",
}


@dataclass
class Spark:
    session: Any
    version: str
    name: str = "spark"
    title: str = "Spark"

    def parquet(self, files: Sequence[Path], partitioned_in: Path | None) -> Any:
        before = {key: self.session.conf.get(key) for key in _OPENING}
        reader = self.session.read
        if partitioned_in:
            reader = reader.option("basePath", f"file:{partitioned_in.absolute().as_posix()}")
        paths = (re.sub(r"[][*?{}\\]", r"\\\g<0>", f"file:{file.absolute().as_posix()}") for file in files)
        try:
            for key, value in _OPENING.items():
                self.session.conf.set(key, value)
            return reader.parquet(*paths)
        finally:
            for key, value in before.items():
                self.session.conf.set(key, value)

    def arrow(self, table: pa.Table) -> Any:
        return self.session.createDataFrame(table)

    def require_local_files(self, name: str) -> None:
        if not self.session.conf.get("spark.master", "").startswith("local"):
            raise InputError(
                f"{name} is text on this machine, which a Spark cluster cannot be given.",
                "Save it as Parquet, or read it with Spark and pass the DataFrame to audit() in Python.",
                "engine",
            )

    def numbered(self, native: Any) -> Frame:
        return nw.from_native(native.toDF(*(f"c{i}" for i in range(len(native.columns)))))

    def sample(self, frame: Frame, fraction: float, seed: int) -> Frame:
        return nw.from_native(frame.to_native().sample(fraction=fraction, seed=seed))

    def fetch(self, frame: Frame) -> pa.Table:
        return frame.collect("pyarrow").to_native()


@contextmanager
def started(session: Any = None) -> Iterator[Spark]:
    """The session is left running, because it belongs to the whole program."""
    try:
        from py4j.protocol import Py4JJavaError
        from pyspark.errors import PySparkException
    except ImportError:
        remedy = 'In the checkout, run: pip install ".[spark]"'
        raise InputError("The Spark engine needs PySpark.", remedy, "engine") from None
    session = session or _session()
    try:
        yield Spark(session, session.version)
    except (PySparkException, Py4JJavaError) as error:
        cause = str(getattr(error, "java_exception", error)).strip().splitlines()[0].rstrip(".")
        raise InputError(f"Spark stopped: {cause[:400]}.", "See its log for the rest.", "engine") from None


def _session() -> Any:
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import SparkSession

    if session := SparkSession.getActiveSession():
        return session
    home = os.environ.get("JAVA_HOME")
    if not os.environ.get("SPARK_REMOTE") and not shutil.which("java", path=home and str(Path(home, "bin"))):
        raise InputError("Spark needs Java, and there is none.", _JAVA, "engine")
    builder = SparkSession.builder.appName("Fairness Workbench")
    settings = {"ui.enabled": "false", "ui.showConsoleProgress": "false", "log.level": "ERROR"}
    if not any(map(os.environ.get, _CLUSTER_SETTINGS)):
        # Spark would otherwise listen on the network, with no password.
        settings |= {"driver.bindAddress": "127.0.0.1", "driver.host": "127.0.0.1"}
    for key, value in settings.items():
        builder = builder.config(f"spark.{key}", value)
    try:
        return builder.getOrCreate()
    except PySparkRuntimeError:
        raise InputError("Spark could not start its Java process.", _JAVA, "engine") from None
