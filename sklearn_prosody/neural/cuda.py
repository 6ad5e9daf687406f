"""Choosing a device, and running steps on a GPU."""

from collections.abc import Callable

import torch
from torch import Tensor

GRAPH_WARM_UP_STEPS = 3


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, index = str(name).partition(":")
    if kind not in ("cpu", "cuda") or not (index or "0").isdigit():
        raise ValueError(f"device must be 'cpu', 'cuda', 'cuda:N' or 'auto'; got {name!r}.")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise ValueError(f"torch sees no device {name!r} here. Use device='cpu' or 'auto'.")
    return torch.device(name)


def graphed(
    step: Callable[[Tensor], None], generator: torch.Generator, device: torch.device
) -> Callable[[Tensor], None]:
    """Replay a step as one CUDA graph: launching its kernels takes far longer than they run."""
    with torch.cuda.device(device):
        graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        graph.register_generator_state(generator)
    calls, fixed_rows = 0, torch.empty(0)

    def run(rows: Tensor) -> None:
        nonlocal calls, fixed_rows
        calls += 1
        with torch.cuda.device(device):
            if calls <= GRAPH_WARM_UP_STEPS:
                side.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(side):
                    step(rows)
                torch.cuda.current_stream().wait_stream(side)
                return
            if calls == GRAPH_WARM_UP_STEPS + 1:
                fixed_rows = rows.clone()
                with torch.cuda.graph(graph, stream=side):
                    step(fixed_rows)
            fixed_rows.copy_(rows)
            graph.replay()

    return run
