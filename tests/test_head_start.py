"""Starting from an earlier cohort, or from an existing risk score."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import scout
from scout.cli.main import main
from scout.policies.registry import POLICIES
from tests.helpers import logistic_cohort, most_breaches, noted, patients, read
from tests.test_guarantee import breaks

WIDE = 40


def with_score(cohort, name="score", scale=1.0, sign=1):
    log_odds = cohort.features.sum(axis=1) * 3 / np.sqrt(cohort.features.shape[1]) - 1
    return replace(cohort, extra=pd.DataFrame({name: scale * expit(sign * log_odds)}))


def share_tested(cohorts, policy):
    runs = [scout.replay(cohort, policy, seed=seed) for seed, cohort in enumerate(cohorts)]
    return np.mean([run.decisions["tested"].mean() for run in runs])


@pytest.mark.parametrize("policy", ["scout", "scout-model", "freeze"])
def test_either_head_start_saves_tests(policy):
    cohorts = [logistic_cohort(800, seed, features=WIDE) for seed in range(6)]
    earlier = logistic_cohort(2000, 50, features=WIDE)
    plain = share_tested(cohorts, policy)
    assert (
        share_tested([scout.head_start(c, earlier=earlier) for c in cohorts], policy) < plain - 0.03
    )
    scored = [scout.head_start(with_score(c), risk_score="score") for c in cohorts]
    assert share_tested(scored, policy) < plain - 0.03


def test_a_misleading_head_start_leaves_the_guarantee_whole():
    backwards = logistic_cohort(3000, 99, lambda risk, late: 1 - risk)
    broke = {"scout": 0, "scout-model": 0}
    for seed in range(40):
        cohort = with_score(logistic_cohort(800, seed), sign=-1)
        cohort = scout.head_start(
            cohort, risk_score="score", earlier=with_score(backwards, sign=-1)
        )
        for policy in broke:
            broke[policy] += breaks(scout.replay(cohort, policy, seed=seed).decisions, alpha=0.05)
    assert broke["scout"] <= most_breaches(40, 0.05) < broke["scout-model"]


def test_earlier_cases_earn_no_allowance():
    cohort = scout.head_start(logistic_cohort(40, 0), earlier=logistic_cohort(5000, 1))
    assert scout.replay(cohort, max_missed=0.05).decisions["tested"].all()


@pytest.mark.parametrize(("name", "scale"), [("score", 1), ("Risk, %", 100)])
def test_a_score_that_is_a_chance_is_the_first_model(name, scale):
    cohort = with_score(logistic_cohort(500, 0, slope_norm=1), name, scale)
    cohort = replace(cohort, extra=cohort.extra.clip(0.01 * scale, 0.99 * scale))
    started = scout.head_start(cohort, risk_score=name)
    theta = scout.replay(started).refits[0].ellipsoid.theta
    log_odds = np.log(cohort.extra[name] / (scale - cohort.extra[name]))
    assert theta == pytest.approx([log_odds.mean(), 0, 0, 0, log_odds.std(ddof=0)])
    assert noted(started, "as a chance")


@pytest.mark.parametrize("name", [name for name in POLICIES if name != "oracle"])
def test_live_decisions_match_the_replay(name):
    earlier = with_score(logistic_cohort(300, 1))
    cohort = scout.head_start(
        with_score(logistic_cohort(400, 0)), earlier=earlier, risk_score="score"
    )
    policy = scout.make_policy(
        name, reference=cohort.features, horizon=400, earlier=earlier, risk_score="score"
    )
    tested = []
    for patient, ill in zip(cohort.features.to_dict("records"), cohort.outcome, strict=True):
        tested.append(policy.decide(patient).test)
        if tested[-1]:
            policy.learn(ill)
    assert tested == scout.replay(cohort, name).decisions["tested"].tolist()


@pytest.mark.parametrize(
    ("earlier", "message"),
    [
        (patients().sample(frac=1, random_state=0), "this same cohort"),
        (patients(seed=1).drop(columns="Age"), "lacks “Age”"),
        (patients(seed=1).assign(Sex=[1, 2] * 60), "numbers in one cohort and categories"),
        (patients(seed=1).assign(Sex=["F", "M"] * 60), "Use the same words"),
    ],
)
def test_an_earlier_cohort_that_does_not_fit_is_refused(earlier, message):
    with pytest.raises(scout.CohortError, match=message):
        scout.head_start(read(patients()), earlier=read(earlier))


def test_a_score_must_be_a_number():
    with pytest.raises(scout.CohortError, match="cannot be a risk score"):
        scout.head_start(read(patients()), risk_score="Sex")


def test_the_command_takes_both_and_warns_of_shared_identifiers(tmp_path, capsys):
    for name, seed in (("now", 0), ("before", 1)):
        patients(seed=seed).to_csv(tmp_path / f"{name}.csv", index=False)
    flags = ["--outcome", "Result", "--risk-score", "Temp °C", "--json"]
    assert (
        main(["run", str(tmp_path / "now.csv"), "--earlier", str(tmp_path / "before.csv"), *flags])
        == 0
    )
    notes = " ".join(json.loads(capsys.readouterr().out)["notes"])
    assert "120 earlier patients" in notes
    assert "120 identifiers" in notes
    assert "as points" in notes
