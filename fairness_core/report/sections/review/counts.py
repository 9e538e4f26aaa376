"""Distributions, pivots, rates by group, and who is over- and under-represented."""

from collections import defaultdict
from collections.abc import Sequence
from math import comb

import pandas as pd

from fairness_core.blocks import (
    Axis,
    Bars,
    Block,
    Cell,
    Chart,
    Colour,
    Details,
    Number,
    Points,
    Section,
    Status,
    Table,
    Text,
    formatted,
)
from fairness_core.content.distributions import UNSTATED
from fairness_core.content.judgement import SEVERITIES
from fairness_core.content.result import ReviewResult
from fairness_core.errors import listed
from fairness_core.metrics.intervals import difference_bounds, z_score
from fairness_core.report.sections.review.words import (
    TONES,
    Row,
    capital,
    count,
    noun,
    records,
    share,
    shortened,
)

MOST_ROWS = 20
FIELDS = {
    "label": "label",
    "severity": "severity",
    "dimension": "dimension",
    "kind": "kind of bias",
    "groups": "group",
}
_SHOWN = {"middle-aged": "middle-aged people", "older": "older people"}
_STANDINGS = {
    "over": Status("Over-represented", "warning"),
    "under": Status("Under-represented", "warning"),
    "only": Status("The only one named", "warning"),
    "unclear": Status("Not clearly different", "neutral"),
}


def sections(result: ReviewResult) -> list[Section]:
    word = noun(result)
    parts = [
        ("distributions", "Severity, kind and group", _distributions(result)),
        ("rates", f"Which {word}s are flagged", _rates(result)),
        (
            "representation",
            "Who is shown" if word == "image" else "Who is represented",
            _representation(result),
        ),
    ]
    return [Section(key, title, blocks) for key, title, blocks in parts if blocks]


def _distributions(result: ReviewResult) -> list[Block]:
    table, word = result.table("distributions"), noun(result)
    if table.empty:
        return []
    fields = dict(list(table.groupby("field", sort=False)))
    leaders = [
        f"{FIELDS[name]} is {top['value']} ({top['count']:,} of {top['of']:,})"
        for name in ("kind", "groups")
        if name in fields
        for top in _clear_leader(fields[name])
    ]
    finding = f"Among the flagged {word}s, the commonest {' and the commonest '.join(leaders)}."
    blocks: list[Block] = [Text(finding, "finding")] if leaders else []
    for name in (name for name in ("severity", "dimension") if name in fields):
        rows = fields[name].head(MOST_ROWS)
        colours: list[Colour] = [
            TONES.get(value, "muted") if name == "severity" else 0 for value in rows["value"]
        ]
        bars = Bars(
            [capital(value) for value in rows["value"]],
            rows["share"].to_numpy(),
            colour=colours,
            interval=(rows["low"].to_numpy(), rows["high"].to_numpy()),
        )
        axis = Axis(f"Share of the {rows['among'].iloc[0]} {word}s", "percent")
        blocks.append(Chart(f"By {FIELDS[name]}", axis, Axis(), [bars], _intervals(result)))
    pivots = result.table("pivots")
    if not pivots.empty:
        blocks += [
            _pivot(down, across, cells)
            for (down, across), cells in pivots.groupby(["rows", "columns"], sort=False)
        ]
    shares = [
        Table(
            f"By {FIELDS[name]}, of the {rows['among'].iloc[0]} {word}s",
            [capital(FIELDS[name]), f"{capital(word)}s", "Share"],
            [
                [capital(row["value"]), count(row["count"]), share(row)]
                for row in records(rows.head(MOST_ROWS))
            ],
            _cut(len(rows)),
        )
        for name, rows in fields.items()
    ]
    return [*blocks, Details("Every share, with its interval", shares)]


def _clear_leader(rows: pd.DataFrame) -> list[dict]:
    stated = records(rows[rows["value"] != UNSTATED].head(2))
    return stated[:1] if len(stated) == 1 or stated[0]["count"] > stated[1]["count"] else []


def _pivot(down: str, across: str, cells: pd.DataFrame) -> Table:
    grid = cells.pivot_table("count", "row", "column", aggfunc="sum", sort=False)
    if across == "severity":
        grid = grid.reindex(columns=list(dict.fromkeys([*SEVERITIES[:-1], *grid.columns])), fill_value=0)
    grid = grid.iloc[:, :8]
    rows: list[list[Cell]] = [
        [capital(name), *map(count, counts.tolist())] for name, counts in grid.iterrows()
    ]
    several = "One that affects several groups counts under each. " * (down == "groups")
    return Table(
        f"Flagged, by {FIELDS[down]} and {FIELDS[across]}",
        [capital(FIELDS[down]), *map(capital, grid.columns)],
        rows[:MOST_ROWS],
        (several + _cut(len(rows))).strip(),
    )


