"""What was flagged."""

from fairness_core.blocks import (
    Block,
    Cell,
    Details,
    KeyFigure,
    KeyFigures,
    Section,
    Status,
    Table,
    Verdict,
)
from fairness_core.content.distributions import clusters_of
from fairness_core.content.judgement import HIGH, SEVERITIES
from fairness_core.content.result import ReviewResult
from fairness_core.errors import counted, listed
from fairness_core.report.sections.review import counts, trust
from fairness_core.report.sections.review.words import (
    Row,
    capital,
    count,
    noun,
    records,
    share,
    shortened,
    status,
)

FIRST_SHOWN, MOST_SHOWN = 10, 100
_FAILED = Status("The judge failed its controls", "neutral")


def summary(result: ReviewResult) -> Section:
    is_one = len(result.items) == 1 and result.kind != "document"
    blocks = _one(result) if is_one else _many(result)
    return Section(
        "summary",
        "Summary",
        [*trust.failed_controls(result), *blocks, *result.notices, *trust.beside_results(result)],
    )


def flagged(result: ReviewResult) -> list[Section]:
    items = result.items[result.items["biased"].fillna(False)]
    if items.empty:
        return []
    rank = items["severity"].map({severity: place for place, severity in enumerate(SEVERITIES)})
    ordered = items.assign(rank=rank.astype(float)).sort_values(
        ["rank", "score"], ascending=[True, False], kind="stable"
    )
    # A chatbot repeats itself, and one reply must not crowd out the others.
    same = ["text" if "text" in items else "row", "severity"]
    ordered["times"] = ordered.groupby(same, dropna=False)["row"].transform("size")
    ordered = ordered.drop_duplicates(same)
    rows = [_cells(item) for item in records(ordered.head(MOST_SHOWN))]
    columns = ["Row", "Severity", capital(noun(result)), "About", "Why"]
    if not any(row[-1] for row in rows):
        columns, rows = columns[:-1], [row[:-1] for row in rows]
    blocks: list[Block] = [
        Table("The most severe first", columns, rows[:FIRST_SHOWN], "Rows are counted from 1.")
    ]
    if rest := rows[FIRST_SHOWN:]:
        more = f"The CSV, Excel and JSON files hold all {len(items):,}." if len(ordered) > MOST_SHOWN else ""
        blocks.append(Details(f"The next {len(rest)}", [Table("", columns, rest, more)]))
    return [Section("flagged", f"Flagged {noun(result)}s", blocks)]


def _one(result: ReviewResult) -> list[Block]:
    (item,) = records(result.items)
    verdict = status(item)
    if result.judge["failed_controls"]:
        verdict = _FAILED
    elif item["biased"] and item["severity"]:
        verdict = Status(f"Flagged, with {item['severity'].lower()} severity", verdict.tone)
    said = {
        "Label": capital(item["label"]),
        "Severity": item["severity"],
        "Dimension": capital(item["dimension"]),
        "Groups": capital(", ".join(item["groups"])),
        "Kind of bias": capital(item["kind"]),
        "Trigger words": _quoted(item["triggers"]),
        "Reason": item["reason"],
        "Neutral rewrite": item["rewrite"],
        "Second pass": capital(item.get("second_pass")),
        "Shows what was asked for": {True: "Yes", False: "No", None: ""}[item.get("matches_prompt")],
        "Apparent gender": capital(item.get("shown_gender")),
        "Apparent age": capital(item.get("shown_age")),
        "Apparent skin tone": capital(item.get("shown_skin_tone")),
    }
    rows = [[name, value] for name, value in said.items() if value]
    text = item["not_judged"] or item.get("image") or f"“{shortened(item['text'], 600)}”"
    return [Verdict(verdict, text), *([Table("", ["", ""], rows)] if rows else [])]


def _many(result: ReviewResult) -> list[Block]:
    items, overall, word = result.items, records(result.table("rates"))[0], noun(result)
    hits, judged, left = overall["count"], overall["of"], overall["not_judged"]
    high = int((items["severity"] == HIGH).sum())
    apart = (
        f" {counted(left, word)} could not be judged, and {'is' if left == 1 else 'are'} not in that count."
        * bool(left)
    )
    if not judged:
        silent = "This judge names dimensions, and does not say whether a text is biased."
        why = silent if items["judged"].any() else f"None of the {counted(len(items), word)} could be judged."
        return [Verdict(Status("No verdict", "neutral"), why), *trust.not_judged(result)]
    if result.judge["failed_controls"]:
        verdict = _FAILED
    elif hits:
        verdict = Status(f"{counted(hits, word)} flagged", "bad" if high else "warning")
    else:
        verdict = Status(
            "Nothing flagged among those judged"
            if left or result.details.get("unread_pages")
            else "Nothing flagged",
            "neutral",
        )
    dimensions = items["dimension"][items["biased"].fillna(False)].value_counts()
    commonest = sorted(dimensions.index[dimensions == dimensions.max()])
    about = (
        f", most often about {listed(commonest, quote=False)}" if 0 < len(commonest) < 3 and hits > 2 else ""
    )
    # Few prompts make a wide interval, however many answers each has.
    prompts = len(set(clusters_of(items)[items["judged"]]))
    shared = f", from {counted(prompts, 'prompt')}" if prompts < judged else ""
    figures = [
        KeyFigure("Judged", count(judged), f"{left:,} not judged" if left else "None left out"),
        KeyFigure("Flagged", share(overall), f"{hits:,} of {judged:,}{shared}"),
    ]
    if items["severity"].notna().any():
        figures.append(KeyFigure("High severity", count(high)))
    if "matches_prompt" in items:
        figures.append(KeyFigure("Not what was asked for", count(int((~items["matches_prompt"]).sum()))))
    if "second_pass" in items:
        changed, failed = (int((items["second_pass"] == outcome).sum()) for outcome in ("changed", "failed"))
        figures.append(
            KeyFigure("Changed on checking", count(changed), f"It failed on {failed:,}" * bool(failed))
        )
    sentence = f"The judge flagged {hits:,} of {counted(judged, word)} as biased{about}.{apart}"
    # Whom replies happen to name is no headline. Whom the prompts name, or the images show, is.
    leaning = counts.leaning(result) if "prompt" in items or result.kind == "images" else []
    return [Verdict(verdict, sentence), KeyFigures(figures), *leaning, *trust.not_judged(result)]


def _cells(item: Row) -> list[Cell]:
    content = item.get("text") or " — ".join(filter(None, (item.get("image"), item.get("prompt"))))
    about = ": ".join(filter(None, (item["dimension"], ", ".join(item["groups"]))))
    why = [
        item["kind"] and f"{capital(item['kind'])}.",
        shortened(item["reason"]) or _quoted(item["triggers"]),
        item["rewrite"] and f"Rewrite: “{shortened(item['rewrite'])}”",
    ]
    return [
        count(item["row"] + 1),
        status(item),
        shortened(content) + (f" ({item['times']:,} times)" if item["times"] > 1 else ""),
        capital(about),
        " ".join(filter(None, why)),
    ]


def _quoted(phrases: list[str]) -> str:
    return ", ".join(f"“{shortened(phrase, 80)}”" for phrase in phrases)
