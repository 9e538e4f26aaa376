"""Runs the two local models that documents need: one finds names, and one compares meanings."""

from collections.abc import Iterator, Sequence
from typing import Any

from fairness_core.content.local.pretrained import batches_by_length, load_pretrained, working_precision
from fairness_core.errors import InputError

WINDOW_TOKENS = 256


def loaded(name: str, loader: str, option: str, job: str) -> tuple[Any, Any]:
    try:
        return load_pretrained(name, loader)
    except InputError as error:
        cause = error.problems[0]
        text = f"{job} needs a local model, so nothing was judged or sent. {cause.text}"
        raise InputError(text, cause.remedy, cause.option and option) from None


def outputs(tokenizer: Any, model: Any, tokens: Sequence[list[int]]) -> Iterator[tuple[int, Any]]:
    """In no set order, each text's position and the model's row for each of its tokens."""
    import torch

    for batch in batches_by_length([len(ids) for ids in tokens]):
        padded = tokenizer.pad(
            {"input_ids": [tokens[i] for i in batch]}, padding_side="right", return_tensors="pt"
        )
        with torch.no_grad(), working_precision():
            rows = model(**padded)[0].float()
        yield from ((i, row[: len(tokens[i])]) for i, row in zip(batch, rows, strict=True))
