"""A rule profile: its figures, its questions with the evidence for each, and its sources."""

from fairness_core.blocks import Block, Bullets, Details, Notice, Section, Table, Text
from fairness_core.checks.profiles import Profile
from fairness_core.engine.result import AuditResult
from fairness_core.errors import listed
from fairness_core.report.finding import headline
from fairness_core.report.phrases import in_sentence
from fairness_core.report.sections.profile.evidence import Evidence, checks_sentence
from fairness_core.report.sections.profile.figures import ratio_blocks, ratio_finding, score_gap_blocks
from fairness_core.report.writing import written
from fairness_core.spec.audit_spec import AuditSpec

__all__ = ["checks_sentence", "sections"]

DISCLAIMER = "This is an aid to an assessment. It is not legal advice, and draws no legal conclusion."
# Room to write in, on paper.
_BLANK_ANSWER = "Answer: not yet given.\n\n"


def profile_in(result: AuditResult) -> Profile | None:
    """As it was when the audit ran, whatever its file says now."""
    found = result.details.get("checks", {}).get("profile")
    return Profile.model_validate(found) if found else None


def sections(result: AuditResult) -> list[Section]:
    if not (profile := profile_in(result)):
        return []
    blocks, evidence, part = figures(result, profile), Evidence(result), None
    for number, question in enumerate(profile.questions, 1):
        if question.part != part:
            blocks.append(Text(part := question.part, "heading"))
        blocks.append(Text(f"{number}. {question.text}", "finding"))
        blocks += [Bullets(found)] if (found := evidence.of(question)) else []
        blocks += written("Answer", result.spec.answer.get(question.id)) or [Text(_BLANK_ANSWER, "comment")]
    return [Section("profile", profile.title, [*blocks, provenance(result, profile)])]


def figures(result: AuditResult, profile: Profile) -> list[Block]:
    answered = sum(bool(result.spec.answer.get(question.id)) for question in profile.questions)
    verdict = f"The audit's verdict is “{headline(result).status}”. {checks_sentence(result)}"
    finding = [ratio_finding(result, profile) or verdict]
    finding += [f"Questions answered: {answered} of {len(profile.questions)}."] if profile.questions else []
    return [
        Text(" ".join(finding), "finding"),
        Text(f"{profile.summary} {_what_it_judges(result, profile)}".strip()),
        Notice("info", DISCLAIMER),
        *ratio_blocks(result, profile),
        *score_gap_blocks(result, profile),
    ]


def chooses_metric(result: AuditResult, profile: Profile) -> bool:
    return "metric" in profile.options_for(result.spec.task).keys() - replaced_options(result, profile)


def _what_it_judges(result: AuditResult, profile: Profile) -> str:
    """Another metric can mean another verdict, so the reader is told that the profile chose it."""
    if not chooses_metric(result, profile):
        return ""
    titles = listed(
        (in_sentence(result.metrics[name].title) for name in result.primary["metrics"]), quote=False
    )
    return (
        f"Under this profile the audit's verdict is on the {titles}, whatever the Fairness Tree would pick."
    )


def provenance(result: AuditResult, profile: Profile) -> Details:
    blocks: list[Block] = [
        Text(f"Version {profile.version} of this profile, dated {profile.dated.isoformat()}.")
    ]
    blocks += [Bullets(profile.notes)] if profile.notes else []
    if replaced := replaced_options(result, profile):
        titles = listed((str(AuditSpec.model_fields[name].title) for name in replaced), quote=False)
        blocks.append(
            Notice("warning", f"This audit has its own settings in place of the profile's for: {titles}.")
        )
    rows = [[source.cites, source.consulted] for source in profile.sources]
    return Details("About this profile", [*blocks, Table("Sources", ["Source", "What was consulted"], rows)])


def replaced_options(result: AuditResult, profile: Profile) -> list[str]:
    """Those that bear on a figure, and that the audit's own options overrode."""
    options = profile.options_for(result.spec.task)
    asked = AuditSpec.of(**options)
    names = [name for name in options if name not in ("skip", "omit", "preset", "signatories")]
    return [name for name in names if getattr(asked, name) != getattr(result.spec, name)]
