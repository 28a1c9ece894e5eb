"""The one loop. Live use and a replay both meet their patients here."""

from dataclasses import dataclass

import numpy as np

from scout.policies.arrivals import Arrivals
from scout.policies.base import Policy
from scout.policies.decision import Outlook, Proposal, Reason
from scout.screening.laboratory import Laboratory
from scout.streams import stream

# This many patients' arrays stay in the processor's cache.
_MOST_AT_ONCE = 4096
_ALWAYS_TESTED = int(Reason.ALWAYS_TESTED)


@dataclass(eq=False, slots=True)
class Block:
    """What was decided about some consecutive patients."""

    patients: slice
    outlook: Outlook
    # After the clinic's own rules.
    proposals: list[Proposal]
    tested: list[bool]


class Screening:
    """Puts each patient to the policy, applies the clinic's rules, and tosses the coin."""

    def __init__(self, policy: Policy, arrivals: Arrivals, seed: int) -> None:
        self.policy, self._arrivals = policy, arrivals
        self._coin = stream(seed, "coin")

    def meet(self, laboratory: Laboratory | None = None) -> Block:
        """Decide about the next waiting patients, one by one. Live use has its own laboratory."""
        policy = self.policy
        patients, outlook = policy.look_ahead(_MOST_AT_ONCE)
        tosses = self._coin.random(len(outlook.risk))
        # The clinic's own reason to test each patient, or 0.
        rules = np.where(
            self._arrivals.always_tested(patients),
            _ALWAYS_TESTED,
            self._arrivals.above_the_cap(outlook.risk) * int(Reason.ABOVE_THE_CAP),
        )
        proposals, tests = [], []
        numbers = range(patients.start, patients.stop)
        for patient, cue, toss, rule in zip(
            numbers, outlook.cues, tosses.tolist(), rules.tolist(), strict=True
        ):
            proposal = policy.propose(cue)
            if rule and (
                rule == _ALWAYS_TESTED or (proposal.probability < 1 and not proposal.guess)
            ):
                proposal = Proposal.to_test(proposal.guess, rule)
            tested = toss < proposal.probability
            if proposal.stake is not None:
                policy.told(patient, proposal.stake, tested)
            if laboratory is not None and (tested or laboratory.out):
                laboratory.attend(patient, tested, policy)
            proposals.append(proposal)
            tests.append(tested)
        return Block(patients, outlook, proposals, tests)
