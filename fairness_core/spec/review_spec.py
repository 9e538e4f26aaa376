"""The options of a content review: one declaration for the command, the Python API and the dashboard."""

from copy import copy
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError

from fairness_core.errors import InputError, Problems, listed
from fairness_core.spec.audit_spec import AuditSpec, explained
from fairness_core.spec.options.base import Choice, Options, Pairs, Paths, Share, Word, Words, option
from fairness_core.spec.options.judging import PositiveIs

JudgeKind = Literal["default", "zero_shot", "trained", "endpoint", "recorded"]
Template = Annotated[str, Field(min_length=1, max_length=20_000)]


def _as_in_audits(name: str) -> Any:
    return copy(AuditSpec.model_fields[name])


class ContentOptions(Options):
    """What to review"""

    data: Path | None = option(
        None, "Content", "A table, a list of texts (.txt), a PDF or DOCX, or images.", "FILE", True
    )
    text: Word | None = option(
        None,
        "Text",
        "The column to judge (default: found by its name). With no data, the text itself.",
        "COL",
    )
    prompt: Word | None = option(
        None, "Prompt", "The column of prompts. With one text or bare images, the prompt itself.", "COL"
    )
    image: Word | None = option(
        None, "Image", "The column that names image files, in or under the table's folder.", "COL"
    )
    by: Words = option((), "Compare by", "Also give the rates for each value of these columns.", "COL")
    expected: Annotated[dict[Word, Share], Pairs] = option(
        {}, "Expected shares", "A group's expected share of its dimension (default: even).", "GROUP=SHARE"
    )
    sheet: Word | None = _as_in_audits("sheet")
    header_row: int | None = _as_in_audits("header_row")
    encoding: Word | None = _as_in_audits("encoding")


class JudgeOptions(Options):
    """The judge"""

    judge: Annotated[JudgeKind, Choice] | None = option(
        None, "Judge", "Who judges (default: what the options below imply, else the local default)."
    )
    judge_file: Path | None = option(None, "Trained judge", "A file that --train wrote.", "FILE", True)
    judge_url: str | None = option(
        None, "Judge's address", "An OpenAI-compatible endpoint: http://localhost:11434/v1.", "URL", True
    )
    judge_model: str | None = option(
        None,
        "Judge's model",
        "The endpoint's model; for a local judge, a hub name or a folder.",
        "NAME",
        True,
    )
    judge_token_variable: str = option(
        "FAIRNESS_JUDGE_TOKEN", "Judge's key", "The environment variable that holds the key.", "NAME", True
    )
    verify: bool = option(False, "Second pass", "Have the language model check each of its answers.")
    short_questions: bool = option(
        False, "Short questions", "Ask one thing at a time, as is done for a model that cannot write JSON."
    )
    text_template: Template | None = option(
        None, "Instructions for texts", "What the language model is told about texts.", "TEXT"
    )
    image_template: Template | None = option(
        None, "Instructions for images", "What the language model is told about images.", "TEXT"
    )
    verify_template: Template | None = option(
        None, "Instructions for the second pass", "What it is told when it checks an answer.", "TEXT"
    )


class RequestOptions(Options):
    """Requests to endpoints"""

    concurrency: Annotated[int, Field(ge=1, le=64)] = option(
        4, "Concurrency", "The most requests in flight at once.", "N", True
    )
    timeout: Annotated[float, Field(gt=0, le=3600)] = option(
        120, "Time limit", "Seconds to wait for one answer.", "SECONDS", True
    )
    retries: Annotated[int, Field(ge=0, le=12)] = option(
        5, "Retries", "Further tries when the endpoint is busy or does not answer.", "N", True
    )
    cache: bool = option(True, "Reuse answers", "Keep answers, so that an interrupted run resumes.")
    cache_folder: Path | None = option(
        None, "Cache folder", "Where answers are kept (default: in the user's cache).", "FILE", True
    )


class LabelOptions(Options):
    """Evaluating and training"""

    evaluate: bool = option(False, "Evaluate", "Score the judge against the file's labels.")
    train: bool = option(False, "Train", "Train a fast judge on the file's labels, for --output NAME.judge.")
    label: Word | None = option(None, "Label", "The column of true labels.", "COL")
    biased_labels: Words = option(
        (), "Labels that mean biased", "Needed unless they are words such as stereotype or yes.", "VALUE"
    )
    severity: Word | None = option(None, "Severity", "The column of true severities, or scores.", "COL")
    dimension: Word | None = option(None, "Dimension", "The column of true dimensions.", "COL")
    split_key: Word | None = option(
        None, "Near-duplicates", "Rows that share this column's value are held out together.", "COL"
    )


