"""`review()`, and the result that it returns."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from fairness_core.analysis.study import Progress, no_progress
from fairness_core.api import Audit
from fairness_core.blocks import Text, Verdict
from fairness_core.content import images
from fairness_core.content.judge import Judge
from fairness_core.content.planning import Plan, Supplied, plan
from fairness_core.content.recorded import SEPARATOR
from fairness_core.content.result import Kind, ReviewResult
from fairness_core.data.reading import Source
from fairness_core.errors import InputError, Problems
from fairness_core.report.export import EXTENSIONS, check_destinations, write_whole
from fairness_core.report.sections.review import document, sections
from fairness_core.spec.audit_spec import read_spec
from fairness_core.spec.review_spec import ReviewSpec

Content: TypeAlias = pd.DataFrame | pd.Series | str | Path | Sequence[str]


@dataclass(frozen=True, repr=False)
class Review:
    """A finished review. `items` and each table of the JSON result are attributes, as DataFrames."""

    result: ReviewResult
    # The files that were read, which no output may replace.
    inputs: Sequence[Path] = ()

    def __getattr__(self, name: str) -> Any:
        if name == "result" or name.startswith("_"):
            raise AttributeError(name)
        return self.result.tables[name].copy() if name in self.result.tables else getattr(self.result, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.result.tables, "kind", "judge", "notices"]

    def __repr__(self) -> str:
        blocks = sections(self.result)[0].blocks
        verdicts = [f"{block.status}. {block.text}" for block in blocks if isinstance(block, Verdict)]
        return verdicts[0] if verdicts else next(block.text for block in blocks if isinstance(block, Text))

    @property
    def items(self) -> pd.DataFrame:
        return self.result.items.copy()

    @property
    def audit(self) -> Audit | None:
        """The audit of a probe's decisions."""
        return Audit(self.result.audit) if self.result.audit else None

    def to_dict(self) -> dict[str, Any]:
        return self.result.to_dict()

    def save(self, *paths: str | Path) -> None:
        """Write .json, .csv, .xlsx, .pdf, .html or .md; .jsonl for fine-tuning; .judge after training."""
        files = [Path(path).expanduser() for path in paths]
        check_destinations(files, list(self.inputs), extensions_for(self.result.kind))
        # One file that cannot be made must not cost the others, which took a whole run.
        problems = Problems()
        for path in files:
            with problems.gather():
                write_whole(path, exported(self.result, path.suffix.lower()))
        problems.raise_any()


def review(
    data: Content | None = None,
    *,
    spec: str | Path | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Review:
    """Review a table, a list of texts, a document, an image or a folder of them; or, with no data, `text`.

    The options are those of `fairness review`. `judge` also takes a Judge, `swap_file` a DataFrame, and
    `system` a function from a prompt to its answer, which is then probed.
    """
    return prepare_review(data, spec=spec, progress=progress, **options).run(progress)


@dataclass(frozen=True)
class Prepared:
    """A review whose inputs and outputs have been checked, and of which nothing has been sent."""

    plan: Plan
    spec: ReviewSpec
    inputs: list[Path]

    def run(self, progress: Progress) -> Review:
        finished = Review(self.plan.run(progress), self.inputs)
        finished.save(*self.spec.output)
        if self.spec.markdown:
            write_whole(self.spec.markdown.expanduser(), finished.result.details["markdown"].encode())
        return finished


def prepare_review(
    data: Content | None = None,
    *,
    spec: str | Path | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Prepared:
    options = {name: value for name, value in {"data": data, **options}.items() if value is not None}
    objects = _take_objects(options)
    full = ReviewSpec.of(**{**(read_spec(Path(spec).expanduser(), ReviewSpec) if spec else {}), **options})
    planned = plan(_supplied(full, objects), full, progress)
    inputs = [path.expanduser() for path in (full.data, full.swap_file, full.judge_file, *full.laws) if path]
    outputs = [path.expanduser() for path in full.output]
    check_destinations(outputs, inputs, extensions_for(planned.kind))
    if full.markdown:
        check_destinations([full.markdown.expanduser()], inputs, (".md",))
        if full.markdown.expanduser().resolve() in map(Path.resolve, outputs):
            raise InputError("The report and the Markdown copy have one name.", "Change one.", "markdown")
    return Prepared(planned, full, inputs)


def load_review(path: str | Path) -> Review:
    """A review from the JSON that it wrote, to read or to save in another form."""
    source = Source.of(path)
    try:
        stored = json.loads(source.path.read_bytes())
    except (ValueError, RecursionError):
        stored = None
    return Review(ReviewResult.from_dict(stored))


def extensions_for(kind: Kind) -> tuple[str, ...]:
    if kind == "training":
        return (".judge", *(extension for extension in EXTENSIONS if extension != ".csv"))
    return (*EXTENSIONS, ".jsonl") if kind in ("texts", "document") else EXTENSIONS


def exported(result: ReviewResult, extension: str) -> bytes:
    from fairness_core.content.fine_tuning import transcripts
    from fairness_core.report.writers import csv_bytes, render

    match extension:
        case ".json":
            return json.dumps(result.to_dict(), indent=1, allow_nan=False, default=str).encode()
        case ".jsonl":
            return transcripts(result)
        case ".csv":
            return csv_bytes(_flat(result.items))
        case ".judge" if result.judge_file:
            return result.judge_file
    tables = {
        name: table for name, table in {"items": _flat(result.items), **result.tables}.items() if len(table)
    }
    return render(document(result), extension, tables, result.spec.paper)


def _flat(items: pd.DataFrame) -> pd.DataFrame:
    lists = [name for name in ("groups", "triggers") if name in items and "judged" in items]
    return items.assign(**{name: items[name].map(SEPARATOR.join) for name in lists})


def _take_objects(options: dict[str, Any]) -> dict[str, Any]:
    """Move what a spec cannot hold out of the options."""
    objects: dict[str, Any] = {}
    if isinstance(options.get("data"), pd.Series | list | tuple):
        options["data"] = pd.DataFrame({"text": list(options["data"])})
    for name, field, kind in (
        ("data", "data", pd.DataFrame),
        ("swap_file", "terms", pd.DataFrame),
        ("judge", "judge", Judge),
    ):
        if isinstance(options.get(name), kind):
            objects[field] = options.pop(name)
    if "system" in options:
        if not callable(options["system"]):
            raise InputError("The system is not a function.", "Give a function, or an address.", "system_url")
        objects["system"] = options.pop("system")
    return objects


def _supplied(spec: ReviewSpec, objects: dict[str, Any]) -> Supplied:
    found: dict[str, Any] = {"find_image": images.under(Path.cwd())}
    if spec.data and "data" not in objects:
        found |= _content(spec.data.expanduser())
    return Supplied(**found | objects)


def _content(path: Path) -> dict[str, Any]:
    if " " in str(path) and not path.suffix[1:].isalnum() and not os.path.exists(path):  # noqa: PTH110
        raise InputError(
            "The data is not the name of a file.", "To review one text, give it as the text.", "text"
        )
    if os.path.isdir(path):  # noqa: PTH112
        names = sorted(file for file in path.iterdir() if images.is_image(file.name) and file.name[0] != ".")
        if not names:
            raise InputError(
                f"{path} holds no PNG, JPEG or WebP images.", "Name a file, or another folder.", "data"
            )
        return {"images": [Source.of(name) for name in names]}
    source = Source.of(path)
    return (
        {"images": [source]}
        if images.is_image(path.name)
        else {"data": source, "find_image": images.under(path.parent)}
    )
