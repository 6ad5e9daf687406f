"""The one training loop: a skorch net whose data stays on the device."""

import math
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np
import torch
from skorch import NeuralNet
from skorch.callbacks import Callback, EarlyStopping
from torch import Tensor

from .._utils.parallel import held_by_first, progress_bar
from .modules import Objective
from .plan import TrainingPlan

# Below this many multiplications a step, a second thread costs more than it brings.
ONE_THREAD_WORK = 2e7
VALIDATION_BATCH = 2048
_BATCH_HOOKS = ("on_batch_begin", "on_batch_end", "on_grad_computed")

GRAPH_WARM_UP_STEPS = 3

SQUARES_DECAY = 0.99
_MOMENTS = {"adam": ("exp_avg", "exp_avg_sq"), "sgd": ("momentum_buffer",)}


class TrainingHistory(NamedTuple):
    losses: list[float]
    validation_losses: list[float]
    n_steps: int
    optimizer_state: dict[str, np.ndarray]


def train(
    objective: Objective,
    data: Sequence[np.ndarray],
    plan: TrainingPlan,
    random: np.random.RandomState,
    validation: Sequence[np.ndarray] | None = None,
    optimizer_state: dict[str, np.ndarray] | None = None,
) -> TrainingHistory:
    """Minimise ``objective(*batch)`` in place, stopping early if there is ``validation``."""
    device = choose_device(plan.device)
    callbacks = list(plan.callbacks or ())
    if validation is not None:
        callbacks.append(
            ("stop", EarlyStopping(patience=plan.n_iter_no_change, load_best=True, sink=_drop))
        )
    net = OnDeviceNet(objective, torch.nn.Identity, callbacks=callbacks, device=device, verbose=0)
    net.plan, net.random, net.earlier_state = plan, random, optimizer_state or {}
    # A graph replays what it captured, and would ignore a callback that changes the network.
    net.is_graphed = device.type == "cuda" and not plan.callbacks
    objective.generator = torch.Generator(device).manual_seed(int(random.randint(2**31)))
    work = sum(p.numel() for p in objective.parameters()) * min(plan.batch_size, len(data[0]))
    threads = held_by_first("torch", _one_thread) if work < ONE_THREAD_WORK else nullcontext()
    with threads, torch.enable_grad():
        net.initialize()
        # Not skorch's fit, which takes Ctrl-C for a wish to keep the half-trained network.
        net.notify("on_train_begin", X=data, y=validation)
        net.fit_loop(data, validation)
        net.notify("on_train_end", X=data, y=validation)
    _check_finite(float(sum(p.detach().sum() for p in objective.parameters())), plan)
    return TrainingHistory(
        [epoch["train_loss"] for epoch in net.history if "train_loss" in epoch],
        [epoch["valid_loss"] for epoch in net.history if "valid_loss" in epoch],
        net.n_steps,
        export_state(net.optimizer_, plan),
    )


def _drop(message: str) -> None:
    """Swallow skorch's notice that it stopped early."""


@contextmanager
def _one_thread() -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _noting_ctrl_c() -> Iterator[list[int]]:
    """Lend a list that is no longer empty once Ctrl-C has been pressed."""
    presses: list[int] = []
    usual = signal.getsignal(signal.SIGINT)
    if not callable(usual) or threading.current_thread() is not threading.main_thread():
        yield presses
        return

    def note(number: int, frame: Any) -> None:
        presses.append(number)
        usual(number, frame)

    signal.signal(signal.SIGINT, note)
    try:
        yield presses
    finally:
        signal.signal(signal.SIGINT, usual)


def _check_finite(value: float, plan: TrainingPlan) -> None:
    if not math.isfinite(value):
        raise FloatingPointError(
            f"Training diverged: the loss or the weights are no longer finite. Lower "
            f"learning_rate, now {plan.learning_rate:g}."
        )


