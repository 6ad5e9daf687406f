"""A condition on a table's rows, such as ``stress == 1 and phrase_final``.

Python's parser reads it, and this file works out the few kinds of node that it allows. Nothing is
ever compiled or run, so a condition can reach the table's cells and nothing else.
"""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from .._utils.notices import listing
from ..io.tables.cells import cell_text, parse_numbers

MAX_DEPTH = 100
EXAMPLE = "stress == 1 and speaker != 'ann'"
# As R, pandas and word processors spell them.
_SYNONYMS = {"&": "and", "&&": "and", "|": "or", "||": "or", "!": "not", "~": "not", "=": "=="}
_SYNONYMS |= {"%in%": "in", "AND": "and", "OR": "or", "NOT": "not", "NA": "None"}
_SYNONYMS |= {"is.na": "missing"}
_SYNONYMS |= {"TRUE": "True", "true": "True", "FALSE": "False", "false": "False"}
_TOKEN = re.compile(
    r"""(?P<text>"[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’)|(?P<name>`[^`]*`|[^\W\d][\w.]*)"""
    r"|(?P<code>0\d+\b(?!\.))|[\d.]+(?:e[-+]?\d+)?|[=!<>]=|%in%|&&|\|\||\S"
)
_KEYWORDS = ("and", "or", "not", "in", "is", "None", "True", "False")
_ORDERS = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}
_SUMS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
_SUMS |= {ast.Div: operator.truediv}
_TEXT_TESTS: dict[str, Callable[[str, str], Any]] = {
    "contains": operator.contains,
    "startswith": str.startswith,
    "endswith": str.endswith,
    "matches": lambda cell, pattern: re.fullmatch(pattern, cell),
}
_N_ARGUMENTS = {"abs": 1, "missing": 1} | dict.fromkeys(_TEXT_TESTS, 2)
_TRUTHS = {"true": True, "t": True, "yes": True, "y": True, "1": True}
_TRUTHS |= {"false": False, "f": False, "no": False, "n": False, "0": False}
_TRUTHS |= dict.fromkeys(("", "na"), pd.NA)


