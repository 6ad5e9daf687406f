"""The autoencoder's error and speed, beside PCA and the paper's recipe in stock skorch."""

import numpy as np
import torch
from common import data_folder, paper_sized_contours, show, timed
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from stock_skorch import SIZES, TIMED_SHARE, paper_layers, paper_recipe, stacked, stock_net

import sklearn_prosody as sp
from sklearn_prosody.neural.denoising_objective import DenoisingLoss, DenoisingTerms
from sklearn_prosody.neural.layers import new_layers
from sklearn_prosody.neural.plan import TrainingPlan
from sklearn_prosody.neural.training import train

SDA = sp.StackedDenoisingAutoencoder


def error_table() -> list[dict[str, object]]:
    folder = data_folder("emodb")
    table = sp.drop_unvoiced(
        sp.read_corpus(folder / "syllables.csv", metadata=folder / "metadata.csv")
    )
    X = sp.SyllableContours().fit_transform(table)
    models = {
        "DCT, c1 to c5": sp.DCTStylizer(include_mean=False),
        "PCA": sp.PCAStylizer(),
        "Autoencoder, masking=0": SDA(masking=0, random_state=0),
        "Autoencoder, default": SDA(random_state=0),
        "The paper's recipe": SDA.from_paper("sae", random_state=0),
    }
    options = {"groups": table["speaker"], "cv": LeaveOneGroupOut(), "scoring": sp.neg_rmse_scorer}
    return [
        {"Code": k, "RMSE": -cross_val_score(m, X, **options).mean()} for k, m in models.items()
    ]


def step_table(X: np.ndarray, device: str) -> list[dict[str, object]]:
    """The paper's network, loss, optimiser and batches, for three passes."""
    X, random = (X / np.abs(X).max()).astype(np.float32), np.random.RandomState(0)
    plan = TrainingPlan(1, 3, 100, "sgd", 1.0, 0.5, "constant", device=device)

    def ours() -> None:
        encoder = new_layers(SIZES, "sigmoid", "sigmoid", random)
        decoder = new_layers(SIZES[::-1], "sigmoid", "tanh", random)
        train(
            DenoisingLoss(encoder, decoder, DenoisingTerms("squared", 0, 0, 0, 0, 0, 0)),
            [X],
            plan,
            random,
        )

    loops = {
        "This loop": ours,
        "Stock skorch": lambda: stock_net(stacked(*paper_layers()), 3, device).fit(X, X),
    }
    n_steps = plan.steps(len(X))[0]
    return [{"Loop": k, "µs a step": 1e6 * timed(run, 3)[1] / n_steps} for k, run in loops.items()]


if __name__ == "__main__":
    torch.set_num_threads(1)
    show("RMSE in semitones, five numbers a contour, each emodb speaker left out", error_table(), 4)
    contours = paper_sized_contours()
    for device in ["cpu", "cuda"][: 1 + torch.cuda.is_available()]:
        show(f"A training step on {device}", step_table(contours, device), 0)
    fits = {"Default": timed(lambda: SDA(random_state=0).fit(contours), 2)[1]}
    recipe = timed(lambda: paper_recipe(contours, TIMED_SHARE))[1]
    fits["The paper's recipe in stock skorch"] = recipe / TIMED_SHARE
    show("A fit to 74,284 contours", [{"Fit": k, "Seconds": s} for k, s in fits.items()])
