"""Lessons 5 to 7: three ways to be wrong without noticing."""

import numpy as np
import pandas as pd

from scout.charts import style
from scout.cohorts.scenarios import simulate
from scout.lessons.lesson import Control, Finding, Lesson
from scout.measures.summary import Calls, LimitCheck
from scout.policies.limits import Limit, Mistake
from scout.policies.registry import POLICIES
from scout.screening.replay import replay
from scout.words import exact_percent, percent

_CLINICS = 20


def _greedy(seed: int, miss_cost: float) -> Finding:
    size, seen = 1000, np.arange(10, 1001, 10)
    chart = style.figure("Patients seen", "Cases found")
    stuck, missed = {}, {}
    cohorts = [simulate("wearable", seed=seed + clinic, size=size) for clinic in range(_CLINICS)]
    looks = {
        "logcbpside": ("Tests when in doubt", style.BLUE, "solid"),
        "greedy": ("Never explores", style.VERMILION, "dot"),
    }
    for policy, (label, colour, dash) in looks.items():
        runs = [
            Calls.of(replay(cohort, policy, miss_cost=miss_cost).decisions) for cohort in cohorts
        ]
        for number, calls in enumerate(runs):
            found = np.cumsum(calls.called_ill)[seen - 1]
            style.add_line(
                chart, seen, found, label, colour, dash, showlegend=number == 0, opacity=0.6
            )
        stuck[policy] = [n for n, calls in enumerate(runs) if not calls.tested[size // 2 :].any()]
        missed[policy] = sum(c.missed.sum() for c in runs) / sum(c.ill.sum() for c in runs)
    count = len(stuck["greedy"])
    example = seed + (stuck["greedy"] or [0])[0]
    return Finding(
        chart,
        f"Of {_CLINICS} clinics that never explored, {count} referred nobody at all in the second "
        "half: those are the flat lines. Their first few referrals were well, so they judged "
        "everyone low-risk, and with no more results nothing could correct them. Of those that "
        f"began by testing everyone and then tested when in doubt, {len(stuck['logcbpside'])} did. "
        f"Overall the first kind missed {percent(missed['greedy'])} of cases, and the second "
        f"{percent(missed['logcbpside'])}.",
        int(count > 0),
        {"greedy": count, "logcbpside": len(stuck["logcbpside"])},
        {
            "cohort": "wearable",
            "policy": "greedy",
            "miss_cost": miss_cost,
            "size": size,
            "seed": example,
        },
    )


def _drift(seed: int, alpha: float) -> Finding:
    size, limit = 2000, Limit(Mistake.ANY, alpha)
    seen = np.arange(25, size + 1, 25)
    cohorts = [simulate("new-variant", seed=seed + clinic, size=size) for clinic in range(_CLINICS)]
    chart = style.figure("Patients seen", "Wrong calls so far", y_format=".0%", height=380)
    broke = {}
    for position, policy in enumerate(("scout", "scout-model", "freeze")):
        runs = [replay(c, policy, alpha=alpha, seed=seed + n) for n, c in enumerate(cohorts)]
        checks = [LimitCheck.of(Calls.of(run.decisions), limit) for run in runs]
        broke[policy] = sum(check.above_at_some_point for check in checks)
        rates = pd.concat(pd.DataFrame({"seen": seen, "rate": c.rates[seen - 1]}) for c in checks)
        label = f"{POLICIES[policy].label}: {percent(broke[policy] / _CLINICS)} of runs broke"
        style.add_repeats(chart, rates, "seen", "rate", label, position)
    style.add_limit(chart, alpha, f"limit {exact_percent(alpha)}")
    chart.add_vline(
        size / 2, line={"color": style.GREY, "dash": "dot"}, annotation_text="new variant"
    )
    return Finding(
        chart,
        f"In {_CLINICS} runs each, the limit broke {broke['freeze']} times with a frozen rule, "
        f"{broke['scout-model']} times when trusting the model, and {broke['scout']} times with "
        "spot checks. The new cases look low-risk, so a policy that never tests low-risk patients "
        "cannot see them. Spot checks catch some, the ledger fills, and SCOUT tests more. Its "
        "promise still allows a breach in up to 1 run in 20.",
        list(broke).index(min(broke, key=broke.__getitem__)),
        broke,
        {"cohort": "new-variant", "policy": "freeze", "alpha": alpha, "size": size},
    )


def _rare(seed: int, prevalence: float) -> Finding:
    cohort = simulate("rare-disease", seed=seed, prevalence=prevalence)
    runs = {
        "Send everyone<br>home": replay(cohort, "test-none"),
        "SCOUT: at most<br>5% wrong calls": replay(cohort, alpha=0.05, seed=seed),
        "SCOUT: at most<br>10% of cases missed": replay(cohort, max_missed=0.1, seed=seed),
    }
    calls = [Calls.of(run.decisions) for run in runs.values()]
    right = [float((c.called_ill == c.ill).mean()) for c in calls]
    found = [float(c.called_ill[c.ill].mean()) for c in calls]
    tested = [float(c.tested.mean()) for c in calls]
    chart = style.figure("", "", x_format=".0%", height=380)
    bars = (
        ("Calls that were right", right, style.GREY, ""),
        ("Cases found", found, style.BLUE, "/"),
        ("Patients tested", tested, style.ORANGE, "."),
    )
    for name, shares, colour, pattern in bars:
        marker = style.hatched(colour, pattern)
        text = [percent(share, 1) for share in shares]
        chart.add_bar(y=list(runs), x=shares, name=name, marker=marker, text=text, orientation="h")
    chart.update_traces(textposition="outside").update_yaxes(autorange="reversed")
    return Finding(
        chart.update_xaxes(range=[0, 1.18]),
        f"Sending everyone home is right {percent(right[0], 1)} of the time, and finds no case at "
        f"all. Held to 5% wrong calls, SCOUT finds {percent(found[1])} of the cases. Held to "
        f"missing at most 1 case in 10, it finds {percent(found[2])}, and tests "
        f"{percent(tested[2])} of patients instead of {percent(tested[1])}. When a disease is "
        "rare, limit the missed cases.",
        2,
        {"right": right[0], "found_by_alpha": found[1], "found_by_missed": found[2]},
        {"cohort": "rare-disease", "policy": "scout", "alpha": 0.05, "prevalence": prevalence},
    )


GREEDY = Lesson(
    "greedy",
    "You only learn from those you test",
    "Twenty clinics refer patients whose watch flags an odd heartbeat. Each refers only when its "
    "own estimate says that a referral pays, and hears nothing more of anyone else.",
    "Does every clinic learn the right rule in the end?",
    ("Yes: mistakes correct themselves", "No: some stop referring for good"),
    r"If a missed case is as bad as $N$ needless tests, a test pays above the flip point "
    r"$1/(N+1)$. Greedy tests when $\mu(z)$ is above it. LogCBPSide tests when $\mu(z+w\sqrt v)$ "
    r"is, where $\sqrt v$ is the standard error of the log-odds $z$. Here $w$ is 0.7, and grows "
    r"while nobody is being tested.",
    _greedy,
    (
        Control(
            "miss_cost", "A missed case is as bad as this many needless tests", (2, 3, 5, 10), 5
        ),
    ),
)
DRIFT = Lesson(
    "drift",
    "A new variant arrives",
    "Half-way through 2,000 patients, a variant appears that gives no telltale symptoms. Nobody "
    "tells the policies.",
    "Which one breaks its limit least often?",
    (
        "The one with random spot checks",
        "The one that trusts its model",
        "The one with a frozen rule",
    ),
    r"A ledger opens at $\log\frac1\delta$. Each skipped test adds a fee $f$. A spot check of "
    r"chance $p$ adds $-\log(1-\frac{1-p}{p}(e^{\lambda-f}-1))$ if the guess was wrong, and gives "
    r"a small refund if it was right. The balance over $\lambda$ bounds the unseen mistakes, and a "
    r"test may be skipped only if that will still fit in the limit. No step assumes a model.",
    _drift,
    (Control("alpha", "Limit on wrong calls", (0.03, 0.05, 0.08), 0.05, True),),
)
RARE = Lesson(
    "rare",
    "95% accurate, and useless",
    "A screening clinic looks for a disease that only a few in 100 have. Its manager asks that at "
    "least 95% of calls be right.",
    "How many of the cases could it miss, and still meet that target?",
    ("About 5%", "About half", "All of them"),
    r"Wrong calls are $\text{prevalence}\times(1-\text{sensitivity})+\text{false alarms}$, as "
    r"shares of all patients. With a prevalence under $\alpha$, a sensitivity of 0 meets the "
    r"limit.",
    _rare,
    (Control("prevalence", "Share who are ill", (0.01, 0.02, 0.03, 0.04), 0.03, True),),
)
