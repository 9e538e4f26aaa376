"""DuckDB, in this process: bounded memory, no downloads, and nothing left on disk."""

import glob
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import narwhals as nw
import pyarrow as pa

from fairness_core.data.reading.memory import available_memory
from fairness_core.engine.scale.backend import Frame
from fairness_core.errors import InputError

MOST_MEMORY = 1 << 30
LEAST_MEMORY = 1 << 27
_HASHES = 2**32


@dataclass
class Duck:
    connection: duckdb.DuckDBPyConnection
    name: str = "duckdb"
    title: str = "DuckDB"
    version: str = duckdb.__version__

    def parquet(self, files: Sequence[Path], partitioned_in: Path | None) -> duckdb.DuckDBPyRelation:
        paths = [glob.escape(str(file.absolute())) for file in files]
        # A relation reads its variable each time that it runs, so each has its own.
        variable = f"files_{uuid.uuid4().hex}"
        self.connection.execute(f"SET VARIABLE {variable} = ?", [paths])
        # Without `hive_types_autocast`, a folder called `branch=007` names a code.
        return self.connection.sql(
            f"FROM read_parquet(getvariable('{variable}'), union_by_name = {len(files) > 1}, "
            f"hive_partitioning = {partitioned_in is not None}, hive_types_autocast = false)"
        )

    def arrow(self, table: pa.Table) -> duckdb.DuckDBPyRelation:
        return self.connection.from_arrow(table)

    def require_local_files(self, name: str) -> None:
        pass

    def numbered(self, native: duckdb.DuckDBPyRelation) -> Frame:
        return nw.from_native(
            native.project(", ".join(f"#{i + 1} AS c{i}" for i in range(len(native.columns))))
        )

    def sample(self, frame: Frame, fraction: float, seed: int) -> Frame:
        # DuckDB's own samples change from run to run when it uses several threads.
        drawn = frame.to_native().project(
            f"*, hash(hash(row_number() OVER ()), {seed:d}) % {_HASHES} AS draw"
        )
        return nw.from_native(drawn).filter(nw.col("draw") < round(fraction * _HASHES)).drop("draw")

    def fetch(self, frame: Frame) -> pa.Table:
        return frame.collect("pyarrow").to_native()


@contextmanager
def started() -> Iterator[Duck]:
    with tempfile.TemporaryDirectory(prefix="fairness-") as spill:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "enable_external_file_cache": False,
            "memory_limit": f"{max(min(MOST_MEMORY, available_memory() // 2), LEAST_MEMORY)}B",
            "python_enable_replacements": False,
            "temp_directory": spill,
        }
        with duckdb.connect(config=config) as connection:
            connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
            try:
                yield Duck(connection)
            except RuntimeError as error:
                # DuckDB turns Ctrl+C into this.
                if str(error) == "Query interrupted":
                    raise KeyboardInterrupt from None
                raise
            except duckdb.OutOfMemoryException:
                remedy = "Free some memory, or some room in the temporary folder, or audit fewer attributes at once."
                raise InputError("DuckDB ran out of room.", remedy) from None
            except (duckdb.IOException, duckdb.InvalidInputException, duckdb.DataError) as error:
                text = f"DuckDB cannot read the data: {str(error).splitlines()[0].rstrip('.')}."
                raise InputError(text, "Check that the files are whole, and export them again.") from None
