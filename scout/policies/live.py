"""A policy for patients who arrive one at a time."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from scout.cohorts.cohort import Cohort
from scout.cohorts.encoding import Encoding
from scout.models.start import Start
from scout.policies.base import Decision, Policy, Setup
from scout.policies.oracle import Oracle
from scout.policies.registry import entry_for
from scout.settings import Setting

_HORIZON = Setting("horizon", 1000, "Patients planned", "", 1, 1e9, is_whole=True)


class LivePolicy:
    """Call `decide` for each patient, and `learn` after each test. Made by `make_policy`."""

    def __init__(self, policy: Policy, encoding: Encoding) -> None:
        self._policy = policy
        self._encoding = encoding
        self._awaits_result = False

    def decide(self, patient: Mapping[str, Any]) -> Decision:
        if self._awaits_result:
            raise RuntimeError(
                "The last patient's result is still pending. Call learn(outcome) before deciding "
                "about the next."
            )
        decision = self._policy.decide_one(self._encoding.patient(patient))
        self._awaits_result = decision.test
        if not decision.test:
            self._policy.learn_one(None)
        return decision

    def learn(self, outcome: int) -> None:
        if not self._awaits_result:
            raise RuntimeError("No result is pending. Call learn only after a decision to test.")
        if outcome is pd.NA or outcome not in (0, 1):  # type: ignore[comparison-overlap]
            raise ValueError(f"The outcome must be 1 (ill) or 0 (well), not {outcome!r}.")
        self._policy.learn_one(float(outcome))
        self._awaits_result = False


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
    return LivePolicy(build(setup, **checked), encoding)
