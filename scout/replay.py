"""Play a cohort to a policy. This is the only code that holds the hidden outcomes."""

from collections.abc import Callable
from dataclasses import fields

import numpy as np
import pandas as pd
from scipy.special import logit

from scout.arrays import Floats, Integers
from scout.cohorts.cohort import Cohort
from scout.policies.base import REASON_WORDS, Batch, Policy, Setup
from scout.policies.oracle import Oracle
from scout.policies.registry import entry_for
from scout.run import LedgerTrace, Run
from scout.streams import stream

_BATCH_FIELDS = [field.name for field in fields(Batch)]


def replay(
    cohort: Cohort,
    policy: str = "scout",
    *,
    seed: int = 0,
    shuffle: bool = False,
    **settings: float,
) -> Run:
    """Let a policy meet the cohort's patients one by one, showing it only the results it orders.

    Args:
        cohort: The patients, from `read_cohort`, `load_sample` or `simulate`.
        policy: A policy's name, such as "scout".
        seed: Seeds the policy's coin and the shuffle, as separate streams.
        shuffle: Use a random arrival order in place of the cohort's own.
        settings: The policy's own settings, such as `alpha`.
    """
    if not isinstance(cohort, Cohort):
        raise TypeError("replay needs a Cohort. Make one from a file or table with read_cohort.")
    entry = entry_for(policy)
    checked = entry.checked(settings)
    encoding = entry.policy.encoding(cohort.features)
    design = encoding.table(cohort.features)
    order = np.arange(len(cohort))
    if shuffle:
        order = stream(seed, "order").permutation(order)
        design = design[order]
    outcome = np.asarray(cohort.outcome, dtype=np.float64)[order]

    setup = Setup(encoding.width, len(cohort), seed)
    player: Policy
    if entry.policy is not Oracle:
        build: Callable[..., Policy] = entry.policy
        player = build(setup, **checked)
    elif cohort.truth is not None:
        player = Oracle.from_true_risks(setup, cohort.truth.risk[order], **checked)
    else:
        player = Oracle.in_hindsight(setup, design, outcome, **checked)

    columns, bounds = _play(player, design, outcome)
    ledgers = [LedgerTrace(*pair) for pair in zip(player.promises, bounds, strict=True)]
    decisions = _decision_table(columns, order, outcome)
    return Run(policy, checked, seed, shuffle, decisions, ledgers, player.refits)


def _play(
    policy: Policy, design: Floats, outcome: Floats
) -> tuple[dict[str, Floats], list[Floats]]:
    columns = {name: np.empty(len(design)) for name in _BATCH_FIELDS}
    bounds = [np.empty(len(design)) for _ in policy.promises]
    start = 0
    while start < len(design):
        batch = policy.decide(design[start:])
        these = slice(start, start + len(batch.tested))
        for name, column in columns.items():
            column[these] = getattr(batch, name)
        # A mask makes a copy, so the policy gets no view onto the other outcomes.
        latest = policy.learn(outcome[these][batch.tested])
        for trace, bound in zip(bounds, latest, strict=True):
            trace[these] = bound
        start = these.stop
    return columns, bounds


def _decision_table(columns: dict[str, Floats], order: Integers, outcome: Floats) -> pd.DataFrame:
    tested = columns["tested"].astype(bool)
    truth = outcome.astype(np.int64)
    return pd.DataFrame(
        {
            "row": order,
            "tested": tested,
            "prediction": np.where(tested, truth, columns["guess"].astype(np.int64)),
            "test_probability": columns["test_probability"],
            "risk": columns["risk"],
            "observed": np.where(tested, outcome, np.nan),
            "truth": truth,
            "reason": pd.Categorical.from_codes(
                columns["reason"].astype(np.int8), pd.Index(REASON_WORDS)
            ),
            "lower_edge": columns["lower_edge"],
            "upper_edge": columns["upper_edge"],
            "tau": (logit(columns["upper_edge"]) - logit(columns["lower_edge"])) / 2,
        },
        copy=False,
    )
