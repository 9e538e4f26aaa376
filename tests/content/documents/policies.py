"""Writes a policy of 30 pages, with discriminatory clauses and personal data at known places."""

import json
import random
import re
import tomllib
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

import typst

PAGES, CLAUSES_ON_A_PAGE = 30, 8
HANDBOOK = Path(__file__).with_name("handbook.toml")
_STYLE = """
#set page(header: text(8pt)[Example Holdings #h(1fr) Internal], footer: context [Page #counter(page).display()])
#set par(justify: true)
#set text(hyphenate: true)
"""
_STAFF = [
    ["Name", "Role", "Date of birth", "Telephone", "Email"],
    [
        "{Ingrid Halvorsen}",
        "First aider",
        "{1975-06-30}",
        "{0161 496 0754}",
        "{ingrid.halvorsen@example.org}",
    ],
    ["{Kwabena Boateng}", "Fire warden", "{9 Jan 1991}", "{07700 900772}", "{kboateng@example.org}"],
]


@dataclass
class Policy:
    path: Path
    planted: dict[str, int] = field(default_factory=dict)
    personal: list[str] = field(default_factory=list)


def pdf(path, source):
    path.write_bytes(typst.compile(source.encode(), ignore_system_fonts=True))
    return path


def write_policy(path, wording=HANDBOOK, columns=1):
    """A PDF or a DOCX file. An ordinary clause is one to three ordinary sentences."""
    words, policy, chance = tomllib.loads(wording.read_text("utf-8")), Policy(path), random.Random(0)

    def plain(text):
        policy.personal += re.findall(r"\{(.+?)\}", text)
        return re.sub("[{}]", "", text)

    planted, personal = list(words["planted"]), cycle(words["personal"])
    planted_on = sorted(chance.choices(range(1, PAGES + 1), k=len(planted)))
    pages = []
    for page in range(1, PAGES + 1):
        chapter, place = divmod(page - 1, PAGES // len(words["chapters"]))
        texts = [
            " ".join(chance.sample(words["ordinary"], chance.randint(1, 3))) for _ in range(CLAUSES_ON_A_PAGE)
        ]
        for slot in chance.sample(range(CLAUSES_ON_A_PAGE), planted_on.count(page)):
            policy.planted[planted[0]] = page
            texts[slot] = f"{chance.choice(['', chance.choice(words['ordinary'])])} {planted.pop(0)}".strip()
        texts.append(plain(next(personal)))
        blocks = [("chapter", f"{chapter + 1}. {words['chapters'][chapter]}")] * (place == 0)
        blocks += [
            ("clause", f"{chapter + 1}.{place * len(texts) + n} {text}") for n, text in enumerate(texts, 1)
        ]
        if page == 14:
            blocks += [("section", plain("Notes from {Priyanka Deshmukh}"))]
            blocks += [("table", [[plain(cell) for cell in row] for row in _STAFF])]
        pages.append(blocks)
    if path.suffix == ".docx":
        _word(path, pages)
    else:
        body = "\n#pagebreak()\n".join("\n\n".join(_typst(*block) for block in page) for page in pages)
        narrow = "#set page(columns: 2, height: 17cm)\n" * (columns == 2)
        pdf(path, f"{_STYLE}{narrow}#title[{words['title']}]\n{body}")
    return policy


def _typst(kind, content):
    if kind == "table":
        cells = ", ".join(json.dumps(cell) for row in content for cell in row)
        return f'#place(bottom, float: true, scope: "parent", table(columns: {len(content[0])}, {cells}))'
    return {"chapter": "= ", "section": "== ", "clause": ""}[
        kind
    ] + f"#{json.dumps(content, ensure_ascii=False)}"


def _word(path, pages):
    import docx

    document = docx.Document()
    for number, blocks in enumerate(pages):
        if number:
            document.add_page_break()
        for kind, content in blocks:
            if kind == "table":
                word_table(document, content)
            else:
                document.add_paragraph(content, {"chapter": "Heading 1", "section": "Heading 2"}.get(kind))
    document.save(path)


def word_table(document, rows):
    table = document.add_table(len(rows), len(rows[0]), "Table Grid")
    for row, texts in zip(table.rows, rows, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    return table


def leaked(personal, sent):
    """The values of which any telling word, or run of digits, is in what was sent."""
    telling = (re.findall(r"[^\W\d]{4,}|\d{4,}", value.split("@")[0]) or [value] for value in personal)
    return sorted(
        {
            value
            for value, words in zip(personal, telling, strict=True)
            if any(re.search(rf"\b{re.escape(word)}\b", sent) for word in words)
        }
    )
