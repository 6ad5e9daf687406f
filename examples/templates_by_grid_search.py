"""Choose the number of templates by cross-validation over speakers.

python examples/templates_by_grid_search.py [FOLDER with a subfolder per speaker]
"""

import sys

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

print(pd.DataFrame(search.cv_results_).filter(regex="param_|mean_test").round(2).to_string())
print("Templates:", ", ".join(sp.name_templates(search)))
