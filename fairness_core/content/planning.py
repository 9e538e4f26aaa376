"""Reads and checks everything that a review needs, so that it can be described before it is run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pandas as pd

from fairness_core.analysis.study import Progress
from fairness_core.content import images, running
from fairness_core.content.endpoint.chat import Endpoint
from fairness_core.content.endpoint.controls import COLOURS, CONTROLS
from fairness_core.content.endpoint.judge import EndpointJudge
from fairness_core.content.evaluation import unseen
from fairness_core.content.images import Finder
from fairness_core.content.judge import Item, Judge
from fairness_core.content.labelled import LabelledRows
from fairness_core.content.material import Material, table_of, text_column, texts_in
from fairness_core.content.probe import running as probing
from fairness_core.content.result import Kind, ReviewResult
from fairness_core.data.reading import LoadedTable, Source
from fairness_core.data.reading.names import find_column
from fairness_core.errors import InputError, counted
from fairness_core.spec.review_spec import ReviewSpec

DOCUMENTS = ("pdf", "docx")


@dataclass(frozen=True)
class Supplied:
    """The content of a review, and what stands in for the spec's files. Only `find_image` resolves a cell."""

    data: Source | pd.DataFrame | None = None
    images: Sequence[Source] = ()
    find_image: Finder | None = None
    laws: Sequence[Source] = ()
    terms: Source | pd.DataFrame | None = None
    trained: Source | None = None
    judge: Judge | None = None
    system: probing.System | None = None

    @property
    def given(self) -> running.Given:
        data = (
            self.data if self.data is not None else pd.DataFrame({"sha256": [i.sha256 for i in self.images]})
        )
        others = [("terms", self.terms), ("judge", self.trained), *(("laws", law) for law in self.laws)]
        return [
            ("data" if self.data is not None else "images", data),
            *(pair for pair in others if pair[1] is not None),
        ]


@dataclass(frozen=True)
class Plan:
    """`content` is what will be judged or asked. `sending` says what leaves this program, if anything does."""

    kind: Kind
    content: pd.DataFrame
    sending: str | None
    run: Callable[[Progress], ReviewResult] = field(repr=False)


def plan(supplied: Supplied, spec: ReviewSpec, progress: Progress) -> Plan:
    named = {"terms": spec.swap_file, "trained": spec.judge_file}
    files: dict[str, Any] = {
        name: Source.of(path) for name, path in named.items() if path and getattr(supplied, name) is None
    }
    supplied = replace(supplied, laws=[*supplied.laws, *map(Source.of, spec.laws)], **files)
    if supplied.data is None and not supplied.images:
        if not spec.text:
            raise InputError("There is nothing to review.", "Give a file, or one text with --text.", "data")
        one = pd.DataFrame({"text": [spec.text], **({"prompt": [spec.prompt]} if spec.prompt else {})})
        supplied, spec = replace(supplied, data=one), spec.model_copy(update={"text": None, "prompt": None})
    _refuse_document_options(supplied, spec)
    if supplied.system or spec.system_url:
        return _probe(supplied, spec)
    can_see = isinstance(supplied.judge, EndpointJudge) if supplied.judge else spec.judge_kind == "endpoint"
    if (supplied.images or spec.image) and not can_see:
        raise InputError("Only a vision model can judge images.", "Give the address of one.", "judge_url")
    judge = supplied.judge or running.judge_of(spec, supplied.trained)
    if spec.evaluate or spec.train:
        return _labelled(supplied, judge, spec, progress)
    material = _material(supplied, spec, progress)
    running.check(material, spec)
    run = partial(running.reviewed, material, judge, spec, supplied.given)
    return Plan(material.kind, _content(material), _sending(material, judge, spec), run)


def is_document(data: Source | pd.DataFrame | None) -> bool:
    return isinstance(data, Source) and (
        data.name.lower().rpartition(".")[2] in DOCUMENTS or data.start(5) == b"%PDF-"
    )


def _refuse_document_options(supplied: Supplied, spec: ReviewSpec) -> None:
    """Whoever asks for masking must not have the words sent as they are."""
    given = {
        "mask": spec.mask,
        "name_model": spec.name_model,
        "laws": supplied.laws,
        "markdown": spec.markdown,
    }
    if (option := next((name for name in given if given[name]), None)) and not is_document(supplied.data):
        raise InputError(
            "Masking, laws and a Markdown copy are for documents, and other content goes to the judge as written.",
            "Give a PDF or DOCX file, or leave the option out.",
            option,
        )


