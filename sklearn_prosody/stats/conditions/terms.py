"""From a formula and a table to the columns of a regression."""

import re
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from ..._utils.notices import listing, notify, plain_text
from ..._utils.types import Floats, Mask
from ...transformers.variables import MAX_PLAIN_CODES

INTERCEPT, MAX_COEFFICIENTS = "Intercept", 2000
# Whole numbers up to this one are plainly labels, as tones are.
GREATEST_LABEL = 9


@dataclass(frozen=True, eq=False)
class Variable:
    """A factor has each row's place among its ``levels``, or -1. A number has a column for each."""

    name: str
    values: np.ndarray
    levels: pd.Index

    @classmethod
    def factor(cls, name: str, labels: Any) -> "Variable":
        """Its levels are sorted, or in the order of a Categorical."""
        # A Series would first convert an array of strings, which takes longer than numbering them.
        cells = labels if isinstance(labels, np.ndarray) else pd.Series(labels)
        places, levels = pd.factorize(cells, sort=True)
        levels = pd.Index(pd.Series(levels).tolist(), tupleize_cols=False)
        is_named = ~levels.isin([""])
        return cls(
            name, np.r_[np.where(is_named, is_named.cumsum() - 1, -1), -1][places], levels[is_named]
        )

    @classmethod
    def number(cls, name: str, columns: pd.DataFrame) -> "Variable":
        if np.isinf(values := columns.to_numpy(float, na_value=np.nan)).any():
            raise ValueError(f"{name} has infinity. Give NaN for a value that is not known.")
        return cls(name, values, columns.columns)

    @property
    def is_factor(self) -> bool:
        return self.values.ndim == 1

    @property
    def is_known(self) -> Mask:
        return self.values >= 0 if self.is_factor else ~np.isnan(self.values).any(axis=1)

    def of_rows(self, rows: Any) -> "Variable":
        """Without the levels that those rows lack."""
        if not self.is_factor:
            return replace(self, values=self.values[rows])
        is_present = np.bincount(places := self.values[rows], minlength=len(self.levels)) > 0
        return Variable(self.name, (is_present.cumsum() - 1)[places], self.levels[is_present])

    def place_of(self, label: Any) -> int | None:
        """The label may come as text, as on the command line."""
        if label in (levels := self.levels.tolist()):
            return levels.index(label)
        return {plain_text(n): k for k, n in enumerate(levels)}.get(plain_text(label))

    def starting_with(self, reference: Any) -> "Variable":
        if not self.is_factor:
            raise ValueError(f"{self.name} is a number, so it has no reference. Leave that out.")
        if (first := self.place_of(reference)) is None:
            raise ValueError(
                f"The reference {reference!r} is not among the labels of {self.name}: "
                f"{listing(self.levels)}."
            )
        order = np.r_[first, np.delete(np.arange(len(self.levels)), first)]
        return Variable(self.name, np.r_[order.argsort(), -1][self.values], self.levels[order])

    def columns(self, values: np.ndarray, has_each_level: bool) -> tuple[Floats, list[str]]:
        """They are centred, so that the other variables' effects are averages over this one."""
        if not self.is_factor:
            return values - self.values.mean(axis=0), list(self.levels)
        marks, levels = np.eye(len(self.levels)), self.levels
        if has_each_level:
            return marks[values], [f"{self.name} = {level}" for level in levels]
        return (marks[:, 1:] - 1 / len(levels))[values], [f"{n} - {levels[0]}" for n in levels[1:]]


Term = tuple[Variable, ...]


def design_matrix(
    terms: list[Term], at: dict[Variable, np.ndarray] | None = None
) -> tuple[Floats, pd.DataFrame]:
    """A column for the intercept and for each coefficient, and their ``term`` and ``coefficient``.

    It has a row for each of the variables' values, or for each of those that ``at`` gives them.
    """
    if sum(prod(len(each.levels) for each in term) for term in terms) > MAX_COEFFICIENTS:
        largest = max((each for term in terms for each in term), key=lambda each: len(each.levels))
        raise ValueError(
            f"{largest.name} has {len(largest.levels):,} labels ({listing(largest.levels, 3)}), "
            "which are too many to compare. Group them, or select some."
        )
    at = at or {each: each.values for term in terms for each in term}
    ones = np.ones((len(at[terms[0][0]]), 1))
    blocks, names, present = [ones], [(INTERCEPT, INTERCEPT)], [set(), *map(set, terms)]
    for term in terms:
        block, parts = ones, []
        for each in term:  # as in R, "a + a:b" gives the effect of b at each level of a
            columns, own = each.columns(at[each], set(term) - {each} not in present)
            block = (block[:, :, None] * columns[:, None]).reshape(len(ones), -1)
            parts.append([f"({name})" if term[1:] and each.is_factor else name for name in own])
        blocks.append(block)
        names += [(":".join(each.name for each in term), ":".join(n)) for n in product(*parts)]
    return np.hstack(blocks), pd.DataFrame(names, columns=["term", "coefficient"])


