"""Loads a pretrained model by its name or from a folder, and feeds it texts in batches."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from importlib.util import find_spec
from typing import Any

from fairness_core.errors import InputError, NotInstalled

MAX_TOKENS = 512
_EXTRA = ("torch", "transformers", "safetensors", "py3langid")


def require_extra() -> None:
    if not all(map(find_spec, _EXTRA)):
        raise NotInstalled(
            "The local judges need libraries that are not installed.",
            'Install them: pip install ".[content]"',
        )


def load_pretrained(name: str, loader: str = "AutoModel") -> tuple[Any, Any]:
    """The tokenizer and the model. Neither pickles nor a model's own code are ever loaded."""
    require_extra()
    import torch
    import transformers
    from safetensors import SafetensorError

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()

    def load(**where: bool) -> tuple[Any, Any]:
        model = getattr(transformers, loader).from_pretrained(
            name, use_safetensors=True, trust_remote_code=False, dtype=torch.float32, **where
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False, **where)
        for layer in model.modules():
            if isinstance(layer, torch.nn.Linear) and _has_bfloat16():
                layer.bfloat16()
        return tokenizer, model.eval().requires_grad_(False)

    # A model that is already here is used without asking the hub.
    for local in (True, False):
        try:
            return load(local_files_only=local)
        except (OSError, ValueError, RuntimeError, SafetensorError):
            continue
    raise InputError(
        f"The model '{name}' could not be fetched, and it is not a folder that holds a model.",
        "Check its name and the connection to Hugging Face, or give a folder with its tokenizer, "
        "configuration and safetensors weights.",
        "judge_model",
    )


def working_precision() -> AbstractContextManager:
    """Where the processor has bfloat16, it is about three times as fast. Run a loaded model inside this."""
    import torch

    return torch.autocast("cpu", torch.bfloat16, enabled=_has_bfloat16())


def _has_bfloat16() -> bool:
    import torch

    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def batches_by_length(lengths: Sequence[int], tokens: int = 1024) -> Iterator[list[int]]:
    """Positions of texts of like length, so that little is padding and memory is bounded."""
    batch: list[int] = []
    for position in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[position] > tokens:
            yield batch
            batch = []
        batch.append(position)
    if batch:
        yield batch
