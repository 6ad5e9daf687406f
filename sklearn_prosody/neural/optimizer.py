"""torch's own fused optimisers, and their state as the arrays that a fitted model keeps."""

import numpy as np
import torch
from torch import Tensor

from .plan import TrainingPlan

SQUARES_DECAY = 0.99
_MOMENTS = {"adam": ("exp_avg", "exp_avg_sq"), "sgd": ("momentum_buffer",)}


def make_optimizer(
    parameters: list[Tensor], plan: TrainingPlan, saved: dict[str, np.ndarray], is_graphed: bool
) -> torch.optim.Optimizer:
    """It goes on from the ``saved`` state of :func:`export_state`, if there is one."""
    first = parameters[0]
    # A captured graph reads its learning rate from a tensor.
    rate = first.new_tensor(plan.learning_rate) if is_graphed else plan.learning_rate
    if plan.optimizer == "sgd":
        optimizer = torch.optim.SGD(parameters, rate, plan.momentum, fused=True)
    else:
        betas = plan.momentum, SQUARES_DECAY
        optimizer = torch.optim.Adam(parameters, rate, betas, fused=True, capturable=is_graphed)
    # Every parameter gets its state now, as fused SGD cannot start one that is unfrozen later.
    sizes = [parameter.numel() for parameter in parameters]
    for name in _MOMENTS[plan.optimizer]:
        flat = first.new_tensor(saved[name]) if name in saved else first.new_zeros(sum(sizes))
        for parameter, values in zip(parameters, flat.split(sizes), strict=True):
            optimizer.state[parameter][name] = values.view_as(parameter).clone()
    for parameter in parameters:
        optimizer.state[parameter]["step"] = first.new_tensor(float(saved.get("step", 0)))
    return optimizer


def export_state(optimizer: torch.optim.Optimizer, plan: TrainingPlan) -> dict[str, np.ndarray]:
    """Each moment of all parameters, end to end, and the number of steps."""
    states = list(optimizer.state.values())
    flat = {n: torch.cat([state[n].ravel() for state in states]) for n in _MOMENTS[plan.optimizer]}
    flat["step"] = torch.stack([state["step"] for state in states]).max()
    return {name: values.numpy(force=True) for name, values in flat.items()}