def read_formula(formula: str, table: pd.DataFrame, reference: dict[str, Any]) -> list[Term]:
    from formulaic import Formula, SimpleFormula
    from formulaic.errors import FormulaicError

    try:
        parsed = Formula(formula.strip().removeprefix("~"))
        if not isinstance(parsed, SimpleFormula) or list(parsed)[:1] != ["1"] or len(parsed) < 2:
            raise FormulaicError("It must be a right side with an intercept and a column.")
        terms = [[factor.expr for factor in term.factors] for term in list(parsed)[1:]]
        variables = {name: _variable(name, table) for term in terms for name in term}
    except (FormulaicError, SyntaxError) as error:
        raise ValueError(
            f"The formula {formula!r} cannot be used. Write only the effects, as in 'tone * focus "
            f"+ age'; speaker= and item= give the random ones. Put a name with spaces in "
            f"`backticks`. {str(error).splitlines()[0]}"
        ) from None
    for term in terms:  # such a term would hold the intercept again
        has_margin = any(set(term) - {name} in map(set, [[], *terms]) for name in term)
        if not has_margin and all(variables[name].is_factor for name in term):
            raise ValueError(f"{':'.join(term)} needs its main effects. Write {' * '.join(term)}.")
    keys = {each.name: key for key, each in variables.items()}
    for name, label in reference.items():
        if name not in keys:
            raise ValueError(f"reference names {name!r}, and the formula has only {listing(keys)}.")
        variables[keys[name]] = variables[keys[name]].starting_with(label)
    return [tuple(variables[name] for name in term) for term in terms]


def are_plainly_labels(numbers: pd.Series) -> bool:
    values = numbers.dropna().unique()
    return len(values) < 3 or all(n % 1 == 0 and abs(n) <= GREATEST_LABEL for n in values)


def refuse_stray_text(factor: Variable, as_labels: str) -> None:
    """One "?" among ages would turn them into labels."""
    texts = factor.levels[pd.to_numeric(factor.levels.astype(str), errors="coerce").isna()]
    if len(factor.levels) > MAX_PLAIN_CODES and 0 < len(texts) < len(factor.levels) / 5:
        raise ValueError(
            f"{factor.name} holds numbers, and also {listing(texts, 3)}. If it is a number, empty "
            f"those cells. If these are labels, write {as_labels}."
        )


def _variable(text: str, table: pd.DataFrame) -> Variable:
    if text in table and pd.api.types.is_any_real_numeric_dtype(table[text].infer_objects()):
        is_whole = pd.api.types.is_integer_dtype(column := table[text])
        if is_whole and column.nunique() > 2 and are_plainly_labels(column):
            notify(
                f"{text} is taken as a number, with one slope. If its values are labels, write "
                f"C({text}). If they are not, make them floats."
            )
        return Variable.number(text, table[[text]])
    as_factor = re.fullmatch(r"(?:C|factor|as\.factor)\(`?(.*?)`?\)", text)
    if (name := as_factor[1] if as_factor and text not in table else text) in table:
        factor = Variable.factor(name, table[name])
        if not as_factor:
            refuse_stray_text(factor, f"C({name})")
        if len(factor.levels) < 2:
            raise ValueError(f"{name} has fewer than two labels, and so no effect. Leave it out.")
        return factor
    if as_factor or "(" not in text:
        raise ValueError(f"The table has no column {name!r}. It has {listing(table.columns, 30)}.")
    from formulaic import model_matrix

    formula = f"0 + {text.replace('^', '**')}"  # R's sign for a power is another operator in Python
    return Variable.number(text, model_matrix(formula, table, na_action="ignore", context={}))