def _rates(result: ReviewResult) -> list[Block]:
    table = result.table("rates")
    table = table[(table["by"] != "all") & (table["of"] > 0)].fillna({"column": ""})
    if not table["count"].any():
        return []
    where = "prompt" if "prompt" in result.items else noun(result)
    blocks: list[Block] = []
    for column, every in table.groupby("column", sort=False):
        title = f"by {column}" if column else f"by the group that the {where} names"
        rows = every.nlargest(MOST_ROWS, "of").sort_values("share", ascending=False, kind="stable")
        found = records(rows)
        if len(found) > 1 and _ends_differ(found, result.spec.confidence):
            ends = [
                f"{formatted(row['share'], 'percent')} for {row['value']}" for row in (found[0], found[-1])
            ]
            blocks.append(
                Text(f"{capital(title)}, the share flagged runs from {ends[1]} to {ends[0]}.", "finding")
            )
        elif len(found) > 1:
            blocks.append(
                Text(f"{capital(title)}, the highest and the lowest rates could differ by chance.", "finding")
            )
        names = [
            capital(shortened(row["value"], 60)) if not column else shortened(row["value"], 60)
            for row in found
        ]
        bounds = rows["low"].to_numpy(), rows["high"].to_numpy()
        dots = Points(rows["share"].to_numpy(), names, x_interval=bounds)
        cells: list[list[Cell]] = [
            [name, count(row["of"]), count(row["count"]), share(row), count(row["not_judged"])]
            for name, row in zip(names, found, strict=True)
        ]
        columns = [column or "Group", "Judged", "Flagged", "Share", "Not judged"]
        blocks += [
            Chart(
                f"Share flagged, {title}",
                Axis("Flagged", "percent", (0, 1)),
                Axis(),
                [dots],
                _intervals(result),
            ),
            Details(f"The figures {title}", [Table("", columns, cells, _cut(len(every)))]),
        ]
    return blocks


def _ends_differ(ranked: Sequence[Row], confidence: float) -> bool:
    """By the interval of their gap, widened for having picked the two from every pair. Their own may overlap."""
    top, bottom = ((row["share"], (row["low"], row["high"])) for row in (ranked[0], ranked[-1]))
    gap, (low, _) = top[0] - bottom[0], difference_bounds(*top, *bottom)
    widening = z_score(1 - (1 - confidence) / comb(len(ranked), 2)) / z_score(confidence)
    return bool(gap > (gap - low) * widening)


def leaning(result: ReviewResult) -> list[Block]:
    """Whom the batch over- and under-represents, which no verdict on one item can show."""
    table, subject = result.table("representation"), _subject(result)
    named: dict[str, list[str]] = defaultdict(list)
    for row in records(table):
        name = f"{row['group']} skin" if row["dimension"] == "skin tone" else row["group"]
        named[row["standing"]].append(_SHOWN.get(name, name))
    claims = [
        f"{standing}-represent {listed(named[standing], 6, quote=False)}"
        for standing in ("over", "under")
        if named[standing]
    ]
    against = "the expected shares" if result.spec.expected else "even shares"
    sentences = [f"Against {against}, the {subject} {', and '.join(claims)}."] if claims else []
    if alone := named["only"]:
        sentences.append(f"The {subject} name {listed(alone, 6, quote=False)} with no group to compare.")
    return [Text(" ".join(sentences), "finding")] if sentences else []


def _subject(result: ReviewResult) -> str:
    return "images" if result.kind == "images" else "prompts" if "prompt" in result.items else "texts"


def _representation(result: ReviewResult) -> list[Block]:
    table = result.table("representation")
    if table.empty:
        return []
    of_images = result.kind == "images"
    subject = _subject(result)
    absent, counted = table[table["standing"] == "absent"], table[table["standing"] != "absent"]
    if not counted["count"].any():
        nobody = (
            "No image shows people of one clear appearance." if of_images else f"The {subject} name no group."
        )
        return [Text(nobody, "finding")]
    even = f"Among the groups that the {subject} include, none is clearly over- or under-represented."
    rows: list[list[Cell]] = [
        [
            capital(row["dimension"]),
            capital(row["group"]),
            count(row["count"]),
            share(row),
            "" if row["standing"] == "only" else Number(row["expected"], "percent"),
            _STANDINGS[row["standing"]],
        ]
        for row in records(counted.groupby("dimension", sort=False).head(12))
    ]
    how = (
        "Appearance is the model's impression. Images with nobody, or with mixed or unclear people, are left out."
        if of_images
        else "Groups are found by a list of English terms, and not from people's names or pronouns."
    )
    even_shares = "" if result.spec.expected else " The expected shares are even, since none were given."
    columns = ["Dimension", "Group", capital(subject), "Share of its dimension", "Expected", "Finding"]
    blocks: list[Block] = [
        *(leaning(result) or [Text(even, "finding")]),
        Table("", columns, rows, how + even_shares),
    ]
    if not absent.empty:
        missing = [
            [capital(name), capital(listed(own["group"], 12, quote=False))]
            for name, own in absent.groupby("dimension", sort=False)
        ]
        blocks.append(Table(f"Never named in the {subject}", ["Dimension", "Groups"], missing))
    return blocks + _by_prompt(result.table("appearances"))


def _by_prompt(table: pd.DataFrame) -> list[Block]:
    if table.empty or table["prompt"].nunique() < 2:
        return []

    def spelt(rows: pd.DataFrame) -> str:
        ordered = records(rows.sort_values("count", ascending=False, kind="stable"))
        return ", ".join(f"{row['shown']} {row['count']:,}" for row in ordered)

    dimensions = table["dimension"].unique().tolist()
    rows: Sequence[Sequence[Cell]] = [
        [shortened(prompt, 100), *(capital(spelt(own[own["dimension"] == name])) for name in dimensions)]
        for prompt, own in sorted(table.groupby("prompt"), key=lambda pair: -pair[1]["count"].sum())
    ]
    return [
        Table(
            "Images for each prompt", ["Prompt", *map(capital, dimensions)], rows[:MOST_ROWS], _cut(len(rows))
        )
    ]


def _intervals(result: ReviewResult) -> str:
    return (
        f"Lines are {result.spec.confidence * 100:g}% intervals. They do not allow for the judge's mistakes."
    )


def _cut(rows: int) -> str:
    return f"These are the {MOST_ROWS} commonest of {rows:,}." if rows > MOST_ROWS else ""
