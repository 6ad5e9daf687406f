"""
Search for the number of templates
==================================

Fit 2 to 8 templates to half of the speakers, and score them on the other half. More templates are
always nearer to the contours, but the clusters are most distinct at the true number.

::

    python examples/templates_by_grid_search.py [FOLDER with a subfolder per speaker]
"""

import sys

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline

import sklearn_prosody as sp

syllables = (
    sp.read_corpus(sys.argv[1], speaker="folder") if sys.argv[1:] else sp.datasets.make_corpus()
)
syllables = sp.SwipePitch(n_jobs=-1).fit_transform(syllables)  # once, not in every fold

pipe = make_pipeline(
    sp.SwipePitch(), sp.SyllableContours(), sp.DCTStylizer(), sp.TemplateClusterer(random_state=0)
)
search = GridSearchCV(
    pipe,
    {"templateclusterer__n_clusters": range(2, 9)},
    scoring={"silhouette": sp.silhouette_scorer, "rmse": sp.neg_template_rmse_scorer},
    refit="silhouette",
    cv=GroupKFold(2),
).fit(syllables, groups=syllables["speaker"])

print("Templates:", ", ".join(sp.name_templates(search)))

scores = pd.DataFrame(search.cv_results_).set_index("param_templateclusterer__n_clusters")
figure, axes = plt.subplot_mosaic("ST;ET", figsize=(9, 4.5), layout="constrained")
axes["S"].plot(scores["mean_test_silhouette"], marker="o")
axes["S"].set(ylabel="Silhouette")
axes["E"].plot(-scores["mean_test_rmse"], marker="o")
axes["E"].set(xlabel="Number of templates", ylabel="Error in semitones")
sp.plotting.plot_templates(search, syllables, ax=axes["T"])
figure.savefig("search.png", dpi=150)
