"""The ``compile`` command: use every compiled loop once, so that numba caches it."""


def compile_loops() -> None:
    """Compile the fast loops now, as in a container's build, so that no later run has to."""
    import numpy as np

    import sklearn_prosody as sp

    print("Compiling. This takes about half a minute.")
    syllables = sp.SwipePitch().transform(sp.datasets.make_corpus(2, 2, random_state=0))
    recording = syllables["audio"].iloc[0]
    sp.track_pitch(*recording, method="classic")
    sp.find_syllables([recording])
    sp.ProsodyFeatures().transform([recording])
    sp.compare_prosody([recording], [recording])
    sp.score_prominence(syllables)
    sp.describe_segments(syllables)
    contours = sp.SyllableContours(center="speaker").fit_transform(syllables)
    for dtype in np.float32, np.float64:
        points = contours.astype(dtype)
        sp.silhouette_score(points, sp.TemplateClusterer(2, random_state=0).fit_predict(points))
        sp.SOMClusterer(random_state=0).fit(points)
    print("Done. Later runs on this kind of processor start at once.")
