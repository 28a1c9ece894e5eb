import numpy as np
import pytest
from scipy.optimize import minimize

from scout.policies.limits import Limit, Mistake
from scout.policies.spot_checks import rates
from scout.policies.spot_checks.account import Account
from scout.policies.spot_checks.ledger import Ledger, Terms, ceiling
from scout.policies.spot_checks.plan import plan_at


def assert_fair(terms):
    p = terms.probability
    assert np.all((p > 0) & (p <= 1))
    if_wrong = (1 - p) * np.exp(terms.rate - terms.fee) + p * np.exp(-terms.charge)
    if_right = (1 - p) * np.exp(-terms.fee) + p * np.exp(terms.refund)
    np.testing.assert_allclose([if_wrong, if_right], 1, atol=1e-12)


@pytest.mark.parametrize("rate", [2.2, 0.7, 0.1, 0.004])
def test_every_rule_is_a_fair_bet_whether_the_guess_is_right_or_wrong(rate):
    for price in range(len(rates.PRICES)):
        terms = rates.best_terms(rate, rates.probabilities(rate, price))
        assert_fair(terms)
        # Batches count on this, to be sure of their first patient and of their worst case.
        assert np.all((terms.fee >= 0) & (terms.fee < rate) & (terms.charge >= -terms.refund))


def test_with_no_fee_there_is_no_refund():
    terms = Terms.fair(np.log(1.5), np.array([0.5]), np.zeros(1))
    # ½ × 1.5 + ½ × e^(−c) = 1
    assert terms.charge == pytest.approx(np.log(2))
    assert terms.refund == 0


def test_terms_that_cannot_be_fair_are_refused():
    with pytest.raises(ValueError, match="No charge"):
        Terms.fair(1.0, np.array([0.5]), np.zeros(1))


def test_the_rate_may_never_rise():
    ledger = Ledger(0.05)
    ledger.enter(0.5, 0.1, untested=True)
    assert ledger.bound == 6  # (log 20 + 0.1) / 0.5 is 6.19
    with pytest.raises(RuntimeError, match="never rise"):
        ledger.enter(0.6, 0.1, untested=True)


@pytest.mark.parametrize(
    ("allowance", "too_many"), [(0.0, 1), (4.99, 5), (5.0, 6), (0.29 * 100, 30)]
)
def test_the_gate_is_set_at_the_first_count_that_is_too_many(allowance, too_many):
    assert ceiling(0.5, allowance) == ceiling(0.5, np.array([allowance]))[0] == 0.5 * too_many


@pytest.mark.parametrize("rate", [1.5, 0.3, 0.02])
def test_terms_that_pass_the_gate_are_fair_and_leave_the_bound_within_the_allowance(rate):
    fees = []
    for headroom in np.linspace(-3, 1, 41) * rate:
        for terms in plan_at(rate, 50).by_bin[60::10]:
            account = Account(Limit(Mistake.ANY, 0.05), 0.05)
            account.follow(plan_at(rate, 50))
            account.ledger.balance = 11 * rate - headroom
            allowed = account.through_the_gate(terms, 200, 0.0)
            assert allowed.probability >= terms.probability
            if allowed.probability < 1:
                assert_fair(allowed)
                account.ledger.enter(rate, allowed.fee, untested=True)
                assert account.ledger.bound <= 10
                fees.append(allowed.fee)
    assert min(fees) < 0 < max(fees)


@pytest.mark.parametrize("bin_", [57, 66, 90])
def test_the_table_agrees_with_a_direct_search(bin_):
    rate, price = 0.2, 55
    doubt = rates._CAUTIOUS_DOUBT[bin_]

    def objective(point):
        p, fee = point
        left = 1 - (1 - p) * np.exp(rate - fee)
        if not (0 < p <= 1 and left > 0):
            return np.inf
        entries = np.array([fee, -np.log(left / p), -np.log((1 - (1 - p) * np.exp(-fee)) / p)])
        priced = (entries + rates._AVERSION * entries**2) @ [1 - p, p * doubt, p * (1 - doubt)]
        return p + rates.PRICES[price] / rate * priced

    best = minimize(objective, [0.6, 0.02], method="Nelder-Mead", options={"xatol": 1e-7})
    terms = plan_at(rate, price).by_bin[bin_]
    assert objective([terms.probability, terms.fee]) == pytest.approx(best.fun, abs=0.003)
    # At this rate, the table's candidates for p are 4.6% apart.
    assert terms.probability == pytest.approx(best.x[0], rel=0.046)
