"""The report as GitHub-flavoured Markdown."""

import base64
import re
from collections.abc import Iterator, Sequence

from fairness_core.blocks import (
    Block,
    Bullets,
    Chart,
    Details,
    Document,
    KeyFigures,
    Notice,
    SignOff,
    Table,
    Text,
    Verdict,
)
from fairness_core.report import palette
from fairness_core.report.printable import one_line, printable
from fairness_core.report.writers.appendix import with_appendix
from fairness_core.report.writers.cells import (
    numeric_columns,
    sign_off_table,
    signed,
)
from fairness_core.report.writers.chart_tables import rows_table

_SYNTAX = re.compile(r"[\\`*\[\]~$|#]|(?<![^\W_])_|_(?![^\W_])|^[-+](?![\d.])")
_LIST_NUMBER = re.compile(r"^(\d+)([.)](?: |$))")
# Links, mentions, emoji, icons and arrows are found after escapes are read. A zero-width space stops them.
_FOUND_IN_TEXT = re.compile(r"(:(?=[^\s\d])|:(?=\w+:)|@|www(?=\.)|(?<!\S)[-<>~](?=[-=>]))", re.IGNORECASE)
_ENTITY = re.compile(r"&(?=#?\w+;)")


def inert(text: str) -> str:
    """`text` on one line, escaped so that Markdown shows it as it is."""
    text = _ENTITY.sub("&amp;", _FOUND_IN_TEXT.sub("\\1\u200b", one_line(text)))
    text = _LIST_NUMBER.sub(r"\1\\\2", _SYNTAX.sub(r"\\\g<0>", text))
    return text.replace("<", "&lt;").replace(">", "&gt;")


def markdown_bytes(document: Document) -> bytes:
    """Pictures are held at the end of the file, so that the source reads as text."""
    pictures: list[bytes] = []
    parts = [f"# {inert(document.title)}", inert(document.subtitle)]
    for section in with_appendix(document):
        parts += [f"## {inert(section.title)}", *_parts(section.blocks, 3, pictures)]
    parts += [
        f"[picture-{number}]: data:image/png;base64,{base64.b64encode(png).decode()}"
        for number, png in enumerate(pictures, 1)
    ]
    return ("\n\n".join(filter(None, parts)) + "\n").encode()


def _parts(blocks: Sequence[Block], level: int, pictures: list[bytes]) -> Iterator[str]:
    inner = level
    for block in blocks:
        match block:
            case Text(role="heading"):
                yield _heading(block.text, level)
                inner = level + 1
            case Text(role="code"):
                fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
                yield f"{fence}\n{printable(block.text)}\n{fence}"
            case Text(role="comment"):
                yield "\n>\n".join(f"> {inert(line)}" for line in block.text.splitlines() if line.strip())
            case SignOff():
                yield _table(sign_off_table(block))
            case Text():
                yield _marked(block.text, {"finding": "**", "caption": "*"}.get(block.role, ""))
            case Bullets():
                yield "\n".join(f"- {inert(item)}" for item in block.items)
            case Verdict():
                yield f"> {_marked(signed(block.status), '**')}\n>\n> {inert(block.text)}"
            case Notice():
                yield f"> **{palette.LEVELS[block.level][0]}.** {inert(block.text)}"
            case KeyFigures():
                for_each = (
                    (inert(f.label), _marked(signed(f.value), "**"), inert(f.note)) for f in block.figures
                )
                yield "\n".join(f"- {label}: {value}{note and '. '}{note}" for label, value, note in for_each)
            case Table():
                yield from (_marked(block.title, "**"), _table(block), _marked(block.caption, "*"))
            case Chart():
                yield from _chart(block, pictures)
            case Details():
                yield _heading(block.title, inner)
                yield from _parts(block.blocks, inner + 1, pictures)


def _chart(chart: Chart, pictures: list[bytes]) -> Iterator[str]:
    """The figures follow the picture, which some sites do not show."""
    from fairness_core.report.writers.pictures import chart_pngs

    yield _marked(chart.title, "**")
    for png in chart_pngs(chart):
        pictures.append(png)
        yield f"![Chart: {inert(chart.title)}][picture-{len(pictures)}]"
    if table := rows_table(chart):
        yield _table(table)
    yield _marked(chart.caption, "*")


def _heading(text: str, level: int) -> str:
    return f"{'#' * min(level, 6)} {inert(text)}"


def _marked(text: str, mark: str) -> str:
    return f"{mark}{inert(text)}{mark}" if text.strip() else ""


def _table(table: Table) -> str:
    lines = [
        [inert(name) for name in table.columns],
        ["---:" if numeric else "---" for numeric in numeric_columns(table)],
        *([inert(signed(cell)) for cell in row] for row in table.rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
