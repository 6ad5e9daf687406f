"""
Compare conditions
==================

Find where in the contour two conditions differ, and draw it for a journal.

::

    python examples/compare_conditions.py [TABLE with audio and speaker] [COLUMN of conditions]
"""

import sys

import sklearn_prosody as sp

if sys.argv[1:]:
    segments, column = sp.read_corpus(sys.argv[1], unit="file"), sys.argv[2]
else:
    segments, column = sp.datasets.make_corpus(), "planted"
segments = sp.SwipePitch().fit_transform(segments)
contours = sp.SyllableContours(center="speaker", gaps="bridge").fit_transform(segments)

found = sp.compare_contours(contours, segments[column], speaker=segments["speaker"])
for (a, b), points in found[found["p"] < 0.05].groupby(["a", "b"]):
    largest = points.loc[points["difference"].abs().idxmax()]
    print(
        f"{a} - {b}: {len(points)} of 50 points differ; "
        f"{largest['difference']:+.1f} semitones at point {largest['point']}"
    )

with sp.plotting.FigureStyle(width_mm=170, colour=False):
    ax = sp.plotting.plot_conditions(found, ylabel="Difference in semitones")
    sp.plotting.save_figure(ax, "differences.pdf")
