"""The record of one replay."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from scout.arrays import Floats
from scout.cohorts.cohort import Cohort
from scout.policies.base import Refit
from scout.policies.limits import Limit

LOG_FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class LedgerTrace:
    limit: Limit
    # After each patient, the policy's own upper bound on its wrong calls so far.
    bound: Floats


@dataclass(frozen=True, eq=False)
class Run:
    """What a policy did with a cohort.

    Attributes:
        policy: The policy's name.
        settings: Its settings, with the defaults filled in.
        seed: The seed of the coin and of any shuffle.
        shuffled: Whether the patients came in a random order.
        decisions: One row per patient, in arrival order. docs/library.md lists the columns.
        ledgers: Each bound that the policy kept on its wrong calls.
        refits: The policy's model, if it has one, at each refit.
    """

    policy: str
    settings: Mapping[str, Any]
    seed: int
    shuffled: bool
    decisions: pd.DataFrame
    ledgers: list[LedgerTrace]
    refits: list[Refit]

    def log(self, cohort: Cohort | None = None) -> pd.DataFrame:
        """The decisions as they are exported: with the format's version and, given the cohort,
        each patient's line in the file and identifier.
        """
        log = self.decisions.astype({"tested": "int8"}).assign(format_version=LOG_FORMAT_VERSION)
        if cohort is not None and not cohort.extra.empty:
            for name in filter(None, (cohort.extra.columns[-1], cohort.identifier)):
                values = cohort.column(name).iloc[log["row"]].reset_index(drop=True)
                log.insert(0, f"{name} (in the file)" if name in log else name, values)
        return log

    def __repr__(self) -> str:
        tests = int(self.decisions["tested"].sum())
        return f"Run({self.policy}: {tests:,} of {len(self.decisions):,} patients tested)"
