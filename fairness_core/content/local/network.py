"""A frozen pretrained encoder with low-rank adapters (LoRA) and one linear head for each thing that it is taught.

This module imports torch, so it is itself imported only when a judge first works.
"""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fairness_core.analysis.study import Progress, no_progress
from fairness_core.content.local.pretrained import batches_by_length, load_pretrained, working_precision
from fairness_core.errors import InputError


class Adapter(nn.Module):
    def __init__(self, layer: nn.Linear, rank: int, random: torch.Generator) -> None:
        super().__init__()
        self.down = nn.Parameter(
            torch.randn(layer.in_features, rank, generator=random) / layer.in_features**0.5
        )
        self.up = nn.Parameter(torch.zeros(rank, layer.out_features))
        layer.register_forward_hook(lambda _, inputs, output: output + inputs[0] @ self.down @ self.up)


class Network:
    def __init__(self, model: str, head_sizes: Mapping[str, int], rank: int) -> None:
        self.tokenizer, self.encoder = load_pretrained(model)
        self.fingerprint = _fingerprint(self.encoder)
        _trim_relative_positions(self.encoder)
        seeded = torch.Generator().manual_seed(0)
        adapters = [Adapter(layer, rank, seeded) for layer in _upper_linear_layers(self.encoder)]
        width = self.encoder.config.hidden_size
        self.heads = nn.ModuleDict({name: nn.Linear(width, size) for name, size in head_sizes.items()})
        for parameter in self.heads.parameters():
            nn.init.zeros_(parameter)
        self.taught = nn.ModuleDict({"adapters": nn.ModuleList(adapters), "heads": self.heads})

    def tensors(self) -> dict[str, np.ndarray]:
        return {name: value.numpy().astype(np.float16) for name, value in self.taught.state_dict().items()}

    def restore(self, tensors: Mapping[str, np.ndarray], strict: bool = True) -> None:
        self.taught.load_state_dict({name: torch.tensor(value) for name, value in tensors.items()}, strict)

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        return self._encoded(texts)["input_ids"]

    def influences(self, texts: Sequence[str], head: str) -> list[np.ndarray]:
        """For each character, how much the head's first class depends on its token: the size of the gradient."""
        encoded, found = self._encoded(texts), [np.zeros(0)] * len(texts)
        for batch in batches_by_length([len(row) for row in encoded["input_ids"]], 512):
            ids, mask = self._padded([encoded["input_ids"][i] for i in batch])
            embeddings = self.encoder.get_input_embeddings()(ids).requires_grad_()
            logits = self._outputs(self._states(embeddings, mask), mask)[head]
            (gradient,) = torch.autograd.grad((logits[:, 0] - logits[:, 1:].mean(1)).sum(), embeddings)
            for i, sizes in zip(batch, gradient.norm(dim=2).tolist(), strict=True):
                found[i] = _by_character(texts[i], encoded["offset_mapping"][i], sizes)
        return found

    def outputs(self, tokens: Sequence[list[int]]) -> dict[str, Tensor]:
        return self._outputs(*self._read(tokens))

    def predict(
        self, texts: Sequence[str], towards: Mapping[str, Sequence[float]], progress: Progress = no_progress
    ) -> tuple[dict[str, np.ndarray], list[np.ndarray]]:
        """For each head, a row for each text: the probabilities of its classes, or its one number.

        Then, for each character, its token's share in the outputs as `towards` weighs them. The heads are linear in
        the mean of the tokens, so that costs no further pass.
        """
        encoded, shares = self._encoded(texts), [np.zeros(0)] * len(texts)
        tokens = encoded["input_ids"]
        found = {name: np.zeros((len(texts), len(head.bias))) for name, head in self.heads.items()}
        done = 0
        with torch.no_grad():
            direction = torch.zeros(self.encoder.config.hidden_size)
            for name, weights in towards.items():
                direction += torch.tensor(weights) @ self.heads[name].weight
            for batch in batches_by_length([len(row) for row in tokens]):
                progress(done / len(texts), f"Judging passage {done + 1:,} of {len(texts):,}")
                states, mask = self._read([tokens[i] for i in batch])
                for i, along in zip(batch, (states @ (direction - direction.mean())).tolist(), strict=True):
                    shares[i] = _by_character(texts[i], encoded["offset_mapping"][i], along)
                for name, output in self._outputs(states, mask).items():
                    found[name][batch] = (output.softmax(1) if output.shape[1] > 1 else output + 0.5).numpy()
                done += len(batch)
        return found, shares

    def _encoded(self, texts: Sequence[str]) -> Mapping[str, list]:
        if not texts:
            return {"input_ids": []}
        return self.tokenizer(list(texts), split_special_tokens=True, return_offsets_mapping=True)

    def _read(self, tokens: Sequence[list[int]]) -> tuple[Tensor, Tensor]:
        ids, mask = self._padded(tokens)
        return self._states(self.encoder.get_input_embeddings()(ids), mask), mask

    def _padded(self, tokens: Sequence[list[int]]) -> tuple[Tensor, Tensor]:
        lengths = torch.tensor([len(row) for row in tokens])
        ids = nn.utils.rnn.pad_sequence(
            [torch.tensor(row) for row in tokens], True, self.tokenizer.pad_token_id
        )
        return ids, (torch.arange(ids.shape[1]) < lengths[:, None]).long()

    def _states(self, embeddings: Tensor, mask: Tensor) -> Tensor:
        with working_precision():
            return self.encoder(inputs_embeds=embeddings, attention_mask=mask).last_hidden_state.float()

    def _outputs(self, states: Tensor, mask: Tensor) -> dict[str, Tensor]:
        mean = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        pooled = nn.functional.layer_norm(mean, mean.shape[1:])
        return {name: head(pooled) for name, head in self.heads.items()}


def _by_character(text: str, offsets: Sequence[tuple[int, int]], values: Sequence[float]) -> np.ndarray:
    spread = np.full(len(text), -np.inf)
    for (start, end), value in zip(offsets, values, strict=False):
        spread[start:end] = value
    return spread


def _upper_linear_layers(encoder: nn.Module) -> list[nn.Linear]:
    """The lowest third is left as it is, so that training need not go back through it."""
    blocks = next((module for module in encoder.modules() if isinstance(module, nn.ModuleList)), None)
    if blocks is None or getattr(encoder.config, "is_encoder_decoder", False):
        raise InputError("This model is not a text encoder.", "Choose one of the BERT family.", "judge_model")
    return [layer for layer in blocks[len(blocks) // 3 :].modules() if isinstance(layer, nn.Linear)]


def _fingerprint(encoder: nn.Module) -> str:
    """Adapters mean nothing on other weights, even of the same shape."""
    rows = torch.cat([layer.weight[0].bfloat16().float() for layer in _upper_linear_layers(encoder)])
    return hashlib.sha256(rows.numpy().tobytes()).hexdigest()[:16]


def _trim_relative_positions(encoder: nn.Module) -> None:
    """DeBERTa projects all 512 relative positions in every layer. A sentence needs a few, with the same result."""

    def trim(attention: Any, arguments: tuple, keywords: dict[str, Any]) -> tuple[tuple, dict[str, Any]]:
        positions = keywords["rel_embeddings"]
        middle = len(positions) // 2
        span = attention.pos_ebd_size = min(arguments[0].shape[1], middle)
        return arguments, keywords | {"rel_embeddings": positions[middle - span : middle + span]}

    for module in encoder.modules():
        if getattr(module, "pos_ebd_size", None):
            module.register_forward_pre_hook(trim, with_kwargs=True)
