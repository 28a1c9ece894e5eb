"""The terms that each kind of patient is offered, from one refit to the next."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from scout.arrays import Floats
from scout.policies.spot_checks import rates
from scout.policies.spot_checks.ledger import Terms, balanced


@dataclass(slots=True)
class BinTerms:
    """The ledger's terms for one patient, and what the model expects of them."""

    rate: float
    probability: float
    fee: float
    charge: float
    refund: float
    doubt: float
    expected_entry: float

    def at_fee(self, fee: float) -> "BinTerms":
        """The same charge with a lower fee, even a negative one. That takes a likelier test."""
        probability, refund = balanced(self.rate, fee, self.charge)
        amounts = probability, fee, self.charge, refund, self.doubt
        return BinTerms(self.rate, *amounts, rates.expected_entry(*amounts))


CERTAIN_TEST = BinTerms(math.nan, 1.0, 0.0, 0.0, 0.0, math.nan, 0.0)


@dataclass(frozen=True, eq=False)
class Plan:
    """The terms for each bin of margins."""

    terms: Terms
    expected_entry: Floats
    # In tests, for one mistake of the allowance.
    price: float
    # Everyone whose margin is below this is tested.
    tau: float

    @cached_property
    def by_bin(self) -> list[BinTerms]:
        terms = self.terms
        amounts = (terms.probability, terms.fee, terms.charge, terms.refund, rates.DOUBT)
        rows = np.column_stack([*amounts, self.expected_entry]).tolist()
        return [BinTerms(terms.rate, *row) for row in rows]

    def beats_a_certain_test(self, terms: BinTerms) -> bool:
        return terms.probability + self.price * terms.expected_entry / terms.rate < 1


@lru_cache(maxsize=1024)
def plan_at(rate: float, price: int) -> Plan | None:
    """The plan at this rate and this position among the prices. None if it would test everyone."""
    terms = rates.best_terms(rate, rates.probabilities(rate, price))
    by_coin = terms.probability < 1
    if not by_coin.any():
        return None
    edge = int(by_coin.argmax())
    tau = rates.LOWEST_MARGIN + edge / rates.BINS_PER_UNIT if edge else -math.inf
    return Plan(terms, rates.expected_entries(terms), float(rates.PRICES[price]), tau)
