"""A content review as sections. The first stands alone, and is what the command prints."""

from fairness_core.blocks import Block, Bullets, Document, Section, Text
from fairness_core.content.result import ReviewResult
from fairness_core.report.sections.review import counts, findings, probe, trust
from fairness_core.report.sections.review.words import METHODS, TITLES


def sections(result: ReviewResult) -> list[Section]:
    if result.kind == "probe":
        return probe.sections(result)
    if result.kind in ("evaluation", "training"):
        return trust.sections(result)
    found = [findings.summary(result)]
    if result.kind == "document":
        from fairness_core.report.sections import policy

        return found + policy.sections(result)
    if len(result.items) > 1:
        found += findings.flagged(result)
    return found + (counts.sections(result) if len(result.items) > 1 else [])


def document(result: ReviewResult) -> Document:
    provenance = result.provenance
    blocks: list[Block] = [Bullets(METHODS.get(result.kind, METHODS["texts"]))]
    blocks.append(Text("Inputs and their SHA-256 hashes", "heading"))
    for entry in provenance["inputs"]:
        blocks += [Text(f"{entry['role'].capitalize()}: {entry['name']}"), Text(entry["sha256"], "code")]
    time, version = provenance["time"].replace("T", " ")[:19], provenance["versions"]["fairness-workbench"]
    blocks.append(
        Text(f"Run at {time} UTC on Fairness Workbench {version}. The JSON result holds the options.")
    )
    body = [*sections(result), Section("method", "Method and provenance", blocks)]
    subtitle = f"{provenance['inputs'][0]['name']} · {time[:10]}"
    return Document(TITLES[result.kind], subtitle, body, cover=False)
