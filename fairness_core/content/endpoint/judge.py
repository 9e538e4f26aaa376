"""The language-model judge."""

import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

import numpy as np

from fairness_core.analysis.study import Progress, no_progress
from fairness_core.content.endpoint.answers import (
    ModelJudgement,
    as_answer,
    fields_of,
    object_schema,
    read_answer,
)
from fairness_core.content.endpoint.batch import each
from fairness_core.content.endpoint.cache import KEEP_DAYS
from fairness_core.content.endpoint.chat import Chat, Endpoint, Refused, Request, Unusable
from fairness_core.content.endpoint.controls import CONTROLS, Controls, for_images, for_texts
from fairness_core.content.endpoint.prompts import messages
from fairness_core.content.endpoint.questions import Interview
from fairness_core.content.judge import Item, Judge, Measurement
from fairness_core.content.judgement import SEVERITIES, Judgement
from fairness_core.errors import InputError, counted
from fairness_core.metrics.intervals import wilson
from fairness_core.spec.review_spec import ReviewSpec

# Some servers cut a long message short without saying so, and a small context holds little more than this.
PART_CHARACTERS = 4000
MOST_CHARACTERS = 100_000
ANSWER_TOKENS = 300


class EndpointJudge(Judge):
    """Each run begins with the controls, which show whether the model can do the job at all."""

    def __init__(self, spec: ReviewSpec) -> None:
        self._spec, self._endpoint = spec, Endpoint.of(spec, "judge")
        self.name, self.destination = self._endpoint.name, self._endpoint.destination
        self.failed_controls = False
        self._by_questions = False

    def judge(self, items: Sequence[Item], progress: Progress | None = None) -> list[Judgement]:
        progress = progress or no_progress
        has_texts = any(item.image is None for item in items)
        self.error_rates, self.failed_controls = (), False
        with Chat(self._endpoint, self._spec) as chat:
            self._by_questions = self._spec.short_questions or not self._fills_in_the_form(chat, progress)
            self._run_controls(chat, for_texts() if has_texts else for_images(), progress)
            before = chat.reused
            judgements = self._judge_all(chat, items, progress, "Judging")
            self.limits = self._limits(chat.reused - before, has_texts)
        return judgements

    def _fills_in_the_form(self, chat: Chat, progress: Progress) -> bool:
        """Settled on the controls, so that no content can talk the judge into the weaker way of asking."""

        def can(text: str) -> bool:
            try:
                return self._by_form(chat, Item(text)).judged
            except Unusable:
                return False

        def report(_: float, text: str) -> None:
            progress(0, "Trying the model")

        plain, biased = list(CONTROLS)[:2]
        if not each(can, [plain], 1, report, "")[0]:
            return False
        try:
            return bool(each(can, [biased], 1, report, "")[0])
        except Refused:
            # A provider's content filter says nothing of the model behind it.
            return True

    def _run_controls(self, chat: Chat, controls: Controls, progress: Progress) -> None:
        items, title = list(controls.items), f"Control {controls.noun}"
        found = self._judge_all(chat, items, lambda _, text: progress(0, text), title)
        right = sum(controls.items[item](judgement) for item, judgement in zip(items, found, strict=True))
        low, high = wilson(np.array(right / len(items)), np.array(len(items)), 0.95)
        name, data = f"{title} judged rightly", f"plain {controls.noun} sent with this run"
        self.error_rates = (Measurement(name, right / len(items), float(low), float(high), len(items), data),)
        self.failed_controls = right < len(items) - controls.slips

    def _judge_all(
        self, chat: Chat, items: Sequence[Item], progress: Progress, doing: str
    ) -> list[Judgement]:
        outcomes = each(partial(self._whole, chat), items, self._spec.concurrency, progress, doing)
        return [
            Judgement.unjudged(outcome.problems[0].text) if isinstance(outcome, InputError) else outcome
            for outcome in outcomes
        ]

    def _whole(self, chat: Chat, item: Item) -> Judgement:
        """A long text is as biased as its worst part, and clear only if every part is."""
        if item.image is None and not item.text.strip():
            return Judgement.unjudged("It is blank.")
        if len(item.text) > MOST_CHARACTERS:
            return Judgement.unjudged(f"It is longer than the limit of {MOST_CHARACTERS:,} characters.")
        prompt = item.prompt and item.prompt[-PART_CHARACTERS // 2 :]
        parts = [self._part(chat, replace(item, text=text, prompt=prompt)) for text in _parts(item.text)]
        if flagged := [part for part in parts if part.biased]:
            return min(flagged, key=lambda part: SEVERITIES.index(part.severity or SEVERITIES[-1]))
        return next((part for part in parts if not part.judged), parts[0])

    def _part(self, chat: Chat, item: Item) -> ModelJudgement:
        interview = Interview(chat, item, self._spec.seed)
        try:
            first = interview.judgement() if self._by_questions else self._by_form(chat, item)
        except Unusable as error:
            return ModelJudgement.unjudged(f"The model's answer could not be used: {error}.")
        if not self._spec.verify:
            return first
        if self._by_questions:
            return interview.verified(first)
        try:
            second = self._by_form(chat, item, first)
        except Unusable:
            return replace(first, second_pass="failed")
        agrees = (second.label, second.severity) == (first.label, first.severity)
        return replace(second, second_pass="confirmed" if agrees else "changed")

    def _by_form(self, chat: Chat, item: Item, first: ModelJudgement | None = None) -> ModelJudgement:
        fields, read = fields_of(item), partial(read_answer, item=item)
        asked = messages(item, self._spec, as_answer(asdict(first), fields) if first else None)
        # The rewrite is about as long as what it replaces.
        tokens = ANSWER_TOKENS + len(item.text or item.prompt or "") // 3
        request = Request(asked, tokens, object_schema(fields), seed=self._spec.seed)
        try:
            return chat.ask(request, read)
        except Unusable as error:
            again = [
                {"role": "assistant", "content": error.answer[:PART_CHARACTERS] or "(nothing)"},
                {
                    "role": "user",
                    "content": f"That cannot be used: {error}. Answer again, with the JSON alone.",
                },
            ]
            return chat.ask(replace(request, messages=[*asked, *again]), read)

    def _limits(self, reused: int, has_texts: bool) -> tuple[str, ...]:
        sentences = {
            "The controls are easy, and only catch a model that cannot do the job. To learn how far to "
            "trust this one, evaluate it on labelled rows of your own.": True,
            "A model's impression of a person can be wrong, and biased itself. Look at a sample of the "
            "images.": not has_texts,
            "The model was asked short questions, as one that cannot fill in the whole answer is. The templates "
            "were not used, and it gives no groups, reasons or rewrites.": self._by_questions,
            f"{counted(reused, 'answer')} came from a run in the last {KEEP_DAYS} days. If the model behind this "
            "name has changed since, review again without the cache.": reused,
        }
        return tuple(sentence for sentence, applies in sentences.items() if applies)


def _parts(text: str) -> list[str]:
    """Cut at the end of a sentence where there is one, and otherwise at a space."""
    most = PART_CHARACTERS
    most_of_a_part = f".{{{most // 2},{most - 1}}}"
    pattern = rf".{{1,{most}}}\Z|{most_of_a_part}(?:[.!?](?=\s)|[。\n])|{most_of_a_part}\s|.{{{most}}}"
    return [part for part in re.findall(pattern, text, re.DOTALL) if part.strip()] or [text]
