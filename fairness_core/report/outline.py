"""Which sections a result has, their order in a report, and where the analyst's comments go."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module

from fairness_core.blocks import Block, Details, Document, Section, Text, Verdict
from fairness_core.engine.analyses import ANALYSES
from fairness_core.engine.logo import logo_of
from fairness_core.engine.result import AuditResult
from fairness_core.errors import Problems, listed
from fairness_core.report.sections import summary
from fairness_core.report.writing import written
from fairness_core.spec.audit_spec import AuditSpec

# What follows the summary, in order. Each is a module of `report.sections`.
PARTS = {
    "about": "About the model",
    "data": "Data",
    "tree": "Fairness Tree",
    "metrics": "Gaps and performance",
    **ANALYSES,
    "checks": "Checks",
    "decision": "Conclusion and sign-off",
    "appendix": "Method and provenance",
}
CAN_TAKE_COMMENT = {"summary": "Summary", **PARTS}
CAN_BE_LEFT_OUT = {**PARTS, "full_tables": "Full tables in the appendix"}
_EVIDENCE = {"explain": "Where the gap comes from", "mitigate": "The search for alternatives"}


def sections(result: AuditResult, name: str) -> list[Section]:
    """`name` is summary or one of PARTS. An analysis that did not run has none."""
    if name in ANALYSES and name not in result.analyses:
        return []
    found = list(import_module(f"fairness_core.report.sections.{name}").sections(result))
    engine = result.provenance.get("engine", {})
    if name in engine.get("sampled", ()):
        text = f"From a random sample of {engine['sample_rows']:,} of the {result.rows['used']:,} rows."
        return _after_finding(found, [Text(text, "caption")])
    return found


def check_report(spec: AuditSpec) -> None:
    """Before the work is done, rather than after."""
    problems = Problems()
    for option, known in (("comment", CAN_TAKE_COMMENT), ("omit", CAN_BE_LEFT_OUT)):
        if unknown := [name for name in getattr(spec, option) if name not in known]:
            remedy = f"Choose from {listed(known, 40, quote=False, last='or')}."
            problems.add(f"{listed(unknown)} cannot be given as a section.", remedy, option)
    with problems.gather():
        logo_of(spec)
    problems.raise_any()


def document(result: AuditResult) -> Document:
    check_report(result.spec)
    result = result.for_export()
    spec, provenance = result.spec, result.provenance
    parts = {name: sections(result, name) for name in PARTS if name not in spec.omit}
    if "metrics" in parts:
        # Page one has already given the verdict.
        del parts["metrics"][0]
    body = [first_page(result, parts)]
    for name, found in parts.items():
        body += _after_finding(found, written("Analyst's comment", spec.comment.get(name)))
    if "full_tables" in spec.omit:
        body = [replace(section, blocks=_without_appendix(section.blocks)) for section in body]
    if homeless := _homeless_comments(spec, parts):
        body.insert(1, Section("comments", "Analyst's comments", homeless))
    subtitle = f"{provenance['inputs'][0]['name']} · {provenance['time'][:10]}"
    return Document(spec.report_title or "Fairness audit", subtitle, body, logo_of(spec))


def first_page(result: AuditResult, parts: dict[str, list[Section]] | None = None) -> Section:
    """`parts` are the sections that have been built already, by name."""
    result, evidence = result.for_export(), []
    for name in _EVIDENCE if result.verdict == "outside" else ():
        if name not in result.spec.omit:
            opening = _opening(parts[name] if parts else sections(result, name))
            evidence += [f"{_EVIDENCE[name]}. {text}" for text in opening]
    (page,) = summary.sections(result, evidence)
    # A reader must be able to tell a clean report from a shortened one.
    if left_out := [title for name, title in CAN_BE_LEFT_OUT.items() if name in result.spec.omit]:
        note = Text(f"Left out of this report by its author: {'; '.join(left_out)}.", "caption")
        return replace(page, blocks=[*page.blocks, note])
    return page


def brief(result: AuditResult) -> Section:
    """What the command prints."""
    page = first_page(result)
    return replace(page, blocks=[*page.blocks, *(n for n in result.notices if n not in page.blocks)])


def _is_finding(block: Block) -> bool:
    return isinstance(block, Verdict) or (isinstance(block, Text) and block.role == "finding")


def _opening(found: Sequence[Section]) -> list[str]:
    blocks = (block for section in found for block in section.blocks)
    return [block.text for block in blocks if isinstance(block, Text | Verdict) and _is_finding(block)][:1]


def _after_finding(found: list[Section], added: Sequence[Block]) -> list[Section]:
    if not found or not added:
        return found
    blocks = list(found[0].blocks)
    place = int(bool(blocks) and _is_finding(blocks[0]))
    blocks[place:place] = added
    return [replace(found[0], blocks=blocks), *found[1:]]


def _homeless_comments(spec: AuditSpec, parts: dict[str, list[Section]]) -> list[Text]:
    """Those too long for page one, or on a section that this audit turned out not to have."""
    names = [name for name, found in parts.items() if not found]
    if not summary.fits_page_one(spec.comment.get("summary", "")):
        names.insert(0, "summary")
    return [text for name in names for text in written(CAN_TAKE_COMMENT[name], spec.comment.get(name))]


def _without_appendix(blocks: Sequence[Block]) -> list[Block]:
    return [
        replace(block, blocks=_without_appendix(block.blocks)) if isinstance(block, Details) else block
        for block in blocks
        if not (isinstance(block, Details) and block.appendix)
    ]
