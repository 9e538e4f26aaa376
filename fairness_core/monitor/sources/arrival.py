"""A batch as its source offers it now."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.blocks import Notice
from fairness_core.data.reading import Source
from fairness_core.data.reading.names import column_key
from fairness_core.data.reading.raw import no_rows
from fairness_core.engine.inputs import Rows


@dataclass(frozen=True)
class Arrival:
    """`key` stays the same when the batch changes, and `fingerprint` does not. `facts` are kept for next time.

    The `content` of a period is fetched only if it is needed.
    """

    key: str
    label: str
    dated: date
    fingerprint: str
    content: Rows | Callable[[], pd.DataFrame]
    facts: dict[str, Any] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()

    @property
    def rows(self) -> Rows:
        return self.content() if callable(self.content) else self.content


def is_empty(error: Exception, content: object) -> bool:
    """A holiday's export has a header and no rows. That is no data, rather than a failure."""
    return isinstance(content, Source) and getattr(error, "problems", None) == no_rows(content.name).problems


def stacked(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Columns are matched as a person would match them."""
    first = {column_key(name): name for frame in reversed(frames) for name in frame}
    alike = [frame.rename(columns=lambda name: first[column_key(name)]) for frame in frames]
    return pd.concat(alike, ignore_index=True)


def row_hashes(frame: pd.DataFrame) -> np.ndarray:
    """A column of whole numbers hashes the same after a blank has made it one of floats."""
    kinds = {name: float if dtype.kind in "iufb" else "str" for name, dtype in frame.dtypes.items()}
    return pd.util.hash_pandas_object(frame.astype(kinds), index=False).to_numpy()


def digest(hashes: np.ndarray) -> str:
    """The same for any order of the rows, as a database returns them in any."""
    return f"{len(hashes)}:{hashes.sum():x}"
