"""How to train, stated without importing torch."""

import math
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from .._utils.checks import check_integer, check_number, check_option
from .._utils.types import Floats

# With a budget in steps, this many make an "epoch": a point of the loss curve, and a turn for
# callbacks and early stopping.
STEPS_PER_EPOCH = 50
WARM_UP_SHARE, FIRST_RATE, LAST_RATE = 0.2, 0.04, 0.001


@dataclass(frozen=True)
class TrainingPlan:
    """A budget of ``max_steps`` batches or, if it is set, of ``max_epochs`` passes."""

    max_steps: int
    max_epochs: int | None = None
    batch_size: int = 256
    optimizer: str = "adam"
    learning_rate: float = 0.01
    momentum: float = 0.9
    schedule: str = "one_cycle"
    n_iter_no_change: int = 10
    callbacks: Any = None
    device: str = "cpu"
    progress: str | None = None

    def __post_init__(self) -> None:
        check_integer("max_steps", self.max_steps, 1, 10**9)
        if self.max_epochs is not None:
            check_integer("max_epochs", self.max_epochs, 1, 10**6)
        check_integer("batch_size", self.batch_size, 1)
        check_option("optimizer", self.optimizer, ("adam", "sgd"))
        check_number("learning_rate", self.learning_rate, 1e-12)
        check_number("momentum", self.momentum, 0, 0.999)
        check_option("schedule", self.schedule, ("one_cycle", "constant"))
        check_integer("n_iter_no_change", self.n_iter_no_change, 1)

    def steps(self, n_rows: int) -> tuple[int, int]:
        """Steps in all, and steps per epoch."""
        if self.max_epochs is None:
            return self.max_steps, STEPS_PER_EPOCH
        per_epoch = math.ceil(n_rows / self.batch_size)
        return self.max_epochs * per_epoch, per_epoch

    def rates(self, steps: np.ndarray, total: int) -> Floats:
        """One cycle: a straight rise, then half a cosine down."""
        done = steps / total
        rise = FIRST_RATE + (1 - FIRST_RATE) * done / WARM_UP_SHARE
        fall = np.cos(np.pi / 2 * (done - WARM_UP_SHARE) / (1 - WARM_UP_SHARE)) ** 2
        return self.learning_rate * np.where(done < WARM_UP_SHARE, rise, fall.clip(LAST_RATE))


def from_parameters(kind: Any, estimator: Any, **others: Any) -> Any:
    """The dataclass ``kind``, whose fields are the estimator's parameters of the same names."""
    given = estimator.get_params(deep=False)
    return kind(**{f.name: given[f.name] for f in fields(kind) if f.name in given} | others)


def hold_out(
    data: list[np.ndarray], fraction: float, random: np.random.RandomState
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Split arrays into the rows to train on and those to stop early by."""
    from sklearn.model_selection import train_test_split  # only fit needs it

    check_number("validation_fraction", fraction, 0.001, 0.9)
    if math.ceil(fraction * (n_rows := len(data[0]))) >= n_rows:
        raise ValueError(f"early_stopping needs rows to hold out, and X has n_samples={n_rows}.")
    parts = train_test_split(*data, test_size=fraction, random_state=random)
    return parts[::2], parts[1::2]
