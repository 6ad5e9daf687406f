"""
Lay contours out on a map
=========================

A self-organising map puts similar templates side by side, so one picture shows how the shapes of a
corpus merge into each other.

::

    python examples/som_map.py [FOLDER]
"""

import sys

from sklearn.pipeline import make_pipeline

import sklearn_prosody as sp

syllables = sp.read_corpus(sys.argv[1]) if sys.argv[1:] else sp.datasets.make_corpus()
som = sp.SOMClusterer((5, 6), topology="hexagonal", random_state=0)
pipe = make_pipeline(sp.SwipePitch(n_jobs=-1), sp.SyllableContours(), som).fit(syllables)

sp.plotting.plot_som(pipe).figure.savefig("som.png", dpi=150)
print(f"Topographic error: {som.topographic_error_:.2f}")
