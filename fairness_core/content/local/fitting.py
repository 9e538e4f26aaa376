"""Fine-tunes a network's adapters and heads. Like `network`, it imports torch."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from fairness_core.analysis.study import Progress, no_progress
from fairness_core.content.local.network import Network

BATCH_ROWS = 16
LEARNING_RATE = 1e-3


def fit(
    network: Network,
    texts: Sequence[str],
    targets: Mapping[str, np.ndarray],
    epochs: int,
    progress: Progress = no_progress,
) -> None:
    """A target holds a class's position or a number from 0 to 1 for each text, and NaN where it is not known."""
    tokens = network.tokens(texts)
    wanted = {name: torch.tensor(values, dtype=torch.float32) for name, values in targets.items()}
    batches = list(_shuffled_batches(np.array([len(row) for row in tokens]), epochs))
    optimiser = torch.optim.AdamW(network.taught.parameters(), LEARNING_RATE, fused=True)
    warm_up = math.ceil(len(batches) / 10)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / warm_up, 1 - step / len(batches))
    )
    for step, batch in enumerate(batches):
        progress(step / len(batches), f"Training: step {step + 1:,} of {len(batches):,}")
        outputs = network.outputs([tokens[i] for i in batch])
        torch.stack([_loss(outputs[name], values[batch]) for name, values in wanted.items()]).sum().backward()
        nn.utils.clip_grad_norm_(network.taught.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()


def _loss(output: Tensor, target: Tensor) -> Tensor:
    known = ~target.isnan()
    if output.shape[1] == 1:
        total = 4 * nn.functional.mse_loss(output[known, 0], target[known] - 0.5, reduction="sum")
    else:
        total = nn.functional.cross_entropy(
            output[known], target[known].long(), reduction="sum", label_smoothing=0.05
        )
    return total / len(target)


def _shuffled_batches(lengths: np.ndarray, epochs: int) -> Iterator[np.ndarray]:
    """Rows of roughly the same length go together, which saves most of the padding."""
    random = np.random.default_rng(0)
    for _ in range(epochs):
        order = np.argsort(lengths * random.uniform(0.85, 1.15, len(lengths)))
        batches = np.array_split(order, math.ceil(len(order) / BATCH_ROWS))
        yield from (batches[i] for i in random.permutation(len(batches)))
