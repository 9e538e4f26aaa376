"""The Fairness Tree's answers, the cells that they pick, and why."""

from fairness_core.blocks import Block, Bullets, Cell, Section, Status, Table, Text
from fairness_core.engine.result import AuditResult
from fairness_core.errors import listed
from fairness_core.metrics.reject_inference import infers_outcomes
from fairness_core.report.finding import tolerance_of
from fairness_core.report.phrases import in_sentence
from fairness_core.report.sections.profile import chooses_metric, profile_in
from fairness_core.report.writing import ANSWERS, written
from fairness_core.spec.tree import Pick, cell_meaning, picks, questions

_WHY = {
    "user": "It was chosen directly, in place of the tree's.",
    "no_outcomes": "There are no actual outcomes, so errors cannot be counted and the tree does not apply. "
    "What can be compared is how often each group gets each decision.",
    "outcomes_only": "There are no decisions yet, so the tree does not apply. What can be compared is how often "
    "each group has each outcome in the data that a model would learn from.",
    "unobserved": "Outcomes are mostly missing after one of the two decisions, so error rates would mislead and "
    "the tree does not apply. Assume a default rate (reject inference) to bring it back.",
    "regression": "One measures the size of the errors and the other their direction: overcharging one group and "
    "undercharging another would leave the first equal.",
    "amounts": "With no predicted and actual amounts to compare, the groups' mean amounts are compared, in "
    "standard deviations.",
    "uplift": "A campaign is judged by what the treatment itself does to each group: the extra rejections that it "
    "causes or, with no rejection model, the extra acquisitions.",
}
_IN_CLASSES = {"eligible": "Those who belong in a class", "inclusive": "Those wrongly put in a class"}
_CELL_NAMES = {
    "tp": "True positives",
    "fp": "False positives",
    "fn": "False negatives",
    "tn": "True negatives",
}


def sections(result: AuditResult) -> list[Section]:
    spec, basis = result.spec, result.primary["basis"]
    metrics = [result.metrics[name] for name in result.primary["metrics"]]
    titles = listed((f"the {in_sentence(metric.title)}" for metric in metrics), quote=False)
    finding = f"The audit is judged on {titles}{', and each must hold' if len(metrics) > 1 else ''}."
    blocks: list[Block] = [Text(finding, "finding")]
    if basis == "user" and (profile := profile_in(result)) and chooses_metric(result, profile):
        blocks.append(Text(f"The profile “{profile.title}” chose it, in place of the tree's."))
    elif basis != "tree":
        blocks.append(Text(_WHY[basis]))
    elif spec.task == "multiclass":
        blocks.append(
            Text("Each class in turn is taken as positive against the rest, and every class must hold.")
        )
    else:
        blocks += [Text(pick.why) for pick in picks(spec)]
        blocks.append(_matrix(result, picks(spec)))
    blocks.append(
        Bullets(
            [
                f"{m.title}: {in_sentence(m.meaning)}. The tolerance is {tolerance_of(result, m.name)}."
                for m in metrics
            ]
        )
    )
    if basis == "tree":
        blocks.append(_answers(result))
    for answer, title in ANSWERS.items():
        blocks += written(f"Analyst's reason ({title.lower()})", spec.tree_reason.get(answer))
    return [Section("tree", "Fairness Tree", blocks)]


def _matrix(result: AuditResult, chosen: list[Pick]) -> Table:
    words, favourable = result.wording, result.spec.positive_is != "unfavourable"
    sizes = result.table("group_sizes")
    totals = sizes[sizes["attribute"] == sizes["attribute"].iloc[0]][list(_CELL_NAMES)].sum()
    cell_at = {cell_meaning(cell, favourable): cell for cell in _CELL_NAMES}

    def shown(cell: str) -> Cell:
        text = f"{_CELL_NAMES[cell]}: {totals[cell]:,.0f}"
        if any(pick.cell == cell for pick in chosen):
            return Status(f"{text} (counted)", "good")
        return (
            Status(f"{text} (in the total)", "neutral")
            if any(cell in p.denominator for p in chosen)
            else text
        )

    rows: list[list[Cell]] = [
        [
            f"{words.people.capitalize()} who {outcome}",
            *(shown(cell_at[eligible, favoured]) for favoured in (True, False)),
        ]
        for eligible, outcome in ((True, words.eligible), (False, words.ineligible))
    ]
    columns = ["Actual outcome", words.favoured.capitalize(), words.refused.capitalize()]
    caption = "The metric is the counted cell, over itself plus its neighbour in the total."
    if infers_outcomes(result.spec):
        caption += " The outcomes of those declined are assumed, not observed."
    elif result.spec.weight:
        caption += " Counts are weighted."
    return Table("The cells that the answers pick", columns, rows, caption)


def _answers(result: AuditResult) -> Table:
    given = result.spec.model_copy(update={"form": result.primary["form"]})
    asked = [(question, getattr(given, question.option)) for question in questions(given.preset)]
    in_classes = _IN_CLASSES if given.task == "multiclass" else {}
    rows = [[q.text, in_classes.get(answer, q.answers[answer])] for q, answer in asked if answer]
    return Table("Answers", ["Question", "Answer"], rows)
