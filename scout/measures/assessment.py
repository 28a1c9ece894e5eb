"""A run together with what it is judged by: its limits or costs, and the best that was possible."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scout.arrays import Floats
from scout.cohorts.cohort import Cohort
from scout.measures.summary import Calls, LimitCheck
from scout.models.encoding import Encoding
from scout.policies.costs import Costs
from scout.policies.limits import Limit, limits_in
from scout.policies.options import COSTS, LIMITS
from scout.policies.registry import POLICIES, PolicyEntry
from scout.screening.replay import replay
from scout.screening.run import Run
from scout.settings import checked_settings

YARDSTICK_SETTINGS = {setting.name for setting in (*LIMITS, *COSTS)}


def yardsticks(settings: Mapping[str, Any]) -> tuple[tuple[Limit, ...], Costs]:
    """The limits and the costs in some settings, with defaults for those that are absent."""
    given = {name: value for name, value in settings.items() if name in YARDSTICK_SETTINGS}
    checked = checked_settings("A yardstick", (*LIMITS, *COSTS), given)
    return limits_in(checked), Costs.of(checked)


@dataclass(frozen=True, eq=False)
class Assessment:
    cohort: Cohort
    run: Run
    # Empty for apple tasting. A baseline is held to limits that it does not promise.
    limits: tuple[Limit, ...]
    # Only for apple tasting.
    costs: Costs | None

    @classmethod
    def of(
        cls, cohort: Cohort, run: Run, settings: Mapping[str, Any] | None = None
    ) -> "Assessment":
        limits, costs = yardsticks(
            run.settings if limits_in(run.settings) else {**(settings or {}), **run.settings}
        )
        if POLICIES[run.policy].minimises_cost:
            return cls(cohort, run, (), costs)
        return cls(cohort, run, limits, None)

    @property
    def entry(self) -> PolicyEntry:
        return POLICIES[self.run.policy]

    @property
    def delta(self) -> float:
        return float(self.run.settings.get("delta", 0.05))

    @cached_property
    def calls(self) -> Calls:
        return Calls.of(self.run.decisions)

    @cached_property
    def encoding(self) -> Encoding:
        return self.entry.policy.encoding(self.cohort.features, self.cohort.risk_score)

    @cached_property
    def checks(self) -> list[LimitCheck]:
        return [LimitCheck.of(self.calls, limit) for limit in self.limits]

    def bound_as_rate(self, check: LimitCheck) -> Floats | None:
        """The policy's own bound on this rate after each patient, if it kept one."""
        for ledger in self.run.ledgers:
            if ledger.limit == check.limit:
                return check.as_rate(ledger.bound, self.calls)
        return None

    @cached_property
    def oracle(self) -> Run:
        shares: dict[str, Any] = {limit.kind.value: limit.share for limit in self.limits}
        return replay(
            self.cohort, "oracle", seed=self.run.seed, shuffle=self.run.shuffled, **shares
        )

    @cached_property
    def best(self) -> Calls:
        """What the oracle would have done with the same patients, by the same yardstick."""
        if self.costs is None:
            return Calls.of(self.oracle.decisions)
        pays = self.oracle.decisions["risk"].to_numpy() > self.costs.flip_point
        return Calls.sending_the_rest_home(pays, self.calls.ill)

    @property
    def best_name(self) -> str:
        return "best in hindsight" if self.cohort.truth is None else "oracle"
