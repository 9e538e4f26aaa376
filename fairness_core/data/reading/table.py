"""One entry for every format. The content decides the format, because files are often misnamed."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal

import pandas as pd

from fairness_core.blocks import Notice
from fairness_core.data.reading import layout, limits, sas, workbook
from fairness_core.data.reading.columns import typed_frame
from fairness_core.data.reading.delimited import read_delimited
from fairness_core.data.reading.raw import UNNAMED, RawTable, damaged, no_rows
from fairness_core.data.reading.source import Source
from fairness_core.data.reading.text import FORMATS, Content, first_byte, not_a_table, read_text
from fairness_core.errors import InputError, counted
from fairness_core.spec.options.reading import ReadingOptions

_NEVER_TEXT = {
    "parquet": "a Parquet file",
    "pq": "a Parquet file",
    "sas7bdat": "a SAS file",
    "xpt": "a SAS file",
}
_JSON = ("json", "jsonl", "ndjson")
EXTENSIONS = ("csv", "tsv", "txt", "gz", "xlsx", "xlsm", "xlsb", "xls", "ods", *_JSON, *_NEVER_TEXT)


@dataclass(frozen=True)
class LoadedTable:
    frame: pd.DataFrame
    notices: list[Notice] = field(default_factory=list)


def read_table(source: Source, spec: ReadingOptions, columns: Collection[str] | None = None) -> LoadedTable:
    """The file's rows in order. `columns` saves reading the others, and changes nothing else."""
    raw = _read_raw(source, spec, columns)
    header = raw.header
    frame, notices = typed_frame(raw, spec)
    # A column of numbers without gaps shows at no cost that no row is empty or a second header.
    is_solid = any(column.dtype.kind in "if" and not column.hasnans for _, column in frame.items())
    if not is_solid and (stray := layout.stray_rows(raw)).any():
        if len(header.wanted) < len(header.names):
            whole = read_table(source, spec)
            return replace(whole, frame=whole.frame.filter(header.wanted_names))
        frame, notices = typed_frame(replace(raw, table=raw.table.filter(~stray)), spec)
        notices.append(stray_notice(source.name, int(stray.sum())))
    if frame.empty:
        raise no_rows(source.name)
    unused = [name for name in frame if name.startswith(UNNAMED) and frame[name].isna().all()]
    frame = frame.drop(columns=unused) if unused else frame
    if layout.ends_in_sums(frame):
        frame = frame.iloc[:-1]
        notices.append(sums_notice(source.name))
    if len(header.wanted) < len(header.names):
        frame.attrs["unread_columns"] = tuple(name for name in header.names if name not in frame)
    return LoadedTable(frame, [*raw.notices, *header.notices(source.name), *notices])


def stray_notice(name: str, count: int) -> Notice:
    return Notice("info", f"Left out {counted(count, 'row')} of {name}: empty, or the header again.")


def sums_notice(name: str) -> Notice:
    return Notice("info", f"Left out the last row of {name}: it sums the rows above.")


def format_of(source: Source) -> Literal["workbook", "parquet", "sas", "text"]:
    if source.parts:
        return "parquet"
    start, extension = source.start(), _extension(source)
    if not start:
        raise InputError(f"{source.name} is empty.", "Check that the export finished.")
    if start.startswith((workbook.ZIP, workbook.COMPOUND_FILE)):
        return "workbook"
    if start.startswith((b"PAR1\x15", b"PAR1\x19")) or (
        start.startswith(b"PAR1") and extension in _NEVER_TEXT
    ):
        return "parquet"
    if start.startswith((sas.DATA_SET, sas.TRANSPORT)):
        return "sas"
    if extension in _NEVER_TEXT:
        raise damaged(source.name, _NEVER_TEXT[extension])
    if start.startswith(
        (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
    ):
        raise not_a_table(source.name)
    return "text"


def is_json(source: Source, content: Content) -> bool:
    """Or else it is delimited text."""
    opening = content[first_byte(content) : 1024].lstrip()
    if re.match(rb"<(!doctype|html|\?xml|table|meta|head)", opening, re.IGNORECASE):
        raise InputError(
            f"{source.name} is a web page or XML, not a table.", f"Open it and save it as {FORMATS}."
        )
    return _extension(source) in _JSON or bool(re.match(rb'(\[\s*)?\{\s*"', opening))


def _extension(source: Source) -> str:
    return source.name.lower().removesuffix(".gz").rpartition(".")[2]


def _read_raw(source: Source, spec: ReadingOptions, columns: Collection[str] | None) -> RawTable:
    kind = format_of(source)
    if kind == "parquet":
        from fairness_core.data.reading.parquet import read_parquet

        return read_parquet(source, columns)
    limits.check_file_size(source.name, source.path.stat().st_size)
    if kind == "workbook":
        return workbook.read_workbook(source, spec, columns)
    if kind == "sas":
        return sas.read_sas(source, spec.encoding, columns)
    content, notices = read_text(source, spec.encoding)
    if is_json(source, content):
        from fairness_core.data.reading.json_rows import read_json

        raw = read_json(source.name, content, columns)
    else:
        raw = read_delimited(source, content, spec, columns)
    return replace(raw, notices=notices + raw.notices)
