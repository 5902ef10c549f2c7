"""The one training loop, and the stream of batches that feeds it."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset, default_collate
from tqdm import tqdm

type Batch = dict[str, Tensor]
type Draw = Callable[[np.random.Generator], dict[str, np.ndarray]]

_WARM_UP, _DECAY, _BETAS = 100, 0.1, (0.92, 0.99)
_CHECKPOINT_SECONDS = 30
_KEPT = 30_000  # examples that wait on the device to be shown again


@dataclass(frozen=True)
class Plan:
    """A run ends after `steps` or `minutes`, whichever comes first.

    `workers` are processes that draw examples. Where they cannot keep a fast `device` busy, each
    batch is shown `echoes` more times.
    """

    steps: int
    rate: float = 2e-3
    batch: int = 8
    minutes: float = np.inf
    seed: int = 0
    device: str = "cpu"
    workers: int = 0
    echoes: int = 0
    checkpoint: Path | None = None


@dataclass
class _Batches(Dataset[Batch]):
    draw: Draw
    plan: Plan

    def __getitem__(self, index: int) -> Batch:
        rng = np.random.default_rng([self.plan.seed, index])
        return default_collate([self.draw(rng) for _ in range(self.plan.batch)])


def batches(draw: Draw, plan: Plan, first: int) -> Iterator[Batch]:
    """From step `first` on. Each has its own seed, so the number of workers changes nothing."""
    loader = DataLoader(
        _Batches(draw, plan),
        batch_size=None,
        sampler=range(first, plan.steps),
        num_workers=plan.workers,
        multiprocessing_context="fork" if plan.workers else None,
        pin_memory=plan.device != "cpu",
    )
    kept = deque[Batch](maxlen=_KEPT // plan.batch if plan.echoes else 1)
    rng = np.random.default_rng([plan.seed, first])
    for batch in loader:
        kept.append({name: part.to(plan.device, non_blocking=True) for name, part in batch.items()})
        yield from (kept[index] for index in (-1, *rng.integers(len(kept), size=plan.echoes)))


def fit(
    network: nn.Module,
    loss_of: Callable[[Batch], Tensor],
    source: Callable[[int], Iterator[Batch]],
    plan: Plan,
) -> None:
    """Trains `network` in place, on the batches that `source` gives from a step on.

    If the plan's checkpoint exists, the run goes on from there, as if it had never stopped.
    """
    network.to(plan.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    hidden = [p for name, p in network.named_parameters() if p.ndim > 1 and "head" not in name]
    rest = [p for p in network.parameters() if all(p is not other for other in hidden)]
    # Muon takes only matrices, so it gets views of the filters.
    matrices = [nn.Parameter(_matrix(p.data)) for p in hidden]
    optimizers = [_optimizer(matrices, plan.device), torch.optim.Adam(rest, betas=_BETAS)]
    parts: list[nn.Module | torch.optim.Optimizer] = [network, *optimizers]
    step, seconds = 0, 0.0
    if plan.checkpoint and plan.checkpoint.exists():
        step, seconds, states = torch.load(plan.checkpoint, map_location=plan.device)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    stream, saved, began = source(step), seconds, time.monotonic() - seconds

    def done() -> float:
        return min(max(step / max(plan.steps, 1e-9), seconds / 60 / plan.minutes), 1)

    shown = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
    with tqdm(total=1, initial=done(), mininterval=5, bar_format=shown) as progress:
        while step < plan.steps and done() < 1:
            network.zero_grad()
            (loss := loss_of(next(stream))).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 2, error_if_nonfinite=True)
            for matrix, filters in zip(matrices, hidden, strict=True):
                matrix.grad = None if filters.grad is None else _matrix(filters.grad)
            progress.set_postfix_str(f"step {step}, loss {loss.item():.3f}", refresh=False)
            for optimizer in optimizers:
                share = min((step + 1) / _WARM_UP, 1, 1.6 * (1 - done()))
                optimizer.param_groups[0]["lr"] = plan.rate * share
                optimizer.step()
            step, seconds = step + 1, time.monotonic() - began
            progress.update(done() - progress.n)
            if plan.checkpoint and (seconds >= saved + _CHECKPOINT_SECONDS or done() == 1):
                unfinished, saved = Path(f"{plan.checkpoint}.part"), seconds
                torch.save((step, seconds, [part.state_dict() for part in parts]), unfinished)
                unfinished.replace(plan.checkpoint)
    network.cpu().eval()


def is_fast_at_half(device: str) -> bool:
    return device != "cpu" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _optimizer(matrices: list[nn.Parameter], device: str) -> torch.optim.Optimizer:
    """Muon learns more from a step, but always works in half precision."""
    if is_fast_at_half(device):
        return torch.optim.Muon(
            matrices, weight_decay=_DECAY, momentum=_BETAS[0], adjust_lr_fn="match_rms_adamw"
        )
    return torch.optim.AdamW(matrices, betas=_BETAS, weight_decay=_DECAY)


def _matrix(weights: Tensor) -> Tensor:
    return weights.movedim(1, -1).flatten(1)
