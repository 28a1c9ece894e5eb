"""What a limit costs in tests, and how that changes with the number of patients."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from scout.cohorts.cohort import Cohort
from scout.experiments.parallel import Progress, run_jobs
from scout.policies.limits import Mistake
from scout.policies.registry import POLICIES
from scout.screening.replay import replay
from scout.streams import stream

USUAL_LIMITS = {
    Mistake.ANY: (0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2),
    Mistake.MISSED: (0.01, 0.02, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4),
    Mistake.FALSE_ALARM: (0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2),
}


def _saved(cohort: Cohort, policy: str, settings: Mapping[str, Any], seed: int) -> float:
    run = replay(cohort, policy, seed=seed, shuffle=True, **POLICIES[policy].own(settings))
    return 1 - float(run.decisions["tested"].mean())


def savings_by_limit(
    cohort: Cohort,
    policy: str,
    settings: Mapping[str, Any],
    kind: Mistake,
    *,
    repeats: int,
    seed: int,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """The share of tests saved by the policy and by the oracle, as one limit varies."""
    lean = replace(cohort, extra=pd.DataFrame())
    keys = [
        (name, limit, seed + repeat)
        for limit in sorted({*USUAL_LIMITS[kind], settings[kind]})
        for name in dict.fromkeys([policy, "oracle"])
        for repeat in range(1 if name == "oracle" else repeats)
    ]
    jobs = [partial(_saved, lean, n, {**settings, kind.value: limit}, s) for n, limit, s in keys]
    saved = run_jobs(jobs, executor, progress)
    return pd.DataFrame(keys, columns=["policy", "limit", "seed"]).assign(saved=saved)


def strictest_limit(savings: pd.DataFrame, policy: str, capacity: float) -> float | None:
    """The strictest limit tried at which 9 runs in 10 tested no more than this share."""
    own = savings[savings["policy"] == policy]
    fits = (1 - own["saved"] <= capacity + 1e-12).groupby(own["limit"]).mean() >= 0.9
    return float(fits[fits].index[0]) if fits.any() else None


def _saved_in_resample(
    cohort: Cohort, policy: str, settings: Mapping[str, Any], size: int, seed: int
) -> float:
    rows = stream(seed, "cohort").choice(len(cohort), size, replace=size > len(cohort))
    sample = replace(
        cohort,
        features=cohort.features.iloc[rows].reset_index(drop=True),
        outcome=cohort.outcome.iloc[rows].reset_index(drop=True),
    )
    return _saved(sample, policy, settings, seed)


def savings_by_size(
    cohort: Cohort,
    policy: str,
    settings: Mapping[str, Any],
    sizes: Sequence[int],
    *,
    repeats: int,
    seed: int,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """The share of tests saved in cohorts of other sizes, drawn from this one.

    Past the cohort's own size the same patients recur, which flatters the risk model somewhat.
    """
    lean = replace(cohort, extra=pd.DataFrame(), truth=None)
    keys = [(size, seed + repeat) for size in sizes for repeat in range(repeats)]
    jobs = [partial(_saved_in_resample, lean, policy, settings, *key) for key in keys]
    table = pd.DataFrame(keys, columns=["patients", "seed"])
    return table.assign(
        saved=run_jobs(jobs, executor, progress), resampled=table["patients"] > len(cohort)
    )


def frontiers(cohort: Cohort) -> dict[str, pd.DataFrame]:
    """Shares tested and wrong, as the oracle skips more and more of its surest patients."""
    decisions = replay(cohort, "oracle").decisions
    risk, ill = decisions["risk"].to_numpy(), decisions["truth"].to_numpy(bool)
    skips = np.unique(np.linspace(0, len(risk), 200).astype(int))
    pathways = {
        "Oracle's frontier": (np.minimum(risk, 1 - risk), (risk > 0.5) != ill),
        "The same, with nobody treated untested": (risk, ill),
    }
    curves = {}
    for name, (doubt, wrong) in pathways.items():
        mistakes = np.concatenate([[0], np.cumsum(wrong[np.argsort(doubt, kind="stable")])])
        curves[name] = pd.DataFrame({"tested": len(risk) - skips, "wrong": mistakes[skips]}) / len(
            risk
        )
    return curves
