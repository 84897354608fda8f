"""The training loop: seeded by step, and resumed from its checkpoint."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

CHECKPOINT_EVERY = 250  # steps


def arguments(description: str, steps: int) -> argparse.Namespace:
    """Read a recipe's command line, and seed the first weights."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("prepared", type=Path, nargs="+")
    parser.add_argument("--steps", type=int, default=steps)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.manual_seed(args.seed)
    return args


def _make_room(model: nn.Module, adamw: list[nn.Parameter], states: list[dict]) -> None:
    """Let a run resume with further corpora, whose speakers lengthen the table of classes."""
    for name, fresh in model.named_parameters():
        if (stored := len(states[0][name])) < len(fresh):
            states[0][name] = torch.cat([states[0][name], fresh.detach()[stored:]])
            moments = states[2]["state"][[p is fresh for p in adamw].index(True)]
            for key in ("exp_avg", "exp_avg_sq"):
                moments[key] = torch.cat([moments[key], torch.zeros_like(fresh[stored:])])


def fit(
    model: nn.Module,
    loss_at: Callable[[np.random.Generator, float], Tensor],
    *,
    steps: int,
    checkpoint: Path,
    seed: int,
    rate: float = 3e-3,
) -> None:
    """Minimise `loss_at(generator, share of training done)` with Muon and AdamW."""
    hidden = {n: p for n, p in model.named_parameters() if n.endswith("linear.weight")}
    others = [p for name, p in model.named_parameters() if name not in hidden]
    optimisers = [
        torch.optim.Muon(hidden.values(), rate, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, rate, weight_decay=0.03, fused=True),
    ]
    parts: list[nn.Module | torch.optim.Optimizer] = [model, *optimisers]
    done = 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint)
        _make_room(model, others, states)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    losses, started = [], time.monotonic()
    for step in range(done, steps):
        loss = loss_at(np.random.default_rng([seed, step]), step / steps)
        torch.autograd.backward(loss)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(
                (step + 1) / 100, 1, 1.6 * (1 - step / steps) + 0.01
            )
            optimiser.step()
            optimiser.zero_grad()
        losses.append(loss.item())
        if (step + 1) % CHECKPOINT_EVERY == 0 or step + 1 == steps:
            torch.save(
                (step + 1, [part.state_dict() for part in parts]), checkpoint.with_suffix(".new")
            )
            checkpoint.with_suffix(".new").replace(checkpoint)
            print(
                f"step {step + 1} loss {np.mean(losses):.3f} {time.monotonic() - started:.0f} s",
                flush=True,
            )
            losses.clear()
