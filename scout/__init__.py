"""Who needs the test? Screening policies that learn only from the patients they test.

>>> import scout
>>> run = scout.replay(scout.simulate("covid"), "scout", alpha=0.05)
>>> wrong = run.decisions["prediction"] != run.decisions["truth"]
>>> bool(run.decisions["tested"].mean() < 0.6), bool(wrong.mean() <= 0.05)
(True, True)

The names below, and those of `scout.cascade`, are the whole public interface.
"""

from scout.cohorts.cohort import Cohort, CohortError
from scout.cohorts.head_start import head_start
from scout.cohorts.reading.read import read_cohort
from scout.cohorts.samples import load_sample
from scout.cohorts.scenarios import simulate
from scout.experiments.comparison import compare
from scout.measures.from_log import estimate_from_log, read_log
from scout.measures.practice import Practice
from scout.models.online import ProbabilityModel
from scout.rules.build import build_rule
from scout.rules.pilot import RuleCheck, check_rule
from scout.rules.rule import Rule
from scout.rules.stored import read_rule
from scout.screening.clinic import Clinic
from scout.screening.live import Decision, make_policy
from scout.screening.replay import replay
from scout.screening.run import Run
from scout.version import __version__

__all__ = [
    "Clinic",
    "Cohort",
    "CohortError",
    "Decision",
    "Practice",
    "ProbabilityModel",
    "Rule",
    "RuleCheck",
    "Run",
    "__version__",
    "build_rule",
    "check_rule",
    "compare",
    "estimate_from_log",
    "head_start",
    "load_sample",
    "make_policy",
    "read_cohort",
    "read_log",
    "read_rule",
    "replay",
    "simulate",
]
