"""How to build a rule from a scenario, and how to count what any way of deciding did."""

from dataclasses import asdict, dataclass
from typing import Any

from scout.arrays import Flags
from scout.cohorts.cohort import Cohort
from scout.experiments.scenario import Scenario
from scout.measures.proportions import Proportion
from scout.measures.summary import Calls
from scout.policies.options import DELTA, LIMIT_BY, MAX_MISSED, STRICT
from scout.rules.build import build_rule
from scout.rules.rule import Rule
from scout.screening.replay import play

USUAL_LIMIT = 0.05
# The policy settings that bear on a rule, or on the run of `scout` beside it.
RULE_SETTINGS = (MAX_MISSED.name, DELTA.name, LIMIT_BY.name, STRICT.name)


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


def scout_on(scenario: Scenario, cohort: Cohort, *, shuffle: bool) -> Tally:
    """The policy that proves its limit as it goes, in the same clinic and under the same limit."""
    own = {name: value for name, value in scenario.settings.items() if name == STRICT.name}
    settings = limits_of(scenario) | own
    run = play(
        cohort, "scout", seed=scenario.seed, shuffle=shuffle, clinic=scenario.clinic, **settings
    )
    calls = Calls.of(run.decisions)
    return Tally.of(calls.tested, calls.ill)
