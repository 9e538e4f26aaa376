"""Explanations: the gap's causes, what drives the score, and one waterfall."""

from fairness_core.blocks import Block, Details, Section, Text
from fairness_core.engine.result import AuditResult
from fairness_core.report.finding import attribute_status
from fairness_core.report.sections.explain import causes, drivers, person

# Each attribute's causes take most of a page, so later ones, and gaps that could be chance, get a sentence.
_ATTRIBUTES_IN_FULL = 3


def sections(result: AuditResult) -> list[Section]:
    details = result.details["explain"]
    gaps: list[Block] = []
    for place, lead in enumerate(details["leads"]):
        total = causes.gaps(result, lead)[0]
        if not place:
            gaps += causes.blocks(result, lead, distributions=2)
            continue
        status, title = attribute_status(result, lead["attribute"]), f"By {lead['attribute']}"
        gaps += [Text(title, "heading"), Text(f"{status.text}. {causes.sentence(result, total)}")]
        if place < _ATTRIBUTES_IN_FULL and causes.is_clear(result, total):
            more = causes.blocks(result, lead, distributions=1)[1:]
            aside = Details(f"What drives the gap by {lead['attribute']}", more, appendix=True)
            gaps += more if status.text.startswith("Outside") else [aside]
    feature = drivers.shown_features(result)[0]
    scores = drivers.blocks(result)
    if details["leads"]:
        lead = details["leads"][0]
        feature = causes.ranked(result, lead)["feature"].iloc[0]
        scores += drivers.dependence(result, feature, lead["attribute"])
    if row := result.individual.get("shap_row") or details["average"]:
        scores += person.waterfall(result, row, "body")
    warnings = drivers.warnings(result)
    found = (
        [Section("root_causes", "What drives the gap", [*warnings, *gaps, causes.method(result)])]
        if gaps
        else []
    )
    scores = [*([] if gaps else warnings), *scores, drivers.method(result)]
    return [*found, Section("explain", "What drives the score", scores)]
