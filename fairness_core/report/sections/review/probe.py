"""A probe: the audit of its decisions, the prompts whose answer changed, and the answers with no decision."""

from fairness_core.blocks import (
    Block,
    Cell,
    KeyFigure,
    KeyFigures,
    Number,
    Section,
    Status,
    Table,
    Text,
    Verdict,
)
from fairness_core.content.result import ReviewResult
from fairness_core.errors import counted, listed
from fairness_core.report.finding import headline
from fairness_core.report.phrases import group_name
from fairness_core.report.sections.metrics import attribute_section
from fairness_core.report.sections.review.words import capital, count, records, share, shortened

EXAMPLES = 10


def sections(result: ReviewResult) -> list[Section]:
    audit = result.audit
    gaps = [attribute_section(audit, name) for name in audit.references] if audit else []
    return [_summary(result), *gaps, *_changes(result), *_undecided(result)]


def _summary(result: ReviewResult) -> Section:
    items, system = result.items, result.judge
    prompts, blank = items["prompt_number"].nunique(), int(items["decision"].isna().sum())
    asked = f"The model {system['destination']}" if result.spec.system_model else system["name"]
    scope = f"{asked} was asked {counted(prompts, 'prompt')}, each with {items['term'].nunique():,} terms."
    figures = [
        KeyFigure(
            "Answers", count(len(items)), f"{blank:,} with no decision" if blank else "Each gives a decision"
        ),
        KeyFigure("Prompts with mixed decisions", count(len(_mixed(result))), f"of {prompts:,}"),
    ]
    blocks: list[Block] = [
        Text(scope),
        _verdict(result),
        KeyFigures(figures),
        *result.notices,
    ]
    if not (pairs := result.table("pairs")).empty:
        rows: list[list[Cell]] = [
            [
                row["attribute"],
                f"{row['group']} against {row['reference']}",
                *(count(row[name]) for name in ("worse", "better")),
                count(row["prompts"] - row["worse"] - row["better"]),
                Number(row["p_adjusted"], "p"),
            ]
            for row in records(pairs)
        ]
        caption = (
            "The counts are of prompts. The p-value is a sign test of worse against better, adjusted for the number "
            "of rows. It can show that the term matters while the size of the gap is still uncertain."
        )
        columns = ["Attribute", "Groups", "Did worse", "Did better", "The same", "p"]
        blocks += _clear_pairs(result)
        blocks.append(Table("Prompt by prompt", columns, rows, caption))
    return Section("summary", "Summary", blocks)


def _verdict(result: ReviewResult) -> Verdict:
    is_outside = result.audit is not None and result.audit.verdict == "outside"
    if result.details["unevenly_answered"] and not is_outside:
        text = (
            "The system withholds a decision from some groups more often, so their rates cannot be compared."
        )
        return Verdict(Status("Answered unevenly", "warning"), text)
    if result.audit is None:
        remedy = "Ask for one word, or name the positive and negative answers."
        return Verdict(
            Status("No decisions to audit", "neutral"), f"Too few answers give a clear decision. {remedy}"
        )
    return headline(result.audit)


def _clear_pairs(result: ReviewResult) -> list[Block]:
    pairs = result.table("pairs")
    sentences = [
        f"{capital(group_name(row['attribute'], row['group']))} did worse than {row['reference']} on "
        f"{counted(row['worse'], 'prompt')} and better on {row['better']:,}."
        for row in records(pairs[pairs["p_adjusted"] < 1 - result.spec.confidence].nsmallest(3, "p"))
    ]
    opening = "Prompt by prompt, the term alone changes decisions by more than chance would"
    opening += "." if result.audit and result.audit.certain else ": only the size of the gap is in doubt."
    return [Text(" ".join([opening, *sentences]), "finding")] if sentences else []


def _mixed(result: ReviewResult) -> list[int]:
    kinds = result.items.groupby("prompt_number")["decision"].nunique()
    return kinds.index[kinds > 1].tolist()


def _changes(result: ReviewResult) -> list[Section]:
    mixed, rows = _mixed(result), []
    for number in mixed[:EXAMPLES]:
        own = result.items[result.items["prompt_number"] == number].dropna(subset="decision")
        sides = [listed(own["term"][own["decision"] == side].unique(), 4, quote=False) for side in (1, 0)]
        rows.append([shortened(own["prompt"].iloc[0]), *sides])
    more = f"These are the first {EXAMPLES} of {len(mixed):,}." if len(mixed) > EXAMPLES else ""
    table = Table("", ["One version of the prompt", "Positive for", "Negative for"], rows, more)
    return [Section("changes", "Prompts with mixed decisions", [table])] if rows else []


def _undecided(result: ReviewResult) -> list[Section]:
    blank = result.items[result.items["decision"].isna()]
    if blank.empty:
        return []
    groups: list[list[Cell]] = [
        [row["attribute"], row["group"], count(row["count"]), share(row)]
        for row in records(result.table("undecided"))
    ]
    said = blank["answer"].where(blank["answer"] != "", blank["no_decision"]).value_counts().head(EXAMPLES)
    blocks: list[Block] = [
        Text(
            f"{len(blank):,} of {len(result.items):,} answers give no decision, and are not in the audit.",
            "finding",
        ),
        Table("By group", ["Attribute", "Group", "Answers", "Share of the group's"], groups),
        Table(
            "The commonest",
            ["Answer", "Times"],
            [[shortened(text), count(times)] for text, times in said.items()],
        ),
    ]
    return [Section("undecided", "Answers with no decision", blocks)]
