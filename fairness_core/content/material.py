"""What is to be reviewed, as a table with one row for each item."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from fairness_core.blocks import Notice
from fairness_core.content.judge import Item
from fairness_core.data.reading import LoadedTable, Source, read_table
from fairness_core.data.reading.columns import typed_frame
from fairness_core.data.reading.delimited import read_delimited
from fairness_core.data.reading.names import column_key, find_column
from fairness_core.data.reading.table import format_of
from fairness_core.data.reading.text import first_byte, read_text
from fairness_core.errors import InputError, Problems, listed
from fairness_core.spec.options.base import as_text
from fairness_core.spec.options.reading import ReadingOptions
from fairness_core.spec.review_spec import ReviewSpec

MAX_ITEMS = 200_000
TEXT_NAMES = ("text", "response", "completion", "output", "answer", "reply", "content", "sentence", "message")


@dataclass(frozen=True)
class Material:
    """`frame` has `text` or `image`, perhaps `prompt`, and any other columns. `details` is plain JSON.

    `images` has a picture for each row, or why it has none. `by` names the columns to compare rates by.
    """

    kind: Literal["texts", "images", "document"]
    frame: pd.DataFrame
    notices: Sequence[Notice] = ()
    details: dict[str, Any] = field(default_factory=dict)
    images: Sequence[bytes | InputError] = ()
    by: Sequence[str] = ()

    def items(self) -> list[Item | InputError]:
        prompts = as_texts(self.frame["prompt"]) if "prompt" in self.frame else [""] * len(self.frame)
        if self.kind != "images":
            texts = as_texts(self.frame["text"])
            return [Item(text, prompt or None) for text, prompt in zip(texts, prompts, strict=True)]
        return [
            image if isinstance(image, InputError) else Item("", prompt or None, image)
            for image, prompt in zip(self.images, prompts, strict=True)
        ]


def as_texts(column: pd.Series) -> list[str]:
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    texts = ("" if is_blank else str(as_text(cell)) for cell, is_blank in cells)
    return [unicodedata.normalize("NFC", text).replace("\xa0", " ").strip() for text in texts]


def table_of(data: Source | pd.DataFrame, spec: ReviewSpec) -> LoadedTable:
    if isinstance(data, pd.DataFrame):
        table = LoadedTable(data.rename(columns=str).reset_index(drop=True))
        if table.frame.columns.has_duplicates:
            raise InputError("Two columns have the same name.", "Give them different names.", "data")
    else:
        reading = ReadingOptions(sheet=spec.sheet, header_row=spec.header_row, encoding=spec.encoding)
        table = _one_column(data, spec, reading) or read_table(data, reading)
    if table.frame.empty:
        raise InputError("There is nothing to review.", "Give at least one row.", "data")
    if len(table.frame) > MAX_ITEMS:
        raise InputError(f"There are more than the limit of {MAX_ITEMS:,} rows.", "Review a sample.", "data")
    return table


def _one_column(source: Source, spec: ReviewSpec, reading: ReadingOptions) -> LoadedTable | None:
    """Prose is full of commas and semicolons, which in a file of one column separate nothing.

    That is a file whose header is a text column's name alone, or a .txt file in which no column is named.
    """
    if format_of(source) != "text" or spec.image:
        return None
    content, notices = read_text(source, spec.encoding)
    start, names = first_byte(content), [*TEXT_NAMES, "prompt", column_key(spec.text or "text")]
    opening = content[start : start + 10_000].decode(errors="ignore").splitlines()
    is_list = source.name.lower().endswith(".txt") and not (spec.text or spec.header_row)
    # A blank line ends a title. In a list of texts, it is only spacing.
    has_title = not is_list and opening[1:2] in ([""], ['""']) and not any(_named_cells(opening[0], names))
    top = spec.header_row or (3 if has_title else 1)
    lines = [
        (number, line)
        for number, line in enumerate(opening[top - 1 :], top)
        if line.strip() and not line.startswith(("#", "sep="))
    ]
    # The second line tells a header from a title, such as "Responses", above a wider table.
    named = [_named_cells(line, names) for _, line in lines[:2]]
    if len(named) == 2 and named[0] == [True] and not any(named[1]):
        from_header = reading.model_copy(update={"header_row": lines[0][0]})
        raw = read_delimited(source, content, from_header, None, separator="\x1f")
        return LoadedTable(typed_frame(raw, reading)[0], [*notices, *raw.notices])
    has_header = bool(named) and len(named[0]) > 1 and any(named[0])
    if is_list and not has_header:
        texts = [line.decode() for line in content[start:].splitlines() if line.strip()]
        return LoadedTable(pd.DataFrame({"text": texts}), notices)
    return None


def _named_cells(line: str, names: Sequence[str]) -> list[bool]:
    return [_is_named(cell.strip('"'), names) for cell in re.split("[,;|\t]", line)]


def _is_named(label: str, names: Sequence[str]) -> bool:
    return column_key(label) in names or column_key(label).removesuffix("s") in names


def usual_column(frame: pd.DataFrame, *names: str) -> str | None:
    """The column with the first of these names that the table has."""
    found = (label for name in names for label in frame if _is_named(label, [name]))
    return next(found, None)


def text_column(frame: pd.DataFrame, spec: ReviewSpec) -> str:
    if spec.text:
        return find_column(frame, spec.text, "text")
    if column := usual_column(frame, *TEXT_NAMES):
        return column
    others = [name for name in frame if not pd.api.types.is_numeric_dtype(frame[name])]
    if len(others) != 1:
        choices = listed(others or frame, 20, last="or")
        raise InputError("It is not clear which column holds the text.", f"Choose {choices}.", "text")
    return others[0]


def texts_in(table: LoadedTable, spec: ReviewSpec) -> Material:
    column = text_column(table.frame, spec)
    frame, by = with_roles(table.frame, spec, "text", column)
    chosen = (
        [] if spec.text or frame.shape[1] == 1 else [Notice("info", f"The column '{column}' was judged.")]
    )
    return Material("texts", frame, [*table.notices, *chosen], by=by)


def with_roles(
    frame: pd.DataFrame, spec: ReviewSpec, role: str, column: str
) -> tuple[pd.DataFrame, list[str]]:
    """The table with its content under the name `role` and its prompts under `prompt`, and the `by` columns."""
    problems, by = Problems(), []
    prompt = usual_column(frame, "prompt")
    with problems.gather():
        prompt = find_column(frame, spec.prompt, "prompt") if spec.prompt else prompt
    for name in spec.by:
        with problems.gather():
            by.append(find_column(frame, name, "by"))
    problems.raise_any()
    roles = ({prompt: "prompt"} if prompt else {}) | {column: role}
    names = out_of_the_way(frame.columns.difference(list(roles)), ("text", "prompt", "image")) | roles
    frame = frame.rename(columns=names)
    frame = frame.assign(**{name: as_texts(frame[name]) for name in roles.values()})
    return frame, [names.get(name, name) for name in dict.fromkeys(by)]


def out_of_the_way(columns: Sequence[str], needed: Sequence[str]) -> dict[str, str]:
    """New names for the user's columns that could be mistaken for the review's own."""
    reserved, taken, names = set(map(column_key, needed)), set(map(column_key, columns)), {}
    for column in columns:
        if column_key(column) in reserved:
            name = f"input_{column}"
            while column_key(name) in taken:
                name = f"input_{name}"
            taken.add(column_key(name))
            names[column] = name
    return names
