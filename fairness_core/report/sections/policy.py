"""A policy's findings with their pages and quotations, its chapters, and the personal data that was masked."""

import pandas as pd

from fairness_core.blocks import Block, Bullets, Cell, Details, Section, Table, Text, Verdict
from fairness_core.content.documents.parts import page_range
from fairness_core.content.result import ReviewResult
from fairness_core.errors import counted, listed
from fairness_core.report.sections.review.words import Row, capital, count, records, shortened, status

FIRST_SHOWN, MOST_SHOWN, CLOSEST_SHOWN = 25, 200, 10
# Below this cosine, texts seldom share more than legal style.
_WEAK_MATCH = 0.4
_QUOTED = 2000
_FORMS = {"row": "table", "note": "note", "heading": "heading", "margin": "header, footer or margin"}
_METHOD = [
    "A clause is a paragraph, a table's row with its headers, a note, or a list item with the words that lead into it.",
    "Each is judged alone, so an exception that is stated elsewhere is not seen. Lawful distinctions may be flagged, "
    "and a neutral rule that burdens one group may not be.",
    "Pages are counted from the first page of the file, and may differ from the numbers printed on them.",
]
_LAW_METHOD = (
    "The provision is the closest in meaning among the laws given. It may not be the one that applies."
)


def sections(result: ReviewResult) -> list[Section]:
    return [*_findings(result), _chapters(result), _personal_data(result)]


def _findings(result: ReviewResult) -> list[Section]:
    items = result.items
    flagged, has_laws = records(items[items["biased"].fillna(False)]), "provision" in items
    blocks: list[Block] = []
    if flagged:
        law = " Each quotes the closest provision of the laws given, for a lawyer to check." * has_laws
        blocks.append(
            Text(f"{counted(len(flagged), 'clause')} to check, in the document's order.{law}", "finding")
        )
        blocks += (block for item in flagged[:FIRST_SHOWN] for block in _finding(item))
    if rest := flagged[FIRST_SHOWN:MOST_SHOWN]:
        blocks.append(Details(f"The next {len(rest)}", [block for item in rest for block in _finding(item)]))
    if len(flagged) > MOST_SHOWN:
        blocks.append(Text(f"The CSV, Excel and JSON files hold all {len(flagged):,}.", "caption"))
    if near := records(closest_calls(items)):
        table = Table(
            "", ["Where", "Clause"], [[_place(item), shortened(item["text"], 400)] for item in near]
        )
        why = Text("The judge ranked these highest among the rest.", "caption")
        blocks.append(
            Details(f"Not flagged, but worth reading: {counted(len(near), 'clause')}", [why, table])
        )
    if left := records(items[~items["judged"]]):
        rows = [[_place(item), shortened(item["text"]), item["not_judged"]] for item in left[:MOST_SHOWN]]
        table = Table("", ["Where", "Clause", "Why"], rows)
        blocks.append(Details(f"To read yourself: {counted(len(left), 'clause')} not judged", [table]))
    method = Details("Method", [Bullets(_METHOD + [_LAW_METHOD] * has_laws)])
    return [Section("findings", "Findings", [*blocks, method])] if blocks else []


def closest_calls(items: pd.DataFrame) -> pd.DataFrame:
    """Where a clause that a local judge missed is most likely to be."""
    passed = items[~items["biased"].fillna(True) & (items["score"] > 0)]
    return passed.drop_duplicates("text").nlargest(CLOSEST_SHOWN, "score")


def _finding(item: Row) -> list[Block]:
    about = ": ".join(filter(None, (item["dimension"], ", ".join(item["groups"]))))
    triggers = ", ".join(f"“{shortened(phrase, 80)}”" for phrase in item["triggers"])
    said = [
        about and f"{capital(about)}.",
        item["kind"] and f"Kind of bias: {item['kind']}.",
        item["reason"] or (triggers and f"Trigger words: {triggers}."),
    ]
    notes = [" ".join(filter(None, said)), item["rewrite"] and f"Neutral rewrite: “{item['rewrite']}”"]
    if item.get("provision"):
        source = ", ".join(filter(None, (item["law"], item["provision_place"])))
        weak = ", a weak match" * (item["similarity"] < _WEAK_MATCH)
        notes.append(f"Closest provision{weak} ({source}): “{shortened(item['provision'], _QUOTED)}”")
    return [
        Text(_place(item), "heading"),
        Verdict(status(item), f"“{shortened(item['text'], _QUOTED)}”"),
        *([Bullets(notes)] if (notes := list(filter(None, notes))) else []),
    ]


def _place(item: Row) -> str:
    pages = page_range(item["page"], item["last_page"])
    places = [
        pages and f"Page{'s' * ('–' in pages)} {pages}",
        shortened(item["chapter"], 60),
        f"clause {item['clause']}" if item["clause"] else shortened(item["section"], 60),
        _FORMS.get(item["form"]),
    ]
    return capital(" · ".join(filter(None, places))) or f"Paragraph {item['row'] + 1:,}"


def _chapters(result: ReviewResult) -> Section:
    items, details = result.items, result.details
    rows: list[list[Cell]] = []
    for _, chapter in items.groupby((items["chapter"] != items["chapter"].shift()).cumsum()):
        pages = chapter[["page", "last_page"]].stack().dropna()
        rows.append(
            [
                shortened(chapter["chapter"].iloc[0], 80) or "Outside any chapter",
                *([page_range(pages.min(), pages.max()) if len(pages) else ""] if details["pages"] else []),
                *(count(int(n)) for n in (len(chapter), chapter["biased"].sum(), (~chapter["judged"]).sum())),
            ]
        )
    chapters = items["chapter"][items["chapter"] != ""].nunique()
    sizes = {"page": details["pages"], "chapter": chapters, "table": details["tables"], "clause": len(items)}
    has = listed((counted(size, noun) for noun, size in sizes.items() if size), quote=False)
    columns = ["Chapter", *["Pages"] * bool(details["pages"]), "Clauses", "Flagged", "Not judged"]
    table = [Table("", columns, rows[:MOST_SHOWN])] if chapters else []
    return Section("chapters", "Chapters", [Text(f"The document has {has}.", "finding"), *table])


def _personal_data(result: ReviewResult) -> Section:
    masked = result.details["masked"]
    total, destination = sum(masked.values()), result.judge["destination"]
    found = (
        f"Personal data was masked in {counted(total, 'place')}."
        if total
        else "No personal data was detected."
    )
    sent = f"Only the masked clauses went to {destination}." if destination else "Nothing left this machine."
    rows: list[list[Cell]] = [[f"[{kind}]", count(number)] for kind, number in masked.items()]
    limits = (
        "Detection misses some names and addresses, and cannot tell when a job title or a story identifies someone. "
        "Read the masked copy before you share it."
    )
    table = [Table("", ["Shown as", "Places"], rows)] if rows else []
    return Section(
        "personal_data",
        "Personal data",
        [Text(f"{found} {sent}", "finding"), *table, Text(limits, "caption")],
    )
