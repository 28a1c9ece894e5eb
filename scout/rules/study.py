"""Everything that is asked of a rule, and what it is set beside."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from scout.arrays import Flags
from scout.cohorts.cohort import Cohort
from scout.experiments.parallel import Progress
from scout.experiments.scenario import Scenario
from scout.measures.practice import Practice
from scout.measures.proportions import Proportion
from scout.measures.summary import Calls
from scout.policies.options import DELTA, LIMIT_BY, MAX_MISSED, STRICT
from scout.rules.build import build_rule, screen_cohort
from scout.rules.certificate import TooFewCasesError
from scout.rules.rounding import round_edges
from scout.rules.rule import Rule
from scout.rules.ward import sign_of
from scout.screening.replay import play

USUAL_LIMIT = 0.05
# The policy settings that bear on a rule, or on the run of `scout` beside it.
RULE_SETTINGS = (MAX_MISSED.name, DELTA.name, LIMIT_BY.name, STRICT.name)
_MOST_CUTOFFS = 40


@dataclass(frozen=True)
class Recipe:
    """The arguments of `build_rule` that a scenario does not hold."""

    form: str = "card"
    score: str | None = None
    low_is_bad: bool | None = None
    columns: tuple[str, ...] | None = None

    def build(self, scenario: Scenario, cohort: Cohort | None = None) -> Rule:
        return build_rule(
            scenario.cohort if cohort is None else cohort,
            clinic=scenario.clinic,
            seed=scenario.seed,
            **limits_of(scenario),
            **asdict(self),
        )

    def options(self) -> dict[str, Any]:
        """Under the names of the command's flags."""
        if self.score is None:
            return {"form": self.form, "columns": self.columns}
        return {"score": self.score, "low_is_bad": self.low_is_bad}


def limits_of(scenario: Scenario) -> dict[str, Any]:
    usual = {MAX_MISSED.name: USUAL_LIMIT, DELTA.name: DELTA.default, LIMIT_BY.name: None}
    return {name: scenario.settings.get(name, default) for name, default in usual.items()}


@dataclass(frozen=True)
class Tally:
    tested: Proportion
    missed: Proportion

    @classmethod
    def of(cls, tested: Flags, ill: Flags) -> "Tally":
        missed = Proportion(int((ill & ~tested).sum()), int(ill.sum()))
        return cls(Proportion(int(tested.sum()), len(tested)), missed)


@dataclass(frozen=True, eq=False)
class Alternatives:
    # Each recipe's rule, or why it has none.
    rules: dict[Recipe, Rule | TooFewCasesError]
    practice: Tally | None
    scout: Tally
    # How many more patients the file has, with no result.
    untested: int


def scout_on(scenario: Scenario, cohort: Cohort, *, shuffle: bool) -> Tally:
    """The policy that proves its limit as it goes, in the same clinic and under the same limit."""
    own = {name: value for name, value in scenario.settings.items() if name == STRICT.name}
    settings = limits_of(scenario) | own
    run = play(
        cohort, "scout", seed=scenario.seed, shuffle=shuffle, clinic=scenario.clinic, **settings
    )
    calls = Calls.of(run.decisions)
    return Tally.of(calls.tested, calls.ill)


def alternatives(
    scenario: Scenario,
    recipes: list[Recipe],
    practice: Practice | None = None,
    progress: Progress | None = None,
) -> Alternatives:
    cohort = scenario.cohort
    rules: dict[Recipe, Rule | TooFewCasesError] = {}
    for done, recipe in enumerate(recipes, start=1):
        try:
            rules[recipe] = recipe.build(scenario)
        except TooFewCasesError as error:
            rules[recipe] = error
        if progress:
            progress(done, len(recipes) + 1)
    ill = np.asarray(cohort.outcome, dtype=bool)
    today = Tally.of(practice.tested(cohort), ill) if practice else None
    scout = scout_on(scenario, cohort, shuffle=scenario.shuffle)
    return Alternatives(rules, today, scout, len(cohort.unlabelled))


def with_companions(recipe: Recipe) -> list[Recipe]:
    """The recipe, and the forms that can always be built beside it."""
    built = [Recipe(form, columns=recipe.columns) for form in ("card", "model")]
    return list(dict.fromkeys([recipe, *built]))


def every_cutoff(rule: Rule, cohort: Cohort) -> pd.DataFrame:
    """An existing score at each `cutoff`, with its `tally` and whether it is the `certified` one.

    A score with many values is shown at round ones. With groups, none is marked.
    """
    total, ill = screen_cohort(rule, cohort).total, np.asarray(cohort.outcome, dtype=bool)
    known = total[~np.isnan(total)]
    values = np.unique(known).tolist()
    if len(values) > _MOST_CUTOFFS:
        values = round_edges(known, _MOST_CUTOFFS - 10)
    certified = rule.cutoffs[0].value if rule.limit_by is None else None
    if certified is not None:
        same = [value for value in values if (known < value).sum() == (known < certified).sum()]
        values = sorted({*values, certified} - (set(same) - {certified}))
    # Whoever is tested at an infinite cut-off is tested at any.
    lenient = tuple(replace(own, value=np.inf) for own in rule.cutoffs)
    always = screen_cohort(replace(rule, cutoffs=lenient), cohort).test
    return pd.DataFrame(
        {
            "cutoff": [sign_of(rule) * value + 0.0 for value in values],
            "tally": [Tally.of(always | (total >= value), ill) for value in values],
            "certified": [value == certified for value in values],
        }
    )
