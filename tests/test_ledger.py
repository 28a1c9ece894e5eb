import numpy as np
import pytest
from scipy.optimize import minimize

from scout.policies import spot_rates
from scout.policies.ledger import Ledger, Terms


@pytest.mark.parametrize("rate", [2.2, 0.7, 0.1, 0.004])
def test_every_rule_is_a_fair_bet_whether_the_guess_is_right_or_wrong(rate):
    terms = spot_rates.best_terms(rate, spot_rates.probabilities(rate))
    p = terms.probability
    assert ((p > 0) & (p <= 1)).all()
    assert (terms.fee >= 0).all()
    if_wrong = (1 - p) * np.exp(rate - terms.fee) + p * np.exp(-terms.charge)
    if_right = (1 - p) * np.exp(-terms.fee) + p * np.exp(terms.refund)
    np.testing.assert_allclose([if_wrong, if_right], 1, atol=1e-12)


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
    expected = pytest.approx(0.5 * too_many - np.log(20))
    assert Ledger(0.05).headroom(0.5, allowance) == expected
    assert Ledger(0.05).headroom(0.5, np.array([allowance]))[0] == expected


@pytest.mark.parametrize("bin_", [95, 110, 150])
def test_the_table_agrees_with_a_direct_search(bin_):
    rate, price = 0.2, 55
    doubt = spot_rates._CAUTIOUS_DOUBT[bin_]

    def objective(point):
        p, fee = point
        left = 1 - (1 - p) * np.exp(rate - fee)
        if not (0 < p <= 1 and left > 0):
            return np.inf
        entry = (1 - p) * fee - p * doubt * np.log(left / p)
        entry -= p * (1 - doubt) * np.log((1 - (1 - p) * np.exp(-fee)) / p)
        return p + spot_rates.PRICES[price] / rate * entry

    best = minimize(objective, [0.6, 0.02], method="Nelder-Mead", options={"xatol": 1e-7}).x
    assert spot_rates.probabilities(rate)[price, bin_] == pytest.approx(best[0], abs=0.005)
