"""Everything that is asked of a rule. The command, the page and the report share one of these."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from scout.cohorts.cohort import Cohort
from scout.experiments.parallel import Progress
from scout.experiments.scenario import Scenario
from scout.measures.practice import Practice
from scout.rules.build import screen_cohort
from scout.rules.certificate import TooFewCasesError
from scout.rules.later import Later, try_on_later_patients
from scout.rules.recipe import Recipe, Tally, scout_on
from scout.rules.rounding import round_edges
from scout.rules.rule import Rule

_MOST_CUTOFFS = 40


@dataclass(frozen=True, eq=False)
class Alternatives:
    # Each recipe's rule, or why it has none.
    rules: dict[Recipe, Rule | TooFewCasesError]
    practice: Tally | None
    scout: Tally
    # How many more patients the file has, with no result.
    untested: int


@dataclass(frozen=True, eq=False)
class RuleStudy:
    """Each part is worked out when it is first wanted, and only once."""

    scenario: Scenario
    recipe: Recipe
    _built: dict[Recipe, Rule | TooFewCasesError] = field(default_factory=dict)

    def built(self, recipe: Recipe) -> Rule | TooFewCasesError:
        if recipe not in self._built:
            try:
                self._built[recipe] = recipe.build(self.scenario)
            except TooFewCasesError as error:
                self._built[recipe] = error
        return self._built[recipe]

    @property
    def rule(self) -> Rule:
        if isinstance(rule := self.built(self.recipe), TooFewCasesError):
            raise rule
        return rule

    @cached_property
    def later(self) -> Later | TooFewCasesError | None:
        return try_on_later_patients(self.scenario, self.recipe)

    @cached_property
    def _scout(self) -> Tally:
        return scout_on(self.scenario, self.scenario.cohort, shuffle=self.scenario.shuffle)

    def beside(
        self,
        scores: Sequence[Recipe] = (),
        practice: Practice | None = None,
        progress: Progress | None = None,
    ) -> Alternatives:
        """The rule, the forms that can always be built, any further scores, and `scout`."""
        forms = [
            replace(self.recipe, form=f, score=None, low_is_bad=None) for f in ("card", "model")
        ]
        recipes, rules = list(dict.fromkeys([self.recipe, *forms, *scores])), {}
        for done, recipe in enumerate(recipes, start=1):
            rules[recipe] = self.built(recipe)
            if progress:
                progress(done, len(recipes) + 1)
        cohort = self.scenario.cohort
        ill = np.asarray(cohort.outcome, dtype=bool)
        today = Tally.of(practice.tested(cohort), ill) if practice else None
        return Alternatives(rules, today, self._scout, len(cohort.unlabelled))


def every_cutoff(rule: Rule, cohort: Cohort) -> pd.DataFrame:
    """An existing score at each `cutoff`, with its `tally` and whether it is the `certified` one.

    A score with many values is shown at round ones. With groups, none is marked.
    """
    screened, ill = screen_cohort(rule, cohort), np.asarray(cohort.outcome, dtype=bool)
    known = screened.total[~np.isnan(screened.total)]
    values = np.unique(known).tolist()
    if len(values) > _MOST_CUTOFFS:
        values = round_edges(known, _MOST_CUTOFFS - 10)
    certified = rule.cutoffs[0].value if rule.limit_by is None else None
    if certified is not None:
        same = [value for value in values if (known < value).sum() == (known < certified).sum()]
        values = sorted({*values, certified} - (set(same) - {certified}))
    always = ~np.isin(screened.group, rule.certified_groups)
    return pd.DataFrame(
        {
            "cutoff": [rule.sign * value + 0.0 for value in values],
            "tally": [Tally.of(always | (screened.highest >= value), ill) for value in values],
            "certified": [value == certified for value in values],
        }
    )
