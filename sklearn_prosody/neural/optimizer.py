"""One fused update of one flat tensor of parameters."""

from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.sgd import sgd

from .plan import TrainingPlan

SQUARES_DECAY, EPSILON = 0.99, 1e-8


class FlatOptimizer(torch.optim.Optimizer):
    """Adam, or SGD with momentum, by torch's own kernels.

    Building a stock optimiser imports torch's compiler, which takes over a second.
    """

    def __init__(self, flat: Tensor, plan: TrainingPlan, state: dict[str, Tensor]) -> None:
        # A captured graph reads its learning rate from a tensor.
        rate = flat.new_tensor(plan.learning_rate) if flat.is_cuda else plan.learning_rate
        self.flat, self.is_sgd = flat, plan.optimizer == "sgd"
        # Under their usual names, for the schedulers that cycle them.
        decay = (
            {"momentum": plan.momentum}
            if self.is_sgd
            else {"betas": (plan.momentum, SQUARES_DECAY)}
        )
        super().__init__([flat], {"lr": rate} | decay)
        names = ["momentum_buffer"] if self.is_sgd else ["exp_avg", "exp_avg_sq"]
        fresh = {name: torch.zeros_like(flat) for name in names} | {"step": flat.new_zeros(())}
        self.state[flat] = fresh | state

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        self.param_groups.append(self.defaults | param_group)

    def step(self, closure: Any = None) -> None:
        flat, state, group = self.flat, self.state[self.flat], self.param_groups[0]
        options = {"lr": group["lr"], "weight_decay": 0, "maximize": False, "fused": True}
        if self.is_sgd:
            buffers = [state["momentum_buffer"]] if group["momentum"] else []
            options |= {"momentum": group["momentum"], "dampening": 0, "nesterov": False}
            sgd([flat], [flat.grad], buffers, **options)
        else:
            moments: Any = [state["exp_avg"]], [state["exp_avg_sq"]], [], [state["step"]]
            options |= dict(zip(("beta1", "beta2"), group["betas"], strict=True))
            options |= {"eps": EPSILON, "amsgrad": False, "capturable": flat.is_cuda}
            adam([flat], [flat.grad], *moments, **options)
