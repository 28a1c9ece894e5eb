"""Choose who builds a score and who is set aside. Only outcomes and chance play a part in it."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scout.arrays import Flags, Integers
from scout.cohorts.cohort import Cohort
from scout.cohorts.schema.keys import patient_keys, person_numbers
from scout.cohorts.terms import FEWEST_TO_NAME
from scout.rules.certificate import cases_needed, rank_of_cutoff
from scout.streams import stream

FEWEST_TO_BUILD_ON = FEWEST_TO_NAME
_CASES_SET_ASIDE = 2 / 3
# These well patients measure the tests saved.
_WELL_SET_ASIDE, _MOST_WELL_SET_ASIDE = 1 / 5, 3000


@dataclass(frozen=True, eq=False)
class Split:
    building: Flags
    certifying: Flags


def people_of(cohort: Cohort) -> Integers:
    if cohort.identifier is None:
        return np.arange(len(cohort))
    lines = np.arange(2, len(cohort) + 2) if cohort.lines is None else cohort.lines
    return person_numbers(patient_keys(cohort.identifier, cohort.column(cohort.identifier), lines))


def first_of_each(people: Integers, rows: Flags) -> Flags:
    """One patient's visits are not independent, so only the first of these rows counts."""
    first = np.zeros(len(rows), dtype=bool)
    first[np.flatnonzero(rows)[np.unique(people[rows], return_index=True)[1]]] = True
    return first


def split_patients(
    cohort: Cohort, group: NDArray[np.object_], max_missed: float, delta: float, seed: int
) -> Split:
    """`delta` is each group's share."""
    people, ill = people_of(cohort), np.asarray(cohort.outcome, dtype=bool)
    cases, rng = first_of_each(people, ill), stream(seed, "split")
    certifying = np.zeros(len(cohort), dtype=bool)
    spare = int(cases.sum()) - FEWEST_TO_BUILD_ON
    for label in pd.unique(group[cases]):
        own = rng.permutation(np.flatnonzero(cases & (group == label)))
        count = _how_many_to_set_aside(len(own), min(len(own), spare), max_missed, delta)
        certifying[own[:count]] = True
        spare -= count
    never_ill = rng.permutation(np.setdiff1d(people, people[ill]))
    well = never_ill[: min(int(np.ceil(_WELL_SET_ASIDE * len(never_ill))), _MOST_WELL_SET_ASIDE)]
    return Split(~np.isin(people, np.append(people[certifying], well)), certifying)


def _how_many_to_set_aside(cases: int, most: int, max_missed: float, delta: float) -> int:
    """About two thirds, and never a case more than it takes to reach the cut-off's rank."""
    needed = cases_needed(max_missed, delta)
    if needed > most:
        return 0
    count = min(max(round(_CASES_SET_ASIDE * cases), needed), most)
    rank = rank_of_cutoff(count, max_missed, delta)
    fewest = range(needed, count + 1)
    return fewest[bisect_left(fewest, rank, key=lambda n: rank_of_cutoff(n, max_missed, delta))]
