"""Several policies on the same patients, in the same orders, many times over."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from scout.arrays import Flags
from scout.cohorts.cohort import Cohort
from scout.experiments.parallel import Progress, run_jobs
from scout.measures.assessment import YARDSTICK_SETTINGS, yardsticks
from scout.measures.practice import Practice
from scout.measures.proportions import Proportion
from scout.measures.summary import Calls, LimitCheck
from scout.policies.costs import Costs
from scout.policies.limits import Limit
from scout.policies.registry import entry_for
from scout.screening.replay import arrival_order, replay
from scout.settings import Setting

DEFAULT_POLICIES = ("scout", "scout-model", "freeze", "logcbpside", "oracle")
PRACTICE = "current practice"
SHUFFLED, REAL_ORDER = "shuffled", "real order"
REPEATS = Setting(
    "repeats",
    20,
    "Repeats",
    "Each repeat shuffles the patients anew and tosses fresh coins.",
    2,
    1000,
    is_whole=True,
)
COUNTS = ("tests", "missed", "false_alarms", "sensitivity", "cost")
BREACHES = ("broke_at_some_point", "broke_at_the_end")
_CURVE_POINTS = 60


@dataclass(frozen=True, eq=False)
class Comparison:
    """The result of `compare`.

    Attributes:
        runs: One row per policy, order and seed. Cost is in needless tests.
        curves: The running shares of each of those runs, at up to 60 patients.
        patients: The size of the cohort.
        limits: What every policy was held to, whether or not it promises that.
        costs: What every policy was priced by.
    """

    runs: pd.DataFrame
    curves: pd.DataFrame
    patients: int
    limits: tuple[Limit, ...]
    costs: Costs

    @property
    def table(self) -> pd.DataFrame:
        """One row per policy and order. Each measure comes with `_low` and `_high`.

        Those hold the middle 95% of the repeats or, for the share of repeats that broke the limit,
        its Wilson 95% interval. They show the luck of order and coin, not that of a new cohort.
        """
        rows = []
        for (policy, order), runs in self.runs.groupby(["policy", "order"], sort=False):
            row: dict[str, Any] = {"policy": policy, "order": order, "repeats": len(runs)}
            for name in (*COUNTS, *BREACHES):
                values = runs[name].dropna()
                low, high = values.quantile([0.025, 0.975])
                if name in BREACHES:
                    low, high = Proportion(int(values.sum()), len(values)).interval
                row |= {name: values.mean(), f"{name}_low": low, f"{name}_high": high}
            rows.append(row)
        return pd.DataFrame(rows)


def compare(
    cohort: Cohort,
    policies: Sequence[str] = DEFAULT_POLICIES,
    *,
    repeats: int = 20,
    seed: int = 0,
    real_order: bool = False,
    practice: Practice | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Comparison:
    """Run each policy over the same shuffles of a cohort.

    Args:
        cohort: The patients.
        policies: The policies' names.
        repeats: How many shuffles. They use the seeds from `seed` upwards.
        seed: The first seed.
        real_order: Also run the cohort's own order, once per seed. Drift only shows there.
        practice: What the clinic does today, as one more row.
        executor: Runs the repeats. By default, a process per core. It does not affect the results.
        progress: Called with the number of repeats done and their total.
        settings: Each goes to the policies that take it. Limits and costs also judge the rest.
    """
    entries = [
        entry_for(n) for n in dict.fromkeys([policies] if isinstance(policies, str) else policies)
    ]
    if not entries:
        raise ValueError("Name at least one policy to compare.")
    for name in settings:
        if name not in YARDSTICK_SETTINGS and not any(entry.takes(name) for entry in entries):
            raise ValueError(f"None of these policies has a setting “{name}”. Leave it out.")
    limits, costs = yardsticks(settings)
    plan = {entry.name: entry.checked(entry.own(settings)) for entry in entries}
    by_practice = practice.tested(cohort) if practice else None
    lean = replace(cohort, extra=pd.DataFrame(), notes=[])
    jobs = [
        partial(_repeat, lean, plan, by_practice, limits, costs, seed + repeat, shuffle)
        for shuffle in ([True, False] if real_order else [True])
        for repeat in range(REPEATS.checked(repeats))
    ]
    results = [result for repeat in run_jobs(jobs, executor, progress) for result in repeat]
    runs = pd.DataFrame([row for row, _ in results])
    curves = pd.concat([curve for _, curve in results], ignore_index=True)
    return Comparison(runs, curves, len(cohort), limits, costs)


def _repeat(
    cohort: Cohort,
    plan: Mapping[str, Mapping[str, Any]],
    by_practice: Flags | None,
    limits: tuple[Limit, ...],
    costs: Costs,
    seed: int,
    shuffle: bool,
) -> list[tuple[dict[str, Any], pd.DataFrame]]:
    calls = {
        name: Calls.of(replay(cohort, name, seed=seed, shuffle=shuffle, **settings).decisions)
        for name, settings in plan.items()
    }
    if by_practice is not None:
        order = arrival_order(len(cohort), seed, shuffle)
        ill = np.asarray(cohort.outcome, dtype=bool)
        calls[PRACTICE] = Calls.sending_the_rest_home(by_practice[order], ill[order])
    keys = {"order": SHUFFLED if shuffle else REAL_ORDER, "seed": seed}
    return [_measure({"policy": name} | keys, made, limits, costs) for name, made in calls.items()]


def _measure(
    keys: dict[str, Any], calls: Calls, limits: tuple[Limit, ...], costs: Costs
) -> tuple[dict[str, Any], pd.DataFrame]:
    counts, spent = calls.counts(), calls.costs(costs)
    checks = [LimitCheck.of(calls, limit) for limit in limits]
    on_the_way = float(any(check.above_at_some_point for check in checks))
    row = keys | counts
    row |= {
        "sensitivity": 1 - counts["missed"] / counts["cases"] if counts["cases"] else np.nan,
        "cost": float(spent.sum()),
        # The oracle aims only at the final rate, so it is not judged by the running one.
        "broke_at_some_point": np.nan if keys["policy"] == "oracle" else on_the_way,
        "broke_at_the_end": float(any(check.above_at_the_end for check in checks)),
    }
    patient = np.unique(np.ceil(np.linspace(0, len(calls), _CURVE_POINTS + 1)[1:])).astype(int)
    curve = {
        "patient": patient,
        "tested": np.cumsum(calls.tested)[patient - 1] / patient,
        "cost": np.cumsum(spent)[patient - 1] / patient,
    }
    curve |= {check.limit.kind.value: check.rates[patient - 1] for check in checks}
    return row, pd.DataFrame(keys | curve)
