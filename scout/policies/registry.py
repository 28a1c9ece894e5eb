"""Every policy, with its promise and its settings. The command, sidebar and tests read this."""

from collections.abc import Mapping
from dataclasses import dataclass

from scout.policies.base import Policy
from scout.policies.baselines import AlwaysTest, NeverTest, RandomShare
from scout.policies.freeze import Freeze
from scout.policies.oracle import Oracle
from scout.policies.published import PublishedScout
from scout.policies.spot_checks import SpotCheckScout
from scout.policies.trust_model import TrustingScout
from scout.settings import Setting

ALPHA = Setting(
    "alpha",
    0.05,
    "Limit on wrong calls (α)",
    "The largest share of all patients who may get a wrong call: sent home though ill, or called "
    "positive though well. It is not the share of cases missed.",
    lowest=0.0001,
    highest=0.99,
    is_share=True,
)
DELTA = Setting(
    "delta",
    0.05,
    "Chance of breaking the limit (δ)",
    "The chance, at most, that a run breaks the limit. The confidence level is 1 minus this.",
    lowest=1e-9,
    highest=0.99,
    is_share=True,
)
SLACK = Setting(
    "slack",
    1.0,
    "Share of the paper's safety margins (slack)",
    "1 is the algorithm as published. Anything less shrinks its safety margins and gives up its "
    "theorem. Try 0.003 on the paper's unit ball.",
    lowest=1e-6,
    highest=1.0,
)
SHARE = Setting(
    "share",
    0.5,
    "Share tested at random",
    "Each patient's chance of a test, whatever their features.",
    lowest=0.0,
    highest=1.0,
    is_share=True,
)

_OURS = "This project's variant, not the published SCOUT."
_BASELINE = "A baseline to compare against."
_PERFECT_TEST = "The test is always right, and each result is known before the next patient."


@dataclass(frozen=True)
class PolicyEntry:
    name: str
    label: str
    origin: str
    # {alpha} and {confidence} are filled in as percentages.
    promise: str
    assumes: str
    policy: type[Policy]
    settings: tuple[Setting, ...] = ()
    # Whether the policy aims to be under its limit at every patient, not just the last.
    limits_running_rate: bool = False

    def checked(self, given: Mapping[str, object]) -> dict[str, float]:
        """Fill in the defaults, and refuse a setting that this policy does not take."""
        names = [setting.name for setting in self.settings]
        for name in given:
            if name not in names:
                takes = f"It takes: {', '.join(names)}." if names else "It takes none."
                raise ValueError(f"The policy {self.name} has no setting “{name}”. {takes}")
        return {s.name: s.checked(given.get(s.name, s.default)) for s in self.settings}


_ENTRIES = (
    PolicyEntry(
        "scout",
        "SCOUT with spot checks",
        _OURS,
        "In at least {confidence} of runs, wrong calls stay within {alpha} of the patients seen so "
        "far, from the first patient to the last, even if the risk model is wrong or the patients "
        "change. That is a promise about the whole group, not about any one patient or subgroup.",
        f"{_PERFECT_TEST} The seed and the settings were not picked after seeing the results.",
        SpotCheckScout,
        (ALPHA, DELTA),
        limits_running_rate=True,
    ),
    PolicyEntry(
        "scout-model",
        "SCOUT, trusting the model",
        _OURS,
        "It aims to keep wrong calls within {alpha} of the patients seen so far, with no spot "
        "checks. The limit is approximate, not proved, and it can break without anyone noticing.",
        f"The logistic risk model is right, and the patients do not change. {_PERFECT_TEST}",
        TrustingScout,
        (ALPHA, DELTA),
        limits_running_rate=True,
    ),
    PolicyEntry(
        "scout-paper",
        "SCOUT as published",
        "Algorithm 1 of the SCOUT paper, with its own constants.",
        "By the paper's theorem, wrong calls end within {alpha} of patients in at least "
        "{confidence} of runs. Its safety margins are so wide that it tests everyone at any "
        "clinical size. A slack below 1 narrows them, and gives up the theorem.",
        "Patients are independent and alike over time, and a logistic model with no intercept is "
        f"right, under which every risk lies between 27% and 73%. {_PERFECT_TEST}",
        PublishedScout,
        (ALPHA, DELTA, SLACK),
    ),
    PolicyEntry(
        "freeze",
        "Learn, then freeze",
        "The usual alternative, as a baseline.",
        "It tests the first fifth of the patients, fixes a rule, and never learns again. In at "
        "least {confidence} of runs, that rule's expected share of wrong calls is within {alpha}. "
        "The actual count can still go over by chance.",
        f"Later patients are like the first fifth. {_PERFECT_TEST}",
        Freeze,
        (ALPHA, DELTA),
    ),
    PolicyEntry(
        "oracle",
        "Oracle (best in hindsight)",
        "A yardstick that nobody could run in a clinic.",
        "It skips the surest patients for as long as their wrong calls fit within {alpha} of the "
        "whole cohort. It aims only at the final rate. In a simulation it counts expected wrong "
        "calls, so the actual count ends above the limit about half the time.",
        "It knows every true risk (in a simulation) or every outcome (in a real cohort) in "
        "advance. The test is always right.",
        Oracle,
        (ALPHA,),
    ),
    PolicyEntry(
        "random",
        "Test at random",
        _BASELINE,
        "It tests a fixed share by coin toss, and lets the risk model call the rest. It promises "
        "no limit on wrong calls.",
        _PERFECT_TEST,
        RandomShare,
        (SHARE,),
    ),
    PolicyEntry(
        "test-all",
        "Test everyone",
        _BASELINE,
        "It makes no wrong calls, and saves no tests.",
        "The test is always right.",
        AlwaysTest,
    ),
    PolicyEntry(
        "test-none",
        "Test nobody",
        _BASELINE,
        "It sends everyone home, and misses every case. It promises no limit on wrong calls.",
        "Nothing.",
        NeverTest,
    ),
)

POLICIES = {entry.name: entry for entry in _ENTRIES}
SETTINGS = {setting.name: setting for entry in _ENTRIES for setting in entry.settings}


def entry_for(name: str) -> PolicyEntry:
    if name not in POLICIES:
        raise ValueError(f"There is no policy “{name}”. Choose from: {', '.join(POLICIES)}.")
    return POLICIES[name]
