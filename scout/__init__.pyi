from .cohorts.cohort import Cohort, CohortError
from .cohorts.head_start import head_start
from .cohorts.reading import read_cohort
from .cohorts.samples import load_sample
from .cohorts.scenarios import simulate
from .desk.desk import Desk, open_desk, start_desk
from .desk.status import DeskStatus
from .experiments.comparison import compare
from .measures.from_log import estimate_from_log, read_log
from .measures.practice import Practice
from .models.online import ProbabilityModel
from .pilots.check import RuleCheck, check_rule
from .rules.build import build_rule
from .rules.rule import Rule
from .rules.stored import read_rule
from .screening.clinic import Clinic
from .screening.live import Decision, make_policy
from .screening.replay import replay
from .screening.run import Run
from .version import __version__

__all__ = [
    "Clinic",
    "Cohort",
    "CohortError",
    "Decision",
    "Desk",
    "DeskStatus",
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
    "open_desk",
    "read_cohort",
    "read_log",
    "read_rule",
    "replay",
    "simulate",
    "start_desk",
]
