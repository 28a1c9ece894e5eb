"""A policy for patients who arrive one at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from scout.cohorts.cohort import Cohort
from scout.models.encoding import BentEncoding, Encoding
from scout.models.start import Start
from scout.policies.base import REASON_WORDS, Decision, Policy, Setup
from scout.policies.oracle import Oracle
from scout.policies.registry import entry_for
from scout.policies.spot_checks.policy import SpotCheckScout
from scout.screening.one_patient import PatientScorer
from scout.settings import Setting

_HORIZON = Setting("horizon", 1000, "Patients planned", "", 1, 1e9, is_whole=True)
_PENDING = (
    "The last patient's result is still pending. Call learn(outcome) before deciding about the "
    "next."
)


class LivePolicy(ABC):
    """Call `decide` for each patient, and `learn` after each test. Made by `make_policy`."""

    _awaits_result: bool
    _take_result: Callable[[float], None]

    @abstractmethod
    def decide(self, patient: Mapping[str, Any]) -> Decision:
        """Whether to test this patient, and what to call them if not."""

    def learn(self, outcome: int) -> None:
        """Take the result of the test that was just ordered: 1 for ill, 0 for well."""
        if not self._awaits_result:
            raise RuntimeError("No result is pending. Call learn only after a decision to test.")
        if outcome is pd.NA or outcome not in (0, 1):  # type: ignore[comparison-overlap]
            raise ValueError(f"The outcome must be 1 (ill) or 0 (well), not {outcome!r}.")
        self._take_result(1.0 if outcome else 0.0)
        self._awaits_result = False


class _InBatchesOfOne(LivePolicy):
    def __init__(self, policy: Policy, encoding: Encoding) -> None:
        self._policy, self._encoding = policy, encoding
        self._awaits_result = False

    def decide(self, patient: Mapping[str, Any]) -> Decision:
        if self._awaits_result:
            raise RuntimeError(_PENDING)
        batch = self._policy.decide(self._encoding.patient(patient)[None])
        fields = (batch.tested, batch.guess, batch.risk, batch.test_probability, batch.reason)
        test, guess, risk, probability, reason = (np.asarray(field).item() for field in fields)
        self._awaits_result = test
        if not test:
            self._policy.learn(np.empty(0))
        return Decision(test, int(guess), float(risk), float(probability), REASON_WORDS[reason])

    def _take_result(self, outcome: float) -> None:
        self._policy.learn(np.array([outcome]))


class _InTurns(LivePolicy):
    def __init__(self, policy: SpotCheckScout, encoding: BentEncoding) -> None:
        self._policy = policy
        self._scorer = PatientScorer(encoding, policy.fit.stacked)
        self._awaits_result = False
        self._start_turns()

    def decide(self, patient: Mapping[str, Any]) -> Decision:
        if self._awaits_result:
            raise RuntimeError(_PENDING)
        if not self._turns.tosses:
            self._policy.learn_from(self._turns, self._scorer.hand_over())
            self._start_turns()
        decision = self._turns.decide(self._scorer.score(patient))
        self._awaits_result = decision.test
        return decision

    def _start_turns(self) -> None:
        self._turns = self._policy.turns()
        self._take_result = self._turns.learn
        self._scorer.use(self._policy.fit.stacked)


def make_policy(
    name: str = "scout",
    *,
    reference: pd.DataFrame,
    horizon: int | None = None,
    seed: int = 0,
    earlier: Cohort | None = None,
    risk_score: str | None = None,
    **settings: Any,
) -> LivePolicy:
    """Make a policy that decides about one patient at a time.

    Args:
        name: A policy's name, such as "scout".
        reference: Features of typical patients, without outcomes. They fix scales and categories.
        horizon: How many patients are planned. Running past it does not void `scout`'s guarantee.
        seed: Seeds the policy's coin.
        earlier: Other patients, with known results, for the risk model to start from.
        risk_score: The feature that holds an existing score, for the risk model to start from.
        settings: The policy's own settings, such as `alpha`.
    """
    entry = entry_for(name)
    if entry.policy is Oracle:
        raise ValueError("The oracle needs every outcome in advance. Use replay to run it.")
    checked = entry.checked(settings)
    planned = None if horizon is None else _HORIZON.checked(horizon)
    encoding = entry.policy.encoding(reference, risk_score)
    setup = Setup(encoding.width, planned, seed, Start.of(encoding, reference, earlier))
    build: Callable[..., Policy] = entry.policy
    policy = build(setup, **checked)
    if isinstance(policy, SpotCheckScout) and isinstance(encoding, BentEncoding):
        return _InTurns(policy, encoding)
    return _InBatchesOfOne(policy, encoding)
