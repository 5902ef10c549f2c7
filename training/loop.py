"""The one training loop."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import trange

_WARM_UP, _DECAY = 100, 0.1
_CHECKPOINT_STEPS = 200


def fit(
    network: nn.Module,
    batch_loss: Callable[[], Tensor],
    steps: int,
    rng: np.random.Generator,
    checkpoint: Path | None = None,
    rate: float = 3e-3,
) -> None:
    """Trains `network` in place. `batch_loss` draws its batches with `rng`.

    If the `checkpoint` exists, the run goes on from there, as if it had never stopped.
    """
    network.to(memory_format=torch.channels_last)
    hidden = [p for name, p in network.named_parameters() if p.ndim > 1 and "head" not in name]
    rest = [p for p in network.parameters() if all(p is not other for other in hidden)]
    # Muon takes only matrices, so it gets views of the filters.
    matrices = [nn.Parameter(_matrix(p.data)) for p in hidden]
    optimizers = [
        torch.optim.Muon(
            matrices, weight_decay=_DECAY, momentum=0.92, adjust_lr_fn="match_rms_adamw"
        ),
        torch.optim.Adam(rest, betas=(0.92, 0.99)),
    ]
    parts: list[nn.Module | torch.optim.Optimizer] = [network, *optimizers]
    first = 0
    if checkpoint and checkpoint.exists():
        first, rng.bit_generator.state, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    network.train()
    for step in (progress := trange(first, steps, mininterval=10, unit="step")):
        network.zero_grad()
        (loss := batch_loss()).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2, error_if_nonfinite=True)
        for matrix, filters in zip(matrices, hidden, strict=True):
            matrix.grad = None if filters.grad is None else _matrix(filters.grad)
        for optimizer in optimizers:
            share = min((step + 1) / _WARM_UP, 1, 1.6 * (1 - step / steps))
            optimizer.param_groups[0]["lr"] = rate * share
            optimizer.step()
        progress.set_postfix_str(f"loss {loss.item():.4f}", refresh=False)
        if checkpoint and ((step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == steps):
            unfinished = checkpoint.with_name(f"{checkpoint.name}.part")
            states = [part.state_dict() for part in parts]
            torch.save((step + 1, rng.bit_generator.state, states), unfinished)
            unfinished.replace(checkpoint)
    network.eval()


def outputs_for(network: nn.Module, images: np.ndarray) -> dict[str, Tensor]:
    """A U-Net's outputs for a batch, in half precision where the processor is fast at that."""
    with torch.autocast("cpu", enabled=bool(torch.cpu.get_capabilities().get("avx512_bf16"))):
        return network(torch.from_numpy(images).contiguous(memory_format=torch.channels_last))


def _matrix(weights: Tensor) -> Tensor:
    return weights.movedim(1, -1).flatten(1)
