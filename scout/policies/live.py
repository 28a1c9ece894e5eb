"""A policy for patients who arrive one at a time."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from scout.cohorts.encoding import Encoding
from scout.policies.base import REASON_WORDS, Policy, Setup
from scout.policies.oracle import Oracle
from scout.policies.registry import entry_for
from scout.settings import Setting

_HORIZON = Setting("horizon", 1000, "Patients planned", "", 1, 1e9, is_whole=True)


@dataclass(frozen=True)
class Decision:
    """What to do with one patient.

    Attributes:
        test: Whether to order the test.
        prediction: The call if there is no test: 1 for ill, 0 for well.
        risk: The estimated chance of illness. NaN without a model.
        test_probability: The chance that this patient had of being tested.
        reason: Why, such as "spot check".
    """

    test: bool
    prediction: int
    risk: float
    test_probability: float
    reason: str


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
        batch = self._policy.decide(self._encoding.patient(patient))
        self._awaits_result = bool(batch.tested[0])
        if not self._awaits_result:
            self._policy.learn(np.empty(0))
        return Decision(
            test=self._awaits_result,
            prediction=int(_only(batch.guess)),
            risk=_only(batch.risk),
            test_probability=_only(batch.test_probability),
            reason=REASON_WORDS[int(_only(batch.reason))],
        )

    def learn(self, outcome: int) -> None:
        if not self._awaits_result:
            raise RuntimeError("No result is pending. Call learn only after a decision to test.")
        if outcome is pd.NA or outcome not in (0, 1):  # type: ignore[comparison-overlap]
            raise ValueError(f"The outcome must be 1 (ill) or 0 (well), not {outcome!r}.")
        self._policy.learn(np.array([float(outcome)]))
        self._awaits_result = False


def make_policy(
    name: str = "scout",
    *,
    reference: pd.DataFrame,
    horizon: int | None = None,
    seed: int = 0,
    **settings: Any,
) -> LivePolicy:
    """Make a policy that decides about one patient at a time.

    Args:
        name: A policy's name, such as "scout".
        reference: Features of typical patients, without outcomes. They fix scales and categories.
        horizon: How many patients are planned. Running past it does not void `scout`'s guarantee.
        seed: Seeds the policy's coin.
        settings: The policy's own settings, such as `alpha`.
    """
    entry = entry_for(name)
    if entry.policy is Oracle:
        raise ValueError("The oracle needs every outcome in advance. Use replay to run it.")
    checked = entry.checked(settings)
    planned = None if horizon is None else _HORIZON.checked(horizon)
    encoding = entry.policy.encoding(reference)
    build: Callable[..., Policy] = entry.policy
    return LivePolicy(build(Setup(encoding.width, planned, seed), **checked), encoding)


def _only(values: ArrayLike) -> float:
    return float(np.asarray(values).item())
