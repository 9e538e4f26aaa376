"""The file of a judge: adapters and heads as safetensors, described by JSON in the file's header. No code."""

import hashlib
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from fairness_core.content.judge import Measurement
from fairness_core.content.local.pretrained import require_extra
from fairness_core.data.reading import Source
from fairness_core.data.reading.names import fold
from fairness_core.errors import InputError

if TYPE_CHECKING:
    from fairness_core.content.local.network import Network

DEFAULT_MODEL = "cross-encoder/nli-deberta-v3-base"
FORMAT_VERSION = 1
MAX_BYTES = 64 << 20
_HEADER_KEY = "fairness_judge"


def digest(text: str) -> str:
    return hashlib.sha256(fold(text).encode()).hexdigest()[:12]


class _Versioned(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    version: int = FORMAT_VERSION


class Description(_Versioned):
    model: str
    fingerprint: str
    rank: int = Field(ge=1, le=64)
    classes: dict[str, Annotated[list[str], Field(min_length=2)]]
    """The names that each head chooses among."""
    biased_labels: list[str] = []
    severity_cuts: tuple[float, float, float] | None = None
    """The scores at which Low, Medium and High begin. None when severity was not taught."""
    longest_text: int = 0
    english_only: bool = True
    rows: int = 0
    error_rates: tuple[Measurement, ...] = ()
    learnt: tuple[str, ...] = Field(default=(), repr=False)
    """The `digest` of each text that it learnt from, so that it is never scored on them."""

    @property
    def head_sizes(self) -> dict[str, int]:
        return {head: len(names) for head, names in self.classes.items()} | (
            {"severity": 1} if self.severity_cuts else {}
        )


@dataclass(frozen=True)
class Weights:
    description: Description
    tensors: dict[str, np.ndarray]

    @classmethod
    def read(cls, source: Source) -> Self:
        require_extra()
        from safetensors import SafetensorError, safe_open

        remedy = "Choose a file that training a judge has saved."
        if source.path.stat().st_size > MAX_BYTES:
            raise InputError(f"{source.name} is over the limit of {MAX_BYTES >> 20} MB for a judge.", remedy)
        try:
            with safe_open(source.path, "numpy") as file:
                header, tensors = file.metadata()[_HEADER_KEY], file.get_tensors()
            newer = _Versioned.model_validate_json(header).version > FORMAT_VERSION
            weights = None if newer else cls(Description.model_validate_json(header), tensors)
        except (SafetensorError, LookupError, TypeError, ValueError):
            raise InputError(f"{source.name} is not a trained judge, or it is damaged.", remedy) from None
        if weights is None:
            raise InputError(f"{source.name} was saved by a newer version.", "Upgrade Fairness Workbench.")
        if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
            raise InputError(f"{source.name} is damaged.", remedy)
        return weights

    def to_bytes(self) -> bytes:
        from safetensors.numpy import save

        return save(self.tensors, {_HEADER_KEY: self.description.model_dump_json()})

    def network(self, model: str | None) -> "Network":
        """A file never chooses what is fetched or read: any model but the default must be named by the user."""
        from fairness_core.content.local.network import Network

        about = self.description
        remedy = f"Choose '{about.model}', or a folder that holds a copy of it."
        if model is None and about.model != DEFAULT_MODEL:
            raise InputError("This judge was not trained on the default model.", remedy, "judge_model")
        network = Network(model or DEFAULT_MODEL, about.head_sizes, about.rank)
        if network.fingerprint != about.fingerprint:
            raise InputError(
                f"'{model or DEFAULT_MODEL}' is not the model that this judge was trained on.",
                remedy,
                "judge_model",
            )
        try:
            network.restore(self.tensors)
        except RuntimeError:
            raise InputError("The judge's file is damaged.", "Train the judge again.") from None
        return network
