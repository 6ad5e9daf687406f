"""One fused update of one flat tensor of parameters."""

from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.sgd import sgd

from .plan import Plan

SQUARES_DECAY, EPSILON = 0.99, 1e-8


class FlatOptimizer(torch.optim.Optimizer):
    """Adam, or SGD with momentum, by torch's own kernels.

    Building a stock optimiser imports torch's compiler, which takes as long as a whole fit.
    """

    def __init__(self, flat: Tensor, plan: Plan, state: dict[str, Tensor]) -> None:
        # A captured graph reads its learning rate from a tensor.
        rate = flat.new_tensor(plan.learning_rate) if flat.is_cuda else plan.learning_rate
        super().__init__([flat], {"lr": rate})
        self.flat, self.plan = flat, plan
        names = ["momentum_buffer"] if plan.optimizer == "sgd" else ["exp_avg", "exp_avg_sq"]
        fresh = {name: torch.zeros_like(flat) for name in names} | {"step": flat.new_zeros(())}
        self.state[flat] = fresh | state

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        self.param_groups.append(self.defaults | param_group)

    def step(self, closure: Any = None) -> None:
        flat, state, momentum = self.flat, self.state[self.flat], self.plan.momentum
        common = {"lr": self.param_groups[0]["lr"], "weight_decay": 0, "maximize": False}
        if self.plan.optimizer == "sgd":
            buffers = [state["momentum_buffer"]] if momentum else []
            options = {"momentum": momentum, "dampening": 0, "nesterov": False}
            sgd([flat], [flat.grad], buffers, fused=True, **options, **common)
        else:
            moments: Any = [state["exp_avg"]], [state["exp_avg_sq"]], [], [state["step"]]
            options = {"beta1": momentum, "beta2": SQUARES_DECAY, "eps": EPSILON, "amsgrad": False}
            adam(
                [flat],
                [flat.grad],
                *moments,
                capturable=flat.is_cuda,
                fused=True,
                **options,
                **common,
            )