class OnDeviceNet(NeuralNet):
    """The data stays on the device, and batches are index slices."""

    plan: TrainingPlan
    random: np.random.RandomState
    earlier_state: dict[str, np.ndarray]
    is_graphed: bool

    def get_default_callbacks(self) -> list[Any]:
        return []

    def initialize_optimizer(self, *args: Any, **kwargs: Any) -> "OnDeviceNet":
        parameters = list(self.module_.parameters())
        self.optimizer_ = make_optimizer(parameters, self.plan, self.earlier_state, self.is_graphed)
        return self

    def fit_loop(self, X: Any, y: Any = None, epochs: int | None = None, **fit_params: Any) -> Any:
        """``X`` holds the training arrays, and ``y`` the validation arrays or None."""
        data, validation = ([self._on_device(a) for a in v or ()] for v in (X, y))
        total, per_epoch = self.plan.steps(len(data[0]))
        self.max_epochs, self.n_steps = math.ceil(total / per_epoch), 0
        self.best_losses: dict[str, float] = {}
        # Batch hooks cost as much as a small step, so they run only if someone listens.
        self.is_watched = any(
            getattr(type(callback), hook) is not getattr(Callback, hook)
            for _, callback in self.callbacks_
            for hook in _BATCH_HOOKS
        )
        batches = self._batches(len(data[0]))
        self.epoch_loss = torch.zeros((), dtype=torch.float32, device=self.device)

        def step(rows: Tensor) -> None:
            self._step([tensor.index_select(0, rows) for tensor in data])

        if self.is_graphed:
            step = graphed(step, self.module_.generator, self.device)  # type: ignore[assignment]
        with progress_bar(self.plan.progress, total, "step") as bar:
            for first in range(0, total, per_epoch):
                self.notify("on_epoch_begin", dataset_train=data, dataset_valid=validation or None)
                steps = np.arange(first, min(first + per_epoch, total))
                self._run_epoch(step, batches, self.plan.rates(steps, total).tolist())
                if validation:
                    self._record_best("valid_loss", self._validate(validation))
                bar.update(len(steps))
                if self._callbacks_stop(dataset_train=data, dataset_valid=validation or None):
                    break
        return self

    def _on_device(self, array: np.ndarray) -> Tensor:
        """torch wants class numbers of 64 bits, and NumPy 1 on Windows makes them of 32."""
        dtype = torch.int64 if array.dtype.kind == "i" else None
        return torch.tensor(array, dtype=dtype, device=self.device)

    def _callbacks_stop(self, **datasets: Any) -> bool:
        """End the epoch. A skorch callback stops training there by raising KeyboardInterrupt."""
        with _noting_ctrl_c() as presses:
            try:
                self.notify("on_epoch_end", **datasets)
            except KeyboardInterrupt:
                if presses:
                    raise
                return True
        return False

    def _batches(self, n_rows: int) -> Iterator[Tensor]:
        """Batches of one size, cut from one shuffle of the rows after another."""
        size = min(self.plan.batch_size, n_rows)
        rest = np.empty(0, np.int64)
        while True:
            rows = np.concatenate([rest, self.random.permutation(n_rows)])
            whole = len(rows) // size * size
            yield from torch.tensor(rows[:whole], device=self.device).view(-1, size)
            rest = rows[whole:]

    def _run_epoch(
        self, step: Callable[[Tensor], None], batches: Iterator[Tensor], rates: list[float]
    ) -> None:
        self.module_.train()
        self.epoch_loss.zero_()
        group = self.optimizer_.param_groups[0]
        for rate in rates:
            if self.plan.schedule == "one_cycle":
                group["lr"] = group["lr"].fill_(rate) if self.is_graphed else rate
            step(next(batches))
            self.n_steps += 1
        if not self.is_watched:
            self.history.new_batch()  # skorch's checkpoints look for one
        loss = float(self.epoch_loss) / len(rates)
        _check_finite(loss, self.plan)
        self._record_best("train_loss", loss)

    def _step(self, batch: list[Tensor]) -> None:
        if self.is_watched:
            self.notify("on_batch_begin", batch=batch, training=True)
        loss = self.module_.forward(*batch)
        self.optimizer_.zero_grad()
        loss.backward()
        if self.is_watched:
            named = list(self.module_.named_parameters())
            self.notify("on_grad_computed", named_parameters=named, batch=batch, training=True)
        self.optimizer_.step()
        self.epoch_loss.add_(loss.detach())
        if self.is_watched:
            self.history.record_batch("train_loss", loss.item())
            self.history.record_batch("train_batch_size", len(batch[0]))
            self.notify("on_batch_end", batch=batch, training=True, loss=loss, y_pred=None)

    def _validate(self, data: list[Tensor]) -> float:
        self.module_.eval()
        with torch.no_grad():
            batches = zip(*(tensor.split(VALIDATION_BATCH) for tensor in data), strict=True)
            return sum(float(self.module_(*b)) * len(b[0]) for b in batches) / len(data[0])

    def _record_best(self, name: str, loss: float) -> None:
        """Record a loss as skorch does, with the flag that its Checkpoint looks for."""
        best = self.best_losses.get(name, math.inf)
        self.best_losses[name] = min(best, loss)
        self.history.record(name, loss)
        self.history.record(f"{name}_best", loss < best)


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
        if torch.__version__ < "2.14":  # later ones register it themselves, and warn if asked to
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