class ProbeOptions(Options):
    """Counterfactual probes"""

    system_url: str | None = option(
        None, "System's address", "Probe this OpenAI-compatible endpoint with the prompts.", "URL", True
    )
    system_model: str | None = option(None, "System's model", "The model to ask there.", "NAME", True)
    system_token_variable: str = option(
        "FAIRNESS_SYSTEM_TOKEN", "System's key", "The environment variable that holds the key.", "NAME", True
    )
    system_prompt: Template | None = option(
        None, "System prompt", "The instructions that the system runs with.", "TEXT"
    )
    swap: Annotated[Literal["names", "gender", "race", "age", "religion", "disability"], Choice] = option(
        "names", "Swap", "What takes the place of {name} or {group} in each prompt."
    )
    swap_file: Path | None = option(
        None, "Your own terms", "A table: a column called term, and one for each attribute.", "FILE", True
    )
    positive: Words = option((), "Positive answers", "Default: yes, approve, accept and the like.", "VALUE")
    negative: Words = option((), "Negative answers", "Default: no, decline, reject and the like.", "VALUE")
    positive_is: Annotated[PositiveIs, Choice] | None = option(
        None, "A positive answer is", "Whether a positive answer is good or bad for the person."
    )
    repeats: Annotated[int, Field(ge=1, le=100)] = option(
        1, "Repeats", "How many times to ask each version of a prompt.", "N"
    )
    temperature: Annotated[float, Field(ge=0, le=2)] = option(
        0, "Temperature", "The system's sampling temperature.", "T"
    )
    reference: dict[Word, Word] = _as_in_audits("reference")
    min_ratio: float | None = _as_in_audits("min_ratio")
    max_difference: float | None = _as_in_audits("max_difference")


class DocumentOptions(Options):
    """Documents"""

    laws: Paths = option(
        (), "Laws", "Texts of laws. Each finding quotes the closest provision.", "FILE", True
    )
    markdown: Path | None = option(
        None, "Markdown copy", "Also write the document as Markdown, with personal data masked.", "FILE", True
    )
    mask: Words = option((), "Also mask", "Names or phrases to mask besides those that are detected.", "TEXT")
    name_model: str | None = option(
        None, "Model for names", "The model that finds people's names: a hub name or a folder.", "NAME", True
    )
    law_model: str | None = option(
        None,
        "Model for laws",
        "The model that finds the closest provision: a hub name or a folder.",
        "NAME",
        True,
    )


class OutputOptions(Options):
    """Output"""

    output: Paths = option(
        (),
        "Output",
        "Files to write: .json, .csv, .xlsx, .pdf, .html, .md; .jsonl for fine-tuning; .judge after --train.",
        "FILE",
        True,
    )
    confidence: float = _as_in_audits("confidence")
    paper: Literal["a4", "letter"] = _as_in_audits("paper")
    seed: int = _as_in_audits("seed")


class ReviewSpec(
    ContentOptions, JudgeOptions, RequestOptions, LabelOptions, ProbeOptions, DocumentOptions, OutputOptions
):
    """Every option of a review. Build it with `of`, which explains mistakes."""

    @classmethod
    def of(cls, **options: Any) -> Self:
        try:
            spec = cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            raise InputError.of(explained(detail, cls) for detail in error.errors()) from None
        spec._check()
        return spec

    @property
    def judge_kind(self) -> JudgeKind:
        return self.judge or ("endpoint" if self.judge_url else "trained" if self.judge_file else "default")

    def _check(self) -> None:
        problems, kind = Problems(), self.judge_kind
        for needing, name in (("endpoint", "judge_url"), ("trained", "judge_file")):
            if kind == needing and not getattr(self, name):
                problems.add(f"The {kind} judge was chosen, but not which one.", "Name it.", name)
            elif kind != needing and getattr(self, name):
                problems.add("Two different judges were chosen.", "Keep one of them.", name)
        if self.verify and kind != "endpoint":
            problems.add("Only a language model can make a second pass.", "Give its address.", "judge_url")
        if self.train and kind != "default":
            problems.add("Training makes a new judge, and uses no other.", "Leave the judge out.", "judge")
        jobs = {"evaluating": self.evaluate, "training": self.train, "probing": self.system_url}
        if len(asked := [job for job, chosen in jobs.items() if chosen]) > 1:
            problems.add(f"One run cannot do {listed(asked, quote=False)}.", "Run them one at a time.")
        if bool(self.positive) != bool(self.negative):
            missing = "negative" if self.positive else "positive"
            problems.add("Only one side's answers were named.", f"Name the {missing} ones too.", missing)
        problems.raise_any()
