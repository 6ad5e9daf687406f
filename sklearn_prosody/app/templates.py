"""The workflow from a corpus to its templates."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.pipeline import make_pipeline

from ..cluster.templates import TemplateClusterer
from ..features.contours import SyllableContours
from ..features.pitch import SwipePitch
from ..features.table import add_columns
from ..io.tables import write_table
from ..metrics.model import get_templates
from ..neural.denoising import StackedDenoisingAutoencoder
from ..plotting import plot_templates


def run_templates(segments: pd.DataFrame, output: Path, k: int, n_jobs: int) -> pd.DataFrame:
    segments = SwipePitch(n_jobs=n_jobs, verbose=True).transform(segments)
    model = make_pipeline(
        SwipePitch(),
        SyllableContours(),
        StackedDenoisingAutoencoder(n_clusters=k, verbose=True, random_state=0),
        TemplateClusterer(k, balance=True, random_state=0),
    ).fit(segments)
    labels, codes = model.predict(segments), model[:-1].transform(segments)
    added = {"status": np.where(labels < 0, "unvoiced", "ok"), "template": labels}
    added |= {f"code{i}": code for i, code in enumerate(codes.T)}
    result = add_columns(segments.drop(columns="pitch"), added)
    write_table(result, output / "segments.csv")
    shapes = pd.DataFrame(get_templates(model)).add_prefix("point")
    write_table(shapes.reset_index(names="template"), output / "templates.csv")
    figure = Figure((7, 4), layout="constrained")
    plot_templates(model, segments, ax=figure.subplots())
    figure.savefig(output / "templates.png", dpi=150)
    return result
