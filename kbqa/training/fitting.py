"""The one optimisation loop, with progress and resumable checkpoints."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from random import Random

import torch
from rich.console import Console
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from kbqa.progress import track

_WARM_UP = 0.05


@dataclass(frozen=True)
class Run:
    checkpoints: Path
    seed: int
    device: torch.device
    checkpoint_every: int = 250
    may_halve: bool = True
    """Whether to use 16 bits. A CPU compiles those kernels for each shape, so shapes must recur."""

    def fit(
        self,
        name: str,
        network: nn.Module,
        loss_of: Callable[[int, Random], Tensor],
        steps: int,
        rates: Mapping[str, float],
    ) -> None:
        """Goes on from the checkpoint, if there is one. `rates` go by the start of a parameter's name."""
        network.to(self.device).train()
        optimiser = _optimiser(network, rates)
        path = self.checkpoints / f"{name}.safetensors"
        done = _restore(path, network, optimiser) if path.exists() else 0
        console = Console(stderr=True, log_path=False)
        losses = []
        for step in track(range(done, steps), name):
            random = Random(f"{self.seed} {name} {step}")
            torch.manual_seed(random.getrandbits(32))
            share = min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * share
            with torch.autocast(self.device.type, torch.bfloat16, enabled=self.precision() is torch.bfloat16):
                loss = loss_of(step, random)
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=True)
            optimiser.step()
            losses.append(loss.item())
            if (step + 1) % self.checkpoint_every == 0 or step + 1 == steps:
                _save(path, network, optimiser, step + 1)
                console.log(f"{name}: step {step + 1} of {steps}, loss {sum(losses) / len(losses):.3f}")
                losses.clear()
        network.cpu().eval()

    def precision(self) -> torch.dtype:
        return torch.bfloat16 if self.may_halve and self._has_bfloat16() else torch.float32

    def _has_bfloat16(self) -> bool:
        """Where the hardware has it, it trains about four times as fast; elsewhere it is slower."""
        if self.device.type == "cuda":
            return bool(torch.cuda.is_bf16_supported())
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _optimiser(network: nn.Module, rates: Mapping[str, float]) -> torch.optim.Optimizer:
    groups: dict[str, list[nn.Parameter]] = {prefix: [] for prefix in rates}
    for name, parameter in network.named_parameters():
        groups[max(filter(name.startswith, rates), key=len)].append(parameter)
    return torch.optim.AdamW(
        [{"params": group, "peak": rates[prefix]} for prefix, group in groups.items()],
        betas=(0.9, 0.99),
        weight_decay=0.02,
        fused=True,
    )


def _save(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer, step: int) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": value for name, value in state.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".unfinished")
    save_file(
        {"run/step": torch.tensor(step), **{k: v.cpu().clone() for k, v in tensors.items()}}, unfinished
    )
    unfinished.replace(path)


def _restore(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    parts: dict[str, dict[str, Tensor]] = {}
    for key, value in load_file(path).items():
        part, _, name = key.partition("/")
        parts.setdefault(part, {})[name] = value
    network.load_state_dict(parts.pop("network"))
    step = int(parts.pop("run")["step"])
    optimiser.load_state_dict(
        optimiser.state_dict() | {"state": {int(i): state for i, state in parts.items()}}
    )
    return step
