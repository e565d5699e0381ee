"""The training loop. It runs a fixed number of steps, so no held-out data can influence it."""

import math
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import torch
from transformers import get_linear_schedule_with_warmup

from gistmark_models.devices import Device
from gistmark_models.errors import InputError
from gistmark_models.schedule import OnStep, Schedule

Losses = Callable[[list[int], int], Iterable[torch.Tensor]]
"""Given a step's rows and number, yields parts that sum to its loss, each freed before the next."""

CHECKPOINT_SECONDS = 60


def fit(
    network: torch.nn.Module,
    parameter_groups: list[dict[str, Any]],
    losses: Losses,
    row_count: int,
    schedule: Schedule,
    checkpoint: Path | None,
    on_step: OnStep,
) -> None:
    """Go on from the checkpoint if there is one, to the same weights as an unbroken run."""
    order = torch.Generator().manual_seed(schedule.seed)
    steps_per_epoch = math.ceil(row_count / schedule.rows_per_step)
    steps = [
        rows.tolist()
        for _ in range(schedule.epochs)
        for rows in torch.randperm(row_count, generator=order).tensor_split(steps_per_epoch)
    ]
    optimizer = torch.optim.AdamW(parameter_groups, fused=True)
    rates = get_linear_schedule_with_warmup(
        optimizer, round(len(steps) * schedule.warmup_fraction), len(steps)
    )
    state: dict[str, Any] = {"network": network, "optimizer": optimizer, "rates": rates}
    if checkpoint and checkpoint.exists():
        for name, saved in torch.load(checkpoint, "cpu", weights_only=True).items():
            state[name].load_state_dict(saved)
    saved_at = time.monotonic()
    for step in range(rates.last_epoch + 1, len(steps) + 1):
        torch.manual_seed(schedule.seed * len(steps) + step)
        for loss in losses(steps[step - 1], step):
            loss.backward()
        if not torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0).isfinite():
            raise InputError(f"Training diverged at step {step}. Lower the learning rate.")
        optimizer.step()
        rates.step()
        optimizer.zero_grad()
        # Saving the last step too spares a long run from failures in whatever follows it.
        is_due = time.monotonic() - saved_at >= CHECKPOINT_SECONDS
        if checkpoint and (is_due or (step == len(steps) and checkpoint.exists())):
            partial = checkpoint.with_suffix(".partial")
            torch.save({name: part.state_dict() for name, part in state.items()}, partial)
            partial.replace(checkpoint)
            saved_at = time.monotonic()
        on_step(step, len(steps))


def mixed_precision(device: Device) -> AbstractContextManager[object]:
    """Compute in bfloat16, where the device does that natively."""
    if device == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.autocast(device, torch.bfloat16, enabled=is_native)
