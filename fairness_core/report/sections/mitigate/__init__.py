"""The mitigations compared, the recommendation, and the record of the search."""

import pandas as pd

from fairness_core.blocks import Block, Bullets, Cell, Details, Notice, Number, Section, Table, Text
from fairness_core.engine.analyses import skip_notice
from fairness_core.engine.result import AuditResult
from fairness_core.errors import listed
from fairness_core.report.phrases import in_sentence
from fairness_core.report.sections.mitigate.advice import advice
from fairness_core.report.sections.mitigate.frontier import frontier
from fairness_core.report.sections.mitigate.option import option_blocks, warnings
from fairness_core.report.sections.mitigate.record import record, skipped
from fairness_core.report.sections.mitigate.search import Row, Search, pair, status


def sections(result: AuditResult) -> list[Section]:
    blocks: list[Block] = []
    for place, attribute in enumerate(result.details["mitigate"]["attributes"]):
        search = Search(result, attribute)
        blocks += [Text(f"By {attribute}", "heading")] if place else []
        blocks.append(Text(advice(search), "body" if place else "finding"))
        in_full = not place or search.leading is not None
        blocks += [*search.doubts, frontier(search), options_table(search)] if in_full else []
        if method := search.near_miss or search.leading:
            blocks += [Text(search.title(method), "heading"), *option_blocks(search, method)]
        blocks.append(record(search) if in_full else record(search, options_table(search)))
    return [Section("mitigate", "Mitigation", [*blocks, *closing(result)])]


def brief(result: AuditResult, method: str | None) -> list[Block]:
    """For the terminal: the comparison, or how one method did on rows that it did not see."""
    if "mitigate" not in result.details:
        reason = result.skipped.get("mitigate", "")
        untested = f"This mitigation could not be tested on rows that it did not see. {reason}"
        return [Notice("warning", untested) if method else skip_notice("mitigate", reason)] if reason else []
    blocks: list[Block] = []
    for attribute in result.details["mitigate"]["attributes"]:
        search = Search(result, attribute)
        blocks += [] if method else [Text(advice(search), "finding"), *search.doubts]
        blocks += [
            options_table(search),
            *(warnings(search, method) if method in search.options else skipped(search)),
        ]
    return blocks


def options_table(search: Search) -> Table:
    has_volume = pd.notna(search.options["none"]["favoured"])
    has_decisions = pd.notna(search.options["none"]["changed"])
    is_recommended = search.own["recommendation"]["kind"] == "recommended"
    rows: list[list[Cell]] = [
        [
            search.title(method) + " (recommended)" * (is_recommended and method == search.leading),
            search.performance(option),
            search.named_gap(option),
            *([pair(search, option) if pd.notna(option["group"]) else ""] if search.has_many_groups else []),
            status(option),
            *([Number(option["favoured"], "percent")] if has_volume else []),
            *([Number(option["changed"], "count")] if has_decisions else []),
            _cautions(search, option),
        ]
        for method, option in sorted(
            search.options.items(), key=lambda own: own[0] not in ("none", search.leading, search.near_miss)
        )
    ]
    levels_down = any(option["levels_down"] for option in search.options.values())
    levelling = " “Levels down”: the gap narrows only because the better-off group loses." * levels_down
    widest = (
        " Each gap is the widest between two groups, and its verdict allows for the number of pairs."
        * search.has_many_groups
    )
    ratios = " A ratio is the smaller rate over the larger." * (search.result.primary["form"] == "ratio")
    columns = ["Option", search.measure, search.gap_title, *["Between"] * search.has_many_groups, "Verdict"]
    columns += (
        [search.favours.capitalize()] * has_volume + ["Decisions changed"] * has_decisions + ["Cautions"]
    )
    return Table(
        f"The options by {search.attribute}",
        columns,
        rows,
        f"Measured on {search.details['rows']['judging']:,} rows that no option was fitted or tuned on, so “Today” "
        f"differs a little from the audit's own figures.{widest}{ratios}{levelling}",
    )


def closing(result: AuditResult) -> list[Block]:
    details, spec = result.details["mitigate"], result.spec
    rows, points = details["rows"], []
    has_refits = any(item["role"] == "train" for item in result.provenance["inputs"])
    sampled = rows["choosing"] + rows["judging"] < rows["audited"]
    points += [
        f"{'A random sample of the' if sampled else 'The'} audited rows were split at random (seed {spec.seed}). Each "
        f"method's settings were chosen on {rows['choosing']:,}, and every figure is from the other "
        f"{rows['judging']:,}." + " Refits use the training rows only." * has_refits,
        _aim(result),
        "An option is recommended only if it is within tolerance on both halves, is not randomised, and loses at most "
        f"{spec.max_loss:.0%} of today's performance. It must push no other attribute outside, either surely or "
        "on both halves. The best is picked by the figures shown, which therefore flatter it slightly.",
        "A saved mitigation is fitted again on all the audited rows, so it differs a little from these.",
    ]
    notices = [Notice("warning", note) for note in details["training_notes"]]
    if details["performance"]["name"] == "unchanged":
        text = "With no outcomes to judge other decisions by, each option changes as few decisions as it can."
        notices.append(Notice("info", text))
    if details["not_run"]:
        titles = [in_sentence(details["methods"][name]["title"]) for name in details["not_run"]]
        points.insert(0, f"The search did not include {listed(titles, 10, quote=False, last='or')}.")
    return [*notices, Details("Method", [Bullets(points)])]


def _aim(result: AuditResult) -> str:
    details, spec = result.details["mitigate"], result.spec
    measure = in_sentence(details["performance"]["title"])
    if spec.task in ("multiclass", "regression"):
        return f"Each method takes its setting that does best on {measure} within tolerance, or else its narrowest gap."
    volume = "Methods that move thresholds may change the share of positive decisions; refits keep today's."
    if details["holds_volume"]:
        volume = "Each is held to today's share of positive decisions."
    elif details["performance"]["name"] == "profit" or spec.task == "uplift":
        volume = "The share of positive decisions is free to move."
    return (
        f"Each method aims {spec.margin:g} standard errors inside the tolerance, so that it holds on new rows, and "
        f"gives up as little as it can in {measure}. Where that margin is too costly it takes a half, a quarter or "
        f"none, as its setting says, and is less likely to hold. {volume}"
    )


def _cautions(search: Search, option: Row) -> str:
    cautions = {
        f"uses {search.attribute}": option["needs_attribute"],
        f"infers {search.attribute}": option["infers_attribute"],
        "randomised": option["randomised"],
        "levels down": option["levels_down"],
        search.harm(option["method"], option["pushes_outside"]): option["pushes_outside"],
    }
    text = "; ".join(caution for caution, holds in cautions.items() if holds)
    return text[:1].upper() + text[1:]
