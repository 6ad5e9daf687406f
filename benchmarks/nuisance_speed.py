"""A fit of OrthogonalAutoencoder beside stock skorch, on hillenbrand with speakers left out."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from common import show, timed
from liu_ghosh_scherer import PAPER_STEPS, load
from skorch import NeuralNet

import sklearn_prosody as sp
from sklearn_prosody.neural import split, training
from sklearn_prosody.neural.modules import Objective
from sklearn_prosody.neural.plan import TrainingPlan


class StockNet(NeuralNet):
    def get_loss(self, y_pred: torch.Tensor, *args: Any, **kwargs: Any) -> torch.Tensor:
        return y_pred


def stock_train(
    objective: Objective, data: list[np.ndarray], plan: TrainingPlan, *unused: Any
) -> training.TrainingHistory:
    """The same network, loss and number of steps, through skorch's own loop."""
    objective.generator = torch.Generator().manual_seed(0)
    net = StockNet(
        objective,
        torch.nn.Identity,
        optimizer=torch.optim.Adam,
        lr=plan.learning_rate / 2,  # the mean of the one-cycle schedule
        batch_size=plan.batch_size,
        max_epochs=round(plan.max_steps / (len(data[0]) // plan.batch_size)),
        iterator_train__shuffle=True,
        iterator_train__drop_last=True,
        train_split=None,
        verbose=0,
    )
    net.fit({"x": data[0], "places": data[1]}, None)
    return training.TrainingHistory([], [], plan.max_steps, {})


def main() -> None:
    torch.set_num_threads(1)
    task, rows, own_train = load("hillenbrand"), [], training.train
    own_axes, no_axes = split._audible_axes, lambda *unused: None
    X, OAE = task.inputs["default"], sp.OrthogonalAutoencoder
    fits = {
        "Default": (own_train, OAE()),
        "Default, 150 steps": (own_train, OAE(max_steps=150)),
        "Default network and loss, stock skorch": (stock_train, OAE()),
        "Default, with only the loop from stock skorch": (stock_train, OAE()),
        "The paper's model": (own_train, OAE.from_paper(max_steps=PAPER_STEPS)),
        "The paper's model, stock skorch": (stock_train, OAE.from_paper(max_steps=PAPER_STEPS)),
        "The same, 150 steps": (stock_train, OAE.from_paper(max_steps=150)),
    }
    OAE(max_steps=2).fit(X, task.y, nuisance=task.sex)
    for name, (training.train, model) in fits.items():
        split._audible_axes = own_axes if training.train is own_train or "loop" in name else no_axes
        model.set_params(random_state=0)
        for train, test in task.splits:
            fit = partial(model.fit, X[train], task.y[train], nuisance=task.sex[train])
            seconds, right = timed(fit)[1], model.score(X[test], task.y[test])
            rows.append({"Fit": name, "Seconds": seconds, "Vowels %": 100 * right})
    means = pd.DataFrame(rows).groupby("Fit", sort=False).mean().reset_index()
    show("Time to a fitted model", means, 1)


if __name__ == "__main__":
    main()
