"""Handing a file, a pandas DataFrame or a Spark DataFrame to an engine."""

import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import narwhals as nw
import pandas as pd
import pyarrow as pa

from fairness_core.blocks import Notice
from fairness_core.data.columns import with_file_spellings
from fairness_core.data.reading import Source
from fairness_core.data.reading.delimited import find_grid
from fairness_core.data.reading.numbers import as_numbers
from fairness_core.data.reading.parquet import INDEX, footers, mixed_types, plain_column
from fairness_core.data.reading.parts import partition_values, root_of
from fairness_core.data.reading.raw import Header, no_rows
from fairness_core.data.reading.table import format_of, is_json
from fairness_core.data.reading.text import read_text
from fairness_core.engine.loader import tidied
from fairness_core.engine.scale.backend import Backend
from fairness_core.engine.scale.roles import Roles
from fairness_core.engine.scale.table import LargeTable
from fairness_core.errors import InputError, Problems, listed
from fairness_core.spec.audit_spec import AuditSpec


def opened(
    data: Any, spec: AuditSpec, backend: Backend, columns: Collection[str] | None, cleanup: ExitStack
) -> LargeTable:
    """`columns` saves copying the others, where the table has to be copied."""
    if isinstance(data, pd.DataFrame):
        return _from_pandas(tidied(data), spec, backend, columns)
    if not isinstance(data, Source):
        return _table(backend, data, data.columns, "the table")
    kind = format_of(data)
    if kind == "parquet":
        return replace(_from_parquet(data, backend), reading=spec, parquet=data.name)
    content, notices = read_text(data, spec.encoding, on_disk=True) if kind == "text" else (None, [])
    if content is None or is_json(data, content):
        text = f"{backend.title} is given CSV and Parquet files, and {data.name} is neither."
        raise InputError(text, "Save it as one of those, or choose the engine pandas.", "engine")
    from fairness_core.data.reading.staging import stage

    backend.require_local_files(data.name)
    grid = find_grid(data.name, content, spec.header_row, columns)
    numbers = Roles.of(spelt(spec, grid.header.names)).numbers
    file, path = _temporary_file(cleanup)
    more, staged = stage(grid, spec, numbers, file)
    frame = backend.numbered(backend.parquet([path], None))
    names = dict(zip(grid.header.wanted_names, frame.columns, strict=True))
    return LargeTable(backend, frame, names, spec, grid.decimal, notices + more, staged)


def spelt(spec: AuditSpec, names: Collection[str]) -> AuditSpec:
    problems = Problems()
    spec = with_file_spellings(spec, pd.DataFrame(columns=list(names)), problems)
    problems.raise_any()
    return spec


def _temporary_file(cleanup: ExitStack) -> tuple[IO[bytes], Path]:
    """It holds people's rows. Where a file can be opened without a name, even a killed program leaves none."""
    descriptors = Path(f"/proc/{os.getpid()}/fd")
    if descriptors.is_dir():
        file = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        return file, descriptors / str(file.fileno())
    path = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="fairness-")), "rows.parquet")
    return cleanup.enter_context(path.open("wb")), path


def _from_pandas(
    frame: pd.DataFrame, spec: AuditSpec, backend: Backend, columns: Collection[str] | None
) -> LargeTable:
    numbers, arrays = Roles.of(spelt(spec, frame.columns)).numbers, {}
    for position in Header.of(list(frame.columns), columns).wanted:
        column = frame.iloc[:, position]
        values = as_numbers(column, spec.decimal) if column.name in numbers else column
        try:
            array = pa.array(values, from_pandas=True)
        except pa.ArrowException:
            array = pa.array(column.astype("str"), from_pandas=True)
        array = plain_column(pa.chunked_array(array))
        arrays[column.name] = array.cast(pa.string()) if pa.types.is_null(array.type) else array
    single = {name: array for name, array in arrays.items() if not pa.types.is_nested(array.type)}
    names = {name: f"c{i}" for i, name in enumerate(single)}
    native = backend.arrow(pa.table(list(single.values()), list(names.values())))
    return LargeTable(backend, backend.numbered(native), names)


def _from_parquet(source: Source, backend: Backend) -> LargeTable:
    parts = footers(source)
    if not any(part.num_rows for part in parts):
        raise no_rows(source.name)
    first, *others = (part.schema.to_arrow_schema() for part in parts)
    for column in first:
        kinds = {column.type, *(kind for other in others for kind in _types(other, column.name))}
        # DuckDB widens whole numbers to floats without loss. Spark reads every part as it does one of them.
        is_widened = backend.name == "duckdb" and all(map(_widens, kinds))
        if len({_stored_as(kind) for kind in kinds}) > 1 and not is_widened:
            raise mixed_types(source, column.name)
    root = root_of(source.path)
    outside = partition_values(source.parts[0], root) if source.parts else {}
    is_partitioned = any(name not in first.names for name in outside)
    native = backend.parquet([part.path for part in source.files], root if is_partitioned else None)
    # DuckDB renames a column whose name another has in another case.
    names = [*first.names, *native.columns[len(first) :]]
    return _table(backend, native, names, source.name)


def _types(schema: pa.Schema, name: str) -> list[pa.DataType]:
    return [schema.field(index).type for index in schema.get_all_field_indices(name)]


def _stored_as(kind: pa.DataType) -> str:
    return str(kind.value_type if pa.types.is_dictionary(kind) else kind).removeprefix("large_")


def _widens(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_float64(kind))


def _table(backend: Backend, native: Any, names: list[str], source: str) -> LargeTable:
    frame = backend.numbered(native)
    leaves = [
        leaf
        for name, (column, kind) in zip(names, frame.collect_schema().items(), strict=True)
        if not name.startswith(INDEX)
        for leaf in _leaves(name, nw.col(column), kind)
    ]
    lists = [name for name, column in leaves if column is None]
    single = [(name, column) for name, column in leaves if column is not None]
    if not single:
        raise InputError(f"{source} has no column of single values.", "Export one flat record per row.")
    header = Header.of([name for name, _ in single], None)
    frame = frame.select(**{f"v{i}": column for i, (_, column) in enumerate(single)})
    notices = [Notice("info", f"Left out {listed(lists)} of {source}: each cell is a list.")] if lists else []
    columns = dict(zip(header.names, frame.columns, strict=True))
    return LargeTable(backend, frame, columns, notices=notices + header.notices(source))


def _leaves(name: str, column: nw.Expr, kind: Any) -> Iterator[tuple[str, nw.Expr | None]]:
    """A record's fields are columns called `record.field`. A list is not a column."""
    if kind == nw.Struct:
        for part in kind.fields:
            yield from _leaves(f"{name}.{part.name}", column.struct.field(part.name), part.dtype)
    else:
        yield name, None if kind.is_nested() else column
