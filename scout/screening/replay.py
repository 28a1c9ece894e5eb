"""Play a cohort to a policy. This is the only code that holds the hidden outcomes."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit
from threadpoolctl import ThreadpoolController

from scout.arrays import Floats, Integers
from scout.cohorts.cohort import Cohort
from scout.models.start import Start
from scout.policies.base import REASON_WORDS, Batch, Policy, Setup
from scout.policies.oracle import Oracle, fit_in_hindsight
from scout.policies.registry import entry_for
from scout.policies.spot_checks.policy import SpotCheckScout
from scout.screening.run import LedgerTrace, Run
from scout.streams import stream

_BATCH_FIELDS = [field.name for field in fields(Batch)]
_REASON_CODES = {words: code for code, words in enumerate(REASON_WORDS)}
# After this many, the gate may be far enough off for a batch.
_TURNS_AT_ONCE = 400
# Decisions on some patients, and each ledger's bound after each of them.
_Played = tuple[Batch, Sequence[ArrayLike]]


def replay(
    cohort: Cohort,
    policy: str = "scout",
    *,
    seed: int = 0,
    shuffle: bool = False,
    **settings: Any,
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
    encoding = entry.policy.encoding(cohort.features, cohort.risk_score)
    design = encoding.table(cohort.features)
    order = arrival_order(len(cohort), seed, shuffle)
    if shuffle:
        design = design[order]
    outcome = np.asarray(cohort.outcome, dtype=np.float64)[order]

    setup = Setup(
        encoding.width, len(cohort), seed, Start.of(encoding, cohort.features, cohort.earlier)
    )
    player: Policy
    if entry.policy is not Oracle:
        build: Callable[..., Policy] = entry.policy
        player = build(setup, **checked)
    elif cohort.truth is not None:
        risk = cohort.truth.risk[order].clip(1e-15, 1 - 1e-15)
        player = Oracle(setup, logit(risk), risk, **checked)
    else:
        player = Oracle(setup, design @ fit_in_hindsight(design, outcome).theta, outcome, **checked)

    # The matrices are small. Threads gain nothing, and cost tenfold when the cores are busy.
    with _thread_pools().limit(limits=1, user_api="blas"):
        columns, bounds = _play(player, design, outcome)
    ledgers = [LedgerTrace(*pair) for pair in zip(player.ledgers, bounds, strict=True)]
    decisions = _decision_table(columns, order, outcome, has_tau="alpha" in checked)
    return Run(policy, checked, seed, shuffle, decisions, ledgers, player.refits)


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def arrival_order(patients: int, seed: int, shuffle: bool) -> Integers:
    return stream(seed, "order").permutation(patients) if shuffle else np.arange(patients)


def _play(
    policy: Policy, design: Floats, outcome: Floats
) -> tuple[dict[str, Floats], list[Floats]]:
    columns: dict[str, Floats] = {name: np.empty(len(design)) for name in _BATCH_FIELDS}
    bounds: list[Floats] = [np.empty(len(design)) for _ in policy.ledgers]
    start = 0
    while start < len(design):
        if isinstance(policy, SpotCheckScout) and not policy.can_batch():
            batch, latest = _play_in_turns(policy, design[start:], outcome[start:])
        else:
            batch, latest = _play_a_batch(policy, design[start:], outcome[start:])
        these = slice(start, start + len(batch.tested))
        for name, column in columns.items():
            column[these] = getattr(batch, name)
        for trace, bound in zip(bounds, latest, strict=True):
            trace[these] = bound
        start = these.stop
    return columns, bounds


def _play_a_batch(policy: Policy, waiting: Floats, outcome: Floats) -> _Played:
    batch = policy.decide(waiting)
    # A mask makes a copy, so the policy gets no view onto the other outcomes.
    return batch, policy.learn(outcome[: len(batch.tested)][batch.tested])


def _play_in_turns(policy: SpotCheckScout, waiting: Floats, outcome: Floats) -> _Played:
    turns = policy.turns(min(len(waiting), _TURNS_AT_ONCE))
    design = waiting[: len(turns.tosses)]
    scores = policy.scores_of_the_next(design)
    ledgers = [account.ledger for account in policy.accounts]
    decisions, bounds = [], []
    for score, ill in zip(scores.tolist(), outcome[: len(design)].tolist(), strict=True):
        decisions.append(decision := turns.decide(score))
        if decision.test:
            turns.learn(ill)
        for ledger in ledgers:
            bounds.append(ledger.bound)
    policy.learn_from(turns, design)
    batch = Batch(
        np.array([decision.test for decision in decisions]),
        [decision.prediction for decision in decisions],
        [_REASON_CODES[decision.reason] for decision in decisions],
        [decision.test_probability for decision in decisions],
        expit(scores),
        *policy.edges,
    )
    return batch, [bounds[first :: len(ledgers)] for first in range(len(ledgers))]


def _decision_table(
    columns: dict[str, Floats], order: Integers, outcome: Floats, *, has_tau: bool
) -> pd.DataFrame:
    tested = columns["tested"].astype(bool)
    truth, guess = outcome.astype(np.int64), columns["guess"].astype(np.int64)
    lower, upper = columns["lower_edge"], columns["upper_edge"]
    tau = np.full(len(order), np.nan)
    if has_tau:
        with np.errstate(divide="ignore"):
            tau = np.log(upper * (1 - lower) / (lower * (1 - upper))) / 2
    return pd.DataFrame(
        {
            "row": order,
            "tested": tested,
            "prediction": np.where(tested, truth, guess),
            "test_probability": columns["test_probability"],
            "risk": columns["risk"],
            "observed": np.where(tested, outcome, np.nan),
            "truth": truth,
            "guess": guess,
            "reason": pd.Categorical.from_codes(
                columns["reason"].astype(np.int8), pd.Index(REASON_WORDS)
            ),
            "lower_edge": lower,
            "upper_edge": upper,
            "tau": tau,
        },
        copy=False,
    )
