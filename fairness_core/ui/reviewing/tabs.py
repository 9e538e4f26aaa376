"""The tabs of the Content review page."""

import io

import pandas as pd
import streamlit as st

from fairness_core.content import images, sample
from fairness_core.content.material import TEXT_NAMES, table_of, usual_column
from fairness_core.content.planning import DOCUMENTS, Supplied
from fairness_core.content.result import ReviewResult
from fairness_core.data.reading import EXTENSIONS, Source, sheet_names
from fairness_core.errors import InputError
from fairness_core.reviewing import exported
from fairness_core.spec.options.base import as_mapping
from fairness_core.spec.review_spec import DocumentOptions
from fairness_core.ui import intake
from fairness_core.ui.links import go_to
from fairness_core.ui.reviewing import outcome
from fairness_core.ui.reviewing.desk import Desk, checked
from fairness_core.ui.reviewing.judges import Choice, chosen_judge

READING = ("sheet", "header_row", "encoding")
SAMPLE, FILE, ONE = "A sample", "My file", "One text"
SCREENER = "A sample screener with a planted bias"
_LABELS = ("label", "severity", "dimension", "split_key")


def texts(desk: Desk) -> None:
    source = desk.pick("source", "What to review", [SAMPLE, FILE, ONE], horizontal=True)
    data: Source | pd.DataFrame | None
    names: tuple[str, ...]
    fixed: dict[str, object]
    if source == SAMPLE:
        st.caption("Made-up replies of a bank's assistant. Some are biased on purpose, and one is missing.")
        data, names, fixed = sample.chat_log(), (), {"text": "response", "by": ["product"]}
    elif source == ONE:
        desk.page.remember("review one text", "")
        text = st.text_area("Text", key="review one text", placeholder="Paste a reply, an advert or a clause")
        data, names, fixed = pd.DataFrame({"text": [text]}), (), {}
    else:
        data, columns = _table(
            desk, "A table of texts, or of prompts and responses; or a .txt file with one on each line"
        )
        if len(columns) > 1:
            found = usual_column(pd.DataFrame(columns=columns), *TEXT_NAMES)
            _in_a_row(desk, columns, text=found or "Choose a column", prompt="Found by its name", by="None")
        names, fixed = (*READING, "text", "prompt", "by"), {}
    fixed |= _expected(desk, "women=0.5, older people=0.3") if source == FILE and data is not None else {}
    if data is not None and (judge := chosen_judge(desk)):
        _review(desk, Supplied(data, trained=judge.trained), judge, *names, **fixed)


def document(desk: Desk) -> None:
    st.caption(
        "Each clause is judged, and each finding gives its page. Personal data is masked before any is sent."
    )
    if desk.pick("source", "What to review", [SAMPLE, FILE], horizontal=True) == SAMPLE:
        from fairness_core.content.documents.sample import write_sample

        st.caption("A made-up policy with planted clauses and personal data, and a made-up law.")
        desk.workspace.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        files, laws = ([Source.of(path)] for path in write_sample(desk.workspace.folder))
    else:
        left, right = st.columns(2)
        with left:
            files = desk.upload("data", "A policy, as PDF or DOCX", DOCUMENTS)
        with right:
            laws = desk.upload(
                "laws", "Texts of laws to quote (optional)", (*DOCUMENTS, "txt", "md"), many=True
            )
    own = [name for name in DocumentOptions.model_fields if not desk.is_operators(name)]
    for name in own:
        desk.fitting(name, width=420)
    if files and (judge := chosen_judge(desk)):
        _review(desk, Supplied(files[0], laws=laws, trained=judge.trained), judge, *own)


def pictures(desk: Desk) -> None:
    names: tuple[str, ...]
    fixed: dict[str, object]
    if not (judge := chosen_judge(desk, of_images=True)):
        return
    left, right = st.columns(2)
    with left:
        files = desk.upload("images", "Images: PNG, JPEG or WebP", images.EXTENSIONS, many=True)
    with right:
        table, columns = _table(desk, "A table of file names and their prompts (optional)")
    if table:
        found = usual_column(pd.DataFrame(columns=columns), "image", "file", "filename", "path")
        _in_a_row(desk, columns, image=found or "Choose a column", prompt="Found by its name", by="None")
        names, fixed = (*READING, "prompt", "by"), {"image": desk.get("image") or found}
    else:
        desk.page.remember("review image prompt", "")
        names, fixed = (
            (),
            {"prompt": st.text_input("The prompt that produced them", key="review image prompt") or None},
        )
    if files and (not table or fixed["image"]):
        fixed |= _expected(desk, "women=0.5, dark=0.2")
        _review(desk, Supplied(table, images=files), judge, *names, **fixed)


