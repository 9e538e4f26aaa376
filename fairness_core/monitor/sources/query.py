"""The rows of the operator's SQL query."""

from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from fairness_core.errors import InputError
from fairness_core.monitor.config import Config, SourceConfig
from fairness_core.monitor.history.database import complaint, engine_for

MAX_CELLS = 100_000_000
_CHUNK_ROWS = 50_000


def queried(source: SourceConfig, config: Config) -> pd.DataFrame:
    """The query goes as it was written, in a transaction that is never committed."""
    engine = engine_for(source.address, config.folder)
    if engine.name == "sqlite" and not Path(str(engine.url.database)).is_file():
        raise InputError(f"{engine.url.database} does not exist.", "Check the source's url.")
    parts, cells = [], 0
    try:
        with engine.connect().execution_options(stream_results=True, no_parameters=True) as connection:
            answer = connection.exec_driver_sql(str(source.query).strip().rstrip(";"))
            columns = list(answer.keys())
            for rows in answer.partitions(_CHUNK_ROWS):
                if (cells := cells + len(rows) * len(columns)) > MAX_CELLS:
                    text = f"The query returns more than the limit of {MAX_CELLS:,} cells."
                    raise InputError(text, "Select fewer columns or days, or export each batch as Parquet.")
                parts.append(pd.DataFrame.from_records(rows, columns=columns, coerce_float=True))
    except sa.exc.SQLAlchemyError as error:
        raise InputError(
            f"The query failed: {complaint(error, config)}.", "Check it and the database."
        ) from None
    if len(set(columns)) < len(columns):
        raise InputError("The query returns two columns of the same name.", "Rename one with AS.")
    return pd.concat(parts, ignore_index=True).infer_objects() if parts else pd.DataFrame()
