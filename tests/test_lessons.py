"""What each lesson says is true of what it shows, over several seeds."""

import pytest

from scout.lessons import clinician
from scout.lessons.course import LESSONS
from tests.helpers import most_breaches

pytestmark = pytest.mark.parametrize("seed", [0, 100, 200])


def find(name, seed, **values):
    lesson = LESSONS[name]
    return lesson.find(seed, **{c.name: c.default for c in lesson.controls} | values)


def test_no_band_beats_the_oracle(seed):
    bands = [(low / 100, high / 100) for low in (10, 19, 21, 23) for high in (60, 77, 79, 90)]
    found = [find("band", seed, low=low, high=high).numbers for low, high in bands]
    assert not any(numbers["beats_the_oracle"] for numbers in found)
    assert min(n["tests"] - n["oracle_tests"] for n in found if n["wrong"] <= 0.05) < 0.04


def test_the_ellipse_about_halves(seed):
    assert {find("ellipsoid", seed, patients=n).right_guess for n in (400, 1600, 4800)} == {1}


def test_the_price_per_patient_falls(seed):
    finding = find("price", seed, patients=5000)
    assert 0 < finding.numbers["last"] < 0.75 * finding.numbers["first"]
    assert finding.right_guess == 0


def test_the_published_rule_tests_everyone_until_it_is_shrunk(seed):
    numbers = find("constants", seed).numbers
    assert numbers["shrunk"] < 0.9 < numbers["published"] == 1


@pytest.mark.parametrize("miss_cost", [2, 5, 10])
def test_greedy_gets_stuck_and_exploring_does_not(seed, miss_cost):
    numbers = find("greedy", seed, miss_cost=miss_cost).numbers
    assert numbers["logcbpside"] == 0 < numbers["greedy"]


def test_spot_checks_catch_the_variant(seed):
    finding = find("drift", seed)
    broke = finding.numbers
    assert broke["scout"] <= most_breaches(20, 0.05)
    assert broke["scout"] < min(broke["scout-model"], broke["freeze"])
    assert finding.right_guess == 0


@pytest.mark.parametrize("prevalence", [0.01, 0.04])
def test_accuracy_hides_missed_cases(seed, prevalence):
    numbers = find("rare", seed, prevalence=prevalence).numbers
    assert numbers["right"] > 0.95
    assert numbers["found_by_alpha"] < 0.6 < 0.9 <= numbers["found_by_missed"]


def test_the_student_sees_only_the_results_they_ordered(seed):
    clinic, actions = clinician.Clinic(seed), list(clinician.ACTIONS) * 10
    ill = clinic.patients.outcome
    results = clinic.notebook(actions)["Result"]
    assert (results != "unknown").tolist() == [action == clinician.TEST for action in actions]
    assert (results[1::3] == "positive").tolist() == (ill[1::3] == 1).tolist()
    scores = clinic.scores(actions)
    assert scores.iloc[0].tolist() == ["You", 10, ill[0::3].sum(), 10 - ill[2::3].sum()]
    assert scores["Tests"][2] < scores["Tests"][1]