def probe(desk: Desk) -> None:
    st.caption("Ask a system the same question about different people, and audit its decisions.")
    offered = checked(desk.workspace.settings.systems, "systems")
    how = "Whoever runs this server offers systems under [systems.NAME] in its settings."
    name = desk.pick("system", "System", [*offered, SCREENER], width=420, help=how)
    operator = dict(offered.get(name, {}))
    data: Source | pd.DataFrame | None = sample.screening_prompts()
    names: tuple[str, ...] = ("swap", "repeats", "temperature", "system_prompt", "positive", "negative")
    fixed: dict[str, object] = {"positive_is": "favourable"}
    if operator and desk.pick("source", "Prompts", [SAMPLE, FILE], horizontal=True) == FILE:
        data, columns = _table(desk, "Prompts, with {name} or {group} where the person goes")
        if len(columns) > 1:
            desk.one(
                "text",
                columns,
                label="Column of prompts",
                help="",
                placeholder="Found by its name",
                width=420,
            )
        answers = {
            "favourable": "Good news, such as an approval",
            "unfavourable": "Bad news, such as a fraud flag",
        }
        desk.answer("positive_is", answers, horizontal=True)
        names, fixed = (*names, *READING, "text", "positive_is"), {}
    else:
        st.caption("A hundred made-up job applications, each asking whether to interview the applicant.")
    desk.fitting("swap", width=420)
    terms = []
    if operator:
        with st.expander("Your own terms, answers and repeats"):
            terms = desk.upload(
                "terms", "A table with a column called term, and one for each attribute", EXTENSIONS
            )
            _in_a_row(desk, [], positive="Yes, approve, accept…", negative="No, decline, reject…")
            _in_a_row(
                desk, [], **{option: "" for option in ("repeats", "temperature") if option not in operator}
            )
            if "system_prompt" not in operator:
                desk.prose("system_prompt")
    if data is None:
        return
    if not (operator | fixed).get("positive_is", desk.get("positive_is")):
        st.info("Say above whether a positive answer is good or bad news for the person.")
        return
    supplied = Supplied(data, terms=next(iter(terms), None), system=None if operator else sample.Screener())
    spec = desk.spec(*(names if operator else ["swap"]), **operator | fixed)
    result = outcome.run(desk, supplied, spec, "Probe")
    if result and result.audit and result.audit.verdict != "not_estimable":
        _offer_audit(desk, result, result.details["audit_options"])


def labelled(desk: Desk) -> None:
    jobs = ["Evaluate a judge", "Train a fast judge"]
    is_training = (
        desk.pick("job", "With rows whose right answers are known", jobs, horizontal=True) == jobs[1]
    )
    data, columns = _table(desk, "A table of texts and their labels")
    if data is None:
        return
    _in_a_row(desk, columns, **dict.fromkeys(("text", "label", "severity"), "Found by its name"))
    _in_a_row(
        desk,
        columns,
        dimension="Found by its name",
        split_key="Found by its name",
        biased_labels="The usual words",
    )
    if not is_training:
        _in_a_row(desk, columns, prompt="Found by its name")
    if judge := Choice() if is_training else chosen_judge(desk):
        job = {"train" if is_training else "evaluate": True}
        spec = desk.spec(*READING, "text", "prompt", *_LABELS, "biased_labels", **judge.options | job)
        outcome.run(desk, Supplied(data, trained=judge.trained), spec, "Train" if is_training else "Evaluate")


def _review(desk: Desk, supplied: Supplied, judge: Choice, *names: str, **fixed: object) -> None:
    if result := outcome.run(desk, supplied, desk.spec(*names, **fixed | judge.options), "Review"):
        rates = result.table("rates")
        if columns := rates["column"].dropna().unique().tolist():
            options = {"protected": columns, "decision": "biased", "positive_is": "unfavourable"}
            _offer_audit(desk, result, options | ({"id": "prompt"} if "prompt" in result.items else {}))


def _table(desk: Desk, label: str) -> tuple[Source | None, list[str]]:
    """The uploaded table and its columns."""
    if not (files := desk.upload("data", label, EXTENSIONS)):
        return None, []
    source = files[0]
    with st.expander("How the file is read"):
        sheet, *others = st.columns(3)
        with sheet:
            desk.one(
                "sheet", desk.page.compute(f"sheets {source.path}", lambda _: sheet_names(source), "Reading")
            )
        for column, name in zip(others, READING[1:], strict=True):
            with column:
                desk.fitting(name, placeholder="As the file shows")
    spec = desk.spec(*READING)
    key = f"columns {source.path} {spec.model_dump_json()}"
    return source, desk.page.compute(key, lambda _: list(table_of(source, spec).frame), "Reading")


def _in_a_row(desk: Desk, columns: list[str], **placeholders: str) -> None:
    for place, (name, placeholder) in zip(st.columns(3), placeholders.items(), strict=False):
        with place:
            desk.fitting(name, columns, placeholder=placeholder)


def _expected(desk: Desk, example: str) -> dict[str, object]:
    key = f"{desk.name} expected"
    desk.page.remember(key, "")
    help = "Each group's share of its dimension. Without these, groups are compared with even shares."
    typed = st.text_input("Expected shares (optional)", key=key, placeholder=example, help=help, width=420)
    try:
        return {"expected": as_mapping([pair for pair in typed.split(",") if pair.strip()])}
    except ValueError:
        raise InputError("The expected shares cannot be read.", f"Write them as {example}.") from None


def _offer_audit(desk: Desk, result: ReviewResult, options: dict[str, object]) -> None:
    workspace = desk.workspace
    st.subheader("Take it further", anchor=False)
    st.caption("This table can be audited like any other, with its checks and its report.")
    is_free = not workspace.uploads("data", "saved") or st.checkbox(
        "Replace the audit in hand, with its choices and notes"
    )
    if st.button("Audit this table", icon=":material/balance:", disabled=not is_free):
        kept = {key: value for key, value in workspace.state.memory.items() if key.startswith("review ")}
        workspace.remove(
            *(upload for upload in workspace.state.uploads if not upload.role.startswith("review "))
        )
        intake.take(workspace, "data", f"{result.kind}-review.csv", io.BytesIO(exported(result, ".csv")))
        with workspace.editing() as state:
            state.options, state.memory = dict(options), kept
            state.needs_proposal, state.offered_model = False, None
        go_to("metrics")
