"""Sphinx: sphinx-build -W docs docs/_build"""

from typing import Any

import sklearn_prosody

project = "sklearn-prosody"
release = sklearn_prosody.__version__
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
exclude_patterns = ["_build"]
html_theme = "furo"
myst_heading_anchors = 3
autodoc_default_options = {
    "members": True,
    "inherited-members": "BaseEstimator,Pipeline,_MetadataRequester",
}
autodoc_typehints = "none"
numpydoc_show_class_members = False


def setup(app: Any) -> None:
    """Leave out the setters that scikit-learn generates: they link into its own manual."""
    app.connect(
        "autodoc-skip-member", lambda app, what, name, *rest: name.startswith("set_") or None
    )
