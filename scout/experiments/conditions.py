"""How many tests each of a scenario's conditions costs."""

from concurrent.futures import Executor
from dataclasses import replace
from enum import Enum, auto
from functools import partial

import numpy as np

from scout.arrays import Integers
from scout.experiments.parallel import Progress, run_jobs
from scout.experiments.scenario import Scenario
from scout.policies.options import LIMIT_BY, STRICT


class Demand(Enum):
    LATE_RESULTS = auto()
    STRICT = auto()
    GROUPS = auto()
    OWN_RULES = auto()


def without_each(scenario: Scenario) -> dict[Demand, Scenario]:
    """The scenario with one demand lifted, for each that it makes."""
    clinic, own = scenario.clinic, scenario.entry.own(scenario.settings)
    lifted = {}
    if clinic.delays_results:
        prompt = replace(clinic, turnaround=0, capacity=None)
        lifted[Demand.LATE_RESULTS] = replace(scenario, clinic=prompt)
        if own.get(STRICT.name):
            lifted[Demand.STRICT] = replace(scenario, settings=own | {STRICT.name: False})
    if own.get(LIMIT_BY.name):
        lifted[Demand.GROUPS] = replace(scenario, settings=own | {LIMIT_BY.name: None})
    if clinic.always_test or clinic.max_risk:
        free = replace(clinic, always_test=(), max_risk=None)
        lifted[Demand.OWN_RULES] = replace(scenario, clinic=free)
    return lifted


def _tests(scenario: Scenario, seed: int) -> int:
    return int(replace(scenario, seed=seed).assess().calls.tested.sum())


def extra_tests(
    scenario: Scenario, executor: Executor | None = None, progress: Progress | None = None
) -> dict[Demand, Integers]:
    """For each demand and each of a few seeds: the tests with it, less those without it."""
    scenario = scenario.lean()
    if not (lifted := without_each(scenario)):
        return {}
    seeds = scenario.seeds(5 if len(scenario.cohort) <= 50_000 else 2)
    jobs = [partial(_tests, each, seed) for each in (scenario, *lifted.values()) for seed in seeds]
    own, *others = np.reshape(run_jobs(jobs, executor, progress), (-1, len(seeds)))
    return {demand: own - other for demand, other in zip(lifted, others, strict=True)}
