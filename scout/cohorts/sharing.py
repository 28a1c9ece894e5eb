"""Which groups of patients are large enough to describe without singling anybody out."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from scout.arrays import Flags
from scout.cohorts.cohort import Cohort
from scout.cohorts.groups import MOST_GROUPS, Groups
from scout.cohorts.reading.names import names_personal_details
from scout.cohorts.reading.table import Cells
from scout.cohorts.terms import FEWEST_TO_NAME, MOST_VALUES_TO_LIST

POOLED, EVERYONE = "all other groups", "everyone"


def people_among(cohort: Cohort, rows: Flags) -> int:
    """Several visits by one patient count once, where an identifier shows them."""
    if cohort.identifier is None:
        return int(rows.sum())
    return int(cohort.column(cohort.identifier)[rows].nunique(dropna=False))


def is_enough(cohort: Cohort, rows: Flags) -> bool:
    return people_among(cohort, rows) >= FEWEST_TO_NAME


def may_be_listed(cohort: Cohort, name: str) -> bool:
    """A column of very many categories may name patients, whatever it is called."""
    column = cohort.column(name)
    if name == cohort.identifier or (names_personal_details(name) and column.nunique() > 2):
        return False
    return pd.api.types.is_numeric_dtype(column) or column.nunique() <= MOST_VALUES_TO_LIST


def shareable_groups(cohort: Cohort, name: str, edges: Sequence[float] = ()) -> Cells:
    """Each patient's group by one column, with the small ones pooled.

    The pool takes in the next smallest until it is large enough itself, so that no small group
    can be had by subtraction either.
    """
    if not may_be_listed(cohort, name):
        return pd.Series([EVERYONE] * len(cohort), dtype="category")
    groups = Groups(name, cohort.column(name), edges, most=np.inf)
    numbers = groups.of_column(cohort.column(name))
    people = {n: people_among(cohort, numbers == n) for n in np.unique(numbers).tolist()}
    largest_first = sorted(people, key=lambda number: -people[number])
    kept = [n for n in largest_first if people[n] >= FEWEST_TO_NAME][: MOST_GROUPS + 1]
    while kept and len(kept) < len(people) and not is_enough(cohort, ~np.isin(numbers, kept)):
        kept.pop()
    pool = POOLED if kept else EVERYONE
    labels = [label if n in kept else pool for n, label in enumerate(groups.labels)]
    order = pd.Index(dict.fromkeys([*(groups.labels[n] for n in sorted(kept)), pool]))
    codes = order.get_indexer(pd.Index(labels))[numbers]
    return pd.Series(pd.Categorical.from_codes(codes, order)).cat.remove_unused_categories()
