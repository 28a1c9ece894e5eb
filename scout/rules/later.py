"""Build a rule on the earlier patients and try it on the later ones, since drift breaks a rule."""

import datetime
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from scout.arrays import Flags, Floats
from scout.cohorts.cohort import Cohort
from scout.cohorts.head_start import head_start
from scout.cohorts.terms import FEWEST_TO_NAME
from scout.experiments.scenario import Scenario
from scout.rules.build import screen_cohort
from scout.rules.certificate import TooFewCasesError
from scout.rules.recipe import Recipe, Tally, scout_on
from scout.rules.split import people_of
from scout.screening.calendar import Calendar, calendar_of
from scout.words import plain_number

_EARLIER = 3 / 4
_MOST_PERIODS, _CASES_A_PERIOD = 6, 20
_BEYOND_CHANCE = 0.05


@dataclass(frozen=True, eq=False)
class Later:
    earlier_patients: int
    max_missed: float
    overall: Tally
    periods: dict[str, Tally]
    # The groups in which more were missed than chance explains.
    failures: dict[str, Tally]
    # The later patients, with the rule's score as a feature for a policy to start from.
    cohort: Cohort
    # What `scout` did with them. It is only run if the rule went above its limit.
    scout: Tally | None

    @property
    def went_above(self) -> bool:
        return bool(self.failures) or self.overall.missed.share > self.max_missed


def try_on_later_patients(scenario: Scenario, recipe: Recipe) -> Later | TooFewCasesError | None:
    """None if the order of the patients means nothing, or they all came at once."""
    cohort, calendar = scenario.cohort, calendar_of(scenario.cohort, scenario.clinic)
    if calendar is None and not scenario.origin.has_real_order:
        return None
    when = np.arange(len(cohort), dtype=np.float64) if calendar is None else np.floor(calendar.days)
    earlier = when < when[int(_EARLIER * len(cohort))]
    people = people_of(cohort)
    later = ~np.isin(people, people[earlier])
    if not earlier.any() or later.sum() < FEWEST_TO_NAME:
        return None
    try:
        rule = recipe.build(scenario, some_of(cohort, earlier))
    except TooFewCasesError as error:
        return error
    new = some_of(cohort, later)
    screened, ill, when = screen_cohort(rule, new), np.asarray(new.outcome, dtype=bool), when[later]
    tested, overall = screened.test, Tally.of(screened.test, ill)
    periods = {
        _period_name(when[own], calendar): Tally.of(tested[own], ill[own])
        for own in _periods(when, int(ill.sum()))
    }
    failures, groups = {}, rule.certified_groups
    for group in groups:
        tally = Tally.of(tested[screened.group == group], ill[screened.group == group])
        as_many = bdtrc(tally.missed.count - 1, tally.missed.total, rule.max_missed)
        if tally.missed.count and as_many < _BEYOND_CHANCE / len(groups):
            failures[group] = tally
    found = Later(int(earlier.sum()), rule.max_missed, overall, periods, failures, new, None)
    if not found.went_above:
        return found
    new = _starting_from(new, screened.total)
    return replace(found, cohort=new, scout=scout_on(scenario, new, shuffle=False))


def some_of(cohort: Cohort, rows: Flags) -> Cohort:
    extra = cohort.extra if cohort.extra.empty else cohort.extra[rows].reset_index(drop=True)
    return replace(
        cohort,
        features=cohort.features[rows].reset_index(drop=True),
        outcome=cohort.outcome[rows].reset_index(drop=True),
        extra=extra,
        truth=None,
        written=cohort.written and cohort.written.at(rows),
    )


def _starting_from(cohort: Cohort, total: Floats) -> Cohort:
    name = "Rule score"
    while name in cohort.columns:
        name += "_"
    if pd.Series(total).nunique() < 2:
        return cohort
    scored = replace(cohort, features=cohort.features.assign(**{name: total}))
    return head_start(scored, risk_score=name)


def _periods(when: Floats, cases: int) -> list[Flags]:
    """Whole days with about as many patients in each period, and never only a few."""
    for count in range(min(max(cases // _CASES_A_PERIOD, 2), _MOST_PERIODS), 1, -1):
        starts = np.unique(when[np.arange(count) * len(when) // count])
        numbers = np.searchsorted(starts, when, side="right") - 1
        if np.bincount(numbers).min() >= FEWEST_TO_NAME:
            return [numbers == number for number in range(len(starts))]
    return [np.ones(len(when), dtype=bool)]


def _period_name(when: Floats, calendar: Calendar | None) -> str:
    ends = dict.fromkeys([float(when[0]), float(when[-1])])
    if calendar is None:
        return "Patients " + " to ".join(f"{end + 1:,.0f}" for end in ends)
    first = calendar.first_day
    if isinstance(first, datetime.date):
        return " to ".join(str(first + datetime.timedelta(end)) for end in ends)
    return "Day " + " to ".join(plain_number(first + end) for end in ends)
