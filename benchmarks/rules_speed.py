"""The time to build a card, in statsmodels fits of the same patients."""

from collections.abc import Iterator

import statsmodels.api as sm

import scout
from benchmarks.cohorts import Named, logistic
from benchmarks.evidence import table
from benchmarks.speed import medians


def measure(further: list[Named]) -> Iterator[tuple[str, str]]:
    cohort = logistic(15_000, 0, features=50)
    design, outcome = sm.add_constant(cohort.features.to_numpy()), cohort.outcome.to_numpy()
    card, fit = medians(
        lambda: scout.build_rule(cohort), lambda: sm.Logit(outcome, design).fit(disp=False)
    )
    times = {
        "ours": f"{card:.2f} s",
        "one `Logit` fit": f"{fit:.3f} s",
        "fits": f"{card / fit:.1f}",
    }
    yield "rules: speed", table([{"task": "a card for 15,000 patients and 50 columns"} | times])