def _table(supplied: Supplied, spec: ReviewSpec) -> LoadedTable:
    if supplied.data is None or is_document(supplied.data):
        raise InputError("This needs a table, and was given a document or images.", "Give a table.", "data")
    return table_of(supplied.data, spec)


def _material(supplied: Supplied, spec: ReviewSpec, progress: Progress) -> Material:
    if supplied.data is None:
        return images.bare_images(supplied.images, spec, progress)
    if isinstance(supplied.data, Source) and is_document(supplied.data):
        from fairness_core.content.documents import read_document

        return read_document(supplied.data, spec, supplied.laws)
    return _in_table(_table(supplied, spec), supplied, spec, progress)


def _in_table(table: LoadedTable, supplied: Supplied, spec: ReviewSpec, progress: Progress) -> Material:
    if spec.image:
        return images.images_in(table, spec, supplied.find_image or images.among(supplied.images), progress)
    return texts_in(table, spec)


def _labelled(supplied: Supplied, judge: Judge, spec: ReviewSpec, progress: Progress) -> Plan:
    table = _table(supplied, spec)
    content = find_column(table.frame, spec.image, "image") if spec.image else text_column(table.frame, spec)
    columns = content, spec.label, spec.severity, spec.dimension, spec.split_key
    rows = LabelledRows.of(table.frame, *columns, spec.biased_labels)
    if spec.train:
        material = Material("texts", pd.DataFrame({"text": rows.texts}), table.notices)
        return Plan(
            "training", material.frame, None, partial(running.trained, rows, material, spec, supplied.given)
        )
    rows, left_out = unseen(judge, rows)
    # The judge is scored on what it would see in a review, prompts included.
    whole = _in_table(table, supplied, spec, progress)
    material = Material(
        whole.kind,
        _content(whole).iloc[rows.positions].reset_index(drop=True),
        [*table.notices, *left_out],
        images=[whole.images[position] for position in rows.positions] if whole.images else (),
    )
    run = partial(running.evaluated, rows, material, judge, spec, supplied.given)
    return Plan("evaluation", material.frame, _sending(material, judge, spec), run)


def _probe(supplied: Supplied, spec: ReviewSpec) -> Plan:
    unread = spec.model_copy(update={"text": "term", "sheet": None, "header_row": None})
    terms = None if supplied.terms is None else table_of(supplied.terms, unread).frame
    table = _table(supplied, spec)
    versions = probing.planned(table.frame, terms, spec)
    sending = None
    if supplied.system is None:
        endpoint = Endpoint.of(spec, "system")
        extra = ", each with the system prompt," if spec.system_prompt else ""
        sending = f"{counted(len(versions.frame), 'prompt')}{extra} will be sent to {endpoint.destination}."
    run = partial(probing.probed, versions, table.notices, supplied.system, spec, supplied.given)
    return Plan("probe", versions.frame[["prompt"]], sending, run)


def _content(material: Material) -> pd.DataFrame:
    return material.frame.filter(["prompt", "text", "image"])


def _sending(material: Material, judge: Judge, spec: ReviewSpec) -> str | None:
    if judge.destination is None:
        return None
    noun = {"texts": "text", "images": "image", "document": "clause"}[material.kind]
    sent = {item for item in material.items() if isinstance(item, Item) and (item.text or item.image)}
    # The page says this of an empty box too, and the words must still hold once a text is typed in it.
    what = counted(len(sent) or 1, noun)
    what += ", with the prompt for each," if "prompt" in material.frame else ""
    state = {
        "texts": "Texts go as written, with any personal data in them. No other column is sent.",
        "images": f"Images are shrunk to {images.SENT_SIDE:,} pixels, and sent without their names or metadata.",
        "document": "The personal data that was detected is masked first.",
    }[material.kind]
    twice = " Each is sent again for the second pass." if spec.verify else ""
    pictures = f" and {len(COLOURS)} plain images" if material.kind == "images" else ""
    controls = f"Up to {len(CONTROLS)} built-in sentences{pictures} go first, to test the model."
    return f"{what} will be sent to {judge.destination}. {state}{twice} {controls}"