class Expression:
    """``names`` are the columns that it needs. ``found`` tells, for each column and each value
    that it is tested against, whether any row so far has had that value.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.found: dict[tuple[str, Any], bool] = {}
        self._spelt: list[str] = []
        try:
            tree = ast.parse(" ".join(map(self._token, _TOKEN.finditer(text))), mode="eval")
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise self._error(
                f'cannot be read. Write a condition such as "{EXAMPLE}". Text goes in quotes, and '
                "a column's name with a space in it goes in `backticks`."
            ) from None
        self._tree, self.names = tree.body, []  # type: ignore[var-annotated]
        self._check(self._tree, 0)
        if not self.names:
            raise self._error(f'names no column. Write a condition such as "{EXAMPLE}".')

    def evaluate(self, columns: Mapping[str, pd.Series]) -> pd.Series:
        """True or False for each row, or NA where it depends on a number that is missing."""
        self._columns = columns
        self._index = columns[self.names[0]].index
        return self._truths(self._value(self._tree))

    def _token(self, match: re.Match[str]) -> str:
        """Names are numbered, as Python would refuse or respell some that a table may have."""
        token = _SYNONYMS.get(match[0], match[0])
        if match["text"] or match["code"]:  # 03 is a name, as of a speaker
            return repr(match["code"] or token[1:-1])
        if not match["name"] or token in _KEYWORDS:
            return "?" if token in "#\\" else token
        if token == "c" and match.string[match.end() :].startswith("("):  # R's list
            return ""
        self._spelt.append(token.strip("`"))
        return f"_{len(self._spelt) - 1}"

    def _name(self, node: ast.Name) -> str:
        return self._spelt[int(node.id[1:])]

    def _check(self, node: ast.AST, depth: int) -> None:
        parts: list[ast.expr] = []
        match node:
            case _ if depth > MAX_DEPTH:
                raise self._error("is nested too deeply. List many values with: in ['a', 'b'].")
            case ast.Name():
                self.names = [*dict.fromkeys([*self.names, self._name(node)])]
            case ast.Constant(str() | int() | float() | None):
                pass
            case ast.BoolOp(values=parts):
                pass
            case ast.UnaryOp(ast.Not() | ast.USub() | ast.UAdd(), operand):
                parts = [operand]
            case ast.BinOp(left, op, right) if type(op) in _SUMS:
                parts = [left, right]
            case ast.Compare(left, [ast.In() | ast.NotIn()], [right]):
                parts = [left, *_items(right)]
            case ast.Compare(left, ops, rest) if not {ast.In, ast.NotIn} & set(map(type, ops)):
                parts = [left, *rest]
            case ast.Call(ast.Name() as called, parts, []) if self._name(called) in _N_ARGUMENTS:
                self._check_call(self._name(called), parts)
            case _:
                raise self._error(
                    "has a part that a condition may not have. It may use columns, numbers, text "
                    "in quotes, == != < <= > >=, in [...], and, or, not, + - * /, and the "
                    f"functions {', '.join(_N_ARGUMENTS)}, as in contains(label, 'a')."
                )
        for part in parts:
            self._check(part, depth + 1)

    def _check_call(self, name: str, arguments: list[ast.expr]) -> None:
        match arguments:
            case [_] if name not in _TEXT_TESTS:
                pass
            case [_, ast.Constant(str() as pattern)] if name in _TEXT_TESTS:
                try:
                    re.compile(pattern if name == "matches" else "")
                except re.error as error:
                    raise self._error(f"has a faulty regular expression: {error}.") from None
            case _:
                usage = "column, 'text'" if name in _TEXT_TESTS else "column"
                raise self._error(f"calls {name} wrongly. Write {name}({usage}).")

    def _value(self, node: Any) -> pd.Series:
        """A column has its name, for messages."""
        match node:
            case ast.Name():
                return self._columns[self._name(node)].rename(self._name(node))
            case ast.Constant(value):
                return pd.Series([value]).repeat(len(self._index)).set_axis(self._index)
            case ast.BoolOp(op, values):
                join = operator.and_ if isinstance(op, ast.And) else operator.or_
                return reduce(join, (self._truths(self._value(each)) for each in values))
            case ast.UnaryOp(ast.Not(), operand):
                return ~self._truths(self._value(operand))
            case ast.UnaryOp(op, operand):
                sign = -1 if isinstance(op, ast.USub) else 1
                return sign * self._numbers(self._value(operand))
            case ast.BinOp(left, op, right):
                sides = (self._numbers(self._value(side)) for side in (left, right))
                return _SUMS[type(op)](*sides).replace([np.inf, -np.inf], np.nan)
            case ast.Compare(left, ops, rest):
                return reduce(operator.and_, map(self._compare, [left, *rest], ops, rest))
        name, cells = self._name(node.func), self._value(node.args[0])
        if name == "abs":
            return self._numbers(cells).abs()
        if name == "missing":
            return _is_missing(cells)
        return _test_texts(cells, _TEXT_TESTS[name], node.args[1].value)

    def _compare(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> pd.Series:
        if type(op) in _ORDERS:
            sides = self._value(left), self._value(right)
            has_numbers = any(side.dtype.kind in "iuf" for side in sides)
            if (_is_text(left) or _is_text(right)) and not has_numbers:
                return _ORDERS[type(op)](*map(_texts, sides)).astype("boolean")
            a, b = map(self._numbers, sides)
            return _ORDERS[type(op)](a, b).astype("boolean").mask(a.isna() | b.isna())
        is_member = isinstance(op, ast.In | ast.NotIn)
        if is_member and _is_text(left) and isinstance(right, ast.Name):
            holds = _test_texts(self._value(right), operator.contains, ast.literal_eval(left))
        else:
            items = _items(right) if is_member else [right]
            never = pd.Series(False, self._index, "boolean")
            holds = reduce(operator.or_, (self._equal(left, item) for item in items), never)
        return ~holds if isinstance(op, ast.NotEq | ast.NotIn | ast.IsNot) else holds

    def _equal(self, left: ast.expr, right: ast.expr) -> pd.Series:
        """A value says how cells are read, whatever type their column happens to have."""
        if isinstance(left, ast.Constant):
            left, right = right, left
        a, b = self._value(left), self._value(right)
        value = right.value if isinstance(right, ast.Constant) else ...
        if value is None:
            return _is_missing(a)
        if isinstance(value, bool):
            return self._truths(a) == value
        if "b" in (a.dtype.kind, b.dtype.kind):
            return self._truths(a) == self._truths(b)
        if _is_text(right) or not (a.dtype.kind in "iuf" or b.dtype.kind in "iuf"):
            same = (_texts(a) == _texts(b)).astype("boolean")
        else:
            a, b = (pd.Series(parse_numbers(side), self._index) for side in (a, b))
            # 0.3 - 0.2 is not quite 0.1.
            same = pd.Series(np.isclose(a, b, rtol=0, atol=1e-9), self._index, "boolean")
            same = same.mask(a.isna() | b.isna())
        if isinstance(left, ast.Name) and value not in (..., ""):
            key = self._name(left), value
            self.found[key] = self.found.get(key, False) or bool(same.any())
        return same

    def _numbers(self, cells: pd.Series) -> pd.Series:
        numbers = parse_numbers(cells.astype("Float64") if cells.dtype.kind == "b" else cells)
        if cells.dtype.kind not in "iuf" and (is_bad := np.isinf(numbers)).any():
            raise self._error(f"needs a number, and {_described(cells[is_bad])}.")
        return pd.Series(numbers, self._index)

    def _truths(self, cells: pd.Series) -> pd.Series:
        if cells.dtype.kind == "b":
            return cells.astype("boolean")
        texts = _texts(cells).str.lower()
        if not (is_truth := texts.isin(_TRUTHS)).all():
            name = cells.name or "it"
            raise self._error(
                f"needs true or false, and {_described(cells[~is_truth])}. Compare {name} with a "
                f"value, or write: not missing({name})."
            )
        return texts.map(_TRUTHS).astype("boolean")

    def _error(self, fault: str) -> ValueError:
        shown = self.text if len(self.text) < 200 else f"{self.text[:200]}..."
        return ValueError(f'The condition "{shown}" {fault}')


def _items(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.List | ast.Tuple | ast.Set) else [node]


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _texts(cells: pd.Series) -> pd.Series:
    """An empty cell is the empty text. An accent is one with its letter, however it was typed."""
    codes, values = pd.factorize(cells)
    texts = map(cell_text, values.tolist())
    composed = np.array([*(normalize("NFC", text) for text in texts), ""], object)
    return pd.Series(composed[codes], cells.index, object)


def _is_missing(cells: pd.Series) -> pd.Series:
    return (cells.isna() if cells.dtype.kind in "iufb" else _texts(cells) == "").astype("boolean")


def _test_texts(cells: pd.Series, test: Callable[[str, str], Any], text: str) -> pd.Series:
    texts, text = _texts(cells), normalize("NFC", text)
    return texts.isin([each for each in texts.unique() if test(each, text)]).astype("boolean")


def _described(cells: pd.Series) -> str:
    values = listing(cells.unique(), 3)
    return f"{cells.name} holds {values}" if cells.name else f"has {values}"
