"""A document's parts as GitHub-flavoured Markdown, with a comment where each page begins."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from fairness_core.content.documents.parts import BULLET, Part

# Brackets are left alone unless they would make a link, so that [name] reads as it is.
_SYNTAX = re.compile(r"[\\`*_~|<$]|&(?=#?\w+;)|(?<=\])[(:]|^[#>+=-]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)] )")


def markdown_of(parts: Sequence[Part], unread_pages: Sequence[int] = ()) -> str:
    blocks, page, unread = [], 0, list(unread_pages)
    body = [part for part in parts if part.kind != "margin"]
    for _, group in groupby(
        enumerate(body), lambda pair: pair[1].level if _is_row(pair[1]) else -1 - pair[0]
    ):
        first, *others = (part for _, part in group)
        while unread and unread[0] <= (first.page or 0):
            blocks.append(_unread(unread.pop(0)))
        if first.page and first.page > page:
            blocks.append(f"<!-- page {(page := first.page)} -->")
        blocks.append("\n".join(_table([first, *others])) if _is_row(first) else _block(first))
    blocks += map(_unread, unread)
    if margins := [f"- {_escaped(part.text)}" for part in parts if part.kind == "margin"]:
        blocks += ["---", "*In the headers, footers and margins:*", "\n".join(margins)]
    return "\n\n".join(blocks) + "\n"


def _is_row(part: Part) -> bool:
    return part.kind in ("header", "row")


def _unread(page: int) -> str:
    return f"*Page {page} could not be read.*"


def _block(part: Part) -> str:
    text = _escaped(f"{'' if part.marker == BULLET else part.marker} {part.text}")
    if part.kind == "heading":
        return f"{'#' * min(part.level, 6)} {text}"
    # Markdown would renumber a list that other paragraphs interrupt.
    text = _LIST_NUMBER.sub(r"\1\\\2", text)
    return f"- {text}" if part.marker == BULLET else f"> {text}" if part.kind == "note" else text


def _table(rows: Sequence[Part]) -> Iterator[str]:
    width, has_header = len(rows[0].cells), rows[0].kind == "header"
    header = map(_escaped, rows[0].cells) if has_header else [""] * width
    for cells in (header, ["---"] * width, *(map(_escaped, row.cells) for row in rows[has_header:])):
        yield f"| {' | '.join(cells)} |"


def _escaped(text: str) -> str:
    return _SYNTAX.sub(r"\\\g<0>", " ".join(text.split()))
