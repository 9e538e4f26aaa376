"""What differs between the engines: how a table is opened, sampled and fetched."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import narwhals as nw
import pyarrow as pa

Frame = nw.LazyFrame[Any]


class Backend(Protocol):
    """`native` is the engine's own lazy table."""

    name: str
    title: str
    version: str

    def parquet(self, files: Sequence[Path], partitioned_in: Path | None) -> Any: ...

    def arrow(self, table: pa.Table) -> Any: ...

    def require_local_files(self, name: str) -> None:
        """Refuse if the engine cannot read this machine's temporary files."""

    def numbered(self, native: Any) -> Frame:
        """With the columns called c0, c1 and so on, so that no name of the user's reaches a query."""

    def sample(self, frame: Frame, fraction: float, seed: int) -> Frame: ...

    def fetch(self, frame: Frame) -> pa.Table: ...
