"""Files in which only some patients have a result."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import expit

import scout
from scout.measures.untested import Untested, standardised_differences
from scout.report.build import build_report
from scout.wording import untested as words
from scout.wording.comparison import readable_table, reading
from tests import test_pages
from tests.helpers import patients, read, scenario_of


def partly_tested(size=3000, seed=0, by_temperature=1.5, by_illness=0.0):
    """The file, and how many cases its blanks hide."""
    table = patients(size, seed)
    pull = 0.4 + by_temperature * (table["Temp °C"] - 37.4) + by_illness * table["Result"]
    tested = np.random.default_rng(seed + 1000).random(size) < expit(pull)
    hidden = table["Result"][~tested].sum()
    return table.assign(
        Result=table["Result"].where(tested), Sent=np.where(tested, "Yes", "No")
    ), hidden


@pytest.mark.parametrize(
    ("by_illness", "holds"), [(0.0, True), (1.0, True), (3.5, False), (-1.5, False)]
)
def test_the_range_holds_under_its_assumption_and_not_beyond(by_illness, holds):
    held = []
    for seed in range(12):
        table, hidden = partly_tested(seed=seed, by_illness=by_illness)
        low, high = Untested.of(read(table, exclude="Sent")).hidden_cases
        held.append(low <= hidden <= high)
    assert sum(held) >= 11 if holds else sum(held) <= 1


def test_overlap_differences_and_extrapolation():
    alike, apart = (read(partly_tested(by_temperature=t)[0], exclude="Sent") for t in (0, 200))
    assert Untested.of(alike).overlap > 0.9 > 0.25 > Untested.of(apart).overlap
    assert Untested.of(alike).outside_the_range < 20 < 1000 < Untested.of(apart).outside_the_range
    differences = standardised_differences(apart)
    assert differences["Temp °C"] > 2 > 0.15 > differences.drop("Temp °C").max()


def test_the_sample_that_would_settle_it():
    # 1.96 × (√(0.05 × 0.95) + √(0.2 × 0.8)) / 0.15, squared, is 65.2. Of 1,000, that takes 62.
    assert Untested(np.ones(5), np.ones(1000), (50, 200), 0).sample_to_settle == 62
    assert Untested(np.ones(5), np.ones(12), (0, 1), 0).sample_to_settle <= 12


def test_current_practice_is_not_credited_with_missing_nobody():
    table, _ = partly_tested(1000)
    with ThreadPoolExecutor(1) as executor:
        comparison = scout.compare(
            read(table, exclude="Sent"),
            ["scout"],
            repeats=2,
            practice=scout.Practice("Sent"),
            executor=executor,
        )
    row, text = readable_table(comparison).iloc[-1], " ".join(reading(comparison))
    assert np.isnan(comparison.table["missed"].iloc[-1])
    assert row["Missed cases, of the ill"] == "unknown from this file"
    assert f"tests {(table['Sent'] == 'Yes').mean():.0%} of all 1,000 patients" in text
    assert "“Current practice” needed" not in text
    assert "“Current practice” had the lowest" not in text


def test_every_page_and_the_report_say_whom_they_are_about():
    table = partly_tested(500)[0].drop(columns="Sent")
    app = test_pages.send(test_pages.opened("cohort", repeats=2, policies="test-all"), table)
    assert "patients with no result may hide" in test_pages.words(app)
    for page in ("cohort", "watch", "limit", "result", "rule", "report", "compare"):
        test_pages.run(app.switch_page(f"pages/{page}.py"))
        if page == "rule":
            app.main.button[0].click()
            test_pages.run(app)
        text = test_pages.words(app)
        assert words.AMONG_THE_TESTED in text.lower()
    scenario = scenario_of(read(table), policy="test-all")
    report = build_report(scenario, scenario.assess(), [])
    assert report.lower().count(words.AMONG_THE_TESTED) >= 3
    assert "an assumption, not a confidence interval" in report
    whole = scenario_of(read(patients(300)), policy="test-all")
    assert words.AMONG_THE_TESTED not in build_report(whole, whole.assess(), []).lower()
