"""Every public name is documented in full. pytest runs the examples as doctests."""

import doctest
import inspect
import pkgutil
import re
import typing
from pathlib import Path

import pytest
from numpydoc.docscrape import NumpyDocString
from sklearn.base import BaseEstimator

import sklearn_prosody as sp


def resolve(name):
    return pkgutil.resolve_name(f"sklearn_prosody.{name}")


API_PAGE = (Path(__file__).parents[1] / "docs" / "api.rst").read_text("utf-8")
LISTED = re.findall(r"(?m)^   ~?([\w.]+)$", API_PAGE)
SUBMODULES = "datasets", "plotting"
NAMES = [name for name in sp.__all__ if name not in SUBMODULES]
NAMES += [f"{module}.{name}" for module in SUBMODULES for name in getattr(sp, module).__all__]
PUBLIC = {name: thing for name in NAMES if callable(thing := resolve(name))}
# Types that users get from a call, and never make themselves.
RESULTS = [name for name in LISTED if name not in PUBLIC]


def sections(thing):
    return NumpyDocString(inspect.getdoc(thing) or "")


def named_in(section):
    return {name.strip(" *\\") for entry in section for name in entry.name.split(",")}


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("sklearn_prosody")


def undocumented_methods(kind):
    members = inspect.getmembers(kind, lambda m: inspect.isfunction(m) or isinstance(m, property))
    return [
        f"a docstring for {name}"
        for name, member in members
        if not name.startswith("_")
        and is_ours(getattr(member, "fget", member))
        and not inspect.getdoc(member)
    ]


def types_within(hint):
    return [hint, *(inner for part in typing.get_args(hint) for inner in types_within(part))]


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_is_documented_in_full(name):
    thing = PUBLIC[name]
    found, signature = sections(thing), inspect.signature(thing)
    described = named_in(found["Parameters"] + found["Other Parameters"] + found["Attributes"])
    lacks = [f"the parameter {p}" for p in signature.parameters if p not in described]
    if inspect.isclass(thing):
        lacks += undocumented_methods(thing)
        # A class that learns nothing has no attributes but its parameters.
        learns = issubclass(thing, BaseEstimator) and re.search(
            r"self\.[a-z]\w*_\b", inspect.getsource(thing)
        )
        if not found["Attributes"] and (learns or not found["Parameters"]):
            lacks.append("Attributes")
    elif not found["Returns"] and signature.return_annotation not in (None, "None"):
        lacks.append("Returns")
    examples = doctest.DocTestParser().get_examples("\n".join(found["Examples"]))
    if all(example.options.get(doctest.SKIP) for example in examples):
        lacks.append("an example that runs")
    if not found["See Also"]:
        lacks.append("See Also")
    assert not lacks, f"{name} lacks {', '.join(lacks)}"


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_is_documented(name):
    kind = resolve(name)
    assert sections(kind)["Attributes"]
    assert not undocumented_methods(kind)


def test_the_api_page_lists_every_public_name_once():
    assert sorted(name for name in LISTED if name not in RESULTS) == sorted(PUBLIC)


def test_the_api_page_lists_every_type_that_a_call_returns():
    functions = filter(inspect.isfunction, PUBLIC.values())
    hints = [inspect.signature(function).return_annotation for function in functions]
    returned = {kind for hint in hints for kind in types_within(hint) if is_ours(kind)}
    assert returned <= {resolve(name) for name in LISTED}
