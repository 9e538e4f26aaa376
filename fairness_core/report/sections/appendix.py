"""What a validator needs to repeat the audit: method, options, hashes and versions."""

from fairness_core.blocks import Block, Bullets, Section, Table, Text
from fairness_core.engine.card import settings_of
from fairness_core.engine.result import AuditResult
from fairness_core.report.sections.metrics.method import method_points
from fairness_core.report.settings import setting_rows
from fairness_core.report.writing import input_title


def sections(result: AuditResult) -> list[Section]:
    provenance = result.provenance
    titles = {name: metric.title for name, metric in result.metrics.items()}
    blocks: list[Block] = [
        Text("How the gaps were measured", "heading"),
        Bullets(method_points(result)),
        Text("Spec", "heading"),
        Table(
            "Options that were chosen, or that the data decided",
            ["Option", "Value"],
            setting_rows(settings_of(result.spec), titles),
            "The JSON result holds every option. The command “fairness verify” reruns it against the files below.",
        ),
        Text("Inputs and their SHA-256 hashes", "heading"),
    ]
    for entry in provenance["inputs"]:
        kind = f" ({provenance['model']})" if entry["role"] == "model" and provenance["model"] else ""
        blocks += [
            Text(f"{input_title(entry['role'])}: {entry['name']}{kind}"),
            Text(entry["sha256"] or "It was not a file, so it has no hash.", "code"),
        ]
    versions = ", ".join(f"{name} {version}" for name, version in provenance["versions"].items())
    time = provenance["time"].replace("T", " ")[:19]
    blocks += [
        Text("Versions", "heading"),
        Text(f"Run at {time} UTC with seed {provenance['seed']}, on {versions}."),
    ]
    return [Section("method", "Method and provenance", blocks)]
