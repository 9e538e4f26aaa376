"""Parquet, with its size checked from the footer before any of it is expanded."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fairness_core.blocks import Notice
from fairness_core.data.reading import limits
from fairness_core.data.reading.numbers import widened
from fairness_core.data.reading.parts import partition_values, root_of
from fairness_core.data.reading.raw import Header, RawTable, damaged
from fairness_core.data.reading.source import Source
from fairness_core.errors import InputError, listed

# The columns in which pandas saves an index that has no name.
INDEX = "__index_level_"


def read_parquet(source: Source, columns: Collection[str] | None) -> RawTable:
    if source.parts:
        return _read_parts(source, columns)
    with _opened(source) as stream:
        return _read(stream, source.name, columns)


def footers(source: Source) -> list[pq.FileMetaData]:
    """Each part's description of itself. Parts that are not of one table are refused."""
    found, names, root = [], {}, root_of(source.path)
    for part in source.files:
        with _opened(part) as stream:
            found.append(pq.read_metadata(stream))
            inside = [name for name in found[-1].schema.to_arrow_schema().names if not name.startswith(INDEX)]
        names[part.name] = {*inside, *(partition_values(part.path, root) if source.parts else ())}
        first = next(iter(names))
        if differing := names[part.name] ^ names[first]:
            raise InputError(
                f"{first} and {part.name} are not parts of one table: only one has {listed(sorted(differing))}.",
                "Give files that have the same columns.",
            )
    return found


@contextmanager
def _opened(source: Source) -> Iterator[pa.NativeFile]:
    try:
        with pa.OSFile(str(source.path)) as stream:
            yield stream
    except (pa.ArrowException, OSError, UnicodeError):
        raise damaged(source.name, "a Parquet file") from None


def _read_parts(source: Source, columns: Collection[str] | None) -> RawTable:
    footers(source)
    root, parts, size = root_of(source.path), [], 0
    for part in source.files:
        raw = read_parquet(part, columns)
        table, outside = raw.table, partition_values(part.path, root)
        outside = {name: text for name, text in outside.items() if name not in raw.header.names}
        for name, text in outside.items():
            table = table.append_column(name, pa.repeat(pa.scalar(text, pa.string()), len(table)))
        header = Header.of([*raw.header.written, *outside], columns)
        parts.append(replace(raw, header=header, table=table.select(header.wanted_names)))
        limits.check_expanded_size(source.name, size := size + table.nbytes)
    stacked = {}
    for name in parts[0].header.wanted_names:
        pieces = [part.table[name] for part in parts]
        if len({piece.type for piece in pieces}) > 1:
            pieces = [widened(piece) if pa.types.is_floating(piece.type) else piece for piece in pieces]
        try:
            tables = [pa.table({name: piece}) for piece in pieces]
            stacked[name] = pa.concat_tables(tables, promote_options="permissive")[name]
        except pa.ArrowException:
            raise mixed_types(source, name) from None
    return replace(parts[0], table=pa.table(stacked))


def mixed_types(source: Source, column: str) -> InputError:
    text = f"Column '{column}' is of different types in the parts of {source.name}."
    return InputError(text, "Save every part with the same types.")


def _read(stream: pa.NativeFile, name: str, columns: Collection[str] | None) -> RawTable:
    metadata = pq.read_metadata(stream)
    limits.check_shape(name, metadata.num_columns)
    leaves = [metadata.schema.column(index) for index in range(metadata.num_columns)]
    lists = dict.fromkeys(leaf.path.split(".")[0] for leaf in leaves if leaf.max_repetition_level)
    usable = [
        index
        for index, leaf in enumerate(leaves)
        if not leaf.max_repetition_level and not leaf.path.startswith(INDEX)
    ]
    if not usable:
        raise InputError(f"{name} has no column of single values.", "Export one flat record per row.")
    header = Header.of([leaves[index].path for index in usable], columns)
    wanted = [usable[position] for position in header.wanted]
    limits.check_shape(name, len(wanted), metadata.num_rows)
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    size = sum(group.column(index).total_uncompressed_size for group in groups for index in wanted)
    limits.check_expanded_size(name, size)
    limits.check_expanded_size(
        name, metadata.num_rows * sum(max(leaves[index].length, 0) for index in wanted)
    )

    # Text is read as a dictionary first: one long value on every row takes almost no room in the file.
    texts = [leaves[index].path for index in wanted if leaves[index].physical_type == "BYTE_ARRAY"]
    table = pq.ParquetFile(stream, metadata=metadata, read_dictionary=texts).reader.read_all(wanted)
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    limits.check_expanded_size(name, sum(map(_text_bytes, table.columns)))
    table = pa.table([plain_column(column) for column in table.columns], names=header.wanted_names)
    notices = [Notice("info", f"Left out {listed(lists)} of {name}: each cell is a list.")] if lists else []
    return RawTable(header, table, notices=notices)


def _text_bytes(column: pa.ChunkedArray) -> int:
    if not pa.types.is_dictionary(column.type) or pa.types.is_primitive(column.type.value_type):
        return 0
    lengths = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in column.chunks)
    return sum(pc.sum(chunk).as_py() or 0 for chunk in lengths)


def plain_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without dictionaries or extension types. Bytes that are not text, such as UUIDs, become hexadecimal."""
    if isinstance(column.type, pa.BaseExtensionType):
        column = pa.chunked_array([chunk.storage for chunk in column.chunks], column.type.storage_type)
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if "binary" not in str(column.type):
        column.validate(full=True)
        return column
    try:
        return column.cast(pa.large_string())
    except pa.ArrowInvalid:
        return pa.chunked_array([[(cell or b"").hex() for cell in column.to_pylist()]], pa.large_string())
