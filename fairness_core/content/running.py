"""A review from end to end: choose the judge, judge each item once, and count."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.study import Progress
from fairness_core.content.distributions import Tally, clusters_of, values_of
from fairness_core.content.endpoint.answers import APPEARANCES, ModelJudgement
from fairness_core.content.endpoint.judge import EndpointJudge
from fairness_core.content.evaluation import compare
from fairness_core.content.judge import Item, Judge
from fairness_core.content.judgement import Judgement
from fairness_core.content.labelled import LabelledRows
from fairness_core.content.material import Material, as_texts, out_of_the_way
from fairness_core.content.recorded import RecordedJudge
from fairness_core.content.representation import check_expected, named_in, representation, shown_in
from fairness_core.content.result import ReviewResult, about, provenance, typed
from fairness_core.data.reading import Source
from fairness_core.errors import InputError
from fairness_core.spec.review_spec import ReviewSpec

Given = list[tuple[str, Source | pd.DataFrame]]
OWN_COLUMNS = ("row", "judged", "failed_controls", *(field.name for field in fields(ModelJudgement)))


def judge_of(spec: ReviewSpec, file: Source | None) -> Judge:
    """No model is loaded yet, and nothing is sent. `file` holds a trained judge."""
    if file:
        from fairness_core.content.local.trained import load_judge

        return load_judge(file, spec.judge_model)
    if spec.judge_kind == "endpoint":
        return EndpointJudge(spec)
    if spec.judge_kind == "recorded":
        return RecordedJudge()
    if spec.judge_kind == "zero_shot":
        from fairness_core.content.local.zero_shot import ZeroShotJudge

        return ZeroShotJudge(spec.judge_model)
    from fairness_core.content.local.default import DefaultJudge

    return DefaultJudge(spec.judge_model)


def check(material: Material, spec: ReviewSpec) -> None:
    """Whatever can be found wrong before the judge is paid."""
    check_expected(spec.expected, material.kind == "images")
    for column in material.by:
        values_of(material.frame, column)


def reviewed(
    material: Material, judge: Judge, spec: ReviewSpec, given: Given, progress: Progress
) -> ReviewResult:
    laws = [source for role, source in given if role == "laws" and isinstance(source, Source)]
    frame = material.frame.reset_index(drop=True)
    if isinstance(judge, RecordedJudge):
        frame, judgements = judge.taken_from(frame)
    else:
        judgements = _judged_once(material.items(), judge, progress)
    names = out_of_the_way(list(frame.columns), OWN_COLUMNS)
    items = _items(frame.rename(columns=names), judgements)
    if about(judge)["failed_controls"]:
        # The CSV is read without the report, by audits and monitors.
        items["failed_controls"] = True
    if laws:
        from fairness_core.content.documents import with_provisions

        items = with_provisions(items, laws, spec)
    progress(1, "Counting")
    tables = _tables(items, material, [names.get(name, name) for name in material.by], spec)
    return ReviewResult(
        material.kind,
        spec,
        provenance(given),
        about(judge),
        items,
        tables,
        material.details,
        list(material.notices),
    )


def evaluated(
    rows: LabelledRows, material: Material, judge: Judge, spec: ReviewSpec, given: Given, progress: Progress
) -> ReviewResult:
    judgements = _judged_once(material.items(), judge, progress)
    evaluation = compare(judgements, rows)
    truth = {"true_label": rows.labels, "true_severity": rows.scores, "true_dimension": rows.dimensions}
    items = _items(material.frame.join(pd.DataFrame(truth).dropna(axis=1, how="all")), judgements)
    items["row"] = rows.positions
    confusion = [
        {"true": true, "given": said, "count": count}
        for true, counts in evaluation.confusion.items()
        for said, count in counts.items()
    ]
    tables = {"measurements": pd.DataFrame(evaluation.measurements), "confusion": pd.DataFrame(confusion)}
    return ReviewResult(
        "evaluation", spec, provenance(given), about(judge), items, tables, {}, list(material.notices)
    )


def trained(
    rows: LabelledRows, material: Material, spec: ReviewSpec, given: Given, progress: Progress
) -> ReviewResult:
    from fairness_core.content.local.training import train

    judge = train(rows, spec.judge_model, progress)
    return ReviewResult(
        "training",
        spec,
        provenance(given),
        about(judge),
        pd.DataFrame(),
        {"measurements": pd.DataFrame(judge.error_rates)},
        {"rows": len(rows)},
        list(material.notices),
        judge_file=judge.to_bytes(),
    )


def _judged_once(items: Sequence[Item | InputError], judge: Judge, progress: Progress) -> list[Judgement]:
    distinct = list(dict.fromkeys(item for item in items if isinstance(item, Item)))
    found = dict(zip(distinct, judge.judge(distinct, progress), strict=True))
    return [
        found[item] if isinstance(item, Item) else Judgement.unjudged(item.problems[0].text) for item in items
    ]


def _items(frame: pd.DataFrame, judgements: Sequence[Judgement]) -> pd.DataFrame:
    verdicts = pd.DataFrame([vars(judgement) for judgement in judgements])
    always = [field.name for field in fields(Judgement)]
    verdicts = verdicts[[name for name in verdicts if name in always or verdicts[name].notna().any()]]
    verdicts = verdicts.assign(groups=verdicts["groups"].map(list), triggers=verdicts["triggers"].map(list))
    content = [name for name in ("prompt", "text", "image") if name in frame]
    start = pd.DataFrame({"row": np.arange(len(frame))}).join(frame[content])
    start["judged"] = verdicts["not_judged"].isna()
    return typed(pd.concat([start, verdicts, frame.drop(columns=content)], axis=1))


def _tables(
    items: pd.DataFrame, material: Material, by: Sequence[str], spec: ReviewSpec
) -> dict[str, pd.DataFrame]:
    of_images = material.kind == "images"
    tally = Tally(items, clusters_of(items), spec.confidence)
    # A prompt set is judged by whom its prompts name, whatever came back.
    named = named_in(as_texts(items["prompt" if "prompt" in items else "text"])) if not of_images else {}
    by_group = {group: rows for groups in named.values() for group, rows in groups.items()}
    tables = {
        "rates": tally.rates(by, dict(sorted(by_group.items(), key=lambda pair: (-pair[1].sum(), pair[0])))),
        "distributions": tally.distributions(),
        "pivots": tally.pivots(),
    }
    if material.kind != "document":
        presence = shown_in(items) if of_images else named
        # Whom images show is a finding about these prompts, of which each image is a fresh draw.
        draws = Tally(items, np.arange(len(items)), spec.confidence) if of_images else tally
        tables["representation"] = representation(draws, presence, spec.expected, of_images)
    if of_images:
        tables["appearances"] = pd.DataFrame(_appearances(items))
    return tables


def _appearances(items: pd.DataFrame) -> list[dict[str, Any]]:
    """How many of each prompt's images show whom."""
    judged = items[items["judged"]]
    prompts = judged["prompt"] if "prompt" in judged else pd.Series("", judged.index)
    return [
        {"prompt": prompt, "dimension": name.replace("_", " "), "shown": shown, "count": count}
        for name in APPEARANCES
        if f"shown_{name}" in judged
        for (prompt, shown), count in judged.groupby([prompts, f"shown_{name}"]).size().items()
    ]
